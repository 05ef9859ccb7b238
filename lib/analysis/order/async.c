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

static struct fp_track *tracks_of(struct fp_hb *hb)
{
    if (!hb->warp->async)
        hb->warp->async = fp_arena_zeroed(&hb->arena, FP_ASYNC_TRACKS, sizeof(struct fp_track));
    return hb->warp->async;
}

static void commit_track(struct fp_hb *hb, struct fp_track *track)
{
    fp_end_epochs(hb, track, hb->action->step->mask, hb->time);
    track->ends[track->count - 1].commit = true;
}

void fp_commit(struct fp_hb *hb)
{
    if (hb->rules.proxy_of)
        return;
    unsigned kind = fp_async_track(hb->site);
    commit_track(hb, &tracks_of(hb)[kind]);
    if (kind == FP_BULK_READ_TRACK)
        commit_track(hb, &tracks_of(hb)[FP_BULK_WRITE_TRACK]);
}

/* Each lane learns the end of its newest group but `pending`, which follows the ends of its older ones. */
static void wait_on_track(struct fp_hb *hb, const struct fp_track *track)
{
    uint32_t left = hb->action->step->mask, passed[32] = {0};
    FP_EACH_ALIKE (group, &track->clock, left)
        left &= fp_lanes_first(&track->clock, group) ? UINT32_MAX : ~group;
    for (uint32_t i = track->count; left && i--;) {
        const struct fp_epoch_end *end = &track->ends[i];
        uint32_t done = 0;
        FP_EACH_LANE (lane, end->commit ? end->mask & left : 0)
            done |= (uint32_t)(passed[lane]++ == hb->site->pending) << lane;
        left &= ~done;
        FP_EACH_LANE (lane, done)
            fp_hb_acquire(hb, lane, end->node + fp_lane_rank(end->mask, lane));
    }
}

void fp_wait_for_groups(struct fp_hb *hb)
{
    const struct fp_track *tracks = hb->warp->async;
    if (!tracks)
        return;
    unsigned kind = fp_async_track(hb->site);
    wait_on_track(hb, &tracks[kind]);
    if (kind == FP_BULK_READ_TRACK && !(hb->site->modifiers & FP_MOD_READS))
        wait_on_track(hb, &tracks[FP_BULK_WRITE_TRACK]);
}

