/* Opens any TRACE argument. */
#ifndef FP_LIB_INPUT_OPEN_H
#define FP_LIB_INPUT_OPEN_H
#include "tracefmt/trace.h"

/* `path` is a .fpt file, JSON Lines, an Accel-Sim list, kernel file or folder, or "-"; its content tells which. All
 * but a seekable .fpt file go through a temporary one in $TMPDIR, which has no name. On success the caller ends *out
 * with fp_trace_close. */
bool fp_input_open(const char *path, struct fp_trace **out, struct fp_error *err);

enum fp_input_kind { FP_INPUT_BINARY, FP_INPUT_JSONL, FP_INPUT_ACCELSIM, FP_INPUT_NONE };

/* The same, and tells what `path` was. */
bool fp_input_open_any(const char *path, struct fp_trace **out, enum fp_input_kind *kind, struct fp_error *err);

/* What the file at `path` holds, by its first bytes. FP_INPUT_NONE for a folder, a pipe or a missing file too. */
enum fp_input_kind fp_trace_kind(const char *path);
/* For verbs that write something other than a trace: fails if the output's path is that of one, as it is in
 * `-o *.fpt`. */
bool fp_spare_traces(const char *output, struct fp_error *err);

#endif
