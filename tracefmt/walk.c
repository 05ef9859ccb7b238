#include "tracefmt/walk.h"

#include "lib/support/sort.h"

/* How far the walk has come in one block. */
struct progress {
    size_t segment, end; /* its first unfinished segment, and the end of its segments */
    size_t turns_left;
    uint32_t *next_step; /* for each warp, in that segment: the first step not yet visited. NULL before any is. */
};

struct walk {
    const struct fp_segment *const *segments;
    fp_visit *visit;
    void *context;
    FP_VEC(uint32_t *) spare_rows;
    struct fp_arena arena;
};

static uint32_t *start_segment(struct walk *walk, const struct fp_pattern *pattern)
{
    uint32_t *next_step = walk->spare_rows.count ? walk->spare_rows.at[--walk->spare_rows.count]
                                                 : fp_arena_take(&walk->arena, FP_MAX_WARPS, sizeof *next_step);
    for (uint32_t i = pattern->step_count; i--;)
        next_step[pattern->steps[i].warp] = i;
    return next_step;
}

static void finish_segment(struct walk *walk, struct progress *block)
{
    const struct fp_pattern *pattern = walk->segments[block->segment]->pattern;
    if (!block->next_step) {
        if (pattern->step_count)
            walk->visit(walk->context, block->segment, 0, pattern->step_count);
        block->segment++;
        return;
    }
    for (uint32_t end = 0; end < pattern->step_count;) {
        unsigned warp = pattern->steps[end].warp;
        uint32_t first = block->next_step[warp];
        for (end = first; end < pattern->step_count && pattern->steps[end].warp == warp;)
            end++;
        if (first < end)
            walk->visit(walk->context, block->segment, first, end);
    }
    FP_PUSH(walk->spare_rows) = block->next_step;
    block->next_step = NULL;
    block->segment++;
}

static void take_turn(struct walk *walk, struct progress *block, size_t segment, uint32_t step)
{
    while (block->segment < segment)
        finish_segment(walk, block);
    /* Sequence numbers that contradict a block's or a warp's own order give way to it. */
    if (block->segment > segment)
        return;
    const struct fp_pattern *pattern = walk->segments[segment]->pattern;
    if (!block->next_step)
        block->next_step = start_segment(walk, pattern);
    uint32_t *next = &block->next_step[pattern->steps[step].warp];
    if (*next <= step) {
        walk->visit(walk->context, segment, *next, step + 1);
        *next = step + 1;
    }
}

static void finish_block(struct walk *walk, struct progress *block)
{
    while (block->segment < block->end)
        finish_segment(walk, block);
}

/* A turn's value is its segment's index, above its number in the pattern. */
enum { TURN_BITS = 16, AHEAD = 6 };

/* Turns jump between blocks, so what a visitor will read of them is fetched ahead, each pointer before its target. */
static void prefetch(const struct fp_segment *const *segments, const struct fp_keyed *turn)
{
    const struct fp_keyed *near = turn + AHEAD, *middle = near + AHEAD, *far = middle + AHEAD;
    __builtin_prefetch(segments[far->value >> TURN_BITS]);
    const struct fp_segment *segment = segments[middle->value >> TURN_BITS];
    __builtin_prefetch(&segment->turns[(uint16_t)middle->value]);
    __builtin_prefetch(&segment->pattern->turn_steps[(uint16_t)middle->value]);
    segment = segments[near->value >> TURN_BITS];
    __builtin_prefetch(segment->turns[(uint16_t)near->value].values);
    __builtin_prefetch(&segment->pattern->steps[segment->pattern->turn_steps[(uint16_t)near->value]]);
}

void fp_walk(const struct fp_segment *const *segments, size_t count, fp_visit *visit, void *context)
{
    struct walk walk = {.segments = segments, .visit = visit, .context = context};
    size_t turn_count = 0;
    for (size_t i = 0; i < count; i++)
        turn_count += segments[i]->pattern->turn_count;
    struct fp_keyed *turns = fp_resize(NULL, turn_count, sizeof *turns), *turn = turns;
    struct progress **block_of = fp_resize(NULL, count, sizeof(struct progress *));

    for (size_t first = 0, end; first < count; first = end) {
        struct progress block = {.segment = first};
        for (end = first; end < count && segments[end]->block == segments[first]->block &&
                          segments[end]->launch == segments[first]->launch;
             end++) {
            const struct fp_pattern *pattern = segments[end]->pattern;
            for (uint32_t i = 0; i < pattern->turn_count; i++)
                *turn++ = (struct fp_keyed){segments[end]->turns[i].sequence, end << TURN_BITS | i};
            block.turns_left += pattern->turn_count;
        }
        block.end = end;
        if (!block.turns_left) {
            finish_block(&walk, &block);
            continue;
        }
        struct progress *kept = fp_arena_copy(&walk.arena, &block, sizeof block);
        for (size_t i = first; i < end; i++)
            block_of[i] = kept;
    }

    fp_sort_keyed(turns, turn_count);
    for (turn = turns; turn < turns + turn_count; turn++) {
        if (turns + turn_count - turn > 3L * AHEAD)
            prefetch(segments, turn);
        size_t segment = turn->value >> TURN_BITS;
        struct progress *block = block_of[segment];
        take_turn(&walk, block, segment, segments[segment]->pattern->turn_steps[(uint16_t)turn->value]);
        if (--block->turns_left == 0)
            finish_block(&walk, block);
    }
    free(turns);
    free(block_of);
    free(walk.spare_rows.at);
    fp_arena_free(&walk.arena);
}
