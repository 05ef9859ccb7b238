/* A happens-before state is the order between a schedule's accesses under one set of rules: the real ones, or a what-if
 * that names a race's cause or tries out advice. It is fed the actions one by one, and answers for the moment before
 * the next. */
#ifndef FP_LIB_ANALYSIS_ORDER_HB_H
#define FP_LIB_ANALYSIS_ORDER_HB_H
#include "lib/analysis/base/graph.h"
#include "lib/analysis/schedule/schedule.h"

struct fp_hb;

/* All zeros is the real rules. */
struct fp_variant_rules {
    bool widen;        /* every scope holds every thread */
    bool free_acquire; /* every strong read is followed by a fence */
    bool free_release; /* every strong write follows one */
    bool collectives;  /* shuffles and votes are warp barriers */
    bool skip_locks;   /* nothing passes through a lock's address */
    /* These strong reads, and the writes at these sites, pass on only the order that advice keeps in any case: see
     * advice/needs.h. */
    bool bare_reads;
    const struct fp_map *bare_writes;
    const struct fp_map *scopes; /* from a site to another scope for it, plus 1; NONE removes a fence */
    /* If set, this happens-before state carries only what that one knew at a proxy fence for `proxy_space`. */
    struct fp_hb *proxy_of;
    enum fp_space proxy_space;
};

struct fp_hb *fp_hb_new(const struct fp_schedule *schedule, const struct fp_variant_rules *rules);
/* Accepts NULL. */
void fp_hb_free(struct fp_hb *hb);

/* For each time in turn: the first lets the action's lanes leave their barriers, and the second performs it. An
 * action's accesses are asked about in between. A proxy happens-before state goes after the one that it is of. */
void fp_hb_enter(struct fp_hb *hb, uint32_t time);
void fp_hb_perform(struct fp_hb *hb);

struct fp_graph *fp_hb_graph(struct fp_hb *hb);
/* What a lane of the action being entered knows. */
fp_node fp_hb_clock(const struct fp_hb *hb, unsigned lane);
/* Whether a clock knows of a lane's earlier access. Its own thread's clock need not. */
bool fp_hb_knows(struct fp_hb *hb, fp_node clock, uint32_t time, unsigned lane);

/* If the schedule has predecessors, and once all that a launch follows has been performed: what it knows at its start.
 * Once it has been performed too, at its end. */
fp_node fp_hb_launch_start(struct fp_hb *hb, uint32_t launch);
fp_node fp_hb_launch_end(struct fp_hb *hb, uint32_t launch);

/* Order from outside the rules: a clock with all that a lane has done up to and with this action, and a lane that
 * learns it. */
fp_node fp_hb_release(struct fp_hb *hb, unsigned lane);
void fp_hb_acquire(struct fp_hb *hb, unsigned lane, fp_node clock);

#endif
