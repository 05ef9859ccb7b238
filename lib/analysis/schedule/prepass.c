#include "lib/analysis/schedule/prepass.h"

#include "lib/analysis/schedule/locks.h"
#include "tracefmt/polling.h"

/* A thread's last strong access. */
struct thread {
    uint64_t address, value, expected, position;
    struct fp_access_facts *facts;
    uint32_t sync_var, site;
    uint8_t space;
};

/* Masks of lanes. */
struct warp {
    uint32_t known;       /* whose `struct thread` is of this block */
    uint32_t issued;      /* with an atomic that has no result yet */
    uint32_t after_read;  /* whose last access or fence was a strong read */
    uint32_t after_fence; /* or a fence */
};

struct scanner {
    struct fp_prepass *prepass;
    const struct fp_block_set *block_set;
    struct fp_locks *locks; /* NULL if the block set has no swap */
    uint32_t block;
    struct warp warps[FP_MAX_WARPS];
    struct thread threads[FP_MAX_BLOCK_THREADS];
};

static uint32_t meet_sync_var(struct scanner *scanner, uint64_t address, const struct fp_segment *segment,
                              const struct fp_step *step, unsigned lane)
{
    struct fp_prepass *prepass = scanner->prepass;
    uint32_t tag = fp_memory_tag(&scanner->block_set->blocks.at[scanner->block], step->space);
    uint32_t *number = fp_map_slot(&prepass->sync_var_numbers, address, tag);
    struct fp_place place = fp_place_of(scanner->block, segment, step, lane);
    uint16_t thread = (uint16_t)(step->warp * 32 + lane);
    if (!*number) {
        FP_PUSH(prepass->sync_vars) = (struct fp_sync_var){.first = place, .farthest = place, .first_thread = thread};
        *number = (uint32_t)prepass->sync_vars.count;
    }
    struct fp_sync_var *sync_var = &prepass->sync_vars.at[*number - 1];
    if (sync_var->spread < FP_SCOPE_GPU && (sync_var->first.block != place.block || sync_var->first_thread != thread)) {
        enum fp_scope scope = fp_scope_between(scanner->block_set, sync_var->first.block, place.block);
        if (scope > sync_var->spread) {
            sync_var->spread = (uint8_t)scope;
            sync_var->farthest = place;
        }
    }
    return *number - 1;
}

/* `old` is the value that it replaced, if that is known. */
static void scan_write(struct scanner *scanner, const struct thread *thread, bool has_value, const uint64_t *old)
{
    struct fp_sync_var *sync_var = &scanner->prepass->sync_vars.at[thread->sync_var];
    sync_var->written = true;
    if (!scanner->locks)
        return;
    struct fp_lock_write write = {thread->position, thread->value, thread->sync_var, thread->site,
                                  (uint16_t)(thread - scanner->threads)};
    enum fp_rmw rmw = scanner->block_set->sites[thread->site].rmw;
    bool swaps = has_value && old && (rmw == FP_RMW_CAS || rmw == FP_RMW_EXCH);
    if ((has_value && fp_locks_undo(scanner->locks, &write)) || (swaps && *old == thread->value))
        return;
    bool takes = swaps && *old == thread->expected;
    sync_var->meddled |= !takes || (sync_var->taken && sync_var->free_value != *old);
    if (takes) {
        sync_var->taken = true;
        sync_var->free_value = *old;
        fp_locks_take(scanner->locks, &write, *old);
    }
}

/* Gives the thread the sync variable of an address, and returns whether its last strong access had that too. */
static inline bool find_sync_var(struct scanner *scanner, const struct fp_segment *segment, const struct fp_step *step,
                                 unsigned lane, uint64_t address)
{
    struct thread *thread = &scanner->threads[step->warp * 32 + lane];
    if (scanner->warps[step->warp].known >> lane & 1 && thread->address == address && thread->space == step->space)
        return true;
    thread->address = address;
    thread->space = step->space;
    thread->sync_var = meet_sync_var(scanner, address, segment, step, lane);
    return false;
}

/* The second record of an atomic. */
static void scan_results(struct scanner *scanner, const struct fp_segment *segment, const struct fp_step *step,
                         struct fp_access_facts *facts)
{
    struct fp_operand addresses = fp_step_address(segment, step);
    struct fp_values values;
    fp_step_values(segment, step, &values);
    struct warp *warp = &scanner->warps[step->warp];
    bool compares = scanner->block_set->sites[step->site].rmw == FP_RMW_CAS;
    uint32_t *sync_vars = facts->sync_vars, written = 0;
    FP_EACH_LANE (lane, step->mask) {
        const struct thread *thread = &scanner->threads[step->warp * 32 + lane];
        bool issued = find_sync_var(scanner, segment, step, lane, fp_operand_at(&addresses, step->mask, lane)) &&
                      warp->issued >> lane & 1;
        *sync_vars++ = thread->sync_var;
        if (!issued)
            continue;
        uint32_t failed = (uint32_t)(compares & (fp_operand_at(&values.result, step->mask, lane) != thread->expected))
                          << lane;
        facts->failed |= failed;
        thread->facts->failed |= failed;
        written |= failed ^ 1U << lane;
    }
    FP_EACH_LANE (lane, written) {
        uint64_t result = fp_operand_at(&values.result, step->mask, lane);
        scan_write(scanner, &scanner->threads[step->warp * 32 + lane], true, &result);
    }
    warp->issued &= ~step->mask;
}

