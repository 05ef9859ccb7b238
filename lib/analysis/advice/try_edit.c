/* Tries an edit of the scopes: replays the schedule under the real rules and the edited ones side by side, and looks
 * for a conflict that only the real rules order. */
#include "lib/analysis/races/exemptions.h"
#include "lib/analysis/races/races.h"
#include "lib/analysis/shadow/replay.h"

/* The unordered pairs on a hot counter grow with the square of its threads. */
enum { PAIRS_ALLOWED = 1 << 22, PAIRS_FOR_EACH_ACCESS = 16 };

struct edit {
    struct fp_replay replay;
    enum fp_loss loss;
    enum fp_variant variant;
    uint64_t pairs_allowed;
    uint32_t *starts; /* by cluster: the time from which the rules may change what its threads know, or 0 */
};

/* Whether the rules change the action, or it may bring order from another cluster. */
static bool may_differ(const struct fp_schedule *schedule, const struct fp_variant_rules *rules,
                       const struct fp_action *action)
{
    const struct fp_step *step = action->step;
    const struct fp_site *site = &schedule->block_set->sites[step->site];
    if (rules->scopes && fp_map_get(rules->scopes, step->site, 0))
        return true;
    if (!fp_is_strong_in(schedule->block_set, step, site))
        return false;
    bool differs = rules->bare_reads || (rules->bare_writes && fp_map_get(rules->bare_writes, step->site, 0));
    const struct fp_prepass *prepass = schedule->prepass;
    const struct fp_access_facts *facts = fp_facts_of(prepass, action->block, action->segment, step);
    FP_EACH_LANE (lane, differs ? 0 : step->mask)
        differs |= prepass->sync_vars.at[fp_sync_var_at(prepass, action->block, facts, step->mask, lane)].spread >
                   FP_SCOPE_CLUSTER;
    return differs;
}

static uint32_t *find_starts(const struct fp_schedule *schedule, const struct fp_variant_rules *rules)
{
    uint32_t *starts = FP_NEW(starts, schedule->block_set->cluster_count);
    for (uint32_t time = 1; time <= schedule->actions.count; time++) {
        const struct fp_action *action = fp_action_at(schedule, time);
        uint32_t *start = &starts[schedule->block_set->blocks.at[action->block].cluster];
        if (!*start && may_differ(schedule, rules, action))
            *start = time;
    }
    return starts;
}

static bool is_lost(void *context, const struct fp_shadow_access *earlier)
{
    struct edit *edit = context;
    struct fp_replay *replay = &edit->replay;
    bool forgiven = edit->loss == FP_LOSS_FOR_PLAIN && replay->visit.site->traits & FP_STRONG &&
                    fp_action_at(replay->schedule, earlier->time)->block != replay->visit.action->block;
    replay->stopped |= !edit->pairs_allowed-- || (!forgiven && fp_precedes(replay, edit->variant, earlier));
    return replay->stopped;
}

/* Two atomics that only count give the same sum in either order. */
static bool are_counts(const struct fp_replay *replay, const struct fp_access_group *group)
{
    const struct fp_site *site = replay->visit.site, *other = &replay->block_set->sites[group->site];
    const struct fp_sync_var *sync_var =
        site->modifiers & other->modifiers & FP_MOD_UNUSED ? fp_visited_sync_var(replay) : NULL;
    return sync_var && fp_only_counts(site, sync_var) && site->rmw == other->rmw && site->size == other->size;
}

static void compare_group(void *context, struct fp_access_group *group)
{
    struct edit *edit = context;
    struct fp_replay *replay = &edit->replay;
    uint32_t start = edit->starts[replay->block_set->blocks.at[replay->visit.action->block].cluster];
    if (!start || replay->visit.access.time < start || are_counts(replay, group))
        return;
    enum fp_variant last = group->locked || replay->visit.access.locks ? FP_LOCKLESS : FP_LENIENT;
    for (edit->variant = FP_STRICT; edit->variant <= last && !replay->stopped; edit->variant++)
        fp_each_unordered(replay, group, FP_EDITED + edit->variant, is_lost, edit);
}

bool fp_keeps_order(const struct fp_schedule *schedule, const struct fp_variant_rules *rules, enum fp_loss loss)
{
    const unsigned variants = 1 << FP_STRICT | 1 << FP_LENIENT | 1 << FP_LOCKLESS;
    struct edit edit = {.loss = loss, .pairs_allowed = PAIRS_ALLOWED + PAIRS_FOR_EACH_ACCESS * schedule->checked_lanes};
    edit.starts = find_starts(schedule, rules);
    fp_replay_init(&edit.replay, schedule, variants | variants << FP_EDITED, rules);
    fp_replay_run(&edit.replay, compare_group, &edit);
    bool kept = !edit.replay.stopped;
    fp_replay_free(&edit.replay);
    free(edit.starts);
    return kept;
}
