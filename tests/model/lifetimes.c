#include "tests/model/lifetimes.h"

/* Whether some step of the block must execute before the given one, or after it. */
static bool block_has_step(struct orders *orders, uint32_t block, int step, bool before)
{
    const struct step *steps = orders->run.steps.at;
    for (int i = before ? 0 : step + 1; i < (before ? step : (int)orders->run.steps.count); i++)
        if (steps[i].site && steps[i].thread.launch == steps[step].thread.launch && steps[i].thread.block == block &&
            precedes(orders, EXECUTION | (before ? NO_OBSERVATION : 0), FP_MIN(i, step), FP_MAX(i, step)))
            return true;
    return false;
}

static unsigned faults_of(struct orders *orders, const struct execution *execution, int index)
{
    const struct step *step = &orders->run.steps.at[index];
    if (!step->site || step->line->space != FP_SPACE_SHARED ||
        fp_space_at(FP_SPACE_SHARED, step->address) == FP_SPACE_TENSOR || (is_op(step, FP_OP_ATOMIC) && step->returns))
        return 0;
    uint32_t host = step->thread.cluster * execution->launches.at[step->thread.launch].cluster[0] +
                    (uint32_t)(step->address >> FP_RANK_SHIFT);
    bool remote = host != step->thread.block;
    bool runs_alone = is_op(step, FP_OP_BULK_READ) || is_op(step, FP_OP_BULK_WRITE) || is_op(step, FP_OP_MMA_READ);
    unsigned faults = 0;
    if (remote && !block_has_step(orders, host, index, true))
        faults |= 1U << FP_FAULT_BLOCK_NOT_STARTED;
    if ((remote || runs_alone) && !block_has_step(orders, host, index, false))
        faults |= 1U << (step->async ? FP_FAULT_COPY_OUTLIVES_BLOCK : FP_FAULT_BLOCK_EXITED);
    return faults;
}

unsigned *lifetime_faults(const struct execution *execution)
{
    unsigned *faults = FP_NEW(faults, execution->sites.count);
    struct orders orders = orders_of(execution, 0);
    FP_EACH (step, orders.run.steps)
        if (step->site)
            faults[step->line->site] |= faults_of(&orders, execution, (int)(step - orders.run.steps.at));
    orders_free(&orders);
    return faults;
}
