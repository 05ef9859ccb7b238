/* Finds the faults of docs/model.md: what an execution must not do, whatever other threads access. */
#ifndef FP_LIB_ANALYSIS_FAULTS_FAULTS_H
#define FP_LIB_ANALYSIS_FAULTS_FAULTS_H
#include "lib/analysis/base/collector.h"
#include "lib/analysis/faults/memory_map.h"
#include "lib/analysis/schedule/prefiltered.h"

/* Also finds the races on mbarriers themselves, which come from following their lifetimes. */
void fp_find_faults(const struct fp_prefiltered *prefiltered, const struct fp_memory_map *memory,
                    struct fp_collector *findings);
/* Whether flags in global memory could order something that was found in only some of a launch's clusters. `contents`
 * are those of the whole launch. */
bool fp_flags_may_clear_faults(unsigned contents, const struct fp_collector *found);

/* Whether no access of the launch within that range of global memory can be out of bounds or after a free. */
bool fp_hull_is_in_bounds(const struct fp_memory_map *memory, uint32_t launch, struct fp_range hull);

#endif
