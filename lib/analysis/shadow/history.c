#include "lib/analysis/shadow/history.h"

enum { PAGE_WORDS = 64, FIRST_SWEEP = 4, FUTILE_GROWTH = 5, LONG_GROUP = 8, COMMON_ANCESTOR_STEPS = 1 << 16 };

struct fp_history *fp_history_new(const struct fp_schedule *schedule)
{
    struct fp_history *history = FP_NEW(history, 1);
    uint32_t sizes = 16;
    FP_EACH (action, schedule->actions)
        sizes |= action->checked ? schedule->block_set->sites[action->step->site].size : 0;
    history->shift = (unsigned)FP_MAX(__builtin_ctz(sizes), 2);
    FP_PUSH(history->groups) = (struct fp_access_group){0};
    FP_PUSH(history->accesses) = (struct fp_shadow_access){0};
    FP_PUSH(history->covers) = (struct fp_covers){0};
    return history;
}

void fp_history_free(struct fp_history *history)
{
    fp_pages_free(&history->first_groups);
    free(history->groups.at);
    free(history->accesses.at);
    free(history->covers.at);
    free(history);
}

uint32_t *fp_history_word(struct fp_history *history, uint64_t word, uint32_t tag)
{
    uint32_t *page = fp_page_make(&history->first_groups, word / PAGE_WORDS, tag, PAGE_WORDS * sizeof *page);
    return &page[word % PAGE_WORDS];
}

bool fp_stored_value(const struct fp_schedule *schedule, const struct fp_shadow_access *access, uint64_t *value)
{
    const struct fp_action *action = fp_action_at(schedule, access->time);
    struct fp_values values;
    fp_step_values(action->segment, action->step, &values);
    *value = fp_operand_at(&values.value, action->step->mask, access->lane);
    return values.value.present && !schedule->block_set->without_shared_flags;
}

static bool is_strong_store(const struct fp_site *site)
{
    return site->op == FP_OP_STORE && site->traits & FP_STRONG;
}

static bool store_one_value(const struct fp_schedule *schedule, const struct fp_shadow_access *a,
                            const struct fp_shadow_access *b)
{
    uint64_t values[2];
    return fp_stored_value(schedule, a, &values[0]) && fp_stored_value(schedule, b, &values[1]) &&
           values[0] == values[1];
}

static uint64_t thread_of(const struct fp_schedule *schedule, const struct fp_shadow_access *access)
{
    return (uint64_t)fp_action_warp(schedule, fp_action_at(schedule, access->time)) * 32 + access->lane;
}

/* Whether a thread's newer access in a group races with all that its older one would. */
static bool supersedes(struct fp_replay *replay, const struct fp_shadow_access *newer,
                       const struct fp_shadow_access *older)
{
    const struct fp_site *site = replay->visit.site;
    /* Copies that complete on mbarriers may do so in any order, unless one ended before the other began. */
    if (site->traits & FP_ASYNC && fp_action_at(replay->schedule, older->time)->step->turn &&
        !(newer->time == replay->visit.access.time && fp_precedes(replay, FP_STRICT, older)))
        return false;
    return fp_same_locks(&replay->held, newer->locks, older->locks) &&
           (!is_strong_store(site) || site->order != FP_ORDER_VOLATILE ||
            store_one_value(replay->schedule, newer, older));
}

static void drop_access(struct fp_history *history, struct fp_access_group *group, uint32_t *link)
{
    uint32_t index = *link;
    *link = history->accesses.at[index].older;
    history->accesses.at[index].older = history->spare_access;
    history->spare_access = index;
    group->count--;
}

/* Run each time that a group has multiplied, this keeps it in proportion to its threads. */
static void drop_superseded(struct fp_replay *replay, struct fp_access_group *group)
{
    struct fp_history *history = replay->history;
    struct fp_map newest = {0};
    uint32_t before = group->count;
    for (uint32_t *link = &group->newest; *link;) {
        struct fp_shadow_access *access = &history->accesses.at[*link];
        uint32_t *newer = fp_map_slot(&newest, thread_of(replay->schedule, access), 0);
        if (*newer && supersedes(replay, &history->accesses.at[*newer], access)) {
            drop_access(history, group, link);
        } else {
            *newer = *link;
            link = &access->older;
        }
    }
    fp_map_free(&newest);
    /* Where no thread repeats itself, sweeping is all cost. */
    int growth = group->count == before ? FUTILE_GROWTH : 1;
    group->sweep_at = (uint8_t)FP_MAX(FIRST_SWEEP, 32 - __builtin_clz(group->count) + growth);
}

