/* A world is the order between a script's accesses under one set of rules: the real ones, or a what-if that names a
 * race's cause or tries out advice. It is fed the moves one by one, and answers for the moment before the next. */
#ifndef FP_LIB_ANALYSIS_ORDER_WORLD_H
#define FP_LIB_ANALYSIS_ORDER_WORLD_H
#include "lib/analysis/base/graph.h"
#include "lib/analysis/scene/script.h"

struct fp_world;

/* All zeros is the real rules. */
struct fp_rules {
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
    /* If set, this world carries only what that one knew at a proxy fence for `proxy_space`. */
    struct fp_world *proxy_of;
    enum fp_space proxy_space;
};

struct fp_world *fp_world_new(const struct fp_script *script, const struct fp_rules *rules);
/* Accepts NULL. */
void fp_world_free(struct fp_world *world);

/* For each time in turn: the first lets the move's lanes leave their barriers, and the second performs it. A move's
 * accesses are asked about in between. A proxy world goes after the one that it is of. */
void fp_world_enter(struct fp_world *world, uint32_t time);
void fp_world_perform(struct fp_world *world);

struct fp_graph *fp_world_graph(struct fp_world *world);
/* What a lane of the move being entered knows. */
fp_node fp_world_clock(const struct fp_world *world, unsigned lane);
/* Whether a clock knows of a lane's earlier access. Its own thread's clock need not. */
bool fp_world_knows(struct fp_world *world, fp_node clock, uint32_t time, unsigned lane);

/* If the script has predecessors, and once all that a launch follows has been performed: what it knows at its start.
 * Once it has been performed too, at its end. */
fp_node fp_world_launch_start(struct fp_world *world, uint32_t launch);
fp_node fp_world_launch_end(struct fp_world *world, uint32_t launch);

/* Order from outside the rules: a clock with all that a lane has done up to and with this move, and a lane that learns
 * it. */
fp_node fp_world_snapshot(struct fp_world *world, unsigned lane);
void fp_world_teach(struct fp_world *world, unsigned lane, fp_node clock);

#endif
