/* Changes to an execution that must not change its findings. */
#ifndef FP_TESTS_MODEL_DISGUISE_H
#define FP_TESTS_MODEL_DISGUISE_H
#include "tests/model/execution.h"
#include "tests/model/random.h"

/* Does any of these: moves global memory, renumbers blocks, and picks another legal interleaving. */
void disguise(struct execution *execution, struct random *random);

#endif
