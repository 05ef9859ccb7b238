/* An mbarrier's state is all in its 8 bytes of shared memory. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_MBARRIER_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_MBARRIER_H
#include "lib/emulator/engine/run/async.h"

/* NULL after a fault. */
uint64_t *fp_locate_mbarrier(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, enum fp_state_space space,
                             uint64_t address);
/* Counts so many arrivals, and so many bytes as done. Either may be negative, to expect more. */
void fp_advance_mbarrier(struct fp_exec *exec, uint64_t *mbarrier, int32_t arrivals, int32_t bytes);
/* Arrives once the operations that the warp has issued in this group are done. */
void fp_arrive_after(struct fp_exec *exec, unsigned lane, uint64_t *mbarrier, enum fp_async_group group);

#endif
