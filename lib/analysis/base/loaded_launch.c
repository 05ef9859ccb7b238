#include "lib/analysis/base/loaded_launch.h"

#include "lib/support/map.h"
#include "lib/support/parallel.h"
#include "lib/support/search.h"
#include "lib/support/sort.h"
#include "tracefmt/polling.h"

size_t fp_task_count(uint64_t work, size_t most)
{
    enum { WORK_OF_A_TASK = 8192 };
    return fp_workers() == 1 ? 1 : (size_t)FP_MAX(1, FP_MIN(work / WORK_OF_A_TASK, most));
}

bool fp_is_whole_warp_sync(const struct fp_segment *segment, const struct fp_step *step, uint32_t existing)
{
    struct fp_values values;
    fp_step_values(segment, step, &values);
    return !values.value.present || (!values.value.list && (values.value.base & existing) == step->mask);
}

static unsigned access_contents(const struct fp_step *step, const struct fp_site *site)
{
    unsigned traits = site->traits, contents = traits & FP_RANGED ? FP_HAS_RANGED : 0;
    bool shared = step->space == FP_SPACE_SHARED;
    if (traits & FP_STRONG && traits & FP_READS)
        contents |= shared ? FP_HAS_SHARED_STRONG_READ : FP_HAS_GLOBAL_STRONG_READ;
    if (traits & FP_STRONG && traits & FP_WRITES)
        contents |= shared ? FP_HAS_SHARED_STRONG_WRITE : FP_HAS_GLOBAL_STRONG_WRITE;
    if (fp_may_take_lock(site))
        contents |= FP_HAS_SWAP | (shared ? FP_HAS_SHARED_SWAP : FP_HAS_GLOBAL_SWAP);
    if (shared && traits & FP_STRONG && traits & FP_WRITES && site->rmw <= FP_RMW_EXCH)
        contents |= FP_HAS_SHARED_FLAG;
    if (shared && fp_is_async_reduction(site))
        contents |= FP_HAS_SHARED_REDUCTION;
    if (site->modifiers & FP_MOD_TENSORMAP)
        contents |= FP_HAS_MAP_READ;
    if (traits & FP_ASYNC && step->turn)
        contents |= FP_HAS_ORDERED_BARRIER;
    if (shared)
        contents |= FP_HAS_SHARED_ACCESS | (traits & FP_WRITES ? FP_HAS_SHARED_WRITE : 0) |
                    (fp_is_atomic(site) ? 0 : FP_HAS_SHARED_DATA) | (traits & FP_ASYNC ? FP_HAS_SHARED_ASYNC : 0);
    return contents;
}

static unsigned other_contents(const struct fp_step *step, const struct fp_site *site)
{
    switch (site->op) {
    case FP_OP_FENCE:
        return FP_HAS_FENCE;
    case FP_OP_BARRIER:
        return step->turn ? FP_HAS_ORDERED_BARRIER : FP_HAS_BARRIER;
    case FP_OP_WARP_SYNC:
        return FP_HAS_BARRIER;
    case FP_OP_WARP_COLLECTIVE:
        return FP_HAS_COLLECTIVE;
    case FP_OP_UNSUPPORTED:
        return FP_HAS_UNSUPPORTED | (fp_is_opaque_sync(site) ? FP_HAS_OPAQUE_SYNC : 0);
    case FP_OP_DEPENDENT_TRIGGER:
        return FP_HAS_TRIGGER;
    case FP_OP_EXIT:
        return 0;
    case FP_OP_ATOMIC: /* its result, which the end of a chunk may have parted from its first record */
        return step->space == FP_SPACE_SHARED ? FP_HAS_SHARED_STRONG_READ : FP_HAS_GLOBAL_STRONG_READ;
    default:
        return site->traits & FP_ACCESS ? 0 : step->turn ? FP_HAS_ORDERED_BARRIER : FP_HAS_ASYNC_CONTROL;
    }
}

static inline __attribute__((always_inline)) uint64_t greatest_of(const uint8_t *list, uint8_t width, unsigned count)
{
    struct fp_operand items = {.list = list, .width = width};
    uint64_t most = 0;
    for (unsigned n = 0; n < count; n++)
        most = FP_MAX(most, fp_operand_item(&items, n));
    return most;
}

