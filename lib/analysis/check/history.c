#include "lib/analysis/check/history.h"

enum { PAGE_WORDS = 64, FIRST_SWEEP = 4, FUTILE_GROWTH = 5, LONG_GROUP = 8, COMMON_ANCESTOR_STEPS = 1 << 16 };

struct fp_history *fp_history_new(const struct fp_script *script)
{
    struct fp_history *history = FP_NEW(history, 1);
    uint32_t sizes = 16;
    FP_EACH (move, script->moves)
        sizes |= move->checked ? script->scene->sites[move->step->site].size : 0;
    history->shift = (unsigned)FP_MAX(__builtin_ctz(sizes), 2);
    FP_PUSH(history->groups) = (struct fp_group){0};
    FP_PUSH(history->touches) = (struct fp_touch){0};
    FP_PUSH(history->covers) = (struct fp_covers){0};
    return history;
}

void fp_history_free(struct fp_history *history)
{
    fp_pages_free(&history->first_groups);
    free(history->groups.at);
    free(history->touches.at);
    free(history->covers.at);
    free(history);
}

uint32_t *fp_history_word(struct fp_history *history, uint64_t word, uint32_t tag)
{
    uint32_t *page = fp_page_make(&history->first_groups, word / PAGE_WORDS, tag, PAGE_WORDS * sizeof *page);
    return &page[word % PAGE_WORDS];
}

bool fp_stored_value(const struct fp_script *script, const struct fp_touch *touch, uint64_t *value)
{
    const struct fp_move *move = fp_move_at(script, touch->time);
    struct fp_values values;
    fp_step_values(move->segment, move->step, &values);
    *value = fp_operand_at(&values.value, move->step->mask, touch->lane);
    return values.value.present && !script->scene->without_shared_flags;
}

static bool is_strong_store(const struct fp_site *site)
{
    return site->op == FP_OP_STORE && site->traits & FP_STRONG;
}

static bool store_one_value(const struct fp_script *script, const struct fp_touch *a, const struct fp_touch *b)
{
    uint64_t values[2];
    return fp_stored_value(script, a, &values[0]) && fp_stored_value(script, b, &values[1]) && values[0] == values[1];
}

static uint64_t thread_of(const struct fp_script *script, const struct fp_touch *touch)
{
    return (uint64_t)fp_move_warp(script, fp_move_at(script, touch->time)) * 32 + touch->lane;
}

/* Whether a thread's newer access in a group races with all that its older one would. */
static bool supersedes(struct fp_replay *replay, const struct fp_touch *newer, const struct fp_touch *older)
{
    const struct fp_site *site = replay->visit.site;
    /* Copies that complete on mbarriers may do so in any order, unless one ended before the other began. */
    if (site->traits & FP_ASYNC && fp_move_at(replay->script, older->time)->step->turn &&
        !(newer->time == replay->visit.touch.time && fp_precedes(replay, FP_STRICT, older)))
        return false;
    return fp_same_locks(&replay->held, newer->locks, older->locks) &&
           (!is_strong_store(site) || site->order != FP_ORDER_VOLATILE ||
            store_one_value(replay->script, newer, older));
}

static void drop_touch(struct fp_history *history, struct fp_group *group, uint32_t *link)
{
    uint32_t index = *link;
    *link = history->touches.at[index].older;
    history->touches.at[index].older = history->spare_touch;
    history->spare_touch = index;
    group->count--;
}

/* Run each time that a group has multiplied, this keeps it in proportion to its threads. */
static void drop_superseded(struct fp_replay *replay, struct fp_group *group)
{
    struct fp_history *history = replay->history;
    struct fp_map newest = {0};
    uint32_t before = group->count;
    for (uint32_t *link = &group->newest; *link;) {
        struct fp_touch *touch = &history->touches.at[*link];
        uint32_t *newer = fp_map_slot(&newest, thread_of(replay->script, touch), 0);
        if (*newer && supersedes(replay, &history->touches.at[*newer], touch)) {
            drop_touch(history, group, link);
        } else {
            *newer = *link;
            link = &touch->older;
        }
    }
    fp_map_free(&newest);
    /* Where no thread repeats itself, sweeping is all cost. */
    int growth = group->count == before ? FUTILE_GROWTH : 1;
    group->sweep_at = (uint8_t)FP_MAX(FIRST_SWEEP, 32 - __builtin_clz(group->count) + growth);
}

static void start_group(const struct fp_replay *replay, struct fp_group *group)
{
    const struct fp_visit *visit = &replay->visit;
    *group = (struct fp_group){.site = visit->move->step->site,
                               .next = group->next,
                               .block = visit->move->block,
                               .bytes = visit->bytes,
                               .offset = visit->offset,
                               .spread = FP_SCOPE_CTA,
                               .sweep_at = FIRST_SWEEP,
                               .writes = visit->writes,
                               .publishes = visit->publishes,
                               .one_value = is_strong_store(visit->site)};
    FP_EACH_HELD (lock, &replay->held, visit->touch.locks)
        if (lock->cover > group->guard_cover) {
            group->guard_cell = lock->cell;
            group->guard_cover = lock->cover;
        }
}

static void widen_group(struct fp_replay *replay, struct fp_group *group)
{
    const struct fp_touch *touch = &replay->visit.touch, *newest = &replay->history->touches.at[group->newest];
    const struct fp_held_lock *guard = fp_held_lock(&replay->held, touch->locks, group->guard_cell);
    group->guard_cover = guard ? FP_MIN(group->guard_cover, guard->cover) : FP_SCOPE_NONE;
    group->spread = (uint8_t)fp_group_scope(replay, group);
    group->one_value = group->one_value && store_one_value(replay->script, touch, newest);
    if (newest->lane == touch->lane && thread_of(replay->script, newest) == thread_of(replay->script, touch) &&
        supersedes(replay, touch, newest))
        drop_touch(replay->history, group, &group->newest);
}

