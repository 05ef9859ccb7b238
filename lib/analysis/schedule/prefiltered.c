#include "lib/analysis/schedule/prefiltered.h"

#include "lib/analysis/prefilter/shared.h"
#include "lib/analysis/schedule/signature.h"

enum { BATCH = 128 };

/* Clusters are described a batch at a time, to bound the memory that the signatures take. */
struct signing {
    const struct fp_loaded_launch *loaded;
    struct fp_shard shard;
    bool with_strong;
    size_t first;
    fp_signature signatures[BATCH];
    bool has_signature[BATCH];
};

static bool is_in_shard(const struct signing *job, size_t cluster)
{
    const struct fp_loaded_launch *loaded = job->loaded;
    return job->shard.count < 2 ||
           fp_share_of(loaded->run.blocks[loaded->by_cluster[loaded->cluster_starts[cluster]]].index,
                       job->shard.count) == job->shard.index;
}

static void sign_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct signing *job = context;
    fp_signature signature = job->signatures[index];
    job->has_signature[index] = job->loaded->cluster_count > 1 && is_in_shard(job, job->first + index) &&
                                fp_cluster_signature(job->loaded, job->first + index, job->with_strong, &signature);
    job->signatures[index] = signature;
}

static void sign_batch(struct signing *job, size_t first)
{
    size_t count = FP_MIN(BATCH, job->loaded->cluster_count - first);
    job->first = first;
    if (fp_signature_has_turns(job->loaded, job->with_strong))
        fp_parallel(count, sign_one, job);
    else
        for (size_t i = 0; i < count; i++)
            sign_one(job, i, 0);
}

static void sort_clusters(struct fp_prefiltered *prefiltered)
{
    struct signing job = {
        .loaded = prefiltered->loaded, .shard = prefiltered->extent.shard, .with_strong = !prefiltered->rough};
    struct fp_interner known = {0};
    FP_VEC(uint32_t) class_of_known = {0};
    FP_NEW(prefiltered->class_of, prefiltered->loaded->cluster_count);
    if (job.shard.count > 1)
        FP_PUSH(prefiltered->classes) = (struct fp_cluster_class){0};
    for (size_t cluster = 0; cluster < prefiltered->loaded->cluster_count; cluster++) {
        if (cluster % BATCH == 0)
            sign_batch(&job, cluster);
        if (!is_in_shard(&job, cluster))
            continue;
        const fp_signature *signature = &job.signatures[cluster % BATCH];
        uint32_t class_index = (uint32_t)prefiltered->classes.count;
        if (job.has_signature[cluster % BATCH]) {
            uint32_t number = fp_intern(&known, signature->at, signature->count * sizeof *signature->at);
            while (number >= class_of_known.count)
                FP_PUSH(class_of_known) = class_index;
            class_index = class_of_known.at[number];
        }
        if (class_index == prefiltered->classes.count)
            FP_PUSH(prefiltered->classes) = (struct fp_cluster_class){.first = (uint32_t)cluster};
        prefiltered->classes.at[class_index].count++;
        prefiltered->class_of[cluster] = class_index;
    }
    for (size_t i = 0; i < BATCH; i++)
        free(job.signatures[i].at);
    fp_interner_free(&known);
    free(class_of_known.at);
}

struct prefilter_job {
    struct fp_prefiltered *prefiltered;
    struct fp_shared_prefilter prefilter;
    size_t tasks;
};

static void prefilter_classes(void *context, size_t task, unsigned worker)
{
    struct prefilter_job *job = context;
    size_t count = job->prefiltered->classes.count;
    for (size_t i = fp_task_start(task, job->tasks, count); i < fp_task_start(task + 1, job->tasks, count); i++)
        if (job->prefiltered->classes.at[i].count)
            fp_prefilter_cluster(&job->prefilter, job->prefiltered->classes.at[i].first, worker,
                                 &job->prefiltered->classes.at[i].candidates);
}

static void prefilter_clusters(struct fp_prefiltered *prefiltered)
{
    const struct fp_loaded_launch *loaded = prefiltered->loaded;
    sort_clusters(prefiltered);
    struct prefilter_job job = {.prefiltered = prefiltered};
    fp_shared_prefilter_init(&job.prefilter, loaded, prefiltered->extent.harmless_shared_sites);
    job.tasks =
        fp_task_count((loaded->contents & (FP_HAS_ORDERED_BARRIER | FP_HAS_SHARED_ASYNC) ? loaded->records
                                                                                         : loaded->run.segment_count) /
                          loaded->cluster_count * prefiltered->classes.count,
                      prefiltered->classes.count);
    fp_parallel(job.tasks, prefilter_classes, &job);
    fp_shared_prefilter_free(&job.prefilter);
}

static void forget_classes(struct fp_prefiltered *prefiltered)
{
    FP_EACH (alike, prefiltered->classes)
        fp_wordset_free(&alike->candidates);
    prefiltered->classes.count = 0;
    free(prefiltered->class_of);
    prefiltered->class_of = NULL;
}

void fp_prefiltered_start(struct fp_prefiltered *prefiltered, const struct fp_loaded_launch *loaded,
                          struct fp_check_extent extent)
{
    *prefiltered =
        (struct fp_prefiltered){.loaded = loaded, .extent = extent, .rough = loaded->contents & FP_HAS_SHARED_STRONG};
}

