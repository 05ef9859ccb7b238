/* Gives a grid's clusters their memory, for as long as they are resident. */
#ifndef FP_LIB_EMULATOR_ENGINE_RUN_GRID_H
#define FP_LIB_EMULATOR_ENGINE_RUN_GRID_H
#include "lib/emulator/engine/run/state.h"

struct fp_grid *fp_new_grid(struct fp_engine *engine, const struct fp_code *code, const struct fp_grid_config *config);

/* Makes the next cluster resident, unless there is none or the GPU would have no room for it. */
bool fp_admit_cluster(struct fp_grid *grid, struct fp_share *share);
/* Its threads have all exited. The last one ends the grid. */
void fp_retire_cluster(struct fp_grid *grid, struct fp_share *share, size_t index);
/* Tries to make sure that the next cluster never starts. If that succeeds, it gives the index of its first block. */
bool fp_cancel_cluster(struct fp_grid *grid, struct fp_cluster *asking, uint32_t first_block[3]);

/* The rows and predicates that the warp has are kept. */
void fp_grow_frames(struct fp_warp *warp, uint32_t rows);

/* Calls `visit` for each warp of the resident clusters. */
void fp_each_warp(const struct fp_grid *grid, void (*visit)(void *context, struct fp_warp *warp), void *context);

#endif
