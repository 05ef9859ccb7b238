/* Asynchronous accesses that their own thread waits for: groups of copies, and loads and stores of tensor memory.
 * Those that complete on an mbarrier are in mbarriers.c. */
#include "lib/analysis/order/rules.h"

static void commit_track(struct fp_hb *hb, struct fp_track *track)
{
    fp_end_epochs(hb, track, hb->action->step->mask, hb->time);
    track->ends[track->count - 1].commit = true;
}

void fp_commit(struct fp_hb *hb)
{
    if (hb->rules.proxy_of)
        return;
    if (hb->site->op == FP_OP_COPY_COMMIT) {
        commit_track(hb, fp_async_track(hb, FP_COPY_TRACK));
    } else {
        commit_track(hb, fp_async_track(hb, FP_BULK_READ_TRACK));
        commit_track(hb, fp_async_track(hb, FP_BULK_WRITE_TRACK));
    }
}

/* Each lane skips its `pending` newest groups and acquires the end of the next, which follows those of all older ones.
 */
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
    bool bulk = hb->site->op == FP_OP_BULK_WAIT;
    wait_on_track(hb, &tracks[bulk ? FP_BULK_READ_TRACK : FP_COPY_TRACK]);
    if (bulk && !(hb->site->modifiers & FP_MOD_READS))
        wait_on_track(hb, &tracks[FP_BULK_WRITE_TRACK]);
}

/* The whole warp makes a tcgen05.ld or st together, so each lane's wait ends the accesses of all. */
void fp_wait_for_tensor_memory(struct fp_hb *hb)
{
    struct fp_track *track =
        fp_async_track(hb, hb->site->modifiers & FP_MOD_READS ? FP_TMEM_READ_TRACK : FP_TMEM_WRITE_TRACK);
    fp_join_lanes(hb, &hb->warp->threads.clock, hb->action->step->mask, fp_end_epoch_as_one(hb, track));
}
