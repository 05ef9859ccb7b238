/* Collects races and evidence for advice into a result. Merging is commutative, so the outcome does not depend on
 * which thread found what first. */
#ifndef FP_LIB_ANALYSIS_BASE_COLLECTOR_H
#define FP_LIB_ANALYSIS_BASE_COLLECTOR_H
#include "lib/analysis/result.h"
#include "lib/support/map.h"
#include "tracefmt/trace.h"

/* All zeros but the trace is an empty one. */
struct fp_collector {
    const struct fp_trace *trace;
    struct fp_result result; /* unsorted, and without `launches` */
    struct fp_interner race_keys, fault_keys, need_keys;
    struct fp_map use_numbers;
};

/* The index of the entry for races between these two accesses' sites. A new one has severity FP_SEVERITIES. */
uint32_t fp_collector_race_index(struct fp_collector *findings, const struct fp_access accesses[2],
                                 enum fp_space space);
/* Adds race->count to its entry, and keeps the better example. */
void fp_collect_race(struct fp_collector *findings, const struct fp_race *race);
/* The same for a fault. */
void fp_collect_fault(struct fp_collector *findings, const struct fp_fault *fault);
/* Copies its sites. */
void fp_collect_need(struct fp_collector *findings, const struct fp_need *need);
void fp_collect_use(struct fp_collector *findings, const struct fp_use *use);

/* Adds all of `other`, with each race and fault counted `times` times. */
void fp_collector_merge(struct fp_collector *findings, const struct fp_collector *other, uint64_t times);
/* Whether some race is at least this severe. */
bool fp_has_race(const struct fp_collector *findings, enum fp_severity severity);

/* Sorts the result and hands it over. The findings must still be freed. */
struct fp_result fp_collector_take(struct fp_collector *findings);
/* Leaves it empty. */
void fp_collector_free(struct fp_collector *findings);

#endif
