/* Puts a race in words: what it is, and either its checked cure or the order that is missing. */
#ifndef FP_LIB_REPORT_FIX_H
#define FP_LIB_REPORT_FIX_H
#include "lib/report/finding.h"

/* What the words need to know that a finding does not hold. */
struct fp_race_setting {
    bool searched;          /* for a cure */
    bool different_threads; /* no thread runs both lines */
    bool in_graph;          /* both sides are nodes of a graph */
    bool staged_copy;       /* see struct fp_copy */
};

/* Sets `message` and `fix`. */
void fp_word_race(struct fp_store *store, struct fp_finding *race, const struct fp_race_setting *setting);

#endif
