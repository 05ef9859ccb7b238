/* The sections of a lock that is only taken from one value and put back to it exclude one another, and each reads the
 * end of the one before. With fences of enough scope at both ends they are ordered whoever came first, so this needs
 * neither the order of the run nor clocks. */
#include "lib/analysis/check/check.h"
#include "lib/analysis/check/held.h"

#include <stdatomic.h>

enum { WORD_SHIFT = 2, PAGE_WORDS = 64 };

struct guards {
    const struct fp_survey *survey;
    struct fp_held held;
    struct fp_pages of_words; /* a cell plus 1 */
};

/* A cell plus 1, or 0 if none of the locks is sure. */
static uint32_t sure_lock(const struct guards *guards, fp_lockset locks)
{
    FP_EACH_HELD (lock, &guards->held, locks) {
        const struct fp_cell *cell = &guards->survey->cells.at[lock->cell];
        if (!cell->meddled && !guards->survey->sections.at[lock->section].shared &&
            lock->cover >= FP_MAX(cell->spread, FP_SCOPE_CTA))
            return lock->cell + 1;
    }
    return 0;
}

static bool is_guarded(struct guards *guards, const struct fp_move *move)
{
    const struct fp_scene *scene = guards->survey->scene;
    const struct fp_site *site = &scene->sites[move->step->site];
    if (site->traits & FP_ASYNC || site->order == FP_ORDER_READONLY)
        return false;
    uint32_t tag = fp_memory_tag(&scene->blocks.at[move->block], move->step->space);
    struct fp_range bytes[32];
    fp_lockset locks[32];
    fp_lane_bytes(move->segment, move->step, site, bytes);
    guards->held.locks.count = 0;
    fp_held_at(&guards->held, move, locks);
    FP_EACH_LANE (lane, move->checked) {
        uint32_t lock = sure_lock(guards, locks[lane]);
        for (uint64_t word = bytes[lane].first >> WORD_SHIFT; word <= bytes[lane].last >> WORD_SHIFT; word++) {
            uint32_t *page = fp_page_make(&guards->of_words, word / PAGE_WORDS, tag, PAGE_WORDS * sizeof *page);
            if (!lock || (page[word % PAGE_WORDS] && page[word % PAGE_WORDS] != lock))
                return false;
            page[word % PAGE_WORDS] = lock;
        }
    }
    return true;
}

static bool is_block_guarded(struct guards *guards, uint32_t index)
{
    const struct fp_scene *scene = guards->survey->scene;
    const struct fp_scene_block *block = &scene->blocks.at[index];
    struct fp_move move = {.segment = block->block->segments, .block = index};
    for (; move.segment < block->block->segments + block->block->segment_count; move.segment++) {
        const struct fp_pattern *pattern = move.segment->pattern;
        for (move.step = pattern->steps; move.step < pattern->steps + pattern->step_count; move.step++) {
            move.checked = fp_contested_lanes(scene, block, move.segment, move.step);
            if (move.checked && !is_guarded(guards, &move))
                return false;
        }
    }
    return true;
}

struct guarding {
    const struct fp_survey *survey;
    size_t tasks;
    struct fp_pages of_words[FP_MAX_WORKERS];
    atomic_bool guarded;
};

static void guard_some(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct guarding *job = context;
    const struct fp_scene *scene = job->survey->scene;
    struct guards guards = {.survey = job->survey};
    fp_held_init(&guards.held, job->survey);
    uint32_t end = fp_scene_task_start(scene, task + 1, job->tasks);
    for (uint32_t i = fp_scene_task_start(scene, task, job->tasks); job->guarded && i < end; i++)
        if (!is_block_guarded(&guards, i))
            job->guarded = false;
    fp_held_free(&guards.held);
    job->of_words[task] = guards.of_words;
}

/* Returns whether the two agree on each word that both have. */
static bool join_guards(struct fp_pages *of_words, const struct fp_pages *other)
{
    bool agree = true;
    for (size_t i = 0; i < other->numbers.capacity; i++) {
        const struct fp_map_entry *entry = &other->numbers.entries[i];
        const uint32_t *locks = entry->value ? other->pages.at[entry->value - 1].bytes : NULL;
        uint32_t *page = locks ? fp_page_make(of_words, entry->key, entry->tag, PAGE_WORDS * sizeof *page) : NULL;
        for (unsigned word = 0; page && word < PAGE_WORDS; word++) {
            agree &= !page[word] || !locks[word] || page[word] == locks[word];
            page[word] |= locks[word];
        }
    }
    return agree;
}

bool fp_all_guarded(const struct fp_survey *survey)
{
    if (!survey->sections.count)
        return false;
    struct guarding job = {.survey = survey, .tasks = fp_scene_tasks(survey->scene), .guarded = true};
    fp_parallel(job.tasks, guard_some, &job);
    bool guarded = job.guarded;
    for (size_t task = job.tasks; task--;) {
        guarded = guarded && (!task || join_guards(job.of_words, &job.of_words[task]));
        fp_pages_free(&job.of_words[task]);
    }
    return guarded;
}
