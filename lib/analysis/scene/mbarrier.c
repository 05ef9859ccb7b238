#include "lib/analysis/scene/mbarrier.h"

static void end_phase(struct fp_mbarrier_count *count)
{
    *count = (struct fp_mbarrier_count){count->expected, count->expected, 0, count->phase + 1};
}

void fp_mbarrier_count(struct fp_mbarrier_count *count, const struct fp_site *site, const struct fp_operand *operand,
                       uint32_t mask, unsigned lane)
{
    int64_t value = operand->present ? (uint32_t)fp_operand_at(operand, mask, lane) : 1, arrivals = 0, bytes = 0;
    if (site->op == FP_OP_MBARRIER_INIT)
        *count = (struct fp_mbarrier_count){.expected = value, .arrivals_left = value};
    if (site->op == FP_OP_MBARRIER_ARRIVE)
        arrivals = value;
    if (site->op == FP_OP_MBARRIER_ARRIVE_EXPECT || (site->op == FP_OP_COPY_ARRIVE && site->counts))
        arrivals = 1;
    if (site->op == FP_OP_MBARRIER_EXPECT || site->op == FP_OP_MBARRIER_ARRIVE_EXPECT)
        bytes = -value;
    if (site->op == FP_OP_BULK_WRITE)
        bytes = value;
    if (arrivals && strstr(site->opcode, "arrive_drop"))
        count->expected -= arrivals;
    count->arrivals_left -= arrivals;
    count->bytes_left -= bytes;
    if (count->arrivals_left <= 0 && count->bytes_left == 0 && (arrivals || bytes))
        end_phase(count);
}

void fp_mbarrier_count_wait(struct fp_mbarrier_count *count, unsigned parity)
{
    /* Bytes that are still due then came from copies that the trace does not show. */
    if (parity == count->phase % 2 && count->arrivals_left <= 0)
        end_phase(count);
}
