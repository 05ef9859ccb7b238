/* Sorts records, as they come, into each block's segments, and finds the patterns that those share. Internal to
 * tracefmt. One thread at a time. */
#ifndef FP_TRACEFMT_PACKER_H
#define FP_TRACEFMT_PACKER_H
#include "lib/support/map.h"
#include "tracefmt/bytes.h"
#include "tracefmt/record.h"
#include "tracefmt/writer.h"

struct fp_packed_segment {
    uint64_t block;
    size_t bases, turns; /* where they start in the batch */
    uint32_t launch, pattern, turns_size;
    bool ends_phase;
    uint64_t first_turn, last_turn;
};

struct fp_packed_pattern {
    uint32_t steps, slots, turns;
    uint32_t list_bytes; /* in its lists of addresses */
};

/* Finished segments that wait for the next chunk. */
struct fp_batch {
    FP_VEC(struct fp_packed_segment) segments;
    struct fp_interner encoded; /* the patterns' bytes */
    FP_VEC(struct fp_packed_pattern) patterns;
    FP_VEC(uint64_t) bases;
    fp_bytes turns;
};

struct fp_packer;

struct fp_packer *fp_packer_new(void);
void fp_packer_free(struct fp_packer *packer);

/* The record is valid; `op` and `traits` are its site's, and `threads` the size of its block. */
void fp_packer_add(struct fp_packer *packer, const struct fp_record *record, enum fp_op op, unsigned traits,
                   unsigned threads, uint64_t sequence);
/* The site suits it. Returns false unless its block is open and has those lanes, and it only adds to a segment. */
bool fp_packer_try_access(struct fp_packer *packer, const struct fp_strided_access *access);
void fp_packer_end_launch(struct fp_packer *packer, uint32_t launch);
bool fp_packer_has_open_blocks(const struct fp_packer *packer);
bool fp_packer_full(const struct fp_packer *packer);

/* Ends the open segments that must go into this chunk, and lends the batch until fp_packer_clear. */
const struct fp_batch *fp_packer_cut(struct fp_packer *packer, enum fp_flush what);
void fp_packer_clear(struct fp_packer *packer);

#endif
