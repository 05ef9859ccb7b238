#include "lib/report/draft/drafting.h"
#include "tracefmt/pieces.h"

#include <pthread.h>

struct count {
    const struct fp_trace *trace;
    uint32_t launch;
    pthread_mutex_t lock; /* for the rest */
    struct fp_map numbers;
    fp_uses *unsupported;
};

static void count_piece(void *context, struct fp_run *run, size_t index, unsigned worker)
{
    (void)index;
    (void)worker;
    struct count *count = context;
    pthread_mutex_lock(&count->lock);
    for (size_t i = 0; i < run->pattern_count; i++) {
        const struct fp_pattern *pattern = run->patterns[i];
        for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
            if (count->trace->sites.at[step->site].op != FP_OP_UNSUPPORTED || !pattern->uses)
                continue;
            FP_ITEM_FOR(*count->unsupported, &count->numbers, step->site, 0,
                        {step->site, .kernel = count->trace->launches.at[count->launch].kernel})
                ->executions += pattern->uses;
        }
    }
    pthread_mutex_unlock(&count->lock);
    fp_run_free(run);
}

static bool count_unsupported(const struct fp_trace *trace, uint32_t launch, struct fp_result *result,
                              struct fp_error *err)
{
    struct count count = {trace, launch, PTHREAD_MUTEX_INITIALIZER, .unsupported = &result->unsupported};
    bool ok = fp_each_piece_of(trace, launch, count_piece, &count, err);
    fp_map_free(&count.numbers);
    return ok;
}

static int order_uses(const void *left, const void *right)
{
    const struct fp_use *a = left, *b = right;
    FP_ORDER_BY(FP_COMPARE(a->site, b->site));
    return FP_COMPARE(a->kernel, b->kernel);
}

/* What went unrecorded is what an analysis of every launch would call unchecked. */
bool fp_draft_inventory(const struct fp_trace *trace, struct fp_report *draft, struct fp_error *err)
{
    bool ok = true, has_unsupported = false;
    FP_EACH (site, trace->sites)
        has_unsupported |= site->op == FP_OP_UNSUPPORTED;
    struct fp_result result = {0};
    FP_NEW(result.launches, trace->launches.count);
    for (uint32_t i = 0; ok && i < trace->launches.count; i++) {
        result.launches[i].analyzed = !trace->launches.at[i].launch->untraced;
        ok = !has_unsupported || count_unsupported(trace, i, &result, err);
    }
    FP_SORT(result.unsupported, order_uses);
    struct fp_drafting drafting;
    struct fp_analysis_options options = {0};
    fp_drafting_start(&drafting, trace, &options, &result, draft);
    if (ok)
        fp_draft_coverage(&drafting);
    fp_drafting_end(&drafting);
    free(result.unsupported.at);
    free(result.launches);
    return ok;
}