/* Of a listed address. Whole warps of narrow items get loops that the compiler turns into vector instructions. */
static uint64_t greatest_item(const struct fp_step *step)
{
    if (step->mask == UINT32_MAX && step->width == 1) {
        uint8_t most = 0;
        for (unsigned n = 0; n < 32; n++)
            most = FP_MAX(most, step->list[n]);
        return most;
    }
    if (step->mask == UINT32_MAX && step->width == 2) {
        uint16_t items[32], most = 0;
        memcpy(items, step->list, sizeof items);
        for (unsigned n = 0; n < 32; n++)
            most = FP_MAX(most, items[n]);
        return most;
    }
    unsigned count = fp_lane_count(step->mask);
    return step->width == 3 ? greatest_of(step->list, 3, count) : greatest_of(step->list, step->width, count);
}

/* Widens the extent to the step's bytes, taking its address as it is stored. */
static void extend(struct fp_extent *extent, const struct fp_pattern *pattern, const struct fp_step *step,
                   const struct fp_site *site)
{
    const int64_t far = 1LL << 60;
    int64_t first = (int64_t)step->address, below = 0, above = 0, size = site->size;
    if (step->list) {
        uint64_t most = greatest_item(step);
        above = most < (uint64_t)far >> step->shift ? (int64_t)(most << step->shift) : far;
    } else {
        int64_t reach = (int64_t)step->stride * (31 - __builtin_clz(step->mask) - __builtin_ctz(step->mask));
        *(reach < 0 ? &below : &above) = reach;
    }
    if (site->traits & FP_RANGED) {
        /* The values of a turn are not the pattern's to know. */
        struct fp_values values = {.value = fp_strided(FP_MAX_RANGE_BYTES, 0)};
        if (!step->turn)
            fp_step_values(&(struct fp_segment){.pattern = pattern}, step, &values);
        FP_EACH_LANE (lane, step->mask)
            size = FP_MAX(size, (int64_t)fp_operand_at(&values.value, step->mask, lane));
    }
    extent->wild |= first >= far || first <= -far || above >= far;
    if (!extent->wild) {
        extent->first = FP_MIN(extent->first, first + below);
        extent->last = FP_MAX(extent->last, first + above + size - 1);
    }
}

struct fp_range fp_shared_hull(const struct fp_pattern *pattern, const struct fp_step *step, const struct fp_site *site)
{
    struct fp_extent extent = {.first = INT64_MAX, .last = INT64_MIN};
    extend(&extent, pattern, step, site);
    return extent.first > extent.last ? FP_ALL_BYTES : fp_slot_bytes(&extent, 0);
}

static void add_to_slot(struct fp_extent *extent, const struct fp_pattern *pattern, const struct fp_step *step,
                        const struct fp_site *site)
{
    bool dense = fp_lanes_are_dense(step, site), is_first = !extent->ranges;
    bool follows = is_first || (extent->packed && step->address == (uint64_t)extent->last + 1);
    unsigned thread = step->warp * 32U + (unsigned)__builtin_ctz(step->mask);
    extent->first_thread = is_first ? (uint16_t)thread : extent->first_thread;
    extend(extent, pattern, step, site);
    extent->packed = dense && follows && !extent->wild;
    extent->by_thread =
        extent->packed && (is_first || extent->by_thread) &&
        step->address - (uint64_t)extent->first == (uint64_t)(thread - extent->first_thread) * site->size;
    extent->ranges += dense || (!step->list && !step->stride) ? 1 : fp_lane_count(step->mask);
}

static void add_shared_bytes(struct fp_digest *digest, struct fp_range bytes, bool clustered)
{
    uint64_t rank = clustered ? bytes.first >> FP_RANK_SHIFT : 0, base = rank << FP_RANK_SHIFT;
    digest->shared_offsets =
        fp_range_hull(digest->shared_offsets, (struct fp_range){bytes.first - base, bytes.last - base});
    if (clustered) {
        digest->lowest_rank = FP_MIN(digest->lowest_rank, (uint32_t)FP_MIN(rank, UINT32_MAX));
        digest->highest_rank = FP_MAX(digest->highest_rank, (uint32_t)FP_MIN(rank, UINT32_MAX));
    }
}

static void locate_shared_access(struct fp_digest *digest, const struct fp_pattern *pattern, const struct fp_step *step,
                                 const struct fp_site *site, bool clustered)
{
    struct fp_range hull = fp_shared_hull(pattern, step, site);
    if (!clustered || (hull.first ^ hull.last) >> FP_RANK_SHIFT == 0) {
        add_shared_bytes(digest, hull, clustered);
        return;
    }
    /* A private copy, which can stay in registers. */
    struct fp_digest lanes = *digest;
    struct fp_operand address = fp_step_address(NULL, step);
    uint64_t size = site->traits & FP_RANGED ? FP_MAX_RANGE_BYTES : FP_MAX(site->size, 1);
    FP_EACH_LANE (lane, step->mask)
        add_shared_bytes(&lanes, fp_range_at(fp_operand_at(&address, step->mask, lane), size), true);
    *digest = lanes;
}

