/* Races under programmatic dependent launch. A dependent may start while the launch before it still runs, and follows
 * that launch only from its griddepcontrol.wait on, thread by thread. */
#ifndef FP_LIB_ANALYSIS_STREAMS_DEPENDENTS_H
#define FP_LIB_ANALYSIS_STREAMS_DEPENDENTS_H
#include "lib/analysis/analysis.h"
#include "lib/analysis/base/collector.h"
#include "lib/analysis/base/host_order.h"

/* Checks each dependent launch that is marked `analyzed` against those that may still run when it starts. Fails only
 * if the trace is damaged. */
bool fp_check_dependents(struct fp_host_order *order, const struct fp_launch_result *launches,
                         struct fp_collector *findings, struct fp_error *err);

#endif
