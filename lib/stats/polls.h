/* Counts the reads that each thread of a block makes of a flag or a lock before the one that lets it go on.
 * A wait is a thread's run of strong reads of one address at one site. It ends with a compare-and-swap that succeeds,
 * with the thread's next other strong access, and at a barrier of the whole block. */
#ifndef FP_LIB_STATS_POLLS_H
#define FP_LIB_STATS_POLLS_H
#include "lib/stats/site_tallies.h"
#include "tracefmt/trace.h"

/* All zeros is a block at its start. */
struct fp_polls {
    uint32_t warps;                 /* that have had a wait since the last end */
    uint32_t waiting[FP_MAX_WARPS]; /* lanes */
    struct fp_poll_wait {
        uint64_t address, reads, expected;
        uint32_t site;
    } * waits; /* for each thread; the owner frees it */
};

/* For each strong access, in each warp's order. */
void fp_polls_see(struct fp_polls *polls, const struct fp_trace *trace, const struct fp_record *record,
                  struct fp_site_tallies *tallies);
void fp_polls_end(struct fp_polls *polls, struct fp_site_tallies *tallies);
/* Over a launch, a strong load that no thread repeated and that is not known to poll was no wait: this forgets it. */
void fp_polls_confirm(const struct fp_site *site, struct fp_tally *tally);

#endif
