/* Turns batches of segments into a chunk's compressed parts. Internal to tracefmt. */
#ifndef FP_TRACEFMT_PART_ENCODER_H
#define FP_TRACEFMT_PART_ENCODER_H
#include "lib/support/sort.h"
#include "tracefmt/frame.h"
#include "tracefmt/packer.h"

struct fp_encoded_part {
    uint32_t launch, raw_size;
    uint64_t records, first_turn, last_turn, first_block, last_block;
    fp_bytes frame;
    const struct fp_batch *batch;
    const struct fp_keyed *segments; /* each value is an index in the batch */
    size_t segment_count;
};

struct fp_encoded_parts {
    FP_VEC(struct fp_encoded_part) parts;
    struct fp_arena orders;
    enum fp_effort effort; /* the most that a part gets */
};

/* Divides the batch into parts, and borrows it until they are encoded. */
void fp_parts_plan(struct fp_encoded_parts *parts, const struct fp_batch *batch);
/* On the worker threads. */
void fp_parts_encode(struct fp_encoded_parts *parts);
void fp_parts_free(struct fp_encoded_parts *parts);

#endif
