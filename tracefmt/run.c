#include "tracefmt/run.h"

#include "lib/support/map.h"
#include "lib/support/parallel.h"
#include "lib/support/search.h"
#include "lib/support/sort.h"
#include "tracefmt/operand_codec.h"
#include "tracefmt/part_decoder.h"

#include <stdatomic.h>

struct loading {
    struct fp_run *run;
    struct fp_decoded_part *parts;
    size_t part_count;
    atomic_bool failed;
};

static void decode_part(void *context, size_t index, unsigned worker)
{
    struct loading *loading = context;
    struct fp_error ignored;
    struct fp_decoded_part *part = &loading->parts[index];
    /* A private copy, because neighbouring arenas share a cache line. */
    struct fp_arena arena = loading->run->arenas[worker];
    if (loading->failed || !fp_part_decode(loading->run, part, &arena, &ignored)) {
        part->patterns = NULL;
        loading->failed = true;
    }
    loading->run->arenas[worker] = arena;
}

/* Finds the first part that fails, whichever the threads came to first. */
static bool explain_failure(const struct loading *loading, struct fp_error *err)
{
    for (size_t i = 0; i < loading->part_count; i++)
        if (!loading->parts[i].patterns && !fp_part_decode(loading->run, &loading->parts[i], loading->run->arenas, err))
            return false;
    return true;
}

static bool same_pattern(const struct fp_pattern *a, const struct fp_pattern *b)
{
    return a->encoded_size == b->encoded_size && memcmp(a->encoded, b->encoded, a->encoded_size) == 0;
}

/* Numbers the patterns; a copy from another part gets the number of the first. */
static void unite_patterns(const struct loading *loading)
{
    struct fp_run *run = loading->run;
    struct fp_map by_hash = {0};
    size_t most = 0;
    for (size_t i = 0; i < loading->part_count; i++)
        most += loading->parts[i].pattern_count;
    run->patterns = fp_arena_take(run->arenas, most, sizeof(struct fp_pattern *));
    for (const struct fp_decoded_part *part = loading->parts; part < loading->parts + loading->part_count; part++)
        for (struct fp_pattern *pattern = part->patterns; pattern < part->patterns + part->pattern_count; pattern++) {
            if (!pattern->uses)
                continue;
            uint32_t none = 0, *known = loading->part_count > 1 ? fp_map_slot(&by_hash, pattern->hash, 0) : &none;
            if (*known && same_pattern(run->patterns[*known - 1], pattern)) {
                pattern->index = *known - 1;
                run->patterns[pattern->index]->uses += pattern->uses;
            } else {
                pattern->index = (uint32_t)run->pattern_count;
                run->patterns[run->pattern_count++] = pattern;
                *known = pattern->index + 1;
            }
        }
    fp_map_free(&by_hash);
}

static void sort_segments(struct fp_run *run)
{
    struct fp_keyed *order = fp_resize(NULL, run->segment_count, sizeof *order);
    for (size_t i = 0; i < run->segment_count; i++)
        order[i] = (struct fp_keyed){run->segments[i].position, i};
    fp_sort_keyed(order, run->segment_count);
    struct fp_segment *sorted = fp_resize(NULL, run->segment_count, sizeof *sorted);
    for (size_t i = 0; i < run->segment_count; i++)
        sorted[i] = run->segments[order[i].value];
    free(run->segments);
    free(order);
    run->segments = sorted;
}

static void gather_blocks(struct fp_run *run)
{
    size_t changes = 1;
    bool sorted = true;
    for (size_t i = 1; i < run->segment_count; i++) {
        changes += run->segments[i - 1].position != run->segments[i].position;
        sorted &= run->segments[i - 1].position <= run->segments[i].position;
    }
    if (!sorted)
        sort_segments(run);
    run->blocks = fp_arena_take(run->arenas, changes, sizeof *run->blocks);
    struct fp_block *block = NULL;
    uint64_t position = 0;
    for (struct fp_segment *segment = run->segments; segment < run->segments + run->segment_count; segment++) {
        if (!block || block->index != segment->position) {
            block = &run->blocks[run->block_count++];
            *block = (struct fp_block){.index = segment->position, .segments = segment};
            position = 0;
        }
        block->segment_count++;
        segment->block = (uint32_t)(run->block_count - 1);
        segment->pattern = run->patterns[segment->pattern->index];
        segment->position = position;
        position += segment->pattern->step_count;
    }
}

