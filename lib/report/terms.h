/* The words of a report. Saved reports and users' scripts hold them, so none may change. */
#ifndef FP_LIB_REPORT_TERMS_H
#define FP_LIB_REPORT_TERMS_H
#include "lib/analysis/result.h"
#include "lib/text/json.h"

#define FP_REPORT_FORMAT "fencepost-report"
enum { FP_REPORT_VERSION = 1 };

struct fp_term {
    const char *name, *meaning;
};

/* A finding's kind is an fp_kind, or one of these. */
enum { FP_KIND_REMOVE_FENCE = FP_KINDS, FP_KIND_NARROW_SCOPE, FP_FINDING_KINDS };

/* Why a kernel's launches are not full evidence. */
enum fp_doubt {
    FP_DOUBT_ERROR,
    FP_DOUBT_UNORDERED,
    /* From here on, races may have gone unseen too. */
    FP_DOUBT_CUT_SHORT,
    FP_DOUBT_DIED,
    FP_DOUBT_UNFINISHED,
    FP_DOUBT_UNTRACED,
    FP_DOUBT_SAMPLED,
    FP_DOUBT_GAP,
    FP_DOUBT_UNSUPPORTED,
    FP_DOUBT_LEFT_OUT,
    FP_DOUBT_MISSING_SHARDS,
    /* These concern a line. */
    FP_DOUBT_RESTRICTED,
    FP_DOUBT_IDLE_COPY,
    FP_DOUBT_UNSEEN_CALLER,
    FP_DOUBT_NO_LINES,
    FP_DOUBTS
};

extern const char *const fp_severity_names[FP_SEVERITIES];
extern const struct fp_term fp_kinds[FP_FINDING_KINDS];
extern const struct fp_term fp_reasons[FP_REASONS];
extern const struct fp_term fp_doubts[FP_DOUBTS];

/* The index of a name, or `count`. */
unsigned fp_term_index(const struct fp_term *terms, unsigned count, const char *name);
/* The name itself if it is not among the terms. */
const char *fp_term_meaning(const struct fp_term *terms, unsigned count, const char *name);

/* An array of names, for a set in which bit D is enum fp_doubt D. */
cJSON *fp_doubt_names(unsigned doubts);

/* FP_SEVERITIES if the finding has none that is known. */
enum fp_severity fp_severity_of(const cJSON *finding);
/* null is no scope. Anything unknown counts as the widest, which is the safe reading. */
enum fp_scope fp_scope_of(const cJSON *value);
/* How to write a fence of that scope. Each is a fence.sc, and so can replace any fence. */
const char *fp_fence_call(enum fp_scope scope);

bool fp_is_advice(const cJSON *finding);
/* A race's two accesses, or the site of anything else; then NULL. */
const cJSON *fp_first_place(const cJSON *item);
const cJSON *fp_second_place(const cJSON *item);
/* "scan.cu:15", or what stands for it without line information. The caller frees it. */
char *fp_place_name(const cJSON *place);
/* The same without the file's folder. */
char *fp_short_place_name(const cJSON *place);
const char *fp_base_name(const char *path);

#endif
