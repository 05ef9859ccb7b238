/* Decides which findings of two reports are the same: see docs/regressions.md. Where that is in doubt, they are not. */
#ifndef FP_LIB_REPORT_PAIRING_H
#define FP_LIB_REPORT_PAIRING_H
#include "lib/report/report.h"

struct fp_paired {
    struct fp_finding *finding;
    const struct fp_finding *partner; /* in the other report, or NULL */
    /* Of a new finding with no partner: an old one whose fingerprint fits it, but may stand for another. */
    const struct fp_finding *resembles;
};

typedef FP_VEC(struct fp_paired) fp_paired_list;

/* `new` has the new report's findings, then those that it suppresses. */
struct fp_pairing {
    fp_paired_list old, new;
};

/* The caller ends the result with fp_pairing_free. */
struct fp_pairing fp_pair_findings(const struct fp_report *old, const struct fp_report *new);
void fp_pairing_free(struct fp_pairing *pairing);

#endif
