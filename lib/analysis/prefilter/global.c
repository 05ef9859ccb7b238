#include "lib/analysis/prefilter/global.h"

#include "lib/analysis/prefilter/handovers.h"
#include "lib/analysis/prefilter/sharers.h"

/* Following flags keeps an entry for each range of bytes, which scattered lanes make too many of. */
bool fp_prefers_flags(const struct fp_loaded_launch *launch, const struct fp_risks *risks)
{
    enum { RANGES_FOR_A_RECORD = 4, FREE_RANGES = 4096 };
    if (!fp_may_hand_over(launch))
        return false;
    uint64_t ranges = 0;
    FP_EACH (site, launch->global_sites)
        ranges += fp_map_get(&risks->of_site, site->site, 0) ? site->ranges : 0;
    return ranges <= RANGES_FOR_A_RECORD * launch->records + FREE_RANGES;
}

static struct fp_wordset find_suspects(struct fp_launch_source *source, const struct fp_risks *risks)
{
    enum { RANGES_FOR_A_STEP = 4 };
    uint64_t ranges = 0;
    FP_EACH (site, source->launch->global_sites)
        ranges += fp_map_get(&risks->of_site, site->site, 0) ? site->ranges : 0;
    struct fp_marks marks;
    fp_marks_init(&marks, risks);
    fp_each_block_span(source, ranges / RANGES_FOR_A_STEP, fp_mark_blocks, &marks);
    return fp_marks_to_suspects(&marks);
}

struct fp_candidates fp_find_candidates(struct fp_launch_source *source, const struct fp_known_errors *known,
                                        enum fp_sieve_order order, struct fp_marks *marks)
{
    struct fp_candidates found = {.risks = fp_find_risks(source->launch, known)};
    const struct fp_risks *risks = &found.risks;
    struct fp_wordset suspects = {.shift = risks->shift, .dense = risks->dense};
    bool has_writes = risks->all & FP_RISK_WRITES;
    found.by_flags = has_writes && order == FP_BY_BARRIERS_AND_FLAGS && fp_prefers_flags(source->launch, risks);
    if (marks && (found.by_flags || !fp_same_risks(marks->risks, risks))) {
        fp_marks_free(marks);
        marks = NULL;
    }
    if (marks)
        suspects = fp_marks_to_suspects(marks);
    else if (has_writes && !found.by_flags)
        suspects = find_suspects(source, risks);
    found.words = (struct fp_wordset){.shift = suspects.shift, .dense = suspects.dense};
    if (found.by_flags)
        fp_follow_handovers(source, risks, &suspects, &found.words);
    if (!fp_wordset_empty(&suspects))
        fp_find_sharers(source, risks, &suspects, found.by_flags ? FP_WITHIN_BLOCKS : FP_BETWEEN_BLOCKS_TOO,
                        &found.words, &found.blocks);
    fp_wordset_free(&suspects);
    return found;
}

void fp_candidates_free(struct fp_candidates *candidates)
{
    fp_map_free(&candidates->risks.of_site);
    fp_wordset_free(&candidates->words);
    free(candidates->blocks.at);
    *candidates = (struct fp_candidates){0};
}

void fp_global_prefilter_init(struct fp_global_prefilter *prefilter, const struct fp_loaded_launch *loaded,
                              struct fp_candidates *candidates)
{
    *prefilter = (struct fp_global_prefilter){.candidates = candidates->words,
                                              .risky_sites = fp_risks_in(&candidates->risks, loaded)};
    candidates->words = (struct fp_wordset){0};
    FP_NEW(prefilter->risky_patterns, loaded->run.pattern_count);
    for (size_t i = 0; !fp_wordset_empty(&prefilter->candidates) && i < loaded->run.pattern_count; i++)
        prefilter->risky_patterns[i] = fp_has_risky_slot(loaded, loaded->run.patterns[i], prefilter->risky_sites);
}

void fp_global_prefilter_free(struct fp_global_prefilter *prefilter)
{
    fp_wordset_free(&prefilter->candidates);
    free(prefilter->risky_patterns);
    free(prefilter->risky_sites);
}
