/* Tells of each thing in a report once, in a few kinds of line that text and HTML each draw their own way. */
#ifndef FP_LIB_RENDER_DIAGNOSTIC_H
#define FP_LIB_RENDER_DIAGNOSTIC_H
#include "lib/render/render.h"

/* All text is raw: the markup escapes it. */
struct fp_markup {
    /* `place` and `tag` may be NULL. */
    void (*title)(struct fp_page *page, const char *place, const char *level, const char *text, const char *tag);
    void (*note)(struct fp_page *page, const char *place, const char *text);
    void (*remark)(struct fp_page *page, const char *label, const char *text);
    void (*source_line)(struct fp_page *page, uint64_t number, const char *text, bool marked);
};

extern const struct fp_markup fp_text_markup;

/* Each item has a title, and details to follow it. */
void fp_tell_title(struct fp_page *page, const struct fp_finding *finding);
/* For a title that stands alone in a list: it names the lines that tell the finding from its neighbours. */
void fp_tell_brief(struct fp_page *page, const struct fp_finding *finding);
void fp_tell_finding(struct fp_page *page, const struct fp_finding *finding);
void fp_tell_kept_title(struct fp_page *page, const struct fp_kept *kept);
void fp_tell_kept(struct fp_page *page, const struct fp_kept *kept);
void fp_tell_postmortem_title(struct fp_page *page, const struct fp_postmortem *postmortem);
void fp_tell_postmortem(struct fp_page *page, const struct fp_postmortem *postmortem);

/* `level` is the word that each entry starts with. */
void fp_tell_unchecked(struct fp_page *page, const char *level, const struct fp_unchecked *entry);
/* Those that need the user's attention. */
void fp_tell_suppressions(struct fp_page *page, const struct fp_report *report);

/* The pieces that those are made of. */
void fp_remark(struct fp_page *page, const char *label, const char *format, ...) __attribute__((format(printf, 3, 4)));
/* Frees `phrase`. */
void fp_remark_phrase(struct fp_page *page, const char *label, char *phrase);
/* "src/scan.cu:15" for `frame`, or the instruction's name if that has no file. The caller frees it. */
char *fp_show_place(struct fp_page *page, struct fp_frame frame, const struct fp_instruction *instruction);
/* A note at an instruction, with its source and the calls that lead to it. `caller` is as in struct fp_execution. Frees
 * `text`. */
void fp_tell_instruction(struct fp_page *page, const struct fp_instruction *instruction, const struct fp_frame *caller,
                         char *text);

#endif
