/* Runs a warp, whose lanes may have diverged into several paths. Of those that can run, the one in the deepest call and
 * furthest behind in the code goes first, and paths that reach the same place become one. See code/layout.h. */
#ifndef FP_LIB_EMULATOR_ENGINE_RUN_PATHS_H
#define FP_LIB_EMULATOR_ENGINE_RUN_PATHS_H
#include "lib/emulator/engine/run/state.h"

/* Until it waits, exits, or has used up its turns of loops. exec->grid is the warp's. */
void fp_run_warp(struct fp_exec *exec, struct fp_warp *warp, int32_t turns);

/* Takes lanes out of the running path. The others will go on after `uop`. The handler must then return NULL. */
void fp_leave_path(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask);
/* The same, and gives them a path of their own, at `uop`, for the caller to adjust. */
struct fp_path *fp_split_path(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask);
/* Lets a path go on after the uop that it waits at. */
void fp_wake_path(struct fp_warp *warp, struct fp_path *path);
void fp_wake_paths(struct fp_warp *warp, enum fp_wait wait);

/* Makes the banks those of a path, which need not be the running one. */
void fp_use_frame(struct fp_exec *exec, const struct fp_warp *warp, const struct fp_path *path);

/* Ends the warp's time after this uop, for all of its running lanes. Returns NULL. */
const struct fp_uop *fp_yield(struct fp_exec *exec, const struct fp_uop *uop);
/* The same, but they will run this uop again, since it waits for another warp. */
const struct fp_uop *fp_try_again(struct fp_exec *exec, const struct fp_uop *uop);

fp_handler fp_jump, fp_latch;
/* Holds lanes until all of the warp that have not exited are there. */
fp_handler fp_converge;

#endif
