#include "lib/analysis/analysis.h"

#include "lib/analysis/advice/advice.h"
#include "lib/analysis/launch.h"
#include "lib/analysis/streams/era.h"

#include <pthread.h>

struct analysis {
    const struct fp_trace *trace;
    const struct fp_analysis_options *options;
    struct fp_launch_result *launches;
    fp_ranges outside;
    struct fp_host_order order;
    fp_claims *hulls; /* for each launch; NULL if no two may overlap */
    FP_VEC(uint32_t) small;
    size_t batches;
    struct fp_findings findings[FP_MAX_WORKERS];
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

static bool analyze_launch(struct analysis *analysis, uint32_t launch, unsigned worker)
{
    struct fp_subject subject;
    struct fp_error err;
    if (!fp_subject_load(analysis->trace, launch, &subject, &err)) {
        pthread_mutex_lock(&analysis->lock);
        if (launch < analysis->first_failure) {
            analysis->first_failure = launch;
            *analysis->err = err;
        }
        pthread_mutex_unlock(&analysis->lock);
        return false;
    }
    fp_analyze_launch(&subject, analysis->options, &analysis->outside, &analysis->findings[worker]);
    if (analysis->hulls) {
        FP_NEW(analysis->hulls[launch].at, analysis->hulls[launch].capacity = subject.global_sites.count);
        fp_claim_hulls(&analysis->hulls[launch], &subject);
    }
    fp_subject_free(&subject);
    analysis->launches[launch].analyzed = true;
    if (analysis->options->progress) {
        pthread_mutex_lock(&analysis->lock);
        analysis->done_records += analysis->trace->launches.at[launch].records;
        analysis->options->progress(analysis->done_records, analysis->total_records);
        pthread_mutex_unlock(&analysis->lock);
    }
    return true;
}

static void analyze_batch(void *context, size_t batch, unsigned worker)
{
    struct analysis *analysis = context;
    size_t end = fp_task_start(batch + 1, analysis->batches, analysis->small.count);
    for (size_t i = fp_task_start(batch, analysis->batches, analysis->small.count); i < end; i++)
        if (!analyze_launch(analysis, analysis->small.at[i], worker))
            return;
}

static bool must_stop(const struct analysis *analysis)
{
    return analysis->first_failure != FP_NO_LAUNCH ||
           (analysis->options->first && fp_has_race(analysis->findings, FP_WARNING));
}

/* A launch that is most of the work gets all the threads; the others get one each. */
static void analyze_launches(struct analysis *analysis)
{
    enum { LAUNCH_COST = 256, MOST_BATCHES = 4096 };
    const struct fp_trace *trace = analysis->trace;
    uint64_t small_records = 0;
    for (uint32_t i = 0; i < trace->launches.count; i++) {
        analysis->launches[i].other_shard = is_wanted(analysis, i) && !in_shard(analysis->options, i);
        if (is_wanted(analysis, i) && in_shard(analysis->options, i))
            analysis->total_records += trace->launches.at[i].records;
    }
    for (uint32_t i = 0; i < trace->launches.count && !must_stop(analysis); i++) {
        uint64_t records = trace->launches.at[i].records;
        if (!is_wanted(analysis, i) || !in_shard(analysis->options, i))
            continue;
        if (analysis->options->first || records > analysis->total_records / 4 * 3) {
            analyze_launch(analysis, i, 0);
        } else {
            FP_PUSH(analysis->small) = i;
            small_records += records + LAUNCH_COST;
        }
    }
    analysis->batches = fp_task_count(small_records * 2, FP_MIN(analysis->small.count, MOST_BATCHES));
    fp_parallel(analysis->small.count ? analysis->batches : 0, analyze_batch, analysis);
}

static bool analyze_eras(struct analysis *analysis)
{
    for (size_t i = 0; i < analysis->order.eras.count && !must_stop(analysis); i++) {
        struct fp_era era = analysis->order.eras.at[i];
        bool wanted = false;
        for (const struct fp_host_op *op = analysis->order.ops.at + era.first; op < analysis->order.ops.at + era.end;
             op++)
            wanted |= op->launch != FP_NO_LAUNCH && is_wanted(analysis, op->launch);
        if (wanted && in_shard(analysis->options, i) &&
            !fp_analyze_era(&analysis->order, era, analysis->hulls, analysis->options, analysis->findings,
                            analysis->err))
            return false;
    }
    return analysis->first_failure == FP_NO_LAUNCH;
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
    if (analysis.order.eras.count)
        FP_NEW(analysis.hulls, trace->launches.count);

    analyze_launches(&analysis);
    bool ok = analyze_eras(&analysis);
    for (unsigned i = 1; i < FP_MAX_WORKERS; i++)
        fp_findings_merge(analysis.findings, &analysis.findings[i], 1);
    *result = fp_findings_take(analysis.findings);
    result->launches = analysis.launches;
    if (!ok)
        fp_result_free(result);

    for (unsigned i = 0; i < FP_MAX_WORKERS; i++)
        fp_findings_free(&analysis.findings[i]);
    for (size_t i = 0; analysis.hulls && i < trace->launches.count; i++)
        free(analysis.hulls[i].at);
    fp_host_order_free(&analysis.order);
    free(analysis.hulls);
    free(analysis.outside.at);
    free(analysis.small.at);
    return ok;
}
