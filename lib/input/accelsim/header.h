/* The `-key = value` lines that start a kernel file. */
#ifndef FP_LIB_INPUT_ACCELSIM_HEADER_H
#define FP_LIB_INPUT_ACCELSIM_HEADER_H
#include "lib/io/lines.h"

struct fp_sass_header {
    char *kernel; /* owned */
    uint64_t id, stream, shared_base, local_base;
    uint32_t grid[3], block[3], sm;
    bool has_immediates; /* the tracer's version allows numbers after the addresses */
    /* The tracer is known to give addresses for all executing lanes, even those that the mask leaves out. */
    bool early_nvbit;
};

bool fp_sass_header_line(struct fp_sass_header *header, const struct fp_line *line, struct fp_error *err);
/* Fails if a key that no kernel file can do without has not been seen. */
bool fp_sass_header_check(const struct fp_sass_header *header, struct fp_error *err);

/* The value in a line `key = value`, with the key in any letter case. NULL if the line has another key. */
const char *fp_sass_value(const char *text, const char *key);
/* Reads `count` numbers with commas between them, and perhaps parentheses around them, up to `end`. */
bool fp_sass_numbers(const char *value, const char *end, uint32_t *numbers, unsigned count);

#endif
