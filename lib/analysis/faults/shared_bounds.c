/* Accesses outside a block's shared memory or its tensor memory. */
#include "lib/analysis/faults/checks.h"

/* The memory that an address is meant for. It is empty for a block that the cluster does not have. */
static struct fp_range memory_at(const struct fp_launch *launch, const struct fp_site *site, uint64_t address)
{
    uint64_t rank = address >> FP_RANK_SHIFT, base = rank << FP_RANK_SHIFT;
    if (rank >= fp_volume(launch->cluster))
        return FP_NO_BYTES;
    if (site->traits & FP_RANGED && fp_space_at(FP_SPACE_SHARED, address) == FP_SPACE_TENSOR)
        return fp_range_at(base + FP_TENSOR_WINDOW, FP_TENSOR_WINDOW_BYTES);
    return fp_range_at(base + launch->shared_start, launch->shared_bytes);
}

static bool is_inside(const struct fp_launch *launch, const struct fp_site *site, struct fp_range bytes)
{
    struct fp_range memory = memory_at(launch, site, bytes.first);
    /* The toolkit's libraries keep their own data in the bytes that the system reserves before the block's. */
    if (site->depth && fp_frame_in_toolkit(site->stack) && (bytes.last & FP_SHARED_OFFSET_MASK) < launch->shared_start)
        return true;
    return bytes.first > bytes.last || (memory.first <= bytes.first && bytes.last <= memory.last);
}

void fp_check_shared_bounds(const struct fp_fault_check *check, const struct fp_segment *segment,
                            const struct fp_step *step)
{
    const struct fp_launch *launch = check->loaded->run.launch;
    const struct fp_site *site = &check->loaded->sites[step->site];
    struct fp_range bytes[32], hull = FP_NO_BYTES;
    if (site->traits & FP_ACCESS && !fp_is_access(step, site))
        return;
    if (site->traits & FP_ACCESS &&
        (fp_step_is_dense(segment, step, site, &hull) || fp_step_is_broadcast(segment, step, site, &hull)) &&
        hull.first >= launch->shared_start && hull.last < (uint64_t)launch->shared_start + launch->shared_bytes)
        return;
    fp_used_bytes(segment, step, site, bytes);
    hull = FP_NO_BYTES;
    FP_EACH_LANE (lane, step->mask)
        hull = fp_range_hull(hull, bytes[lane]);
    struct fp_range memory = memory_at(launch, site, hull.first);
    uint32_t outside = 0;
    FP_EACH_LANE (lane, memory.first <= hull.first && hull.last <= memory.last ? 0 : step->mask)
        outside |= (uint32_t)!is_inside(launch, site, bytes[lane]) << lane;
    if (!outside)
        return;
    struct fp_range first = bytes[__builtin_ctz(outside)];
    memory = memory_at(launch, site, first.first);
    bool exists = memory.first <= memory.last;
    fp_add_fault(check, segment, step, outside,
                 (struct fp_fault){.kind = FP_FAULT_OUT_OF_BOUNDS,
                                   .severity = FP_ERROR,
                                   .address = first.first,
                                   .size = first.last - first.first + 1,
                                   .region_address = exists ? memory.first : 0,
                                   .region_size = exists ? memory.last - memory.first + 1 : 0});
}
