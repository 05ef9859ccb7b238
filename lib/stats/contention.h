/* How often each address was the target of an atomic or another strong access. All zeros is empty. */
#ifndef FP_LIB_STATS_CONTENTION_H
#define FP_LIB_STATS_CONTENTION_H
#include "lib/support/map.h"
#include "tracefmt/record.h"

struct fp_contended {
    uint64_t address, accesses, blocks;
    uint64_t last_block; /* these two tell whether an access is by a new block or another thread */
    uint32_t site;       /* the first defined of those that accessed it */
    uint16_t last_thread;
    uint8_t space;
    bool several_threads;
};

struct fp_contention {
    FP_VEC(struct fp_contended) targets;
    struct fp_map positions;
};

/* The accesses of one block must come together. */
void fp_contention_count(struct fp_contention *contention, const struct fp_record *record);
/* For parts of one launch, which have different blocks. */
void fp_contention_join(struct fp_contention *to, const struct fp_contention *from);
/* For whole launches: it leaves out addresses that only one thread used. */
void fp_contention_add(struct fp_contention *to, const struct fp_contention *from);
/* Fills `top` with up to `most` targets of several threads, the busiest first, and returns how many. */
size_t fp_contention_top(const struct fp_contention *contention, const struct fp_contended **top, size_t most);
void fp_contention_free(struct fp_contention *contention);

#endif
