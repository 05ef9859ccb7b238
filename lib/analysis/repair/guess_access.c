/* Candidates that follow from what kind of access races: waits for asynchronous work, proxy fences and the like. */
#include "lib/analysis/repair/guess.h"

struct group_ops {
    enum fp_op commit, wait; /* `commit` is EXIT where there is none */
};

static struct group_ops group_ops_of(const struct fp_site *access)
{
    switch (access->op) {
    case FP_OP_COPY_READ:
    case FP_OP_COPY_WRITE:
        return (struct group_ops){FP_OP_COPY_COMMIT, FP_OP_COPY_WAIT};
    case FP_OP_WGMMA_READ:
        return (struct group_ops){FP_OP_WGMMA_COMMIT, FP_OP_WGMMA_WAIT};
    case FP_OP_TMEM_READ:
    case FP_OP_TMEM_WRITE:
        return (struct group_ops){FP_OP_EXIT, FP_OP_TMEM_WAIT};
    default:
        return (struct group_ops){FP_OP_BULK_COMMIT, FP_OP_BULK_WAIT};
    }
}

static bool commits(const struct fp_guess *guess, const struct fp_excerpt_site *site, const struct fp_site *access)
{
    (void)guess;
    return site->site->op == group_ops_of(access).commit && site->site->op != FP_OP_EXIT;
}

static bool waits_for_groups(const struct fp_guess *guess, const struct fp_excerpt_site *site,
                             const struct fp_site *access)
{
    (void)guess;
    return site->site->op == group_ops_of(access).wait && site->site->traits & FP_GROUP_WAIT;
}

static void offer_longer_wait(struct fp_guess *guess, uint32_t index)
{
    const struct fp_site *wait = &guess->sites[index];
    if (wait->modifiers & FP_MOD_READS)
        fp_offer(guess, FP_TIER_NEARBY, fp_edit_at(guess, FP_EDIT_WAIT_FOR_WRITES, FP_AT_LINE, index));
    struct fp_edit edit = fp_edit_at(guess, FP_EDIT_WAIT_FOR_MORE, FP_AT_LINE, index);
    for (int none_left = 0; wait->pending && none_left < 2; none_left++) {
        edit.pending = none_left ? 0 : wait->pending - 1;
        fp_offer(guess, FP_TIER_NEARBY, edit);
    }
}

static void offer_waits(struct fp_guess *guess, const struct fp_access *access)
{
    const struct fp_site *site = &guess->sites[access->site];
    struct group_ops ops = group_ops_of(site);
    fp_site_list waits = fp_nearest(guess, access, FP_LATER, waits_for_groups),
                 found = fp_nearest(guess, access, FP_LATER, commits);
    FP_EACH (wait, waits)
        offer_longer_wait(guess, *wait);
    /* A bulk copy into shared memory completes on an mbarrier, not in a group. */
    bool in_group = ops.wait != FP_OP_BULK_WAIT || found.count || waits.count;
    if (in_group && !found.count) {
        FP_PUSH(found) = access->site;
        if (ops.commit != FP_OP_EXIT)
            fp_offer_instruction(guess, FP_TIER_NEARBY,
                                 fp_edit_at(guess, FP_EDIT_ADD_COMMIT, FP_AFTER_LINE, access->site),
                                 (struct fp_site){.op = ops.commit});
    }
    bool reads_only = site->op == FP_OP_BULK_READ || site->op == FP_OP_TMEM_READ;
    FP_EACH (commit, found)
        fp_offer_instruction(guess, FP_TIER_NEARBY, fp_edit_at(guess, FP_EDIT_ADD_WAIT, FP_AFTER_LINE, *commit),
                             (struct fp_site){.op = ops.wait, .modifiers = reads_only ? FP_MOD_READS : 0});
    free(waits.at);
    free(found.at);
}

static void offer_proxy_fences(struct fp_guess *guess, uint32_t ordinary, uint32_t in_proxy)
{
    bool of_map = guess->sites[in_proxy].modifiers & FP_MOD_TENSORMAP;
    struct fp_site fence = {.op = FP_OP_PROXY_FENCE,
                            .scope = of_map ? FP_SCOPE_GPU : FP_SCOPE_NONE,
                            .modifiers = of_map                                  ? FP_MOD_TENSORMAP
                                         : guess->race->space == FP_SPACE_GLOBAL ? FP_MOD_GLOBAL
                                                                                 : FP_MOD_SHARED};
    fence.order = of_map ? FP_ORDER_RELEASE : FP_ORDER_NONE;
    fp_offer_instruction(guess, FP_TIER_NEARBY, fp_edit_at(guess, FP_EDIT_ADD_PROXY_FENCE, FP_AFTER_LINE, ordinary),
                         fence);
    fence.order = of_map ? FP_ORDER_ACQUIRE : FP_ORDER_NONE;
    fp_offer_instruction(guess, FP_TIER_NEARBY, fp_edit_at(guess, FP_EDIT_ADD_PROXY_FENCE, FP_BEFORE_LINE, in_proxy),
                         fence);
}

static bool waits_on_mbarrier(const struct fp_guess *guess, const struct fp_excerpt_site *site,
                              const struct fp_site *access)
{
    (void)access;
    (void)guess;
    return site->site->op == FP_OP_MBARRIER_WAIT;
}

/* A wait is nearly always in a helper, whose caller gives the parity. */
static void offer_parities(struct fp_guess *guess, const struct fp_access *access)
{
    fp_site_list waits = fp_nearest(guess, access, FP_EARLIER, waits_on_mbarrier);
    FP_EACH (wait, waits) {
        struct fp_edit edit = fp_edit_at(guess, FP_EDIT_FIX_PARITY, FP_AT_LINE, *wait);
        edit.frame += !edit.frame && guess->sites[*wait].depth > 1;
        fp_offer(guess, FP_TIER_NEARBY, edit);
    }
    free(waits.at);
}

void fp_offer_for_access(struct fp_guess *guess, const struct fp_access *access, const struct fp_access *other)
{
    const struct fp_site *site = &guess->sites[access->site];
    if (site->order == FP_ORDER_READONLY && !(site->modifiers & FP_MOD_CONSTANT))
        fp_offer(guess, FP_TIER_NEARBY, fp_edit_at(guess, FP_EDIT_LOAD_NORMALLY, FP_AT_LINE, access->site));
    if (guess->race->kind == FP_KIND_ATOMIC_SCOPE)
        fp_offer_widening(guess, FP_TIER_NEARBY, access->site);
    offer_parities(guess, access);
    if (site->traits & FP_ASYNC && site->op != FP_OP_MMA_READ && site->op != FP_OP_MMA_WRITE)
        offer_waits(guess, access);
    if ((site->traits & FP_ASYNC_PROXY || site->modifiers & FP_MOD_TENSORMAP) &&
        !(guess->sites[other->site].traits & FP_ASYNC))
        offer_proxy_fences(guess, other->site, access->site);
}
