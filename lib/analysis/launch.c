#include "lib/analysis/launch.h"

#include "lib/analysis/advice/advice.h"
#include "lib/analysis/faults/faults.h"
#include "lib/analysis/races/races.h"
#include "lib/analysis/races/samples.h"
#include "lib/analysis/streams/region.h"
#include "lib/analysis/survey.h"

struct analysis {
    struct fp_launch_job *job;
    struct fp_launch_source source;
    struct fp_part_table parts;
    struct fp_loaded_launch outline; /* of a launch that is read in pieces */
    struct fp_known_errors known;
    struct fp_survey survey; /* of a whole launch, only what advice needs */
    struct fp_candidates candidates;
    struct fp_collector races;

    /* What the exact check is done on, once it is needed: the whole launch, or the blocks that have candidates. */
    struct fp_loaded_launch loaded;
    struct fp_prefiltered prefiltered;
    bool is_loaded, is_whole;
};

static bool is_owner(const struct analysis *analysis)
{
    return analysis->job->shard.index == 0;
}

static struct fp_check_extent extent_of(const struct analysis *analysis)
{
    return (struct fp_check_extent){.known_errors = &analysis->known, .shard = analysis->job->shard};
}

/* Locks take order from every word. The rest are cases in which the owner must know of all the launch's races. */
static void decide_division(struct analysis *analysis)
{
    struct fp_launch_job *job = analysis->job;
    const struct fp_loaded_launch *launch = analysis->source.launch;
    job->may_communicate = job->in_region && fp_may_communicate(launch);
    if (job->shard.count > 1 && (launch->contents & FP_HAS_SWAP || job->may_communicate || job->options->speculative ||
                                 (fp_has_uses(launch->contents) && launch->contents & FP_HAS_COLLECTIVE)))
        job->shard.count = 1;
}

static bool has_work(const struct analysis *analysis)
{
    return analysis->job->shard.index < FP_MAX(analysis->job->shard.count, 1) && !analysis->source.failed;
}

static void unload(struct analysis *analysis)
{
    if (!analysis->is_loaded)
        return;
    fp_prefiltered_free(&analysis->prefiltered);
    fp_launch_unload(&analysis->loaded);
    analysis->is_loaded = analysis->is_whole = false;
}

/* `blocks` is NULL for all. */
static bool load(struct analysis *analysis, const fp_block_ranges *blocks)
{
    if (analysis->is_whole)
        return true;
    unload(analysis);
    if (!fp_source_load(&analysis->source, blocks ? blocks->at : &(struct fp_block_range){0, UINT64_MAX},
                        blocks ? blocks->count : 1, &analysis->loaded))
        return false;
    analysis->is_loaded = true;
    analysis->is_whole = !blocks;
    analysis->loaded.contents = analysis->outline.contents;
    fp_prefiltered_start(&analysis->prefiltered, &analysis->loaded, extent_of(analysis));
    return true;
}

/* Each sample that finds errors leaves fewer candidates. */
static void check_loaded(struct analysis *analysis)
{
    enum { MOST_SAMPLES = 8 };
    struct fp_prefiltered *prefiltered = &analysis->prefiltered;
    bool check_lanes = analysis->job->options->check_lanes;
    fp_prefiltered_set_global(prefiltered, &analysis->candidates);
    for (int i = 0; i < MOST_SAMPLES && fp_sample_candidates(prefiltered, check_lanes, &analysis->known); i++) {
        fp_candidates_free(&analysis->candidates);
        analysis->candidates = fp_find_candidates(&analysis->source, &analysis->known, FP_BY_BARRIERS_AND_FLAGS, NULL);
        fp_prefiltered_set_global(prefiltered, &analysis->candidates);
    }
    fp_check_launch(prefiltered, check_lanes, &analysis->races);
}

static void check_whole(struct analysis *analysis)
{
    struct fp_launch_job *job = analysis->job;
    struct fp_loaded_launch *loaded = &analysis->loaded;
    analysis->source.launch = loaded;
    analysis->source.failed = !fp_launch_load(job->trace, job->launch, loaded, job->err);
    if (analysis->source.failed)
        return;
    decide_division(analysis);
    analysis->is_loaded = analysis->is_whole = true;
    fp_prefiltered_start(&analysis->prefiltered, loaded, extent_of(analysis));
    if (!has_work(analysis))
        return;
    fp_sample_clusters(&analysis->source, job->options->check_lanes, &analysis->known);
    fp_prefilter_shared(&analysis->prefiltered);
    if (!fp_launch_is_guarded(&analysis->prefiltered)) {
        analysis->candidates = fp_find_candidates(&analysis->source, &analysis->known, FP_BY_BARRIERS_AND_FLAGS, NULL);
        check_loaded(analysis);
    }
    if (!is_owner(analysis))
        return;
    fp_find_faults(&analysis->prefiltered, job->memory, &job->findings);
    analysis->survey.uses = fp_find_uses(loaded);
    analysis->survey.touches_outside = analysis->survey.uses.count && fp_touches(loaded, job->outside);
}

