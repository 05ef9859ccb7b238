/* Locks and their critical sections. */
#include "tests/model/order.h"

static bool may_take_lock(const struct step *steps, const struct step *step)
{
    if (!step->returns || (step->site->rmw != FP_RMW_CAS && step->site->rmw != FP_RMW_EXCH))
        return false;
    const struct step *issue = &steps[step->previous];
    return step->result == issue->value2 && step->result != issue->value;
}

static bool undoes(const struct step *steps, const struct step *step, const struct step *take)
{
    if (!step->strong || !step->writes || !same_thread(step, take) || !same_place(step, take))
        return false;
    uint64_t added_to = step->site->rmw == FP_RMW_ADD ? steps[take->previous].value : 0;
    return step->site->rmw != FP_RMW_OR && added_to + step->value == take->result;
}

void find_sections(struct orders *orders)
{
    const struct step *steps = orders->run.steps.at;
    int count = (int)orders->run.steps.count;
    bool *held = FP_NEW(held, count); /* for the result of a swap: its thread already had that lock at its issue */
    for (int take = 0; take < count; take++) {
        if (!may_take_lock(steps, &steps[take]) || held[take])
            continue;
        int give = take + 1;
        while (give < count && !undoes(steps, &steps[give], &steps[take]))
            give++;
        for (int i = take + 1; i < count; i++)
            held[i] |= same_thread(&steps[i], &steps[take]) && same_place(&steps[i], &steps[take]) &&
                       steps[i].previous <= give;
        if (give < count)
            FP_PUSH(orders->sections) = (struct section){take, give};
    }
    free(held);
}

bool is_lock(const struct orders *orders, const struct step *step)
{
    FP_EACH (section, orders->sections)
        if (same_place(&orders->run.steps.at[section->take], step))
            return true;
    return false;
}

/* Whether the thread of `step` waits with the holder at that barrier: before the step, or after it. */
static bool meets(const struct step *steps, int count, int arrival, int step, bool before)
{
    for (int i = before ? 0 : step + 1; i < (before ? step : count); i++)
        if (same_thread(&steps[i], &steps[step]) && steps[i].site->op == steps[arrival].site->op &&
            same_barrier(&steps[arrival], &steps[i]) && steps[i].phase == steps[arrival].phase)
            return true;
    return false;
}

/* The scope that the holder's lock, acquire, release and unlock all have around its steps `first` to `last`. */
static int cover(const struct step *steps, const struct section *section, int first, int last)
{
    enum fp_scope acquired = FP_SCOPE_NONE, released = FP_SCOPE_NONE;
    for (int i = section->take; i <= section->give; i++) {
        const struct step *step = &steps[i];
        if (!same_thread(step, &steps[section->take]))
            continue;
        bool fence = is_op(step, FP_OP_FENCE);
        if ((fence || i == section->take) && acquires(step) && i < first)
            acquired = FP_MAX(acquired, step->site->scope);
        if ((fence || i == section->give) && releases(step) && i > last)
            released = FP_MAX(released, step->site->scope);
    }
    enum fp_scope of_ends = FP_MIN(steps[section->take].site->scope, steps[section->give].site->scope);
    return (int)FP_MIN(FP_MIN(acquired, released), of_ends);
}

/* Another thread is inside between the holder's first and last block barrier there, or warp barrier. */
static int cover_between(const struct orders *orders, const struct section *section, int step, enum fp_op barrier)
{
    const struct step *steps = orders->run.steps.at;
    int first = NO_STEP, last = NO_STEP, count = (int)orders->run.steps.count;
    for (int i = section->take; i < section->give; i++) {
        if (is_op(&steps[i], barrier) && same_thread(&steps[i], &steps[section->take])) {
            first = first == NO_STEP ? i : first;
            last = i;
        }
    }
    bool inside = first != last && meets(steps, count, first, step, true) && meets(steps, count, last, step, false);
    return inside ? cover(steps, section, first, last) : OUTSIDE;
}

int guard(const struct orders *orders, const struct section *section, int step)
{
    const struct step *steps = orders->run.steps.at;
    if (same_thread(&steps[step], &steps[section->take]))
        return section->take < step && step < section->give ? cover(steps, section, step, step) : OUTSIDE;
    int in_block = cover_between(orders, section, step, FP_OP_BARRIER);
    int in_warp = cover_between(orders, section, step, FP_OP_WARP_SYNC);
    return FP_MAX(in_block, in_warp);
}

int common_lock(const struct orders *orders, int a, int b)
{
    const struct step *steps = orders->run.steps.at;
    int widest = OUTSIDE;
    FP_EACH (first, orders->sections) {
        int around_a = guard(orders, first, a);
        FP_EACH (second, orders->sections) {
            if (around_a == OUTSIDE || !same_place(&steps[first->take], &steps[second->take]))
                continue;
            int around_b = guard(orders, second, b);
            widest = FP_MAX(widest, FP_MIN(around_a, around_b));
        }
    }
    return widest;
}
