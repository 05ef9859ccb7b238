/* The inside of a happens-before state, shared by the files of this folder, and the clocks that all rules use.
 *
 * A level is a scope, counted from 0 for cta. Within one device, sys adds nothing to gpu. */
#ifndef FP_LIB_ANALYSIS_ORDER_STATE_H
#define FP_LIB_ANALYSIS_ORDER_STATE_H
#include "lib/analysis/base/lanes.h"
#include "lib/analysis/order/hb.h"
#include "lib/support/assert.h"

enum { FP_CTA_LEVEL, FP_CLUSTER_LEVEL, FP_GPU_LEVEL, FP_LEVELS };

/* Order passes from a write to a read on two channels. The plain one carries release and acquire. The sc one carries
 * the forced order of two fence.sc, and differs in that barriers pass its clocks on to other threads. */
enum { FP_PLAIN, FP_SC, FP_CHANNELS };

/* The end of an epoch. A clock that reaches its node knows of all that these lanes did up to `time`. */
struct fp_epoch_end {
    uint32_t time, mask;
    fp_node node;
    bool each_own; /* the n-th lane has node + n */
    bool commit;   /* it closes a group of copies */
};

/* A track is a sequence of epochs: those of a warp's threads, or of one kind of asynchronous access that they start. */
struct fp_track {
    struct fp_epoch_end *ends;
    uint32_t count, capacity;
    struct fp_lanes clock;
    /* NULL, or a second list of ends, with one node for the whole warp. Others learn of all its lanes through that
     * node, but the lanes do not learn of one another. */
    struct fp_track *as_one;
    struct fp_lanes last_end; /* no earlier than each lane's, once there are FP_LONG_TRACK ends */
};

enum { FP_LONG_TRACK = 128 };

enum {
    FP_COPY_TRACK,
    FP_BULK_READ_TRACK,
    FP_BULK_WRITE_TRACK,
    FP_MMA_TRACK,
    FP_TMEM_READ_TRACK,
    FP_TMEM_WRITE_TRACK,
    FP_ASYNC_TRACKS
};

struct fp_fence_clocks {
    /* `released` is what a strong write would release now: the clock at the last release fence. `pending` is what
     * strong reads have observed, which the next acquire fence will add to the thread's clock. */
    struct fp_lanes released[FP_CHANNELS][FP_LEVELS], pending[FP_CHANNELS][FP_LEVELS];
};

struct fp_warp {
    struct fp_track threads;
    struct fp_track *async; /* NULL until it is needed, as is the next */
    struct fp_fence_clocks *fences;
    uint32_t existing;
    uint32_t waiting; /* at a block or warp barrier */
    uint32_t cluster_arrived, cluster_phase;
    struct fp_lanes wgmma_commits;
};

/* What the arrivals at a barrier have brought: their clocks, and their part of the sc channel. */
struct fp_gathering {
    fp_node clock, released[FP_LEVELS], pending[FP_LEVELS];
};

/* Which lanes of an earlier action a clock has been found to know of, and which not. */
struct fp_cached_query {
    uint32_t time;
    fp_node clock;
    uint32_t known, unknown;
};

struct fp_hb {
    const struct fp_schedule *schedule;
    const struct fp_block_set *block_set;
    struct fp_variant_rules rules;
    struct fp_graph own_graph, *graph;
    unsigned levels;   /* a bit for each level that some scope in the schedule has: no other can matter */
    unsigned channels; /* 1 if the sc channel can add nothing */
    struct fp_warp **warps;
    struct fp_map tokens;     /* by time, and by level and lane */
    struct fp_map heap_frees; /* from an address to the clock at its last free */
    struct fp_arena arena;
    struct fp_barriers *barriers;
    struct fp_cluster_barriers *cluster_barriers;
    struct fp_reads_from *reads_from;
    struct fp_sequences *sequences;
    struct fp_mbarriers *mbarriers;
    struct fp_warpgroups *warpgroups;
    fp_node *launch_starts, *launch_ends; /* with several launches; 0 until they are needed */
    uint32_t *first_warps;                /* of each launch */
    fp_node *block_starts;                /* NULL without the rule `execution` */
    fp_node prerequisite_done; /* in a block set of a launch and its dependent: what griddepcontrol.wait acquires */
    struct fp_cached_query queries[256]; /* by time */

    /* The action being entered. */
    uint32_t time;
    const struct fp_action *action;
    const struct fp_site *site;
    struct fp_warp *warp;
};

/* Loops over the levels in use that a scope holds. */
#define FP_EACH_LEVEL(level, hb, scope) FP_EACH_LANE (level, (hb)->levels & ((1U << (scope)) - 1))

static inline fp_node fp_join(struct fp_hb *hb, fp_node a, fp_node b)
{
    return fp_graph_join(hb->graph, a, b);
}

static inline void fp_join_lane(struct fp_hb *hb, struct fp_lanes *lanes, unsigned lane, fp_node node)
{
    if (node)
        fp_lanes_set(lanes, lane, fp_join(hb, fp_lanes_get(lanes, lane), node), &hb->arena);
}

/* For lanes of the current warp. */
void fp_join_lanes(struct fp_hb *hb, struct fp_lanes *lanes, uint32_t mask, fp_node node);
fp_node fp_join_over(struct fp_hb *hb, fp_node node, const struct fp_lanes *lanes, uint32_t mask);

struct fp_fence_clocks *fp_fences_of(struct fp_hb *hb, struct fp_warp *warp);
/* One of the current warp's FP_ASYNC_TRACKS. */
struct fp_track *fp_async_track(struct fp_hb *hb, unsigned kind);
/* Adds what some lanes of the current warp bring to a barrier. Of the sc channel, that is from `least_level` up. */
void fp_gather(struct fp_hb *hb, struct fp_gathering *gathering, uint32_t mask, unsigned least_level);

/* Ends an epoch of the lanes at a node that follows all their clocks, and which becomes their clock. */
void fp_end_epoch_together(struct fp_hb *hb, struct fp_warp *warp, struct fp_epoch_end end);
/* Ends an epoch of each lane of the current warp at a node of its own. */
void fp_end_epochs(struct fp_hb *hb, struct fp_track *track, uint32_t mask, uint32_t time);
/* Ends an epoch of all the current warp's lanes at one node, for others to learn of. Returns it. */
fp_node fp_end_epoch_as_one(struct fp_hb *hb, struct fp_track *track);

/* A token is a node that stands for one access alone, without what its thread did before it. Only an access that is
 * checked needs one. */
static inline bool fp_needs_token(const struct fp_hb *hb, unsigned lane)
{
    return !hb->rules.proxy_of && hb->action->checked >> lane & 1;
}

/* A node that adds one such access to `others`. Each level may have one. */
enum { FP_ALL_LANES_TOKEN = 32 }; /* as the lane of a wgmma's read, at level 0 */
fp_node fp_make_token(struct fp_hb *hb, uint32_t time, unsigned lane, unsigned level, fp_node others);

#endif
