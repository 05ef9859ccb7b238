#include "lib/analysis/races/races.h"
#include "lib/analysis/races/checker.h"
#include "lib/support/limit.h"
#include "lib/support/parallel.h"
#include "lib/support/sort.h"

#include <stdatomic.h>

enum { THOROUGH_VERDICTS = 1 << 24, LEAST_SHARE = 4, GREATEST_SHARE = 1 << 14 };
enum { LARGE_LAUNCH_SHARE = 16, BLAME_ACTIONS = 1 << 24 };
/* Each stripe replays all the synchronization, so past these that would cost more than stripes save. */
enum { MOST_STRIPES_AT_ONCE = 8, MOST_STRIPES = 64 };

static uint64_t example_order(const struct fp_race_times *tally)
{
    return (uint64_t)tally->times[1] << 32 | tally->lanes[1];
}

/* Blaming a race replays the schedule, within a budget of actions. Races are taken in the order of their examples, so
 * that the same ones go without blame however many threads shared the check. */
static void assign_blame(struct fp_checker *checker, const struct fp_schedule *schedule)
{
    size_t count = checker->tallies.count;
    struct fp_keyed *order = fp_resize(NULL, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct fp_keyed){checker->tallies.at[i].times[0], i};
    fp_sort_keyed(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = example_order(&checker->tallies.at[order[i].value]);
    fp_sort_keyed(order, count);
    uint64_t actions_allowed = BLAME_ACTIONS;
    for (size_t i = 0; i < count; i++) {
        const struct fp_race_times *tally = &checker->tallies.at[order[i].value];
        fp_blame(schedule, tally->times, tally->lanes, &actions_allowed,
                 &checker->findings.result.races.at[order[i].value]);
    }
    free(order);
}

/* One attempt at checking a schedule. Memory is divided into stripes, which threads take in turn: for each, a thread
 * replays all the synchronization and checks the accesses in that stripe. */
struct attempt {
    struct fp_schedule schedule;
    unsigned variants, stripes;
    struct fp_shard shard; /* of global memory */
    bool check_lanes;
    atomic_bool in_vain; /* it must be run again */
    struct fp_checker *checkers[MOST_STRIPES];
};

static void check_stripe(void *context, size_t stripe, unsigned worker)
{
    (void)worker;
    struct attempt *attempt = context;
    const struct fp_schedule *schedule = &attempt->schedule;
    struct fp_checker *checker = FP_NEW(attempt->checkers[stripe], 1);
    checker->judge.possible_order.block_set = schedule->block_set;
    checker->judge.check_lanes = attempt->check_lanes;
    checker->findings.trace = schedule->block_set->trace;
    if (attempt->in_vain)
        return;
    /* How many lanes a large launch has here depends on shards, and its report must not. */
    checker->by_place = schedule->block_set->extent.shard.count;
    checker->share =
        checker->by_place
            ? LARGE_LAUNCH_SHARE
            : (unsigned)FP_MIN(LEAST_SHARE + THOROUGH_VERDICTS / (schedule->checked_lanes + 1), GREATEST_SHARE);
    struct fp_replay *replay = &checker->judge.replay;
    fp_replay_init(replay, schedule, attempt->variants, NULL);
    replay->stripe = (unsigned)stripe;
    replay->stripes = attempt->stripes > 1 ? attempt->stripes : 0;
    replay->shard = attempt->shard;
    fp_replay_run(replay, fp_check_group, checker);
    if (replay->stopped)
        attempt->in_vain = true;
    fp_replay_free(replay);
    fp_possible_order_free(&checker->judge.possible_order);
}

/* Keeps the examples that one checker of all the stripes would have. */
static void join_stripe(struct fp_checker *checker, const struct fp_checker *other)
{
    for (size_t i = 0; i < other->tallies.count; i++) {
        struct fp_race race = other->findings.result.races.at[i];
        uint32_t index = fp_collector_race_index(&checker->findings, race.accesses, race.space);
        if (index == checker->tallies.count)
            FP_PUSH(checker->tallies) = (struct fp_race_times){0};
        struct fp_race *kept = &checker->findings.result.races.at[index];
        const struct fp_race_times *tally = &other->tallies.at[i], *kept_tally = &checker->tallies.at[index];
        race.count = kept->count += race.count;
        race.kinds = kept->kinds |= race.kinds;
        int order = race.severity != kept->severity ? FP_COMPARE(race.severity, kept->severity)
                                                    : FP_COMPARE(race.kind, kept->kind);
        if (!order)
            order = checker->by_place ? fp_race_compare(&race, kept)
                                      : FP_COMPARE(example_order(tally), example_order(kept_tally));
        if (order < 0) {
            *kept = race;
            checker->tallies.at[index] = *tally;
        }
    }
}

/* Returns false, having added nothing, if it changed the attempt's settings and must be run again. */
static bool make_attempt(struct attempt *attempt, struct fp_collector *findings)
{
    unsigned stripes = attempt->stripes, missing = 0;
    attempt->in_vain = false;
    fp_parallel(stripes, check_stripe, attempt);
    for (unsigned i = 0; i < stripes; i++) {
        missing |= attempt->checkers[i]->judge.missing_variants;
        /* Stripes cannot be used if an access lies across two, or with the lockless variant, which takes order from
         * every word. */
        if (attempt->checkers[i]->judge.replay.met_straddler || missing & 1 << FP_LOCKLESS)
            attempt->stripes = 1;
    }
    bool done = !missing && attempt->stripes == stripes;
    for (unsigned i = stripes; i--;) {
        struct fp_checker *checker = attempt->checkers[i];
        if (done && i) {
            join_stripe(attempt->checkers[0], checker);
        } else if (done) {
            assign_blame(checker, &attempt->schedule);
            fp_collector_merge(findings, &checker->findings, 1);
        }
        fp_collector_free(&checker->findings);
        free(checker->tallies.at);
        free(checker);
    }
    attempt->variants |= missing;
    if (missing & 1 << FP_LOCKLESS) {
        const struct fp_prepass *prepass = attempt->schedule.prepass;
        fp_schedule_free(&attempt->schedule);
        fp_schedule_build(&attempt->schedule, prepass, FP_CHECK_ALL_BUT_LOCKS);
    }
    return done;
}

static bool has_global_straddler(const struct fp_schedule *schedule)
{
    FP_EACH (action, schedule->actions) {
        struct fp_range bytes[32];
        if (!action->checked || action->step->space != FP_SPACE_GLOBAL)
            continue;
        fp_lane_bytes(action->segment, action->step, &schedule->block_set->sites[action->step->site], bytes);
        FP_EACH_LANE (lane, action->checked)
            if (bytes[lane].first >> FP_STRIPE_SHIFT != bytes[lane].last >> FP_STRIPE_SHIFT)
                return true;
    }
    return false;
}

/* One for each thread, and more where their histories would not fit under the memory limit together. */
static unsigned count_stripes(const struct attempt *attempt)
{
    enum { HISTORY_BYTES_FOR_A_LANE = 64, PARTS_OF_THE_LIMIT = 4 };
    uint64_t lanes = attempt->schedule.checked_lanes / FP_MAX(attempt->shard.count, 1),
             bytes = lanes * HISTORY_BYTES_FOR_A_LANE;
    uint64_t at_once = fp_task_count(lanes / 2, FP_MIN(fp_workers(), MOST_STRIPES_AT_ONCE));
    uint64_t turns = bytes ? (bytes - 1) / fp_memory_share(bytes, PARTS_OF_THE_LIMIT) + 1 : 1;
    /* The host's order answers one thread at a time. */
    return attempt->schedule.block_set->host ? 1 : (unsigned)FP_MIN(at_once * turns, MOST_STRIPES);
}

void fp_check_after_prepass(const struct fp_prepass *prepass, bool check_lanes, struct fp_collector *findings)
{
    if (fp_all_guarded(prepass))
        return;
    /* A correct program needs only the real order. A variant is added, and the check run again, once a verdict asks for
     * it. */
    struct attempt attempt = {.variants = 1 << FP_STRICT, .stripes = 1, .check_lanes = check_lanes};
    if (prepass->block_set->contents & FP_HAS_RANGED)
        attempt.variants |= 1 << FP_PROXY_GLOBAL | 1 << FP_PROXY_SHARED;
    fp_schedule_build(&attempt.schedule, prepass, FP_CHECK_CANDIDATES);
    attempt.shard = prepass->block_set->extent.shard;
    /* All shards find this alike, and leave global memory to the launch's owner. */
    if (attempt.shard.count > 1 && has_global_straddler(&attempt.schedule))
        attempt.shard.count = 1;
    attempt.stripes = count_stripes(&attempt);
    while (attempt.schedule.checked_lanes >= prepass->block_set->extent.least_lanes &&
           !make_attempt(&attempt, findings))
        ;
    fp_schedule_free(&attempt.schedule);
}

void fp_check_block_set(const struct fp_block_set *block_set, bool check_lanes, struct fp_collector *findings)
{
    struct fp_prepass prepass;
    struct fp_block_set widened = *block_set;
    fp_prepass_run(&prepass, block_set);
    /* What is read under a lock gives order, even if only one of the launches touches it. */
    if (block_set->between && prepass.sections.count && !fp_all_guarded(&prepass)) {
        widened.every_global_word = true;
        fp_prepass_free(&prepass);
        fp_prepass_run(&prepass, &widened);
    }
    fp_check_after_prepass(&prepass, check_lanes, findings);
    fp_prepass_free(&prepass);
}
