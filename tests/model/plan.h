/* A plan is a list of things for a simulated GPU and its host to try. The simulator skips what cannot happen and
 * supplies what must, so every plan gives a valid execution, and so does any part of one. */
#ifndef FP_TESTS_MODEL_PLAN_H
#define FP_TESTS_MODEL_PLAN_H
#include "tests/model/execution.h"

/* Offsets, in global memory and in each block's shared memory. */
enum { FLAGS_AT = 0, LOCKS_AT = 128, MBARRIERS_AT = 192, MBARRIERS = 4, DATA_AT = 256 };
enum { MAX_LINES = 4096 };

/* Some lanes of one warp. */
struct team {
    unsigned kernel; /* which of the two launches that may be running */
    unsigned block, warp;
    uint32_t mask;
};

struct place {
    enum fp_space space;
    unsigned owner; /* of shared memory: a block, of which only the rank counts */
    unsigned offset;
    int stride;
    unsigned scatter; /* if not 0, lane L takes the address of lane (L * L * scatter) % 5 */
};

struct move {
    bool host;
    /* A launch on stream 2 right after one on stream 1 runs beside it. Any other event ends the running launches. */
    struct fp_event event;
    uint32_t live[MAX_WARPS]; /* of a launch: each warp's other lanes exit at once */

    struct team team;
    struct fp_site site; /* its id is its source line */
    struct place place;
    uint64_t value, value2;
    bool values_differ; /* between lanes */
    enum fp_agree agree;
    int mbarrier;     /* of a bulk copy by one lane: the offset, or 0 */
    unsigned partner; /* of a named barrier: the other warp */
    uint32_t split;   /* of a warp's barrier: the lanes that get there first */
    enum { AT_ONCE, TAKES_EFFECT_LATE, RETURNS_LATE } delay;
};

struct plan {
    FP_VEC(struct move) moves;
};

/* The caller frees plan.moves.at. */
struct plan generate(uint64_t seed);
struct execution simulate(const struct plan *plan);

#endif