/* The risks in a launch's first part are nearly always those in all of it. Returns whether they call for marks. */
static bool guess_risks(struct analysis *analysis, struct fp_risks *risks)
{
    struct fp_loaded_launch first;
    if (!analysis->parts.count || !fp_source_load_part(&analysis->source, 0, &first))
        return false;
    *risks = fp_find_risks(&first, &analysis->known);
    bool needs_marks = risks->all & FP_RISK_WRITES && !fp_prefers_flags(&first, risks);
    fp_launch_unload(&first);
    return needs_marks;
}

/* A launch with releases is read more than once, whether they are those of flags or of locks. */
static bool is_best_held(const struct fp_launch_job *job)
{
    const struct fp_launch_entry *entry = &job->trace->launches.at[job->launch];
    if (fp_fits_whole(entry))
        return true;
    bool has_releases = false;
    for (size_t i = 0; i < job->trace->sites.count && !has_releases; i++) {
        const struct fp_site *site = &job->trace->sites.at[i];
        has_releases = site->traits & FP_RELEASES && site->scope >= FP_SCOPE_GPU &&
                       strcmp(site->function, entry->launch->kernel) == 0;
    }
    return has_releases && fp_is_worth_holding(entry);
}

static void survey_pieces(struct analysis *analysis)
{
    const struct fp_launch_job *job = analysis->job;
    struct fp_survey *survey = &analysis->survey;
    struct fp_risks guess = {0};
    struct fp_marks marks;
    fp_sample_clusters(&analysis->source, job->options->check_lanes, &analysis->known);
    *survey = (struct fp_survey){.source = &analysis->source,
                                 .extent = extent_of(analysis),
                                 .check_lanes = job->options->check_lanes,
                                 .checks_shared = job->shard.count <= 1,
                                 .gathers_uses = is_owner(analysis),
                                 .outside = job->outside,
                                 .memory = job->memory,
                                 .marks = guess_risks(analysis, &guess) ? &marks : NULL,
                                 .outline = &analysis->outline};
    if (survey->marks)
        fp_marks_init(&marks, &guess);
    fp_survey_pieces(survey);

    /* Only now is it known whether the sample holds, and whether shards can divide the launch. */
    if (!fp_clusters_stand_alone(analysis->outline.contents)) {
        survey->checks_shared &= !fp_knows_errors_in(&analysis->known, FP_SPACE_SHARED);
        fp_known_errors_free(&analysis->known);
    }
    decide_division(analysis);
    if (has_work(analysis))
        analysis->candidates =
            fp_find_candidates(&analysis->source, &analysis->known, FP_BY_BARRIERS_AND_FLAGS, survey->marks);
    else if (survey->marks)
        fp_marks_free(&marks);
    fp_map_free(&guess.of_site);
    if (has_work(analysis) && !survey->checks_shared && analysis->outline.contents & FP_HAS_SHARED_WRITE) {
        survey->extent = extent_of(analysis);
        survey->checks_shared = true;
        survey->gathers_uses = false;
        survey->marks = NULL;
        survey->outline = NULL;
        fp_survey_pieces(survey);
    }
}

static void keep_faults_of_pieces(struct analysis *analysis)
{
    struct fp_launch_job *job = analysis->job;
    if (!fp_flags_may_clear_faults(analysis->outline.contents, &analysis->survey.faults))
        fp_collector_merge(&job->findings, &analysis->survey.faults, 1);
    else if (load(analysis, NULL))
        fp_find_faults(&analysis->prefiltered, job->memory, &job->findings);
}

static void check_in_pieces(struct analysis *analysis)
{
    const struct fp_launch_job *job = analysis->job;
    fp_launch_outline(&analysis->outline, job->trace, job->launch);
    fp_part_table_init(&analysis->parts, job->trace, job->launch);
    analysis->source.launch = &analysis->outline;
    analysis->source.parts = &analysis->parts;
    analysis->source.pieces = fp_cut_by_clusters(&analysis->parts);
    survey_pieces(analysis);
    if (!has_work(analysis))
        return;
    fp_collector_merge(&analysis->races, &analysis->survey.shared_races, 1);
    bool with_shared = analysis->survey.needs_global;
    bool needs_all = with_shared || !fp_clusters_stand_alone(analysis->outline.contents);
    fp_block_ranges_normalize(&analysis->candidates.blocks);
    if ((with_shared || !fp_wordset_empty(&analysis->candidates.words)) &&
        load(analysis, needs_all ? NULL : &analysis->candidates.blocks)) {
        if (with_shared)
            fp_prefilter_shared(&analysis->prefiltered);
        check_loaded(analysis);
    }
    keep_faults_of_pieces(analysis);
}

