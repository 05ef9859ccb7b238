/* Where the operands of matrix instructions lie: those of wgmma and tcgen05 in shared memory, and those of tcgen05 in
 * tensor memory. An operand's rows run along M for A, and along N for B. */
#ifndef FP_LIB_PTX_MATRIX_H
#define FP_LIB_PTX_MATRIX_H
#include "lib/ptx/swizzle.h"
#include "lib/ptx/target.h"

#include <stdbool.h>

enum {
    FP_MATRIX_ROW_BYTES = 32, /* along K, whatever the type. The B of a sparse product has twice as many. */
    FP_MAX_MATRIX_ROWS = 256,
    FP_MAX_MATRIX_RANGES = FP_MAX_MATRIX_ROWS * 2 * FP_MATRIX_ROW_BYTES / FP_CELL_BYTES,
    FP_TENSOR_LANES = 128,
    FP_TENSOR_COLUMNS = 512,
};

struct fp_matrix_layout {
    uint32_t start, leading, stride; /* in bytes */
    enum fp_swizzle swizzle;
    uint32_t phase;
    uint32_t transposed_bytes; /* of an element, if neighbours in memory are in adjacent rows. Otherwise 0. */
};

/* From a matrix descriptor, of wgmma or of tcgen05. */
struct fp_matrix_layout fp_matrix_layout(uint64_t descriptor, uint32_t transposed_bytes);
/* The offset in shared memory of the byte that is `k` bytes along a row. */
uint32_t fp_matrix_address(const struct fp_matrix_layout *layout, uint32_t row, uint32_t k);
/* The same from the matrix's start, and before the swizzle. It is the sum of those of the row's group of 8 or cell, and
 * of the place within that. */
uint32_t fp_matrix_offset(const struct fp_matrix_layout *layout, uint32_t row, uint32_t k);
/* Puts the ranges of bytes that some rows have in `out`, and returns how many there are. The rows are whole multiples
 * of 8, and within the limits above. */
unsigned fp_matrix_ranges(const struct fp_matrix_layout *layout, struct fp_portion rows, uint32_t row_bytes,
                          struct fp_portion out[FP_MAX_MATRIX_RANGES]);

/* A rectangle of tensor memory. Its lanes are four quarters of 32, each of two halves. */
struct fp_tensor_tile {
    uint32_t column, columns;
    uint8_t halves; /* bit n stands for the lanes from 16 n on */
};

/* What a tcgen05.mma does in each block that takes part. */
struct fp_mma_shape {
    uint32_t a_rows, b_rows, b_row_bytes;
    uint32_t n;
    uint32_t d_columns;
    bool a_transposed, b_transposed;
    bool half_lanes; /* D, and an A in tensor memory, have only one half of each quarter */
};

/* From its instruction descriptor. `paired` is for .cta_group::2, and `stationary` for .ws. Returns false if no
 * instruction has that shape. */
bool fp_mma_shape(uint32_t descriptor, bool paired, bool stationary, struct fp_mma_shape *shape);

/* The tile of all lanes, or with `half_lanes` of the halves that the address names. */
struct fp_tensor_tile fp_block_tile(uint32_t address, uint32_t columns, bool half_lanes);
/* That of 16 or 32 lanes. A warp reaches only its own quarter, whichever the address names. */
struct fp_tensor_tile fp_warp_tile(uint32_t address, uint32_t columns, uint32_t lanes, uint32_t warp);

#endif
