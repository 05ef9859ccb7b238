/* An output file that replaces an earlier one only when it is whole, and never replaces a file that was read. */
#ifndef FP_LIB_IO_OUTPUT_H
#define FP_LIB_IO_OUTPUT_H
#include "lib/support/error.h"

#include <stdio.h>

struct fp_output {
    FILE *file;       /* write here; fp_output_commit reports any write that failed */
    const char *name; /* for messages */

    char *target; /* NULL when writing in place: to standard output, a pipe, a device or a file that the shell opened */
    char *temporary; /* NULL while the file has no name */
};

/* `path` is borrowed; "-" is standard output. On success the caller ends *output with one of the two below. */
bool fp_output_open(const char *path, struct fp_output *output, struct fp_error *err);
/* Puts the file in place. On failure an earlier file is as it was. */
bool fp_output_commit(struct fp_output *output, struct fp_error *err);
/* Leaves an earlier file as it was. Does nothing after a commit, or after an open that failed. */
void fp_output_abandon(struct fp_output *output);

/* Whether writing `output_path` would replace the file that `input_path` (or "-") names. */
bool fp_output_replaces(const char *output_path, const char *input_path);

#endif
