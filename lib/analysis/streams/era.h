/* Races between launches and copies that may overlap, and what that means for advice. */
#ifndef FP_LIB_ANALYSIS_STREAMS_ERA_H
#define FP_LIB_ANALYSIS_STREAMS_ERA_H
#include "lib/analysis/analysis.h"
#include "lib/analysis/base/findings.h"
#include "lib/analysis/streams/claims.h"

/* `hulls` has, for each launch of the trace, its fp_claim_hulls if they are known already. It is emptied for this
 * era's. Fails only if the trace is damaged. */
bool fp_analyze_era(struct fp_host_order *order, struct fp_era era, fp_claims *hulls,
                    const struct fp_analysis_options *options, struct fp_findings *findings, struct fp_error *err);

#endif
