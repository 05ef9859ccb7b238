/* Races of host copies, with launches and with one another. */
#ifndef FP_LIB_ANALYSIS_STREAMS_COPIES_H
#define FP_LIB_ANALYSIS_STREAMS_COPIES_H
#include "lib/analysis/base/collector.h"
#include "lib/analysis/schedule/block_set.h"
#include "lib/analysis/streams/collisions.h"

/* The block set has the launches that collide or communicate, and the copies that they may race with. Its candidates
 * are the bytes of the collisions. */
void fp_check_copies(const struct fp_block_set *block_set, const fp_collisions *collisions,
                     struct fp_collector *findings);

#endif
