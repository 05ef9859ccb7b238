/* Faults in the blocks that kernels get from malloc. A block may outlive its launch, so this reads all launches in
 * order. */
#ifndef FP_LIB_ANALYSIS_FAULTS_HEAP_H
#define FP_LIB_ANALYSIS_FAULTS_HEAP_H
#include "lib/analysis/base/collector.h"

/* Reports on the launches that are marked `analyzed`. Fails only if the trace is damaged. */
bool fp_check_heap(const struct fp_launch_result *launches, struct fp_collector *findings, struct fp_error *err);

#endif
