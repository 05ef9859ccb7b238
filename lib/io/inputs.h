/* The files that this process has read. An input may name further files, as an Accel-Sim list does, so only the code
 * that opens them knows them all; with this list no output can replace one. Any thread may call these. */
#ifndef FP_LIB_IO_INPUTS_H
#define FP_LIB_IO_INPUTS_H
#include <stdbool.h>

/* Does nothing if `fd` is not open on a regular file. */
void fp_note_input(int fd);
bool fp_is_input(const char *path);

#endif
