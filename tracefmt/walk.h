/* Puts stored records back into an order in which they could have run. */
#ifndef FP_TRACEFMT_WALK_H
#define FP_TRACEFMT_WALK_H
#include "tracefmt/run.h"

/* Given the steps from `first` up to `end` of segments[segment]. */
typedef void fp_visit(void *context, size_t segment, uint32_t first, uint32_t end);

/* Visits every step of the segments once. It keeps each warp's order, the order of a block's segments, and the order
 * of all turns; the rest is fixed but not the run's own. The segments may be any selection, from several launches,
 * in which those of one block stand together and in order. */
void fp_walk(const struct fp_segment *const *segments, size_t count, fp_visit *visit, void *context);

#endif
