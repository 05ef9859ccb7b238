#include "lib/analysis/check/check.h"
#include "lib/analysis/check/verdict.h"

/* An access's conflicts with a group are all judged, to find every kind, until their pair of sites has had this many
 * verdicts. After that the first of the worst possible severity is enough. */
enum { THOROUGH_VERDICTS = 1 << 14, BLAME_MOVES = 1 << 24 };

/* Beside each race of the findings. */
struct tally {
    uint64_t verdicts;
    uint32_t counted_time, counted_lane; /* the last access that was counted */
    uint32_t times[2], lanes[2];         /* of its example */
};

struct checker {
    struct fp_judge judge;
    struct fp_findings findings;
    FP_VEC(struct tally) tallies;
    /* Of the group being visited. */
    const struct fp_group *group;
    uint32_t race; /* its index plus 1, once it has one */
    enum fp_severity worst, worst_possible;
};

static struct fp_access access_of(const struct fp_script *script, const struct fp_touch *touch, bool writes)
{
    const struct fp_move *move = fp_move_at(script, touch->time);
    struct fp_access access = fp_access_at(script->scene->blocks.at[move->block].subject,
                                           fp_place_of(move->block, move->segment, move->step, touch->lane));
    access.writes = writes;
    return access;
}

static void describe(const struct checker *checker, const struct fp_touch *earlier, struct fp_access accesses[2])
{
    const struct fp_replay *replay = &checker->judge.replay;
    accesses[0] = access_of(replay->script, earlier, checker->group->writes);
    accesses[1] = access_of(replay->script, &replay->visit.touch, replay->visit.writes);
}

static struct tally *record(struct checker *checker, const struct fp_touch *earlier, struct fp_verdict verdict)
{
    const struct fp_visit *visit = &checker->judge.replay.visit;
    if (!checker->race) {
        struct fp_access accesses[2];
        describe(checker, earlier, accesses);
        checker->race = fp_findings_race_index(&checker->findings, accesses, visit->move->step->space) + 1;
        if (checker->race > checker->tallies.count)
            FP_PUSH(checker->tallies) = (struct tally){0};
    }
    struct fp_race *race = &checker->findings.result.races.at[checker->race - 1];
    struct tally *tally = &checker->tallies.at[checker->race - 1];
    race->count += tally->counted_time != visit->touch.time || tally->counted_lane != visit->touch.lane;
    race->kinds |= 1U << verdict.kind;
    tally->counted_time = visit->touch.time;
    tally->counted_lane = visit->touch.lane;
    tally->verdicts++;
    if (verdict.severity > race->severity || (verdict.severity == race->severity && verdict.kind >= race->kind))
        return tally;
    race->severity = verdict.severity;
    race->kind = verdict.kind;
    race->space = visit->move->step->space;
    race->address =
        visit->first_byte + (unsigned)FP_MAX(__builtin_ctz(checker->group->bytes) - __builtin_ctz(visit->bytes), 0);
    race->same_instruction = earlier->time == visit->touch.time;
    race->volatile_data = verdict.morally_strong;
    describe(checker, earlier, race->accesses);
    *tally = (struct tally){tally->verdicts,
                            visit->touch.time,
                            visit->touch.lane,
                            {earlier->time, visit->touch.time},
                            {earlier->lane, visit->touch.lane}};
    return tally;
}

static bool judge_one(void *context, const struct fp_touch *earlier)
{
    struct checker *checker = context;
    struct fp_verdict verdict = fp_judge_conflict(&checker->judge, checker->group, earlier);
    if (verdict.severity == FP_SEVERITIES || checker->judge.replay.stopped)
        return checker->judge.replay.stopped;
    checker->worst = FP_MIN(checker->worst, verdict.severity);
    bool settled = verdict.severity <= checker->worst_possible || verdict.kind == FP_KIND_UNDECIDED;
    return record(checker, earlier, verdict)->verdicts > THOROUGH_VERDICTS && settled;
}

/* Judges the accesses that a view leaves unordered, if they could add to what is known of the group. */
static void judge_unordered(struct checker *checker, struct fp_group *group, enum fp_view view,
                            enum fp_severity worst_possible)
{
    bool thorough = !checker->race || checker->tallies.at[checker->race - 1].verdicts <= THOROUGH_VERDICTS;
    checker->worst_possible = worst_possible;
    if ((thorough || checker->worst > worst_possible) && fp_judge_has(&checker->judge, view))
        fp_each_unordered(&checker->judge.replay, group, view, judge_one, checker);
}

