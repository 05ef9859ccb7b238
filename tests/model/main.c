/* Usage: test_model CASES [FIRST-SEED]
 * Checks the analyzer against the reference on that many random executions. It shrinks each of the first few
 * disagreements into seed-N.jsonl in the working directory. */
#include "lib/report/terms.h"
#include "lib/support/parallel.h"
#include "tests/helpers/check.h"
#include "tests/model/lifetimes.h"
#include "tests/model/trial.h"

#include <inttypes.h>
#include <math.h>

enum { MOST_SHRUNK = 25, ENOUGH_TO_REACH_EVERYTHING = 2000 };
/* The ceiling on cases in which the reference excuses another answer than its own. Any change to the generator draws
 * a new sample, so a run gets two standard deviations on top of the rate. */
enum { EXCUSED_PER_THOUSAND = 6 };

static void explain(struct plan *plan, uint64_t seed)
{
    char *path = fp_format("seed-%" PRIu64 ".jsonl", seed);
    struct coverage ignored = {0};
    struct trial trial = {.seed = seed, .coverage = &ignored, .complaints = stdout, .trace = fopen(path, "w")};
    CHECK(trial.trace);
    shrink(plan, seed);
    printf("%s:\n", path);
    try_plan(plan, &trial);
    fflush(stdout);
    CHECK(fclose(trial.trace) == 0);
    free(path);
}

/* Agreement means little unless the cases are clean, advised and racy in every way. */
static bool reaches_everything(const struct coverage *coverage, uint64_t cases)
{
    bool all = coverage->clean > cases / 10 && coverage->advised > cases / 20 && coverage->faults == LIFETIME_FAULTS;
    printf("%" PRIu64 " steps; %" PRIu64 " cases clean, %" PRIu64 " with advice\n%20s %8s %8s %8s\n", coverage->steps,
           coverage->clean, coverage->advised, "site pairs", "error", "warning", "note");
    for (unsigned kind = 0; kind < FP_KIND_UNDECIDED; kind++) {
        uint64_t errors = coverage->grades[GRADE(FP_ERROR, kind)], warnings = coverage->grades[GRADE(FP_WARNING, kind)];
        printf("%20s %8" PRIu64 " %8" PRIu64 " %8" PRIu64 "\n", fp_kinds[kind].name, errors, warnings,
               coverage->grades[GRADE(FP_NOTE, kind)]);
        all &= errors || warnings;
    }
    return all;
}

int main(int argc, char **argv)
{
    CHECK(argc == 2 || argc == 3);
    uint64_t cases = strtoull(argv[1], NULL, 10), first = argc == 3 ? strtoull(argv[2], NULL, 10) : 0, failures = 0;
    struct coverage coverage = {0};
    fp_set_workers(1);
    for (uint64_t seed = first; seed < first + cases; seed++) {
        struct plan plan = generate(seed);
        if (!try_plan(&plan, &(struct trial){.seed = seed, .coverage = &coverage}) && failures++ < MOST_SHRUNK)
            explain(&plan, seed);
        free(plan.moves.at);
    }
    printf("%" PRIu64 " cases, %" PRIu64 " disagreements, %" PRIu64 " at a stated limit\n", cases, failures,
           coverage.at_a_limit);
    if (cases < ENOUGH_TO_REACH_EVERYTHING)
        return failures > 0;
    double expected = (double)cases * EXCUSED_PER_THOUSAND / 1000;
    uint64_t ceiling = (uint64_t)ceil(expected + 2 * sqrt(expected));
    if (coverage.at_a_limit > ceiling)
        printf("FAILED: at most %" PRIu64 " cases may be at a stated limit\n", ceiling);
    return !reaches_everything(&coverage, cases) || coverage.at_a_limit > ceiling || failures;
}
