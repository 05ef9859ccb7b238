/* Asynchronous copies, which end at a wait for their group or at a phase of an mbarrier. */
#include "lib/analysis/order/state.h"
#include "tracefmt/mbarrier.h"

unsigned fp_async_track(const struct fp_site *site)
{
    switch (site->op) {
    case FP_OP_BULK_READ:
    case FP_OP_BULK_COMMIT:
    case FP_OP_BULK_WAIT:
        return FP_BULK_READ_TRACK;
    case FP_OP_BULK_WRITE:
        return FP_BULK_WRITE_TRACK;
    default:
        return FP_COPY_TRACK;
    }
}

static struct fp_track *tracks_of(struct fp_world *world)
{
    if (!world->warp->async)
        world->warp->async = fp_arena_zeroed(&world->arena, FP_ASYNC_TRACKS, sizeof(struct fp_track));
    return world->warp->async;
}

static void commit_track(struct fp_world *world, struct fp_track *track)
{
    fp_end_epochs(world, track, world->move->step->mask, world->time);
    track->ends[track->count - 1].commit = true;
}

void fp_commit(struct fp_world *world)
{
    if (world->rules.proxy_of)
        return;
    unsigned kind = fp_async_track(world->site);
    commit_track(world, &tracks_of(world)[kind]);
    if (kind == FP_BULK_READ_TRACK)
        commit_track(world, &tracks_of(world)[FP_BULK_WRITE_TRACK]);
}

/* Each lane learns the end of its newest group but `pending`, which follows the ends of its older ones. */
static void wait_on_track(struct fp_world *world, const struct fp_track *track)
{
    uint32_t left = world->move->step->mask, passed[32] = {0};
    FP_EACH_ALIKE (group, &track->clock, left)
        left &= fp_lanes_first(&track->clock, group) ? UINT32_MAX : ~group;
    for (uint32_t i = track->count; left && i--;) {
        const struct fp_epoch_end *end = &track->ends[i];
        uint32_t done = 0;
        FP_EACH_LANE (lane, end->commit ? end->mask & left : 0)
            done |= (uint32_t)(passed[lane]++ == world->site->pending) << lane;
        left &= ~done;
        FP_EACH_LANE (lane, done)
            fp_world_teach(world, lane, end->node + fp_lane_rank(end->mask, lane));
    }
}

void fp_wait_for_groups(struct fp_world *world)
{
    const struct fp_track *tracks = world->warp->async;
    if (!tracks)
        return;
    unsigned kind = fp_async_track(world->site);
    wait_on_track(world, &tracks[kind]);
    if (kind == FP_BULK_READ_TRACK && !(world->site->modifiers & FP_MOD_READS))
        wait_on_track(world, &tracks[FP_BULK_WRITE_TRACK]);
}

/* What an mbarrier's phases have gathered. Only its own block can wait on it, so each level has one instance. */
struct mbarrier_phase {
    fp_node offers[FP_LEVELS], copies;
};

struct mbarrier {
    struct mbarrier_phase open, done[2]; /* by parity */
    struct fp_mbarrier_count count;
};

struct fp_mbarriers {
    FP_VEC(struct mbarrier) all;
    struct fp_map numbers;
    struct fp_map parities; /* from an mbarrier and a warp: the lanes whose last arrival was in an odd phase */
    FP_VEC(uint32_t) odd_lanes;
};

void fp_mbarriers_free(struct fp_mbarriers *mbarriers)
{
    if (!mbarriers)
        return;
    free(mbarriers->all.at);
    free(mbarriers->odd_lanes.at);
    fp_map_free(&mbarriers->numbers);
    fp_map_free(&mbarriers->parities);
    free(mbarriers);
}

static struct mbarrier *mbarrier_at(struct fp_world *world, uint64_t address)
{
    if (!world->mbarriers)
        FP_NEW(world->mbarriers, 1);
    struct fp_mbarriers *mbarriers = world->mbarriers;
    return FP_ITEM_FOR(mbarriers->all, &mbarriers->numbers, address,
                       world->scene->blocks.at[world->move->block].cluster, {0});
}

static uint32_t *odd_lanes(struct fp_world *world, const struct mbarrier *mbarrier)
{
    struct fp_mbarriers *mbarriers = world->mbarriers;
    return FP_ITEM_FOR(mbarriers->odd_lanes, &mbarriers->parities, (uint64_t)(mbarrier - mbarriers->all.at),
                       fp_move_warp(world->script, world->move), 0);
}

/* `mask` is one lane, or the whole warp with what it hands on `as_one`. */
static void offer_arrival(struct fp_world *world, struct mbarrier *mbarrier, uint64_t address, uint32_t mask,
                          const fp_node *as_one)
{
    const struct fp_scene_block *block = &world->scene->blocks.at[world->move->block];
    uint32_t rank, *odd = odd_lanes(world, mbarrier);
    fp_cluster_of(block->subject->run.launch, block->block->index, &rank);
    bool remote = fp_volume(block->subject->run.launch->cluster) > 1 && address >> FP_RANK_SHIFT != rank;
    *odd = mbarrier->count.phase % 2 ? *odd | mask : *odd & ~mask;
    FP_EACH_LEVEL (level, world, fp_scope_here(world))
        if (level != FP_CTA_LEVEL || !remote)
            mbarrier->open.offers[level] =
                fp_join(world, mbarrier->open.offers[level],
                        as_one ? *as_one : fp_offer(world, (unsigned)__builtin_ctz(mask), FP_PLAIN, level));
}

