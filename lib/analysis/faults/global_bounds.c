/* Global accesses outside every allocation, or to one that has been freed. Nearly every site stays within one
 * allocation, which its hull shows at once. For any other, the hull of each segment is tried before its lanes. */
#include "lib/analysis/faults/checks.h"
#include "lib/analysis/faults/faults.h"

struct bounds {
    struct fp_fault_check check;
    const struct fp_memory_map *memory;
    uint32_t launch;
    struct fp_range recent; /* an allocation that the launch may use */
};

/* The standing of the first byte of the range that the launch may not touch, or FP_ALLOCATED. Mappings may lie side by
 * side, so one access may span several. */
static struct fp_location locate_range(struct bounds *bounds, struct fp_range bytes)
{
    while (bytes.first <= bytes.last) {
        if (bytes.first < bounds->recent.first || bytes.first > bounds->recent.last) {
            struct fp_location location = fp_locate(bounds->memory, bounds->launch, bytes.first);
            if (location.standing != FP_ALLOCATED)
                return location;
            bounds->recent = location.mapping->bytes;
        }
        if (bytes.last <= bounds->recent.last)
            break;
        bytes.first = bounds->recent.last + 1;
    }
    return (struct fp_location){FP_ALLOCATED, NULL};
}

static bool is_clear(struct bounds *bounds, struct fp_range hull)
{
    return locate_range(bounds, hull).standing == FP_ALLOCATED ||
           (!bounds->memory->trace->header.all_allocations && !fp_ever_reserved(bounds->memory, hull));
}

bool fp_hull_is_in_bounds(const struct fp_memory_map *memory, uint32_t launch, struct fp_range hull)
{
    return is_clear(&(struct bounds){.memory = memory, .launch = launch, .recent = FP_NO_BYTES}, hull);
}

static struct fp_fault describe(const struct bounds *bounds, struct fp_location location, struct fp_range bytes)
{
    struct fp_fault fault = {.kind = FP_FAULT_OUT_OF_BOUNDS,
                             .severity = FP_ERROR,
                             .address = bytes.first,
                             .size = bytes.last - bytes.first + 1};
    if (!location.mapping)
        return fault;
    fault.kind = FP_FAULT_USE_AFTER_FREE;
    fault.unordered = location.standing == FP_FREE_UNORDERED;
    fault.region_address = location.mapping->bytes.first;
    fault.region_size = location.mapping->bytes.last - location.mapping->bytes.first + 1;
    fault.accesses[1] = (struct fp_access){
        .site = FP_HOST_COPY, .launch = bounds->launch, .position = location.mapping->freed, .writes = true};
    fault.access_count = 2;
    /* A flag that it sets could order the access before the free, through a launch in the stream that frees. */
    const struct fp_loaded_launch *loaded = bounds->check.loaded;
    if (fault.unordered && loaded->contents & FP_HAS_GLOBAL_STRONG_WRITE && loaded->contents & FP_HAS_FENCE)
        fault.severity = FP_WARNING;
    return fault;
}

static void check_step(struct bounds *bounds, const struct fp_segment *segment, const struct fp_step *step)
{
    struct fp_range bytes[32];
    struct fp_location first[FP_UNKNOWN_MEMORY + 1] = {0};
    uint32_t lanes[FP_UNKNOWN_MEMORY + 1] = {0};
    fp_used_bytes(segment, step, &bounds->check.loaded->sites[step->site], bytes);
    FP_EACH_LANE (lane, step->mask) {
        struct fp_location location = locate_range(bounds, bytes[lane]);
        if (!lanes[location.standing])
            first[location.standing] = location;
        lanes[location.standing] |= 1U << lane;
    }
    for (enum fp_standing standing = FP_FREE_UNORDERED; standing <= FP_UNALLOCATED; standing++)
        if (lanes[standing])
            fp_add_fault(&bounds->check, segment, step, lanes[standing],
                         describe(bounds, first[standing], bytes[__builtin_ctz(lanes[standing])]));
}

static void check_segments(struct bounds *bounds, const bool *suspect_sites)
{
    const struct fp_loaded_launch *loaded = bounds->check.loaded;
    FP_VEC(bool) suspect_slots = {0};
    for (size_t i = 0; i < loaded->run.segment_count; i++) {
        const struct fp_segment *segment = &loaded->run.segments[i];
        const struct fp_extent *extents = fp_digest_of(loaded, segment)->extents;
        bool any = false;
        FP_RESERVE(suspect_slots, segment->pattern->slot_count);
        for (uint32_t slot = 0; slot < segment->pattern->slot_count; slot++)
            any |= suspect_slots.at[slot] = suspect_sites[extents[slot].site] &&
                                            !is_clear(bounds, fp_slot_bytes(&extents[slot], segment->bases[slot]));
        if (!any)
            continue;
        FP_EACH_GLOBAL_ACCESS (step, loaded, segment)
            if (suspect_slots.at[step->slot])
                check_step(bounds, segment, step);
    }
    free(suspect_slots.at);
}

void fp_check_global_bounds(const struct fp_fault_check *check, const struct fp_memory_map *memory)
{
    const struct fp_loaded_launch *loaded = check->loaded;
    struct fp_collector found = {.trace = loaded->run.trace};
    struct bounds bounds = {{loaded, &found, 1}, memory, loaded->run.index, FP_NO_BYTES};
    bool *suspect_sites = FP_NEW(suspect_sites, loaded->global_sites.count), any = false;
    for (size_t i = 0; i < loaded->global_sites.count; i++)
        any |= suspect_sites[i] = !is_clear(&bounds, loaded->global_sites.at[i].hull);
    if (any)
        check_segments(&bounds, suspect_sites);
    free(suspect_sites);
    FP_EACH (fault, found.result.faults) {
        const struct fp_mapping *nearest =
            fault->kind == FP_FAULT_OUT_OF_BOUNDS ? fp_nearest_allocation(memory, bounds.launch, fault->address) : NULL;
        if (nearest) {
            fault->region_address = nearest->bytes.first;
            fault->region_size = nearest->bytes.last - nearest->bytes.first + 1;
        }
        fp_collect_fault(check->findings, fault);
    }
    fp_collector_free(&found);
}
