/* A scene is the blocks that are checked together: one cluster for its shared memory, a launch for global memory, or
 * several launches that may overlap. */
#ifndef FP_LIB_ANALYSIS_SCENE_SCENE_H
#define FP_LIB_ANALYSIS_SCENE_SCENE_H
#include "lib/analysis/base/host_order.h"
#include "lib/analysis/result.h"
#include "lib/analysis/screen/screen.h"

struct fp_scene_launch {
    const struct fp_subject *subject;      /* NULL for a host copy */
    const struct fp_global_screen *screen; /* its own contested global memory; NULL for the scene's */
    uint32_t op, device, stream;           /* as in the host's order, if the scene has that */
};

struct fp_scene_block {
    const struct fp_subject *subject;
    const struct fp_block *block;
    const struct fp_wordset *contested;   /* of its cluster's shared memory; NULL if none is to be checked */
    uint32_t launch, cluster, first_warp; /* numbered within the scene */
};

struct fp_scene {
    const struct fp_trace *trace;
    const struct fp_site *sites;
    FP_VEC(struct fp_scene_launch) launches; /* ascending */
    FP_VEC(struct fp_scene_block) blocks;    /* by launch, then cluster */
    uint32_t cluster_count, warp_count;
    unsigned contents;
    /* NULL leaves global memory out, with the order that passes through it. */
    const struct fp_wordset *contested;
    bool without_shared_flags; /* strong accesses to shared memory pass on no order, and show no values */
    /* With more than one launch: their order, and whether the races wanted are those between them. If not, they are
     * those within each launch that has a screen. */
    struct fp_host_order *host;
    bool between;
};

void fp_scene_init(struct fp_scene *scene, const struct fp_trace *trace, const struct fp_wordset *contested);
void fp_scene_add_launch(struct fp_scene *scene, struct fp_scene_launch launch);
/* Of the launch added last. Borrows `contested`. */
void fp_scene_add_cluster(struct fp_scene *scene, size_t cluster, const struct fp_wordset *contested);
void fp_scene_free(struct fp_scene *scene);

/* For passes that divide the scene into runs of whole clusters, one for each thread: how many, and their first blocks.
 */
size_t fp_scene_tasks(const struct fp_scene *scene);
uint32_t fp_scene_task_start(const struct fp_scene *scene, size_t task, size_t tasks);

/* The narrowest scope that holds two blocks of the scene. */
static inline enum fp_scope fp_scope_between(const struct fp_scene *scene, uint32_t a, uint32_t b)
{
    const struct fp_scene_block *blocks = scene->blocks.at;
    if (a == b)
        return FP_SCOPE_CTA;
    if (blocks[a].cluster == blocks[b].cluster)
        return FP_SCOPE_CLUSTER;
    const struct fp_scene_launch *launches = scene->launches.at;
    return launches[blocks[a].launch].device == launches[blocks[b].launch].device ? FP_SCOPE_GPU : FP_SCOPE_SYS;
}

static inline const struct fp_host_op *fp_scene_op(const struct fp_scene *scene, uint32_t launch)
{
    return &scene->host->ops.at[scene->launches.at[launch].op];
}

/* Whether streams, events or the host put one launch of the scene before the other. */
static inline bool fp_launches_ordered(const struct fp_scene *scene, uint32_t a, uint32_t b)
{
    return fp_host_ordered(scene->host, fp_scene_op(scene, a)->event, fp_scene_op(scene, b)->event);
}

/* The scope at which a site synchronizes, where PTX implies one that a trace need not name. */
static inline enum fp_scope fp_sync_scope(const struct fp_site *site)
{
    if (site->op == FP_OP_CLUSTER_ARRIVE)
        return site->traits & FP_RELEASES ? FP_SCOPE_NONE : FP_SCOPE_CLUSTER;
    bool on_mbarrier = site->traits & FP_ADDRESSED && site->traits & FP_ENDS_EPOCH;
    return on_mbarrier && site->scope == FP_SCOPE_NONE ? FP_SCOPE_CTA : site->scope;
}

/* With an address, this names a place in the scene's memory. */
static inline uint32_t fp_memory_tag(const struct fp_scene_block *block, enum fp_space space)
{
    return space == FP_SPACE_GLOBAL ? 0 : block->cluster + 1;
}

/* Whether a step is a strong access to memory that the scene holds. */
static inline bool fp_is_strong_in(const struct fp_scene *scene, const struct fp_step *step, const struct fp_site *site)
{
    return site->traits & FP_STRONG && ((step->space == FP_SPACE_SHARED && !scene->without_shared_flags) ||
                                        (step->space == FP_SPACE_GLOBAL && scene->contested));
}

static inline uint64_t fp_position(const struct fp_segment *segment, const struct fp_step *step)
{
    return segment->position + (uint64_t)(step - segment->pattern->steps);
}

/* One lane's part of a step. */
struct fp_place {
    const struct fp_segment *segment;
    uint32_t block; /* in the scene */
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

struct fp_access fp_access_at(const struct fp_subject *subject, struct fp_place place);

/* The lanes of a step that access contested memory. */
uint32_t fp_contested_lanes(const struct fp_scene *scene, const struct fp_scene_block *block,
                            const struct fp_segment *segment, const struct fp_step *step);

typedef FP_VEC(const struct fp_segment *) fp_segments;

/* Appends the segments of a block that matter: those that `wanted` accepts, and those whose barriers stand between
 * them, less full barriers that would only repeat the one before. */
void fp_select_segments(const struct fp_scene_block *block, bool (*wanted)(const void *, const struct fp_segment *),
                        const void *context, fp_segments *selected);

#endif
