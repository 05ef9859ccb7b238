#include "lib/analysis/analysis.h"

#include "lib/analysis/advice/advice.h"
#include "lib/analysis/clean_launches.h"
#include "lib/analysis/faults/heap.h"
#include "lib/analysis/launch.h"
#include "lib/analysis/streams/dependents.h"
#include "lib/analysis/streams/region.h"
#include "lib/analysis/streams/untraced.h"
#include "lib/support/attempt.h"
#include "lib/support/parallel.h"

#include <pthread.h>

struct analysis {
    const struct fp_trace *trace;
    const struct fp_analysis_options *options;
    struct fp_launch_result *launches;
    fp_ranges outside;
    struct fp_host_order order;
    struct fp_memory_map memory;
    struct fp_region_launch *in_regions; /* for each launch; NULL if no two may overlap */
    bool *regions_done;
    FP_VEC(uint32_t) small;
    size_t batches;
    struct fp_collector findings[FP_MAX_WORKERS];
    struct fp_clean_launches clean[FP_MAX_WORKERS];
    uint64_t total_records;

    pthread_mutex_t lock; /* for the rest */
    uint64_t done_records;
    uint32_t first_failure;
    struct fp_error *err;
};

static bool in_shard(const struct fp_analysis_options *options, size_t index)
{
    return options->shards < 2 || index % options->shards == options->shard;
}

static bool is_wanted(const struct analysis *analysis, uint32_t launch)
{
    const bool *skip = analysis->options->skip;
    return !(skip && skip[launch]) && !analysis->trace->launches.at[launch].launch->untraced;
}

static bool is_divided(const struct analysis *analysis, uint32_t launch)
{
    return analysis->trace->launches.at[launch].records >= FP_DIVIDED_RECORDS;
}

static bool has_part_in(const struct analysis *analysis, uint32_t launch)
{
    return is_wanted(analysis, launch) && (in_shard(analysis->options, launch) || is_divided(analysis, launch));
}

static struct fp_shard shard_of(const struct analysis *analysis, uint32_t launch)
{
    uint32_t shards = FP_MAX(analysis->options->shards, 1);
    return is_divided(analysis, launch)
               ? (struct fp_shard){(analysis->options->shard + shards - launch % shards) % shards, shards}
               : (struct fp_shard){0};
}

static void note_damage(struct analysis *analysis, uint32_t launch, const struct fp_error *err)
{
    pthread_mutex_lock(&analysis->lock);
    if (launch < analysis->first_failure) {
        analysis->first_failure = launch;
        *analysis->err = *err;
    }
    pthread_mutex_unlock(&analysis->lock);
}

/* Returns false if the trace is damaged. */
static bool analyze_launch(struct analysis *analysis, uint32_t launch, unsigned worker)
{
    struct fp_region_launch *in_region =
        analysis->in_regions && analysis->in_regions[launch].region ? &analysis->in_regions[launch] : NULL;
    struct fp_error err;
    struct fp_launch_job job = {.trace = analysis->trace,
                                .options = analysis->options,
                                .outside = &analysis->outside,
                                .memory = &analysis->memory,
                                .launch = launch,
                                .shard = shard_of(analysis, launch),
                                .in_region = in_region,
                                .err = &err};
    if (fp_repeat_clean_launch(&analysis->clean[worker], &job)) {
        fp_collector_merge(&analysis->findings[worker], &job.findings, 1);
    } else if (fp_attempt(fp_analyze_launch, &job)) {
        fp_remember_if_clean(&analysis->clean[worker], &job);
        fp_collector_merge(&analysis->findings[worker], &job.findings, 1);
        fp_collector_free(&job.findings);
    } else {
        analysis->launches[launch].out_of_memory = true;
        return true;
    }
    if (in_region) {
        in_region->hulls = job.hulls;
        in_region->held = job.held;
        in_region->clean = job.shard.index == 0 && job.may_communicate && !job.held.count;
    } else {
        free(job.hulls.at);
    }
    if (job.damaged) {
        note_damage(analysis, launch, &err);
        return false;
    }
    analysis->launches[launch].analyzed = job.shard.index == 0;
    return true;
}

static void note_progress(struct analysis *analysis, uint64_t records)
{
    if (!analysis->options->progress)
        return;
    pthread_mutex_lock(&analysis->lock);
    analysis->done_records += records;
    analysis->options->progress(analysis->done_records, analysis->total_records);
    pthread_mutex_unlock(&analysis->lock);
}

