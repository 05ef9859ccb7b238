#include "lib/analysis/scene/survey.h"

#include "lib/analysis/scene/locks.h"

/* A thread's last strong access. */
struct thread {
    uint64_t address, value, expected, position;
    struct fp_note *note;
    uint32_t cell, site;
    uint8_t space;
};

/* Masks of lanes. */
struct warp {
    uint32_t known;       /* whose `struct thread` is of this block */
    uint32_t issued;      /* with an atomic that has no result yet */
    uint32_t after_read;  /* whose last access or fence was a strong read */
    uint32_t after_fence; /* or a fence */
};

struct surveyor {
    struct fp_survey *survey;
    const struct fp_scene *scene;
    struct fp_locks *locks; /* NULL if the scene has no swap */
    uint32_t block;
    struct warp warps[FP_MAX_WARPS];
    struct thread threads[FP_MAX_BLOCK_THREADS];
};

static uint32_t meet_cell(struct surveyor *surveyor, uint64_t address, const struct fp_segment *segment,
                          const struct fp_step *step, unsigned lane)
{
    struct fp_survey *survey = surveyor->survey;
    uint32_t tag = fp_memory_tag(&surveyor->scene->blocks.at[surveyor->block], step->space);
    uint32_t *number = fp_map_slot(&survey->cell_numbers, address, tag);
    struct fp_place place = fp_place_of(surveyor->block, segment, step, lane);
    uint16_t thread = (uint16_t)(step->warp * 32 + lane);
    if (!*number) {
        FP_PUSH(survey->cells) = (struct fp_cell){.first = place, .farthest = place, .first_thread = thread};
        *number = (uint32_t)survey->cells.count;
    }
    struct fp_cell *cell = &survey->cells.at[*number - 1];
    if (cell->spread < FP_SCOPE_GPU && (cell->first.block != place.block || cell->first_thread != thread)) {
        enum fp_scope scope = fp_scope_between(surveyor->scene, cell->first.block, place.block);
        if (scope > cell->spread) {
            cell->spread = (uint8_t)scope;
            cell->farthest = place;
        }
    }
    return *number - 1;
}

/* `old` is the value that it replaced, if that is known. */
static void survey_write(struct surveyor *surveyor, const struct thread *thread, bool has_value, const uint64_t *old)
{
    struct fp_cell *cell = &surveyor->survey->cells.at[thread->cell];
    cell->written = true;
    if (!surveyor->locks)
        return;
    struct fp_lock_write write = {thread->position, thread->value, thread->cell, thread->site,
                                  (uint16_t)(thread - surveyor->threads)};
    enum fp_rmw rmw = surveyor->scene->sites[thread->site].rmw;
    bool swaps = has_value && old && (rmw == FP_RMW_CAS || rmw == FP_RMW_EXCH);
    if ((has_value && fp_locks_undo(surveyor->locks, &write)) || (swaps && *old == thread->value))
        return;
    bool takes = swaps && *old == thread->expected;
    cell->meddled |= !takes || (cell->taken && cell->free_value != *old);
    if (takes) {
        cell->taken = true;
        cell->free_value = *old;
        fp_locks_take(surveyor->locks, &write, *old);
    }
}

/* Gives the thread the cell of an address, and returns whether its last strong access had that too. */
static inline bool find_cell(struct surveyor *surveyor, const struct fp_segment *segment, const struct fp_step *step,
                             unsigned lane, uint64_t address)
{
    struct thread *thread = &surveyor->threads[step->warp * 32 + lane];
    if (surveyor->warps[step->warp].known >> lane & 1 && thread->address == address && thread->space == step->space)
        return true;
    thread->address = address;
    thread->space = step->space;
    thread->cell = meet_cell(surveyor, address, segment, step, lane);
    return false;
}

/* The second record of an atomic. */
static void survey_results(struct surveyor *surveyor, const struct fp_segment *segment, const struct fp_step *step,
                           struct fp_note *note)
{
    struct fp_operand addresses = fp_step_address(segment, step);
    struct fp_values values;
    fp_step_values(segment, step, &values);
    struct warp *warp = &surveyor->warps[step->warp];
    bool compares = surveyor->scene->sites[step->site].rmw == FP_RMW_CAS;
    uint32_t *cells = note->cells, written = 0;
    FP_EACH_LANE (lane, step->mask) {
        const struct thread *thread = &surveyor->threads[step->warp * 32 + lane];
        bool issued = find_cell(surveyor, segment, step, lane, fp_operand_at(&addresses, step->mask, lane)) &&
                      warp->issued >> lane & 1;
        *cells++ = thread->cell;
        if (!issued)
            continue;
        uint32_t failed = (uint32_t)(compares & (fp_operand_at(&values.result, step->mask, lane) != thread->expected))
                          << lane;
        note->failed |= failed;
        thread->note->failed |= failed;
        written |= failed ^ 1U << lane;
    }
    FP_EACH_LANE (lane, written) {
        uint64_t result = fp_operand_at(&values.result, step->mask, lane);
        survey_write(surveyor, &surveyor->threads[step->warp * 32 + lane], true, &result);
    }
    warp->issued &= ~step->mask;
}

