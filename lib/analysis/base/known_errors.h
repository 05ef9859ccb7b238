/* Pairs of statements that a sample of the run has shown to race with the severity of an error. Their verdict cannot
 * get worse, so the rest of their conflicts need not be found: a kernel in which everything races is then as quick to
 * check as a correct one. A statement is the sites of one kernel that have one operation and one call stack, as the
 * copies of an unrolled loop do. */
#ifndef FP_LIB_ANALYSIS_BASE_KNOWN_ERRORS_H
#define FP_LIB_ANALYSIS_BASE_KNOWN_ERRORS_H
#include "lib/analysis/base/collector.h"

/* All zeros but the trace is an empty one. Threads may ask of it at once. */
struct fp_known_errors {
    const struct fp_trace *trace;
    fp_races races; /* as the samples found them */
    struct fp_map pairs;
    /* Those with a warning for volatile data in shared memory, which is the worst that morally strong accesses get. */
    struct fp_map volatile_pairs;
    unsigned spaces; /* bit S: some pair is in space S */
};

/* Adds the errors and those warnings among the findings. Returns whether there were any. */
bool fp_learn_errors(struct fp_known_errors *known, const struct fp_collector *sample);
/* Leaves it empty. */
void fp_known_errors_free(struct fp_known_errors *known);

/* A hash that names the statement of a site, as run by a launch. */
uint64_t fp_statement_of(const struct fp_trace *trace, uint32_t site, uint32_t launch);
bool fp_is_known_error(const struct fp_known_errors *known, uint64_t statement, uint64_t other, enum fp_space space);
bool fp_is_known_volatile_race(const struct fp_known_errors *known, uint64_t statement, uint64_t other,
                               enum fp_space space);

/* Accepts NULL. */
static inline bool fp_knows_errors_in(const struct fp_known_errors *known, enum fp_space space)
{
    return known && known->spaces >> space & 1;
}

#endif
