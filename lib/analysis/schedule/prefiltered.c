#include "lib/analysis/schedule/prefiltered.h"

#include "lib/analysis/schedule/signature.h"

enum { BATCH = 128 };

/* Clusters are described a batch at a time, to bound the memory that the signatures take. */
struct signing {
    const struct fp_loaded_launch *loaded;
    bool with_strong;
    size_t first;
    fp_signature signatures[BATCH];
    bool has_signature[BATCH];
};

static void sign_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct signing *job = context;
    fp_signature signature = job->signatures[index];
    job->has_signature[index] = job->loaded->cluster_count > 1 &&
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
    struct signing job = {.loaded = prefiltered->loaded, .with_strong = !prefiltered->rough};
    struct fp_interner known = {0};
    FP_VEC(uint32_t) class_of_known = {0};
    FP_NEW(prefiltered->class_of, prefiltered->loaded->cluster_count);
    for (size_t cluster = 0; cluster < prefiltered->loaded->cluster_count; cluster++) {
        if (cluster % BATCH == 0)
            sign_batch(&job, cluster);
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
        fp_prefilter_cluster(&job->prefilter, job->prefiltered->classes.at[i].first, worker,
                             &job->prefiltered->classes.at[i].candidates);
}

static void prefilter_shared(struct fp_prefiltered *prefiltered)
{
    const struct fp_loaded_launch *loaded = prefiltered->loaded;
    sort_clusters(prefiltered);
    struct prefilter_job job = {.prefiltered = prefiltered};
    fp_shared_prefilter_init(&job.prefilter, loaded);
    job.tasks = fp_task_count(loaded->run.segment_count / loaded->cluster_count * prefiltered->classes.count,
                              prefiltered->classes.count);
    fp_parallel(job.tasks, prefilter_classes, &job);
    fp_shared_prefilter_free(&job.prefilter);
}

void fp_prefiltered_init(struct fp_prefiltered *prefiltered, const struct fp_loaded_launch *loaded)
{
    *prefiltered = (struct fp_prefiltered){.loaded = loaded, .rough = loaded->contents & FP_HAS_SHARED_STRONG};
    fp_prefilter_global(loaded, &prefiltered->global);
    if (loaded->contents & FP_HAS_SHARED_WRITE)
        prefilter_shared(prefiltered);
}

static void forget_classes(struct fp_prefiltered *prefiltered)
{
    FP_EACH (class_index, prefiltered->classes)
        fp_wordset_free(&class_index->candidates);
    prefiltered->classes.count = 0;
    free(prefiltered->class_of);
}

void fp_prefiltered_refine(struct fp_prefiltered *prefiltered)
{
    forget_classes(prefiltered);
    prefiltered->rough = false;
    prefilter_shared(prefiltered);
}

void fp_prefiltered_free(struct fp_prefiltered *prefiltered)
{
    forget_classes(prefiltered);
    fp_prepass_free(&prefiltered->prepass);
    fp_block_set_free(&prefiltered->whole);
    fp_global_prefilter_free(&prefiltered->global);
    free(prefiltered->classes.at);
}

void fp_prefiltered_start_set(const struct fp_prefiltered *prefiltered, struct fp_block_set *block_set)
{
    fp_block_set_init(block_set, prefiltered->loaded->run.trace, &prefiltered->global.candidates);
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

const struct fp_prepass *fp_prefiltered_whole(struct fp_prefiltered *prefiltered, const bool *with_shared)
{
    if (!prefiltered->prepass.block_set) {
        fp_prefiltered_start_set(prefiltered, &prefiltered->whole);
        for (size_t cluster = 0; cluster < prefiltered->loaded->cluster_count; cluster++)
            fp_block_set_add_cluster(&prefiltered->whole, cluster, NULL);
        fp_prepass_run(&prefiltered->prepass, &prefiltered->whole);
    }
    for (size_t i = 0; prefiltered->class_of && i < prefiltered->whole.blocks.count; i++) {
        struct fp_block_member *block = &prefiltered->whole.blocks.at[i];
        bool wanted = !with_shared || with_shared[prefiltered->class_of[block->cluster]];
        block->candidates = wanted ? candidates_in(prefiltered, block->cluster) : NULL;
    }
    return &prefiltered->prepass;
}
