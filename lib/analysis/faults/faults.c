#include "lib/analysis/faults/faults.h"

#include "lib/analysis/faults/checks.h"
#include "lib/analysis/faults/plain_lifetimes.h"
#include "tracefmt/barrier.h"

/* The size of a ranged turn is its segment's, and not its pattern's. */
static bool has_own_size(const struct fp_step *step, const struct fp_site *site)
{
    return step->turn && site->traits & FP_RANGED;
}

static void check_pattern(const struct fp_fault_check *check, const struct fp_segment *segment)
{
    const struct fp_pattern *pattern = segment->pattern;
    bool shared_known = check->loaded->run.launch->shared_known;
    const struct fp_digest *digest = fp_digest_of(check->loaded, segment);
    unsigned cleared = fp_accesses_are_in_bounds(check->loaded->run.launch, digest) ? FP_ACCESS : 0;
    FP_EACH_STEP (step, pattern) {
        const struct fp_site *site = &check->loaded->sites[step->site];
        if (fp_is_warp_barrier(site->op))
            fp_check_mask(check, segment, step);
        else if (shared_known && step->space == FP_SPACE_SHARED && !(site->traits & cleared) &&
                 !has_own_size(step, site))
            fp_check_shared_bounds(check, segment, step);
    }
}

/* Each pattern at the first segment that has it, which makes the best example. */
static void check_patterns(const struct fp_loaded_launch *loaded, struct fp_collector *findings)
{
    const struct fp_run *run = &loaded->run;
    unsigned wanted = FP_HAS_BARRIER | FP_HAS_COLLECTIVE |
                      (run->launch->shared_known ? FP_HAS_SHARED_ACCESS | FP_HAS_ORDERED_BARRIER : 0);
    if (!(loaded->contents & wanted))
        return;
    bool *seen = FP_NEW(seen, run->pattern_count);
    size_t left = run->pattern_count;
    for (const struct fp_segment *segment = run->segments; left && segment < run->segments + run->segment_count;
         segment++) {
        const struct fp_pattern *pattern = segment->pattern;
        if (seen[pattern->index])
            continue;
        seen[pattern->index] = true;
        left--;
        if (loaded->digests[pattern->index].contents & wanted)
            check_pattern(&(struct fp_fault_check){loaded, findings, pattern->uses}, segment);
    }
    free(seen);
}

/* A phase is nearly always one segment, and then a pattern that was found clean need not be read again. */
static void check_phases(const struct fp_loaded_launch *loaded, struct fp_collector *findings)
{
    const struct fp_run *run = &loaded->run;
    bool *clean = FP_NEW(clean, run->pattern_count);
    for (const struct fp_block *block = run->blocks; block < run->blocks + run->block_count; block++) {
        const struct fp_segment *first = block->segments, *end = first + block->segment_count;
        for (const struct fp_segment *segment = first; segment < end; segment++) {
            if (!segment->ends_phase && segment + 1 < end)
                continue;
            if (segment > first)
                fp_check_barrier_sites(&(struct fp_fault_check){loaded, findings, 1}, first, segment + 1);
            else if (!clean[segment->pattern->index])
                clean[segment->pattern->index] =
                    !fp_check_barrier_sites(&(struct fp_fault_check){loaded, findings, 1}, first, segment + 1);
            first = segment + 1;
        }
    }
    free(clean);
}

static void check_ranged_turns(const struct fp_fault_check *check, size_t cluster)
{
    const struct fp_loaded_launch *loaded = check->loaded;
    for (uint32_t i = loaded->cluster_starts[cluster]; i < loaded->cluster_starts[cluster + 1]; i++) {
        const struct fp_block *block = &loaded->run.blocks[loaded->by_cluster[i]];
        FP_EACH_SEGMENT (segment, block)
            for (uint32_t turn = 0; turn < segment->pattern->turn_count; turn++) {
                const struct fp_step *step = &segment->pattern->steps[segment->pattern->turn_steps[turn]];
                if (step->space == FP_SPACE_SHARED && has_own_size(step, &loaded->sites[step->site]))
                    fp_check_shared_bounds(check, segment, step);
            }
    }
}

