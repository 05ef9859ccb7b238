/* Release and acquire. A release fence saves its thread's clock for later strong writes to pass on, and an acquire
 * fence adds what earlier strong reads observed. An access with such an order of its own does both steps at once. */
#include "lib/analysis/order/effects.h"
#include "lib/analysis/order/rules.h"

void fp_fence(struct fp_hb *hb)
{
    enum fp_scope scope = fp_scope_here(hb);
    struct fp_warp *warp = hb->warp;
    struct fp_fence_clocks *fences = fp_fences_of(hb, warp);
    uint32_t mask = hb->action->step->mask;
    unsigned traits = hb->site->traits, channels = hb->site->order == FP_ORDER_SC ? hb->channels : 1;
    for (unsigned channel = 0; traits & FP_ACQUIRES && channel < channels; channel++)
        FP_EACH_LEVEL (level, hb, scope) {
            struct fp_lanes *pending = &fences->pending[channel][level];
            FP_EACH_ALIKE (group, pending, mask)
                fp_join_lanes(hb, &warp->threads.clock, group, fp_lanes_first(pending, group));
            fp_lanes_fill(pending, mask, warp->existing, 0, &hb->arena);
        }
    if (!(traits & FP_RELEASES) || scope == FP_SCOPE_NONE)
        return;
    fp_end_epochs(hb, &warp->threads, mask, hb->time);
    for (unsigned channel = 0; channel < channels; channel++)
        FP_EACH_LEVEL (level, hb, scope)
            FP_EACH_LANE (lane, mask)
                fp_lanes_set(&fences->released[channel][level], lane, fp_hb_clock(hb, lane), &hb->arena);
}

void fp_release_here(struct fp_hb *hb, uint32_t mask)
{
    if (fp_releases_here(hb))
        fp_end_epochs(hb, &hb->warp->threads, mask, hb->time);
}

fp_node fp_released_by(struct fp_hb *hb, unsigned lane, unsigned channel, unsigned level)
{
    if (channel == FP_PLAIN && fp_releases_here(hb))
        return fp_hb_clock(hb, lane);
    return hb->warp->fences ? fp_lanes_get(&hb->warp->fences->released[channel][level], lane) : 0;
}

void fp_receive(struct fp_hb *hb, uint32_t mask, unsigned channel, unsigned level, fp_node released)
{
    if (!released)
        return;
    if (fp_acquires_here(hb, channel))
        fp_join_lanes(hb, &hb->warp->threads.clock, mask, released);
    else
        fp_join_lanes(hb, &fp_fences_of(hb, hb->warp)->pending[channel][level], mask, released);
}
