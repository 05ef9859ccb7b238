#include "lib/analysis/prefilter/sharers.h"

#include "lib/analysis/prefilter/owners.h"
#include "lib/support/parallel.h"

/* One worker's share of the pass. */
struct finder {
    const struct fp_wordset *suspects;
    bool between_blocks, has_atomics, has_readonly;
    struct fp_wordset candidates;
    /* The suspects that some block has used, that a second has, and that one has used other than by an atomic. */
    struct fp_wordset used, reused, data;
    struct fp_wordset written; /* so far, if `has_readonly` */
    fp_block_ranges blocks;

    struct fp_owners owners;
    struct fp_repeats repeats;
    fp_ranges found, of_block;
    size_t normalized; /* how many `of_block` had when it last was */
};

static void add_all(struct fp_wordset *set, const fp_ranges *ranges, size_t first, struct fp_wordset *again)
{
    for (size_t i = first; i < ranges->count; i++)
        fp_wordset_add(set, ranges->at[i], again);
}

static void note_use(struct finder *finder, const struct fp_segment *segment, const struct fp_step *step,
                     const struct fp_site *site, uint32_t lanes, unsigned risk)
{
    enum { LEAST_TO_NORMALIZE = 4096 };
    uint64_t in_word = (1U << finder->used.shift) - 1;
    struct fp_range bytes[32];
    if (lanes == step->mask &&
        (fp_step_is_dense(segment, step, site, bytes) || fp_step_is_broadcast(segment, step, site, bytes)))
        lanes = 1;
    else
        fp_lane_bytes(segment, step, site, bytes);
    FP_EACH_LANE (lane, lanes) {
        if (bytes[lane].first > bytes[lane].last)
            continue;
        fp_ranges_append(&finder->of_block,
                         (struct fp_range){bytes[lane].first & ~in_word, bytes[lane].last | in_word});
        if (finder->has_atomics && !(risk & FP_RISK_ATOMIC))
            fp_wordset_add(&finder->data, bytes[lane], NULL);
    }
    if (finder->of_block.count > 2 * finder->normalized + LEAST_TO_NORMALIZE) {
        fp_ranges_normalize(&finder->of_block);
        finder->normalized = finder->of_block.count;
    }
}

/* The lanes whose conflicts no barrier clears. */
static uint32_t find_strays(struct finder *finder, const struct fp_segment *segment, const struct fp_step *step,
                            const struct fp_site *site, unsigned risk)
{
    struct fp_range bytes;
    if (finder->has_readonly && risk & FP_RISK_WRITES) {
        if (fp_step_is_dense(segment, step, site, &bytes))
            fp_wordset_add(&finder->written, bytes, NULL);
        else
            fp_wordset_add_step(&finder->written, segment, step, site, NULL);
    }
    if (risk & FP_RISK_READONLY)
        return fp_wordset_lanes(&finder->written, segment, step, site);
    return risk & FP_RISK_STRAY ? step->mask : 0;
}

/* Returns whether it touches a suspect. */
static bool read_segment(struct finder *finder, const struct fp_loaded_launch *loaded, const struct fp_phase *phase,
                         const struct fp_segment *segment, const uint8_t *risks)
{
    const struct fp_digest *digest = fp_digest_of(loaded, segment);
    bool touches = false;
    for (uint32_t i = 0; i < digest->global_step_count; i++) {
        const struct fp_step *step = &segment->pattern->steps[digest->global_steps[i]];
        const struct fp_site *site = &loaded->sites[step->site];
        if (site->op == FP_OP_WARP_SYNC) {
            fp_owners_warp_sync(&finder->owners, segment, step, loaded->lanes[step->warp]);
            continue;
        }
        unsigned risk = risks[digest->extents[step->slot].site];
        uint32_t lanes = risk ? fp_wordset_lanes(finder->suspects, segment, step, site) : 0;
        if (!lanes)
            continue;
        touches = true;
        uint32_t strays = find_strays(finder, segment, step, site, risk) | fp_unsettled_lanes(phase, step);
        fp_append_lanes(&finder->found, segment, step, site, lanes & strays);
        fp_owners_access(&finder->owners, segment, step, site, lanes & ~strays, &finder->found);
        if (finder->between_blocks)
            note_use(finder, segment, step, site, lanes, risk);
    }
    add_all(&finder->candidates, &finder->found, 0, NULL);
    finder->found.count = 0;
    return touches;
}

