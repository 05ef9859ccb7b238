#include "lib/text/index.h"

cJSON **fp_index_slot(struct fp_index *index, const char *name)
{
    uint32_t number = fp_intern(&index->names, name, strlen(name));
    if (number == index->values.count)
        FP_PUSH(index->values) = NULL;
    return &index->values.at[number];
}

void fp_index_items(struct fp_index *index, const cJSON *array, const char *key)
{
    FP_JSON_EACH (item, array)
        *fp_index_slot(index, fp_json_text(item, key)) = item;
}

void fp_index_free(struct fp_index *index)
{
    fp_interner_free(&index->names);
    free(index->values.at);
    *index = (struct fp_index){0};
}
