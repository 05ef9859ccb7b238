/* The products that one warp makes in its registers: those of mma and wmma. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_MATRIX_MMA_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_MATRIX_MMA_H
#include "lib/emulator/engine/instructions/matrix/operands.h"

enum { FP_MOST_WARP_EXTENT = 32 };

/* In the order of the operands. */
enum fp_fragment { FP_FRAGMENT_D, FP_FRAGMENT_A, FP_FRAGMENT_B, FP_FRAGMENT_C, FP_FRAGMENTS };

/* The detail of a uop whose list has the rows of the four fragments. */
struct fp_warp_product {
    struct fp_product product;
    struct fp_extents extents;
    unsigned starts[FP_FRAGMENTS]; /* in the list */
    bool a_by_column, b_by_row;    /* only m8n8k4 of f16 has a choice */
};

/* The rows that hold a matrix once. */
static inline unsigned fp_fragment_rows(unsigned height, unsigned width, enum fp_element element)
{
    return height * width * fp_element_bits(element) / (FP_LANES * 32);
}

/* The same for an A or a B of wmma, in which those of f16 are repeated up to a fixed number. */
static inline unsigned fp_wmma_factor_rows(unsigned rows, enum fp_element element)
{
    return element == FP_ELEMENT_F16 ? 8 : rows;
}

/* For the two kinds that do not fit vector/matrices.h: f64, and the four products that m8n8k4 makes of f16. */
fp_handler fp_multiply_doubles, fp_multiply_in_quad_pairs;

#endif
