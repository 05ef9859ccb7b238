/* The statistics that belong to an instruction, and so add up over any set of them. All zeros is an empty tally. */
#ifndef FP_LIB_STATS_TALLY_H
#define FP_LIB_STATS_TALLY_H
#include "lib/support/memory.h"
#include "tracefmt/record.h"
#include "tracefmt/site.h"

enum { FP_BUCKETS = 41 };

/* Bucket 0 counts zeros, and bucket N the values from 2^(N-1) to 2^N - 1. */
struct fp_histogram {
    uint64_t buckets[FP_BUCKETS];
};

static inline void fp_histogram_count(struct fp_histogram *histogram, uint64_t value, uint64_t times)
{
    histogram->buckets[value ? FP_MIN(64 - __builtin_clzll(value), FP_BUCKETS - 1) : 0] += times;
}

/* Adds one array to another. */
void fp_add_counts(uint64_t *restrict to, const uint64_t *restrict from, size_t count);
void fp_histogram_add(struct fp_histogram *to, const struct fp_histogram *from);
/* The number of buckets up to the last that is not empty. */
unsigned fp_histogram_length(const struct fp_histogram *histogram);

struct fp_op_count {
    uint8_t op, space, scope;
    uint64_t instructions, lanes, bytes;
};

struct fp_tally {
    FP_VEC(struct fp_op_count) operations; /* ascending by op, space and scope */
    uint64_t global_requests, sectors, shared_requests, bank_conflicts;
    uint64_t address_sum;
    uint64_t first_uses; /* of a cache line by a block: they have no reuse distance */
    struct fp_histogram reuse, epoch_length, polls;
};

/* The row for that kind of instruction, valid until the next call. */
struct fp_op_count *fp_tally_operation(struct fp_tally *tally, enum fp_op op, enum fp_space space, enum fp_scope scope);
void fp_tally_add(struct fp_tally *to, const struct fp_tally *from);

#endif
