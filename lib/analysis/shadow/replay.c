#include "lib/analysis/shadow/history.h"

static const enum fp_variant lockless_variants[] = {FP_LOCKLESS, FP_EDITED_LOCKLESS};

void fp_replay_init(struct fp_replay *replay, const struct fp_schedule *schedule, unsigned variants,
                    const struct fp_variant_rules *edit)
{
    *replay =
        (struct fp_replay){.schedule = schedule, .block_set = schedule->block_set, .history = fp_history_new(schedule)};
    fp_held_init(&replay->held, schedule->prepass);
    struct fp_variant_rules rules[FP_VARIANTS] = {0};
    for (enum fp_variant variant = 0; variant < (edit ? FP_VARIANTS : FP_EDITED); variant++) {
        rules[variant] = fp_variant_rules_for(schedule, variant, replay->hbs, edit);
        for (enum fp_variant other = 0; other < variant && !replay->hbs[variant]; other++)
            if (fp_same_rules(&rules[variant], &rules[other]))
                replay->hbs[variant] = replay->hbs[other];
        if (!replay->hbs[variant] && variants >> variant & 1)
            replay->hbs[variant] = replay->distinct[replay->distinct_count++] = fp_hb_new(schedule, &rules[variant]);
    }
}

void fp_replay_free(struct fp_replay *replay)
{
    for (unsigned i = 0; i < replay->distinct_count; i++)
        fp_hb_free(replay->distinct[i]);
    for (size_t i = 0; i < FP_COUNT(lockless_variants); i++)
        fp_map_free(&replay->section_ends[i]);
    fp_held_free(&replay->held);
    fp_history_free(replay->history);
}

/* Reading what was written under a lock that the reader holds too orders the writer's whole critical section, whoever
 * won the lock: the reader has seen that it came second. */
static void learn_from_write(struct fp_replay *replay, const struct fp_shadow_access *write)
{
    const struct fp_shadow_access *read = &replay->visit.access;
    for (size_t i = 0; i < FP_COUNT(lockless_variants); i++)
        FP_EACH_HELD (lock, &replay->held, replay->hbs[lockless_variants[i]] ? write->locks : 0)
            if (fp_held_lock(&replay->held, read->locks, lock->sync_var))
                fp_hb_acquire(replay->hbs[lockless_variants[i]], read->lane,
                              fp_map_get(&replay->section_ends[i], lock->section, write->lane));
}

static void extend_sections(struct fp_replay *replay, const struct fp_action *action)
{
    for (size_t i = 0; i < FP_COUNT(lockless_variants); i++) {
        struct fp_hb *hb = replay->hbs[lockless_variants[i]];
        for (uint32_t open = hb ? fp_open_sections(&replay->held, action) : 0; open;
             open = replay->held.next_open[open - 1])
            FP_EACH_LANE (lane, replay->schedule->prepass->sections.at[open - 1].mask & action->step->mask)
                *fp_map_slot(&replay->section_ends[i], open - 1, lane) = fp_hb_release(hb, lane);
    }
}

struct visiting {
    void (*visitor)(void *, struct fp_access_group *);
    void *context;
    struct fp_shadow_access last_write; /* to the bytes of the visited access */
};

/* In a block set of several launches, each stream has its own groups. */
static bool is_own_stream(const struct fp_block_set *block_set, const struct fp_access_group *group,
                          const struct fp_action *action)
{
    const struct fp_launch_member *launches = block_set->launches.at;
    return !block_set->host || launches[block_set->blocks.at[group->block].launch].stream ==
                                   launches[block_set->blocks.at[action->block].launch].stream;
}

static bool is_wanted_pair(const struct fp_block_set *block_set, const struct fp_access_group *group,
                           const struct fp_action *action)
{
    if (!block_set->host)
        return true;
    uint32_t earlier = block_set->blocks.at[group->block].launch, launch = block_set->blocks.at[action->block].launch;
    return block_set->between
               ? !is_own_stream(block_set, group, action) && !fp_launches_ordered(block_set, earlier, launch)
               : earlier == launch && block_set->launches.at[launch].prefilter;
}

static void visit_word(struct fp_replay *replay, struct visiting *visiting, uint32_t *word)
{
    const struct fp_visit *visit = &replay->visit;
    const struct fp_block_set *block_set = replay->block_set;
    uint32_t own = 0, bytes = visit->bytes;
    for (uint32_t index = *word; index;) {
        struct fp_access_group *group = &replay->history->groups.at[index];
        if (group->site == visit->action->step->site && group->bytes == bytes && group->offset == visit->offset &&
            group->writes == visit->writes && group->publishes == visit->publishes &&
            is_own_stream(block_set, group, visit->action))
            own = index;
        if (group->bytes & bytes && (group->writes || visit->writes) && is_wanted_pair(block_set, group, visit->action))
            visiting->visitor(visiting->context, group);
        if (visit->access.locks && group->bytes & bytes && group->writes &&
            replay->history->accesses.at[group->newest].time > visiting->last_write.time)
            visiting->last_write = replay->history->accesses.at[group->newest];
        index = group->next;
    }
    fp_history_add(replay, word, own);
}

