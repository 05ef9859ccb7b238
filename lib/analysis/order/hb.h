/* A happens-before state (`hb`) holds the order between the actions of a schedule, under the rules of docs/model.md or
 * a variant of them. It is fed the actions one by one, and answers for the moment before the next.
 *
 * A clock is a node of a graph (base/graph.h), and it "knows of" an access if that access happens before it. */
#ifndef FP_LIB_ANALYSIS_ORDER_HB_H
#define FP_LIB_ANALYSIS_ORDER_HB_H
#include "lib/analysis/base/graph.h"
#include "lib/analysis/schedule/schedule.h"

struct fp_hb;

/* Which proxy fences a state follows. See proxies.c. */
enum fp_proxy { FP_NO_PROXY, FP_ASYNC_PROXY_GLOBAL, FP_ASYNC_PROXY_SHARED, FP_TENSORMAP_RELEASE, FP_TENSORMAP_ACQUIRE };

/* How a state departs from the real rules, which are all zeros. */
struct fp_variant_rules {
    bool widen;        /* every scope holds every thread */
    bool free_acquire; /* every strong read is followed by a fence */
    bool free_release; /* every strong write follows one */
    bool collectives;  /* shuffles and votes are warp barriers */
    bool skip_locks;   /* nothing passes through a lock's address */
    /* Each block's start is an event that others can learn of, and a copy that completes on an mbarrier releases what
     * its thread had done. With the first four rules, this gives the order in which things must execute, whether or not
     * memory shows it. */
    bool execution;
    /* These strong reads, and the writes at these sites, pass on only the order that advice keeps in any case: see
     * advice/needs.h. */
    bool bare_reads;
    const struct fp_map *bare_writes;
    const struct fp_map *scopes; /* from a site to another scope for it, plus 1; NONE removes a fence */
    /* If set, this state carries only what that one knew at the fences of `proxy`. */
    struct fp_hb *proxy_of;
    enum fp_proxy proxy;
};

struct fp_hb *fp_hb_new(const struct fp_schedule *schedule, const struct fp_variant_rules *rules);
/* Accepts NULL. */
void fp_hb_free(struct fp_hb *hb);

/* Call both for each time in turn. The first lets the action's lanes leave their barriers, and the second performs the
 * action; ask about its accesses in between. A state goes after its `proxy_of`. */
void fp_hb_enter(struct fp_hb *hb, uint32_t time);
void fp_hb_perform(struct fp_hb *hb);

struct fp_graph *fp_hb_graph(struct fp_hb *hb);
/* What a lane of the action being entered knows. */
fp_node fp_hb_clock(const struct fp_hb *hb, unsigned lane);
/* Whether a clock knows of a lane's earlier access. Its own thread's clock need not. */
bool fp_hb_knows(struct fp_hb *hb, fp_node clock, uint32_t time, unsigned lane);

/* Whether it knows that an asynchronous access was started, though perhaps not that it is done. */
bool fp_hb_knows_issue(struct fp_hb *hb, fp_node clock, uint32_t time, unsigned lane);

/* With the rule `execution`: a node that precedes all that a block does. */
fp_node fp_hb_block_start(const struct fp_hb *hb, uint32_t block);
/* What the threads of a block know, taken together. */
fp_node fp_hb_block_clock(struct fp_hb *hb, uint32_t block);

/* If the schedule has predecessors, and once all that a launch follows has been performed: what it knows at its start.
 * Once it has been performed too, at its end. */
fp_node fp_hb_launch_start(struct fp_hb *hb, uint32_t launch);
fp_node fp_hb_launch_end(struct fp_hb *hb, uint32_t launch);

/* Order from outside the rules: a clock with all that a lane has done up to and with this action, and a lane that
 * learns it. */
fp_node fp_hb_release(struct fp_hb *hb, unsigned lane);
void fp_hb_acquire(struct fp_hb *hb, unsigned lane, fp_node clock);

#endif
