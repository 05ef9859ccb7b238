#include "lib/analysis/check/check.h"
#include "lib/analysis/check/replay.h"

/* The unordered pairs on a hot counter grow with the square of its threads. */
enum { PAIRS_ALLOWED = 1 << 22, PAIRS_FOR_EACH_ACCESS = 16 };

struct trial {
    struct fp_replay replay;
    enum fp_loss loss;
    enum fp_view view;
    uint64_t pairs_allowed;
    uint32_t *starts; /* by cluster: the time from which the rules may change what its threads know, or 0 */
};

/* Whether the rules change the move, or it may bring order from another cluster. */
static bool may_differ(const struct fp_script *script, const struct fp_rules *rules, const struct fp_move *move)
{
    const struct fp_step *step = move->step;
    const struct fp_site *site = &script->scene->sites[step->site];
    if (rules->scopes && fp_map_get(rules->scopes, step->site, 0))
        return true;
    if (!fp_is_strong_in(script->scene, step, site))
        return false;
    bool differs = rules->bare_reads || (rules->bare_writes && fp_map_get(rules->bare_writes, step->site, 0));
    const struct fp_survey *survey = script->survey;
    const struct fp_note *note = fp_note_of(survey, move->block, move->segment, step);
    FP_EACH_LANE (lane, differs ? 0 : step->mask)
        differs |= survey->cells.at[fp_cell_at(survey, move->block, note, step->mask, lane)].spread > FP_SCOPE_CLUSTER;
    return differs;
}

static uint32_t *find_starts(const struct fp_script *script, const struct fp_rules *rules)
{
    uint32_t *starts = FP_NEW(starts, script->scene->cluster_count);
    for (uint32_t time = 1; time <= script->moves.count; time++) {
        const struct fp_move *move = fp_move_at(script, time);
        uint32_t *start = &starts[script->scene->blocks.at[move->block].cluster];
        if (!*start && may_differ(script, rules, move))
            *start = time;
    }
    return starts;
}

static bool is_lost(void *context, const struct fp_touch *earlier)
{
    struct trial *trial = context;
    struct fp_replay *replay = &trial->replay;
    bool forgiven = trial->loss == FP_LOSS_FOR_PLAIN && replay->visit.site->traits & FP_STRONG &&
                    fp_move_at(replay->script, earlier->time)->block != replay->visit.move->block;
    replay->stopped |= !trial->pairs_allowed-- || (!forgiven && fp_precedes(replay, trial->view, earlier));
    return replay->stopped;
}

static void compare_group(void *context, struct fp_group *group)
{
    struct trial *trial = context;
    struct fp_replay *replay = &trial->replay;
    uint32_t start = trial->starts[replay->scene->blocks.at[replay->visit.move->block].cluster];
    if (!start || replay->visit.touch.time < start)
        return;
    enum fp_view last = group->locked || replay->visit.touch.locks ? FP_LOCKLESS : FP_LENIENT;
    for (trial->view = FP_STRICT; trial->view <= last && !replay->stopped; trial->view++)
        fp_each_unordered(replay, group, FP_TRIAL + trial->view, is_lost, trial);
}

bool fp_keeps_order(const struct fp_script *script, const struct fp_rules *rules, enum fp_loss loss)
{
    const unsigned views = 1 << FP_STRICT | 1 << FP_LENIENT | 1 << FP_LOCKLESS;
    struct trial trial = {.loss = loss, .pairs_allowed = PAIRS_ALLOWED + PAIRS_FOR_EACH_ACCESS * script->checked_lanes};
    trial.starts = find_starts(script, rules);
    fp_replay_init(&trial.replay, script, views | views << FP_TRIAL, rules);
    fp_replay_run(&trial.replay, compare_group, &trial);
    bool kept = !trial.replay.stopped;
    fp_replay_free(&trial.replay);
    free(trial.starts);
    return kept;
}
