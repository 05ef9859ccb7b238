/* The races within one launch, taken by itself. */
#include "lib/analysis/races/races.h"

#include <stdatomic.h>

struct checking {
    struct fp_prefiltered *prefiltered;
    bool check_lanes;
    FP_VEC(uint32_t) candidate_classes;
    bool *needs_global;            /* for each class: its shared memory may be ordered through global memory */
    struct fp_collector *findings; /* one for each worker */
    atomic_bool too_rough;
};

bool fp_may_order_through_global(unsigned contents, const struct fp_collector *found)
{
    /* Order that comes from a lock in shared memory may be mere luck for the holders of one in global memory. */
    if (contents & FP_HAS_GLOBAL_SWAP && contents & FP_HAS_SHARED_SWAP)
        return true;
    /* A lock in global memory changes the kind even of a race within one instruction. */
    bool between_steps = found->result.races.count && contents & FP_HAS_SWAP;
    FP_EACH (race, found->result.races) {
        /* Reading plain data under a lock orders its sections too. */
        if (race->kinds >> FP_KIND_LOCK_DISCIPLINE & 1)
            return true;
        between_steps |= !race->same_instruction || race->severity < FP_NOTE || race->kinds & (race->kinds - 1);
    }
    return between_steps && (contents & FP_HAS_GLOBAL_STRONG) == FP_HAS_GLOBAL_STRONG;
}

/* Checks the shared memory of one cluster by itself, for its whole class. This ignores any order that passes through
 * global memory, or through the flags in which the clusters of a rough class differ. Ignoring order can only add
 * races, so a clean result stands; one with races is checked again if the ignored order could have mattered. */
static void check_cluster_class(void *context, size_t index, unsigned worker)
{
    struct checking *job = context;
    const struct fp_loaded_launch *loaded = job->prefiltered->loaded;
    const struct fp_cluster_class *alike = &job->prefiltered->classes.at[job->candidate_classes.at[index]];
    if (job->too_rough)
        return;
    struct fp_collector found = {.trace = loaded->run.trace};
    struct fp_block_set block_set;
    fp_block_set_init(&block_set, loaded->run.trace, NULL);
    block_set.extent = job->prefiltered->extent;
    block_set.without_shared_flags = job->prefiltered->rough && alike->count > 1;
    fp_block_set_add_launch(&block_set, (struct fp_launch_member){.loaded = loaded});
    fp_block_set_add_cluster(&block_set, alike->first, &alike->candidates);
    fp_check_block_set(&block_set, job->check_lanes, &found);
    if (block_set.without_shared_flags && found.result.races.count)
        job->too_rough = true;
    else if (fp_may_order_through_global(loaded->contents, &found))
        job->needs_global[job->candidate_classes.at[index]] = true;
    else
        fp_collector_merge(&job->findings[worker], &found, alike->count);
    fp_collector_free(&found);
    fp_block_set_free(&block_set);
}

static void check_classes(struct checking *job, struct fp_collector *findings)
{
    FP_NEW(job->needs_global, job->prefiltered->classes.count);
    for (uint32_t i = 0; i < job->prefiltered->classes.count; i++)
        if (!fp_wordset_empty(&job->prefiltered->classes.at[i].candidates))
            FP_PUSH(job->candidate_classes) = i;
    if (!job->candidate_classes.count)
        return;
    unsigned workers = fp_workers();
    FP_NEW(job->findings, workers);
    for (unsigned i = 0; i < workers; i++)
        job->findings[i].trace = findings->trace;
    fp_parallel(job->candidate_classes.count, check_cluster_class, job);
    for (unsigned i = 0; i < workers; i++) {
        if (!job->too_rough)
            fp_collector_merge(findings, &job->findings[i], 1);
        fp_collector_free(&job->findings[i]);
    }
    free(job->findings);
}

bool *fp_check_shared(struct fp_prefiltered *prefiltered, bool check_lanes, struct fp_collector *findings)
{
    if (!prefiltered->classes.count)
        return NULL;
    struct checking job = {.prefiltered = prefiltered, .check_lanes = check_lanes};
    check_classes(&job, findings);
    if (job.too_rough) {
        fp_prefiltered_refine(prefiltered);
        free(job.needs_global);
        job.candidate_classes.count = 0;
        job.too_rough = false;
        check_classes(&job, findings);
    }
    bool any = false;
    FP_EACH (index, job.candidate_classes)
        any |= job.needs_global[*index];
    free(job.candidate_classes.at);
    if (!any)
        free(job.needs_global);
    return any ? job.needs_global : NULL;
}

void fp_check_launch(struct fp_prefiltered *prefiltered, bool check_lanes, struct fp_collector *findings)
{
    bool *needs_global = fp_check_shared(prefiltered, check_lanes, findings);
    if (needs_global)
        fp_check_after_prepass(fp_prefiltered_whole(prefiltered, needs_global), check_lanes, findings);
    else if (!fp_wordset_empty(&prefiltered->global.candidates))
        fp_check_after_prepass(fp_prefiltered_global(prefiltered), check_lanes, findings);
    free(needs_global);
}