static bool same_statement(const struct fp_site *a, const struct fp_site *b)
{
    return a == b || (a->op == b->op && fp_sites_share_line(a, b));
}

static void survey_access(struct surveyor *surveyor, const struct fp_segment *segment, const struct fp_step *step,
                          struct fp_note *note)
{
    const struct fp_site *sites = surveyor->scene->sites, *site = &sites[step->site];
    struct fp_operand addresses = fp_step_address(segment, step);
    struct fp_values values;
    fp_step_values(segment, step, &values);
    struct warp *warp = &surveyor->warps[step->warp];
    bool reads = site->traits & FP_READS, writes = site->traits & FP_WRITES, atomic = fp_is_atomic(site);
    /* Whether an atomic writes, and what it replaces, is known at its result. */
    bool awaits_result =
        site->op == FP_OP_ATOMIC && values.value.present && (site->rmw != FP_RMW_CAS || values.value2.present);
    uint32_t *cells = note->cells, after_read = reads ? warp->after_read : 0;
    uint64_t position = fp_position(segment, step);
    FP_EACH_LANE (lane, step->mask) {
        struct thread *thread = &surveyor->threads[step->warp * 32 + lane];
        bool again = find_cell(surveyor, segment, step, lane, fp_operand_at(&addresses, step->mask, lane)) &&
                     after_read >> lane & 1;
        struct fp_cell *cell = &surveyor->survey->cells.at[ *cells++ = thread->cell];
        cell->spun |= site->polls || (again && same_statement(&sites[thread->site], site));
        cell->atomic |= atomic;
        cell->has_volatile |= !atomic;
        cell->stored |= site->op == FP_OP_STORE;
        thread->site = step->site;
        if (!writes)
            continue;
        thread->note = note;
        thread->position = position;
        thread->value = fp_operand_at(&values.value, step->mask, lane);
        thread->expected = site->rmw == FP_RMW_CAS ? fp_operand_at(&values.value2, step->mask, lane) : 0;
        if (!awaits_result)
            survey_write(surveyor, thread, values.value.present, NULL);
    }
    note->publishes = writes ? step->mask & warp->after_fence : 0;
    warp->issued = (warp->issued & ~step->mask) | (awaits_result ? step->mask : 0);
    warp->after_read = (warp->after_read & ~step->mask) | (reads ? step->mask : 0);
    warp->after_fence &= ~step->mask;
}

static void survey_strong(struct surveyor *surveyor, const struct fp_segment *segment, const struct fp_step *step)
{
    struct fp_note *note = fp_note_of(surveyor->survey, surveyor->block, segment, step);
    *note =
        (struct fp_note){.cells = fp_arena_take(&surveyor->survey->arena, fp_lane_count(step->mask), sizeof(uint32_t))};
    (fp_is_access(step, &surveyor->scene->sites[step->site]) ? survey_access : survey_results)(surveyor, segment, step,
                                                                                               note);
    surveyor->warps[step->warp].known |= step->mask;
}

static void survey_segment(struct surveyor *surveyor, const struct fp_segment *segment)
{
    const struct fp_pattern *pattern = segment->pattern;
    for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
        const struct fp_site *site = &surveyor->scene->sites[step->site];
        struct warp *warp = &surveyor->warps[step->warp];
        if (fp_is_strong_in(surveyor->scene, step, site)) {
            survey_strong(surveyor, segment, step);
        } else if (fp_is_access(step, site) || site->op == FP_OP_FENCE) {
            warp->after_read &= ~step->mask;
            warp->after_fence = (warp->after_fence & ~step->mask) | (site->op == FP_OP_FENCE ? step->mask : 0);
        }
        if (surveyor->locks && (site->op == FP_OP_FENCE || site->op == FP_OP_BARRIER ||
                                site->op == FP_OP_BARRIER_ARRIVE || site->op == FP_OP_WARP_SYNC))
            fp_locks_sync(surveyor->locks, segment, step);
    }
}

static void note_cut_off(struct surveyor *surveyor, const struct fp_subject *subject)
{
    const struct fp_launch_end *end = subject->run.trace->launches.at[subject->run.index].end;
    for (unsigned warp = 0; warp < subject->warps && (!end || end->error); warp++)
        FP_EACH_LANE (lane, surveyor->warps[warp].issued) {
            const struct thread *thread = &surveyor->threads[warp * 32 + lane];
            thread->note->cut_off |= (uint32_t)(subject->sites[thread->site].rmw == FP_RMW_CAS) << lane;
        }
}