static void analyze_batch(void *context, size_t batch, unsigned worker)
{
    struct analysis *analysis = context;
    size_t end = fp_task_start(batch + 1, analysis->batches, analysis->small.count);
    uint64_t records = 0;
    for (size_t i = fp_task_start(batch, analysis->batches, analysis->small.count); i < end; i++) {
        if (!analyze_launch(analysis, analysis->small.at[i], worker))
            return;
        records += analysis->trace->launches.at[analysis->small.at[i]].records;
    }
    note_progress(analysis, records);
}

static bool must_stop(const struct analysis *analysis)
{
    return analysis->first_failure != FP_NO_LAUNCH ||
           (analysis->options->first && fp_has_race(analysis->findings, FP_WARNING));
}

struct region_job {
    struct analysis *analysis;
    struct fp_concurrent_region region;
    struct fp_collector *findings;
    bool ok;
};

static void check_region(void *context)
{
    struct region_job *job = context;
    struct analysis *analysis = job->analysis;
    job->ok = fp_analyze_region(analysis->trace, &analysis->order, job->region, analysis->in_regions, analysis->options,
                                job->findings, analysis->err);
}

/* The races that were held go too, since order through the other launches might have cleared them. */
static void give_up_region(struct analysis *analysis, struct fp_concurrent_region region)
{
    fp_graph_abandon_searches(&analysis->order.graph);
    for (const struct fp_host_op *op = analysis->order.ops.at + region.first; op < analysis->order.ops.at + region.end;
         op++) {
        if (op->launch == FP_NO_LAUNCH)
            continue;
        analysis->launches[op->launch].out_of_memory |= is_wanted(analysis, op->launch);
        analysis->in_regions[op->launch].hulls = (fp_footprints){0};
        analysis->in_regions[op->launch].held.count = 0;
    }
}

/* A region of another shard is analyzed only as far as needed to tell whether the races held here stand. */
static bool analyze_region(struct analysis *analysis, size_t index, bool has_held)
{
    bool is_own = in_shard(analysis->options, index);
    if (analysis->regions_done[index] || !(is_own || has_held))
        return true;
    analysis->regions_done[index] = true;
    struct fp_collector found = {.trace = analysis->trace};
    struct region_job job = {analysis, analysis->order.regions.at[index], is_own ? &found : NULL, true};
    if (!fp_attempt(check_region, &job)) {
        give_up_region(analysis, job.region);
        return true;
    }
    fp_collector_merge(analysis->findings, &found, 1);
    fp_collector_free(&found);
    if (!job.ok)
        analysis->first_failure = 0;
    return job.ok;
}

static void release_races(struct analysis *analysis, uint32_t launch)
{
    struct fp_region_launch *in_region = analysis->in_regions ? &analysis->in_regions[launch] : NULL;
    if (!in_region || !in_region->held.count || !analyze_region(analysis, in_region->region - 1, true))
        return;
    for (size_t i = 0; i < in_region->held.count && !in_region->communicates; i++)
        fp_collect_race(analysis->findings, &in_region->held.at[i]);
    in_region->held.count = 0;
}

/* A launch that is most of the work, or is read in pieces, gets all the threads; the others get one each. */
static void analyze_launches(struct analysis *analysis)
{
    enum { LAUNCH_COST = 256, MOST_BATCHES = 4096 };
    const struct fp_trace *trace = analysis->trace;
    uint64_t small_records = 0;
    for (uint32_t i = 0; i < trace->launches.count; i++) {
        analysis->launches[i].other_shard = is_wanted(analysis, i) && !in_shard(analysis->options, i);
        if (has_part_in(analysis, i))
            analysis->total_records += trace->launches.at[i].records;
    }
    for (uint32_t i = 0; i < trace->launches.count && !must_stop(analysis); i++) {
        uint64_t records = trace->launches.at[i].records;
        if (!has_part_in(analysis, i))
            continue;
        if (analysis->options->first || records > analysis->total_records / 4 * 3 ||
            (is_divided(analysis, i) && !fp_fits_whole(&trace->launches.at[i]))) {
            analyze_launch(analysis, i, 0);
            note_progress(analysis, records);
            if (analysis->options->first)
                release_races(analysis, i);
        } else {
            FP_PUSH(analysis->small) = i;
            small_records += records + LAUNCH_COST;
        }
    }
    analysis->batches = fp_task_count(small_records * 2, FP_MIN(analysis->small.count, MOST_BATCHES));
    fp_parallel(analysis->small.count ? analysis->batches : 0, analyze_batch, analysis);
}

