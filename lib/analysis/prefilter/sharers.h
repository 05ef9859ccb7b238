/* The third sieve: of the suspects, the words that two blocks use, or two threads with no barrier between them. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_SHARERS_H
#define FP_LIB_ANALYSIS_PREFILTER_SHARERS_H
#include "lib/analysis/prefilter/suspects.h"

enum fp_sharers { FP_WITHIN_BLOCKS, FP_BETWEEN_BLOCKS_TOO };

/* Adds those words to `candidates`, and to `blocks` ranges that hold each block which touches a suspect. */
void fp_find_sharers(struct fp_launch_source *source, const struct fp_risks *risks, const struct fp_wordset *suspects,
                     enum fp_sharers wanted, struct fp_wordset *candidates, fp_block_ranges *blocks);

#endif
