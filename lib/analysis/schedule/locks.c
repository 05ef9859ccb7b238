#include "lib/analysis/schedule/locks.h"

#include "lib/support/search.h"
#include "lib/support/sort.h"
#include "tracefmt/barrier.h"

enum { NEVER = UINT32_MAX };

/* A fence or a barrier. */
struct sync {
    uint64_t position;
    uint32_t mask, site;
    uint32_t value; /* a block barrier's number, or a warp barrier's members */
    uint32_t start; /* of a warp barrier: the first record in the log of the same meeting */
};

struct hold {
    struct fp_lock_write take;
    uint64_t old;
    size_t first_sync; /* in its warp's log */
    bool open;
};

/* The first and the last barrier that a holder met inside its section: those who met it at both share the lock. */
struct team {
    size_t section, first, last;
    unsigned warp, lane;
};

/* The lanes of a warp that came to one numbered barrier for the n-th time. */
struct round {
    uint64_t last_position;
    uint32_t mask;
};

struct fp_locks {
    struct fp_prepass *prepass;
    FP_VEC(struct sync) logs[FP_MAX_WARPS];
    /* For each lane: the start of the warp barrier at which others await it, plus 1. */
    uint32_t awaited[FP_MAX_WARPS][32];
    FP_VEC(struct hold) holds;
    struct fp_map hold_numbers;
    uint32_t newest_holds[FP_MAX_BLOCK_THREADS]; /* numbers, if they are the thread's */
    FP_VEC(struct fp_section) sections;          /* with warps numbered within the block */
    FP_VEC(struct team) teams;
    FP_VEC(struct round) rounds[FP_MAX_WARPS][FP_BARRIER_IDS];
    FP_VEC(struct fp_keyed) order;
    uint32_t last_site;
};

struct fp_locks *fp_locks_new(struct fp_prepass *prepass)
{
    struct fp_locks *locks = FP_NEW(locks, 1);
    locks->prepass = prepass;
    locks->last_site = UINT32_MAX;
    return locks;
}

void fp_locks_free(struct fp_locks *locks)
{
    if (!locks)
        return;
    for (unsigned warp = 0; warp < FP_MAX_WARPS; warp++) {
        free(locks->logs[warp].at);
        for (unsigned id = 0; id < FP_BARRIER_IDS; id++)
            free(locks->rounds[warp][id].at);
    }
    fp_map_free(&locks->hold_numbers);
    free(locks->holds.at);
    free(locks->sections.at);
    free(locks->teams.at);
    free(locks->order.at);
    free(locks);
}

enum fp_scope fp_section_cover(const struct fp_section *section, uint64_t position)
{
    uint64_t offset = FP_MIN(position - section->from, NEVER - 2);
    enum fp_scope scope = FP_SCOPE_GPU;
    while (scope && !(section->acquired[scope - 1] < offset && offset < section->released[scope - 1]))
        scope--;
    return scope;
}

/* Divergence may split one meeting into several records, with other records between them. */
static uint32_t meeting_start(struct fp_locks *locks, unsigned warp, const struct sync *sync)
{
    uint32_t *awaited = locks->awaited[warp], start = awaited[__builtin_ctz(sync->mask)];
    if (!start || locks->logs[warp].at[start - 1].value != sync->value) {
        start = (uint32_t)locks->logs[warp].count + 1;
        FP_EACH_LANE (lane, sync->value & ~sync->mask)
            awaited[lane] = start;
    }
    FP_EACH_LANE (lane, sync->mask)
        awaited[lane] = 0;
    return start - 1;
}

void fp_locks_sync(struct fp_locks *locks, const struct fp_segment *segment, const struct fp_step *step)
{
    struct sync sync = {fp_position(segment, step), step->mask, step->site, step->mask, 0};
    enum fp_op op = locks->prepass->block_set->sites[step->site].op;
    if (op != FP_OP_FENCE) {
        struct fp_values values;
        fp_step_values(segment, step, &values);
        struct fp_barrier barrier = fp_barrier_of(op, &values, step->mask, (unsigned)__builtin_ctz(step->mask));
        sync.value = barrier.of_warp ? barrier.members : barrier.id;
    }
    if (op == FP_OP_WARP_SYNC)
        sync.start = meeting_start(locks, step->warp, &sync);
    FP_PUSH(locks->logs[step->warp]) = sync;
}

/* A thread's newest hold is found directly; only older ones that are still open go into the map. */
static struct hold *newest_hold(const struct fp_locks *locks, unsigned thread)
{
    uint32_t number = locks->newest_holds[thread];
    bool valid = number && number <= locks->holds.count && locks->holds.at[number - 1].take.thread == thread;
    return valid && locks->holds.at[number - 1].open ? &locks->holds.at[number - 1] : NULL;
}