static bool find_needs_on_few(struct analysis *analysis)
{
    const struct fp_launch_job *job = analysis->job;
    const struct fp_survey *survey = &analysis->survey;
    if (!fp_has_many_clusters(analysis->source.launch))
        return false;
    if (analysis->is_whole)
        return fp_find_needs_on_few(&analysis->loaded, &survey->uses, job->outside, &analysis->job->findings);
    struct fp_loaded_launch few;
    if (!survey->first_users.count ||
        !fp_source_load(&analysis->source, survey->first_users.at, survey->first_users.count, &few))
        return !survey->first_users.count;
    few.contents = analysis->outline.contents;
    bool settled = fp_find_needs_on_few(&few, &survey->uses, job->outside, &analysis->job->findings);
    fp_launch_unload(&few);
    return settled;
}

/* Advice must keep the order of every conflict, those that the prefilter has cleared by flags too. */
static bool load_for_advice(struct analysis *analysis)
{
    if (!load(analysis, NULL))
        return false;
    fp_prefiltered_widen(&analysis->prefiltered);
    return true;
}

/* With an error in global memory, a kernel's lines keep their orders and their scopes up to the device's whatever the
 * launch needs. The owner of a large launch may not see every error. */
static bool needs_are_moot(const struct analysis *analysis)
{
    bool has_error = fp_knows_errors_in(&analysis->known, FP_SPACE_GLOBAL);
    FP_EACH (race, analysis->races.result.races)
        has_error |= !analysis->job->shard.count && race->severity == FP_ERROR && race->space == FP_SPACE_GLOBAL;
    return has_error && !analysis->job->may_communicate;
}

static void advise(struct analysis *analysis)
{
    struct fp_launch_job *job = analysis->job;
    fp_uses *uses = &analysis->survey.uses;
    if (!job->trace->header.unordered) {
        if (analysis->survey.touches_outside)
            fp_pin(analysis->source.launch, uses, FP_SCOPE_SYS, FP_SCOPE_SYS, FP_REASON_HOST_MEMORY, &job->findings);
        if (!needs_are_moot(analysis) && !find_needs_on_few(analysis) && load_for_advice(analysis))
            fp_find_needs(&analysis->prefiltered, job->outside, analysis->races.result.races.count > 0, &job->findings);
    }
    if (job->options->speculative && !needs_are_moot(analysis) && load_for_advice(analysis))
        fp_speculate(&analysis->prefiltered, uses);
}

/* What only the launch's owner reports. */
static void conclude(struct analysis *analysis)
{
    struct fp_launch_job *job = analysis->job;
    FP_EACH (race, analysis->known.races)
        fp_collect_race(&analysis->races, race);
    if (analysis->survey.uses.count && !job->options->no_advice)
        advise(analysis);
    FP_EACH (use, analysis->survey.uses)
        fp_collect_use(&job->findings, use);
    job->findings.result.records = job->trace->launches.at[job->launch].records;
    FP_NEW(job->hulls.at, job->hulls.capacity = analysis->source.launch->global_sites.count);
    fp_add_hull_footprints(&job->hulls, analysis->source.launch);
    if (job->may_communicate) {
        job->held = analysis->races.result.races;
        analysis->races.result.races = (fp_races){0};
    }
}

void fp_analyze_launch(void *job)
{
    struct fp_launch_job *own = job;
    const struct fp_trace *trace = own->findings.trace = own->trace;
    struct analysis analysis = {.job = own, .source.err = own->err, .known.trace = trace, .races.trace = trace};
    (is_best_held(own) ? check_whole : check_in_pieces)(&analysis);
    if (!analysis.source.failed && is_owner(&analysis))
        conclude(&analysis);
    fp_collector_merge(&own->findings, &analysis.races, 1);
    own->damaged = analysis.source.failed;

    unload(&analysis);
    fp_collector_free(&analysis.races);
    fp_candidates_free(&analysis.candidates);
    fp_survey_free(&analysis.survey);
    fp_known_errors_free(&analysis.known);
    fp_launch_unload(&analysis.outline);
    fp_part_table_free(&analysis.parts);
    free(analysis.source.pieces.at);
}
