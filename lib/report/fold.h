/* Folds the items of a list that stand for the same thing into one. The result does not depend on their order, nor on
 * whether some were folded before. */
#ifndef FP_LIB_REPORT_FOLD_H
#define FP_LIB_REPORT_FOLD_H
#include "lib/report/finding.h"

/* Items that share a key, directly or through others, form a group. */
struct fp_grouping;
/* Gives the item at hand one more key. */
void fp_group_by(struct fp_grouping *grouping, const void *key, size_t size);
void fp_group_by_text(struct fp_grouping *grouping, const char *key);

struct fp_fold {
    /* Calls fp_group_by with each key of the item. */
    void (*keys)(struct fp_grouping *grouping, const void *item);
    /* Negative if `a` is the better example: the best of a group stands for it. NULL takes the first. */
    int (*prefer)(const void *a, const void *b);
    /* Adds to the best item what must not be lost of another. May be NULL. */
    void (*absorb)(struct fp_store *store, void *best, const void *other);
    /* The order of the result, in which ties keep theirs. */
    int (*order)(const void *a, const void *b);
};

/* Returns how many items are left. */
size_t fp_fold(struct fp_store *store, void *items, size_t count, size_t size, const struct fp_fold *fold);
#define FP_FOLD(store, vec, ...) \
    ((vec).count = fp_fold(store, (vec).at, (vec).count, sizeof(__typeof__(*(vec).at)), &(struct fp_fold){__VA_ARGS__}))

/* As qsort, but ties keep their order. */
void fp_sort_stably(void *items, size_t count, size_t size, int (*order)(const void *, const void *));
#define FP_SORT_STABLY(vec, order) fp_sort_stably((vec).at, (vec).count, sizeof(__typeof__(*(vec).at)), order)

/* The lesser fingerprint stays, and the other joins the aliases. `location` and `other_location` name where each is. */
void fp_absorb_identity(struct fp_store *store, struct fp_identity *identity, const char *location,
                        const struct fp_identity *other, const char *other_location);

#endif