static bool all_store_one_value(const struct fp_replay *replay, const struct fp_group *group)
{
    const struct fp_touch *any =
        group->one_value && replay->visit.site->op == FP_OP_STORE ? fp_newest_foreign(replay, group) : NULL;
    uint64_t values[2];
    return any && fp_stored_value(replay->script, any, &values[0]) &&
           fp_stored_value(replay->script, &replay->visit.touch, &values[1]) && values[0] == values[1];
}

static bool lock_rule_applies(const struct fp_replay *replay, const struct fp_group *group, enum fp_scope scope)
{
    const struct fp_held_lock *guard = fp_held_lock(&replay->held, replay->visit.touch.locks, group->guard_cell);
    bool guarded = guard && FP_MIN(guard->cover, group->guard_cover) >= FP_MIN(scope, FP_SCOPE_GPU);
    return (group->locked || replay->visit.touch.locks) && !guarded;
}

/* Each kind of finding is a conflict that some view leaves unordered, so no other conflict need be judged. */
static void check_group(void *context, struct fp_group *group)
{
    struct checker *checker = context;
    struct fp_replay *replay = &checker->judge.replay;
    const struct fp_site *site = replay->visit.site;
    enum fp_scope scope = fp_group_scope(replay, group);
    bool morally_strong = fp_morally_strong(replay, group, scope);
    if (morally_strong && fp_is_synchronization(replay, group))
        return;
    checker->group = group;
    checker->race = 0;
    checker->worst = FP_SEVERITIES;
    bool lenient = site->traits & FP_STRONG && replay->worlds[FP_LENIENT];
    if (!morally_strong || !(fp_is_publication(replay, group) || all_store_one_value(replay, group)))
        judge_unordered(checker, group, lenient ? FP_LENIENT : FP_STRICT, morally_strong ? FP_WARNING : FP_ERROR);
    if (fp_crosses_proxies(replay, group))
        judge_unordered(checker, group, fp_proxy_view(replay->visit.move), FP_ERROR);
    if (lock_rule_applies(replay, group, scope))
        judge_unordered(checker, group, FP_LOCKLESS, FP_WARNING);
    if (lenient && !morally_strong && replay->worlds[FP_LENIENT] != replay->worlds[FP_STRICT])
        judge_unordered(checker, group, FP_STRICT, FP_NOTE);
    const struct fp_touch *writer = site->order == FP_ORDER_READONLY ? fp_newest_foreign(replay, group) : NULL;
    if (writer)
        judge_one(checker, writer);
}

static void assign_blame(struct checker *checker, const struct fp_script *script)
{
    uint64_t moves_allowed = BLAME_MOVES;
    for (size_t i = 0; i < checker->tallies.count; i++)
        fp_blame(script, checker->tallies.at[i].times, checker->tallies.at[i].lanes, &moves_allowed,
                 &checker->findings.result.races.at[i]);
}

/* Returns the views that it turned out to need as well, and then adds nothing. */
static unsigned check_script(const struct fp_script *script, unsigned views, bool check_lanes,
                             struct fp_findings *findings)
{
    struct checker checker = {.judge = {.prospects.scene = script->scene, .check_lanes = check_lanes},
                              .findings.trace = findings->trace};
    fp_replay_init(&checker.judge.replay, script, views, NULL);
    fp_replay_run(&checker.judge.replay, check_group, &checker);
    fp_replay_free(&checker.judge.replay);
    if (!checker.judge.missing_views) {
        assign_blame(&checker, script);
        fp_findings_merge(findings, &checker.findings, 1);
    }
    fp_prospects_free(&checker.judge.prospects);
    fp_findings_free(&checker.findings);
    free(checker.tallies.at);
    return checker.judge.missing_views;
}

void fp_check_surveyed(const struct fp_survey *survey, bool check_lanes, struct fp_findings *findings)
{
    if (fp_all_guarded(survey))
        return;
    /* A correct program needs the real order alone, so a what-if is played only once it is asked for. */
    unsigned views = 1 << FP_STRICT;
    if (survey->scene->contents & FP_HAS_RANGED)
        views |= 1 << FP_PROXY_GLOBAL | 1 << FP_PROXY_SHARED;
    struct fp_script script;
    fp_script_write(&script, survey, FP_CHECK_CONTESTED);
    for (unsigned missing; (missing = check_script(&script, views, check_lanes, findings)); views |= missing)
        if (missing & 1 << FP_LOCKLESS) {
            fp_script_free(&script);
            fp_script_write(&script, survey, FP_CHECK_STRONG_TOO);
        }
    fp_script_free(&script);
}

void fp_check_scene(const struct fp_scene *scene, bool check_lanes, struct fp_findings *findings)
{
    struct fp_survey survey;
    fp_survey_scene(&survey, scene);
    fp_check_surveyed(&survey, check_lanes, findings);
    fp_survey_free(&survey);
}
