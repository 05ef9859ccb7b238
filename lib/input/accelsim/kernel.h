/* Reads one kernel file, raw or grouped, as one launch. */
#ifndef FP_LIB_INPUT_ACCELSIM_KERNEL_H
#define FP_LIB_INPUT_ACCELSIM_KERNEL_H
#include "lib/input/accelsim/import.h"

/* A malformed line is an error. What is missing or cannot be understood becomes a gap. */
bool fp_sass_read_kernel(struct fp_sass_import *import, struct fp_source *source, struct fp_error *err);

#endif
