/* The state of the simulated GPU, which its two halves share: simulate.c runs threads, and memory.c their accesses. */
#ifndef FP_TESTS_MODEL_MACHINE_H
#define FP_TESTS_MODEL_MACHINE_H
#include "tests/model/plan.h"

struct mbarrier {
    int count, pending, bytes; /* count is 0 before the init */
    int phase;
    int last_arrival[MAX_WARPS][32]; /* the phase after it, or 0 */
};

struct block {
    uint32_t live[MAX_WARPS];
    /* The barrier that some threads have reached and others have yet to. */
    struct move barrier;
    uint32_t owed[MAX_WARPS], blocked[MAX_WARPS];
    unsigned cluster_arrivals[MAX_WARPS][32], cluster_waits[MAX_WARPS][32];
    struct mbarrier mbarriers[MBARRIERS];
    uint8_t shared[MEMORY_BYTES];
};

struct kernel {
    uint32_t index;
    struct fp_launch launch;
    struct block blocks[MAX_BLOCKS];
};

/* A strong access that has begun. */
struct flight {
    struct move move;
    struct line line;
    size_t issue; /* the index of its first line, if it writes */
    bool took_effect;
    FP_VEC(struct sighting) sightings;
};

/* A strong write from which the value now in memory descends. */
struct ancestor {
    const uint8_t *bytes;
    size_t size, line;
    unsigned lane;
};

struct machine {
    struct execution execution;
    struct kernel kernels[2];
    unsigned running;
    FP_VEC(struct flight) flights;
    FP_VEC(struct ancestor) ancestors;
    uint8_t global[MEMORY_BYTES];
};

static inline struct block *block_of(struct machine *machine, struct team team)
{
    return &machine->kernels[team.kernel].blocks[team.block];
}

static inline void emit(struct machine *machine, struct line line)
{
    FP_PUSH(machine->execution.lines) = line;
}

/* The move's record, with its addresses but no values. */
struct line line_for(struct machine *machine, const struct move *move);
struct lanes same_in_all_lanes(uint64_t value);

void run_access(struct machine *machine, const struct move *move);
void run_mbarrier(struct machine *machine, const struct move *move);
void run_ranged_copy(struct machine *machine, const struct move *move);
/* Finishes the accesses that any of the team's lanes have begun. */
void settle(struct machine *machine, struct team team);

#endif
