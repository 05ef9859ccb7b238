/* Advice that the rules do not vouch for. */
#include "lib/analysis/advice/advice.h"
#include "lib/analysis/races/races.h"

static void set_line(const struct fp_site *sites, const fp_uses *uses, const struct fp_site *line, enum fp_scope scope,
                     struct fp_map *scopes)
{
    FP_EACH (use, *uses)
        if (sites[use->site].op == FP_OP_FENCE && fp_sites_share_line(&sites[use->site], line))
            *fp_map_slot(scopes, use->site, 0) = FP_MIN(scope, sites[use->site].scope) + 1U;
}

/* Takes the fences line by line, and leaves each at the least scope that loses nothing. */
static void narrow_greedily(const struct fp_schedule *schedule, fp_uses *uses, enum fp_loss loss)
{
    const struct fp_site *sites = schedule->block_set->sites;
    struct fp_map scopes = {0};
    FP_EACH (use, *uses) {
        if (sites[use->site].op != FP_OP_FENCE)
            continue;
        bool decided = fp_map_get(&scopes, use->site, 0);
        for (enum fp_scope scope = FP_SCOPE_NONE; !decided; scope++) {
            set_line(sites, uses, &sites[use->site], scope, &scopes);
            decided =
                scope == FP_SCOPE_GPU || fp_keeps_order(schedule, &(struct fp_variant_rules){.scopes = &scopes}, loss);
        }
        *(loss == FP_ANY_LOSS ? &use->this_run : &use->plain_reader) = fp_map_get(&scopes, use->site, 0) - 1;
        use->plain_reader = FP_MIN(use->plain_reader, use->this_run);
    }
    fp_map_free(&scopes);
}

/* The words that one block writes and another touches. */
static void find_crossing(const struct fp_loaded_launch *loaded, struct fp_wordset *crossing)
{
    struct fp_wordset touched = {.shift = crossing->shift}, shared = touched, written = touched;
    for (const struct fp_block *block = loaded->run.blocks; block < loaded->run.blocks + loaded->run.block_count;
         block++) {
        struct fp_wordset own = {.shift = crossing->shift};
        for (const struct fp_segment *segment = block->segments; segment < block->segments + block->segment_count;
             segment++)
            FP_EACH_GLOBAL_ACCESS (step, loaded, segment) {
                fp_wordset_add_step(&own, segment, step, &loaded->sites[step->site], NULL);
                if (loaded->sites[step->site].traits & FP_WRITES)
                    fp_wordset_add_step(&written, segment, step, &loaded->sites[step->site], NULL);
            }
        fp_wordset_take(&touched, &own, &shared);
    }
    fp_wordset_add_common(crossing, &shared, &written);
    fp_wordset_free(&touched);
    fp_wordset_free(&shared);
    fp_wordset_free(&written);
}

/* A warp's accesses since its last fence, and the fences that stand around them. */
struct stretch {
    FP_VEC(uint32_t) fences;
    bool crosses, has_access;
};

static void follow_warp(const struct fp_loaded_launch *loaded, const struct fp_segment *segment,
                        const struct fp_step *step, const struct fp_wordset *crossing, struct stretch *stretch,
                        struct fp_map *needed)
{
    const struct fp_site *site = &loaded->sites[step->site];
    if (site->op == FP_OP_FENCE) {
        if (stretch->crosses)
            *fp_map_slot(needed, step->site, 0) = 1;
        if (stretch->has_access)
            stretch->fences.count = 0;
        FP_PUSH(stretch->fences) = step->site;
        stretch->crosses = stretch->has_access = false;
    } else if (fp_is_access(step, site)) {
        stretch->has_access = true;
        if (stretch->crosses || step->space != FP_SPACE_GLOBAL || !fp_wordset_lanes(crossing, segment, step, site))
            return;
        stretch->crosses = true;
        FP_EACH (fence, stretch->fences)
            *fp_map_slot(needed, *fence, 0) = 1;
    }
}

/* The rule that needs no order: a fence may keep to its block if no access around it meets another block. */
static void narrow_without_order(const struct fp_loaded_launch *loaded, fp_uses *uses)
{
    struct fp_wordset crossing = {.shift = 0};
    struct fp_map needed = {0};
    find_crossing(loaded, &crossing);
    for (const struct fp_block *block = loaded->run.blocks; block < loaded->run.blocks + loaded->run.block_count;
         block++) {
        struct stretch stretches[FP_MAX_WARPS] = {0};
        for (const struct fp_segment *segment = block->segments; segment < block->segments + block->segment_count;
             segment++)
            for (uint32_t i = 0; i < segment->pattern->step_count; i++)
                follow_warp(loaded, segment, &segment->pattern->steps[i], &crossing,
                            &stretches[segment->pattern->steps[i].warp], &needed);
        for (unsigned warp = 0; warp < FP_MAX_WARPS; warp++)
            free(stretches[warp].fences.at);
    }
    FP_EACH (use, *uses)
        if (loaded->sites[use->site].op == FP_OP_FENCE && !fp_map_get(&needed, use->site, 0))
            use->this_run = use->plain_reader = FP_SCOPE_CTA;
    fp_map_free(&needed);
    fp_wordset_free(&crossing);
}

void fp_speculate(struct fp_prefiltered *prefiltered, fp_uses *uses)
{
    if (!(prefiltered->loaded->contents & FP_HAS_FENCE))
        return;
    if (prefiltered->loaded->run.trace->header.unordered) {
        narrow_without_order(prefiltered->loaded, uses);
        return;
    }
    struct fp_schedule schedule;
    fp_schedule_build(&schedule, fp_prefiltered_whole(prefiltered, NULL), FP_CHECK_STRONG_TOO);
    narrow_greedily(&schedule, uses, FP_ANY_LOSS);
    narrow_greedily(&schedule, uses, FP_LOSS_FOR_PLAIN);
    fp_schedule_free(&schedule);
}
