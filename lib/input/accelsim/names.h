/* What the names of Accel-Sim's files say, and which kernel files of a folder an import has left out. */
#ifndef FP_LIB_INPUT_ACCELSIM_NAMES_H
#define FP_LIB_INPUT_ACCELSIM_NAMES_H
#include "lib/input/accelsim/import.h"

/* The endings of compressed files, and of kernel files, for fp_name_matches. */
#define FP_SASS_COMPRESSED "?(.xz|.zst|.gz)"
#define FP_SASS_KERNEL_ENDING ".trace?(g|z)" FP_SASS_COMPRESSED

/* Notes that the import has covered the launch in this file, and so in the file's other forms. Returns whether it had
 * done so already. */
bool fp_sass_cover(struct fp_sass_import *import, const char *path);

enum fp_sass_contexts { FP_SASS_ALL_CONTEXTS, FP_SASS_COVERED_CONTEXTS };

/* Adds a gap for each launch in the folder, of those CUDA contexts, that the import has not covered. */
bool fp_sass_name_uncovered(struct fp_sass_import *import, const char *folder, enum fp_sass_contexts contexts,
                            struct fp_error *err);

#endif
