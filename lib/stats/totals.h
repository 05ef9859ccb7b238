/* All statistics of some blocks of a launch, or of a set of launches. All zeros is empty. */
#ifndef FP_LIB_STATS_TOTALS_H
#define FP_LIB_STATS_TOTALS_H
#include "lib/stats/contention.h"
#include "lib/stats/footprint.h"
#include "lib/stats/tally.h"

struct fp_totals {
    uint64_t launches, blocks, warps, copies, copied_bytes;
    struct fp_tally tally;
    uint64_t epochs, fewest_epochs, most_epochs; /* the last two of one warp */
    struct fp_histogram warp_epochs;
    struct fp_footprint footprint;
    /* Words are private or shared within one launch, so these are sums over launches. */
    uint64_t private_words, read_only_words, shared_words;
    struct fp_contention contention;
    struct fp_footprint_size size;
    struct fp_most_contended contended;
    FP_VEC(uint64_t) bank_accesses; /* empty until there is one */
    uint64_t row_activations;
    struct fp_interner counter_names;
    FP_VEC(uint64_t) counters;
};

void fp_totals_count_warp(struct fp_totals *totals, uint64_t epochs);
void fp_totals_count(struct fp_totals *totals, const char *counter, uint64_t value);
/* Adds other blocks of the same launch, or other launches. The second leaves `from` empty, but not freed. */
void fp_totals_add(struct fp_totals *to, const struct fp_totals *from);
void fp_totals_take(struct fp_totals *to, struct fp_totals *from);
/* The same, but for the footprint and the contention, which are large. */
void fp_totals_add_numbers(struct fp_totals *to, const struct fp_totals *from);
/* Sets `size` and `contended`. */
void fp_totals_summarize(struct fp_totals *totals);
/* Leaves it empty. */
void fp_totals_free(struct fp_totals *totals);

#endif
