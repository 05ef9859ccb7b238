/* The races within one launch, and its evidence for advice. */
#ifndef FP_LIB_ANALYSIS_LAUNCH_H
#define FP_LIB_ANALYSIS_LAUNCH_H
#include "lib/analysis/analysis.h"
#include "lib/analysis/base/collector.h"
#include "lib/analysis/base/loaded_launch.h"

/* `outside` is from fp_outside_memory. Unless `held` is NULL, the races go there instead of into the findings. */
void fp_analyze_launch(const struct fp_loaded_launch *loaded, const struct fp_analysis_options *options,
                       const fp_ranges *outside, struct fp_collector *findings, fp_races *held);

#endif
