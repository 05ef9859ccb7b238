/* Groups a trace's sites by source line, and names each line in ways that survive edits and rebuilds.
 *
 * A trace has no source text, so a line is known by its function, its file's base name, the operations on it, and
 * how many such lines lie between it and the function's end. Only definitions count, never what ran. */
#ifndef FP_LIB_DESCRIBE_PLACES_H
#define FP_LIB_DESCRIBE_PLACES_H
#include "lib/support/map.h"
#include "lib/text/json.h"
#include "tracefmt/trace.h"

/* The ways to name a site's line. An inlined line belongs to several functions. */
enum fp_anchor {
    FP_ANCHOR_HOME,     /* in the first family that has it; a family is a function with its overloads and instances */
    FP_ANCHOR_HOME_TOP, /* the same, counting from the top: it survives lines added below */
    FP_ANCHOR_FAMILY,   /* in the site's own family */
    FP_ANCHOR_FUNCTION, /* in the site's own function */
    FP_ANCHORS
};

struct fp_placed_site {
    uint32_t place;               /* sites of one line share it; without line information a site has its own */
    uint32_t function;            /* index in `functions` */
    uint32_t instruction;         /* how many sites of its function come before it */
    const struct fp_frame *frame; /* its fp_site_frame */
    uint64_t anchors[FP_ANCHORS];
};

struct fp_function {
    char *name, *stem; /* see lib/text/kernel.h */
    uint64_t name_hash, stem_hash;
};

/* Set `trace` and zero the rest. The work is done at first use, which a clean trace never reaches. */
struct fp_places {
    const struct fp_trace *trace;
    struct fp_placed_site *sites;
    FP_VEC(struct fp_function) functions;
    char **kernels;
};

const struct fp_placed_site *fp_placed(struct fp_places *places, uint32_t site);
const char *fp_function_name(struct fp_places *places, uint32_t site);
/* `kernel` is an index in the trace's `kernels`. */
const char *fp_kernel_named(struct fp_places *places, uint32_t kernel);
const char *fp_kernel_of(struct fp_places *places, uint32_t launch);
void fp_places_free(struct fp_places *places);

/* Sixteen hex digits for two anchors; a line alone has 0 as its second. */
cJSON *fp_fingerprint(uint64_t first, uint64_t second);
uint64_t fp_hash_text(uint64_t seed, const char *text);
uint64_t fp_hash_number(uint64_t seed, uint64_t number);

#endif