/* What an mbarrier's phases have gathered. Only its own block can wait on it, so each level has one instance. */
struct mbarrier_phase {
    fp_node released[FP_LEVELS], copies;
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

static struct mbarrier *mbarrier_at(struct fp_hb *hb, uint64_t address)
{
    if (!hb->mbarriers)
        FP_NEW(hb->mbarriers, 1);
    struct fp_mbarriers *mbarriers = hb->mbarriers;
    return FP_ITEM_FOR(mbarriers->all, &mbarriers->numbers, address,
                       hb->block_set->blocks.at[hb->action->block].cluster, {0});
}

static uint32_t *odd_lanes(struct fp_hb *hb, const struct mbarrier *mbarrier)
{
    struct fp_mbarriers *mbarriers = hb->mbarriers;
    return FP_ITEM_FOR(mbarriers->odd_lanes, &mbarriers->parities, (uint64_t)(mbarrier - mbarriers->all.at),
                       fp_action_warp(hb->schedule, hb->action), 0);
}

/* `mask` is one lane, or the whole warp with what it hands on `as_one`. */
static void release_arrival(struct fp_hb *hb, struct mbarrier *mbarrier, uint64_t address, uint32_t mask,
                            const fp_node *as_one)
{
    const struct fp_block_member *block = &hb->block_set->blocks.at[hb->action->block];
    uint32_t rank, *odd = odd_lanes(hb, mbarrier);
    fp_cluster_of(block->loaded->run.launch, block->block->index, &rank);
    bool remote = fp_volume(block->loaded->run.launch->cluster) > 1 && address >> FP_RANK_SHIFT != rank;
    *odd = mbarrier->count.phase % 2 ? *odd | mask : *odd & ~mask;
    FP_EACH_LEVEL (level, hb, fp_scope_here(hb))
        if (level != FP_CTA_LEVEL || !remote)
            mbarrier->open.released[level] =
                fp_join(hb, mbarrier->open.released[level],
                        as_one ? *as_one : fp_released_by(hb, (unsigned)__builtin_ctz(mask), FP_PLAIN, level));
}

/* Given the phase that it was in before the last count. */
static void keep_if_ended(struct mbarrier *mbarrier, uint64_t phase)
{
    if (mbarrier->count.phase > phase)
        mbarrier->done[phase % 2] = mbarrier->open;
}

/* For lanes that wait for one parity. */
static void wait_for_phase(struct fp_hb *hb, struct mbarrier *mbarrier, const struct fp_operand *result, uint32_t mask)
{
    uint64_t phase = mbarrier->count.phase;
    unsigned lane = (unsigned)__builtin_ctz(mask);
    unsigned parity =
        (result->present ? fp_operand_at(result, hb->action->step->mask, lane) : *odd_lanes(hb, mbarrier) >> lane) % 2;
    fp_mbarrier_count_wait(&mbarrier->count, parity);
    keep_if_ended(mbarrier, phase);
    fp_join_lanes(hb, &hb->warp->threads.clock, mask, mbarrier->done[parity].copies);
    FP_EACH_LEVEL (level, hb, fp_scope_here(hb))
        fp_receive(hb, mask, FP_PLAIN, level, mbarrier->done[parity].released[level]);
}

static void mbarrier_lane(struct fp_hb *hb, const struct fp_values *values, uint64_t address, unsigned lane)
{
    struct mbarrier *mbarrier = mbarrier_at(hb, address);
    switch (hb->site->op) {
    case FP_OP_MBARRIER_WAIT:
        wait_for_phase(hb, mbarrier, &values->result, 1U << lane);
        return;
    case FP_OP_MBARRIER_INIT:
        *mbarrier = (struct mbarrier){0};
        break;
    case FP_OP_MBARRIER_ARRIVE:
    case FP_OP_MBARRIER_ARRIVE_EXPECT:
        release_arrival(hb, mbarrier, address, 1U << lane, NULL);
        break;
    case FP_OP_COPY_ARRIVE:
        mbarrier->open.copies =
            fp_join(hb, mbarrier->open.copies, fp_lanes_get(&tracks_of(hb)[FP_COPY_TRACK].clock, lane));
        break;
    case FP_OP_BULK_READ:
    case FP_OP_BULK_WRITE:
        if (fp_needs_token(hb, lane))
            mbarrier->open.copies = fp_make_token(hb, hb->time, lane, 0, mbarrier->open.copies);
        break;
    default:
        break;
    }
    uint64_t phase = mbarrier->count.phase;
    fp_mbarrier_count(&mbarrier->count, hb->site, &values->value, hb->action->step->mask, lane);
    keep_if_ended(mbarrier, phase);
}

static bool wait_as_one(struct fp_hb *hb, struct mbarrier *mbarrier, const struct fp_operand *result)
{
    uint32_t mask = hb->action->step->mask, odd = result->present ? 0 : *odd_lanes(hb, mbarrier) & mask;
    if (result->list || result->stride || (odd && odd != mask))
        return false;
    wait_for_phase(hb, mbarrier, result, mask);
    return true;
}

/* Whoever waits for the phase learns of all the lanes, so one node can stand for them. */
static bool arrive_as_one(struct fp_hb *hb, struct mbarrier *mbarrier, uint64_t address, const struct fp_operand *value)
{
    uint32_t mask = hb->action->step->mask;
    bool copies = hb->site->op == FP_OP_COPY_ARRIVE;
    struct fp_mbarrier_count count = mbarrier->count;
    if (mask != hb->warp->existing || !(copies || fp_releases_here(hb)) ||
        !fp_mbarrier_count_all(&count, hb->site, value, mask))
        return false;
    fp_node node = fp_end_epoch_as_one(hb, copies ? &tracks_of(hb)[FP_COPY_TRACK] : &hb->warp->threads);
    if (copies)
        mbarrier->open.copies = fp_join(hb, mbarrier->open.copies, node);
    else
        release_arrival(hb, mbarrier, address, mask, &node);
    uint64_t phase = mbarrier->count.phase;
    mbarrier->count = count;
    keep_if_ended(mbarrier, phase);
    return true;
}

void fp_mbarrier(struct fp_hb *hb)
{
    const struct fp_step *step = hb->action->step;
    enum fp_op op = hb->site->op;
    struct fp_values values;
    fp_step_values(hb->action->segment, step, &values);
    struct fp_operand addresses = fp_mbarrier_addresses(hb->action->segment, step, hb->site, &values);
    struct mbarrier *only = addresses.list || addresses.stride ? NULL : mbarrier_at(hb, addresses.base);
    if (only && (op == FP_OP_MBARRIER_WAIT ? wait_as_one(hb, only, &values.result)
                                           : arrive_as_one(hb, only, addresses.base, &values.value)))
        return;
    if (op == FP_OP_MBARRIER_ARRIVE || op == FP_OP_MBARRIER_ARRIVE_EXPECT)
        fp_release_here(hb, step->mask);
    if (op == FP_OP_COPY_ARRIVE)
        fp_end_epochs(hb, &tracks_of(hb)[FP_COPY_TRACK], step->mask, hb->time);
    FP_EACH_LANE (lane, step->mask)
        mbarrier_lane(hb, &values, fp_operand_at(&addresses, step->mask, lane), lane);
}
