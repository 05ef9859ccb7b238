/* The keys of each typed line, and where their values live in a struct fp_event. Reading and writing share it. */
#ifndef FP_LIB_INPUT_JSONL_FIELDS_H
#define FP_LIB_INPUT_JSONL_FIELDS_H
#include "tracefmt/event.h"

enum { FP_JSONL_VERSION = 2 };

enum fp_field_kind {
    FP_FIELD_NUMBER,   /* uint64_t */
    FP_FIELD_ADDRESS,  /* uint64_t, written as a hexadecimal string */
    FP_FIELD_SMALL,    /* uint32_t */
    FP_FIELD_DEVICES,  /* uint32_t; absent means FP_ALL_DEVICES */
    FP_FIELD_LAUNCH,   /* uint32_t, the index of the launch with that id; absent means FP_NO_LAUNCH */
    FP_FIELD_FLAG,     /* bool */
    FP_FIELD_TEXT,     /* const char * */
    FP_FIELD_NAME,     /* an enumeration */
    FP_FIELD_NAMES,    /* unsigned: a set of bits, written as a list of their names */
    FP_FIELD_SIZES,    /* uint32_t[3]; an absent one is 1 */
    FP_FIELD_STACK,    /* a site's stack and depth */
    FP_FIELD_COUNTERS, /* a launch end's counters and their count */
};

enum fp_field_use {
    FP_FIELD_OPTIONAL, /* written unless it has the value that its absence means */
    FP_FIELD_USUAL,    /* always written; absent text is empty */
    FP_FIELD_REQUIRED,
};

struct fp_field {
    const char *key; /* NULL ends a list */
    enum fp_field_kind kind;
    enum fp_field_use use;
    size_t offset;
    const char *const *names;
    size_t name_count;
};

extern const struct fp_field *const fp_event_fields[FP_EVENT_TYPES];

#endif
