#include "lib/analysis/check/check.h"
#include "lib/analysis/check/checker.h"
#include "lib/support/sort.h"

enum { THOROUGH_VERDICTS = 1 << 24, LEAST_SHARE = 4, GREATEST_SHARE = 1 << 14 };
enum { BLAME_MOVES = 1 << 24, MOST_STRIPES = 8 };

static uint64_t example_order(const struct fp_tally *tally)
{
    return (uint64_t)tally->times[1] << 32 | tally->lanes[1];
}

/* Earliest first, which is the same for any stripes, in case the moves run out. */
static void assign_blame(struct fp_checker *checker, const struct fp_script *script)
{
    size_t count = checker->tallies.count;
    struct fp_keyed *order = fp_resize(NULL, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct fp_keyed){checker->tallies.at[i].times[0], i};
    fp_sort_keyed(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = example_order(&checker->tallies.at[order[i].value]);
    fp_sort_keyed(order, count);
    uint64_t moves_allowed = BLAME_MOVES;
    for (size_t i = 0; i < count; i++) {
        const struct fp_tally *tally = &checker->tallies.at[order[i].value];
        fp_blame(script, tally->times, tally->lanes, &moves_allowed,
                 &checker->findings.result.races.at[order[i].value]);
    }
    free(order);
}

/* One attempt at a script. Each thread plays all of its order, and checks one stripe of its memory. */
struct attempt {
    struct fp_script script;
    unsigned views, stripes;
    bool check_lanes;
    struct fp_checker *checkers[MOST_STRIPES];
};

static void check_stripe(void *context, size_t stripe, unsigned worker)
{
    (void)worker;
    struct attempt *attempt = context;
    const struct fp_script *script = &attempt->script;
    struct fp_checker *checker = FP_NEW(attempt->checkers[stripe], 1);
    checker->judge.prospects.scene = script->scene;
    checker->judge.check_lanes = attempt->check_lanes;
    checker->findings.trace = script->scene->trace;
    checker->share = (unsigned)FP_MIN(LEAST_SHARE + THOROUGH_VERDICTS / (script->checked_lanes + 1), GREATEST_SHARE);
    struct fp_replay *replay = &checker->judge.replay;
    fp_replay_init(replay, script, attempt->views, NULL);
    replay->stripe = (unsigned)stripe;
    replay->stripes = attempt->stripes > 1 ? attempt->stripes : 0;
    fp_replay_run(replay, fp_check_group, checker);
    fp_replay_free(replay);
    fp_prospects_free(&checker->judge.prospects);
}

/* Keeps the examples that one checker of all the stripes would have: the earliest of the worst. */
static void join_stripe(struct fp_checker *checker, const struct fp_checker *other)
{
    for (size_t i = 0; i < other->tallies.count; i++) {
        struct fp_race race = other->findings.result.races.at[i];
        uint32_t index = fp_findings_race_index(&checker->findings, race.accesses, race.space);
        if (index == checker->tallies.count)
            FP_PUSH(checker->tallies) = (struct fp_tally){0};
        struct fp_race *kept = &checker->findings.result.races.at[index];
        const struct fp_tally *tally = &other->tallies.at[i], *kept_tally = &checker->tallies.at[index];
        race.count = kept->count += race.count;
        race.kinds = kept->kinds |= race.kinds;
        int order = race.severity != kept->severity ? FP_COMPARE(race.severity, kept->severity)
                                                    : FP_COMPARE(race.kind, kept->kind);
        if (order < 0 || (!order && example_order(tally) < example_order(kept_tally))) {
            *kept = race;
            checker->tallies.at[index] = *tally;
        }
    }
}

/* Returns false, having added nothing, if it must be made again as it has now been set up. */
static bool make_attempt(struct attempt *attempt, struct fp_findings *findings)
{
    unsigned stripes = attempt->stripes, missing = 0;
    fp_parallel(stripes, check_stripe, attempt);
    for (unsigned i = 0; i < stripes; i++) {
        missing |= attempt->checkers[i]->judge.missing_views;
        /* The lockless view learns from every word. */
        if (attempt->checkers[i]->judge.replay.met_straddler || missing & 1 << FP_LOCKLESS)
            attempt->stripes = 1;
    }
    bool done = !missing && attempt->stripes == stripes;
    for (unsigned i = stripes; i--;) {
        struct fp_checker *checker = attempt->checkers[i];
        if (done && i) {
            join_stripe(attempt->checkers[0], checker);
        } else if (done) {
            assign_blame(checker, &attempt->script);
            fp_findings_merge(findings, &checker->findings, 1);
        }
        fp_findings_free(&checker->findings);
        free(checker->tallies.at);
        free(checker);
    }
    attempt->views |= missing;
    if (missing & 1 << FP_LOCKLESS) {
        const struct fp_survey *survey = attempt->script.survey;
        fp_script_free(&attempt->script);
        fp_script_write(&attempt->script, survey, FP_CHECK_ALL_BUT_LOCKS);
    }
    return done;
}

void fp_check_surveyed(const struct fp_survey *survey, bool check_lanes, struct fp_findings *findings)
{
    if (fp_all_guarded(survey))
        return;
    /* A correct program needs the real order alone, so a what-if is played only once it is asked for. */
    struct attempt attempt = {.views = 1 << FP_STRICT, .stripes = 1, .check_lanes = check_lanes};
    if (survey->scene->contents & FP_HAS_RANGED)
        attempt.views |= 1 << FP_PROXY_GLOBAL | 1 << FP_PROXY_SHARED;
    fp_script_write(&attempt.script, survey, FP_CHECK_CONTESTED);
    /* The host's order answers one thread at a time. */
    if (!survey->scene->host)
        attempt.stripes = (unsigned)fp_task_count(attempt.script.checked_lanes / 2, FP_MIN(fp_workers(), MOST_STRIPES));
    while (!make_attempt(&attempt, findings))
        ;
    fp_script_free(&attempt.script);
}

void fp_check_scene(const struct fp_scene *scene, bool check_lanes, struct fp_findings *findings)
{
    struct fp_survey survey;
    fp_survey_scene(&survey, scene);
    fp_check_surveyed(&survey, check_lanes, findings);
    fp_survey_free(&survey);
}
