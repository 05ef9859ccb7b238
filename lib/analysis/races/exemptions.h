/* The conflicts that are no finding although nothing orders them: those that are meant to synchronize, and those that
 * the hardware keeps in order. Each function is about the access that the replay is visiting. */
#ifndef FP_LIB_ANALYSIS_RACES_EXEMPTIONS_H
#define FP_LIB_ANALYSIS_RACES_EXEMPTIONS_H
#include "lib/analysis/shadow/replay.h"

/* NULL if the visited address has no strong access. */
const struct fp_sync_var *fp_visited_sync_var(const struct fp_replay *replay);

/* Whether it is morally strong with the accesses of the group, given a scope that holds all their threads. */
bool fp_morally_strong(const struct fp_replay *replay, const struct fp_access_group *group, enum fp_scope scope);
/* For a morally strong group: whether both sides are atomic, or the address is a lock or a flag that is polled. */
bool fp_is_synchronization(const struct fp_replay *replay, const struct fp_access_group *group);
/* Whether the side that writes does so directly after a fence, and the other reads. */
bool fp_is_publication(const struct fp_replay *replay, const struct fp_access_group *group);
/* Whether both are strong stores of one value. */
bool fp_store_one_value(const struct fp_replay *replay, const struct fp_shadow_access *earlier);

/* Whether both are copies that different lanes of one warp started at one site. A tensor copy has many records for each
 * lane, so those of one instruction need not share a record. */
bool fp_are_copies_of_one_warp(const struct fp_replay *replay, const struct fp_shadow_access *earlier);
/* Whether the two stay in order with no wait between them: by the tensor core's pipeline, by the warp itself, or
 * because the earlier is a read that was over before a dependent launch could start. */
bool fp_ordered_by_hardware(struct fp_replay *replay, const struct fp_shadow_access *earlier, bool earlier_writes);
/* Whether order of any scope is enough. The visited access is asynchronous, in a cluster's shared or tensor memory, and
 * the group's are reads or asynchronous too. Those are over once they are waited for, and leave no write to make
 * visible. Pipelines rely on that when they hand a stage back to another block by an arrival of block scope. */
bool fp_needs_no_scope(const struct fp_replay *replay, const struct fp_access_group *group);

#endif