static struct hold *open_hold(const struct fp_locks *locks, const struct fp_lock_write *write)
{
    struct hold *hold = newest_hold(locks, write->thread);
    if (hold && hold->take.sync_var == write->sync_var)
        return hold;
    uint32_t number = fp_map_get(&locks->hold_numbers, write->sync_var, write->thread);
    return number && locks->holds.at[number - 1].open ? &locks->holds.at[number - 1] : NULL;
}

void fp_locks_take(struct fp_locks *locks, const struct fp_lock_write *write, uint64_t old)
{
    if (open_hold(locks, write))
        return;
    const struct hold *previous = newest_hold(locks, write->thread);
    if (previous)
        *fp_map_slot(&locks->hold_numbers, previous->take.sync_var, write->thread) = locks->newest_holds[write->thread];
    FP_PUSH(locks->holds) = (struct hold){*write, old, locks->logs[write->thread / 32].count, true};
    locks->newest_holds[write->thread] = (uint32_t)locks->holds.count;
}

static bool restores(const struct hold *hold, const struct fp_site *site, uint64_t operand)
{
    uint64_t held = hold->take.value, bits = site->size >= 8 ? UINT64_MAX : (1ULL << 8 * site->size) - 1;
    switch (site->rmw) {
    case FP_RMW_NONE:
    case FP_RMW_CAS:
    case FP_RMW_EXCH:
        return operand == hold->old;
    case FP_RMW_ADD:
        return ((held + operand) & bits) == hold->old;
    case FP_RMW_AND:
        return (held & operand) == hold->old;
    case FP_RMW_XOR:
        return (held ^ operand) == hold->old;
    default:
        return false;
    }
}

static void note_ordering(struct fp_section *section, const struct fp_site *site, unsigned traits, enum fp_scope cap,
                          uint64_t position)
{
    uint32_t offset = (uint32_t)FP_MIN(position - section->from, NEVER - 1);
    for (unsigned i = 0; i < FP_MIN(site->scope, cap); i++) {
        if (site->traits & traits & FP_ACQUIRES)
            section->acquired[i] = FP_MIN(section->acquired[i], offset);
        if (site->traits & traits & FP_RELEASES)
            section->released[i] = offset;
    }
}

static void end_section(struct fp_locks *locks, const struct hold *hold, const struct fp_lock_write *undo)
{
    const struct fp_site *sites = locks->prepass->block_set->sites, *taker = &sites[hold->take.site],
                         *giver = &sites[undo->site];
    unsigned warp = undo->thread / 32, lane = undo->thread % 32;
    enum fp_scope cap = FP_MIN(FP_MIN(taker->scope, giver->scope), FP_SCOPE_GPU);
    struct fp_section section = {.from = hold->take.position,
                                 .to = undo->position,
                                 .warp = warp,
                                 .mask = 1U << lane,
                                 .sync_var = undo->sync_var,
                                 .acquired = {NEVER, NEVER, NEVER}};
    struct team teams[2] = {{.first = SIZE_MAX}, {.first = SIZE_MAX}}; /* of block barriers, and of warp barriers */
    note_ordering(&section, taker, FP_ACQUIRES, cap, section.from);
    for (size_t i = hold->first_sync; i < locks->logs[warp].count; i++) {
        const struct sync *sync = &locks->logs[warp].at[i];
        if (!(sync->mask & section.mask))
            continue;
        if (sites[sync->site].op == FP_OP_FENCE) {
            note_ordering(&section, &sites[sync->site], FP_ACQUIRES | FP_RELEASES, cap, sync->position);
        } else if (sites[sync->site].op != FP_OP_BARRIER_ARRIVE) {
            struct team *team = &teams[sites[sync->site].op == FP_OP_WARP_SYNC];
            *team = (struct team){locks->sections.count, FP_MIN(team->first, i), i, warp, lane};
        }
    }
    note_ordering(&section, giver, FP_RELEASES, cap, section.to);
    FP_PUSH(locks->sections) = section;
    for (int i = 0; i < 2; i++)
        if (teams[i].first < teams[i].last)
            FP_PUSH(locks->teams) = teams[i];
}

bool fp_locks_undo(struct fp_locks *locks, const struct fp_lock_write *write)
{
    struct hold *hold = open_hold(locks, write);
    if (!hold || !restores(hold, &locks->prepass->block_set->sites[write->site], write->value))
        return false;
    hold->open = false;
    locks->prepass->sync_vars.at[write->sync_var].lock = true;
    if (locks->last_site != hold->take.site)
        *fp_map_slot(&locks->prepass->locking_sites, locks->last_site = hold->take.site, 0) = 1;
    end_section(locks, hold, write);
    return true;
}

