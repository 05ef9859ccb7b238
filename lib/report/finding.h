/* A finding as plain data. docs/reports.md says what each member means to a user. */
#ifndef FP_LIB_REPORT_FINDING_H
#define FP_LIB_REPORT_FINDING_H
#include "lib/report/cure.h"
#include "lib/report/instruction.h"
#include "lib/report/terms.h"
#include "tracefmt/event.h"

/* How something is known again in another report. */
struct fp_identity {
    const char *fingerprint;
    /* These are NULL for advice, and in a report that release 0.1 saved. */
    const char *by_position;   /* the fingerprint that it would have, had the source not been at hand */
    const char *v1;            /* that which release 0.1 gave it, which counts like lines from the function's bottom */
    const char *v1_from_top;   /* the same, counting from the top */
    const char *v1_peers;      /* the same without the count: findings that share it may trade their `v1` in an edit */
    struct fp_strings aliases; /* other fingerprints that it may have had */
    struct fp_strings also_at; /* the locations of those that a merge folded into it */
};

/* A fence or an atomic whose scope is too narrow, and the scope that it needs. */
struct fp_narrow_scope {
    const struct fp_instruction *instruction;
    enum fp_scope needs;
};

/* Where an access fell. */
struct fp_target {
    enum fp_space space;
    uint64_t address;
    const struct fp_alloc *allocation; /* that holds it, or that a fault misses; or NULL */
    bool has_offset;
    uint64_t offset; /* in the allocation, or in the block's shared memory */
    uint64_t size;   /* of a fault's access; otherwise 0 */
};

/* A condition on advice, in terms of source lines: at least one of them must keep `scope` or a wider one, and
 * `order` in the sense of struct fp_need. */
struct fp_scope_need {
    struct fp_strings lines; /* their fingerprints */
    enum fp_scope scope;
    enum fp_order order;
    enum fp_reason reason;
    uint32_t launch;
    struct fp_target target; /* only its space and address, if it has a space */
    FP_LIST(struct fp_execution) accesses;
    const char *trace;
};

/* How a source line with fences or atomics was used. */
struct fp_line_use {
    const struct fp_instruction *instruction; /* the widest that ran there */
    enum fp_scope scope;
    uint64_t executions, launches;
};

struct fp_advice {
    struct fp_line_use use;
    enum fp_scope to;
    enum fp_basis basis; /* NONE for firm advice */
    enum fp_order from_order,
        to_order;            /* NONE but in advice on the order, whose `to` is the scope that the line gets */
    bool for_instantiations; /* it holds only for the finding's kernels, not for all copies of the line */
    bool beside_race;        /* a kernel that runs the line has a race, which cannot matter to it */
    uint32_t saving;         /* nanoseconds for each execution; 0 if none is known */
    double weight;
    const char *why;
    const struct fp_scope_need *need; /* what stops it from being narrower still, or NULL */
};

/* Scripts take the advice among a saved report's findings as a scope that is safe for the whole line. All other advice
 * is saved in a list of its own, is left out of diffs and SARIF, and never fails a run. */
static inline bool fp_is_further_advice(const struct fp_advice *advice)
{
    return advice && (advice->to_order || advice->for_instantiations || advice->beside_race);
}

enum fp_baseline { FP_NO_BASELINE, FP_BASELINE_NEW, FP_BASELINE_UNCHANGED, FP_BASELINE_STATES };

struct fp_finding {
    enum fp_category category;
    unsigned kind; /* an index in fp_kinds */
    enum fp_severity severity;
    enum fp_baseline baseline;
    struct fp_identity identity;
    const char *message, *fix;
    struct fp_strings kernels;
    /* Each is NULL where it does not apply. */
    const char *trace, *suppressed_by, *unverified_because;
    const char *resembles; /* a fingerprint, from a baseline or a rule, that fits it but may stand for another */

    struct fp_advice *advice; /* in its category, which has none of the rest */

    uint64_t count;
    bool partly_counted; /* `count` is a lower bound */
    fp_term_set kinds;
    /* One example. A race's two accesses are in the order of their files and lines. A fault's own is first, and may be
     * alone. */
    FP_LIST(struct fp_execution) accesses;
    struct fp_target target;
    uint32_t earlier;       /* the index of the access that ran first, as far as the trace tells */
    uint32_t precedence[2]; /* the launches of the accesses in the analysis's order, by which a merge picks */
    bool same_instruction, volatile_data;
    bool same_value;      /* all its accesses store one constant */
    struct fp_cure *cure; /* NULL if none was found */
    FP_LIST(struct fp_narrow_scope) blamed;
};

typedef FP_VEC(struct fp_finding *) fp_finding_list;

/* A line with fences or atomics that ran, and that gets no advice. */
struct fp_kept {
    struct fp_identity identity; /* without aliases */
    struct fp_line_use use;
    struct fp_strings kernels;
    fp_term_set withheld; /* doubts */
    const struct fp_scope_need *need;
};

/* That of its first access, or the one that it advises on. */
static inline const struct fp_instruction *fp_finding_instruction(const struct fp_finding *finding)
{
    return finding->advice ? finding->advice->use.instruction : finding->accesses.at[0].instruction;
}

/* Where it is shown. The file is NULL without line information. */
static inline struct fp_frame fp_finding_frame(const struct fp_finding *finding)
{
    return finding->advice ? fp_instruction_frame(finding->advice->use.instruction)
                           : fp_access_frame(finding->accesses.at);
}

/* Its accesses in the order in which to tell of them. */
static inline const struct fp_execution *fp_told_access(const struct fp_finding *finding, size_t index)
{
    return &finding->accesses.at[index ^ finding->earlier];
}

static inline bool fp_is_speculative(const struct fp_finding *finding)
{
    return finding->advice && finding->advice->basis;
}

#endif
