/* The records of one launch, in memory, in the form in which they are stored.
 *
 * A block's records are cut into segments, at each barrier of the whole block and wherever else the writer chose.
 * What a segment did is a pattern, which the many segments that did the same share: its steps, warp by warp, with
 * global addresses relative to bases that the segment supplies. Steps whose order between warps matters are turns;
 * for each of them the segment supplies a sequence number and the values. */
#ifndef FP_TRACEFMT_RUN_H
#define FP_TRACEFMT_RUN_H
#include "tracefmt/record.h"
#include "tracefmt/trace.h"

/* A record, less what its segment supplies. */
struct fp_step {
    uint64_t address; /* with list, stride, width and shift: an operand. Use fp_step_address. */
    const uint8_t *list;
    int32_t stride;
    uint32_t site, mask;
    uint32_t slot;   /* of a global address: which of the segment's bases it is relative to */
    uint32_t values; /* of a turn: its number in the pattern. Otherwise where its values are in `encoded`. */
    uint8_t width, shift;
    uint8_t warp;
    unsigned space : 2, agree : 2; /* enum fp_space, enum fp_agree */
    bool turn : 1, has_values : 1;
    bool has_result : 1; /* tells the second record of an `atomic` from the first */
} __attribute__((packed, aligned(8)));

struct fp_pattern {
    const struct fp_step *steps; /* ascending by warp, and each warp's in its own order */
    const uint32_t *slot_sites;  /* the site of each base */
    const uint32_t *turn_steps;  /* the step of each turn */
    uint32_t step_count, slot_count, turn_count;
    uint32_t index; /* in its run's `patterns` */
    uint64_t uses;  /* by segments */
    const uint8_t *encoded;
    size_t encoded_size;
    uint64_t hash;
};

struct fp_turn {
    uint64_t sequence; /* ascends with the order of execution over the whole trace */
    const uint8_t *values;
};

struct fp_segment {
    const struct fp_pattern *pattern;
    const uint64_t *bases;
    const struct fp_turn *turns;
    uint32_t block; /* index in its run's `blocks` */
    uint32_t launch;
    /* How many records the block has in earlier segments. Adding a step's index gives the record's position, which
     * names it within its block. */
    uint64_t position;
    bool ends_phase; /* some thread passed a barrier of the whole block right after it */
};

struct fp_block {
    uint64_t index; /* linear, x fastest */
    const struct fp_segment *segments;
    size_t segment_count;
};

struct fp_run {
    const struct fp_trace *trace;
    const struct fp_launch *launch;
    uint32_t index;              /* of the launch */
    struct fp_block *blocks;     /* those with records, ascending */
    struct fp_segment *segments; /* by block, then in order */
    struct fp_pattern **patterns;
    size_t block_count, segment_count, pattern_count;
    struct fp_arena *arenas;
    size_t arena_count;
    bool borrows_segments; /* from another run */
};

/* Decodes a launch, on the worker threads, and checks every record against its site and its launch. On success the
 * caller ends *run with fp_run_free. */
bool fp_run_load(const struct fp_trace *trace, uint32_t launch, struct fp_run *run, struct fp_error *err);

/* Some of a launch's records: see pieces.h. */
struct fp_selection {
    const struct fp_part *const *parts; /* in the order of the file */
    size_t part_count;
    const struct fp_block_range *ranges; /* ascending; NULL for all blocks */
    size_t range_count;
};

bool fp_selects_blocks(const struct fp_selection *selection, struct fp_block_range blocks);
bool fp_run_load_selection(const struct fp_trace *trace, uint32_t launch, const struct fp_selection *selection,
                           struct fp_run *run, struct fp_error *err);
void fp_run_free(struct fp_run *run);
/* NULL if the block has no records. */
const struct fp_block *fp_run_block(const struct fp_run *run, uint64_t index);

static inline struct fp_operand fp_step_address(const struct fp_segment *segment, const struct fp_step *step)
{
    uint64_t base = step->space == FP_SPACE_GLOBAL ? segment->bases[step->slot] : 0;
    return (struct fp_operand){base + step->address, step->list,  step->stride,
                               step->width,          step->shift, step->space != FP_SPACE_NONE};
}

void fp_step_values(const struct fp_segment *segment, const struct fp_step *step, struct fp_values *values);
/* The whole record. It borrows from the run. */
void fp_step_record(const struct fp_run *run, const struct fp_segment *segment, const struct fp_step *step,
                    struct fp_record *record);

#endif
