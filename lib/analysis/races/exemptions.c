#include "lib/analysis/races/exemptions.h"

const struct fp_sync_var *fp_visited_sync_var(const struct fp_replay *replay)
{
    const struct fp_action *action = replay->visit.action;
    return fp_sync_var_find(replay->schedule->prepass, replay->visit.address,
                            fp_memory_tag(&replay->block_set->blocks.at[action->block], action->step->space));
}

static bool is_atomic_or_reduction(const struct fp_site *site)
{
    return fp_is_atomic(site) || fp_is_async_reduction(site);
}

bool fp_morally_strong(const struct fp_replay *replay, const struct fp_access_group *group, enum fp_scope scope)
{
    const struct fp_site *a = &replay->block_set->sites[group->site], *b = replay->visit.site;
    if (a->size != b->size || FP_MIN(a->scope, b->scope) < scope)
        return false;
    if (a->traits & b->traits & FP_STRONG)
        return group->offset == replay->visit.offset;
    return is_atomic_or_reduction(a) && is_atomic_or_reduction(b);
}

bool fp_is_synchronization(const struct fp_replay *replay, const struct fp_access_group *group)
{
    if ((is_atomic_or_reduction(&replay->block_set->sites[group->site]) &&
         is_atomic_or_reduction(replay->visit.site)) ||
        replay->block_set->trace->header.unordered)
        return true;
    const struct fp_sync_var *sync_var = fp_visited_sync_var(replay);
    return sync_var && (sync_var->spun || sync_var->lock);
}

bool fp_is_publication(const struct fp_replay *replay, const struct fp_access_group *group)
{
    return (group->publishes && replay->visit.site->traits & FP_READS) ||
           (replay->visit.publishes && replay->block_set->sites[group->site].traits & FP_READS);
}

static const struct fp_site *site_of(const struct fp_replay *replay, const struct fp_shadow_access *access)
{
    return &replay->block_set->sites[fp_action_at(replay->schedule, access->time)->step->site];
}

bool fp_store_one_value(const struct fp_replay *replay, const struct fp_shadow_access *earlier)
{
    uint64_t values[2];
    return replay->visit.site->op == FP_OP_STORE && site_of(replay, earlier)->op == FP_OP_STORE &&
           fp_stored_value(replay->schedule, earlier, &values[0]) &&
           fp_stored_value(replay->schedule, &replay->visit.access, &values[1]) && values[0] == values[1];
}

bool fp_are_copies_of_one_warp(const struct fp_replay *replay, const struct fp_shadow_access *earlier)
{
    const struct fp_action *action = fp_action_at(replay->schedule, earlier->time), *visited = replay->visit.action;
    return replay->visit.site->op == FP_OP_BULK_WRITE && action->step->site == visited->step->site &&
           action->block == visited->block && action->step->warp == visited->step->warp &&
           earlier->lane != replay->visit.access.lane;
}

static bool in_tensor_pipeline(const struct fp_site *site)
{
    return site->op == FP_OP_MMA_READ || site->op == FP_OP_MMA_WRITE;
}

bool fp_ordered_by_hardware(struct fp_replay *replay, const struct fp_shadow_access *earlier, bool earlier_writes)
{
    const struct fp_site *a = site_of(replay, earlier), *b = replay->visit.site;
    const struct fp_action *action = fp_action_at(replay->schedule, earlier->time), *visited = replay->visit.action;
    bool same_warp = action->block == visited->block && action->step->warp == visited->step->warp;
    if (replay->block_set->dependent && !earlier_writes)
        return fp_position(action->segment, action->step) < replay->block_set->late_reads[action->block];
    if (in_tensor_pipeline(a) && in_tensor_pipeline(b)) {
        struct fp_hb *hb = replay->hbs[FP_STRICT];
        unsigned lane = replay->visit.access.lane;
        return (same_warp && earlier->lane == lane) ||
               fp_hb_knows_issue(hb, fp_hb_clock(hb, lane), earlier->time, earlier->lane);
    }
    /* What a warp stores to tensor memory where it has just loaded is made from that load, through its registers. */
    return same_warp && ((a->op == FP_OP_TMEM_READ && b->op == FP_OP_TMEM_WRITE) ||
                         (a->modifiers & FP_MOD_COLLECTIVE && !(a->traits & FP_ASYNC) &&
                          !(b->traits & FP_ASYNC_PROXY) && !(b->modifiers & FP_MOD_TENSORMAP)));
}

bool fp_needs_no_scope(const struct fp_replay *replay, const struct fp_access_group *group)
{
    const struct fp_action *action = replay->visit.action;
    return replay->visit.site->traits & FP_ASYNC && action->step->space == FP_SPACE_SHARED &&
           (!group->writes || replay->block_set->sites[group->site].traits & FP_ASYNC) &&
           fp_volume(replay->block_set->blocks.at[action->block].loaded->run.launch->cluster) > 1;
}
