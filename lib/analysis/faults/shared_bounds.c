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

static bool holds(struct fp_range memory, struct fp_range bytes)
{
    return memory.first <= bytes.first && bytes.last <= memory.last;
}

static bool is_inside(const struct fp_launch *launch, const struct fp_site *site, struct fp_range bytes)
{
    if (bytes.first > bytes.last || holds(memory_at(launch, site, bytes.first), bytes))
        return true;
    /* The toolkit's libraries keep their own data in the bytes that the system reserves before the block's. */
    return (bytes.last & FP_SHARED_OFFSET_MASK) < launch->shared_start && site->depth &&
           fp_frame_in_toolkit(site->stack);
}

bool fp_accesses_are_in_bounds(const struct fp_launch *launch, const struct fp_digest *digest)
{
    return digest->highest_rank < fp_volume(launch->cluster) && digest->shared_offsets.last < FP_TENSOR_WINDOW &&
           holds(fp_range_at(launch->shared_start, launch->shared_bytes), digest->shared_offsets);
}

void fp_check_shared_bounds(const struct fp_fault_check *check, const struct fp_segment *segment,
                            const struct fp_step *step)
{
    const struct fp_launch *launch = check->loaded->run.launch;
    const struct fp_site *site = &check->loaded->sites[step->site];
    struct fp_range bytes[32], hull = FP_NO_BYTES;
    if (site->traits & FP_ACCESS && !fp_is_access(step, site))
        return;
    /* All lanes name one mbarrier, as they mostly do. */
    if (site->traits & FP_ON_MBARRIER && !(site->traits & FP_RANGED) && !step->list && !step->stride &&
        holds(memory_at(launch, site, step->address), fp_range_at(step->address, FP_MBARRIER_BYTES)))
        return;
    fp_used_bytes(segment, step, site, bytes);
    FP_EACH_LANE (lane, step->mask)
        hull = fp_range_hull(hull, bytes[lane]);
    struct fp_range memory = memory_at(launch, site, hull.first);
    uint32_t outside = 0;
    FP_EACH_LANE (lane, holds(memory, hull) ? 0 : step->mask)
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
