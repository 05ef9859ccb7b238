#include "lib/analysis/launch.h"

#include "lib/analysis/advice/advice.h"
#include "lib/analysis/check/check.h"

void fp_analyze_launch(const struct fp_subject *subject, const struct fp_analysis_options *options,
                       const fp_ranges *outside, struct fp_findings *findings, fp_races *held)
{
    const struct fp_trace *trace = subject->run.trace;
    struct fp_stage stage;
    struct fp_findings races = {.trace = trace};
    fp_stage_init(&stage, subject);
    fp_check_stage(&stage, options->check_lanes, &races);

    fp_uses uses = fp_find_uses(subject);
    /* A kernel with an error gets no advice, whatever it needs. */
    if (uses.count && !options->no_advice && (held || !fp_has_race(&races, FP_ERROR))) {
        if (!trace->header.unordered)
            fp_find_needs(&stage, &uses, outside, races.result.races.count > 0, findings);
        if (options->speculative)
            fp_speculate(&stage, &uses);
    }
    FP_EACH (use, uses)
        fp_findings_add_use(findings, use);
    if (held) {
        *held = races.result.races;
        races.result.races = (fp_races){0};
    }
    races.result.records = trace->launches.at[subject->run.index].records;
    fp_findings_merge(findings, &races, 1);

    fp_findings_free(&races);
    fp_stage_free(&stage);
    free(uses.at);
}