static bool read_block(struct finder *finder, const struct fp_loaded_launch *loaded, const struct fp_block *block,
                       const uint8_t *risks)
{
    bool touches = false;
    struct fp_phase phase;
    for (fp_phases_begin(&phase, block); fp_phases_next(&phase, loaded);) {
        fp_owners_begin_phase(&finder->owners);
        bool stands_alone = phase.all_settled && phase.end - phase.first == 1 && !finder->has_readonly;
        /* A segment with no risky access is passed over, with its warp barriers: that can only add candidates. */
        for (const struct fp_segment *segment = phase.first; segment < phase.end; segment++)
            if (fp_has_risky_slot(loaded, segment->pattern, risks) &&
                !(stands_alone && fp_is_stale(&finder->repeats, segment)))
                touches |= read_segment(finder, loaded, &phase, segment, risks);
    }
    fp_ranges_normalize(&finder->of_block);
    add_all(&finder->used, &finder->of_block, 0, &finder->reused);
    finder->of_block.count = finder->normalized = 0;
    return touches;
}

struct finding {
    const struct fp_risks *risks;
    const struct fp_wordset *suspects;
    enum fp_sharers wanted;
    struct finder *finders[FP_MAX_WORKERS];
};

static struct finder *new_finder(const struct finding *job)
{
    struct finder *finder = FP_NEW(finder, 1);
    finder->suspects = job->suspects;
    finder->between_blocks = job->wanted == FP_BETWEEN_BLOCKS_TOO;
    finder->has_atomics = job->risks->all & FP_RISK_ATOMIC;
    finder->has_readonly = job->risks->all & FP_RISK_READONLY;
    finder->candidates = finder->used = finder->reused = finder->data = finder->written =
        (struct fp_wordset){.shift = job->suspects->shift, .dense = job->suspects->dense};
    finder->owners.shift = job->suspects->shift;
    return finder;
}

static void read_blocks(void *context, struct fp_block_span span, unsigned worker)
{
    struct finding *job = context;
    struct finder *finder = job->finders[worker] ? job->finders[worker] : (job->finders[worker] = new_finder(job));
    uint8_t *risks = fp_risks_in(job->risks, span.loaded);
    bool touches = false;
    finder->repeats = (struct fp_repeats){0};
    for (const struct fp_block *block = span.first; block < span.end; block++)
        touches |= read_block(finder, span.loaded, block, risks);
    if (touches)
        FP_PUSH(finder->blocks) = (struct fp_block_range){span.first->index, span.end[-1].index};
    free(risks);
}

void fp_find_sharers(struct fp_launch_source *source, const struct fp_risks *risks, const struct fp_wordset *suspects,
                     enum fp_sharers wanted, struct fp_wordset *candidates, fp_block_ranges *blocks)
{
    struct finding job = {.risks = risks, .suspects = suspects, .wanted = wanted};
    fp_each_block_span(source, source->launch->records, read_blocks, &job);
    struct fp_wordset used = {.shift = suspects->shift, .dense = suspects->dense}, reused = used, data = used;
    for (unsigned i = 0; i < fp_workers(); i++) {
        struct finder *finder = job.finders[i];
        if (!finder)
            continue;
        fp_wordset_take(candidates, &finder->candidates, NULL);
        fp_wordset_take(&reused, &finder->reused, NULL);
        fp_wordset_take(&used, &finder->used, &reused);
        fp_wordset_take(&data, &finder->data, NULL);
        FP_EACH (range, finder->blocks)
            FP_PUSH(*blocks) = *range;
        fp_wordset_free(&finder->written);
        fp_pages_free(&finder->owners.pages);
        free(finder->blocks.at);
        free(finder->found.at);
        free(finder->of_block.at);
        free(finder);
    }
    if (risks->all & FP_RISK_ATOMIC)
        fp_wordset_add_common(candidates, &reused, &data);
    else
        fp_wordset_take(candidates, &reused, NULL);
    fp_wordset_free(&used);
    fp_wordset_free(&reused);
    fp_wordset_free(&data);
}