static bool analyze_regions(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->order.regions.count && !must_stop(analysis); i++) {
        struct fp_concurrent_region region = analysis->order.regions.at[i];
        const struct fp_host_op *end = analysis->order.ops.at + region.end;
        for (const struct fp_host_op *op = analysis->order.ops.at + region.first; op < end; op++)
            if (op->launch == FP_NO_LAUNCH)
                analyze_region(analysis, i, false);
            else if (is_wanted(analysis, op->launch) && analyze_region(analysis, i, false))
                release_races(analysis, op->launch);
    }
    return analysis->first_failure == FP_NO_LAUNCH;
}

static void check_dependents(void *context)
{
    struct region_job *job = context;
    job->ok = fp_check_dependents(&job->analysis->order, job->analysis->launches, job->findings, job->analysis->err);
}

static bool analyze_dependents(struct analysis *analysis)
{
    struct fp_collector found = {.trace = analysis->trace};
    struct region_job job = {.analysis = analysis, .findings = &found};
    if (!fp_attempt(check_dependents, &job)) {
        FP_EACH (dependency, analysis->order.dependencies)
            analysis->launches[dependency->launch].out_of_memory |= analysis->launches[dependency->launch].analyzed;
        return true;
    }
    fp_collector_merge(analysis->findings, &found, 1);
    fp_collector_free(&found);
    return job.ok;
}

static void check_heap(void *context)
{
    struct region_job *job = context;
    job->ok = fp_check_heap(job->analysis->launches, job->findings, job->analysis->err);
}

static bool analyze_heap(struct analysis *analysis)
{
    struct fp_collector found = {.trace = analysis->trace};
    struct region_job job = {.analysis = analysis, .findings = &found};
    if (!fp_attempt(check_heap, &job)) {
        for (size_t i = 0; i < analysis->trace->launches.count; i++)
            analysis->launches[i].out_of_memory |= analysis->launches[i].analyzed;
        return true;
    }
    fp_collector_merge(analysis->findings, &found, 1);
    fp_collector_free(&found);
    return job.ok;
}

static void list_regions(struct analysis *analysis)
{
    const struct fp_host_order *order = &analysis->order;
    if (!order->regions.count)
        return;
    FP_NEW(analysis->in_regions, analysis->trace->launches.count);
    FP_NEW(analysis->regions_done, order->regions.count);
    FP_EACH (region, order->regions)
        for (const struct fp_host_op *op = order->ops.at + region->first; op < order->ops.at + region->end; op++)
            if (op->launch != FP_NO_LAUNCH)
                analysis->in_regions[op->launch].region = (uint32_t)(region - order->regions.at) + 1;
}

bool fp_analyze(const struct fp_trace *trace, const struct fp_analysis_options *options, struct fp_result *result,
                struct fp_error *err)
{
    struct analysis analysis = {.trace = trace,
                                .options = options,
                                .outside = fp_outside_memory(trace),
                                .lock = PTHREAD_MUTEX_INITIALIZER,
                                .first_failure = FP_NO_LAUNCH,
                                .err = err};
    for (unsigned i = 0; i < FP_MAX_WORKERS; i++)
        analysis.findings[i].trace = trace;
    FP_NEW(analysis.launches, trace->launches.count);
    fp_host_order_init(&analysis.order, trace);
    fp_memory_map_init(&analysis.memory, trace, &analysis.order);
    list_regions(&analysis);

    analyze_launches(&analysis);
    bool ok = analyze_regions(&analysis) && analyze_dependents(&analysis) && analyze_heap(&analysis);
    for (unsigned i = 1; i < FP_MAX_WORKERS; i++)
        fp_collector_merge(analysis.findings, &analysis.findings[i], 1);
    *result = fp_collector_take(analysis.findings);
    result->launches = analysis.launches;
    FP_EACH (race, result->races)
        fp_doubt_if_cut(trace, &analysis.order, race);
    if (!ok)
        fp_result_free(result);

    for (unsigned i = 0; i < FP_MAX_WORKERS; i++) {
        fp_collector_free(&analysis.findings[i]);
        fp_clean_launches_free(&analysis.clean[i]);
    }
    for (size_t i = 0; analysis.in_regions && i < trace->launches.count; i++) {
        free(analysis.in_regions[i].hulls.at);
        free(analysis.in_regions[i].held.at);
    }
    fp_memory_map_free(&analysis.memory);
    fp_host_order_free(&analysis.order);
    free(analysis.in_regions);
    free(analysis.regions_done);
    free(analysis.outside.at);
    free(analysis.small.at);
    return ok;
}
