/* Finds JSON values by name in constant time. */
#ifndef FP_LIB_TEXT_INDEX_H
#define FP_LIB_TEXT_INDEX_H
#include "lib/support/map.h"
#include "lib/text/json.h"

/* It copies names and borrows values. All zeros is an empty one. */
struct fp_index {
    struct fp_interner names;
    FP_VEC(cJSON *) values;
};

/* The name's value, NULL at first; valid until the next call. */
cJSON **fp_index_slot(struct fp_index *index, const char *name);
/* Enters each item of `array` under the text of its member `key`. */
void fp_index_items(struct fp_index *index, const cJSON *array, const char *key);
void fp_index_free(struct fp_index *index);

#endif
