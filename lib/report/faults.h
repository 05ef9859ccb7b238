/* Says in words what a fault is and how to fix it. */
#ifndef FP_LIB_REPORT_FAULTS_H
#define FP_LIB_REPORT_FAULTS_H
#include "lib/report/finding.h"

/* Sets `message` and `fix`. `fault` is the finding's example, and `launch` the one that made it. */
void fp_word_fault(struct fp_store *store, struct fp_finding *finding, const struct fp_fault *fault,
                   const struct fp_launch *launch);

#endif
