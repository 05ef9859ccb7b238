#include "lib/analysis/scene/scene.h"

void fp_scene_init(struct fp_scene *scene, const struct fp_trace *trace, const struct fp_wordset *contested)
{
    *scene = (struct fp_scene){.trace = trace, .sites = trace->sites.at, .contested = contested};
}

void fp_scene_add_launch(struct fp_scene *scene, struct fp_scene_launch launch)
{
    FP_PUSH(scene->launches) = launch;
    if (launch.subject)
        scene->contents |= launch.subject->contents & ~(scene->contested ? 0U : FP_HAS_GLOBAL_STRONG) &
                           ~(scene->without_shared_flags ? FP_HAS_SHARED_STRONG : 0U);
}

void fp_scene_add_cluster(struct fp_scene *scene, size_t cluster, const struct fp_wordset *contested)
{
    uint32_t launch = (uint32_t)scene->launches.count - 1;
    const struct fp_subject *subject = scene->launches.at[launch].subject;
    for (uint32_t i = subject->cluster_starts[cluster]; i < subject->cluster_starts[cluster + 1]; i++) {
        FP_PUSH(scene->blocks) = (struct fp_scene_block){.subject = subject,
                                                         .block = &subject->run.blocks[subject->by_cluster[i]],
                                                         .contested = contested,
                                                         .launch = launch,
                                                         .cluster = scene->cluster_count,
                                                         .first_warp = scene->warp_count};
        if (__builtin_add_overflow(scene->warp_count, subject->warps, &scene->warp_count))
            fp_out_of_memory();
    }
    scene->cluster_count++;
}

void fp_scene_free(struct fp_scene *scene)
{
    free(scene->launches.at);
    free(scene->blocks.at);
}

size_t fp_scene_tasks(const struct fp_scene *scene)
{
    uint64_t records = 0;
    FP_EACH (block, scene->blocks) {
        const struct fp_segment *last = &block->block->segments[block->block->segment_count - 1];
        records += last->position + last->pattern->step_count;
    }
    return fp_task_count(records / 4, FP_MIN(fp_workers(), scene->cluster_count));
}

uint32_t fp_scene_task_start(const struct fp_scene *scene, size_t task, size_t tasks)
{
    size_t block = fp_task_start(task, tasks, scene->blocks.count);
    while (block && block < scene->blocks.count &&
           scene->blocks.at[block].cluster == scene->blocks.at[block - 1].cluster)
        block++;
    return (uint32_t)block;
}

struct fp_access fp_access_at(const struct fp_subject *subject, struct fp_place place)
{
    const struct fp_step *step = fp_place_step(place);
    return (struct fp_access){.site = step->site,
                              .launch = subject->run.index,
                              .block = subject->run.blocks[place.segment->block].index,
                              .position = fp_position(place.segment, step),
                              .thread = (uint16_t)(step->warp * 32 + place.lane),
                              .writes = subject->sites[step->site].traits & FP_WRITES};
}

uint32_t fp_contested_lanes(const struct fp_scene *scene, const struct fp_scene_block *block,
                            const struct fp_segment *segment, const struct fp_step *step)
{
    const struct fp_site *site = &scene->sites[step->site];
    if (!fp_is_access(step, site))
        return 0;
    if (step->space == FP_SPACE_SHARED)
        return block->contested ? fp_wordset_lanes(block->contested, segment, step, site) : 0;
    const struct fp_global_screen *screen = scene->launches.at[block->launch].screen;
    if (!scene->contested ||
        (screen && !screen->risky_sites[fp_digest_of(block->subject, segment)->extents[step->slot].site]))
        return 0;
    return fp_wordset_lanes(screen ? &screen->contested : scene->contested, segment, step, site);
}

void fp_select_segments(const struct fp_scene_block *block, bool (*wanted)(const void *, const struct fp_segment *),
                        const void *context, fp_segments *selected)
{
    const struct fp_segment *first = block->block->segments, *end = first + block->block->segment_count;
    size_t start = selected->count, through_last_wanted = start;
    bool after_full_barrier = false;
    for (const struct fp_segment *segment = first; segment < end; segment++) {
        bool is_wanted = wanted(context, segment);
        bool full_barrier = segment->ends_phase && fp_digest_of(block->subject, segment)->all_arrive;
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