static void survey_block(struct surveyor *surveyor)
{
    struct fp_survey *survey = surveyor->survey;
    const struct fp_scene_block *block = &surveyor->scene->blocks.at[surveyor->block];
    const struct fp_segment *segments = block->block->segments;
    size_t count = block->block->segment_count, first = count, end = 0;
    unsigned contents = 0, wanted = surveyor->scene->contents & (FP_HAS_STRONG | FP_HAS_FENCE);
    for (size_t i = 0; i < count; i++)
        if (fp_digest_of(block->subject, &segments[i])->contents & wanted) {
            contents |= fp_digest_of(block->subject, &segments[i])->contents;
            first = FP_MIN(first, i);
            end = i + 1;
        }
    if (!(contents & wanted & FP_HAS_STRONG))
        return;
    struct fp_note **notes = survey->blocks[surveyor->block].notes =
        fp_arena_zeroed(&survey->arena, count, sizeof(struct fp_note *));
    memset(surveyor->warps, 0, block->subject->warps * sizeof *surveyor->warps);
    /* A lock's team is found by counting barriers from the start of the block. */
    for (size_t i = contents & FP_HAS_SWAP ? 0 : first; i < end; i++) {
        notes[i] = fp_arena_take(&survey->arena, segments[i].pattern->turn_count, sizeof **notes);
        survey_segment(surveyor, &segments[i]);
    }
    note_cut_off(surveyor, block->subject);
    if (surveyor->locks)
        fp_locks_end_block(surveyor->locks, block);
}

/* Each task surveys some whole clusters by itself, and the parts are then joined. */
struct surveying {
    struct fp_survey parts[FP_MAX_WORKERS];
    size_t tasks;
};

static void survey_part(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct surveying *job = context;
    struct fp_survey part = job->parts[task];
    /* Not zeroed: `known` says which threads are valid. */
    struct surveyor *surveyor = fp_resize(NULL, 1, sizeof *surveyor);
    surveyor->survey = &part;
    surveyor->scene = part.scene;
    surveyor->locks = part.scene->contents & FP_HAS_SWAP ? fp_locks_new(&part) : NULL;
    uint32_t end = fp_scene_task_start(part.scene, task + 1, job->tasks);
    for (surveyor->block = fp_scene_task_start(part.scene, task, job->tasks); surveyor->block < end; surveyor->block++)
        survey_block(surveyor);
    fp_locks_free(surveyor->locks);
    free(surveyor);
    job->parts[task] = part;
}

void fp_survey_scene(struct fp_survey *survey, const struct fp_scene *scene)
{
    *survey = (struct fp_survey){.scene = scene};
    if (!(scene->contents & FP_HAS_STRONG))
        return;
    FP_NEW(survey->blocks, scene->blocks.count);
    struct surveying job;
    job.tasks = fp_scene_tasks(scene);
    for (size_t task = 0; task < job.tasks; task++)
        job.parts[task] = *survey;
    fp_parallel(job.tasks, survey_part, &job);
    *survey = job.parts[0];
    for (size_t task = 1; task < job.tasks; task++) {
        fp_survey_join(survey, &job.parts[task], fp_scene_task_start(scene, task, job.tasks),
                       fp_scene_task_start(scene, task + 1, job.tasks));
        job.parts[task].blocks = NULL;
        fp_survey_free(&job.parts[task]);
    }
}

void fp_survey_free(struct fp_survey *survey)
{
    free(survey->cells.at);
    free(survey->sections.at);
    fp_map_free(&survey->cell_numbers);
    fp_map_free(&survey->locking_sites);
    fp_arena_free(&survey->arena);
    free(survey->blocks);
}

const struct fp_cell *fp_cell_find(const struct fp_survey *survey, uint64_t address, uint32_t tag)
{
    uint32_t number = fp_map_get(&survey->cell_numbers, address, tag);
    return number ? &survey->cells.at[number - 1] : NULL;
}

bool fp_write_is_idle(const struct fp_survey *survey, uint32_t site, uint32_t cell, const struct fp_operand *value,
                      uint32_t mask, unsigned lane)
{
    enum fp_rmw rmw = survey->scene->sites[site].rmw;
    if (rmw == FP_RMW_ADD || rmw == FP_RMW_OR)
        return value->present && fp_operand_at(value, mask, lane) == 0;
    return survey->cells.at[cell].lock && fp_map_get(&survey->locking_sites, site, 0);
}