static uint8_t orders_of(const struct fp_site *site)
{
    unsigned orders = 0;
    if (site->traits & FP_WRITES)
        orders |= site->traits & FP_RELEASES ? FP_SEEN_RELEASE : site->op == FP_OP_STORE ? FP_SEEN_RELAXED_STORE : 0;
    if (site->traits & FP_READS)
        orders |= site->traits & FP_ACQUIRES ? FP_SEEN_ACQUIRE : FP_SEEN_RELAXED_READ;
    return (uint8_t)orders;
}

static void scan_access(struct scanner *scanner, const struct fp_segment *segment, const struct fp_step *step,
                        struct fp_access_facts *facts)
{
    const struct fp_site *sites = scanner->block_set->sites, *site = &sites[step->site];
    struct fp_operand addresses = fp_step_address(segment, step);
    struct fp_values values;
    fp_step_values(segment, step, &values);
    struct warp *warp = &scanner->warps[step->warp];
    bool reads = site->traits & FP_READS, writes = site->traits & FP_WRITES, atomic = fp_is_atomic(site);
    /* Whether an atomic writes, and what it replaces, is known at its result. */
    bool awaits_result =
        site->op == FP_OP_ATOMIC && values.value.present && (site->rmw != FP_RMW_CAS || values.value2.present);
    uint32_t *sync_vars = facts->sync_vars, after_read = reads ? warp->after_read : 0;
    uint8_t orders = orders_of(site);
    uint64_t position = fp_position(segment, step);
    FP_EACH_LANE (lane, step->mask) {
        struct thread *thread = &scanner->threads[step->warp * 32 + lane];
        bool again = find_sync_var(scanner, segment, step, lane, fp_operand_at(&addresses, step->mask, lane)) &&
                     after_read >> lane & 1;
        struct fp_sync_var *sync_var = &scanner->prepass->sync_vars.at[ *sync_vars++ = thread->sync_var];
        sync_var->spun |= fp_is_poll(site, again ? &sites[thread->site] : NULL);
        sync_var->atomic |= atomic;
        sync_var->beyond_counting |= !fp_ignores_result(site);
        sync_var->has_volatile |= !atomic;
        sync_var->orders |= orders;
        sync_var->stored |= site->op == FP_OP_STORE;
        thread->site = step->site;
        if (!writes)
            continue;
        thread->facts = facts;
        thread->position = position;
        thread->value = fp_operand_at(&values.value, step->mask, lane);
        thread->expected = site->rmw == FP_RMW_CAS ? fp_operand_at(&values.value2, step->mask, lane) : 0;
        if (!awaits_result)
            scan_write(scanner, thread, values.value.present, NULL);
    }
    facts->publishes = writes ? step->mask & warp->after_fence : 0;
    warp->issued = (warp->issued & ~step->mask) | (awaits_result ? step->mask : 0);
    warp->after_read = (warp->after_read & ~step->mask) | (reads ? step->mask : 0);
    warp->after_fence &= ~step->mask;
}

static void scan_strong(struct scanner *scanner, const struct fp_segment *segment, const struct fp_step *step)
{
    struct fp_access_facts *facts = fp_facts_of(scanner->prepass, scanner->block, segment, step);
    *facts = (struct fp_access_facts){
        .sync_vars = fp_arena_take(&scanner->prepass->arena, fp_lane_count(step->mask), sizeof(uint32_t))};
    (fp_is_access(step, &scanner->block_set->sites[step->site]) ? scan_access : scan_results)(scanner, segment, step,
                                                                                              facts);
    scanner->warps[step->warp].known |= step->mask;
}

static void scan_segment(struct scanner *scanner, const struct fp_segment *segment)
{
    const struct fp_pattern *pattern = segment->pattern;
    for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
        const struct fp_site *site = &scanner->block_set->sites[step->site];
        struct warp *warp = &scanner->warps[step->warp];
        if (fp_is_strong_in(scanner->block_set, step, site)) {
            scan_strong(scanner, segment, step);
        } else if (fp_is_access(step, site) || site->op == FP_OP_FENCE) {
            warp->after_read &= ~step->mask;
            warp->after_fence = (warp->after_fence & ~step->mask) | (site->op == FP_OP_FENCE ? step->mask : 0);
        }
        if (scanner->locks && (site->op == FP_OP_FENCE || site->op == FP_OP_BARRIER ||
                               site->op == FP_OP_BARRIER_ARRIVE || site->op == FP_OP_WARP_SYNC))
            fp_locks_sync(scanner->locks, segment, step);
    }
}

