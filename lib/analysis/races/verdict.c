#include "lib/analysis/races/verdict.h"

#include "lib/analysis/races/exemptions.h"

static const struct fp_verdict no_finding = {.severity = FP_SEVERITIES};
static const struct fp_verdict undecided = {.severity = FP_NOTE, .kind = FP_KIND_UNDECIDED};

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
    judge->missing_variants |= 1U << variant | (variant == FP_PROXY_MAP ? 1U << FP_PROXY_MAP_RELEASED : 0) |
                               (variant == FP_WIDE_PROXY_SHARED ? 1U << FP_WIDE : 0);
    judge->replay.stopped = true;
    return false;
}

static bool ordered(const struct conflict *conflict, enum fp_variant variant)
{
    return fp_judge_has(conflict->judge, variant) && fp_precedes(&conflict->judge->replay, variant, conflict->a);
}

/* The table of kinds in docs/model.md, in its order. */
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
    if (ordered(c, FP_FENCED))
        return FP_KIND_MISSING_FENCE;
    if (a_atomic || b_atomic)
        return FP_KIND_MIXED_ATOMIC;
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
    const struct fp_sync_var *sync_var = fp_visited_sync_var(replay);
    return !(sync_var && sync_var->lock) && !ordered(c, FP_LOCKLESS);
}

static bool is_unfinished(const struct conflict *c, const struct fp_action *action)
{
    return !fp_launch_finished(c->judge->replay.block_set->blocks.at[action->block].loaded);
}

/* A critical section is known by its end, so a launch that stops early may leave one unknown. */
static bool may_hold_lock(const struct conflict *c, const struct fp_action *action)
{
    return is_unfinished(c, action) && c->judge->replay.schedule->prepass->blocks[action->block].ends_holding;
}

/* The variant that must order the visited access after the group's too, because it is in another proxy. Its `worst` is
 * FP_SEVERITIES if there is none. */
static struct fp_search proxy_search(const struct fp_replay *replay, const struct fp_access_group *group)
{
    const struct fp_site *site = replay->visit.site;
    bool shared = replay->visit.action->step->space == FP_SPACE_SHARED;
    struct fp_search none = {.worst = FP_SEVERITIES};
    if (!(site->traits & FP_ASYNC_PROXY || site->modifiers & FP_MOD_TENSORMAP) || replay->block_set->between ||
        replay->block_set->sites[group->site].traits & FP_ASYNC_PROXY)
        return none;
    if (site->modifiers & FP_MOD_TENSORMAP)
        return (struct fp_search){FP_PROXY_MAP, FP_ERROR};
    /* Libraries feed wgmma from cp.async with no fence. */
    if (replay->block_set->sites[group->site].traits & FP_ASYNC)
        return none;
    /* Triton reads the result of tcgen05.alloc and then reuses its bytes for a tile. */
    if (replay->block_set->sites[group->site].modifiers & FP_MOD_COLUMNS)
        return (struct fp_search){FP_PROXY_SHARED, FP_NOTE};
    if (group->writes)
        return (struct fp_search){shared ? FP_PROXY_SHARED : FP_PROXY_GLOBAL, FP_ERROR};
    /* A global read cannot be overtaken in the same way: what a copy stores was made from it first. */
    return shared ? (struct fp_search){FP_PROXY_SHARED, FP_WARNING} : none;
}

/* For accesses that are ordered. Where their scopes do not matter, neither do those on the path with the fence. */
static struct fp_verdict judge_proxies(const struct conflict *c)
{
    const struct fp_replay *replay = &c->judge->replay;
    struct fp_search proxy = proxy_search(replay, c->group);
    if (proxy.worst == FP_SEVERITIES || ordered(c, proxy.variant) ||
        (fp_needs_no_scope(replay, c->group) && ordered(c, FP_WIDE_PROXY_SHARED)))
        return no_finding;
    return (struct fp_verdict){proxy.worst, FP_KIND_MISSING_PROXY_FENCE, false};
}

/* Of a morally strong pair: it would be no finding even with no order. */
static bool is_flag_use(const struct conflict *c)
{
    const struct fp_replay *replay = &c->judge->replay;
    return fp_store_one_value(replay, c->a) || fp_is_publication(replay, c->group) ||
           fp_under_one_seqlock(&c->judge->seqlocks, replay->schedule, c->a, c->b, c->scope);
}

static struct fp_verdict judge_ordered(const struct conflict *c, bool strictly, bool morally_strong)
{
    const struct fp_replay *replay = &c->judge->replay;
    if (strictly && c->b_site->order == FP_ORDER_READONLY && !replay->block_set->between)
        return (struct fp_verdict){FP_WARNING, FP_KIND_STALE_READONLY, false};
    struct fp_verdict of_proxies = judge_proxies(c);
    if (of_proxies.severity != FP_SEVERITIES)
        return of_proxies;
    if (only_by_lock_luck(c) && !(morally_strong && is_flag_use(c)))
        return may_hold_lock(c, c->a_action) || may_hold_lock(c, c->b_action)
                   ? undecided
                   : (struct fp_verdict){FP_WARNING, FP_KIND_LOCK_DISCIPLINE, false};
    return strictly || morally_strong ? no_finding : (struct fp_verdict){FP_NOTE, FP_KIND_MISSING_FENCE, false};
}

static struct fp_verdict judge_volatile(const struct conflict *c)
{
    if (is_flag_use(c))
        return no_finding;
    /* Later records could have shown that the address is a flag or a lock. */
    if (is_unfinished(c, c->a_action) || is_unfinished(c, c->b_action))
        return undecided;
    return (struct fp_verdict){FP_WARNING, cause(c), true};
}

