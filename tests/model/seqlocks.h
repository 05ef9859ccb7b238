/* The reference's rule for volatile data under a sequence lock. */
#ifndef FP_TESTS_MODEL_SEQLOCKS_H
#define FP_TESTS_MODEL_SEQLOCKS_H
#include "tests/model/order.h"

/* Whether one access is a load and the other a write, and both are fenced off from one sequence number on each side. */
bool under_one_seqlock(const struct steps *run, const struct step *a, const struct step *b);

#endif
