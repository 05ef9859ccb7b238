#include "tracefmt/mbarrier.h"

static void end_phase(struct fp_mbarrier_count *count)
{
    *count = (struct fp_mbarrier_count){count->expected, count->expected, 0, count->phase + 1};
}

static int64_t value_at(const struct fp_operand *operand, uint32_t mask, unsigned lane)
{
    return operand->present ? (uint32_t)fp_operand_at(operand, mask, lane) : 1;
}

static int64_t arrivals_of(const struct fp_site *site, int64_t value)
{
    if (site->op == FP_OP_MBARRIER_ARRIVE)
        return value;
    return site->op == FP_OP_MBARRIER_ARRIVE_EXPECT || site->op == FP_OP_MMA_COMMIT ||
           (site->op == FP_OP_COPY_ARRIVE && site->counts);
}

static void take(struct fp_mbarrier_count *count, const struct fp_site *site, int64_t arrivals, int64_t bytes)
{
    if (arrivals && site->modifiers & FP_MOD_DROP)
        count->expected -= arrivals;
    count->arrivals_left -= arrivals;
    count->bytes_left -= bytes;
    if (count->arrivals_left <= 0 && count->bytes_left == 0 && (arrivals || bytes))
        end_phase(count);
}

void fp_mbarrier_count(struct fp_mbarrier_count *count, const struct fp_site *site, const struct fp_operand *operand,
                       uint32_t mask, unsigned lane)
{
    int64_t value = value_at(operand, mask, lane),
            bytes = site->op == FP_OP_BULK_WRITE || site->op == FP_OP_MBARRIER_COMPLETE ? value : 0;
    if (site->op == FP_OP_MBARRIER_INIT)
        *count = (struct fp_mbarrier_count){.expected = value, .arrivals_left = value};
    if (site->op == FP_OP_MBARRIER_EXPECT || site->op == FP_OP_MBARRIER_ARRIVE_EXPECT)
        bytes = -value;
    take(count, site, arrivals_of(site, value), bytes);
}

bool fp_mbarrier_count_all(struct fp_mbarrier_count *count, const struct fp_site *site, const struct fp_operand *value,
                           uint32_t mask)
{
    if ((site->op != FP_OP_MBARRIER_ARRIVE && site->op != FP_OP_COPY_ARRIVE) || value->list || value->stride)
        return false;
    int64_t arrivals = arrivals_of(site, value_at(value, mask, (unsigned)__builtin_ctz(mask))) * fp_lane_count(mask);
    if (arrivals > count->arrivals_left)
        return false;
    take(count, site, arrivals, 0);
    return true;
}

void fp_mbarrier_count_wait(struct fp_mbarrier_count *count, unsigned parity)
{
    /* Bytes that are still due then came from copies that the trace does not show. */
    if (parity == count->phase % 2 && count->arrivals_left <= 0)
        end_phase(count);
}
