/* Candidate barriers, beside the lines of the two accesses and between them. */
#include "lib/analysis/repair/edited.h"
#include "lib/analysis/repair/guess.h"

enum { MOST_LINES_BETWEEN = 2 };

/* How many frames, from the outermost, two sites have in common. It leaves each its innermost own frame. */
static uint32_t common_frames(const struct fp_site *a, const struct fp_site *b)
{
    uint32_t common = 0;
    while (common + fp_own_frame(a) + 1 < a->depth && common + fp_own_frame(b) + 1 < b->depth &&
           fp_same_frame(&a->stack[a->depth - 1 - common], &b->stack[b->depth - 1 - common]))
        common++;
    return common;
}

/* In the function where the calls that lead to the two accesses part, and else on the site's own line. */
static void offer_barrier_by(struct fp_guess *guess, enum fp_tier tier, struct fp_edit edit,
                             enum fp_edit_position position, uint32_t index, const struct fp_site *other)
{
    const struct fp_site *site = &guess->sites[index];
    edit.position = position;
    edit.site = index;
    edit.frame = site->depth ? site->depth - 1 - common_frames(site, other) : 0;
    if (position < FP_BEFORE_WRITE)
        fp_offer(guess, tier, edit);
    edit.frame = fp_own_frame(site);
    fp_offer(guess, tier, edit);
}

static uint32_t rank_of(const struct fp_excerpt *excerpt, uint32_t site)
{
    return excerpt->sites.at[fp_map_get(&excerpt->site_numbers, site, 0) - 1].rank;
}

void fp_offer_barriers(struct fp_guess *guess, enum fp_tier tier, enum fp_edit_kind kind, bool may_leave_branch)
{
    const struct fp_access *accesses = guess->race->accesses;
    bool swap = rank_of(guess->excerpt, accesses[0].site) > rank_of(guess->excerpt, accesses[1].site);
    uint32_t upper = accesses[swap].site, lower = accesses[!swap].site;
    const struct fp_site *above = &guess->sites[upper], *below = &guess->sites[lower];
    struct fp_edit edit = {kind, .outside_branch = may_leave_branch};
    if (fp_sites_share_line(above, below) && (above->traits ^ below->traits) & FP_WRITES && !fp_own_frame(above)) {
        offer_barrier_by(guess, tier, edit, FP_BEFORE_WRITE, upper, below);
        offer_barrier_by(guess, tier, edit, FP_AFTER_LINE, upper, below);
        offer_barrier_by(guess, tier, edit, FP_AFTER_WRITE, upper, below);
        return;
    }
    offer_barrier_by(guess, tier, edit, FP_AFTER_LINE, upper, below);
    /* Right after the upper line, one barrier serves all its races with lines further down. */
    unsigned between = 0;
    FP_EACH (site, guess->excerpt->sites)
        if (site->rank > rank_of(guess->excerpt, upper) && site->rank < rank_of(guess->excerpt, lower) &&
            site->site->traits & FP_ACCESS && between++ < MOST_LINES_BETWEEN)
            offer_barrier_by(guess, tier, (struct fp_edit){.kind = kind}, FP_BEFORE_LINE, site->index, above);
    offer_barrier_by(guess, tier, edit, FP_BEFORE_LINE, lower, above);
    offer_barrier_by(guess, tier, edit, FP_AFTER_LINE, lower, above);
    offer_barrier_by(guess, tier, edit, FP_BEFORE_LINE, upper, below);
}

bool fp_one_thread_runs_both(const struct fp_excerpt *excerpt, const struct fp_race *race)
{
    bool *on_line[2], found = false;
    for (int i = 0; i < 2; i++) {
        uint32_t site = race->accesses[i].site;
        const struct fp_site *own = &excerpt->trace->sites.at[site],
                             *other = &excerpt->trace->sites.at[race->accesses[!i].site];
        on_line[i] = fp_sites_on_line(
            excerpt,
            &(struct fp_edit){.site = site, .frame = own->depth ? own->depth - 1 - common_frames(own, other) : 0});
    }
    FP_EACH (block, excerpt->blocks) {
        uint32_t ran[2][FP_MAX_WARPS] = {{0}};
        for (size_t n = block->first; n < block->end && !found; n++) {
            const struct fp_excerpt_record *record = &excerpt->records.at[n];
            for (int i = 0; i < 2; i++)
                ran[i][record->warp] |= on_line[i][record->site] ? record->mask : 0;
            found = ran[0][record->warp] & ran[1][record->warp];
        }
    }
    free(on_line[0]);
    free(on_line[1]);
    return found;
}
