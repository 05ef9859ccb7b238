/* Prints the lines of a JSON Lines trace. */
#ifndef FP_LIB_INPUT_JSONL_PRINT_H
#define FP_LIB_INPUT_JSONL_PRINT_H
#include "tracefmt/record.h"
#include "tracefmt/trace.h"

#include <stdio.h>

void fp_print_event(FILE *out, const struct fp_trace *trace, const struct fp_event *event);
void fp_print_record(FILE *out, const struct fp_trace *trace, const struct fp_record *record);

#endif
