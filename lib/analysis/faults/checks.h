/* The checks for faults, a file for each. Internal to this folder.
 *
 * A check looks at a pattern, or at a class of clusters, only once. Its `weight` says how many times the launch ran the
 * same thing. */
#ifndef FP_LIB_ANALYSIS_FAULTS_CHECKS_H
#define FP_LIB_ANALYSIS_FAULTS_CHECKS_H
#include "lib/analysis/base/collector.h"
#include "lib/analysis/faults/memory_map.h"
#include "lib/analysis/schedule/block_set.h"
#include "tracefmt/mbarrier.h"

struct fp_fault_check {
    const struct fp_loaded_launch *loaded;
    struct fp_collector *findings;
    uint64_t weight;
};

/* Adds a fault of some lanes of a step, of which `fault` describes the first. Fills in its first access and its count.
 */
static inline void fp_add_fault(const struct fp_fault_check *check, const struct fp_segment *segment,
                                const struct fp_step *step, uint32_t lanes, struct fp_fault fault)
{
    fault.accesses[0] = fp_access_at(check->loaded, fp_place_of(0, segment, step, (unsigned)__builtin_ctz(lanes)));
    fault.access_count = FP_MAX(fault.access_count, 1);
    fault.count = check->weight * fp_lane_count(lanes);
    fault.space = fp_space_at(step->space, fault.address);
    fp_collect_fault(check->findings, &fault);
}

/* The bytes of each lane of an access or an mbarrier operation, from its first used byte to its last. */
static inline void fp_used_bytes(const struct fp_segment *segment, const struct fp_step *step,
                                 const struct fp_site *site, struct fp_range bytes[32])
{
    struct fp_site sized = *site;
    sized.size = site->traits & FP_ON_MBARRIER ? FP_MBARRIER_BYTES : site->size;
    fp_lane_bytes(segment, step, &sized, bytes);
    FP_EACH_LANE (lane, site->used_bytes ? step->mask : 0)
        bytes[lane] = (struct fp_range){bytes[lane].first + (unsigned)__builtin_ctz(site->used_bytes),
                                        bytes[lane].first + 31 - (unsigned)__builtin_clz(site->used_bytes)};
}

/* global_bounds.c */
void fp_check_global_bounds(const struct fp_fault_check *check, const struct fp_memory_map *memory);

/* shared_bounds.c: for a launch that knows its shared memory. The first clears a whole pattern's accesses, if it can.
 */
bool fp_accesses_are_in_bounds(const struct fp_launch *launch, const struct fp_digest *digest);
void fp_check_shared_bounds(const struct fp_fault_check *check, const struct fp_segment *segment,
                            const struct fp_step *step);

/* alignment.c */
void fp_check_alignment(const struct fp_fault_check *check);

/* barriers.c */
void fp_check_mask(const struct fp_fault_check *check, const struct fp_segment *segment, const struct fp_step *step);
/* For the segments of one phase of a block. Returns whether it found a fault. */
bool fp_check_barrier_sites(const struct fp_fault_check *check, const struct fp_segment *first,
                            const struct fp_segment *end);

/* uninitialized.c: for a launch that knows its shared memory. */
void fp_check_initialized(const struct fp_fault_check *check, size_t cluster);

/* lifetimes.c: the first takes a cluster by itself. The second also follows flags in global memory, and checks each
 * cluster whose entry in `wanted` is true. */
void fp_check_lifetimes_alone(const struct fp_fault_check *check, size_t cluster, bool with_shared_flags);
void fp_check_lifetimes_in_launch(const struct fp_fault_check *check, const bool *wanted);

#endif