static void digest_shared_access(struct fp_digest *digest, const struct fp_site *site)
{
    if (site->traits & FP_WRITES && !(site->traits & FP_ASYNC))
        digest->least_shared_write = (uint16_t)FP_MIN(digest->least_shared_write, site->size);
    if (fp_is_atomic(site)) {
        if (digest->shared_atomic_size && digest->shared_atomic_size != site->size)
            digest->contents |= FP_HAS_SHARED_DATA;
        digest->shared_atomic_size = (uint16_t)site->size;
    }
}

static void digest_pattern(const struct fp_loaded_launch *loaded, const struct fp_pattern *pattern,
                           struct fp_arena *arena)
{
    struct fp_digest digest = {
        .least_shared_write = FP_MAX_ACCESS_BYTES, .lowest_rank = UINT32_MAX, .shared_offsets = FP_NO_BYTES};
    digest.accessing = fp_arena_zeroed(arena, 2 * (size_t)loaded->warps, sizeof(uint32_t));
    digest.arriving = digest.accessing + loaded->warps;
    digest.extents = fp_arena_take(arena, pattern->slot_count, sizeof *digest.extents);
    digest.global_steps = fp_arena_take(arena, pattern->slot_count ? pattern->step_count : 0, sizeof(uint32_t));
    for (uint32_t slot = 0; slot < pattern->slot_count; slot++)
        digest.extents[slot] = (struct fp_extent){.first = INT64_MAX, .last = INT64_MIN};
    bool clustered = fp_volume(loaded->run.launch->cluster) > 1;
    for (uint32_t i = 0; i < pattern->step_count; i++) {
        const struct fp_step *step = &pattern->steps[i];
        const struct fp_site *site = &loaded->sites[step->site];
        if (site->traits & FP_RELEASES && site->scope >= FP_SCOPE_GPU)
            digest.contents |= FP_HAS_RELEASE;
        if (!fp_is_access(step, site)) {
            digest.contents |= other_contents(step, site);
            if (fp_is_block_barrier(step, site))
                digest.arriving[step->warp] |= step->mask;
            if (site->op == FP_OP_WARP_SYNC && pattern->slot_count)
                digest.global_steps[digest.global_step_count++] = i;
            continue;
        }
        digest.contents |= access_contents(step, site);
        digest.accessing[step->warp] |= step->mask;
        if (step->space == FP_SPACE_SHARED) {
            digest_shared_access(&digest, site);
            if (clustered || loaded->run.launch->shared_known)
                locate_shared_access(&digest, pattern, step, site, clustered);
        } else {
            digest.global_steps[digest.global_step_count++] = i;
            add_to_slot(&digest.extents[step->slot], pattern, step, site);
        }
    }
    digest.all_arrive = memcmp(digest.arriving, loaded->lanes, loaded->warps * sizeof(uint32_t)) == 0;
    loaded->digests[pattern->index] = digest;
}

struct digesting {
    const struct fp_loaded_launch *loaded;
    size_t tasks;
};

static void digest_some(void *context, size_t task, unsigned worker)
{
    const struct digesting *job = context;
    const struct fp_run *run = &job->loaded->run;
    struct fp_arena arena = run->arenas[worker];
    size_t end = fp_task_start(task + 1, job->tasks, run->pattern_count);
    for (size_t i = fp_task_start(task, job->tasks, run->pattern_count); i < end; i++)
        digest_pattern(job->loaded, run->patterns[i], &arena);
    run->arenas[worker] = arena;
}

static void number_global_sites(struct fp_loaded_launch *loaded)
{
    const struct fp_run *run = &loaded->run;
    struct fp_map numbers = {0};
    for (size_t i = 0; i < run->pattern_count; i++) {
        for (uint32_t slot = 0; slot < run->patterns[i]->slot_count; slot++) {
            uint32_t site = run->patterns[i]->slot_sites[slot];
            loaded->digests[i].extents[slot].site =
                (uint32_t)(FP_ITEM_FOR(loaded->global_sites, &numbers, site, 0, {site, FP_NO_BYTES, 0}) -
                           loaded->global_sites.at);
        }
    }
    fp_map_free(&numbers);
}