static void start_group(const struct fp_replay *replay, struct fp_access_group *group)
{
    const struct fp_visit *visit = &replay->visit;
    *group = (struct fp_access_group){.site = visit->action->step->site,
                                      .next = group->next,
                                      .block = visit->action->block,
                                      .bytes = visit->bytes,
                                      .offset = visit->offset,
                                      .spread = FP_SCOPE_CTA,
                                      .sweep_at = FIRST_SWEEP,
                                      .writes = visit->writes,
                                      .publishes = visit->publishes,
                                      .one_value = is_strong_store(visit->site)};
    FP_EACH_HELD (lock, &replay->held, visit->access.locks)
        if (lock->cover > group->guard_cover) {
            group->guard_sync_var = lock->sync_var;
            group->guard_cover = lock->cover;
        }
}

static void widen_group(struct fp_replay *replay, struct fp_access_group *group)
{
    const struct fp_shadow_access *access = &replay->visit.access,
                                  *newest = &replay->history->accesses.at[group->newest];
    const struct fp_held_lock *guard = fp_held_lock(&replay->held, access->locks, group->guard_sync_var);
    group->guard_cover = guard ? FP_MIN(group->guard_cover, guard->cover) : FP_SCOPE_NONE;
    group->spread = (uint8_t)fp_group_scope(replay, group);
    group->one_value = group->one_value && store_one_value(replay->schedule, access, newest);
    if (newest->lane == access->lane && thread_of(replay->schedule, newest) == thread_of(replay->schedule, access) &&
        supersedes(replay, access, newest))
        drop_access(replay->history, group, &group->newest);
}

void fp_history_add(struct fp_replay *replay, uint32_t *word, uint32_t index)
{
    struct fp_history *history = replay->history;
    if (FP_MAX(history->groups.count, history->accesses.count) >= UINT32_MAX)
        fp_out_of_memory();
    if (!index) {
        index = (uint32_t)history->groups.count;
        FP_PUSH(history->groups) = (struct fp_access_group){.next = *word};
        *word = index;
    }
    struct fp_access_group *group = &history->groups.at[index];
    const struct fp_block_member *blocks = replay->block_set->blocks.at;
    /* What races with one launch of a stream races with the next too. */
    if (!group->count || blocks[group->block].launch != blocks[replay->visit.action->block].launch) {
        while (group->newest)
            drop_access(history, group, &group->newest);
        start_group(replay, group);
    } else {
        widen_group(replay, group);
    }
    uint32_t access = history->spare_access;
    if (access) {
        history->spare_access = history->accesses.at[access].older;
    } else {
        access = (uint32_t)history->accesses.count;
        FP_PUSH(history->accesses) = (struct fp_shadow_access){0};
    }
    history->accesses.at[access] = replay->visit.access;
    history->accesses.at[access].older = group->newest;
    group->newest = access;
    group->locked |= replay->visit.access.locks != 0;
    if ((uint64_t)++group->count >> group->sweep_at)
        drop_superseded(replay, group);
}

bool fp_is_own(const struct fp_replay *replay, const struct fp_shadow_access *earlier)
{
    const struct fp_action *action = fp_action_at(replay->schedule, earlier->time), *own = replay->visit.action;
    return earlier->lane == replay->visit.access.lane && action->block == own->block &&
           action->step->warp == own->step->warp && !(replay->block_set->sites[action->step->site].traits & FP_ASYNC);
}

const struct fp_shadow_access *fp_newest_foreign(const struct fp_replay *replay, const struct fp_access_group *group)
{
    const struct fp_shadow_access *accesses = replay->history->accesses.at;
    for (uint32_t i = group->newest; i; i = accesses[i].older)
        if (!fp_is_own(replay, &accesses[i]))
            return &accesses[i];
    return NULL;
}

