/* Carries values between C structures and JSON, in either direction, so that one function describes both how an item is
 * saved and how it is read back. Reading forgives: a member that is absent, or of another type, gives 0 or NULL. */
#ifndef FP_LIB_REPORT_JSON_CODEC_H
#define FP_LIB_REPORT_JSON_CODEC_H
#include "lib/report/store.h"
#include "lib/report/terms.h"
#include "lib/text/json.h"
#include "lib/text/json_writer.h"

/* It stands in one JSON object. Writing never changes the values. */
struct fp_codec {
    struct fp_json_writer *writer; /* NULL when reading */
    const cJSON *object;           /* when reading; may be NULL */
    struct fp_store *store;        /* when reading */
};

/* Carries the members of one object. When reading, `item` starts as all zeros. */
typedef void fp_code_members(const struct fp_codec *codec, void *item);

/* Whether a member that may be left out is there: when writing, that is `wanted`. A null counts as left out. */
bool fp_code_has(const struct fp_codec *codec, const char *key, bool wanted);
/* The same for a member that is written as null if it is not wanted. */
bool fp_code_unless_null(const struct fp_codec *codec, const char *key, bool wanted);

/* Reads as "" if absent. */
void fp_code_text(const struct fp_codec *codec, const char *key, const char **text);
/* NULL is written as null. */
void fp_code_nullable_text(const struct fp_codec *codec, const char *key, const char **text);
/* NULL is left out. */
void fp_code_optional_text(const struct fp_codec *codec, const char *key, const char **text);
/* As fp_code_text, for text that no other item will have. */
void fp_code_unique_text(const struct fp_codec *codec, const char *key, const char **text);
void fp_code_strings(const struct fp_codec *codec, const char *key, struct fp_strings *set);
void fp_code_unique_strings(const struct fp_codec *codec, const char *key, struct fp_strings *set);

void fp_code_flag(const struct fp_codec *codec, const char *key, bool *flag);
void fp_code_count(const struct fp_codec *codec, const char *key, uint64_t *count);
void fp_code_index(const struct fp_codec *codec, const char *key, uint32_t *index);
void fp_code_indexes(const struct fp_codec *codec, const char *key, uint32_t *indexes, size_t count);
void fp_code_number(const struct fp_codec *codec, const char *key, double *number);
/* These two are strings: in hex, and in decimal. */
void fp_code_address(const struct fp_codec *codec, const char *key, uint64_t *address);
void fp_code_id(const struct fp_codec *codec, const char *key, uint64_t *id);

/* An enumeration, by a table of names or of terms. A NULL name is null. Any other name reads as `unknown`. */
#define FP_CODE_NAME(codec, key, value, table, unknown) \
    fp_code_name(codec, key, (unsigned *)(value), table, FP_COUNT(table), sizeof *(table), unknown)
void fp_code_name(const struct fp_codec *codec, const char *key, unsigned *value, const void *table, size_t count,
                  size_t size, unsigned unknown);

enum fp_term_order { FP_BY_NAME, FP_BY_NUMBER };
#define FP_CODE_TERMS(codec, key, set, terms, order, unknown) \
    fp_code_terms(codec, key, set, terms, FP_COUNT(terms), order, unknown)
void fp_code_terms(const struct fp_codec *codec, const char *key, fp_term_set *set, const struct fp_term *terms,
                   size_t count, enum fp_term_order order, unsigned unknown);

/* `key` is NULL only when writing an item of an array. */
void fp_code_object(const struct fp_codec *codec, const char *key, void *item, fp_code_members *members);
/* The same for an item that a pointer leads to: reading makes it. */
#define FP_CODE_POINTER(codec, key, pointer, members) \
    fp_code_pointer(codec, key, (void *)&(pointer), sizeof(__typeof__(*(pointer))), members)
void fp_code_pointer(const struct fp_codec *codec, const char *key, void *pointer, size_t size,
                     fp_code_members *members);
/* An FP_LIST of objects. */
#define FP_CODE_LIST(codec, key, list, members) \
    fp_code_list(codec, key, (void *)&(list).at, &(list).count, sizeof(__typeof__(*(list).at)), members)
void fp_code_list(const struct fp_codec *codec, const char *key, void *at, size_t *count, size_t size,
                  fp_code_members *members);

#endif
