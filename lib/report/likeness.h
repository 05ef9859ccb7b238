/* The ways in which two findings, of different reports, can be alike. */
#ifndef FP_LIB_REPORT_LIKENESS_H
#define FP_LIB_REPORT_LIKENESS_H
#include "lib/report/report.h"

/* How much of each file's path counts. */
enum fp_path_detail { FP_WHOLE_PATH, FP_LAST_FOLDER, FP_BASE_NAME, FP_NO_PATH };
enum fp_line_detail { FP_WITHOUT_LINES, FP_WITH_LINES };

/* A hash, never 0, of what kind of finding it is and of the call paths of its accesses, in either order. */
uint64_t fp_hash_location(const struct fp_finding *finding, enum fp_path_detail paths, enum fp_line_detail lines);
/* The same for a race, from its innermost lines alone and their files' base names. */
uint64_t fp_hash_innermost_lines(const struct fp_finding *race);
/* A hash of what the text of all those lines was when recorded, as far as that is known. */
uint64_t fp_hash_source_text(const struct fp_finding *finding);
/* False for a finding that was cut down to its fingerprint, and for one between two calls by the host. */
bool fp_has_location(const struct fp_finding *finding);

enum fp_text_match { FP_TEXT_UNKNOWN, FP_TEXT_SAME, FP_TEXT_DIFFERS };
/* For findings whose paths are alike in length. It is unknown if no line differs, but some line's text is unknown. */
enum fp_text_match fp_compare_source_text(const struct fp_finding *a, const struct fp_finding *b);

/* Template arguments and parameters do not count. True if either has no kernel. */
bool fp_share_kernel(const struct fp_finding *a, const struct fp_finding *b);
/* Whether `finding` was seen in the kernel from which `other` has its example. */
bool fp_runs_example_of(const struct fp_finding *finding, const struct fp_finding *other);
/* Whether the lines that call the two accesses are as far apart in both, as they are after lines are added above. */
bool fp_callers_keep_distance(const struct fp_finding *a, const struct fp_finding *b);
/* For findings whose paths agree only in that detail: whether the files were moved, or are other files. */
bool fp_may_have_moved(const struct fp_finding *old, const struct fp_finding *new, const struct fp_report *new_report,
                       enum fp_path_detail detail);

/* Advice, and a finding that release 0.1 saved, have no other. */
static inline const char *fp_v1_fingerprint(const struct fp_identity *identity)
{
    return identity->by_position ? identity->v1 : identity->fingerprint;
}

/* Among fingerprints and aliases. */
bool fp_share_name(const struct fp_identity *a, const struct fp_identity *b);
/* For two with one fingerprint of 0.1: whether their lines also have the same rank from the top. */
bool fp_same_v1_rank(const struct fp_identity *a, const struct fp_identity *b);

#endif
