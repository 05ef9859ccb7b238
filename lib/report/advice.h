/* Chooses advice from a report's evidence. */
#ifndef FP_LIB_REPORT_ADVICE_H
#define FP_LIB_REPORT_ADVICE_H
#include "lib/text/json.h"

/* Adds to the report's "findings" and "kept", from its folded "evidence", "kernels" and "traces". */
void fp_advise(cJSON *report);

#endif
