/* Decides which warps run when. Each worker has its share of every grid, and goes through it in rounds: in a round,
 * each warp that can run gets some time. Only a few clusters are resident, until those wait for others. */
#ifndef FP_LIB_EMULATOR_ENGINE_RUN_SCHEDULER_H
#define FP_LIB_EMULATOR_ENGINE_RUN_SCHEDULER_H
#include "lib/emulator/engine/run/state.h"

struct fp_round {
    bool changed; /* anything that is not in the registers or the shared and local memory of the same clusters */
    bool read_clock;
    enum fp_writers polled_writers;
};

/* One round of every worker, on this thread. */
struct fp_round fp_run_round(struct fp_engine *engine);

#endif
