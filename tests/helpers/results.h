/* Compares the results of two analyses. */
#ifndef FP_TESTS_HELPERS_RESULTS_H
#define FP_TESTS_HELPERS_RESULTS_H
#include "lib/analysis/result.h"

static inline bool same_races(const struct fp_result *a, const struct fp_result *b)
{
    bool same = a->races.count == b->races.count && a->records == b->records;
    for (size_t i = 0; same && i < a->races.count; i++)
        same = fp_race_compare(&a->races.at[i], &b->races.at[i]) == 0 && a->races.at[i].count == b->races.at[i].count;
    return same;
}

#endif
