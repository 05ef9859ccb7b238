#include "lib/analysis/races/checker.h"

#include "lib/analysis/races/exemptions.h"

static struct fp_access access_of(const struct fp_schedule *schedule, const struct fp_shadow_access *shadow,
                                  bool writes)
{
    const struct fp_action *action = fp_action_at(schedule, shadow->time);
    struct fp_access access = fp_access_at(schedule->block_set->blocks.at[action->block].loaded,
                                           fp_place_of(action->block, action->segment, action->step, shadow->lane));
    access.writes = writes;
    return access;
}

static void describe(const struct fp_checker *checker, const struct fp_shadow_access *earlier,
                     struct fp_access accesses[2])
{
    const struct fp_replay *replay = &checker->judge.replay;
    accesses[0] = access_of(replay->schedule, earlier, checker->group->writes);
    accesses[1] = access_of(replay->schedule, &replay->visit.access, replay->visit.writes);
}

/* The entry for the group's site and the visited access's. */
static struct fp_recent_race *recent_race(struct fp_checker *checker, const struct fp_access_group *group)
{
    const struct fp_block_set *block_set = checker->judge.replay.block_set;
    const struct fp_action *action = checker->judge.replay.visit.action;
    const struct fp_block_member *blocks[] = {&block_set->blocks.at[group->block],
                                              &block_set->blocks.at[action->block]};
    struct fp_recent_race key = {.sites = {group->site, action->step->site},
                                 .launches = {blocks[0]->launch, blocks[1]->launch},
                                 .space = action->step->space};
    struct fp_recent_race *recent = &checker->recent[(key.sites[0] * 5 + key.sites[1]) % FP_COUNT(checker->recent)];
    if (memcmp(recent, &key, offsetof(struct fp_recent_race, race)) == 0)
        return recent;
    const struct fp_known_errors *known = block_set->extent.known_errors;
    if (fp_knows_errors_in(known, key.space)) {
        uint64_t statements[2];
        for (int i = 0; i < 2; i++)
            statements[i] = fp_statement_of(block_set->trace, key.sites[i], blocks[i]->loaded->run.index);
        key.is_known_error = fp_is_known_error(known, statements[0], statements[1], key.space);
        key.is_known_volatile = fp_is_known_volatile_race(known, statements[0], statements[1], key.space);
    }
    *recent = key;
    return recent;
}

static uint32_t race_number(struct fp_checker *checker, const struct fp_shadow_access *earlier)
{
    struct fp_recent_race *recent = recent_race(checker, checker->group);
    if (recent->race)
        return recent->race;
    struct fp_access accesses[2];
    describe(checker, earlier, accesses);
    recent->race = fp_collector_race_index(&checker->findings, accesses, recent->space) + 1;
    if (recent->race > checker->tallies.count)
        FP_PUSH(checker->tallies) = (struct fp_race_times){0};
    return recent->race;
}

static bool is_better_example(const struct fp_checker *checker, const struct fp_race *race,
                              const struct fp_shadow_access *earlier, struct fp_verdict verdict)
{
    if (verdict.severity != race->severity || verdict.kind != race->kind)
        return verdict.severity != race->severity ? verdict.severity < race->severity : verdict.kind < race->kind;
    const struct fp_schedule *schedule = checker->judge.replay.schedule;
    const struct fp_block_member *block = &schedule->block_set->blocks.at[fp_action_at(schedule, earlier->time)->block];
    if (!checker->by_place || block->block->index > race->accesses[0].block)
        return false;
    struct fp_race other = {.severity = verdict.severity, .kind = verdict.kind, .space = race->space};
    describe(checker, earlier, other.accesses);
    return fp_race_compare(&other, race) < 0;
}

