#include "tests/model/seqlocks.h"

/* A use of the sequence number, and the scope of what fences it off from the data. */
struct bracket {
    const struct step *number;
    enum fp_scope scope;
};

/* Readers load the number, and writers write it. */
static bool is_like(const struct step *step, const struct step *data)
{
    return step->strong && is_access(step) && is_op(step, FP_OP_LOAD) == is_op(data, FP_OP_LOAD);
}

/* `direction` is -1 for the bracket before the data, and 1 for the one after it. */
static struct bracket bracket_of(const struct steps *run, const struct step *data, int direction)
{
    bool reader = is_op(data, FP_OP_LOAD), may_be_own_fence = reader == (direction < 0);
    enum fp_scope scope = FP_SCOPE_NONE;
    for (ptrdiff_t i = data - run->steps.at + direction; i >= 0 && i < (ptrdiff_t)run->steps.count; i += direction) {
        const struct step *step = &run->steps.at[i];
        if (!same_thread(step, data))
            continue;
        if ((is_op(step, FP_OP_FENCE) || (is_like(step, data) && may_be_own_fence)) &&
            (reader ? acquires(step) : releases(step)))
            scope = FP_MAX(scope, step->site->scope);
        if (!is_like(step, data) || scope == FP_SCOPE_NONE)
            continue;
        for (const struct step *nearer = data + direction; nearer != step; nearer += direction)
            if (same_thread(nearer, data) && is_like(nearer, data) && same_place(nearer, step))
                return (struct bracket){0};
        return (struct bracket){step, scope};
    }
    return (struct bracket){0};
}

/* NULL if the data has none at that scope. A writer that passes one site on both sides holds a plain lock. */
static const struct step *number_around(const struct steps *run, const struct step *data, enum fp_scope scope)
{
    struct bracket before = bracket_of(run, data, -1), after = bracket_of(run, data, 1);
    if (FP_MIN(before.scope, after.scope) < scope || !same_place(before.number, after.number) ||
        same_place(before.number, data))
        return NULL;
    return is_op(data, FP_OP_LOAD) || before.number->site != after.number->site ? before.number : NULL;
}

bool under_one_seqlock(const struct steps *run, const struct step *a, const struct step *b)
{
    if (is_op(a, FP_OP_LOAD) == is_op(b, FP_OP_LOAD))
        return false;
    const struct step *of_a = number_around(run, a, distance(a, b)), *of_b = number_around(run, b, distance(a, b));
    return of_a && of_b && same_place(of_a, of_b);
}
