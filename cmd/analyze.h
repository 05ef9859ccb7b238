/* The work of analyze, for the verbs that end in it. */
#ifndef FP_CMD_ANALYZE_H
#define FP_CMD_ANALYZE_H
#include "cmd/checking.h"
#include "cmd/reporting.h"

/* Checks the traces, in a list that ends in NULL, writes their report and gives its exit status. It comes between
 * cli_reporting_start and cli_reporting_end. */
bool cli_report_on_traces(const struct cli_checking *checking, struct cli_reporting *reporting, char *const *paths,
                          int *status, struct fp_error *err);

#endif
