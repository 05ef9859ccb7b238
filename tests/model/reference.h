/* The reference checker: docs/model.md applied to every pair of accesses, with no regard for speed. It shares nothing
 * with lib/analysis but the names of severities and kinds. */
#ifndef FP_TESTS_MODEL_REFERENCE_H
#define FP_TESTS_MODEL_REFERENCE_H
#include "lib/analysis/result.h"
#include "tests/model/order.h"

/* A severity and a kind in one number. The lowest names a pair of sites' finding. */
#define GRADE(severity, kind) ((unsigned)(severity)*FP_KINDS + (kind))
enum { NO_RACE = GRADE(FP_SEVERITIES, 0) };

struct verdict {
    uint32_t sites[2]; /* ascending; FP_HOST_COPY for a copy */
    unsigned grade;
    /* The analyzer's stated limits let it judge some conflicts in either of two ways. Its grade must be one of the
     * bits of `possible`, and no higher than `certain`. */
    uint64_t possible;
    unsigned certain;
};

struct verdicts {
    FP_VEC(struct verdict) pairs;
};

/* Adds a conflict that has `grade`, and may be given any of `possible`. */
void add_verdict(struct verdicts *verdicts, uint32_t site, uint32_t other, unsigned grade, uint64_t possible);
struct verdict verdict_on(const struct verdicts *verdicts, const uint32_t sites[2]);

/* Whether the thread repeats access `a` in a way that is not safely ordered with `b`. The analyzer may then judge the
 * repeat alone. */
bool is_repeated(struct orders *orders, int a, int b);
/* The caller frees pairs.at. */
struct verdicts reference_verdicts(const struct execution *execution, struct orders *orders);

#endif
