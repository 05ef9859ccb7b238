/* Chooses the excerpts for a race, and tries edits on them within an allowance of work. Findings of one kernel mostly
 * ask the same questions, so excerpts and the outcomes of trials are kept. */
#ifndef FP_LIB_ANALYSIS_REPAIR_TRIALS_H
#define FP_LIB_ANALYSIS_REPAIR_TRIALS_H
#include "lib/analysis/repair/repair.h"
#include "lib/analysis/repair/replay.h"

/* What the analysis found in an excerpt with some edits. */
struct fp_outcome {
    bool tried;
    bool possible; /* as fp_apply_edits says. If not, it has no result. */
    struct fp_result result;
};

/* An excerpt, and what has been tried on it. */
struct fp_bench {
    struct fp_excerpt excerpt;
    enum fp_replayed extent;
    uint64_t cost;                     /* of one trial */
    const struct fp_outcome *unedited; /* NULL if the excerpt could not be loaded and checked */
    struct fp_interner edit_lists;
    FP_VEC(struct fp_outcome *) outcomes; /* for each of those */
};

struct fp_trials {
    const struct fp_trace *trace;
    bool check_lanes;
    uint64_t records, allowance;
    bool cut_short; /* a question went unanswered for lack of allowance; for the caller to clear */
    fp_event_indexes streams;
    struct fp_interner bench_keys;
    FP_VEC(struct fp_bench *) benches;
};

void fp_trials_init(struct fp_trials *trials, const struct fp_trace *trace, bool check_lanes);
void fp_trials_free(struct fp_trials *trials);

/* The clusters of the race's example; and as much of the trace around it as is cheap to replay. They may be the same.
 * NULL if there is too much to replay. */
struct fp_bench *fp_narrow_bench(struct fp_trials *trials, const struct fp_race *race);
struct fp_bench *fp_wide_bench(struct fp_trials *trials, const struct fp_race *race, bool only_if_small);

/* The outcome lasts as long as the trials. NULL if the allowance is spent. */
const struct fp_outcome *fp_try_edits(struct fp_trials *trials, struct fp_bench *bench, const fp_edits *edits);
/* Takes work that was done elsewhere off the allowance. Returns whether there was enough left. */
bool fp_spend(struct fp_trials *trials, uint64_t work);

#endif