static void visit_lane(struct fp_replay *replay, struct visiting *visiting, struct fp_range bytes)
{
    struct fp_visit *visit = &replay->visit;
    unsigned shift = replay->history->shift, size = 1U << shift;
    uint32_t tag = fp_memory_tag(&replay->block_set->blocks.at[visit->action->block], visit->action->step->space);
    visit->address = bytes.first;
    visiting->last_write = (struct fp_shadow_access){0};
    for (uint64_t word = bytes.first >> shift; bytes.first <= bytes.last && word <= bytes.last >> shift; word++) {
        uint64_t start = word << shift;
        unsigned first = (unsigned)(FP_MAX(bytes.first, start) - start),
                 last = (unsigned)FP_MIN(bytes.last - start, size - 1);
        visit->first_byte = start + first;
        visit->offset = (int16_t)(visit->site->traits & FP_STRONG ? (int64_t)(bytes.first - start) : 0);
        visit->bytes = (uint16_t)((2U << last) - (1U << first));
        if (visit->site->used_bytes)
            visit->bytes &= (uint16_t)((uint64_t)visit->site->used_bytes >> (visit->first_byte - bytes.first) << first);
        if (visit->bytes)
            visit_word(replay, visiting, fp_history_word(replay->history, word, tag));
    }
    if (visit->site->op == FP_OP_LOAD && visiting->last_write.locks)
        learn_from_write(replay, &visiting->last_write);
}

static uint32_t lanes_in_stripe(struct fp_replay *replay, const struct fp_action *action,
                                const struct fp_range bytes[32])
{
    uint32_t lanes = action->checked;
    struct fp_shard shard = replay->shard;
    enum { SHARD_PERIOD = 1000003 }; /* a prime, so that no stride of addresses favours one shard */
    FP_EACH_LANE (lane, (shard.count > 1 || shard.index) && action->step->space == FP_SPACE_GLOBAL ? lanes : 0)
        if ((bytes[lane].first >> FP_STRIPE_SHIFT) % SHARD_PERIOD % shard.count != shard.index)
            lanes &= ~(1U << lane);
    FP_EACH_LANE (lane, replay->stripes ? lanes : 0) {
        uint64_t line = bytes[lane].first >> FP_STRIPE_SHIFT;
        replay->met_straddler |= line != bytes[lane].last >> FP_STRIPE_SHIFT;
        if (fp_share_of(line, replay->stripes) != replay->stripe)
            lanes &= ~(1U << lane);
    }
    replay->stopped |= replay->met_straddler;
    return lanes;
}

static void visit_action(struct fp_replay *replay, struct visiting *visiting, uint32_t time)
{
    const struct fp_action *action = fp_action_at(replay->schedule, time);
    const struct fp_site *site = &replay->block_set->sites[action->step->site];
    struct fp_access_facts facts = {0};
    if (fp_is_strong_in(replay->block_set, action->step, site))
        facts = *fp_facts_of(replay->schedule->prepass, action->block, action->segment, action->step);
    struct fp_range bytes[32];
    fp_lockset locks[32];
    fp_lane_bytes(action->segment, action->step, site, bytes);
    fp_held_at(&replay->held, action, locks);
    FP_EACH_LANE (lane, lanes_in_stripe(replay, action, bytes)) {
        bool writes = site->traits & FP_WRITES && !(fp_only_reading(&facts) >> lane & 1);
        replay->visit = (struct fp_visit){.access = {.time = time, .locks = locks[lane], .lane = lane},
                                          .action = action,
                                          .site = site,
                                          .writes = writes,
                                          .publishes = writes && facts.publishes >> lane & 1};
        visit_lane(replay, visiting, bytes[lane]);
    }
}

void fp_replay_run(struct fp_replay *replay, void (*visitor)(void *context, struct fp_access_group *group),
                   void *context)
{
    struct visiting visiting = {.visitor = visitor, .context = context};
    size_t last = replay->schedule->actions.count;
    while (last && !replay->schedule->actions.at[last - 1].checked)
        last--;
    for (uint32_t time = 1; time <= last && !replay->stopped; time++) {
        fp_schedule_prefetch(replay->schedule, time);
        for (unsigned i = 0; i < replay->distinct_count; i++)
            fp_hb_enter(replay->distinct[i], time);
        if (fp_action_at(replay->schedule, time)->checked)
            visit_action(replay, &visiting, time);
        for (unsigned i = 0; i < replay->distinct_count; i++)
            fp_hb_perform(replay->distinct[i]);
        if (replay->schedule->prepass->sections.count)
            extend_sections(replay, fp_action_at(replay->schedule, time));
    }
}
