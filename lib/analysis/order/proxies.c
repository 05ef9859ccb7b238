/* Proxy fences. An access in another proxy follows an ordinary one only if a proxy fence is on the path between them.
 *
 * A second happens-before state follows those paths. Its threads start out knowing nothing and end no epochs of their
 * own. At a fence of its proxy, a thread learns all that it knows in the first state, and the usual rules pass that on.
 */
#include "lib/analysis/order/rules.h"

static bool is_fence_of(const struct fp_site *site, enum fp_proxy proxy)
{
    if (site->modifiers & FP_MOD_TENSORMAP)
        return (proxy == FP_TENSORMAP_RELEASE && site->traits & FP_RELEASES) ||
               (proxy == FP_TENSORMAP_ACQUIRE && site->traits & FP_ACQUIRES);
    /* fence.proxy.async covers the space that it names, or both. */
    bool shared = site->modifiers & FP_MOD_SHARED, global = site->modifiers & FP_MOD_GLOBAL;
    return !(site->modifiers & FP_MOD_ALIAS) && ((proxy == FP_ASYNC_PROXY_SHARED && (shared || !global)) ||
                                                 (proxy == FP_ASYNC_PROXY_GLOBAL && (global || !shared)));
}

void fp_proxy_fence(struct fp_hb *hb)
{
    struct fp_hb *first = hb->rules.proxy_of;
    uint32_t mask = hb->action->step->mask;
    if (!first) {
        fp_end_epochs(hb, &hb->warp->threads, mask, hb->time);
    } else if (is_fence_of(hb->site, hb->rules.proxy)) {
        FP_EACH_LANE (lane, mask)
            fp_hb_acquire(hb, lane, fp_hb_clock(first, lane));
    }
}
