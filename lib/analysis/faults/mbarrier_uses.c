#include "lib/analysis/faults/mbarrier_uses.h"

/* Some lanes of one action. */
struct use {
    uint32_t time, lanes;
};

struct fp_mbarrier_life {
    uint64_t address;
    struct use change; /* its last init or inval; no lanes before the first */
    bool live;
    FP_VEC(struct use) uses; /* since then: the last of each warp's lanes, and of their copies */
};

void fp_add_mbarrier(struct fp_mbarrier_uses *uses, uint64_t address)
{
    (void)FP_ITEM_FOR(uses->all, &uses->numbers, address, 0, {.address = address});
    fp_wordset_add(&uses->words, fp_range_at(address, FP_MBARRIER_BYTES), NULL);
}

void fp_mbarrier_uses_free(struct fp_mbarrier_uses *uses)
{
    FP_EACH (life, uses->all)
        free(life->uses.at);
    free(uses->all.at);
    fp_map_free(&uses->numbers);
    fp_wordset_free(&uses->words);
}

static const struct fp_site *site_at(const struct fp_mbarrier_uses *uses, uint32_t time)
{
    return &uses->check->loaded->sites[fp_action_at(uses->schedule, time)->step->site];
}

static bool same_warp(const struct fp_mbarrier_uses *uses, uint32_t a, uint32_t b)
{
    return fp_action_warp(uses->schedule, fp_action_at(uses->schedule, a)) ==
           fp_action_warp(uses->schedule, fp_action_at(uses->schedule, b));
}

static enum fp_kind missing_order(const struct fp_mbarrier_uses *uses, uint32_t earlier, uint32_t later)
{
    if (site_at(uses, earlier)->traits & FP_ASYNC)
        return FP_KIND_ASYNC_WAIT;
    if (fp_action_at(uses->schedule, earlier)->block != fp_action_at(uses->schedule, later)->block)
        return FP_KIND_UNSYNCHRONIZED;
    return same_warp(uses, earlier, later) ? FP_KIND_MISSING_SYNCWARP : FP_KIND_MISSING_BARRIER;
}

static void add_race(const struct fp_mbarrier_uses *uses, uint64_t address, const struct use pair[2],
                     enum fp_severity severity, enum fp_kind kind)
{
    struct fp_race race = {.severity = severity,
                           .kind = kind,
                           .kinds = 1U << kind,
                           .count = uses->check->weight * fp_lane_count(pair[1].lanes),
                           .space = FP_SPACE_SHARED,
                           .address = address};
    for (int i = 0; i < 2; i++) {
        const struct fp_action *action = fp_action_at(uses->schedule, pair[i].time);
        const struct fp_site *site = site_at(uses, pair[i].time);
        race.accesses[i] = fp_access_at(
            uses->check->loaded, fp_place_of(0, action->segment, action->step, (unsigned)__builtin_ctz(pair[i].lanes)));
        race.accesses[i].writes |= site->traits & FP_ON_MBARRIER && site->op != FP_OP_MBARRIER_WAIT;
    }
    fp_collect_race(uses->check->findings, &race);
}

/* Adds a race unless all of `earlier` precedes all of `now`, the action being entered. Returns whether it does. */
static bool require_order(const struct fp_mbarrier_uses *uses, uint64_t address, struct use earlier, struct use now)
{
    bool may_be_own =
        earlier.lanes && same_warp(uses, earlier.time, now.time) && !(site_at(uses, earlier.time)->traits & FP_ASYNC);
    struct use pair[2] = {{earlier.time, 0}, {now.time, 0}};
    /* A wait only reads, and its warp leaves it together. */
    if (may_be_own && site_at(uses, earlier.time)->op == FP_OP_MBARRIER_WAIT && earlier.lanes & now.lanes)
        return true;
    FP_EACH_LANE (lane, now.lanes)
        FP_EACH_LANE (other, earlier.time == now.time ? 0 : earlier.lanes & ~(may_be_own ? 1U << lane : 0))
            if (!fp_hb_knows(uses->hb, fp_hb_clock(uses->hb, lane), earlier.time, other)) {
                pair[0].lanes = pair[0].lanes ? pair[0].lanes : 1U << other;
                pair[1].lanes |= 1U << lane;
                break;
            }
    if (pair[1].lanes)
        add_race(uses, address, pair, FP_ERROR, missing_order(uses, earlier.time, now.time));
    return !pair[1].lanes;
}

static void remember(const struct fp_mbarrier_uses *uses, struct fp_mbarrier_life *life, struct use now)
{
    unsigned async = site_at(uses, now.time)->traits & FP_ASYNC;
    FP_EACH (use, life->uses)
        if (use->lanes == now.lanes && same_warp(uses, use->time, now.time) &&
            (site_at(uses, use->time)->traits & FP_ASYNC) == async) {
            *use = now;
            return;
        }
    FP_PUSH(life->uses) = now;
}

static void operate(const struct fp_mbarrier_uses *uses, uint64_t address, struct use now)
{
    uint32_t number = fp_map_get(&uses->numbers, address, 0);
    if (!number)
        return;
    struct fp_mbarrier_life *life = &uses->all.at[number - 1];
    enum fp_op op = site_at(uses, now.time)->op;
    require_order(uses, address, life->change, now);
    if (op != FP_OP_MBARRIER_INIT && op != FP_OP_MBARRIER_INVAL) {
        remember(uses, life, now);
        return;
    }
    FP_EACH (use, life->uses)
        require_order(uses, address, *use, now);
    life->uses.count = 0;
    life->change = now;
    life->live = op == FP_OP_MBARRIER_INIT;
}

static void access_bytes(const struct fp_mbarrier_uses *uses, const struct fp_action *action, uint32_t time)
{
    const struct fp_site *site = site_at(uses, time);
    uint32_t near = fp_wordset_lanes(&uses->words, action->segment, action->step, site);
    if (!near)
        return;
    struct fp_range bytes[32];
    fp_used_bytes(action->segment, action->step, site, bytes);
    FP_EACH (life, uses->all) {
        struct use now = {time, 0};
        FP_EACH_LANE (lane, near)
            now.lanes |= (uint32_t)fp_ranges_meet(bytes[lane], fp_range_at(life->address, FP_MBARRIER_BYTES)) << lane;
        if (!now.lanes)
            continue;
        if (require_order(uses, life->address, life->change, now) && life->live)
            add_race(uses, life->address, (struct use[]){life->change, now}, FP_WARNING, FP_KIND_MIXED_ATOMIC);
        remember(uses, life, now);
    }
}

void fp_follow_mbarriers(struct fp_mbarrier_uses *uses, uint32_t time)
{
    const struct fp_action *action = fp_action_at(uses->schedule, time);
    const struct fp_step *step = action->step;
    const struct fp_site *site = site_at(uses, time);
    if (!uses->all.count || step->space != FP_SPACE_SHARED)
        return;
    if (action->checked)
        access_bytes(uses, action, time);
    if (!(site->traits & FP_ON_MBARRIER) && !(site->op == FP_OP_BULK_WRITE && step->turn))
        return;
    struct fp_values values;
    fp_step_values(action->segment, step, &values);
    struct fp_operand addresses = fp_mbarrier_addresses(action->segment, step, site, &values);
    if (!addresses.list && !addresses.stride)
        operate(uses, addresses.base, (struct use){time, step->mask});
    else
        FP_EACH_LANE (lane, step->mask)
            operate(uses, fp_operand_at(&addresses, step->mask, lane), (struct use){time, 1U << lane});
}
