/* A launch's risky global accesses as ranges of bytes, each with what is known of its order, and the search for
 * conflicts among them that this order does not settle. Internal to handovers.c. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_ACCESS_LOG_H
#define FP_LIB_ANALYSIS_PREFILTER_ACCESS_LOG_H
#include "lib/analysis/base/graph.h"
#include "lib/analysis/base/wordset.h"
#include "lib/support/sort.h"

/* Accesses by one block that have the same order to those of all other blocks. */
struct fp_logged_epoch {
    uint32_t block, phase; /* the second counts the barriers that the whole block has passed */
    fp_node clock;         /* what they follow */
    fp_node released;      /* whatever this reaches follows them; 0 if they were never released */
};

enum { FP_LOG_BUCKETS = 256 };

/* Set `bucket_count`, and zero the rest. */
struct fp_access_log {
    struct fp_graph graph;
    FP_VEC(struct fp_logged_epoch) epochs; /* none precedes an earlier one */
    /* Each holds some of the address space, so that it can be sorted by itself. */
    FP_VEC(struct fp_keyed) buckets[FP_LOG_BUCKETS];
    unsigned bucket_count; /* a power of two */
};

/* `risk` is a mask of enum fp_risk. */
void fp_log_access(struct fp_access_log *log, struct fp_range bytes, uint32_t epoch, unsigned risk);
/* Adds to `suspects` the words with a conflict within one phase of one block, which this order says nothing about, and
 * to `candidates` those with any other conflict that is not ordered. Ends the log. */
void fp_sweep_log(struct fp_access_log *log, struct fp_wordset *suspects, struct fp_wordset *candidates);

#endif
