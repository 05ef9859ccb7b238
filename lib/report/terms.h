/* The words of a report. Saved reports and users' scripts hold them, so none may change. */
#ifndef FP_LIB_REPORT_TERMS_H
#define FP_LIB_REPORT_TERMS_H
#include "lib/analysis/result.h"

#define FP_REPORT_FORMAT "fencepost-report"
enum { FP_REPORT_VERSION = 1 };

struct fp_term {
    const char *name, *meaning;
};

enum fp_category { FP_CATEGORY_NONE, FP_CATEGORY_RACE, FP_CATEGORY_FAULT, FP_CATEGORY_ADVICE, FP_CATEGORIES };

/* A finding's kind is an enum fp_kind, which is a race, or one of these. */
enum {
    FP_KIND_REMOVE_FENCE = FP_KINDS,
    FP_KIND_NARROW_SCOPE,
    FP_KIND_WEAKEN_ORDER,
    FP_KIND_FIRST_FAULT, /* plus an enum fp_fault_kind */
    /* In a saved report that was edited, or that a later release wrote. */
    FP_KIND_UNKNOWN = FP_KIND_FIRST_FAULT + FP_FAULT_KINDS,
    FP_FINDING_KINDS
};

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
    FP_DOUBT_OUT_OF_MEMORY,
    /* These concern a line. */
    FP_DOUBT_RESTRICTED,
    FP_DOUBT_IDLE_COPY,
    FP_DOUBT_UNSEEN_CALLER,
    FP_DOUBT_NO_LINES,
    /* These are only reasons why something went unchecked. */
    FP_DOUBT_UNDECIDED,
    FP_DOUBT_NO_KERNEL,
    FP_DOUBT_NO_MATCH,
    FP_DOUBT_NO_EVIDENCE,
    FP_DOUBT_PROGRAM_FAILED,
    FP_DOUBTS
};

/* What speculative advice takes for granted. */
enum fp_basis { FP_BASIS_NONE, FP_BASIS_THIS_RUN, FP_BASIS_PLAIN_READER, FP_BASIS_ORDER_FREE, FP_BASES };

/* What a report comes to. */
enum fp_verdict { FP_CLEAN, FP_FAILED, FP_INCOMPLETE, FP_VERDICTS };

/* A set of kinds or of doubts: bit N stands for number N. */
typedef uint64_t fp_term_set;
#define FP_TERM(number) ((fp_term_set)1 << (number))

/* The name of a NONE is NULL. */
extern const char *const fp_severity_names[FP_SEVERITIES];
extern const char *const fp_category_names[FP_CATEGORIES];
extern const char *const fp_verdict_names[FP_VERDICTS];
extern const struct fp_term fp_kinds[FP_FINDING_KINDS];
extern const struct fp_term fp_reasons[FP_REASONS];
extern const struct fp_term fp_doubts[FP_DOUBTS];
extern const struct fp_term fp_bases[FP_BASES];

/* Takes from a set that is not empty the member whose name comes first in the alphabet. */
unsigned fp_take_first_term(fp_term_set *set, const struct fp_term *terms);

/* None is as bad as FP_SEVERITIES. */
bool fp_severity_reaches(enum fp_severity severity, enum fp_severity threshold);
/* For a sentence: the name, or "no" for NONE. */
const char *fp_scope_word(enum fp_scope scope);
const char *fp_space_word(enum fp_space space);
/* How to write a fence of that scope. Each is a fence.sc, and so can replace any fence. */
const char *fp_fence_call(enum fp_scope scope);

#endif