void fp_history_add(struct fp_replay *replay, uint32_t *word, uint32_t index)
{
    struct fp_history *history = replay->history;
    if (FP_MAX(history->groups.count, history->touches.count) >= UINT32_MAX)
        fp_out_of_memory();
    if (!index) {
        index = (uint32_t)history->groups.count;
        FP_PUSH(history->groups) = (struct fp_group){.next = *word};
        *word = index;
    }
    struct fp_group *group = &history->groups.at[index];
    const struct fp_scene_block *blocks = replay->scene->blocks.at;
    /* What races with one launch of a stream races with the next too. */
    if (!group->count || blocks[group->block].launch != blocks[replay->visit.move->block].launch) {
        while (group->newest)
            drop_touch(history, group, &group->newest);
        start_group(replay, group);
    } else {
        widen_group(replay, group);
    }
    uint32_t touch = history->spare_touch;
    if (touch) {
        history->spare_touch = history->touches.at[touch].older;
    } else {
        touch = (uint32_t)history->touches.count;
        FP_PUSH(history->touches) = (struct fp_touch){0};
    }
    history->touches.at[touch] = replay->visit.touch;
    history->touches.at[touch].older = group->newest;
    group->newest = touch;
    group->locked |= replay->visit.touch.locks != 0;
    if ((uint64_t)++group->count >> group->sweep_at)
        drop_superseded(replay, group);
}

bool fp_is_own(const struct fp_replay *replay, const struct fp_touch *earlier)
{
    const struct fp_move *move = fp_move_at(replay->script, earlier->time), *own = replay->visit.move;
    return earlier->lane == replay->visit.touch.lane && move->block == own->block &&
           move->step->warp == own->step->warp && !(replay->scene->sites[move->step->site].traits & FP_ASYNC);
}

const struct fp_touch *fp_newest_foreign(const struct fp_replay *replay, const struct fp_group *group)
{
    const struct fp_touch *touches = replay->history->touches.at;
    for (uint32_t i = group->newest; i; i = touches[i].older)
        if (!fp_is_own(replay, &touches[i]))
            return &touches[i];
    return NULL;
}

/* Program order does not cross proxies. */
static bool program_order_counts(enum fp_view view)
{
    return view != FP_PROXY_GLOBAL && view != FP_PROXY_SHARED;
}

bool fp_precedes(struct fp_replay *replay, enum fp_view view, const struct fp_touch *earlier)
{
    struct fp_world *world = replay->worlds[view];
    return (program_order_counts(view) && fp_is_own(replay, earlier)) ||
           fp_world_knows(world, fp_world_clock(world, replay->visit.touch.lane), earlier->time, earlier->lane);
}

/* Threads that are not ordered among themselves, such as all who read after a grid barrier, know of a group through
 * one node that is none of their clocks. Two of their clocks lead to it. */
static fp_node earlier_cover(struct fp_replay *replay, const struct fp_group *group, struct fp_world *world,
                             fp_node other_clock, struct fp_cover cover)
{
    const struct fp_touch *touches = replay->history->touches.at;
    fp_node common = fp_graph_common(fp_world_graph(world), other_clock, cover.clock,
                                     FP_MIN(16 * (size_t)group->count, COMMON_ANCESTOR_STEPS));
    for (uint32_t i = group->newest; i; i = touches[i].older)
        if (touches[i].time < cover.time && !fp_world_knows(world, common, touches[i].time, touches[i].lane))
            return cover.clock;
    return common;
}

static void scan_long_group(struct fp_replay *replay, struct fp_group *group, enum fp_view view,
                            bool (*found)(void *, const struct fp_touch *), void *context)
{
    struct fp_history *history = replay->history;
    struct fp_world *world = replay->worlds[view];
    if (!group->covers) {
        group->covers = (uint32_t)history->covers.count;
        FP_PUSH(history->covers) = (struct fp_covers){0};
    }
    struct fp_cover *kept = &history->covers.at[group->covers].of_view[view];
    struct fp_cover cover = {fp_world_clock(world, replay->visit.touch.lane), replay->visit.touch.time};
    bool holds = fp_graph_reaches(fp_world_graph(world), kept->clock, cover.clock), gained = !holds;
    const struct fp_touch *touches = history->touches.at;
    for (uint32_t i = group->newest; i && !(holds && touches[i].time < kept->time); i = touches[i].older) {
        const struct fp_touch *touch = &touches[i];
        if (fp_world_knows(world, cover.clock, touch->time, touch->lane)) {
            gained = true;
            continue;
        }
        if (!(program_order_counts(view) && fp_is_own(replay, touch)) && found(context, touch))
            return;
        cover.time = touch->time;
        gained = !holds;
    }
    if (!gained || cover.time < kept->time)
        return;
    if (!holds && kept->clock && group->count >= 4 * LONG_GROUP)
        cover.clock = earlier_cover(replay, group, world, kept->clock, cover);
    *kept = cover;
}

void fp_each_unordered(struct fp_replay *replay, struct fp_group *group, enum fp_view view,
                       bool (*found)(void *context, const struct fp_touch *earlier), void *context)
{
    if (group->count >= LONG_GROUP) {
        scan_long_group(replay, group, view, found, context);
        return;
    }
    const struct fp_touch *touches = replay->history->touches.at;
    for (uint32_t i = group->newest; i; i = touches[i].older)
        if (!fp_precedes(replay, view, &touches[i]) && found(context, &touches[i]))
            return;
}
