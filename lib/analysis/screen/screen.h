/* The cheap passes that come before any clock. They clear the memory on which no finding is possible: what is only
 * read, has one owner, changes hands only at barriers, or is touched by well-scoped atomics alone. The rest is
 * contested. */
#ifndef FP_LIB_ANALYSIS_SCREEN_SCREEN_H
#define FP_LIB_ANALYSIS_SCREEN_SCREEN_H
#include "lib/analysis/base/subject.h"
#include "lib/analysis/base/wordset.h"
#include "lib/support/parallel.h"

struct fp_global_screen {
    struct fp_wordset contested;
    bool *risky_patterns; /* false: no step of the pattern touches a contested word */
    bool *risky_sites;    /* likewise, for each of the subject's `global_sites` */
};

void fp_screen_global(const struct fp_subject *subject, struct fp_global_screen *screen);
void fp_global_screen_free(struct fp_global_screen *screen);

struct fp_shared_screen {
    const struct fp_subject *subject;
    fp_ranges *of_pattern;                    /* contested in a phase that is this pattern alone */
    struct fp_owners *owners[FP_MAX_WORKERS]; /* made on first use */
    size_t tasks;
};

void fp_shared_screen_init(struct fp_shared_screen *screen, const struct fp_subject *subject);
/* Adds the contested words of a cluster's shared memory to an empty set. Each worker may call it at once. */
void fp_screen_cluster(struct fp_shared_screen *screen, size_t cluster, unsigned worker, struct fp_wordset *contested);
void fp_shared_screen_free(struct fp_shared_screen *screen);

#endif
