/* How traces name source files. */
#ifndef FP_LIB_PTX_PATHS_H
#define FP_LIB_PTX_PATHS_H
#include "lib/ptx/lexer.h"

/* The path in a string token, for the caller to free. That of a toolkit header starts with include/, and no other. */
char *fp_trace_path(const struct fp_token *string);

#endif
