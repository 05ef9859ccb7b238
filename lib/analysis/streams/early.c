#include "lib/analysis/streams/early.h"

/* Of a pattern whose threads have not waited before it. */
struct pattern_summary {
    bool *early_slots;
    bool waits;
    /* For each warp: the lanes that wait, or do what could tell them of a wait; and those that trigger before that. */
    uint32_t *informed, *first_triggers;
};

static void summarize_pattern(const struct fp_loaded_launch *loaded, const struct fp_pattern *pattern,
                              struct pattern_summary *summary, struct fp_arena *arena)
{
    uint32_t waited[FP_MAX_WARPS] = {0};
    summary->informed = fp_arena_zeroed(arena, loaded->warps, sizeof(uint32_t));
    summary->first_triggers = fp_arena_zeroed(arena, loaded->warps, sizeof(uint32_t));
    summary->early_slots = fp_arena_zeroed(arena, pattern->slot_count, sizeof(bool));
    FP_EACH_STEP (step, pattern) {
        const struct fp_site *site = &loaded->sites[step->site];
        if (site->op == FP_OP_DEPENDENT_WAIT) {
            summary->waits = true;
            waited[step->warp] |= step->mask;
        } else if (site->op == FP_OP_DEPENDENT_TRIGGER) {
            summary->first_triggers[step->warp] |= step->mask & ~summary->informed[step->warp];
        } else if (step->space == FP_SPACE_GLOBAL && step->mask & ~waited[step->warp]) {
            summary->early_slots[step->slot] = true;
        }
        if (step->turn || site->op == FP_OP_WARP_SYNC || site->op == FP_OP_DEPENDENT_WAIT)
            summary->informed[step->warp] |= step->mask;
    }
}

uint64_t fp_late_reads_from(const struct fp_loaded_launch *loaded, const struct fp_block *block)
{
    uint64_t phase_start = 0;
    FP_EACH_SEGMENT (segment, block) {
        if (fp_digest_of(loaded, segment)->contents & FP_HAS_TRIGGER)
            return phase_start;
        phase_start = segment->ends_phase ? segment->position + segment->pattern->step_count : phase_start;
    }
    return UINT64_MAX;
}

/* A block lets the dependents start at its first trigger, or else at its exit. Returns whether that may come before any
 * wait of its own. */
static bool summarize_block(const struct fp_loaded_launch *loaded, const struct fp_block *block,
                            const struct pattern_summary *patterns, struct fp_site_overlap *sites)
{
    const struct fp_segment *first = block->segments, *end = first + block->segment_count;
    uint64_t late_reads = fp_late_reads_from(loaded, block);
    bool any_waited = false, waited_before_phase = false, all_waited = false, triggers_first = false;
    uint32_t informed[FP_MAX_WARPS] = {0}; /* in this phase, which the end of a chunk may have cut into segments */
    for (const struct fp_segment *segment = first; segment < end; segment++) {
        const struct pattern_summary *pattern = &patterns[segment->pattern->index];
        const struct fp_digest *digest = fp_digest_of(loaded, segment);
        for (uint32_t slot = 0; slot < segment->pattern->slot_count; slot++) {
            struct fp_site_overlap *site = &sites[digest->extents[slot].site];
            struct fp_range bytes = fp_slot_bytes(&digest->extents[slot], segment->bases[slot]);
            if (!all_waited && pattern->early_slots[slot])
                site->early = fp_range_hull(site->early, bytes);
            if (site->writes || segment->position >= late_reads)
                site->late = fp_range_hull(site->late, bytes);
        }
        for (unsigned warp = 0; !waited_before_phase && warp < loaded->warps; warp++) {
            triggers_first |= (pattern->first_triggers[warp] & ~informed[warp]) != 0;
            informed[warp] = segment->ends_phase ? 0 : informed[warp] | pattern->informed[warp];
        }
        any_waited |= pattern->waits;
        waited_before_phase |= any_waited && segment->ends_phase;
        all_waited |= any_waited && segment->ends_phase && digest->all_arrive;
    }
    return triggers_first || !any_waited;
}

struct fp_overlap_summary fp_summarize_overlap(const struct fp_loaded_launch *loaded)
{
    const struct fp_run *run = &loaded->run;
    struct fp_overlap_summary summary = {.triggers_before_wait = true};
    struct fp_arena arena = {0};
    struct pattern_summary *patterns = fp_arena_zeroed(&arena, run->pattern_count, sizeof *patterns);
    for (size_t i = 0; i < run->pattern_count; i++)
        summarize_pattern(loaded, run->patterns[i], &patterns[i], &arena);
    FP_RESERVE(summary.sites, loaded->global_sites.count);
    FP_EACH (site, loaded->global_sites)
        FP_PUSH(summary.sites) = (struct fp_site_overlap){site->site, loaded->sites[site->site].traits & FP_WRITES,
                                                          FP_NO_BYTES, FP_NO_BYTES};
    for (size_t i = 0; i < run->block_count; i++)
        summary.triggers_before_wait &= summarize_block(loaded, &run->blocks[i], patterns, summary.sites.at);
    fp_arena_free(&arena);
    return summary;
}
