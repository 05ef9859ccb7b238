#include "lib/analysis/schedule/block_set.h"

void fp_block_set_init(struct fp_block_set *block_set, const struct fp_trace *trace,
                       const struct fp_wordset *candidates)
{
    *block_set = (struct fp_block_set){.trace = trace, .sites = trace->sites.at, .candidates = candidates};
}

void fp_block_set_add_launch(struct fp_block_set *block_set, struct fp_launch_member launch)
{
    FP_PUSH(block_set->launches) = launch;
    if (launch.loaded)
        block_set->contents |= launch.loaded->contents & ~(block_set->candidates ? 0U : FP_HAS_GLOBAL_STRONG) &
                               ~(block_set->without_shared_flags ? FP_HAS_SHARED_STRONG : 0U);
}

void fp_block_set_add_cluster(struct fp_block_set *block_set, size_t cluster, const struct fp_wordset *candidates)
{
    uint32_t launch = (uint32_t)block_set->launches.count - 1;
    const struct fp_loaded_launch *loaded = block_set->launches.at[launch].loaded;
    for (uint32_t i = loaded->cluster_starts[cluster]; i < loaded->cluster_starts[cluster + 1]; i++) {
        FP_PUSH(block_set->blocks) = (struct fp_block_member){.loaded = loaded,
                                                              .block = &loaded->run.blocks[loaded->by_cluster[i]],
                                                              .candidates = candidates,
                                                              .launch = launch,
                                                              .cluster = block_set->cluster_count,
                                                              .first_warp = block_set->warp_count};
        if (__builtin_add_overflow(block_set->warp_count, loaded->warps, &block_set->warp_count))
            fp_out_of_memory();
    }
    block_set->cluster_count++;
}

void fp_block_set_free(struct fp_block_set *block_set)
{
    free(block_set->launches.at);
    free(block_set->blocks.at);
}

size_t fp_block_set_tasks(const struct fp_block_set *block_set)
{
    uint64_t records = 0;
    FP_EACH (block, block_set->blocks) {
        const struct fp_segment *last = &block->block->segments[block->block->segment_count - 1];
        records += last->position + last->pattern->step_count;
    }
    return fp_task_count(records / 4, FP_MIN(fp_workers(), block_set->cluster_count));
}

uint32_t fp_block_set_task_start(const struct fp_block_set *block_set, size_t task, size_t tasks)
{
    size_t block = fp_task_start(task, tasks, block_set->blocks.count);
    while (block && block < block_set->blocks.count &&
           block_set->blocks.at[block].cluster == block_set->blocks.at[block - 1].cluster)
        block++;
    return (uint32_t)block;
}

struct fp_access fp_access_at(const struct fp_loaded_launch *loaded, struct fp_place place)
{
    const struct fp_step *step = fp_place_step(place);
    return (struct fp_access){.site = step->site,
                              .launch = loaded->run.index,
                              .block = loaded->run.blocks[place.segment->block].index,
                              .position = fp_position(place.segment, step),
                              .thread = (uint16_t)(step->warp * 32 + place.lane),
                              .writes = loaded->sites[step->site].traits & FP_WRITES};
}

uint32_t fp_candidate_lanes(const struct fp_block_set *block_set, const struct fp_block_member *block,
                            const struct fp_segment *segment, const struct fp_step *step)
{
    const struct fp_site *site = &block_set->sites[step->site];
    if (!fp_is_access(step, site))
        return 0;
    const bool *harmless = block_set->extent.harmless_shared_sites;
    if (step->space == FP_SPACE_SHARED)
        return block->candidates && !(harmless && harmless[step->site])
                   ? fp_wordset_lanes(block->candidates, segment, step, site)
                   : 0;
    const struct fp_global_prefilter *prefilter = block_set->launches.at[block->launch].prefilter;
    if (!block_set->candidates ||
        (prefilter && !prefilter->risky_sites[fp_digest_of(block->loaded, segment)->extents[step->slot].site]))
        return 0;
    if (prefilter ? prefilter->every_word : block_set->every_global_word)
        return step->mask;
    return fp_wordset_lanes(prefilter ? &prefilter->candidates : block_set->candidates, segment, step, site);
}

void fp_select_segments(const struct fp_block_member *block, bool (*wanted)(const void *, const struct fp_segment *),
                        const void *context, fp_segments *selected)
{
    const struct fp_segment *first = block->block->segments, *end = first + block->block->segment_count;
    size_t start = selected->count, through_last_wanted = start;
    bool after_full_barrier = false;
    for (const struct fp_segment *segment = first; segment < end; segment++) {
        bool is_wanted = wanted(context, segment);
        bool full_barrier = segment->ends_phase && fp_digest_of(block->loaded, segment)->all_arrive;
        if (!is_wanted && (selected->count == start || (after_full_barrier && full_barrier)))
            continue;
        /* The end of a chunk may have left some arrivals at this phase's barrier in the segments before. */
        const struct fp_segment *earlier = segment;
        while (selected->count == start && earlier > first && !earlier[-1].ends_phase)
            earlier--;
        while (earlier <= segment)
            FP_PUSH(*selected) = earlier++;
        after_full_barrier = full_barrier;
        if (is_wanted)
            through_last_wanted = selected->count;
    }
    selected->count = through_last_wanted;
}
