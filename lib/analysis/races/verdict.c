#include "lib/analysis/races/verdict.h"

static const struct fp_verdict no_finding = {.severity = FP_SEVERITIES};

/* a is the earlier access, and b the visited one. */
struct conflict {
    struct fp_judge *judge;
    const struct fp_access_group *group;
    const struct fp_shadow_access *a, *b;
    const struct fp_action *a_action, *b_action;
    const struct fp_site *a_site, *b_site;
    enum fp_scope scope; /* the narrowest that holds both threads */
    bool same_warp;
};

bool fp_judge_has(struct fp_judge *judge, enum fp_variant variant)
{
    if (judge->replay.hbs[variant])
        return true;
    judge->missing_variants |= 1U << variant;
    judge->replay.stopped = true;
    return false;
}

static bool ordered(const struct conflict *conflict, enum fp_variant variant)
{
    return fp_judge_has(conflict->judge, variant) && fp_precedes(&conflict->judge->replay, variant, conflict->a);
}

bool fp_morally_strong(const struct fp_replay *replay, const struct fp_access_group *group, enum fp_scope scope)
{
    const struct fp_site *a = &replay->block_set->sites[group->site], *b = replay->visit.site;
    return a->traits & b->traits & FP_STRONG && a->size == b->size && group->offset == replay->visit.offset &&
           FP_MIN(a->scope, b->scope) >= scope;
}

static const struct fp_sync_var *visited_sync_var(const struct fp_replay *replay)
{
    const struct fp_action *action = replay->visit.action;
    return fp_sync_var_find(replay->schedule->prepass, replay->visit.address,
                            fp_memory_tag(&replay->block_set->blocks.at[action->block], action->step->space));
}

bool fp_is_synchronization(const struct fp_replay *replay, const struct fp_access_group *group)
{
    if ((fp_is_atomic(&replay->block_set->sites[group->site]) && fp_is_atomic(replay->visit.site)) ||
        replay->block_set->trace->header.unordered)
        return true;
    const struct fp_sync_var *sync_var = visited_sync_var(replay);
    return sync_var && (sync_var->spun || sync_var->lock);
}

bool fp_is_publication(const struct fp_replay *replay, const struct fp_access_group *group)
{
    return (group->publishes && replay->visit.site->traits & FP_READS) ||
           (replay->visit.publishes && replay->block_set->sites[group->site].traits & FP_READS);
}

static enum fp_kind cause(const struct conflict *c)
{
    const struct fp_replay *replay = &c->judge->replay;
    bool a_atomic = fp_is_atomic(c->a_site), b_atomic = fp_is_atomic(c->b_site);
    if (replay->block_set->between)
        return FP_KIND_CROSS_STREAM;
    if ((c->a_site->traits | c->b_site->traits) & FP_ASYNC)
        return FP_KIND_ASYNC_WAIT;
    if (a_atomic && b_atomic && c->a_site->size == c->b_site->size)
        return FP_KIND_ATOMIC_SCOPE;
    if (ordered(c, FP_WIDE) || (c->b_site->traits & FP_STRONG && ordered(c, FP_WIDE_LENIENT)))
        return FP_KIND_FENCE_SCOPE;
    if (replay->block_set->trace->header.unordered &&
        fp_might_be_ordered(&c->judge->possible_order, c->a_action, c->b_action, FP_SCOPE_CTA))
        return FP_KIND_FENCE_SCOPE;
    if ((c->a->locks || c->b->locks) && fp_common_cover(&replay->held, c->a->locks, c->b->locks) < 0)
        return FP_KIND_LOCK_DISCIPLINE;
    if (a_atomic || b_atomic)
        return FP_KIND_MIXED_ATOMIC;
    if (ordered(c, FP_FENCED))
        return FP_KIND_MISSING_FENCE;
    if (c->scope > FP_SCOPE_CTA)
        return FP_KIND_UNSYNCHRONIZED;
    return c->same_warp ? FP_KIND_MISSING_SYNCWARP : FP_KIND_MISSING_BARRIER;
}

static bool only_by_lock_luck(const struct conflict *c)
{
    const struct fp_replay *replay = &c->judge->replay;
    if ((!c->a->locks && !c->b->locks) ||
        fp_common_cover(&replay->held, c->a->locks, c->b->locks) >= (int)FP_MIN(c->scope, FP_SCOPE_GPU))
        return false;
    const struct fp_sync_var *sync_var = visited_sync_var(replay);
    return !(sync_var && sync_var->lock) && !ordered(c, FP_LOCKLESS);
}

