/* An anchor is a hash that names a source line by its position. Advice is known by its line's anchors, and so were
 * races in release 0.1, whose baselines and suppressions must still work.
 *
 * It is made of the line's function, its file's base name, the operations on it, and how many such lines lie between it
 * and one end of the function. Only definitions count, never what ran. */
#ifndef FP_LIB_REPORT_DRAFT_ANCHORS_H
#define FP_LIB_REPORT_DRAFT_ANCHORS_H
#include "lib/text/names.h"

/* An inlined line belongs to several functions. A family is a function with its overloads and template instances. */
enum fp_anchor {
    FP_ANCHOR_HOME,       /* in the first family that has it, counting from the bottom */
    FP_ANCHOR_HOME_TOP,   /* the same, counting from the top: it survives lines added below */
    FP_ANCHOR_FAMILY,     /* in the site's own family */
    FP_ANCHOR_FUNCTION,   /* in the site's own function */
    FP_ANCHOR_HOME_PEERS, /* not an anchor of the line, but of all those that FP_ANCHOR_HOME counts it among */
    FP_ANCHORS
};

struct fp_anchored_site {
    uint32_t line;                /* its fp_names_line */
    uint32_t function;            /* index in `functions` */
    uint32_t instruction;         /* how many sites of its function come before it */
    const struct fp_frame *frame; /* its fp_site_frame */
    uint64_t anchors[FP_ANCHORS];
};

struct fp_function {
    const char *name;
    char *stem; /* see lib/text/kernel.h */
    uint64_t name_hash, stem_hash, family_hash;
};

/* Set `names` and zero the rest. The work is done at first use. */
struct fp_anchors {
    struct fp_names *names;
    struct fp_anchored_site *sites;
    FP_VEC(struct fp_function) functions;
};

const struct fp_anchored_site *fp_anchored(struct fp_anchors *anchors, uint32_t site);
void fp_anchors_free(struct fp_anchors *anchors);

/* Saved reports hold what these give, so they must stay as they are. */
uint64_t fp_hash_text(uint64_t seed, const char *text);
uint64_t fp_hash_number(uint64_t seed, uint64_t number);

#endif
