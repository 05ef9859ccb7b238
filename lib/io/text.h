/* Reads a whole text file. */
#ifndef FP_LIB_IO_TEXT_H
#define FP_LIB_IO_TEXT_H
#include "lib/support/error.h"

#include <stddef.h>

/* `path` is a file or "-", plain or compressed. On success the caller frees *text, which has no byte order mark and
 * no NUL but the one after its *size bytes. Line ends are left as they are. */
bool fp_read_text(const char *path, char **text, size_t *size, struct fp_error *err);

#endif
