/* mbarriers. A successful wait for a phase follows the arrivals of that phase, and the asynchronous accesses that
 * completed on it. tracefmt/mbarrier.h counts when a phase ends. */
#include "lib/analysis/order/effects.h"
#include "lib/analysis/order/rules.h"
#include "tracefmt/mbarrier.h"

/* What the arrivals up to the end of a phase released, and the asynchronous accesses that completed. Only its own block
 * can wait on an mbarrier, so one clock for each level is enough. */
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

/* `mask` is one lane, or the whole warp, which then releases the clock `as_one`. */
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

/* Saves the phase if the last count ended it. `phase` is its number from before that count. */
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

/* `done` knows of the asynchronous accesses that a lane's operation completes. */
static void complete(struct fp_hb *hb, struct mbarrier *mbarrier, unsigned lane, fp_node done)
{
    mbarrier->open.copies = fp_join(hb, mbarrier->open.copies, done);
    if (fp_completion_releases(hb))
        mbarrier->open.copies = fp_join(hb, mbarrier->open.copies, fp_hb_release(hb, lane));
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
        complete(hb, mbarrier, lane, fp_lanes_get(&fp_async_track(hb, FP_COPY_TRACK)->clock, lane));
        break;
    case FP_OP_MMA_COMMIT:
        complete(hb, mbarrier, lane, fp_lanes_get(&fp_async_track(hb, FP_MMA_TRACK)->clock, lane));
        break;
    case FP_OP_MBARRIER_COMPLETE:
        complete(hb, mbarrier, lane, 0);
        break;
    case FP_OP_BULK_READ:
    case FP_OP_BULK_WRITE:
        if (fp_needs_token(hb, lane))
            mbarrier->open.copies = fp_make_token(hb, hb->time, lane, 0, mbarrier->open.copies);
        complete(hb, mbarrier, lane, 0);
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

/* The quick way for a whole warp that arrives within one phase: whoever waits for it learns of all the lanes, so one
 * node can stand for them. Returns false if it does not apply. */
static bool arrive_as_one(struct fp_hb *hb, struct mbarrier *mbarrier, uint64_t address, const struct fp_operand *value)
{
    uint32_t mask = hb->action->step->mask;
    bool copies = hb->site->op == FP_OP_COPY_ARRIVE;
    struct fp_mbarrier_count count = mbarrier->count;
    if (mask != hb->warp->existing || !(copies || fp_releases_here(hb)) ||
        !fp_mbarrier_count_all(&count, hb->site, value, mask))
        return false;
    fp_node node = fp_end_epoch_as_one(hb, copies ? fp_async_track(hb, FP_COPY_TRACK) : &hb->warp->threads);
    if (copies && fp_completion_releases(hb))
        node = fp_join(hb, node, fp_end_epoch_as_one(hb, &hb->warp->threads));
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
    if (op == FP_OP_COPY_ARRIVE || op == FP_OP_MMA_COMMIT)
        fp_end_epochs(hb, fp_async_track(hb, op == FP_OP_MMA_COMMIT ? FP_MMA_TRACK : FP_COPY_TRACK), step->mask,
                      hb->time);
    FP_EACH_LANE (lane, step->mask)
        mbarrier_lane(hb, &values, fp_operand_at(&addresses, step->mask, lane), lane);
}
