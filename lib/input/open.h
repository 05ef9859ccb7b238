/* Opens any TRACE argument. */
#ifndef FP_LIB_INPUT_OPEN_H
#define FP_LIB_INPUT_OPEN_H
#include "tracefmt/trace.h"

/* `path` is a .fpt file, JSON Lines, an Accel-Sim list, kernel file or folder, or "-"; its content tells which. All
 * but a seekable .fpt file go through a temporary one in $TMPDIR, which has no name. On success the caller ends *out
 * with fp_trace_close. */
bool fp_input_open(const char *path, struct fp_trace **out, struct fp_error *err);

enum fp_input_kind { FP_INPUT_BINARY, FP_INPUT_JSONL, FP_INPUT_ACCELSIM };

/* The same, and tells what `path` was. */
bool fp_input_open_any(const char *path, struct fp_trace **out, enum fp_input_kind *kind, struct fp_error *err);

#endif
