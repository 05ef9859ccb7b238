/* How each of a report's lists is folded and sorted. */
#ifndef FP_LIB_REPORT_SECTIONS_H
#define FP_LIB_REPORT_SECTIONS_H
#include "lib/text/json.h"

void fp_fold_races(cJSON *races);
void fp_fold_unchecked(cJSON *unchecked);
void fp_fold_postmortems(cJSON *postmortems);
void fp_fold_kernels(cJSON *kernels);
/* A trace that has all of its shards stops being sharded. */
void fp_fold_traces(cJSON *traces);
void fp_fold_evidence(cJSON *lines, cJSON *needs);

/* Orders anything with a site, or two accesses, by file and line. */
char *fp_place_key(const cJSON *item);

#endif
