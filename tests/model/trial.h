/* One random case, put to both the analyzer and the reference checker. */
#ifndef FP_TESTS_MODEL_TRIAL_H
#define FP_TESTS_MODEL_TRIAL_H
#include "tests/model/plan.h"
#include "tests/model/reference.h"

#include <stdio.h>

/* What the cases so far have reached. */
struct coverage {
    uint64_t steps, clean, advised;
    uint64_t at_a_limit; /* the analyzer's answer differs from the model's, in a way that docs/model.md states */
    unsigned faults;     /* a bit for each kind */
    uint64_t grades[NO_RACE + 1];
};

struct trial {
    uint64_t seed; /* of the disguise, the chunks, and the numbers of threads and shards */
    struct coverage *coverage;
    FILE *complaints, *trace; /* if not NULL, they get each disagreement, and the case as JSON Lines */
};

/* Whether they agree, and the analyzer's advice is safe. */
bool try_plan(const struct plan *plan, const struct trial *trial);
/* Cuts a failing plan down until no single change that it tries leaves it failing. */
void shrink(struct plan *plan, uint64_t seed);

#endif