bool fp_flags_may_clear_faults(unsigned contents, const struct fp_collector *found)
{
    bool needs_order = found->result.races.count;
    FP_EACH (fault, found->result.faults)
        needs_order |= fault->kind == FP_FAULT_BLOCK_NOT_STARTED || fault->kind == FP_FAULT_BLOCK_EXITED ||
                       fault->kind == FP_FAULT_COPY_OUTLIVES_BLOCK;
    return needs_order && (contents & FP_HAS_GLOBAL_STRONG) == FP_HAS_GLOBAL_STRONG;
}

/* The checks of a cluster that need no order. */
struct cluster_checks {
    const struct fp_prefiltered *prefiltered;
    bool bounds, initialized, lifetimes;
    size_t count, tasks;
    bool *needs_replay;            /* for each class: its lifetimes are not plain */
    struct fp_collector *findings; /* for each task */
};

/* The class of that number, or if there are none the cluster. */
static struct fp_cluster_class class_at(const struct fp_prefiltered *prefiltered, size_t index)
{
    return prefiltered->class_of ? prefiltered->classes.at[index]
                                 : (struct fp_cluster_class){.first = (uint32_t)index, .count = 1};
}

static size_t class_count(const struct fp_prefiltered *prefiltered)
{
    return prefiltered->class_of ? prefiltered->classes.count : prefiltered->loaded->cluster_count;
}

static size_t class_of(const struct fp_prefiltered *prefiltered, size_t cluster)
{
    return prefiltered->class_of ? prefiltered->class_of[cluster] : cluster;
}

static void check_some_clusters(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct cluster_checks *job = context;
    struct fp_plain_lifetimes plain = {0};
    for (size_t i = fp_task_start(task, job->tasks, job->count); i < fp_task_start(task + 1, job->tasks, job->count);
         i++) {
        struct fp_cluster_class alike = class_at(job->prefiltered, i);
        struct fp_fault_check check = {job->prefiltered->loaded, &job->findings[task], alike.count};
        if (job->bounds)
            check_ranged_turns(&check, alike.first);
        if (job->initialized)
            fp_check_initialized(&check, alike.first);
        job->needs_replay[i] = job->lifetimes && !fp_has_plain_lifetimes(&plain, check.loaded, alike.first);
    }
    fp_map_free(&plain.clear_patterns);
}

/* Clears the rough classes that are clean without their shared flags. Returns whether all of them are. */
static bool clear_rough_classes(struct cluster_checks *job)
{
    const struct fp_loaded_launch *loaded = job->prefiltered->loaded;
    bool all = true;
    for (size_t i = 0; job->prefiltered->rough && i < job->count; i++) {
        struct fp_cluster_class alike = class_at(job->prefiltered, i);
        if (!job->needs_replay[i] || alike.count == 1)
            continue;
        struct fp_collector found = {.trace = loaded->run.trace};
        fp_check_lifetimes_alone(&(struct fp_fault_check){loaded, &found, 1}, alike.first, false);
        job->needs_replay[i] = found.result.races.count || found.result.faults.count;
        all &= !job->needs_replay[i];
        fp_collector_free(&found);
    }
    return all;
}

/* A class is tried by itself. Where that finds something which flags in global memory could have ordered, its clusters
 * are judged in one replay of the whole launch. `classes` are the job's, or a refinement of them. */
static void replay_classes(const struct cluster_checks *job, const struct fp_prefiltered *classes,
                           struct fp_collector *findings)
{
    const struct fp_loaded_launch *loaded = classes->loaded;
    size_t count = class_count(classes);
    bool *in_doubt = FP_NEW(in_doubt, count), any_in_doubt = false;
    for (size_t i = 0; i < count; i++) {
        struct fp_cluster_class alike = class_at(classes, i);
        if (!job->needs_replay[class_of(job->prefiltered, alike.first)])
            continue;
        struct fp_collector found = {.trace = loaded->run.trace};
        fp_check_lifetimes_alone(&(struct fp_fault_check){loaded, &found, alike.count}, alike.first, true);
        in_doubt[i] = fp_flags_may_clear_faults(loaded->contents, &found);
        any_in_doubt |= in_doubt[i];
        if (!in_doubt[i])
            fp_collector_merge(findings, &found, 1);
        fp_collector_free(&found);
    }
    if (any_in_doubt) {
        bool *wanted = FP_NEW(wanted, loaded->cluster_count);
        for (size_t cluster = 0; cluster < loaded->cluster_count; cluster++)
            wanted[cluster] = in_doubt[class_of(classes, cluster)];
        fp_check_lifetimes_in_launch(&(struct fp_fault_check){loaded, findings, 1}, wanted);
        free(wanted);
    }
    free(in_doubt);
}