void fp_prefilter_shared(struct fp_prefiltered *prefiltered)
{
    const struct fp_loaded_launch *loaded = prefiltered->loaded;
    prefiltered->has_shared = true;
    if (!(loaded->contents & FP_HAS_SHARED_WRITE) || !loaded->cluster_count)
        return;
    prefiltered->extent.harmless_shared_sites = fp_find_harmless_shared_sites(loaded, prefiltered->extent.known_errors);
    prefilter_clusters(prefiltered);
}

void fp_prefiltered_set_global(struct fp_prefiltered *prefiltered, struct fp_candidates *candidates)
{
    fp_global_prefilter_free(&prefiltered->global);
    fp_global_prefilter_init(&prefiltered->global, prefiltered->loaded, candidates);
    prefiltered->is_wide =
        !candidates->by_flags && !fp_knows_errors_in(prefiltered->extent.known_errors, FP_SPACE_GLOBAL);
}

void fp_prefiltered_widen(struct fp_prefiltered *prefiltered)
{
    struct fp_check_extent narrow = prefiltered->extent;
    prefiltered->extent = prefiltered->whole.extent = (struct fp_check_extent){0};
    if (!prefiltered->has_shared || narrow.harmless_shared_sites || narrow.shard.count > 1) {
        forget_classes(prefiltered);
        free((bool *)narrow.harmless_shared_sites);
        fp_prefilter_shared(prefiltered);
    }
    if (prefiltered->is_wide)
        return;
    struct fp_candidates candidates =
        fp_find_candidates(&(struct fp_launch_source){.launch = prefiltered->loaded}, NULL, FP_BY_BARRIERS, NULL);
    fp_prefiltered_set_global(prefiltered, &candidates);
    fp_candidates_free(&candidates);
}

void fp_prefiltered_init(struct fp_prefiltered *prefiltered, const struct fp_loaded_launch *loaded)
{
    fp_prefiltered_start(prefiltered, loaded, (struct fp_check_extent){0});
    fp_prefiltered_widen(prefiltered);
}

void fp_prefiltered_refine(struct fp_prefiltered *prefiltered)
{
    forget_classes(prefiltered);
    prefiltered->rough = false;
    prefilter_clusters(prefiltered);
}

void fp_prefiltered_free(struct fp_prefiltered *prefiltered)
{
    forget_classes(prefiltered);
    fp_prepass_free(&prefiltered->prepass);
    fp_block_set_free(&prefiltered->whole);
    fp_global_prefilter_free(&prefiltered->global);
    free(prefiltered->classes.at);
    free((bool *)prefiltered->extent.harmless_shared_sites);
}

void fp_prefiltered_start_set(const struct fp_prefiltered *prefiltered, struct fp_block_set *block_set)
{
    fp_block_set_init(block_set, prefiltered->loaded->run.trace, &prefiltered->global.candidates);
    block_set->extent = prefiltered->extent;
    fp_block_set_add_launch(
        block_set, (struct fp_launch_member){.loaded = prefiltered->loaded, .prefilter = &prefiltered->global});
}

/* NULL if there is none. */
static const struct fp_wordset *candidates_in(const struct fp_prefiltered *prefiltered, size_t cluster)
{
    const struct fp_wordset *candidates =
        prefiltered->class_of ? &prefiltered->classes.at[prefiltered->class_of[cluster]].candidates : NULL;
    return candidates && !fp_wordset_empty(candidates) ? candidates : NULL;
}

void fp_prefiltered_join(const struct fp_prefiltered *prefiltered, struct fp_block_set *block_set,
                         struct fp_launch_member launch)
{
    launch.prefilter = &prefiltered->global;
    fp_block_set_add_launch(block_set, launch);
    for (size_t cluster = 0; cluster < prefiltered->loaded->cluster_count; cluster++)
        fp_block_set_add_cluster(block_set, cluster, candidates_in(prefiltered, cluster));
}

const struct fp_prepass *fp_prefiltered_global(struct fp_prefiltered *prefiltered)
{
    if (!prefiltered->prepass.block_set) {
        fp_prefiltered_start_set(prefiltered, &prefiltered->whole);
        for (size_t cluster = 0; cluster < prefiltered->loaded->cluster_count; cluster++)
            fp_block_set_add_cluster(&prefiltered->whole, cluster, NULL);
        fp_prepass_run(&prefiltered->prepass, &prefiltered->whole);
    }
    FP_EACH (block, prefiltered->whole.blocks)
        block->candidates = NULL;
    return &prefiltered->prepass;
}

const struct fp_prepass *fp_prefiltered_whole(struct fp_prefiltered *prefiltered, const bool *with_shared)
{
    fp_prefiltered_global(prefiltered);
    for (size_t i = 0; prefiltered->class_of && i < prefiltered->whole.blocks.count; i++) {
        struct fp_block_member *block = &prefiltered->whole.blocks.at[i];
        bool wanted = !with_shared || with_shared[prefiltered->class_of[block->cluster]];
        block->candidates = wanted ? candidates_in(prefiltered, block->cluster) : NULL;
    }
    return &prefiltered->prepass;
}
