/* The edits that were found, and checked, to cure a race. */
#ifndef FP_LIB_REPORT_CURE_H
#define FP_LIB_REPORT_CURE_H
#include "lib/analysis/repair/repair.h"
#include "lib/report/store.h"

struct fp_source_edit {
    enum fp_edit_kind kind;
    enum fp_edit_position position;
    const char *file; /* with `line`; NULL for an edit of the host's code, and without line information */
    uint32_t line;
    const char *code;    /* what to add, or the scope, order or count to change to; NULL if its kind says all */
    bool outside_branch; /* see struct fp_edit */
    const char *text;    /* all of it in words, as a command with no capital and no full stop */
};

struct fp_cure {
    FP_LIST(struct fp_source_edit) edits; /* at least one */
    enum fp_replayed checked;
    /* Findings whose cures share an edit are a group, which has the least of their fingerprints as its name. For a
     * finding that shares none, the name is NULL and the size 1. */
    const char *group;
    uint64_t group_size;
};

/* The names in reports. */
extern const char *const fp_edit_names[FP_EDIT_KINDS];
extern const char *const fp_edit_position_names[FP_EDIT_POSITIONS];
extern const char *const fp_replayed_names[FP_REPLAYED_KINDS];

struct fp_report;

/* Sets the groups of the report's findings. */
void fp_group_cures(struct fp_report *report);

#endif