static void sum_segments(struct fp_loaded_launch *loaded)
{
    const struct fp_run *run = &loaded->run;
    for (const struct fp_segment *segment = run->segments; segment < run->segments + run->segment_count; segment++) {
        const struct fp_digest *digest = fp_digest_of(loaded, segment);
        loaded->contents |= digest->contents;
        loaded->records += segment->pattern->step_count;
        for (uint32_t slot = 0; slot < segment->pattern->slot_count; slot++) {
            const struct fp_extent *extent = &digest->extents[slot];
            struct fp_global_site *site = &loaded->global_sites.at[extent->site];
            site->hull = fp_range_hull(site->hull, fp_slot_bytes(extent, segment->bases[slot]));
            site->ranges += extent->packed ? 1 : extent->ranges;
        }
    }
}

static void find_clusters(struct fp_loaded_launch *loaded)
{
    const struct fp_run *run = &loaded->run;
    struct fp_keyed *order = fp_resize(NULL, run->block_count, sizeof *order);
    uint32_t rank;
    for (size_t i = 0; i < run->block_count; i++)
        order[i] = (struct fp_keyed){fp_cluster_of(run->launch, run->blocks[i].index, &rank), i};
    fp_sort_keyed(order, run->block_count);
    loaded->by_cluster = fp_arena_take(run->arenas, run->block_count, sizeof(uint32_t));
    loaded->cluster_starts = fp_arena_take(run->arenas, run->block_count + 1, sizeof(uint32_t));
    for (size_t i = 0; i < run->block_count; i++) {
        loaded->by_cluster[i] = (uint32_t)order[i].value;
        if (!i || order[i].key != order[i - 1].key)
            loaded->cluster_starts[loaded->cluster_count++] = (uint32_t)i;
    }
    loaded->cluster_starts[loaded->cluster_count] = (uint32_t)run->block_count;
    free(order);
}

static void start(struct fp_loaded_launch *loaded, const struct fp_run *run)
{
    *loaded = (struct fp_loaded_launch){.run = *run, .sites = run->trace->sites.at};
    loaded->warps = (unsigned)(fp_volume(run->launch->block) + 31) / 32;
    for (unsigned warp = 0; warp < loaded->warps; warp++)
        loaded->lanes[warp] = fp_warp_lanes(run->launch, warp);
}

void fp_launch_outline(struct fp_loaded_launch *outline, const struct fp_trace *trace, uint32_t launch)
{
    start(outline, &(struct fp_run){.trace = trace, .launch = trace->launches.at[launch].launch, .index = launch});
    outline->records = trace->launches.at[launch].records;
}

void fp_launch_digest(struct fp_loaded_launch *loaded, const struct fp_run *run)
{
    start(loaded, run);
    loaded->digests = fp_arena_take(run->arenas, run->pattern_count, sizeof *loaded->digests);
    uint64_t steps = 0;
    for (size_t i = 0; i < run->pattern_count; i++)
        steps += run->patterns[i]->step_count;
    struct digesting job = {loaded, fp_task_count(steps / 2, run->pattern_count)};
    fp_parallel(job.tasks, digest_some, &job);
    number_global_sites(loaded);
    sum_segments(loaded);
    find_clusters(loaded);
}

bool fp_launch_load(const struct fp_trace *trace, uint32_t launch, struct fp_loaded_launch *loaded,
                    struct fp_error *err)
{
    struct fp_run run;
    if (!fp_run_load(trace, launch, &run, err))
        return false;
    fp_launch_digest(loaded, &run);
    return true;
}

struct fp_loaded_launch fp_first_blocks(const struct fp_loaded_launch *loaded, uint64_t end)
{
    const struct fp_run *all = &loaded->run;
    struct fp_run run = {.trace = all->trace,
                         .launch = all->launch,
                         .index = all->index,
                         .blocks = all->blocks,
                         .segments = all->segments,
                         .patterns = all->patterns,
                         .arena_count = 1,
                         .borrows_segments = true};
    size_t blocks;
    FP_LOWER_BOUND(blocks, all->block_count, all->blocks[blocks].index < end);
    run.block_count = blocks;
    for (; run.segment_count < all->segment_count && all->segments[run.segment_count].block < blocks;
         run.segment_count++)
        run.pattern_count = FP_MAX(run.pattern_count, all->segments[run.segment_count].pattern->index + 1U);
    FP_NEW(run.arenas, 1);
    struct fp_loaded_launch first;
    start(&first, &run);
    first.digests = loaded->digests;
    FP_EACH (site, loaded->global_sites)
        FP_PUSH(first.global_sites) = (struct fp_global_site){site->site, FP_NO_BYTES, 0};
    sum_segments(&first);
    find_clusters(&first);
    return first;
}

void fp_launch_unload(struct fp_loaded_launch *loaded)
{
    fp_run_free(&loaded->run);
    free(loaded->global_sites.at);
}
