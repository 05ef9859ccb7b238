/* Candidates that make a flag carry order: wider scopes, stronger orders and new fences. */
#include "lib/analysis/repair/guess.h"
#include "lib/analysis/schedule/block_set.h"

/* What races is data. A flag in shared memory cannot reach another cluster. */
static bool may_be_flag(const struct fp_guess *guess, const struct fp_excerpt_site *site)
{
    return site->site->traits & FP_STRONG && !site->races && (site->global || guess->scope < FP_SCOPE_GPU);
}

static bool may_signal(const struct fp_guess *guess, const struct fp_excerpt_site *site, const struct fp_site *access)
{
    (void)access;
    enum fp_op op = site->site->op;
    return (may_be_flag(guess, site) && site->site->traits & FP_WRITES) || op == FP_OP_MBARRIER_ARRIVE ||
           op == FP_OP_MBARRIER_ARRIVE_EXPECT || op == FP_OP_CLUSTER_ARRIVE;
}

static bool may_wait(const struct fp_guess *guess, const struct fp_excerpt_site *site, const struct fp_site *access)
{
    (void)access;
    return (may_be_flag(guess, site) && site->site->traits & FP_READS) || site->site->op == FP_OP_MBARRIER_WAIT;
}

static bool is_fence(const struct fp_guess *guess, const struct fp_excerpt_site *site, const struct fp_site *access)
{
    (void)access;
    (void)guess;
    return site->site->op == FP_OP_FENCE && !fp_site_is_restricted(site->site);
}

void fp_offer_widening(struct fp_guess *guess, enum fp_tier tier, uint32_t site)
{
    struct fp_edit edit = fp_edit_at(guess, FP_EDIT_WIDEN_SCOPE, FP_AT_LINE, site);
    enum fp_scope own = fp_sync_scope(&guess->sites[site]);
    edit.scope = guess->sites[site].traits & FP_ON_MBARRIER ? FP_MIN(guess->scope, FP_SCOPE_CLUSTER) : guess->scope;
    if (own != FP_SCOPE_NONE && own < edit.scope)
        fp_offer(guess, tier, edit);
}

/* atomicAdd and its kin take no order, so they get a fence. */
static bool takes_order(const struct fp_site *site)
{
    for (uint32_t i = 0; i < site->depth; i++)
        if (fp_frame_in_toolkit(&site->stack[i]) && strstr(site->stack[i].file, "/cuda/"))
            return site->order >= FP_ORDER_RELAXED;
    return site->order >= FP_ORDER_RELAXED && site->op != FP_OP_ATOMIC && site->op != FP_OP_REDUCE;
}

static void offer_order(struct fp_guess *guess, enum fp_tier tier, uint32_t index, enum fp_order order)
{
    const struct fp_site *site = &guess->sites[index];
    if (site->traits & (order == FP_ORDER_RELEASE ? FP_RELEASES : FP_ACQUIRES))
        return;
    if (takes_order(site) || site->order > FP_ORDER_RELAXED) {
        struct fp_edit edit = fp_edit_at(guess, FP_EDIT_STRENGTHEN_ORDER, FP_AT_LINE, index);
        edit.order = order;
        fp_offer(guess, tier, edit);
    } else {
        fp_offer_instruction(
            guess, tier,
            fp_edit_at(guess, FP_EDIT_ADD_FENCE, order == FP_ORDER_RELEASE ? FP_BEFORE_LINE : FP_AFTER_LINE, index),
            (struct fp_site){.op = FP_OP_FENCE, .order = FP_ORDER_ACQ_REL, .scope = guess->scope});
    }
}

/* Mending what is there comes before adding to it. */
void fp_offer_flags(struct fp_guess *guess)
{
    static const struct {
        fp_site_test *test;
        enum fp_direction direction;
        enum fp_order order; /* NONE: widen it */
    } searches[] = {{is_fence, FP_LATER, FP_ORDER_NONE},      {is_fence, FP_EARLIER, FP_ORDER_NONE},
                    {may_signal, FP_LATER, FP_ORDER_NONE},    {may_wait, FP_EARLIER, FP_ORDER_NONE},
                    {may_signal, FP_LATER, FP_ORDER_RELEASE}, {may_wait, FP_EARLIER, FP_ORDER_ACQUIRE}};
    for (size_t i = 0; i < 2 * FP_COUNT(searches); i++) {
        enum fp_order order = searches[i / 2].order;
        fp_site_list found =
            fp_nearest(guess, &guess->race->accesses[i % 2], searches[i / 2].direction, searches[i / 2].test);
        FP_EACH (site, found)
            order ? offer_order(guess, FP_TIER_NEARBY, *site, order) : fp_offer_widening(guess, FP_TIER_NEARBY, *site);
        free(found.at);
        FP_EACH (site, guess->excerpt->sites) {
            if (order || !searches[i / 2].test(guess, site, NULL) || i % 2)
                continue;
            fp_offer_widening(guess, site->site->op == FP_OP_FENCE ? FP_TIER_NEARBY : FP_TIER_DISTANT, site->index);
        }
    }
    FP_EACH (site, guess->excerpt->sites) {
        if (may_signal(guess, site, NULL))
            offer_order(guess, FP_TIER_DISTANT, site->index, FP_ORDER_RELEASE);
        if (may_wait(guess, site, NULL))
            offer_order(guess, FP_TIER_DISTANT, site->index, FP_ORDER_ACQUIRE);
    }
}
