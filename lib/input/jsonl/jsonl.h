/* JSON Lines traces, both ways: see docs/jsonl.md. */
#ifndef FP_LIB_INPUT_JSONL_JSONL_H
#define FP_LIB_INPUT_JSONL_JSONL_H
#include "lib/io/source.h"
#include "tracefmt/trace.h"
#include "tracefmt/writer.h"

#include <stdio.h>

/* If the text stops before its end line, `writer` gets all that is whole and no end event, and *cut_short becomes a
 * sentence that says where, for the caller to free. */
bool fp_jsonl_read(struct fp_source *source, struct fp_writer *writer, char **cut_short, struct fp_error *err);

/* Fails if the trace is damaged. It stops early if `out` fails: the caller must check that. */
bool fp_jsonl_write(const struct fp_trace *trace, FILE *out, struct fp_error *err);

#endif
