/* Pieces of a report in words. Each result is raw text, for the caller to free. */
#ifndef FP_LIB_RENDER_PHRASES_H
#define FP_LIB_RENDER_PHRASES_H
#include "lib/report/report.h"

#include <inttypes.h>

/* For printf: FP_COUNTED, then FP_OF(3, "warp"). */
#define FP_COUNTED "%" PRIu64 " %s"
#define FP_OF(count, noun) (uint64_t)(count), (count) == 1 ? noun : noun "s"
#define FP_OF_LAUNCHES(count) (uint64_t)(count), (count) == 1 ? "launch" : "launches"
/* For printf: "(1,0,0)" */
#define FP_XYZ "(%" PRIu32 ",%" PRIu32 ",%" PRIu32 ")"
#define FP_OF_XYZ(xyz) (xyz)[0], (xyz)[1], (xyz)[2]

/* "write by block (1,0,0) thread (0,0,0)" and so on. */
char *fp_phrase_access(const struct fp_execution *access);
char *fp_phrase_target(const struct fp_target *target);
/* Past a few, only their number is given. */
char *fp_phrase_list(const struct fp_strings *names);
/* Kernels by their short names: no parameters, and template arguments only if they are few. */
char *fp_phrase_kernel(const char *name);
char *fp_phrase_kernels(const struct fp_strings *names);
char *fp_phrase_kinds(fp_term_set kinds);
char *fp_phrase_syncs(const fp_nearby_syncs *syncs);
char *fp_phrase_unchecked(const struct fp_unchecked *entry);
/* NULL unless the rule needs the user's attention. *level is then a few words that say why. */
char *fp_phrase_suppression(const struct fp_suppression *suppression, const char **level);
/* What was found, and what was checked. */
char *fp_phrase_findings(const struct fp_report *report);
char *fp_phrase_coverage(const struct fp_report *report);
/* NULL unless some trace was emulated. */
char *fp_phrase_emulation(const struct fp_report *report);

#endif
