/* How a kernel fails. */
#ifndef FP_LIB_EMULATOR_ENGINE_RUN_FAULT_H
#define FP_LIB_EMULATOR_ENGINE_RUN_FAULT_H
#include "lib/emulator/engine/run/state.h"

/* Ends the running grid, and stops the warp. The text follows the thread's name: "reads 4 bytes at ...". Returns NULL,
 * for a handler to pass on. */
const struct fp_uop *fp_fault(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, enum fp_grid_state state,
                              const char *format, ...) __attribute__((format(printf, 5, 6)));

/* Takes over `failure`, which may be NULL. Only the first end of a grid counts. */
void fp_end_grid(struct fp_grid *grid, enum fp_grid_state state, char *failure);

/* Such as "thread (3,0,0) of block (1,0,0)". The caller frees it. */
char *fp_describe_thread(const struct fp_grid *grid, const struct fp_warp *warp, unsigned lane);

#endif