static void record(struct fp_checker *checker, const struct fp_shadow_access *earlier, struct fp_verdict verdict)
{
    const struct fp_visit *visit = &checker->judge.replay.visit;
    if (!checker->race)
        checker->race = race_number(checker, earlier);
    struct fp_race *race = &checker->findings.result.races.at[checker->race - 1];
    struct fp_race_times *tally = &checker->tallies.at[checker->race - 1];
    race->count += tally->counted_time != visit->access.time || tally->counted_lane != visit->access.lane;
    race->kinds |= 1U << verdict.kind;
    tally->counted_time = visit->access.time;
    tally->counted_lane = visit->access.lane;
    checker->group->verdicts += checker->group->verdicts < checker->share;
    if (!is_better_example(checker, race, earlier, verdict))
        return;
    race->severity = verdict.severity;
    race->kind = verdict.kind;
    race->space = visit->action->step->space;
    race->address =
        visit->first_byte + (unsigned)FP_MAX(__builtin_ctz(checker->group->bytes) - __builtin_ctz(visit->bytes), 0);
    race->same_instruction =
        earlier->time == visit->access.time || fp_are_copies_of_one_warp(&checker->judge.replay, earlier);
    race->volatile_data = verdict.morally_strong;
    describe(checker, earlier, race->accesses);
    *tally = (struct fp_race_times){visit->access.time,
                                    visit->access.lane,
                                    {earlier->time, visit->access.time},
                                    {earlier->lane, visit->access.lane}};
}

static bool judge_one(void *context, const struct fp_shadow_access *earlier)
{
    struct fp_checker *checker = context;
    struct fp_verdict verdict = fp_judge_conflict(&checker->judge, checker->group, earlier);
    if (verdict.severity == FP_SEVERITIES || checker->judge.replay.stopped)
        return checker->judge.replay.stopped;
    checker->worst = FP_MIN(checker->worst, verdict.severity);
    bool settled = verdict.severity <= checker->worst_possible || verdict.kind == FP_KIND_UNDECIDED;
    record(checker, earlier, verdict);
    return settled && checker->group->verdicts == checker->share;
}

/* Judges the accesses that a variant leaves unordered, if they could add to what is known of the group. */
static void judge_unordered(struct fp_checker *checker, struct fp_access_group *group, enum fp_variant variant,
                            enum fp_severity worst_possible)
{
    bool thorough = group->verdicts < checker->share;
    checker->worst_possible = worst_possible;
    if ((thorough || checker->worst > worst_possible) && fp_judge_has(&checker->judge, variant))
        fp_each_unordered(&checker->judge.replay, group, variant, judge_one, checker);
}

static bool is_known(struct fp_checker *checker, const struct fp_access_group *group)
{
    const struct fp_replay *replay = &checker->judge.replay;
    if (!fp_knows_errors_in(replay->block_set->extent.known_errors, replay->visit.action->step->space))
        return false;
    const struct fp_recent_race *recent = recent_race(checker, group);
    return recent->is_known_error ||
           (recent->is_known_volatile && fp_morally_strong(replay, group, fp_group_scope(replay, group)));
}

void fp_check_group(void *context, struct fp_access_group *group)
{
    struct fp_checker *checker = context;
    struct fp_replay *replay = &checker->judge.replay;
    struct fp_search searches[FP_MAX_SEARCHES];
    unsigned count = fp_searches_for(&checker->judge, group, searches);
    if (!count || is_known(checker, group))
        return;
    checker->group = group;
    checker->race = 0;
    checker->worst = FP_SEVERITIES;
    for (unsigned i = 0; i < count; i++)
        judge_unordered(checker, group, searches[i].variant, searches[i].worst);
    if (replay->visit.site->order != FP_ORDER_READONLY)
        return;
    /* An ordered write makes the load stale. Beside an error, one is not worth a search. */
    const struct fp_shadow_access *writer =
        checker->worst == FP_ERROR ? fp_newest_foreign(replay, group) : fp_newest_ordered(replay, group);
    if (writer)
        judge_one(checker, writer);
}
