/* The sections of a lock that is only taken from one value and put back to it exclude one another, and each reads the
 * end of the one before. With fences of enough scope at both ends they are ordered whoever came first, so this needs
 * neither the order of the run nor clocks. */
#include "lib/analysis/races/races.h"
#include "lib/analysis/shadow/locksets.h"

#include <stdatomic.h>

enum { WORD_SHIFT = 2, PAGE_WORDS = 64 };

struct guards {
    const struct fp_prepass *prepass;
    struct fp_held held;
    struct fp_pages of_words; /* a sync variable plus 1 */
};

/* A sync variable plus 1, or 0 if none of the locks is sure. */
static uint32_t sure_lock(const struct guards *guards, fp_lockset locks)
{
    FP_EACH_HELD (lock, &guards->held, locks) {
        const struct fp_sync_var *sync_var = &guards->prepass->sync_vars.at[lock->sync_var];
        if (!sync_var->meddled && !guards->prepass->sections.at[lock->section].shared &&
            lock->cover >= FP_MAX(sync_var->spread, FP_SCOPE_CTA))
            return lock->sync_var + 1;
    }
    return 0;
}

static bool is_guarded(struct guards *guards, const struct fp_action *action)
{
    const struct fp_block_set *block_set = guards->prepass->block_set;
    const struct fp_site *site = &block_set->sites[action->step->site];
    if (site->traits & FP_ASYNC || site->order == FP_ORDER_READONLY || site->modifiers & FP_MOD_TENSORMAP)
        return false;
    uint32_t tag = fp_memory_tag(&block_set->blocks.at[action->block], action->step->space);
    struct fp_range bytes[32];
    fp_lockset locks[32];
    fp_lane_bytes(action->segment, action->step, site, bytes);
    guards->held.locks.count = 0;
    fp_held_at(&guards->held, action, locks);
    FP_EACH_LANE (lane, action->checked) {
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
    const struct fp_block_set *block_set = guards->prepass->block_set;
    const struct fp_block_member *block = &block_set->blocks.at[index];
    struct fp_action action = {.segment = block->block->segments, .block = index};
    for (; action.segment < block->block->segments + block->block->segment_count; action.segment++) {
        const struct fp_pattern *pattern = action.segment->pattern;
        for (action.step = pattern->steps; action.step < pattern->steps + pattern->step_count; action.step++) {
            action.checked = fp_candidate_lanes(block_set, block, action.segment, action.step);
            if (action.checked && !is_guarded(guards, &action))
                return false;
        }
    }
    return true;
}

struct guarding {
    const struct fp_prepass *prepass;
    size_t tasks;
    struct fp_pages of_words[FP_MAX_WORKERS];
    atomic_bool guarded;
};

static void guard_some(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct guarding *job = context;
    const struct fp_block_set *block_set = job->prepass->block_set;
    struct guards guards = {.prepass = job->prepass};
    fp_held_init(&guards.held, job->prepass);
    uint32_t end = fp_block_set_task_start(block_set, task + 1, job->tasks);
    for (uint32_t i = fp_block_set_task_start(block_set, task, job->tasks); job->guarded && i < end; i++)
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

bool fp_all_guarded(const struct fp_prepass *prepass)
{
    if (!prepass->sections.count)
        return false;
    /* A launch that ran at the same time may have written a lock, and let a second holder in. */
    FP_EACH (launch, prepass->block_set->launches)
        if (launch->loaded && prepass->block_set->trace->launches.at[launch->loaded->run.index].interleaved)
            return false;
    struct guarding job = {.prepass = prepass, .tasks = fp_block_set_tasks(prepass->block_set), .guarded = true};
    fp_parallel(job.tasks, guard_some, &job);
    bool guarded = job.guarded;
    for (size_t task = job.tasks; task--;) {
        guarded = guarded && (!task || join_guards(job.of_words, &job.of_words[task]));
        fp_pages_free(&job.of_words[task]);
    }
    return guarded;
}
