/* The reference for the faults that depend on order: uses of shared memory outside the life of its block. */
#ifndef FP_TESTS_MODEL_LIFETIMES_H
#define FP_TESTS_MODEL_LIFETIMES_H
#include "tests/model/reference.h"

/* For each site, a bit for each enum fp_fault_kind that it has. The caller frees them. */
unsigned *lifetime_faults(const struct execution *execution);

enum {
    LIFETIME_FAULTS = 1 << FP_FAULT_BLOCK_NOT_STARTED | 1 << FP_FAULT_BLOCK_EXITED | 1 << FP_FAULT_COPY_OUTLIVES_BLOCK
};

#endif
