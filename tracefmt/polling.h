/* What counts as polling: a thread that reads one address again and again, waiting for it to change. */
#ifndef FP_TRACEFMT_POLLING_H
#define FP_TRACEFMT_POLLING_H
#include "tracefmt/site.h"

static inline bool fp_is_strong_read(const struct fp_site *site)
{
    return site->traits & FP_STRONG && site->traits & FP_READS;
}

/* A compare-and-swap or an exchange whose result is used, which is how a lock is taken. */
static inline bool fp_may_take_lock(const struct fp_site *site)
{
    return site->op == FP_OP_ATOMIC && (site->rmw == FP_RMW_CAS || site->rmw == FP_RMW_EXCH);
}

/* Whether a strong read is a poll. `previous` is the thread's last access if that was a strong read of the same
 * address, and otherwise NULL. A poll that succeeds at once is known only by the tracer's mark on its site. The
 * compiler may unroll a loop, so a repeat need not be the same instruction. */
static inline bool fp_is_poll(const struct fp_site *site, const struct fp_site *previous)
{
    return site->polls || (previous && previous->op == site->op && fp_sites_share_line(previous, site));
}

#endif