static void check_lifetimes(struct cluster_checks *job, struct fp_collector *findings)
{
    if (clear_rough_classes(job)) {
        replay_classes(job, job->prefiltered, findings);
        return;
    }
    struct fp_prefiltered refined;
    fp_prefiltered_start(&refined, job->prefiltered->loaded, (struct fp_check_extent){0});
    fp_prefiltered_refine(&refined);
    replay_classes(job, &refined, findings);
    fp_prefiltered_free(&refined);
}

static void check_clusters(const struct fp_prefiltered *prefiltered, struct fp_collector *findings)
{
    const struct fp_loaded_launch *loaded = prefiltered->loaded;
    const struct fp_launch *launch = loaded->run.launch;
    struct cluster_checks job = {
        .bounds = launch->shared_known && loaded->contents & FP_HAS_RANGED,
        /* What the trace leaves out may have written the memory, or given the order. */
        .initialized = launch->shared_known && loaded->contents & FP_HAS_SHARED_ACCESS && !launch->sampled &&
                       !(loaded->contents & FP_HAS_UNSUPPORTED) && fp_launch_finished(loaded),
        .lifetimes = (loaded->contents & (FP_HAS_ORDERED_BARRIER | FP_HAS_RANGED) || fp_volume(launch->cluster) > 1) &&
                     !(loaded->contents & FP_HAS_OPAQUE_SYNC)};
    if (!(job.bounds || job.initialized || job.lifetimes) || !loaded->cluster_count)
        return;
    /* The check of races has sorted the clusters into classes, unless it left some to other shards. */
    struct fp_prefiltered own;
    fp_prefiltered_start(&own, loaded, (struct fp_check_extent){0});
    if (!prefiltered->has_shared || prefiltered->extent.shard.count > 1) {
        fp_prefilter_shared(&own);
        prefiltered = &own;
    }
    job.prefiltered = prefiltered;
    job.count = class_count(prefiltered);
    job.tasks = fp_task_count(loaded->records / loaded->cluster_count * job.count, FP_MIN(job.count, FP_MAX_WORKERS));
    FP_NEW(job.needs_replay, job.count);
    FP_NEW(job.findings, job.tasks);
    for (size_t task = 0; task < job.tasks; task++)
        job.findings[task].trace = findings->trace;
    fp_parallel(job.tasks, check_some_clusters, &job);
    for (size_t task = 0; task < job.tasks; task++) {
        fp_collector_merge(findings, &job.findings[task], 1);
        fp_collector_free(&job.findings[task]);
    }
    check_lifetimes(&job, findings);
    free(job.findings);
    free(job.needs_replay);
    fp_prefiltered_free(&own);
}

void fp_find_faults(const struct fp_prefiltered *prefiltered, const struct fp_memory_map *memory,
                    struct fp_collector *findings)
{
    const struct fp_loaded_launch *loaded = prefiltered->loaded;
    const struct fp_header *header = &loaded->run.trace->header;
    /* Sizes, masks and barriers are only guessed from SASS. */
    if (header->unordered)
        return;
    struct fp_fault_check once = {loaded, findings, 1};
    fp_check_global_bounds(&once, memory);
    if (header->all_allocations || loaded->run.launch->shared_known)
        fp_check_alignment(&once);
    check_patterns(loaded, findings);
    if (loaded->contents & FP_HAS_BARRIER)
        check_phases(loaded, findings);
    check_clusters(prefiltered, findings);
}
