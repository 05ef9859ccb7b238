#include "lib/analysis/scene/stage.h"

#include "lib/analysis/scene/likeness.h"

enum { BATCH = 128 };

/* Clusters are described a batch at a time, to bound the memory that the descriptions take. */
struct describing {
    const struct fp_subject *subject;
    bool with_strong;
    size_t first;
    fp_description descriptions[BATCH];
    bool described[BATCH];
};

static void describe_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct describing *job = context;
    fp_description description = job->descriptions[index];
    job->described[index] = job->subject->cluster_count > 1 &&
                            fp_describe_cluster(job->subject, job->first + index, job->with_strong, &description);
    job->descriptions[index] = description;
}

static void describe_batch(struct describing *job, size_t first)
{
    size_t count = FP_MIN(BATCH, job->subject->cluster_count - first);
    job->first = first;
    if (fp_describes_turns(job->subject, job->with_strong))
        fp_parallel(count, describe_one, job);
    else
        for (size_t i = 0; i < count; i++)
            describe_one(job, i, 0);
}

static void sort_clusters(struct fp_stage *stage)
{
    struct describing job = {.subject = stage->subject, .with_strong = !stage->rough};
    struct fp_interner known = {0};
    FP_VEC(uint32_t) kind_of_known = {0};
    FP_NEW(stage->kind_of, stage->subject->cluster_count);
    for (size_t cluster = 0; cluster < stage->subject->cluster_count; cluster++) {
        if (cluster % BATCH == 0)
            describe_batch(&job, cluster);
        const fp_description *description = &job.descriptions[cluster % BATCH];
        uint32_t kind = (uint32_t)stage->kinds.count;
        if (job.described[cluster % BATCH]) {
            uint32_t number = fp_intern(&known, description->at, description->count * sizeof *description->at);
            while (number >= kind_of_known.count)
                FP_PUSH(kind_of_known) = kind;
            kind = kind_of_known.at[number];
        }
        if (kind == stage->kinds.count)
            FP_PUSH(stage->kinds) = (struct fp_cluster_kind){.first = (uint32_t)cluster};
        stage->kinds.at[kind].count++;
        stage->kind_of[cluster] = kind;
    }
    for (size_t i = 0; i < BATCH; i++)
        free(job.descriptions[i].at);
    fp_interner_free(&known);
    free(kind_of_known.at);
}

struct screening {
    struct fp_stage *stage;
    struct fp_shared_screen screen;
    size_t tasks;
};

static void screen_kinds(void *context, size_t task, unsigned worker)
{
    struct screening *job = context;
    size_t count = job->stage->kinds.count;
    for (size_t i = fp_task_start(task, job->tasks, count); i < fp_task_start(task + 1, job->tasks, count); i++)
        fp_screen_cluster(&job->screen, job->stage->kinds.at[i].first, worker, &job->stage->kinds.at[i].contested);
}

static void screen_shared(struct fp_stage *stage)
{
    const struct fp_subject *subject = stage->subject;
    sort_clusters(stage);
    struct screening job = {.stage = stage};
    fp_shared_screen_init(&job.screen, subject);
    job.tasks =
        fp_task_count(subject->run.segment_count / subject->cluster_count * stage->kinds.count, stage->kinds.count);
    fp_parallel(job.tasks, screen_kinds, &job);
    fp_shared_screen_free(&job.screen);
}

void fp_stage_init(struct fp_stage *stage, const struct fp_subject *subject)
{
    *stage = (struct fp_stage){.subject = subject, .rough = subject->contents & FP_HAS_SHARED_STRONG};
    fp_screen_global(subject, &stage->global);
    if (subject->contents & FP_HAS_SHARED_WRITE)
        screen_shared(stage);
}

static void forget_kinds(struct fp_stage *stage)
{
    FP_EACH (kind, stage->kinds)
        fp_wordset_free(&kind->contested);
    stage->kinds.count = 0;
    free(stage->kind_of);
}

void fp_stage_refine(struct fp_stage *stage)
{
    forget_kinds(stage);
    stage->rough = false;
    screen_shared(stage);
}

void fp_stage_free(struct fp_stage *stage)
{
    forget_kinds(stage);
    fp_survey_free(&stage->survey);
    fp_scene_free(&stage->whole);
    fp_global_screen_free(&stage->global);
    free(stage->kinds.at);
}

void fp_stage_scene(const struct fp_stage *stage, struct fp_scene *scene)
{
    fp_scene_init(scene, stage->subject->run.trace, &stage->global.contested);
    fp_scene_add_launch(scene, (struct fp_scene_launch){.subject = stage->subject, .screen = &stage->global});
}

/* NULL if there is none. */
static const struct fp_wordset *contested_in(const struct fp_stage *stage, size_t cluster)
{
    const struct fp_wordset *contested = stage->kind_of ? &stage->kinds.at[stage->kind_of[cluster]].contested : NULL;
    return contested && !fp_wordset_empty(contested) ? contested : NULL;
}

void fp_stage_join(const struct fp_stage *stage, struct fp_scene *scene, struct fp_scene_launch launch)
{
    launch.screen = &stage->global;
    fp_scene_add_launch(scene, launch);
    for (size_t cluster = 0; cluster < stage->subject->cluster_count; cluster++)
        fp_scene_add_cluster(scene, cluster, contested_in(stage, cluster));
}

const struct fp_survey *fp_stage_whole(struct fp_stage *stage, const bool *with_shared)
{
    if (!stage->survey.scene) {
        fp_stage_scene(stage, &stage->whole);
        for (size_t cluster = 0; cluster < stage->subject->cluster_count; cluster++)
            fp_scene_add_cluster(&stage->whole, cluster, NULL);
        fp_survey_scene(&stage->survey, &stage->whole);
    }
    for (size_t i = 0; stage->kind_of && i < stage->whole.blocks.count; i++) {
        struct fp_scene_block *block = &stage->whole.blocks.at[i];
        bool wanted = !with_shared || with_shared[stage->kind_of[block->cluster]];
        block->contested = wanted ? contested_in(stage, block->cluster) : NULL;
    }
    return &stage->survey;
}
