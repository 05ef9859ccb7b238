/* A launch that has been screened, from which scenes are made. */
#ifndef FP_LIB_ANALYSIS_SCENE_STAGE_H
#define FP_LIB_ANALYSIS_SCENE_STAGE_H
#include "lib/analysis/scene/scene.h"

/* Clusters that did just the same to shared memory, which one of them can stand for. */
struct fp_cluster_kind {
    uint32_t first, count;
    struct fp_wordset contested;
};

struct fp_stage {
    const struct fp_subject *subject;
    struct fp_global_screen global;
    FP_VEC(struct fp_cluster_kind) kinds;
    uint32_t *kind_of; /* for each cluster; NULL if no shared memory is written */
};

void fp_stage_init(struct fp_stage *stage, const struct fp_subject *subject);
void fp_stage_free(struct fp_stage *stage);

/* Starts a scene of the launch, with its global memory and no cluster yet. */
void fp_stage_scene(const struct fp_stage *stage, struct fp_scene *scene);
/* With every cluster, and all that is contested. */
void fp_stage_whole_scene(const struct fp_stage *stage, struct fp_scene *scene);

/* NULL if none of the cluster's shared memory is. */
static inline const struct fp_wordset *fp_stage_contested(const struct fp_stage *stage, size_t cluster)
{
    const struct fp_wordset *contested = stage->kind_of ? &stage->kinds.at[stage->kind_of[cluster]].contested : NULL;
    return contested && !fp_wordset_empty(contested) ? contested : NULL;
}

#endif
