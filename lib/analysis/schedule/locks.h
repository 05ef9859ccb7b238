/* Finds the critical sections of one block at a time, for prepass.c. */
#ifndef FP_LIB_ANALYSIS_SCHEDULE_LOCKS_H
#define FP_LIB_ANALYSIS_SCHEDULE_LOCKS_H
#include "lib/analysis/schedule/prepass.h"

struct fp_locks;

struct fp_locks *fp_locks_new(struct fp_prepass *prepass);
/* Accepts NULL. */
void fp_locks_free(struct fp_locks *locks);

/* Each warp's fences and barriers are given in their order, with its swaps and writes in between. */
void fp_locks_sync(struct fp_locks *locks, const struct fp_segment *segment, const struct fp_step *step);

struct fp_lock_write {
    uint64_t position, value;
    uint32_t sync_var, site;
    uint16_t thread;
};

/* A swap that changed the sync variable from `old`. */
void fp_locks_take(struct fp_locks *locks, const struct fp_lock_write *write, uint64_t old);
/* Any strong write that took effect. Returns whether it undid a swap, which makes that a lock. */
bool fp_locks_undo(struct fp_locks *locks, const struct fp_lock_write *write);
/* Adds the block's sections to the prepass, and forgets the block. */
void fp_locks_end_block(struct fp_locks *locks, const struct fp_block_member *block);

#endif
