/* Where each thread of a block stood when its launch stopped. */
#ifndef FP_LIB_REPORT_DRAFT_STOPPED_H
#define FP_LIB_REPORT_DRAFT_STOPPED_H
#include "lib/report/draft/drafting.h"
#include "tracefmt/run.h"

struct fp_stopped_lane {
    bool started, exited;
    enum fp_thread_state state; /* with the rest, only for one that started and did not exit */
    uint32_t site;              /* where it waits or spins, or else the last that it ran */
    uint32_t barrier;           /* the number of a block barrier */

    /* What it spins on, and the value that it last saw there. At an mbarrier: the last one that it waited for. */
    enum fp_space space;
    uint64_t address, seen;
};

struct fp_stopped_block {
    struct fp_stopped_lane lanes[FP_MAX_BLOCK_THREADS]; /* by thread */
};

void fp_find_stopped_threads(struct fp_drafting *drafting, const struct fp_run *run, const struct fp_block *block,
                             struct fp_stopped_block *stopped);

#endif
