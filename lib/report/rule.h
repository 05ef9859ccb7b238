/* One line of a suppressions file. */
#ifndef FP_LIB_REPORT_RULE_H
#define FP_LIB_REPORT_RULE_H
#include "lib/report/finding.h"
#include "lib/support/error.h"

enum fp_rule_key { FP_RULE_KIND, FP_RULE_KERNEL, FP_RULE_FILE, FP_RULE_LINE, FP_RULE_FINGERPRINT, FP_RULE_KEYS };

struct fp_rule {
    char *values[FP_RULE_KEYS];     /* NULL where any value will do */
    uint64_t first_line, last_line; /* both 0 if the line is a glob */
    size_t start, length;           /* of the line less its comment and outer spaces; 0 long if it has no rule */
};

/* The caller ends *rule with fp_rule_free, even after a failure. */
bool fp_rule_parse(const char *line, struct fp_rule *rule, struct fp_error *err);
void fp_rule_free(struct fp_rule *rule);
/* In its kind, file and line. Its kernel and fingerprint concern the whole report: see suppress.c. */
bool fp_rule_matches(const struct fp_rule *rule, const struct fp_finding *finding);

#endif
