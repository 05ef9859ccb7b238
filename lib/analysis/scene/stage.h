/* A launch that has been screened, from which scenes are made. */
#ifndef FP_LIB_ANALYSIS_SCENE_STAGE_H
#define FP_LIB_ANALYSIS_SCENE_STAGE_H
#include "lib/analysis/scene/survey.h"

/* Clusters that did just the same to shared memory, which one of them can stand for. */
struct fp_cluster_kind {
    uint32_t first, count;
    struct fp_wordset contested;
};

struct fp_stage {
    const struct fp_subject *subject;
    struct fp_global_screen global;
    FP_VEC(struct fp_cluster_kind) kinds;
    /* Whether the clusters of a kind may differ in the order and the values of their strong accesses. */
    bool rough;
    uint32_t *kind_of; /* for each cluster; NULL if no shared memory is written */
    struct fp_scene whole;
    struct fp_survey survey; /* of `whole`, once it is asked for */
};

void fp_stage_init(struct fp_stage *stage, const struct fp_subject *subject);
/* Sorts the clusters again, not roughly. */
void fp_stage_refine(struct fp_stage *stage);
void fp_stage_free(struct fp_stage *stage);

/* Starts a scene of the launch, with its global memory and no cluster yet. */
void fp_stage_scene(const struct fp_stage *stage, struct fp_scene *scene);
/* Adds the launch to a scene of several, in which all its own contested memory is then checked. */
void fp_stage_join(const struct fp_stage *stage, struct fp_scene *scene, struct fp_scene_launch launch);
/* The survey of a scene with every cluster. That scene checks the shared memory of the kinds of cluster that
 * `with_shared` names, or of all if it is NULL, until the next call. */
const struct fp_survey *fp_stage_whole(struct fp_stage *stage, const bool *with_shared);

#endif
