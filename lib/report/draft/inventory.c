#include "lib/report/draft/drafting.h"
#include "tracefmt/run.h"

static bool count_unsupported(const struct fp_trace *trace, uint32_t launch, struct fp_result *result,
                              struct fp_error *err)
{
    struct fp_run run;
    if (!fp_run_load(trace, launch, &run, err))
        return false;
    struct fp_map numbers = {0};
    FP_RESERVE(result->unsupported, 1);
    for (size_t i = 0; i < run.pattern_count; i++) {
        const struct fp_pattern *pattern = run.patterns[i];
        for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
            if (trace->sites.at[step->site].op != FP_OP_UNSUPPORTED || !pattern->uses)
                continue;
            FP_ITEM_FOR(result->unsupported, &numbers, step->site, 0,
                        {step->site, .kernel = trace->launches.at[launch].kernel})
                ->executions += pattern->uses;
        }
    }
    fp_map_free(&numbers);
    fp_run_free(&run);
    return true;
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
