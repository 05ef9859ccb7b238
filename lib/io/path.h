/* Paths and file names. */
#ifndef FP_LIB_IO_PATH_H
#define FP_LIB_IO_PATH_H
#include <stdbool.h>

/* The path of `name` in a folder, and in the folder that holds `path`. The caller frees it. */
char *fp_path_in(const char *folder, const char *name);
char *fp_path_beside(const char *path, const char *name);

/* In any letter case. The pattern is a glob that may have ?(a|b) and @(a|b), and its * matches a slash too. */
bool fp_name_matches(const char *pattern, const char *name);

#endif
