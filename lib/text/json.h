/* cJSON for text that may hold any bytes, and for documents that may have any shape. */
#ifndef FP_LIB_TEXT_JSON_H
#define FP_LIB_TEXT_JSON_H
#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* After this cJSON never returns NULL for lack of memory: the process ends as in lib/support/memory.h. */
void fp_json_init(void);

/* Valid UTF-8, or null for NULL. */
cJSON *fp_json_string(const char *text);

/* These add a member, and return it. `key` is not copied: it must outlive the object, as a literal does. */
cJSON *fp_json_add(cJSON *object, const char *key, cJSON *value);
cJSON *fp_json_add_text(cJSON *object, const char *key, const char *text);
cJSON *fp_json_add_format(cJSON *object, const char *key, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
cJSON *fp_json_add_count(cJSON *object, const char *key, uint64_t count);
cJSON *fp_json_add_address(cJSON *object, const char *key, uint64_t address);
/* Does nothing if there is no such member. */
void fp_json_remove(cJSON *object, const char *key);
/* Returns `value`. */
cJSON *fp_json_append(cJSON *array, cJSON *value);

/* These accept NULL, and give NULL, "", 0 or false where the member is absent or of another type. */
cJSON *fp_json_get(const cJSON *object, const char *key);
const char *fp_json_text(const cJSON *object, const char *key);
uint64_t fp_json_count(const cJSON *object, const char *key);
bool fp_json_flag(const cJSON *object, const char *key);
bool fp_json_is(const cJSON *object, const char *key, const char *text);
/* The same for a value itself. */
const char *fp_json_as_text(const cJSON *value);
uint64_t fp_json_as_count(const cJSON *value);

/* Loops over an array's items or an object's members. Accepts NULL. */
#define FP_JSON_EACH(item, parent) for (cJSON *item = fp_json_first(parent); item; item = item->next)

static inline cJSON *fp_json_first(const cJSON *parent)
{
    return parent ? parent->child : NULL;
}

/* Indented, with a final newline. An array or object of scalars stays on one line. */
void fp_json_print(FILE *out, const cJSON *document);

#endif