static void count_rounds(struct fp_locks *locks, unsigned warp)
{
    uint32_t counts[FP_BARRIER_IDS][32] = {{0}};
    for (unsigned id = 0; id < FP_BARRIER_IDS; id++)
        locks->rounds[warp][id].count = 0;
    FP_EACH (sync, locks->logs[warp]) {
        unsigned id = sync->value;
        enum fp_op op = locks->prepass->block_set->sites[sync->site].op;
        FP_EACH_LANE (lane, op == FP_OP_BARRIER || op == FP_OP_BARRIER_ARRIVE ? sync->mask : 0) {
            uint32_t n = counts[id][lane]++;
            if (n == locks->rounds[warp][id].count)
                FP_PUSH(locks->rounds[warp][id]) = (struct round){0};
            struct round *round = &locks->rounds[warp][id].at[n];
            *round = (struct round){sync->position, round->mask | (uint32_t)(op == FP_OP_BARRIER) << lane};
        }
    }
}

/* Which round of its barrier an arrival belongs to. */
static size_t round_of(const struct fp_locks *locks, unsigned warp, const struct sync *arrival)
{
    const struct round *rounds = locks->rounds[warp][arrival->value].at;
    size_t i;
    FP_LOWER_BOUND(i, locks->rounds[warp][arrival->value].count, rounds[i].last_position < arrival->position);
    return i;
}

static void add_members(struct fp_locks *locks, struct fp_section shared, unsigned warp, uint32_t mask, uint64_t from,
                        uint64_t to)
{
    shared.warp = warp;
    shared.mask = mask;
    shared.from = from;
    shared.to = to;
    if (mask && from < to)
        FP_PUSH(locks->sections) = shared;
}

/* Where a lane met the holder at the warp barrier that the holder's record `at` is part of. */
static uint64_t meeting_position(const struct fp_locks *locks, unsigned warp, size_t at, unsigned lane)
{
    const struct sync *log = locks->logs[warp].at;
    for (size_t i = log[at].start; i < locks->logs[warp].count; i++)
        if (locks->prepass->block_set->sites[log[i].site].op == FP_OP_WARP_SYNC && log[i].value == log[at].value &&
            log[i].mask >> lane & 1)
            return log[i].position;
    return 0;
}

static void share_section(struct fp_locks *locks, const struct team *team, unsigned warps)
{
    const struct sync *first = &locks->logs[team->warp].at[team->first],
                      *last = &locks->logs[team->warp].at[team->last];
    locks->sections.at[team->section].shared = true;
    struct fp_section shared = locks->sections.at[team->section];
    uint32_t holder = shared.mask;
    enum fp_scope cover = FP_MIN(fp_section_cover(&shared, first->position), fp_section_cover(&shared, last->position));
    for (unsigned i = 0; i < FP_DEVICE_SCOPES; i++) {
        shared.acquired[i] = i < cover ? 0 : NEVER;
        shared.released[i] = NEVER;
    }
    if (locks->prepass->block_set->sites[first->site].op == FP_OP_WARP_SYNC) {
        FP_EACH_LANE (lane, first->value & last->value & ~holder)
            add_members(locks, shared, team->warp, 1U << lane, meeting_position(locks, team->warp, team->first, lane),
                        meeting_position(locks, team->warp, team->last, lane));
        return;
    }
    size_t entering = round_of(locks, team->warp, first), leaving = round_of(locks, team->warp, last);
    unsigned first_id = first->value, last_id = last->value;
    for (unsigned warp = 0; warp < warps; warp++) {
        if (entering >= locks->rounds[warp][first_id].count || leaving >= locks->rounds[warp][last_id].count)
            continue;
        struct round in = locks->rounds[warp][first_id].at[entering], out = locks->rounds[warp][last_id].at[leaving];
        add_members(locks, shared, warp, in.mask & out.mask & ~(warp == team->warp ? holder : 0), in.last_position,
                    out.last_position);
    }
}

void fp_locks_end_block(struct fp_locks *locks, const struct fp_block_member *block)
{
    unsigned warps = block->loaded->warps;
    FP_EACH (hold, locks->holds)
        locks->prepass->blocks[block - locks->prepass->block_set->blocks.at].ends_holding |= hold->open;
    for (unsigned warp = 0; locks->teams.count && warp < warps; warp++)
        count_rounds(locks, warp);
    FP_EACH (team, locks->teams)
        share_section(locks, team, warps);
    FP_EACH (section, locks->sections)
        FP_PUSH(locks->order) =
            (struct fp_keyed){(uint64_t)section->warp << 56 | section->from, (uint64_t)(section - locks->sections.at)};
    fp_sort_keyed(locks->order.at, locks->order.count);
    FP_EACH (item, locks->order) {
        locks->sections.at[item->value].warp += block->first_warp;
        FP_PUSH(locks->prepass->sections) = locks->sections.at[item->value];
    }
    for (unsigned warp = 0; warp < warps; warp++)
        locks->logs[warp].count = 0;
    memset(locks->awaited, 0, warps * sizeof *locks->awaited);
    locks->holds.count = locks->sections.count = locks->teams.count = locks->order.count = 0;
    fp_map_free(&locks->hold_numbers);
}
