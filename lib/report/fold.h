/* Folds the items of an array that stand for the same thing into one. The result does not depend on their order,
 * nor on whether some were folded before. */
#ifndef FP_LIB_REPORT_FOLD_H
#define FP_LIB_REPORT_FOLD_H
#include "lib/text/index.h"

enum fp_combine {
    FP_SUM,
    FP_UNION,  /* of arrays of strings or numbers; sorted */
    FP_ALL,    /* of booleans */
    FP_WIDEST, /* of scopes */
};

struct fp_fold_rule {
    const char *member; /* NULL ends a table */
    enum fp_combine combine;
};

/* Gives a string to compare with strcmp, which the caller frees. */
typedef char *fp_key(const cJSON *item);

struct fp_fold {
    fp_key *same; /* items with one key are folded */
    fp_key *best; /* the least supplies every member that no rule names */
    const struct fp_fold_rule *rules;
    /* Items are source locations, and `same` names theirs. Those with one fingerprint are folded too; "aliases" and
     * "also_at" keep the fingerprints and the names that would be lost. */
    bool located;
    bool ignore_folders; /* in those names */
};

/* `renames`, unless NULL, comes to lead from each fingerprint before the fold to the item after it. */
void fp_fold(cJSON *array, const struct fp_fold *fold, struct fp_index *renames);

void fp_sort_items(cJSON *array, fp_key *key);
/* Sorts an array of strings or numbers, and drops repeats and whatever equals `except`, which may be NULL. */
void fp_make_set(cJSON *array, const char *except);
/* Moves the items of `from`, which may be NULL or no array, to the end of `to`. */
void fp_move_items(cJSON *to, cJSON *from);

#endif