/* Program order does not cross proxies. */
static bool program_order_counts(enum fp_variant variant)
{
    return !fp_is_proxy_variant(variant);
}

bool fp_precedes(struct fp_replay *replay, enum fp_variant variant, const struct fp_shadow_access *earlier)
{
    struct fp_hb *hb = replay->hbs[variant];
    return (program_order_counts(variant) && fp_is_own(replay, earlier)) ||
           fp_hb_knows(hb, fp_hb_clock(hb, replay->visit.access.lane), earlier->time, earlier->lane);
}

const struct fp_shadow_access *fp_newest_ordered(struct fp_replay *replay, const struct fp_access_group *group)
{
    const struct fp_shadow_access *accesses = replay->history->accesses.at;
    for (uint32_t i = group->newest; i; i = accesses[i].older)
        if (!fp_is_own(replay, &accesses[i]) && fp_precedes(replay, FP_STRICT, &accesses[i]))
            return &accesses[i];
    return NULL;
}

/* Threads that are not ordered among themselves, such as all who read after a grid barrier, know of a group through
 * one node that is none of their clocks. Two of their clocks lead to it. */
static fp_node earlier_cover(struct fp_replay *replay, const struct fp_access_group *group, struct fp_hb *hb,
                             fp_node other_clock, struct fp_cover cover)
{
    const struct fp_shadow_access *accesses = replay->history->accesses.at;
    fp_node common = fp_graph_common(fp_hb_graph(hb), other_clock, cover.clock,
                                     FP_MIN(16 * (size_t)group->count, COMMON_ANCESTOR_STEPS));
    for (uint32_t i = group->newest; i; i = accesses[i].older)
        if (accesses[i].time < cover.time && !fp_hb_knows(hb, common, accesses[i].time, accesses[i].lane))
            return cover.clock;
    return common;
}

static void scan_long_group(struct fp_replay *replay, struct fp_access_group *group, enum fp_variant variant,
                            bool (*found)(void *, const struct fp_shadow_access *), void *context)
{
    struct fp_history *history = replay->history;
    struct fp_hb *hb = replay->hbs[variant];
    if (!group->covers) {
        group->covers = (uint32_t)history->covers.count;
        FP_PUSH(history->covers) = (struct fp_covers){0};
    }
    struct fp_cover *kept = &history->covers.at[group->covers].of_variant[variant];
    struct fp_cover cover = {fp_hb_clock(hb, replay->visit.access.lane), replay->visit.access.time};
    bool holds = fp_graph_reaches(fp_hb_graph(hb), kept->clock, cover.clock), gained = !holds;
    const struct fp_shadow_access *accesses = history->accesses.at;
    for (uint32_t i = group->newest; i && !(holds && accesses[i].time < kept->time); i = accesses[i].older) {
        const struct fp_shadow_access *access = &accesses[i];
        if (fp_hb_knows(hb, cover.clock, access->time, access->lane)) {
            gained = true;
            continue;
        }
        if (!(program_order_counts(variant) && fp_is_own(replay, access)) && found(context, access))
            return;
        cover.time = access->time;
        gained = !holds;
    }
    if (!gained || cover.time < kept->time)
        return;
    if (!holds && kept->clock && group->count >= 4 * LONG_GROUP)
        cover.clock = earlier_cover(replay, group, hb, kept->clock, cover);
    *kept = cover;
}

void fp_each_unordered(struct fp_replay *replay, struct fp_access_group *group, enum fp_variant variant,
                       bool (*found)(void *context, const struct fp_shadow_access *earlier), void *context)
{
    if (group->count >= LONG_GROUP) {
        scan_long_group(replay, group, variant, found, context);
        return;
    }
    const struct fp_shadow_access *accesses = replay->history->accesses.at;
    for (uint32_t i = group->newest; i; i = accesses[i].older)
        if (!fp_precedes(replay, variant, &accesses[i]) && found(context, &accesses[i]))
            return;
}