static void note_cut_off(struct scanner *scanner, const struct fp_loaded_launch *loaded)
{
    for (unsigned warp = 0; warp < loaded->warps && !fp_launch_finished(loaded); warp++)
        FP_EACH_LANE (lane, scanner->warps[warp].issued) {
            const struct thread *thread = &scanner->threads[warp * 32 + lane];
            thread->facts->cut_off |= (uint32_t)(loaded->sites[thread->site].rmw == FP_RMW_CAS) << lane;
        }
}

static void scan_block(struct scanner *scanner)
{
    struct fp_prepass *prepass = scanner->prepass;
    const struct fp_block_member *block = &scanner->block_set->blocks.at[scanner->block];
    const struct fp_segment *segments = block->block->segments;
    size_t count = block->block->segment_count, first = count, end = 0;
    unsigned contents = 0, wanted = scanner->block_set->contents & (FP_HAS_STRONG | FP_HAS_FENCE);
    for (size_t i = 0; i < count; i++)
        if (fp_digest_of(block->loaded, &segments[i])->contents & wanted) {
            contents |= fp_digest_of(block->loaded, &segments[i])->contents;
            first = FP_MIN(first, i);
            end = i + 1;
        }
    if (!(contents & wanted & FP_HAS_STRONG))
        return;
    struct fp_access_facts **of_segments = prepass->blocks[scanner->block].facts =
        fp_arena_zeroed(&prepass->arena, count, sizeof(struct fp_access_facts *));
    memset(scanner->warps, 0, block->loaded->warps * sizeof *scanner->warps);
    /* A lock's team is found by counting barriers from the start of the block. */
    for (size_t i = contents & FP_HAS_SWAP ? 0 : first; i < end; i++) {
        of_segments[i] = fp_arena_take(&prepass->arena, segments[i].pattern->turn_count, sizeof **of_segments);
        scan_segment(scanner, &segments[i]);
    }
    note_cut_off(scanner, block->loaded);
    if (scanner->locks)
        fp_locks_end_block(scanner->locks, block);
}

/* Each task scans some whole clusters by itself, and the parts are then joined. */
struct prepass_job {
    struct fp_prepass parts[FP_MAX_WORKERS];
    size_t tasks;
};

static void scan_part(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct prepass_job *job = context;
    struct fp_prepass part = job->parts[task];
    /* Not zeroed: `known` says which threads are valid. */
    struct scanner *scanner = fp_resize(NULL, 1, sizeof *scanner);
    scanner->prepass = &part;
    scanner->block_set = part.block_set;
    scanner->locks = part.block_set->contents & FP_HAS_SWAP ? fp_locks_new(&part) : NULL;
    uint32_t end = fp_block_set_task_start(part.block_set, task + 1, job->tasks);
    for (scanner->block = fp_block_set_task_start(part.block_set, task, job->tasks); scanner->block < end;
         scanner->block++)
        scan_block(scanner);
    fp_locks_free(scanner->locks);
    free(scanner);
    job->parts[task] = part;
}

void fp_prepass_run(struct fp_prepass *prepass, const struct fp_block_set *block_set)
{
    *prepass = (struct fp_prepass){.block_set = block_set};
    if (!(block_set->contents & FP_HAS_STRONG))
        return;
    FP_NEW(prepass->blocks, block_set->blocks.count);
    struct prepass_job job;
    job.tasks = fp_block_set_tasks(block_set);
    for (size_t task = 0; task < job.tasks; task++)
        job.parts[task] = *prepass;
    fp_parallel(job.tasks, scan_part, &job);
    *prepass = job.parts[0];
    for (size_t task = 1; task < job.tasks; task++) {
        fp_prepass_join(prepass, &job.parts[task], fp_block_set_task_start(block_set, task, job.tasks),
                        fp_block_set_task_start(block_set, task + 1, job.tasks));
        job.parts[task].blocks = NULL;
        fp_prepass_free(&job.parts[task]);
    }
}

void fp_prepass_free(struct fp_prepass *prepass)
{
    free(prepass->sync_vars.at);
    free(prepass->sections.at);
    fp_map_free(&prepass->sync_var_numbers);
    fp_map_free(&prepass->locking_sites);
    fp_arena_free(&prepass->arena);
    free(prepass->blocks);
}

const struct fp_sync_var *fp_sync_var_find(const struct fp_prepass *prepass, uint64_t address, uint32_t tag)
{
    uint32_t number = fp_map_get(&prepass->sync_var_numbers, address, tag);
    return number ? &prepass->sync_vars.at[number - 1] : NULL;
}

bool fp_write_is_idle(const struct fp_prepass *prepass, uint32_t site, uint32_t sync_var,
                      const struct fp_operand *value, uint32_t mask, unsigned lane)
{
    enum fp_rmw rmw = prepass->block_set->sites[site].rmw;
    if (fp_only_counts(&prepass->block_set->sites[site], &prepass->sync_vars.at[sync_var]))
        return true;
    if (rmw == FP_RMW_ADD || rmw == FP_RMW_OR)
        return value->present && fp_operand_at(value, mask, lane) == 0;
    return prepass->sync_vars.at[sync_var].lock && fp_map_get(&prepass->locking_sites, site, 0);
}
