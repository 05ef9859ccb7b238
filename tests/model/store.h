/* Turns an execution into traces. */
#ifndef FP_TESTS_MODEL_STORE_H
#define FP_TESTS_MODEL_STORE_H
#include "tests/model/execution.h"
#include "tests/model/random.h"
#include "tracefmt/trace.h"

#include <stdio.h>

struct storage {
    unsigned packers;
    unsigned flushes; /* the percentage of lines after which a chunk ends */
    /* Each cluster runs this many more times, on global memory of its own. That changes no finding, and takes the
     * analyzer down the paths that it keeps for large launches. */
    unsigned clones;
    bool unordered;
    bool cut; /* it lacks its end event */
    struct random random;
};

/* Writes a .fpt file. Fails if the writer refuses a line. */
bool write_execution(const struct execution *execution, struct storage storage, int fd, struct fp_error *err);
/* The same in memory, and opened. The caller ends it with fp_trace_close. */
struct fp_trace *store(const struct execution *execution, struct storage storage);
/* JSON Lines, in the execution's own order. `trace` is what `store` made of it. */
void print_execution(const struct execution *execution, const struct fp_trace *trace, FILE *out);

#endif
