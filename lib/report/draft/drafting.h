/* What the files of this folder share: the work in hand, and how to restate a trace's sites for a report. */
#ifndef FP_LIB_REPORT_DRAFT_DRAFTING_H
#define FP_LIB_REPORT_DRAFT_DRAFTING_H
#include "lib/report/draft/call_paths.h"
#include "lib/report/draft/draft.h"

struct fp_drafting {
    const struct fp_trace *trace;
    const struct fp_analysis_options *options;
    const struct fp_result *result;
    struct fp_report *draft;
    struct fp_store *store; /* the draft's */

    struct fp_names names;
    struct fp_anchors anchors;
    struct fp_call_paths paths;
    /* Each is made at its first use, which a clean trace may never reach. */
    const struct fp_instruction **instructions; /* by site */
    const char **kernels;
    struct fp_repairer *repairer;
};

/* Empties the draft. The caller ends *drafting with fp_drafting_end. */
void fp_drafting_start(struct fp_drafting *drafting, const struct fp_trace *trace,
                       const struct fp_analysis_options *options, const struct fp_result *result,
                       struct fp_report *draft);
void fp_drafting_end(struct fp_drafting *drafting);

/* What these return lives in the draft's store. `site` may be FP_HOST_COPY. */
const struct fp_instruction *fp_draft_instruction(struct fp_drafting *drafting, uint32_t site);
struct fp_execution fp_draft_execution(struct fp_drafting *drafting, const struct fp_access *access);
/* The `caller` for an execution of `site`: see struct fp_execution. `other` is the site of the same launch that it is
 * shown with, or FP_HOST_COPY. */
const struct fp_frame *fp_draft_caller(struct fp_drafting *drafting, uint32_t site, uint32_t other);
/* `kernel` is an index in the trace's `kernels`. */
const char *fp_draft_kernel(struct fp_drafting *drafting, uint32_t kernel);
const char *fp_draft_kernel_of(struct fp_drafting *drafting, uint32_t launch);
/* Sixteen hex digits for two hashes in either order; a line alone has 0 as its second. */
const char *fp_draft_fingerprint(struct fp_drafting *drafting, uint64_t first, uint64_t second);

/* Whether the draft's filters let such a finding through. */
bool fp_draft_wants(const struct fp_drafting *drafting, enum fp_category category, enum fp_space space);

/* coverage.c: the draft's `unchecked`, `kernels` and `traces`. */
void fp_draft_coverage(struct fp_drafting *drafting);
/* Whether some launch of the trace, in any shard, may have run code that the trace does not show. */
bool fp_has_unseen_work(const struct fp_drafting *drafting);
/* evidence.c: its `lines` and `needs`. */
void fp_draft_evidence(struct fp_drafting *drafting);

#endif
