/* Pieces of a report in words. Each result is raw text, for the caller to free. */
#ifndef FP_LIB_RENDER_PHRASES_H
#define FP_LIB_RENDER_PHRASES_H
#include "lib/text/json.h"

#include <inttypes.h>

/* For printf: FP_COUNTED, then FP_OF(3, "warp"). */
#define FP_COUNTED "%" PRIu64 " %s"
#define FP_OF(count, noun) (uint64_t)(count), (count) == 1 ? noun : noun "s"
#define FP_OF_LAUNCHES(count) (uint64_t)(count), (count) == 1 ? "launch" : "launches"

/* "(1,0,0)" */
char *fp_phrase_coordinates(const cJSON *xyz);
/* "write by block (1,0,0) thread (0,0,0)" and so on. */
char *fp_phrase_access(const cJSON *access);
/* Of a race or a need. */
char *fp_phrase_address(const cJSON *item);
/* An array of strings. Past a few, only their number is given. */
char *fp_phrase_list(const cJSON *names);
/* An access's "before" or "after". */
char *fp_phrase_moments(const cJSON *moments);
char *fp_phrase_unchecked(const cJSON *entry);
/* What was found, and what was checked. */
char *fp_phrase_findings(const cJSON *report);
char *fp_phrase_coverage(const cJSON *report);

#endif
