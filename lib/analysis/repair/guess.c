#include "lib/analysis/repair/guess.h"

#include "lib/analysis/repair/edited.h"

enum { MOST_IN_A_TIER = 24 };

uint32_t fp_own_frame(const struct fp_site *site)
{
    return site->depth ? (uint32_t)(fp_site_frame(site) - site->stack) : 0;
}

static bool has_edit(const struct fp_guess *guess, const fp_edits *edits, struct fp_edit edit)
{
    const struct fp_site *site = &guess->sites[edit.site];
    uint32_t frame = edit.frame;
    FP_EACH (other, *edits) {
        edit.site = other->site;
        edit.frame = other->frame;
        edit.outside_branch = other->outside_branch;
        if (memcmp(&edit, other, sizeof edit) != 0)
            continue;
        const struct fp_site *known = &guess->sites[other->site];
        if (edit.kind == FP_EDIT_ORDER_STREAMS || site == known ||
            (site->depth && known->depth && fp_same_frame(&site->stack[frame], &known->stack[other->frame])))
            return true;
    }
    return false;
}

static bool is_possible(const struct fp_guess *guess, const struct fp_edit *edit)
{
    if (edit->kind < FP_EDIT_FIX_PARITY || edit->kind == FP_EDIT_ORDER_STREAMS)
        return true;
    struct fp_edited edited;
    bool possible = fp_apply_edits(guess->excerpt, edit, 1, &edited);
    fp_edited_free(&edited);
    guess->candidates->tried++;
    return possible;
}

/* A barrier that can stand right beside its line comes before those that must stand outside a branch. */
void fp_offer(struct fp_guess *guess, enum fp_tier tier, struct fp_edit edit)
{
    struct fp_candidate_edits *candidates = guess->candidates;
    fp_edits *edits = &candidates->tiers[tier];
    if (edits->count == MOST_IN_A_TIER || has_edit(guess, &candidates->rejected, edit))
        return;
    for (enum fp_tier other = 0; other < FP_TIERS; other++)
        if (has_edit(guess, &candidates->tiers[other], edit))
            return;
    bool may_leave_branch = edit.outside_branch;
    edit.outside_branch = false;
    if (!is_possible(guess, &edit)) {
        edit.outside_branch = true;
        if (!may_leave_branch || !is_possible(guess, &edit)) {
            FP_PUSH(candidates->rejected) = edit;
            return;
        }
    }
    FP_PUSH(*edits) = edit;
    for (size_t i = edits->count - 1; i && edits->at[i - 1].outside_branch > edit.outside_branch; i--) {
        edits->at[i] = edits->at[i - 1];
        edits->at[i - 1] = edit;
    }
    guess->added = true;
}

struct fp_edit fp_edit_at(const struct fp_guess *guess, enum fp_edit_kind kind, enum fp_edit_position position,
                          uint32_t site)
{
    return (struct fp_edit){kind, position, site, fp_own_frame(&guess->sites[site]),
                            .op = position == FP_AT_LINE ? guess->sites[site].op : FP_OP_LOAD};
}

void fp_offer_instruction(struct fp_guess *guess, enum fp_tier tier, struct fp_edit edit, struct fp_site added)
{
    edit.op = added.op;
    edit.order = added.order;
    edit.scope = added.scope;
    edit.modifiers = added.modifiers;
    fp_offer(guess, tier, edit);
}

static void list_once(fp_site_list *list, uint32_t site)
{
    FP_EACH (listed, *list)
        if (*listed == site)
            return;
    if (list->count < MOST_IN_A_TIER)
        FP_PUSH(*list) = site;
}

static fp_site_list nearest_in(const struct fp_guess *guess, const struct fp_access *access,
                               enum fp_direction direction, fp_site_test *test, bool any_warp)
{
    const struct fp_excerpt *excerpt = guess->excerpt;
    fp_site_list found = {0};
    FP_EACH (block, excerpt->blocks) {
        bool looking = false,
             is_own = block->index == access->block && excerpt->runs.at[block->run].index == access->launch;
        for (size_t n = block->first; is_own && n < block->end; n++) {
            const struct fp_excerpt_record *record =
                &excerpt->records.at[direction == FP_LATER ? n : block->end - 1 - (n - block->first)];
            const struct fp_excerpt_site *site = &excerpt->sites.at[record->site];
            if (!any_warp && record->warp != access->thread / 32)
                continue;
            if (looking && test(guess, site, &guess->sites[access->site])) {
                list_once(&found, site->index);
                looking = false;
            }
            looking |= site->index == access->site;
        }
    }
    return found;
}

/* If its own warp ran none, another of the block may have done so for it. */
fp_site_list fp_nearest(const struct fp_guess *guess, const struct fp_access *access, enum fp_direction direction,
                        fp_site_test *test)
{
    fp_site_list found = nearest_in(guess, access, direction, test, false);
    return found.count ? found : nearest_in(guess, access, direction, test, true);
}
