/* Says in words what a race is and how to fix it. */
#ifndef FP_LIB_REPORT_FIX_H
#define FP_LIB_REPORT_FIX_H
#include "lib/text/json.h"

/* Sets "message" and "fix" from the finding's other members. */
void fp_word_race(cJSON *race);

/* Its accesses in the order in which to tell of them. Either may be NULL in a report that was edited. */
void fp_race_sides(const cJSON *race, const cJSON *sides[2]);
/* Such as "write" or "atomic". */
const char *fp_access_noun(const cJSON *access);

#endif
