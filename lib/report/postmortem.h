/* Where the threads of a launch stood when it died or its trace stopped. */
#ifndef FP_LIB_REPORT_POSTMORTEM_H
#define FP_LIB_REPORT_POSTMORTEM_H
#include "lib/report/instruction.h"
#include "tracefmt/record.h"

enum fp_thread_state { FP_AT_BARRIER, FP_SPINNING, FP_RUNNING, FP_AT_MBARRIER, FP_THREAD_STATES };

struct fp_stopped_warp {
    uint32_t block[3], warp;
    enum fp_space space; /* NONE unless it spins */
    uint64_t address;
    bool at_block_barrier;
    uint32_t barrier;
};

/* Threads that stopped in the same way at one instruction. */
struct fp_stopped_threads {
    enum fp_thread_state state;
    const struct fp_instruction *instruction;
    uint64_t warps, threads;
    FP_LIST(struct fp_stopped_warp) examples;
    const char *cause;                 /* why they cannot go on, in a sentence; NULL if they wait behind others */
    const struct fp_execution *writer; /* the last of the address that their first example spins on, or NULL */
};

/* Accesses by one instruction that lie outside every allocation. */
struct fp_stray_accesses {
    struct fp_execution example;
    uint64_t address, count;
};

/* Mbarriers that one instruction initialized, and whose phases lack the same. */
struct fp_open_mbarriers {
    const struct fp_instruction *init;
    uint64_t count;
    uint64_t phases; /* that have completed, in the example */
    double arrivals, arrivals_due, bytes_due;
    uint32_t block[3]; /* with `address`, an example */
    uint64_t address;
};

struct fp_postmortem {
    uint32_t launch;
    const char *kernel;
    const char *error; /* NULL if the launch has no end */
    double warps;      /* a grid may have more than 2^64 */
    uint64_t started, finished;
    FP_LIST(struct fp_stopped_threads) unfinished; /* those with a cause first */
    FP_LIST(struct fp_stray_accesses) strays;
    FP_LIST(struct fp_open_mbarriers) mbarriers;
    const char *trace;
};

#endif
