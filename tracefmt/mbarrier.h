/* The counting by which an mbarrier's phases end. */
#ifndef FP_TRACEFMT_MBARRIER_H
#define FP_TRACEFMT_MBARRIER_H
#include "tracefmt/run.h"

enum { FP_MBARRIER_BYTES = 8 };

/* All zeros is one that was never initialized. */
struct fp_mbarrier_count {
    int64_t expected, arrivals_left, bytes_left;
    uint64_t phase;
};

/* Counts one lane's operation other than a wait. A copy counts as complete when it is issued. */
void fp_mbarrier_count(struct fp_mbarrier_count *count, const struct fp_site *site, const struct fp_operand *value,
                       uint32_t mask, unsigned lane);
/* Counts the operation of all the lanes, if that is known to fall within one phase. Returns whether it did. */
bool fp_mbarrier_count_all(struct fp_mbarrier_count *count, const struct fp_site *site, const struct fp_operand *value,
                           uint32_t mask);
/* Counts a wait for this parity that succeeded. */
void fp_mbarrier_count_wait(struct fp_mbarrier_count *count, unsigned parity);

/* For a turn on an mbarrier, which may be a bulk copy that completes on one. */
static inline struct fp_operand fp_mbarrier_addresses(const struct fp_segment *segment, const struct fp_step *step,
                                                      const struct fp_site *site, const struct fp_values *values)
{
    return site->traits & FP_RANGED ? values->value2 : fp_step_address(segment, step);
}

#endif
