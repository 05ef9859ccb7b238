/* Tells from a line's sites whether it is one operation whose order the user can choose. */
#ifndef FP_LIB_REPORT_DRAFT_FORMS_H
#define FP_LIB_REPORT_DRAFT_FORMS_H
#include "lib/report/report.h"

/* All zeros is one that has seen no site. */
struct fp_form_finder {
    struct fp_line_form form; /* of the accesses, until the end */
    bool mixed;
    bool in_user_code, in_toolkit;
};

static inline bool fp_bears_on_form(const struct fp_site *site)
{
    return site->op == FP_OP_FENCE || site->traits & FP_STRONG;
}

/* For a site that bears on it. */
void fp_add_to_form(struct fp_form_finder *finder, const struct fp_site *site);
struct fp_line_form fp_found_form(const struct fp_form_finder *finder);

#endif
