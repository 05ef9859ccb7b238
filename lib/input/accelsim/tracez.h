/* Reads a .tracez file, the binary form of a grouped kernel file, by spelling out its text. */
#ifndef FP_LIB_INPUT_ACCELSIM_TRACEZ_H
#define FP_LIB_INPUT_ACCELSIM_TRACEZ_H
#include "lib/input/accelsim/import.h"

bool fp_sass_is_tracez(const struct fp_source *source);
/* It reads the source's descriptor, which must be a file. */
bool fp_sass_read_tracez(struct fp_sass_import *import, const struct fp_source *source, struct fp_error *err);

#endif
