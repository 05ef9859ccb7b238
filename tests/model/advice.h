/* Checks advice by applying it. */
#ifndef FP_TESTS_MODEL_ADVICE_H
#define FP_TESTS_MODEL_ADVICE_H
#include "lib/report/report.h"
#include "tests/model/reference.h"

#include <stdio.h>

/* Whether, with all of the report's advice applied, the execution has no new finding and each of its conflicts keeps
 * its order and its moral strength. `orders` and `verdicts` are those of the execution as it is. `complaints` may be
 * NULL. */
bool advice_is_safe(const struct fp_report *report, const struct execution *execution, struct orders *orders,
                    const struct verdicts *verdicts, FILE *complaints);
bool has_advice(const struct fp_report *report);

#endif
