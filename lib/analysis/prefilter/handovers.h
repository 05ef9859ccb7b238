/* A sieve for launches whose blocks hand data to one another through flags, as queues, scans and grid barriers do.
 *
 * It follows a part of the model's order: barriers of whole blocks, and releases and acquires of the device's scope,
 * by one thread or by lanes that act together. That takes a few graph nodes for each hand-over, and one entry for each
 * tile of data, where the exact check keeps something for each lane and word. It may miss order, and never adds any. */
#ifndef FP_LIB_ANALYSIS_PREFILTER_HANDOVERS_H
#define FP_LIB_ANALYSIS_PREFILTER_HANDOVERS_H
#include "lib/analysis/prefilter/suspects.h"

/* Whether the launch has such flags, and no lock: order that comes from winning a lock may itself be a finding. */
bool fp_may_hand_over(const struct fp_loaded_launch *launch);
/* Adds to `suspects` the words with a conflict between barriers of one block, and to `candidates` those with any other
 * conflict that it cannot order. */
void fp_follow_handovers(struct fp_launch_source *source, const struct fp_risks *risks, struct fp_wordset *suspects,
                         struct fp_wordset *candidates);

#endif