static bool in_toolkit(const struct fp_site *site)
{
    return site->depth && fp_frame_in_toolkit(site->stack);
}

/* SASS does not show a converged __syncwarp. */
static bool needs_hidden_syncwarp(const struct conflict *c)
{
    return c->same_warp && c->a->lane != c->b->lane && c->judge->replay.block_set->trace->header.unordered &&
           !c->judge->check_lanes;
}

/* Whether something that the trace does not show could order them. */
static bool is_undecided(const struct conflict *c)
{
    const struct fp_block_set *block_set = c->judge->replay.block_set;
    if (c->a->time == c->b->time)
        return false;
    if (!block_set->trace->header.unordered)
        return block_set->contents & FP_HAS_OPAQUE_SYNC;
    if (needs_hidden_syncwarp(c))
        return true;
    return block_set->between || fp_might_be_ordered(&c->judge->possible_order, c->a_action, c->b_action, c->scope);
}

/* Two lanes of one instruction. */
static struct fp_verdict judge_lanes(const struct conflict *c)
{
    enum fp_agree agree = c->b_site->op == FP_OP_STORE ? c->b_action->step->agree : FP_AGREE_UNKNOWN;
    if (agree == FP_AGREE_YES || needs_hidden_syncwarp(c))
        return no_finding;
    bool differ = agree == FP_AGREE_NO || c->b_site->traits & FP_ASYNC;
    return (struct fp_verdict){differ ? FP_WARNING : FP_NOTE, cause(c), false};
}

static struct fp_verdict judge_unordered(const struct conflict *c)
{
    if (c->a->time == c->b->time || fp_are_copies_of_one_warp(&c->judge->replay, c->a))
        return judge_lanes(c);
    bool waits_for_warp = c->same_warp && c->b_site->modifiers & FP_MOD_COLLECTIVE &&
                          !((c->a_site->traits | c->b_site->traits) & FP_ASYNC);
    if (waits_for_warp || ordered(c, FP_LOCKSTEP))
        return (struct fp_verdict){in_toolkit(c->a_site) && in_toolkit(c->b_site) ? FP_NOTE : FP_WARNING,
                                   FP_KIND_MISSING_SYNCWARP, false};
    return (struct fp_verdict){FP_ERROR, cause(c), false};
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
    bool morally_strong = fp_morally_strong(replay, group, c.scope);
    if ((morally_strong && fp_is_synchronization(replay, group)) ||
        fp_ordered_by_hardware(&judge->replay, earlier, group->writes))
        return no_finding;
    bool strictly = ordered(&c, FP_STRICT);
    if (strictly || (c.b_site->traits & FP_STRONG && ordered(&c, FP_LENIENT)))
        return judge_ordered(&c, strictly, morally_strong);
    if (fp_needs_no_scope(replay, group) && ordered(&c, FP_WIDE))
        return judge_proxies(&c);
    struct fp_verdict verdict = morally_strong ? judge_volatile(&c) : judge_unordered(&c);
    return verdict.severity != FP_SEVERITIES && is_undecided(&c) ? undecided : verdict;
}

static bool lock_rule_applies(const struct fp_replay *replay, const struct fp_access_group *group, enum fp_scope scope)
{
    const struct fp_held_lock *guard = fp_held_lock(&replay->held, replay->visit.access.locks, group->guard_sync_var);
    bool guarded = guard && FP_MIN(guard->cover, group->guard_cover) >= FP_MIN(scope, FP_SCOPE_GPU);
    return (group->locked || replay->visit.access.locks) && !guarded;
}

static bool all_store_one_value(const struct fp_replay *replay, const struct fp_access_group *group)
{
    const struct fp_shadow_access *any =
        group->one_value && replay->visit.site->op == FP_OP_STORE ? fp_newest_foreign(replay, group) : NULL;
    return any && fp_store_one_value(replay, any);
}

unsigned fp_searches_for(struct fp_judge *judge, const struct fp_access_group *group,
                         struct fp_search searches[FP_MAX_SEARCHES])
{
    const struct fp_replay *replay = &judge->replay;
    enum fp_scope scope = fp_group_scope(replay, group);
    bool morally_strong = fp_morally_strong(replay, group, scope);
    if (morally_strong && fp_is_synchronization(replay, group))
        return 0;
    unsigned count = 0;
    bool lenient = replay->visit.site->traits & FP_STRONG && replay->hbs[FP_LENIENT];
    /* Like the lenient variant, the wide one is replayed only once a conflict has been found without it. */
    bool wide = replay->hbs[FP_WIDE] && fp_needs_no_scope(replay, group);
    if (!morally_strong || !(fp_is_publication(replay, group) || all_store_one_value(replay, group)))
        searches[count++] = (struct fp_search){lenient ? FP_LENIENT
                                               : wide  ? FP_WIDE
                                                       : FP_STRICT,
                                               morally_strong ? FP_WARNING : FP_ERROR};
    searches[count] = proxy_search(replay, group);
    count += searches[count].worst != FP_SEVERITIES;
    if (lock_rule_applies(replay, group, scope))
        searches[count++] = (struct fp_search){FP_LOCKLESS, FP_WARNING};
    if (lenient && !morally_strong && replay->hbs[FP_LENIENT] != replay->hbs[FP_STRICT])
        searches[count++] = (struct fp_search){FP_STRICT, FP_NOTE};
    return count;
}
