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

void fp_tell_title(struct fp_page *page, const struct fp_finding *finding);
void fp_tell_finding(struct fp_page *page, const struct fp_finding *finding);
void fp_tell_kept(struct fp_page *page, const struct fp_kept *kept);
void fp_tell_postmortem(struct fp_page *page, const struct fp_postmortem *postmortem);
/* `level` is the word that each entry starts with. */
void fp_tell_unchecked(struct fp_page *page, const char *level, const fp_unchecked_list *unchecked);
void fp_tell_unused_suppressions(struct fp_page *page, const struct fp_report *report);

void fp_remark(struct fp_page *page, const char *label, const char *format, ...) __attribute__((format(printf, 3, 4)));

#endif
