#include "lib/analysis/check/check.h"
#include "lib/analysis/check/replay.h"

/* The unordered pairs on a hot counter grow with the square of its threads. */
enum { PAIRS_ALLOWED = 1 << 22, PAIRS_FOR_EACH_ACCESS = 16 };

struct trial {
    struct fp_replay replay;
    enum fp_loss loss;
    enum fp_view view;
    uint64_t pairs_allowed;
};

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
    enum fp_view last = group->locked || replay->visit.touch.locks ? FP_LOCKLESS : FP_LENIENT;
    for (trial->view = FP_STRICT; trial->view <= last && !replay->stopped; trial->view++)
        fp_each_unordered(replay, group, FP_TRIAL + trial->view, is_lost, trial);
}

bool fp_keeps_order(const struct fp_script *script, const struct fp_rules *rules, enum fp_loss loss)
{
    const unsigned views = 1 << FP_STRICT | 1 << FP_LENIENT | 1 << FP_LOCKLESS;
    struct trial trial = {.loss = loss, .pairs_allowed = PAIRS_ALLOWED + PAIRS_FOR_EACH_ACCESS * script->checked_lanes};
    fp_replay_init(&trial.replay, script, views | views << FP_TRIAL, rules);
    fp_replay_run(&trial.replay, compare_group, &trial);
    bool kept = !trial.replay.stopped;
    fp_replay_free(&trial.replay);
    return kept;
}