bool fp_selects_blocks(const struct fp_selection *selection, struct fp_block_range blocks)
{
    size_t i;
    FP_LOWER_BOUND(i, selection->range_count, selection->ranges[i].last < blocks.first);
    return !selection->ranges || (i < selection->range_count && selection->ranges[i].first <= blocks.last);
}

/* A segment's `position` is still its block's index. */
static void drop_other_blocks(struct fp_run *run, const struct fp_selection *selection)
{
    size_t kept = 0;
    for (const struct fp_segment *segment = run->segments; segment < run->segments + run->segment_count; segment++) {
        if (fp_selects_blocks(selection, (struct fp_block_range){segment->position, segment->position}))
            run->segments[kept++] = *segment;
        else
            ((struct fp_pattern *)segment->pattern)->uses--;
    }
    run->segment_count = kept;
}

bool fp_run_load_selection(const struct fp_trace *trace, uint32_t launch, const struct fp_selection *selection,
                           struct fp_run *run, struct fp_error *err)
{
    *run = (struct fp_run){
        .trace = trace, .launch = trace->launches.at[launch].launch, .index = launch, .arena_count = fp_workers()};
    FP_NEW(run->arenas, run->arena_count);
    for (size_t i = 0; i < selection->part_count; i++)
        run->segment_count += selection->parts[i]->segments;
    run->segments = fp_resize(NULL, run->segment_count, sizeof *run->segments);

    struct loading loading = {.run = run, .part_count = selection->part_count};
    loading.parts = fp_arena_take(run->arenas, loading.part_count, sizeof *loading.parts);
    struct fp_segment *room = run->segments;
    for (size_t i = 0; i < loading.part_count; room += selection->parts[i++]->segments)
        loading.parts[i] = (struct fp_decoded_part){.part = selection->parts[i], .segments = room};
    fp_parallel(loading.part_count, decode_part, &loading);
    if (loading.failed && !explain_failure(&loading, err)) {
        fp_run_free(run);
        return false;
    }
    if (selection->ranges)
        drop_other_blocks(run, selection);
    unite_patterns(&loading);
    gather_blocks(run);
    return true;
}

bool fp_run_load(const struct fp_trace *trace, uint32_t launch, struct fp_run *run, struct fp_error *err)
{
    const struct fp_launch_entry *entry = &trace->launches.at[launch];
    const struct fp_part **parts = fp_resize(NULL, entry->part_count, sizeof(const struct fp_part *));
    struct fp_selection selection = {.parts = parts};
    for (const struct fp_part *part = entry->parts; part; part = part->next)
        parts[selection.part_count++] = part;
    bool ok = fp_run_load_selection(trace, launch, &selection, run, err);
    free(parts);
    return ok;
}

void fp_run_free(struct fp_run *run)
{
    for (size_t i = 0; i < run->arena_count; i++)
        fp_arena_free(&run->arenas[i]);
    free(run->arenas);
    if (!run->borrows_segments)
        free(run->segments);
    *run = (struct fp_run){0};
}

static int compare_block(const void *index, const void *block)
{
    return FP_COMPARE(*(const uint64_t *)index, ((const struct fp_block *)block)->index);
}

const struct fp_block *fp_run_block(const struct fp_run *run, uint64_t index)
{
    return bsearch(&index, run->blocks, run->block_count, sizeof *run->blocks, compare_block);
}

void fp_step_values(const struct fp_segment *segment, const struct fp_step *step, struct fp_values *values)
{
    if (!step->has_values) {
        *values = (struct fp_values){0};
        return;
    }
    /* Loading checked these bytes, so the end only has to lie past the longest that they can be. */
    enum { LONGEST = 1 + 3 * (1 + 32 * 8 + 10) };
    const uint8_t *bytes = step->turn ? segment->turns[step->values].values : segment->pattern->encoded + step->values;
    struct fp_cursor in = {.at = bytes, .end = bytes + LONGEST};
    fp_get_values(&in, step->mask, values);
}

void fp_step_record(const struct fp_run *run, const struct fp_segment *segment, const struct fp_step *step,
                    struct fp_record *record)
{
    *record = (struct fp_record){.launch = run->index,
                                 .site = step->site,
                                 .block = run->blocks[segment->block].index,
                                 .mask = step->mask,
                                 .warp = step->warp,
                                 .space = step->space,
                                 .agree = step->agree,
                                 .address = fp_step_address(segment, step)};
    fp_step_values(segment, step, &record->values);
}
