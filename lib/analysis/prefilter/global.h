/* Finds the candidates in global memory, with sieves that are each finer and dearer than the last: sites' hulls
 * (risks.h), then either bitmaps (suspects.h) or the order that flags give (handovers.h), then owners (sharers.h). */
#ifndef FP_LIB_ANALYSIS_PREFILTER_GLOBAL_H
#define FP_LIB_ANALYSIS_PREFILTER_GLOBAL_H
#include "lib/analysis/prefilter/suspects.h"

struct fp_candidates {
    struct fp_risks risks;
    struct fp_wordset words;
    fp_block_ranges blocks; /* they hold each block that touches one, unless `by_flags` */
    bool by_flags;          /* words that only flags keep in order were cleared too */
};

/* Whether fp_find_candidates, if it may, would follow flags and have no use for marks. */
bool fp_prefers_flags(const struct fp_loaded_launch *launch, const struct fp_risks *risks);

enum fp_sieve_order { FP_BY_BARRIERS, FP_BY_BARRIERS_AND_FLAGS };

/* `known` may be NULL. So may `marks`: they are those of every block, made for a guess at the risks, and save a pass if
 * the guess was right. This ends them. */
struct fp_candidates fp_find_candidates(struct fp_launch_source *source, const struct fp_known_errors *known,
                                        enum fp_sieve_order order, struct fp_marks *marks);
void fp_candidates_free(struct fp_candidates *candidates);

/* The candidates as the exact check of a loaded launch looks them up. */
struct fp_global_prefilter {
    struct fp_wordset candidates;
    bool *risky_patterns; /* false: no step of the pattern touches a candidate word */
    uint8_t *risky_sites; /* likewise, for each of the launch's `global_sites` */
    bool every_word;      /* that those sites touch counts as a candidate */
};

/* Takes over the candidates' words. */
void fp_global_prefilter_init(struct fp_global_prefilter *prefilter, const struct fp_loaded_launch *loaded,
                              struct fp_candidates *candidates);
void fp_global_prefilter_free(struct fp_global_prefilter *prefilter);

#endif
