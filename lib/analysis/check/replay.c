#include "lib/analysis/check/history.h"

static const enum fp_view lockless_views[] = {FP_LOCKLESS, FP_TRIAL_LOCKLESS};

/* The rules of a view, less those that cannot matter in this script. */
static struct fp_rules rules_of(const struct fp_replay *replay, enum fp_view view, const struct fp_rules *trial)
{
    const struct fp_script *script = replay->script;
    bool has_flags = script->scopes & ~(1U << FP_SCOPE_NONE) && !replay->scene->trace->header.unordered;
    bool has_narrow = has_flags && script->scopes & (1U << FP_SCOPE_CTA | 1U << FP_SCOPE_CLUSTER);
    struct fp_rules rules = view >= FP_TRIAL ? *trial : (struct fp_rules){0};
    if (view >= FP_TRIAL)
        view -= FP_TRIAL;
    rules.widen = has_narrow && (view == FP_WIDE || view == FP_WIDE_LENIENT || view == FP_FENCED);
    rules.free_acquire =
        has_flags && (view == FP_LENIENT || view == FP_LOCKLESS || view == FP_WIDE_LENIENT || view == FP_FENCED);
    rules.free_release = has_flags && view == FP_FENCED;
    rules.collectives = view == FP_LOCKSTEP && replay->scene->contents & FP_HAS_COLLECTIVE;
    rules.skip_locks = view == FP_LOCKLESS && script->survey->sections.count;
    if (view == FP_PROXY_GLOBAL || view == FP_PROXY_SHARED) {
        rules.proxy_of = replay->worlds[FP_STRICT];
        rules.proxy_space = view == FP_PROXY_GLOBAL ? FP_SPACE_GLOBAL : FP_SPACE_SHARED;
    }
    return rules;
}

static bool same_rules(const struct fp_rules *a, const struct fp_rules *b)
{
    return a->widen == b->widen && a->free_acquire == b->free_acquire && a->free_release == b->free_release &&
           a->collectives == b->collectives && a->skip_locks == b->skip_locks && a->bare_writes == b->bare_writes &&
           a->scopes == b->scopes && a->proxy_space == b->proxy_space;
}

void fp_replay_init(struct fp_replay *replay, const struct fp_script *script, unsigned views,
                    const struct fp_rules *trial)
{
    *replay = (struct fp_replay){.script = script, .scene = script->scene, .history = fp_history_new(script)};
    fp_held_init(&replay->held, script->survey);
    struct fp_rules rules[FP_VIEWS] = {0};
    for (enum fp_view view = 0; view < (trial ? FP_VIEWS : FP_TRIAL); view++) {
        rules[view] = rules_of(replay, view, trial);
        for (enum fp_view other = 0; other < view && !replay->worlds[view]; other++)
            if (same_rules(&rules[view], &rules[other]))
                replay->worlds[view] = replay->worlds[other];
        if (!replay->worlds[view] && views >> view & 1)
            replay->worlds[view] = replay->distinct[replay->distinct_count++] = fp_world_new(script, &rules[view]);
    }
}

void fp_replay_free(struct fp_replay *replay)
{
    for (unsigned i = 0; i < replay->distinct_count; i++)
        fp_world_free(replay->distinct[i]);
    for (size_t i = 0; i < FP_COUNT(lockless_views); i++)
        fp_map_free(&replay->section_ends[i]);
    fp_held_free(&replay->held);
    fp_history_free(replay->history);
}

/* Reading what was written under a lock that the reader holds too orders the writer's whole critical section, whoever
 * won the lock: the reader has seen that it came second. */
static void learn_from_write(struct fp_replay *replay, const struct fp_touch *write)
{
    const struct fp_touch *read = &replay->visit.touch;
    for (size_t i = 0; i < FP_COUNT(lockless_views); i++)
        FP_EACH_HELD (lock, &replay->held, replay->worlds[lockless_views[i]] ? write->locks : 0)
            if (fp_held_lock(&replay->held, read->locks, lock->cell))
                fp_world_teach(replay->worlds[lockless_views[i]], read->lane,
                               fp_map_get(&replay->section_ends[i], lock->section, write->lane));
}

static void extend_sections(struct fp_replay *replay, const struct fp_move *move)
{
    for (size_t i = 0; i < FP_COUNT(lockless_views); i++) {
        struct fp_world *world = replay->worlds[lockless_views[i]];
        for (uint32_t open = world ? fp_open_sections(&replay->held, move) : 0; open;
             open = replay->held.next_open[open - 1])
            FP_EACH_LANE (lane, replay->script->survey->sections.at[open - 1].mask & move->step->mask)
                *fp_map_slot(&replay->section_ends[i], open - 1, lane) = fp_world_snapshot(world, lane);
    }
}

struct visiting {
    void (*visitor)(void *, struct fp_group *);
    void *context;
    struct fp_touch last_write; /* to the bytes of the visited access */
};

/* In a scene of several launches, each stream has its own groups. */
static bool is_own_stream(const struct fp_scene *scene, const struct fp_group *group, const struct fp_move *move)
{
    const struct fp_scene_launch *launches = scene->launches.at;
    return !scene->host || launches[scene->blocks.at[group->block].launch].stream ==
                               launches[scene->blocks.at[move->block].launch].stream;
}

