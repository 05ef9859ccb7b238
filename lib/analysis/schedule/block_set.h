/* A block set is the blocks that are checked together: one cluster for its shared memory, a whole launch for global
 * memory, or several launches that may overlap in time. */
#ifndef FP_LIB_ANALYSIS_SCHEDULE_BLOCK_SET_H
#define FP_LIB_ANALYSIS_SCHEDULE_BLOCK_SET_H
#include "lib/analysis/base/host_order.h"
#include "lib/analysis/base/shard.h"
#include "lib/analysis/prefilter/global.h"
#include "lib/analysis/result.h"
#include "lib/support/parallel.h"

struct fp_launch_member {
    const struct fp_loaded_launch *loaded;       /* NULL for a host copy */
    const struct fp_global_prefilter *prefilter; /* its own candidate global memory; NULL for the block set's */
    uint32_t op, device, stream;                 /* as in the host's order, if the block set has that */
};

struct fp_block_member {
    const struct fp_loaded_launch *loaded;
    const struct fp_block *block;
    const struct fp_wordset *candidates;  /* of its cluster's shared memory; NULL if none is to be checked */
    uint32_t launch, cluster, first_warp; /* numbered within the block set */
};

/* How much of a block set's candidates to check. All zeros is all of them. */
struct fp_check_extent {
    const struct fp_known_errors *known_errors; /* may be NULL; their conflicts are passed over */
    const bool *harmless_shared_sites;          /* may be NULL: see fp_find_harmless_shared_sites */
    struct fp_shard shard;
    /* For a sample: the check ends after so many lanes or actions, and is not made with fewer lanes than the last. */
    uint64_t most_lanes, most_actions, least_lanes;
};

struct fp_block_set {
    const struct fp_trace *trace;
    const struct fp_site *sites;
    FP_VEC(struct fp_launch_member) launches; /* ascending */
    FP_VEC(struct fp_block_member) blocks;    /* by launch, then cluster */
    uint32_t cluster_count, warp_count;
    unsigned contents;
    struct fp_check_extent extent;
    /* NULL leaves global memory out, with the order that passes through it. */
    const struct fp_wordset *candidates;
    bool every_global_word;    /* counts as a candidate */
    bool without_shared_flags; /* strong accesses to shared memory pass on no order, and show no values */
    /* With more than one launch: their order, and whether the races wanted are those between them. If not, they are
     * those within each launch that has a prefilter. */
    struct fp_host_order *host;
    bool between;
    bool dependent; /* it has two launches, and the second follows the first only from its griddepcontrol.wait on */
    const uint64_t *late_reads; /* with that, for each block of the first: see fp_late_reads_from */
};

void fp_block_set_init(struct fp_block_set *block_set, const struct fp_trace *trace,
                       const struct fp_wordset *candidates);
void fp_block_set_add_launch(struct fp_block_set *block_set, struct fp_launch_member launch);
/* Of the launch added last. Borrows `candidate`. */
void fp_block_set_add_cluster(struct fp_block_set *block_set, size_t cluster, const struct fp_wordset *candidates);
void fp_block_set_free(struct fp_block_set *block_set);

/* For passes that divide the block set into runs of whole clusters, one for each thread: how many, and their first
 * blocks.
 */
size_t fp_block_set_tasks(const struct fp_block_set *block_set);
uint32_t fp_block_set_task_start(const struct fp_block_set *block_set, size_t task, size_t tasks);

/* The narrowest scope that holds two blocks of the block set. */
static inline enum fp_scope fp_scope_between(const struct fp_block_set *block_set, uint32_t a, uint32_t b)
{
    const struct fp_block_member *blocks = block_set->blocks.at;
    if (a == b)
        return FP_SCOPE_CTA;
    if (blocks[a].cluster == blocks[b].cluster)
        return FP_SCOPE_CLUSTER;
    const struct fp_launch_member *launches = block_set->launches.at;
    return launches[blocks[a].launch].device == launches[blocks[b].launch].device ? FP_SCOPE_GPU : FP_SCOPE_SYS;
}

static inline const struct fp_host_op *fp_host_op_of(const struct fp_block_set *block_set, uint32_t launch)
{
    return &block_set->host->ops.at[block_set->launches.at[launch].op];
}

/* Whether streams, events or the host put one launch of the block set before the other. */
static inline bool fp_launches_ordered(const struct fp_block_set *block_set, uint32_t a, uint32_t b)
{
    return !block_set->dependent &&
           fp_host_ordered(block_set->host, fp_host_op_of(block_set, a)->event, fp_host_op_of(block_set, b)->event);
}

/* The scope at which a site synchronizes, where PTX implies one that a trace need not name. */
static inline enum fp_scope fp_sync_scope(const struct fp_site *site)
{
    if (site->op == FP_OP_CLUSTER_ARRIVE)
        return site->traits & FP_RELEASES ? FP_SCOPE_NONE : FP_SCOPE_CLUSTER;
    bool on_mbarrier = site->traits & FP_ADDRESSED && site->traits & FP_ENDS_EPOCH;
    return on_mbarrier && site->scope == FP_SCOPE_NONE ? FP_SCOPE_CTA : site->scope;
}

/* With an address, this names a place in the block set's memory. */
static inline uint32_t fp_memory_tag(const struct fp_block_member *block, enum fp_space space)
{
    return space == FP_SPACE_GLOBAL ? 0 : block->cluster + 1;
}

/* Whether a step is a strong access to memory that the block set holds. */
static inline bool fp_is_strong_in(const struct fp_block_set *block_set, const struct fp_step *step,
                                   const struct fp_site *site)
{
    return site->traits & FP_STRONG && ((step->space == FP_SPACE_SHARED && !block_set->without_shared_flags) ||
                                        (step->space == FP_SPACE_GLOBAL && block_set->candidates));
}

static inline uint64_t fp_position(const struct fp_segment *segment, const struct fp_step *step)
{
    return segment->position + (uint64_t)(step - segment->pattern->steps);
}

/* One lane's part of a step. */
struct fp_place {
    const struct fp_segment *segment;
    uint32_t block; /* in the block set */
    uint16_t step;
    uint8_t lane;
};

static inline struct fp_place fp_place_of(uint32_t block, const struct fp_segment *segment, const struct fp_step *step,
                                          unsigned lane)
{
    return (struct fp_place){segment, block, (uint16_t)(step - segment->pattern->steps), (uint8_t)lane};
}

static inline const struct fp_step *fp_place_step(struct fp_place place)
{
    return &place.segment->pattern->steps[place.step];
}

struct fp_access fp_access_at(const struct fp_loaded_launch *loaded, struct fp_place place);

/* The lanes of a step that access candidate memory. */
uint32_t fp_candidate_lanes(const struct fp_block_set *block_set, const struct fp_block_member *block,
                            const struct fp_segment *segment, const struct fp_step *step);

typedef FP_VEC(const struct fp_segment *) fp_segments;

/* Appends the segments of a block that matter: those that `wanted` accepts, and those whose barriers stand between
 * them, less full barriers that would only repeat the one before. */
void fp_select_segments(const struct fp_block_member *block, bool (*wanted)(const void *, const struct fp_segment *),
                        const void *context, fp_segments *selected);

#endif
