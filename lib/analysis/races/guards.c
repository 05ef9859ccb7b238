/* The sections of a lock that is only taken from one value and put back to it exclude one another, and each reads the
 * end of the one before. With fences of enough scope at both ends they are ordered whoever came first, so this needs
 * neither the order of the run nor clocks. Nor do the barriers between the phases of a word that one block uses. */
#include "lib/analysis/prefilter/phase.h"
#include "lib/analysis/races/races.h"
#include "lib/analysis/shadow/locksets.h"

#include <stdatomic.h>

enum { WORD_SHIFT = 2, PAGE_WORDS = 64 };

enum { SEVERAL_THREADS = UINT16_MAX };

/* What some accesses to a word have in common. A lock is a sync variable plus 1, or 0. */
struct word {
    uint32_t lock;
    uint32_t phase; /* of the last, from 1. The next three are of the accesses in it. */
    uint32_t phase_lock;
    uint16_t thread;
    bool written;
    bool needs_lock; /* barriers do not divide all of them into phases that are each free of races */
};

struct guards {
    const struct fp_prepass *prepass;
    struct fp_held held;
    struct fp_pages of_words;
    uint32_t phase, first_phase_of_block;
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

/* Returns whether the word is still free of races. */
static bool add_access(const struct guards *guards, struct word *word, struct word access)
{
    if (word->phase) {
        access.lock = word->lock == access.lock ? access.lock : 0;
        access.needs_lock |= word->needs_lock || word->phase < guards->first_phase_of_block;
    }
    if (word->phase == access.phase) {
        access.phase_lock = word->phase_lock == access.phase_lock ? access.phase_lock : 0;
        access.thread = word->thread == access.thread ? access.thread : SEVERAL_THREADS;
        access.written |= word->written;
        access.needs_lock |= !access.phase_lock && access.thread == SEVERAL_THREADS && access.written;
    }
    *word = access;
    return access.lock || !access.needs_lock;
}

static bool is_guarded(struct guards *guards, const struct fp_action *action, uint32_t unsettled)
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
        struct word access = {.lock = lock,
                              .phase = guards->phase,
                              .phase_lock = lock,
                              .thread = (uint16_t)(action->step->warp * 32 + lane),
                              .written = site->traits & FP_WRITES,
                              .needs_lock = unsettled >> lane & 1};
        for (uint64_t word = bytes[lane].first >> WORD_SHIFT; word <= bytes[lane].last >> WORD_SHIFT; word++) {
            struct word *page = fp_page_make(&guards->of_words, word / PAGE_WORDS, tag, PAGE_WORDS * sizeof *page);
            if (!add_access(guards, &page[word % PAGE_WORDS], access))
                return false;
        }
    }
    return true;
}

static bool is_block_guarded(struct guards *guards, uint32_t index)
{
    const struct fp_block_set *block_set = guards->prepass->block_set;
    const struct fp_block_member *block = &block_set->blocks.at[index];
    struct fp_action action = {.block = index};
    struct fp_phase phase;
    guards->first_phase_of_block = guards->phase + 1;
    for (fp_phases_begin(&phase, block->block); fp_phases_next(&phase, block->loaded);) {
        if (!++guards->phase)
            return false;
        for (action.segment = phase.first; action.segment < phase.end; action.segment++) {
            FP_EACH_STEP (step, action.segment->pattern) {
                action.step = step;
                action.checked = fp_candidate_lanes(block_set, block, action.segment, step);
                if (action.checked && !is_guarded(guards, &action, fp_unsettled_lanes(&phase, step)))
                    return false;
            }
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

/* Returns whether one lock guards each word that both have. */
static bool join_guards(struct fp_pages *of_words, const struct fp_pages *other)
{
    bool agree = true;
    for (size_t i = 0; i < other->numbers.capacity; i++) {
        const struct fp_map_entry *entry = &other->numbers.entries[i];
        const struct word *words = entry->value ? other->pages.at[entry->value - 1].bytes : NULL;
        struct word *page = words ? fp_page_make(of_words, entry->key, entry->tag, PAGE_WORDS * sizeof *page) : NULL;
        for (unsigned word = 0; page && word < PAGE_WORDS; word++) {
            agree &=
                !page[word].phase || !words[word].phase || (page[word].lock && page[word].lock == words[word].lock);
            page[word] = words[word].phase ? words[word] : page[word];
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

static bool first_cluster_takes_lock(const struct fp_prefiltered *prefiltered)
{
    struct fp_block_set first;
    struct fp_prepass prepass;
    fp_prefiltered_start_set(prefiltered, &first);
    fp_block_set_add_cluster(&first, 0, NULL);
    fp_prepass_run(&prepass, &first);
    bool takes_lock = prepass.sections.count;
    fp_prepass_free(&prepass);
    fp_block_set_free(&first);
    return takes_lock;
}

bool fp_launch_is_guarded(struct fp_prefiltered *prefiltered)
{
    const struct fp_loaded_launch *loaded = prefiltered->loaded;
    if (!(loaded->contents & FP_HAS_GLOBAL_SWAP) || !(loaded->contents & FP_HAS_RELEASE) || loaded->cluster_count < 2)
        return false;
    /* What is read under a lock gives order, which a conflict in shared memory might need. */
    FP_EACH (alike, prefiltered->classes)
        if (!fp_wordset_empty(&alike->candidates))
            return false;
    if (!first_cluster_takes_lock(prefiltered))
        return false;
    struct fp_candidates none = {.risks = fp_find_risks(loaded, NULL), .by_flags = true};
    fp_prefiltered_set_global(prefiltered, &none);
    fp_candidates_free(&none);
    prefiltered->global.every_word = true;
    bool is_guarded = fp_all_guarded(fp_prefiltered_global(prefiltered));
    prefiltered->global.every_word = false;
    return is_guarded;
}
