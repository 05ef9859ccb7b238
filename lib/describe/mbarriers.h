/* What the mbarriers of a launch that stopped were still waiting for. */
#ifndef FP_LIB_DESCRIBE_MBARRIERS_H
#define FP_LIB_DESCRIBE_MBARRIERS_H
#include "lib/describe/places.h"
#include "tracefmt/run.h"

/* Appends those of the clusters that are keys of `unfinished`, grouped by where they were initialized and by what they
 * lack. */
void fp_describe_mbarriers(struct fp_places *places, const struct fp_run *run, const struct fp_map *unfinished,
                           cJSON *list);

#endif
