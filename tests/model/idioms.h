/* The ways in which kernels communicate, as short lists of moves with random flaws. */
#ifndef FP_TESTS_MODEL_IDIOMS_H
#define FP_TESTS_MODEL_IDIOMS_H
#include "tests/model/plan.h"
#include "tests/model/random.h"

/* What the idioms of one case have in common. */
struct author {
    struct random random;
    unsigned kernels, blocks, cluster, warps; /* of the running launches */
    uint32_t live[MAX_WARPS];
    unsigned flaws;    /* the percentage of fences, barriers and scopes that are left out or too narrow */
    unsigned crowding; /* the percentage of addresses that are drawn from the few that all idioms use */
    unsigned delays;   /* the percentage of strong accesses that others may overtake */
    unsigned lines, places;
    struct plan *plan; /* where the moves go */
};

typedef void idiom(struct author *author);
idiom stray_accesses, barrier_exchange, message_passing, locking, async_copy, mbarrier_exchange, early_exit;

#endif
