/* The inside of a happens-before state, shared by the files of this folder. Levels index the scopes cta, cluster and
 * gpu from 0. */
#ifndef FP_LIB_ANALYSIS_ORDER_STATE_H
#define FP_LIB_ANALYSIS_ORDER_STATE_H
#include "lib/analysis/base/lanes.h"
#include "lib/analysis/order/hb.h"

enum { FP_CTA_LEVEL, FP_CLUSTER_LEVEL, FP_GPU_LEVEL, FP_LEVELS };

/* Release and acquire pass on the plain channel. The sc channel is the forced order of two fence.sc, and differs in
 * that barriers hand it to other threads. */
enum { FP_PLAIN, FP_SC, FP_CHANNELS };

/* The end of an epoch: the node through which other threads learn of what these lanes did until then. */
struct fp_epoch_end {
    uint32_t time, mask;
    fp_node node;
    bool each_own; /* the n-th lane has node + n */
    bool commit;   /* it closes a group of copies */
};

/* The epochs of a warp's threads, or of one kind of copy that they start. */
struct fp_track {
    struct fp_epoch_end *ends;
    uint32_t count, capacity;
    struct fp_lanes clock;
    /* NULL, or more ends: those at which the whole warp handed on what it had done, and no lane learnt of another. */
    struct fp_track *as_one;
    struct fp_lanes last_end; /* no earlier than each lane's, once there are FP_LONG_TRACK ends */
};

enum { FP_LONG_TRACK = 128 };

enum { FP_COPY_TRACK, FP_BULK_READ_TRACK, FP_BULK_WRITE_TRACK, FP_ASYNC_TRACKS };

struct fp_fence_clocks {
    /* What a strong write would hand on, and what strong reads have seen that no fence has yet acquired. */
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

/* What the arrivals at a barrier have brought. */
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
    struct fp_map tokens; /* by time, and by level and lane */
    struct fp_arena arena;
    struct fp_barriers *barriers;
    struct fp_reads_from *sync_vars;
    struct fp_mbarriers *mbarriers;
    struct fp_warpgroups *warpgroups;
    fp_node *launch_starts, *launch_ends; /* with several launches; 0 until they are needed */
    uint32_t *first_warps;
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
/* The current site's scope in this happens-before state. */
enum fp_scope fp_scope_here(const struct fp_hb *hb);

/* Ends an epoch of the lanes at a node that follows all their clocks, and which becomes their clock. */
void fp_end_epoch_together(struct fp_hb *hb, struct fp_warp *warp, struct fp_epoch_end end);
/* Ends an epoch of each lane of the current warp at a node of its own. */
void fp_end_epochs(struct fp_hb *hb, struct fp_track *track, uint32_t mask, uint32_t time);
/* Ends an epoch of all the current warp's lanes at one node, for others to learn of. Returns it. */
fp_node fp_end_epoch_as_one(struct fp_hb *hb, struct fp_track *track);

/* Whether it may be asked who knows of a lane's current access by itself, without what preceded it. */
static inline bool fp_needs_token(const struct fp_hb *hb, unsigned lane)
{
    return !hb->rules.proxy_of && hb->action->checked >> lane & 1;
}

/* A node that adds one such access to `others`. Each level may have one. */
fp_node fp_make_token(struct fp_hb *hb, uint32_t time, unsigned lane, unsigned level, fp_node others);

/* barriers.c */
void fp_leave_barriers(struct fp_hb *hb);
void fp_arrive_at_barrier(struct fp_hb *hb);
void fp_cluster_arrive(struct fp_hb *hb);
void fp_cluster_wait(struct fp_hb *hb);
void fp_barriers_free(struct fp_barriers *barriers);

/* flags.c */
void fp_fence(struct fp_hb *hb);
void fp_strong_access(struct fp_hb *hb);
/* What a lane's write, at the current site, hands on at a level. Before it, fp_release_here. */
fp_node fp_released_by(struct fp_hb *hb, unsigned lane, unsigned channel, unsigned level);
void fp_release_here(struct fp_hb *hb, uint32_t mask);
bool fp_releases_here(const struct fp_hb *hb);
/* The read of some lanes, at the current site, has seen what a write handed on. */
void fp_receive(struct fp_hb *hb, uint32_t mask, unsigned channel, unsigned level, fp_node released);
void fp_reads_from_free(struct fp_reads_from *sync_vars);

/* async.c */
/* The track of an asynchronous access that is not a turn. */
unsigned fp_async_track(const struct fp_site *site);
void fp_commit(struct fp_hb *hb);
void fp_wait_for_groups(struct fp_hb *hb);
void fp_mbarrier(struct fp_hb *hb);
void fp_mbarriers_free(struct fp_mbarriers *mbarriers);

/* wgmma.c */
void fp_wgmma(struct fp_hb *hb);
void fp_warpgroups_free(struct fp_warpgroups *warpgroups);

#endif