static struct fp_verdict judge_ordered(const struct conflict *c, bool strictly, bool morally_strong)
{
    const struct fp_replay *replay = &c->judge->replay;
    if (strictly && c->b_site->order == FP_ORDER_READONLY && !replay->block_set->between)
        return (struct fp_verdict){FP_WARNING, FP_KIND_STALE_READONLY, false};
    if (fp_crosses_proxies(replay, c->group) && !replay->block_set->between &&
        !ordered(c, fp_proxy_variant(c->b_action)))
        return (struct fp_verdict){FP_ERROR, FP_KIND_MISSING_PROXY_FENCE, false};
    if (only_by_lock_luck(c))
        return (struct fp_verdict){FP_WARNING, FP_KIND_LOCK_DISCIPLINE, false};
    return strictly || morally_strong ? no_finding : (struct fp_verdict){FP_NOTE, FP_KIND_MISSING_FENCE, false};
}

static struct fp_verdict judge_volatile(const struct conflict *c)
{
    const struct fp_replay *replay = &c->judge->replay;
    uint64_t a_value, b_value;
    bool same_store = c->a_site->op == FP_OP_STORE && c->b_site->op == FP_OP_STORE &&
                      fp_stored_value(replay->schedule, c->a, &a_value) &&
                      fp_stored_value(replay->schedule, c->b, &b_value) && a_value == b_value;
    return same_store || fp_is_publication(replay, c->group) ? no_finding
                                                             : (struct fp_verdict){FP_WARNING, cause(c), true};
}

static bool in_toolkit(const struct fp_site *site)
{
    return site->depth && fp_frame_in_toolkit(site->stack);
}

/* Whether something that the trace does not show could order them. */
static bool is_undecided(const struct conflict *c)
{
    const struct fp_block_set *block_set = c->judge->replay.block_set;
    if (c->a->time == c->b->time)
        return false;
    if (!block_set->trace->header.unordered)
        return block_set->contents & FP_HAS_OPAQUE_SYNC;
    return block_set->between || fp_might_be_ordered(&c->judge->possible_order, c->a_action, c->b_action, c->scope);
}

static struct fp_verdict judge_unordered(const struct conflict *c)
{
    if (c->a->time == c->b->time && c->b_site->op == FP_OP_STORE) {
        enum fp_agree agree = c->b_action->step->agree;
        return agree == FP_AGREE_YES
                   ? no_finding
                   : (struct fp_verdict){agree == FP_AGREE_NO ? FP_WARNING : FP_NOTE, cause(c), false};
    }
    if (ordered(c, FP_LOCKSTEP))
        return (struct fp_verdict){in_toolkit(c->a_site) && in_toolkit(c->b_site) ? FP_NOTE : FP_WARNING,
                                   FP_KIND_MISSING_SYNCWARP, false};
    return (struct fp_verdict){c->a->time == c->b->time ? FP_NOTE : FP_ERROR, cause(c), false};
}

struct fp_verdict fp_judge_conflict(struct fp_judge *judge, const struct fp_access_group *group,
                                    const struct fp_shadow_access *earlier)
{
    const struct fp_replay *replay = &judge->replay;
    struct conflict c = {.judge = judge,
                         .group = group,
                         .a = earlier,
                         .b = &replay->visit.access,
                         .a_action = fp_action_at(replay->schedule, earlier->time),
                         .b_action = replay->visit.action,
                         .a_site = &replay->block_set->sites[group->site],
                         .b_site = replay->visit.site};
    c.scope = fp_scope_between(replay->block_set, c.a_action->block, c.b_action->block);
    c.same_warp = c.scope == FP_SCOPE_CTA && c.a_action->step->warp == c.b_action->step->warp;
    /* SASS does not show a converged __syncwarp. */
    if (c.same_warp && c.a->lane != c.b->lane && replay->block_set->trace->header.unordered && !judge->check_lanes)
        return no_finding;
    bool morally_strong = fp_morally_strong(replay, group, c.scope);
    if (morally_strong && fp_is_synchronization(replay, group))
        return no_finding;
    bool strictly = ordered(&c, FP_STRICT);
    if (strictly || (c.b_site->traits & FP_STRONG && ordered(&c, FP_LENIENT)))
        return judge_ordered(&c, strictly, morally_strong);
    struct fp_verdict verdict = morally_strong ? judge_volatile(&c) : judge_unordered(&c);
    return verdict.severity != FP_SEVERITIES && is_undecided(&c)
               ? (struct fp_verdict){FP_NOTE, FP_KIND_UNDECIDED, false}
               : verdict;
}
