#include "lib/analysis/scene/survey.h"

#include "lib/analysis/scene/locks.h"

/* A thread's last strong access. */
struct thread {
    uint64_t address, value, expected, position;
    uint32_t cell, site, note;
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

/* The second record of an atomic. */
static void survey_results(struct surveyor *surveyor, const struct fp_step *step, const struct fp_values *values,
                           struct fp_note *note, uint32_t lanes)
{
    bool compares = surveyor->scene->sites[step->site].rmw == FP_RMW_CAS;
    FP_EACH_LANE (lane, lanes) {
        const struct thread *thread = &surveyor->threads[step->warp * 32 + lane];
        uint64_t result = fp_operand_at(&values->result, step->mask, lane);
        if (compares && result != thread->expected) {
            note->failed |= 1U << lane;
            surveyor->survey->notes.at[thread->note].failed |= 1U << lane;
        } else {
            survey_write(surveyor, thread, true, &result);
        }
    }
}

/* Gives each lane its cell, and returns the lanes that have the one of their last strong access. */
static uint32_t find_cells(struct surveyor *surveyor, const struct fp_segment *segment, const struct fp_step *step)
{
    struct fp_survey *survey = surveyor->survey;
    struct fp_operand addresses = fp_step_address(segment, step);
    uint32_t known = surveyor->warps[step->warp].known, same = 0;
    FP_RESERVE(survey->lane_cells, survey->lane_cells.count + 32);
    FP_EACH_LANE (lane, step->mask) {
        struct thread *thread = &surveyor->threads[step->warp * 32 + lane];
        uint64_t address = fp_operand_at(&addresses, step->mask, lane);
        if (known >> lane & 1 && thread->address == address && thread->space == step->space) {
            same |= 1U << lane;
        } else {
            thread->address = address;
            thread->space = step->space;
            thread->cell = meet_cell(surveyor, address, segment, step, lane);
        }
        survey->lane_cells.at[survey->lane_cells.count++] = thread->cell;
    }
    surveyor->warps[step->warp].known |= step->mask;
    return same;
}

static bool same_statement(const struct fp_site *a, const struct fp_site *b)
{
    return a == b || (a->op == b->op && fp_sites_share_line(a, b));
}

static void survey_strong(struct surveyor *surveyor, const struct fp_segment *segment, const struct fp_step *step)
{
    struct fp_survey *survey = surveyor->survey;
    const struct fp_site *sites = surveyor->scene->sites, *site = &sites[step->site];
    struct warp *warp = &surveyor->warps[step->warp];
    struct fp_note *note = fp_note_of(survey, surveyor->block, segment, step);
    struct fp_values values;
    fp_step_values(segment, step, &values);
    if (survey->lane_cells.count > UINT32_MAX - 32)
        fp_out_of_memory();
    *note = (struct fp_note){.cells = (uint32_t)survey->lane_cells.count};
    uint32_t same = find_cells(surveyor, segment, step);
    if (!fp_is_access(step, site)) {
        survey_results(surveyor, step, &values, note, same & warp->issued);
        warp->issued &= ~step->mask;
        return;
    }
    bool reads = site->traits & FP_READS, writes = site->traits & FP_WRITES, atomic = fp_is_atomic(site);
    /* Whether an atomic writes, and what it replaces, is known at its result. */
    bool awaits_result =
        site->op == FP_OP_ATOMIC && values.value.present && (site->rmw != FP_RMW_CAS || values.value2.present);
    uint32_t rereading = reads ? same & warp->after_read : 0;
    FP_EACH_LANE (lane, step->mask) {
        struct thread *thread = &surveyor->threads[step->warp * 32 + lane];
        struct fp_cell *cell = &survey->cells.at[thread->cell];
        cell->spun |= site->polls || (rereading >> lane & 1 && same_statement(&sites[thread->site], site));
        cell->atomic |= atomic;
        cell->has_volatile |= !atomic;
        cell->stored |= site->op == FP_OP_STORE;
        thread->site = step->site;
        if (!writes)
            continue;
        thread->note = (uint32_t)(note - survey->notes.at);
        thread->position = fp_position(segment, step);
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
    uint32_t *first_notes = survey->first_notes[surveyor->block] =
        fp_arena_take(&survey->arena, count, sizeof(uint32_t));
    memset(surveyor->warps, 0, block->subject->warps * sizeof *surveyor->warps);
    /* A lock's team is found by counting barriers from the start of the block. */
    for (size_t i = contents & FP_HAS_SWAP ? 0 : first; i < end; i++) {
        first_notes[i] = (uint32_t)survey->notes.count;
        FP_RESERVE(survey->notes, survey->notes.count + segments[i].pattern->turn_count);
        survey->notes.count += segments[i].pattern->turn_count;
        survey_segment(surveyor, &segments[i]);
    }
    if (surveyor->locks)
        fp_locks_end_block(surveyor->locks, block);
}

void fp_survey_scene(struct fp_survey *survey, const struct fp_scene *scene)
{
    *survey = (struct fp_survey){.scene = scene};
    if (!(scene->contents & FP_HAS_STRONG))
        return;
    survey->first_notes = fp_arena_take(&survey->arena, scene->blocks.count, sizeof(uint32_t *));
    /* Not zeroed: `known` says which threads are valid. */
    struct surveyor *surveyor = fp_resize(NULL, 1, sizeof *surveyor);
    surveyor->survey = survey;
    surveyor->scene = scene;
    surveyor->locks = scene->contents & FP_HAS_SWAP ? fp_locks_new(survey) : NULL;
    for (surveyor->block = 0; surveyor->block < scene->blocks.count; surveyor->block++)
        survey_block(surveyor);
    fp_locks_free(surveyor->locks);
    free(surveyor);
}

void fp_survey_free(struct fp_survey *survey)
{
    free(survey->cells.at);
    free(survey->notes.at);
    free(survey->lane_cells.at);
    free(survey->sections.at);
    fp_map_free(&survey->cell_numbers);
    fp_map_free(&survey->locking_sites);
    fp_arena_free(&survey->arena);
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
