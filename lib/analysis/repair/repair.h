/* Finds edits that cure a race, and checks them: it writes a small trace in which the edits have been made, and runs
 * the ordinary analysis on that. docs/fixes.md describes the search and what its check shows. */
#ifndef FP_LIB_ANALYSIS_REPAIR_REPAIR_H
#define FP_LIB_ANALYSIS_REPAIR_REPAIR_H
#include "lib/analysis/repair/edit.h"
#include "lib/analysis/result.h"
#include "tracefmt/trace.h"

/* How much of the trace was replayed, ascending. */
enum fp_replayed { FP_REPLAYED_NOTHING, FP_REPLAYED_BLOCKS, FP_REPLAYED_LAUNCH, FP_REPLAYED_TRACE, FP_REPLAYED_KINDS };

struct fp_repair {
    fp_edits edits; /* all are needed; none if no cure was found. The caller frees `at`. */
    /* With no edits, NOTHING says that there was no search, or that it was cut short. */
    enum fp_replayed replayed;
    bool different_threads; /* no thread runs both places, so a barrier between them would not be reached by all */
};

/* Gives the number of the place where a site stands. A finding is all the races between two places. */
typedef uint32_t fp_place_of_site(void *context, uint32_t site);

struct fp_repairer;

/* The work of all its searches together is bounded, in proportion to the size of the trace. Within that bound a repair
 * depends only on the trace and the race. */
struct fp_repairer *fp_repairer_new(const struct fp_trace *trace, bool check_lanes, fp_place_of_site *place_of,
                                    void *context);
/* For the finding that has this race as its example. */
struct fp_repair fp_repair(struct fp_repairer *repairer, const struct fp_race *race);
/* Accepts NULL. */
void fp_repairer_free(struct fp_repairer *repairer);

#endif
