/* Decides what to record for each instruction of a function. */
#ifndef FP_LIB_PTX_PLAN_H
#define FP_LIB_PTX_PLAN_H
#include "lib/ptx/body.h"
#include "lib/ptx/sites.h"

/* Where an operand of a record comes from. */
struct fp_origin {
    enum {
        FP_FROM_NOTHING,
        FP_FROM_ADDRESS, /* [base], [base + offset], or either with a comma and more that does not count */
        FP_FROM_VALUE,   /* of a vector, the first element */
        FP_FROM_ALL,     /* a hash of all its elements */
        FP_FROM_NUMBER,  /* `bits` itself */
        FP_FROM_MEMORY,  /* the 64-bit word that lies `bits` bytes after a generic address */
        FP_FROM_UNLESS,  /* `bits`, or 0 if the predicate is true */
        FP_FROM_CLOCK,
    } kind;
    struct fp_span operand;
    unsigned bits;
    unsigned space; /* of an address: an enum fp_space, or FP_SPACE_GENERIC. In tensor memory, NONE. */
};

enum fp_timing {
    FP_BEFORE,
    FP_AFTER,
    FP_AROUND,  /* both: B becomes the first operand afterwards */
    FP_SUCCESS, /* after, if the first operand has become true */
    FP_NEVER,   /* the site has no records of its own */
};

struct fp_probe {
    uint32_t statement; /* that it describes */
    uint32_t beside;    /* that it is put next to */
    struct fp_ptx_site site;
    enum fp_timing timing;
    struct fp_origin a, b, c;
    struct fp_origin blocks; /* the upper half of C */
    bool may_recur;          /* a polling loop may run it at each turn: one of its function's, or of a caller's */
    unsigned lanes;          /* if not 0, only so many take part */
};

struct fp_plan {
    struct fp_body body;
    /* One for each site, ascending by `beside`. A kernel's first and last stand for its start and for the end of its
     * text, and have no statement. */
    FP_VEC(struct fp_probe) probes;
};

#define FP_NO_STATEMENT UINT32_MAX

/* Code addresses belong to one module, so a pointer to a function must neither enter nor leave a rewritten kernel.
 * That is known only of the helpers of cuda::atomic, which under -G hand one another such pointers. */
bool fp_keeps_pointers_local(const struct fp_symbol *function);

/* The caller frees the plan even after a failure. */
bool fp_plan_function(const struct fp_program *program, const struct fp_symbol *function, struct fp_plan *plan,
                      struct fp_error *err);
void fp_plan_free(struct fp_plan *plan);

#endif
