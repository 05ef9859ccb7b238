/* Chooses advice from a report's evidence. */
#ifndef FP_LIB_REPORT_ADVICE_H
#define FP_LIB_REPORT_ADVICE_H
#include "lib/report/report.h"

/* Adds to the report's `findings` and `kept`, from its folded `lines`, `needs`, `kernels` and `traces`. */
void fp_advise(struct fp_report *report);

#endif
