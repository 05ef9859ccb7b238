/* The races within one launch, taken by itself. */
#include "lib/analysis/check/check.h"

#include <stdatomic.h>

struct checking {
    struct fp_stage *stage;
    bool check_lanes;
    FP_VEC(uint32_t) contested_kinds;
    bool *needs_global;           /* for each kind of cluster: its shared memory may be ordered through global memory */
    struct fp_findings *findings; /* one for each worker */
    atomic_bool too_rough;
};

static bool may_order_through_global(const struct fp_subject *subject, const struct fp_findings *found)
{
    /* A lock in global memory changes the kind even of a race within one instruction. */
    bool between_steps = found->result.races.count && subject->contents & FP_HAS_SWAP;
    FP_EACH (race, found->result.races) {
        /* Reading plain data under a lock orders its sections too. */
        if (race->kinds >> FP_KIND_LOCK_DISCIPLINE & 1)
            return true;
        between_steps |= !race->same_instruction || race->severity < FP_NOTE || race->kinds & (race->kinds - 1);
    }
    return between_steps && (subject->contents & FP_HAS_GLOBAL_STRONG) == FP_HAS_GLOBAL_STRONG;
}

/* Leaving global memory out only takes order away, so a cluster that is clean without it is clean. So does leaving out
 * the flags in which the clusters of a rough kind differ. */
static void check_cluster_kind(void *context, size_t index, unsigned worker)
{
    struct checking *job = context;
    const struct fp_subject *subject = job->stage->subject;
    const struct fp_cluster_kind *kind = &job->stage->kinds.at[job->contested_kinds.at[index]];
    if (job->too_rough)
        return;
    struct fp_findings found = {.trace = subject->run.trace};
    struct fp_scene scene;
    fp_scene_init(&scene, subject->run.trace, NULL);
    scene.without_shared_flags = job->stage->rough && kind->count > 1;
    fp_scene_add_launch(&scene, (struct fp_scene_launch){.subject = subject});
    fp_scene_add_cluster(&scene, kind->first, &kind->contested);
    fp_check_scene(&scene, job->check_lanes, &found);
    if (scene.without_shared_flags && found.result.races.count)
        job->too_rough = true;
    else if (may_order_through_global(subject, &found))
        job->needs_global[job->contested_kinds.at[index]] = true;
    else
        fp_findings_merge(&job->findings[worker], &found, kind->count);
    fp_findings_free(&found);
    fp_scene_free(&scene);
}

static void check_shared(struct checking *job, struct fp_findings *findings)
{
    FP_NEW(job->needs_global, job->stage->kinds.count);
    for (uint32_t i = 0; i < job->stage->kinds.count; i++)
        if (!fp_wordset_empty(&job->stage->kinds.at[i].contested))
            FP_PUSH(job->contested_kinds) = i;
    if (!job->contested_kinds.count)
        return;
    unsigned workers = fp_workers();
    FP_NEW(job->findings, workers);
    for (unsigned i = 0; i < workers; i++)
        job->findings[i].trace = findings->trace;
    fp_parallel(job->contested_kinds.count, check_cluster_kind, job);
    for (unsigned i = 0; i < workers; i++) {
        if (!job->too_rough)
            fp_findings_merge(findings, &job->findings[i], 1);
        fp_findings_free(&job->findings[i]);
    }
    free(job->findings);
}

static void check_global(struct checking *job, struct fp_findings *findings)
{
    bool wanted = !fp_wordset_empty(&job->stage->global.contested);
    FP_EACH (kind, job->contested_kinds)
        wanted |= job->needs_global[*kind];
    if (wanted)
        fp_check_surveyed(fp_stage_whole(job->stage, job->needs_global), job->check_lanes, findings);
}

void fp_check_stage(struct fp_stage *stage, bool check_lanes, struct fp_findings *findings)
{
    struct checking job = {.stage = stage, .check_lanes = check_lanes};
    check_shared(&job, findings);
    if (job.too_rough) {
        fp_stage_refine(stage);
        free(job.needs_global);
        job.contested_kinds.count = 0;
        job.too_rough = false;
        check_shared(&job, findings);
    }
    check_global(&job, findings);
    free(job.contested_kinds.at);
    free(job.needs_global);
}
