/* The memory of a report. Whatever its items point to lives here, and ends with the report. */
#ifndef FP_LIB_REPORT_STORE_H
#define FP_LIB_REPORT_STORE_H
#include "lib/support/map.h"

#include <stdbool.h>

/* All zeros is an empty one. */
struct fp_store {
    struct fp_arena arena;
    struct fp_interner shared;
};

/* An array that lives in a store; FP_EACH loops over it. */
#define FP_LIST(type)         \
    struct {                  \
        __typeof__(type) *at; \
        size_t count;         \
    }
/* Gives a list so many zeroed items. */
#define FP_LIST_NEW(store, list, size) \
    ((list).count = (size), (list).at = fp_arena_zeroed(&(store)->arena, (list).count, sizeof(__typeof__(*(list).at))))
/* One zeroed item. */
#define FP_STORE_NEW(store, type) ((type *)fp_arena_zeroed(&(store)->arena, 1, sizeof(type)))

/* A copy that all who store the same bytes share. */
const void *fp_store_shared(struct fp_store *store, const void *bytes, size_t size);
/* A shared copy, made valid UTF-8. NULL for NULL. */
const char *fp_store_text(struct fp_store *store, const char *text);
/* A valid copy of its own, which is cheaper for text that will not come again. */
const char *fp_store_unique_text(struct fp_store *store, const char *text);
const char *fp_store_format(struct fp_store *store, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Takes over all of `other`, and leaves that empty. */
void fp_store_absorb(struct fp_store *store, struct fp_store *other);
void fp_store_free(struct fp_store *store);

/* A set of strings, in the order of strcmp. All zeros is an empty one. A copy of a set may only be read. */
struct fp_strings {
    const char **at;
    size_t count;
};

/* `text` must live as long as the store. */
void fp_strings_add(struct fp_store *store, struct fp_strings *set, const char *text);
void fp_strings_unite(struct fp_store *store, struct fp_strings *set, const struct fp_strings *other);
void fp_strings_remove(struct fp_strings *set, const char *text);
bool fp_strings_have(const struct fp_strings *set, const char *text);

/* As strcmp, with NULL for "". */
int fp_compare_text(const char *a, const char *b);

/* For a function that compares by several keys: returns from it unless this one is a tie. */
#define FP_ORDER_BY(comparison)       \
    do {                              \
        int fp_order_ = (comparison); \
        if (fp_order_)                \
            return fp_order_;         \
    } while (0)

#endif
