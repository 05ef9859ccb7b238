/* The ways in which kernels communicate, as short lists of moves with random flaws. */
#ifndef FP_TESTS_MODEL_IDIOMS_H
#define FP_TESTS_MODEL_IDIOMS_H
#include "tests/model/author.h"

typedef void idiom(struct author *author);
idiom stray_accesses, barrier_exchange, message_passing, locking, async_copy, mbarrier_exchange, warp_pipeline,
    staged_copies, early_exit, tensor_core_pipeline, tensor_map_update;

#endif
