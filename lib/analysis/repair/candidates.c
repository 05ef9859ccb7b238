#include "lib/analysis/repair/candidates.h"

#include "lib/analysis/repair/guess.h"

static void offer_between_operations(struct fp_guess *guess)
{
    const struct fp_trace *trace = guess->excerpt->trace;
    const struct fp_access *accesses = guess->race->accesses;
    uint64_t events[2];
    for (int i = 0; i < 2; i++)
        events[i] =
            accesses[i].site == FP_HOST_COPY ? accesses[i].position : trace->launches.at[accesses[i].launch].event;
    const struct fp_access *later = &accesses[events[1] > events[0]];
    if (later->site != FP_HOST_COPY && trace->launches.at[later->launch].launch->dependent)
        fp_offer_instruction(guess, FP_TIER_NEARBY, fp_edit_at(guess, FP_EDIT_ADD_WAIT, FP_BEFORE_LINE, later->site),
                             (struct fp_site){.op = FP_OP_DEPENDENT_WAIT});
    fp_offer(guess, FP_TIER_NEARBY,
             (struct fp_edit){FP_EDIT_ORDER_STREAMS,
                              .events = {FP_MIN(events[0], events[1]), FP_MAX(events[0], events[1])}});
}

static void offer_within_launch(struct fp_guess *guess)
{
    const struct fp_race *race = guess->race;
    const struct fp_access *accesses = race->accesses;
    const struct fp_launch *launch = guess->excerpt->trace->launches.at[accesses[0].launch].launch;
    bool one_block = accesses[0].block == accesses[1].block, global = race->space == FP_SPACE_GLOBAL;
    /* Blocks that are not in the excerpt may race on global memory too. */
    guess->scope = one_block && (!global || guess->excerpt->has_all_blocks) ? FP_SCOPE_CTA
                   : global                                                 ? FP_SCOPE_GPU
                                                                            : FP_SCOPE_CLUSTER;
    for (int i = 0; i < 2; i++)
        fp_offer_for_access(guess, &accesses[i], &accesses[!i]);
    /* Where a barrier is missing, an atomic that happens to lie between two accesses is no flag. */
    if (!one_block || (race->kind != FP_KIND_MISSING_BARRIER && race->kind != FP_KIND_MISSING_SYNCWARP))
        fp_offer_flags(guess);
    if (race->kind == FP_KIND_LOCK_DISCIPLINE)
        return;
    /* Threads that run one line or the other are likely in the two arms of a branch, which no barrier can stand in. */
    bool may_leave_branch = fp_one_thread_runs_both(guess->excerpt, race);
    fp_offer_barriers(guess, FP_TIER_WARP, FP_EDIT_ADD_WARP_BARRIER, may_leave_branch);
    if (fp_volume(launch->block) > 32)
        fp_offer_barriers(guess, FP_TIER_BLOCK, FP_EDIT_ADD_BLOCK_BARRIER, may_leave_branch);
    if (!one_block)
        fp_offer_barriers(guess, FP_TIER_WIDE, global ? FP_EDIT_ADD_GRID_BARRIER : FP_EDIT_ADD_CLUSTER_BARRIER,
                          may_leave_branch && !global);
}

bool fp_add_candidate_edits(struct fp_candidate_edits *candidates, const struct fp_race *race)
{
    const struct fp_access *accesses = race->accesses;
    struct fp_guess guess = {candidates, candidates->excerpt, race, .sites = candidates->excerpt->trace->sites.at};
    if (accesses[0].site == FP_HOST_COPY || accesses[1].site == FP_HOST_COPY ||
        accesses[0].launch != accesses[1].launch)
        offer_between_operations(&guess);
    else if (!race->same_instruction)
        offer_within_launch(&guess);
    return guess.added;
}

void fp_candidate_edits_free(struct fp_candidate_edits *candidates)
{
    for (enum fp_tier tier = 0; tier < FP_TIERS; tier++)
        free(candidates->tiers[tier].at);
    free(candidates->rejected.at);
}
