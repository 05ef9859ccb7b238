/* Hashes lines of the program's source files, as they are while it is recorded. */
#ifndef FP_LIB_TRACER_RECORDER_SOURCE_LINES_H
#define FP_LIB_TRACER_RECORDER_SOURCE_LINES_H
#include "lib/support/map.h"

/* All zeros is empty. */
struct fp_source_lines {
    FP_VEC(struct fp_hashed_file { FP_VEC(uint64_t) lines; }) files;
    struct fp_map file_numbers;
};

/* The line's fp_line_hash, or 0 if there is no such file or line. */
uint64_t fp_source_line_hash(struct fp_source_lines *sources, const char *path, uint32_t line);
void fp_source_lines_free(struct fp_source_lines *sources);

#endif
