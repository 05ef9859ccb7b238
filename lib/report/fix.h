/* Says in words what a race is and how to fix it. */
#ifndef FP_LIB_REPORT_FIX_H
#define FP_LIB_REPORT_FIX_H
#include "lib/report/finding.h"

/* Sets `message` and `fix` from the finding's other members. */
void fp_word_race(struct fp_store *store, struct fp_finding *race);

#endif
