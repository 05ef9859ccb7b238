/* A report as plain data: see docs/reports.md. Each trace gives a draft (draft/draft.h), and every finished report is
 * the merge of one or more drafts or saved reports (json/json.h). So shards cannot add up to anything but the whole. */
#ifndef FP_LIB_REPORT_REPORT_H
#define FP_LIB_REPORT_REPORT_H
#include "lib/report/finding.h"
#include "lib/report/postmortem.h"
#include "lib/support/error.h"

/* Something that went unchecked. */
struct fp_unchecked {
    enum fp_doubt reason;
    uint64_t count; /* 0 if unknown */
    const char *detail;
    const char *kernel, *trace; /* either may be NULL */
    bool names_launch;
    uint32_t launch;
};

typedef FP_VEC(struct fp_unchecked) fp_unchecked_list;

struct fp_kernel_coverage {
    const char *name;
    uint64_t launches, checked;
    fp_term_set doubts;
    enum fp_scope race_scope; /* with the doubt ERROR: the widest scope that the cures of its errors could need */
    struct fp_strings files;  /* that hold its own lines */
};

struct fp_trace_coverage {
    const char *name, *id, *device;
    uint64_t launches, checked, records;
    bool emulated;
    uint64_t seed;
    uint64_t shard_count;     /* 0 unless some are missing */
    FP_LIST(uint32_t) shards; /* those that the report has, ascending */
};

/* What a line is in the source, if it is one operation whose order the user can choose. */
struct fp_line_form {
    enum fp_form_kind {
        FP_LINE_NONE,
        FP_LINE_FENCE,
        FP_LINE_LOAD,
        FP_LINE_STORE,
        FP_LINE_ATOMIC,
        FP_LINE_COMPARE_AND_SWAP,
        FP_LINE_FORMS
    } kind;
    bool has_sc_fence;   /* a seq_cst atomic is a fence.sc and then an access */
    enum fp_order order; /* of the access */
};

static inline enum fp_order fp_form_order(const struct fp_line_form *form)
{
    return form->has_sc_fence ? FP_ORDER_SC : form->order;
}

/* A source line that advice could name. Advice is chosen from these and the needs, so a merge can choose again. */
struct fp_line_evidence {
    struct fp_identity identity;
    struct fp_line_use use;
    struct fp_strings kernels;
    struct fp_strings copies, ran; /* hashes of its functions and call paths, and of those that ran */
    struct fp_strings reached;     /* the copies in functions that ran */
    struct fp_line_form form;
    fp_term_set doubts;
    bool only_fences;
    bool speculated; /* whether the next two are known: see struct fp_use */
    enum fp_scope this_run, plain_reader;
};

struct fp_suppression {
    const char *rule, *file;
    uint64_t line, matched;
    uint64_t fits;       /* if over 1, its fingerprint fits so many findings, and it hides none of them */
    const char *renamed; /* if it hid a finding by a fingerprint of release 0.1, the one to write instead */
};

/* NONE keeps all. */
struct fp_filters {
    enum fp_space space;
    enum fp_category category;
};

/* All zeros is an empty one. An item names its trace only in a report of several. */
struct fp_report {
    fp_finding_list findings, suppressed;
    fp_unchecked_list unchecked;
    FP_VEC(struct fp_postmortem) postmortems;
    FP_VEC(struct fp_suppression) suppressions;
    FP_VEC(struct fp_kept) kept;
    FP_VEC(struct fp_kernel_coverage) kernels;
    FP_VEC(struct fp_trace_coverage) traces;
    struct fp_filters filters;
    bool speculative;
    bool notes_fail; /* for its verdict; errors and warnings always do */

    bool has_evidence;
    FP_VEC(struct fp_line_evidence) lines;
    FP_VEC(struct fp_scope_need) needs;

    /* Of the reports that were added to it: how many, their advice, and the name of one that lacks its evidence. */
    size_t inputs;
    fp_finding_list earlier_advice;
    const char *lacks_evidence;
    struct fp_store store;
};

/* Adds all of `part` to `pool`, and ends `part` even if it fails. `name` is for messages. */
bool fp_report_add(struct fp_report *pool, struct fp_report *part, const char *name, struct fp_error *err);
/* After the last part: unites what stands for the same, sorts, and chooses advice. Suppressions are yet to apply. */
void fp_report_finish(struct fp_report *pool);
/* Leaves it empty. */
void fp_report_free(struct fp_report *report);

struct fp_summary {
    enum fp_verdict verdict;
    bool emulated;                   /* some trace was */
    bool complete;                   /* nothing went unchecked */
    uint64_t defects[FP_SEVERITIES]; /* all findings but advice */
    uint64_t advice, further_advice, in_baseline, suppressed, unused_suppressions;
};

/* An error or a warning that is not in the baseline is never called clean, whatever exit status the user asks for. */
enum fp_verdict fp_verdict(const fp_finding_list *findings, bool notes_fail, const fp_unchecked_list *unchecked);
struct fp_summary fp_report_summary(const struct fp_report *report);
/* Whether it has only some of a trace's shards. */
bool fp_report_is_sharded(const struct fp_report *report);
/* Whether a finding, not marked as in the baseline, is as bad as `threshold`. */
bool fp_findings_reach(const fp_finding_list *findings, enum fp_severity threshold);
/* NULL if the report has no kernel of that name. Its kernels must be sorted. */
const struct fp_kernel_coverage *fp_report_kernel(const struct fp_report *report, const char *name);

#endif
