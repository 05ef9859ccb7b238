/* How often each address was the target of an atomic or another strong access.
 *
 * A kernel may have hundreds of millions of such addresses. They are kept as a log of counts, each for some words of a
 * cache line, which is sorted and summed whenever it has doubled. */
#ifndef FP_LIB_STATS_CONTENTION_H
#define FP_LIB_STATS_CONTENTION_H
#include "lib/support/map.h"
#include "tracefmt/record.h"

struct fp_contended {
    uint64_t address, accesses, blocks;
    uint32_t site; /* the first defined of those that accessed it */
    uint8_t space;
};

enum { FP_MOST_CONTENDED = 10 };

/* The busiest first. */
struct fp_most_contended {
    struct fp_contended at[FP_MOST_CONTENDED];
    size_t count;
};

/* All zeros is empty, for this and the next. */
struct fp_contention {
    struct fp_count_log *logs; /* each for some of the lines, so that one fits in the cache */
};

/* The counts of the block being measured. */
struct fp_block_contention {
    FP_VEC(struct fp_line_counts) lines;
    struct fp_map numbers;
};

void fp_contention_count(struct fp_block_contention *block, const struct fp_record *record);
/* Leaves `block` ready for the next. */
void fp_contention_end_block(struct fp_contention *contention, struct fp_block_contention *block);
void fp_block_contention_free(struct fp_block_contention *block);

/* Once all of a launch's blocks are in: drops the addresses that only one thread used. */
void fp_contention_end_launch(struct fp_contention *contention);
/* Of other blocks of the launch; or, if both have ended, of other launches. The second leaves `from` empty. */
void fp_contention_add(struct fp_contention *to, const struct fp_contention *from);
void fp_contention_take(struct fp_contention *to, struct fp_contention *from);
struct fp_most_contended fp_contention_top(struct fp_contention *contention);
void fp_contention_free(struct fp_contention *contention);

#endif
