/* The shared memory that a wgmma reads, from its matrix descriptor. */
#ifndef FP_LIB_TRACER_RECORDER_MATRIX_H
#define FP_LIB_TRACER_RECORDER_MATRIX_H
#include "lib/tracer/target.h"

#include <stdbool.h>

enum { FP_MAX_MATRIX_RANGES = 512 };

/* `rows` run along M or N: whole multiples of 8, and at most 256. Each has 32 bytes along K. A `transposed` matrix
 * has 16-bit elements that are contiguous along its rows' axis. Returns how many ranges of bytes it has put in `out`.
 */
unsigned fp_matrix_ranges(uint64_t descriptor, struct fp_portion rows, bool transposed,
                          struct fp_portion out[FP_MAX_MATRIX_RANGES]);

#endif