/* Given the phase that it was in before the last count. */
static void keep_if_ended(struct mbarrier *mbarrier, uint64_t phase)
{
    if (mbarrier->count.phase > phase)
        mbarrier->done[phase % 2] = mbarrier->open;
}

/* For lanes that wait for one parity. */
static void wait_for_phase(struct fp_world *world, struct mbarrier *mbarrier, const struct fp_operand *result,
                           uint32_t mask)
{
    uint64_t phase = mbarrier->count.phase;
    unsigned lane = (unsigned)__builtin_ctz(mask);
    unsigned parity =
        (result->present ? fp_operand_at(result, world->move->step->mask, lane) : *odd_lanes(world, mbarrier) >> lane) %
        2;
    fp_mbarrier_count_wait(&mbarrier->count, parity);
    keep_if_ended(mbarrier, phase);
    fp_join_lanes(world, &world->warp->threads.clock, mask, mbarrier->done[parity].copies);
    FP_EACH_LEVEL (level, world, fp_scope_here(world))
        fp_receive(world, mask, FP_PLAIN, level, mbarrier->done[parity].offers[level]);
}

static void mbarrier_lane(struct fp_world *world, const struct fp_values *values, uint64_t address, unsigned lane)
{
    struct mbarrier *mbarrier = mbarrier_at(world, address);
    switch (world->site->op) {
    case FP_OP_MBARRIER_WAIT:
        wait_for_phase(world, mbarrier, &values->result, 1U << lane);
        return;
    case FP_OP_MBARRIER_INIT:
        *mbarrier = (struct mbarrier){0};
        break;
    case FP_OP_MBARRIER_ARRIVE:
    case FP_OP_MBARRIER_ARRIVE_EXPECT:
        offer_arrival(world, mbarrier, address, 1U << lane, NULL);
        break;
    case FP_OP_COPY_ARRIVE:
        mbarrier->open.copies =
            fp_join(world, mbarrier->open.copies, fp_lanes_get(&tracks_of(world)[FP_COPY_TRACK].clock, lane));
        break;
    case FP_OP_BULK_READ:
    case FP_OP_BULK_WRITE:
        if (fp_needs_token(world, lane))
            mbarrier->open.copies = fp_make_token(world, world->time, lane, 0, mbarrier->open.copies);
        break;
    default:
        break;
    }
    uint64_t phase = mbarrier->count.phase;
    fp_mbarrier_count(&mbarrier->count, world->site, &values->value, world->move->step->mask, lane);
    keep_if_ended(mbarrier, phase);
}

static bool wait_as_one(struct fp_world *world, struct mbarrier *mbarrier, const struct fp_operand *result)
{
    uint32_t mask = world->move->step->mask, odd = result->present ? 0 : *odd_lanes(world, mbarrier) & mask;
    if (result->list || result->stride || (odd && odd != mask))
        return false;
    wait_for_phase(world, mbarrier, result, mask);
    return true;
}

/* Whoever waits for the phase learns of all the lanes, so one node can stand for them. */
static bool arrive_as_one(struct fp_world *world, struct mbarrier *mbarrier, uint64_t address,
                          const struct fp_operand *value)
{
    uint32_t mask = world->move->step->mask;
    bool copies = world->site->op == FP_OP_COPY_ARRIVE;
    struct fp_mbarrier_count count = mbarrier->count;
    if (mask != world->warp->existing || !(copies || fp_releases_here(world)) ||
        !fp_mbarrier_count_all(&count, world->site, value, mask))
        return false;
    fp_node node = fp_end_epoch_as_one(world, copies ? &tracks_of(world)[FP_COPY_TRACK] : &world->warp->threads);
    if (copies)
        mbarrier->open.copies = fp_join(world, mbarrier->open.copies, node);
    else
        offer_arrival(world, mbarrier, address, mask, &node);
    uint64_t phase = mbarrier->count.phase;
    mbarrier->count = count;
    keep_if_ended(mbarrier, phase);
    return true;
}

void fp_mbarrier(struct fp_world *world)
{
    const struct fp_step *step = world->move->step;
    enum fp_op op = world->site->op;
    struct fp_values values;
    fp_step_values(world->move->segment, step, &values);
    struct fp_operand addresses = fp_mbarrier_addresses(world->move->segment, step, world->site, &values);
    struct mbarrier *only = addresses.list || addresses.stride ? NULL : mbarrier_at(world, addresses.base);
    if (only && (op == FP_OP_MBARRIER_WAIT ? wait_as_one(world, only, &values.result)
                                           : arrive_as_one(world, only, addresses.base, &values.value)))
        return;
    if (op == FP_OP_MBARRIER_ARRIVE || op == FP_OP_MBARRIER_ARRIVE_EXPECT)
        fp_release_here(world, step->mask);
    if (op == FP_OP_COPY_ARRIVE)
        fp_end_epochs(world, &tracks_of(world)[FP_COPY_TRACK], step->mask, world->time);
    FP_EACH_LANE (lane, step->mask)
        mbarrier_lane(world, &values, fp_operand_at(&addresses, step->mask, lane), lane);
}
