/* Reads a list of kernel files and host copies, and the files that it names. */
#ifndef FP_LIB_INPUT_ACCELSIM_LIST_H
#define FP_LIB_INPUT_ACCELSIM_LIST_H
#include "lib/input/accelsim/import.h"

bool fp_sass_read_list(struct fp_sass_import *import, struct fp_source *source, struct fp_error *err);
/* A kernel file in any form. An empty one becomes a gap; `named_at` starts its reason. */
bool fp_sass_read_file(struct fp_sass_import *import, struct fp_source *source, const char *named_at,
                       struct fp_error *err);

#endif