static bool is_wanted_pair(const struct fp_scene *scene, const struct fp_group *group, const struct fp_move *move)
{
    if (!scene->host)
        return true;
    uint32_t earlier = scene->blocks.at[group->block].launch, launch = scene->blocks.at[move->block].launch;
    return scene->between ? !is_own_stream(scene, group, move) && !fp_launches_ordered(scene, earlier, launch)
                          : earlier == launch && scene->launches.at[launch].screen;
}

static void visit_word(struct fp_replay *replay, struct visiting *visiting, uint32_t *word)
{
    const struct fp_visit *visit = &replay->visit;
    const struct fp_scene *scene = replay->scene;
    uint32_t own = 0, bytes = visit->bytes;
    for (uint32_t index = *word; index;) {
        struct fp_group *group = &replay->history->groups.at[index];
        if (group->site == visit->move->step->site && group->bytes == bytes && group->offset == visit->offset &&
            group->writes == visit->writes && group->publishes == visit->publishes &&
            is_own_stream(scene, group, visit->move))
            own = index;
        if (group->bytes & bytes && (group->writes || visit->writes) && is_wanted_pair(scene, group, visit->move))
            visiting->visitor(visiting->context, group);
        if (visit->touch.locks && group->bytes & bytes && group->writes &&
            replay->history->touches.at[group->newest].time > visiting->last_write.time)
            visiting->last_write = replay->history->touches.at[group->newest];
        index = group->next;
    }
    fp_history_add(replay, word, own);
}

static void visit_lane(struct fp_replay *replay, struct visiting *visiting, struct fp_range bytes)
{
    struct fp_visit *visit = &replay->visit;
    unsigned shift = replay->history->shift, size = 1U << shift;
    uint32_t tag = fp_memory_tag(&replay->scene->blocks.at[visit->move->block], visit->move->step->space);
    visit->address = bytes.first;
    visiting->last_write = (struct fp_touch){0};
    for (uint64_t word = bytes.first >> shift; bytes.first <= bytes.last && word <= bytes.last >> shift; word++) {
        uint64_t start = word << shift;
        unsigned first = (unsigned)(FP_MAX(bytes.first, start) - start),
                 last = (unsigned)FP_MIN(bytes.last - start, size - 1);
        visit->first_byte = start + first;
        visit->offset = (int16_t)(visit->site->traits & FP_STRONG ? (int64_t)(bytes.first - start) : 0);
        visit->bytes = (uint16_t)((2U << last) - (1U << first));
        visit_word(replay, visiting, fp_history_word(replay->history, word, tag));
    }
    if (visit->site->op == FP_OP_LOAD && visiting->last_write.locks)
        learn_from_write(replay, &visiting->last_write);
}

static uint32_t lanes_in_stripe(struct fp_replay *replay, uint32_t lanes, const struct fp_range bytes[32])
{
    enum { STRIPE_SHIFT = 7 };
    FP_EACH_LANE (lane, replay->stripes ? lanes : 0) {
        uint64_t line = bytes[lane].first >> STRIPE_SHIFT;
        replay->met_straddler |= line != bytes[lane].last >> STRIPE_SHIFT;
        if ((line * 0x9e3779b97f4a7c15ULL >> 32) * replay->stripes >> 32 != replay->stripe)
            lanes &= ~(1U << lane);
    }
    replay->stopped |= replay->met_straddler;
    return lanes;
}

static void visit_move(struct fp_replay *replay, struct visiting *visiting, uint32_t time)
{
    const struct fp_move *move = fp_move_at(replay->script, time);
    const struct fp_site *site = &replay->scene->sites[move->step->site];
    struct fp_note note = {0};
    if (fp_is_strong_in(replay->scene, move->step, site))
        note = *fp_note_of(replay->script->survey, move->block, move->segment, move->step);
    struct fp_range bytes[32];
    fp_lockset locks[32];
    fp_lane_bytes(move->segment, move->step, site, bytes);
    fp_held_at(&replay->held, move, locks);
    FP_EACH_LANE (lane, lanes_in_stripe(replay, move->checked, bytes)) {
        bool writes = site->traits & FP_WRITES && !(fp_only_reading(&note) >> lane & 1);
        replay->visit = (struct fp_visit){.touch = {.time = time, .locks = locks[lane], .lane = lane},
                                          .move = move,
                                          .site = site,
                                          .writes = writes,
                                          .publishes = writes && note.publishes >> lane & 1};
        visit_lane(replay, visiting, bytes[lane]);
    }
}

void fp_replay_run(struct fp_replay *replay, void (*visitor)(void *context, struct fp_group *group), void *context)
{
    struct visiting visiting = {.visitor = visitor, .context = context};
    size_t last = replay->script->moves.count;
    while (last && !replay->script->moves.at[last - 1].checked)
        last--;
    for (uint32_t time = 1; time <= last && !replay->stopped; time++) {
        fp_script_prefetch(replay->script, time);
        for (unsigned i = 0; i < replay->distinct_count; i++)
            fp_world_enter(replay->distinct[i], time);
        if (fp_move_at(replay->script, time)->checked)
            visit_move(replay, &visiting, time);
        for (unsigned i = 0; i < replay->distinct_count; i++)
            fp_world_perform(replay->distinct[i]);
        if (replay->script->survey->sections.count)
            extend_sections(replay, fp_move_at(replay->script, time));
    }
}
