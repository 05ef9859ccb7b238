/* What an untraced launch does to the races between launches that may run beside it: its flags, which the trace does
 * not show, could order them. */
#ifndef FP_LIB_ANALYSIS_STREAMS_UNTRACED_H
#define FP_LIB_ANALYSIS_STREAMS_UNTRACED_H
#include "lib/analysis/base/host_order.h"
#include "lib/analysis/result.h"

/* What a traced launch could do with flags. */
struct fp_flag_use {
    bool sets, waits;
};

/* Makes a race between two operations of the region undecided if untraced launches could order them. `uses` are for the
 * launches of its two accesses. */
void fp_doubt_if_untraced(const struct fp_trace *trace, struct fp_host_order *order, struct fp_concurrent_region region,
                          const struct fp_flag_use uses[2], struct fp_race *race);
/* The same for a warning about volatile data, if the trace is cut where a launch could yet come and poll the address.
 */
void fp_doubt_if_cut(const struct fp_trace *trace, const struct fp_host_order *order, struct fp_race *race);

#endif
