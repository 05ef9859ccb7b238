#include "lib/analysis/launch.h"

#include "lib/analysis/advice/advice.h"
#include "lib/analysis/races/races.h"

void fp_analyze_launch(const struct fp_loaded_launch *loaded, const struct fp_analysis_options *options,
                       const fp_ranges *outside, struct fp_collector *findings, fp_races *held)
{
    const struct fp_trace *trace = loaded->run.trace;
    struct fp_prefiltered prefiltered;
    struct fp_collector races = {.trace = trace};
    fp_prefiltered_init(&prefiltered, loaded);
    fp_check_launch(&prefiltered, options->check_lanes, &races);

    fp_uses uses = fp_find_uses(loaded);
    /* A kernel with an error gets no advice, whatever it needs. */
    if (uses.count && !options->no_advice && (held || !fp_has_race(&races, FP_ERROR))) {
        if (!trace->header.unordered)
            fp_find_needs(&prefiltered, &uses, outside, races.result.races.count > 0, findings);
        if (options->speculative)
            fp_speculate(&prefiltered, &uses);
    }
    FP_EACH (use, uses)
        fp_collect_use(findings, use);
    if (held) {
        *held = races.result.races;
        races.result.races = (fp_races){0};
    }
    races.result.records = trace->launches.at[loaded->run.index].records;
    fp_collector_merge(findings, &races, 1);

    fp_collector_free(&races);
    fp_prefiltered_free(&prefiltered);
    free(uses.at);
}
