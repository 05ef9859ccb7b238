/* Writes JSON as it is produced, so that no document need be held in memory. Members are indented with tabs, and an
 * array or object that holds only scalars stays on one line. */
#ifndef FP_LIB_TEXT_JSON_WRITER_H
#define FP_LIB_TEXT_JSON_WRITER_H
#include "lib/support/memory.h"

#include <cjson/cJSON.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* An array or object that has not ended yet. */
struct fp_json_level {
    char closer;
    bool has_members, multiline;
};

/* Set `out` and zero the rest. Ending the outermost array or object writes all that is left and frees the memory. */
struct fp_json_writer {
    FILE *out;
    FP_VEC(struct fp_json_level) levels;
    FP_VEC(char) text;    /* ready for `out` */
    FP_VEC(char) pending; /* the members, each after a newline, of a container that may yet fit on one line */
};

/* `key` is NULL for an item of an array, and for the document itself. */
void fp_write_object(struct fp_json_writer *writer, const char *key);
void fp_write_array(struct fp_json_writer *writer, const char *key);
void fp_write_end(struct fp_json_writer *writer);

/* null for NULL. Bytes that are not UTF-8 become U+FFFD. */
void fp_write_text(struct fp_json_writer *writer, const char *key, const char *text);
void fp_write_count(struct fp_json_writer *writer, const char *key, uint64_t count);
void fp_write_number(struct fp_json_writer *writer, const char *key, double number);
void fp_write_flag(struct fp_json_writer *writer, const char *key, bool flag);
/* As a string of hex digits after 0x. */
void fp_write_address(struct fp_json_writer *writer, const char *key, uint64_t address);
/* As a string of decimal digits, for a number that may pass 2^53. */
void fp_write_id(struct fp_json_writer *writer, const char *key, uint64_t id);
void fp_write_tree(struct fp_json_writer *writer, const char *key, const cJSON *value);

#endif
