/* The one matrix product that mma, wmma, wgmma and tcgen05.mma share, and the shuffles that lead to it.
 *
 * It works on tiles of 16 rows, a column at a time. Operands arrive as 32-bit words, each with one or more elements
 * that are neighbours along K. Every element is exact as an f32, and so is the product of two. Those products are added
 * to C in the order of K, rounding to nearest; PTX leaves both the order and the rounding open. */
#ifndef FP_LIB_EMULATOR_ENGINE_VECTOR_MATRICES_H
#define FP_LIB_EMULATOR_ENGINE_VECTOR_MATRICES_H
#include "lib/emulator/engine/code/floats.h"
#include "lib/emulator/engine/code/uop.h"

enum {
    FP_TILE_ROWS = 16,
    FP_GROUP_ROWS = 8, /* those in one register of a fragment, where each is spread over a quad of lanes */
    FP_QUAD = 4,
    FP_MOST_TILES = 8,
    FP_MOST_K_WORDS = 16,
};

/* Those with names come in the order of FP_ELEMENT_NAMES. */
enum fp_element {
    FP_ELEMENT_F16,
    FP_ELEMENT_BF16,
    FP_ELEMENT_TF32,
    FP_ELEMENT_E4M3,
    FP_ELEMENT_E5M2,
    FP_ELEMENT_E2M3, /* in the low bits of a byte */
    FP_ELEMENT_E3M2,
    FP_ELEMENT_E2M1, /* in the middle of a byte */
    FP_ELEMENT_U8,
    FP_ELEMENT_S8,
    FP_ELEMENT_U4,
    FP_ELEMENT_S4,
    FP_ELEMENT_B1,
    FP_ELEMENT_S32,
    FP_ELEMENT_F32,
    FP_ELEMENT_F64,
    FP_ELEMENT_PACKED_E2M1,
    FP_ELEMENT_SIGN_BIT, /* a b1 as 1 or -1, from whose products the count of an XOR follows */
};

#define FP_ELEMENT_NAMES "f16 bf16 tf32 e4m3 e5m2 e2m3 e3m2 e2m1 u8 s8 u4 s4 b1 s32 f32 f64"

/* How many it takes up in a word. */
static inline unsigned fp_element_bits(enum fp_element element)
{
    static const uint8_t bits[] = {16, 16, 32, 8, 8, 8, 8, 8, 8, 8, 4, 4, 1, 32, 32, 64, 4, 1};
    return bits[element];
}

struct fp_column {
    _Alignas(64) uint32_t row[FP_TILE_ROWS];
};

/* Rows of A. */
struct fp_tile {
    struct fp_column words[FP_MOST_K_WORDS];
    struct fp_column present[FP_MOST_K_WORDS]; /* of a sparse A: all ones where it has an element */
    uint32_t scales[FP_TILE_ROWS];             /* a byte for each block along K */
    uint16_t frozen_rows;                      /* whose part of D does not change */
};

/* What an instruction computes. */
struct fp_product {
    const struct fp_matrix_functions *functions;
    enum fp_element a, b, c, d;
    unsigned words; /* along K in B. A sparse A is stored in half as many. */
    bool sparse, negates, saturates;
    unsigned scale_blocks; /* or 0 */
    enum fp_float_format scale_format;
};

/* B has a row of K for each column of D, in groups of FP_GROUP_ROWS. */
struct fp_b_matrix {
    const uint32_t *words;
    bool by_word; /* a group has the first word of each row, then the second, rather than one row after the other */
    unsigned rows;
    const uint32_t *scales; /* by row */
};

/* C, which becomes D. An f16 is in the low half of its word. */
struct fp_accumulators {
    struct fp_column *columns;
    size_t tile_step, column_step;
    float weight; /* of C. With 0 its values do not matter. */
};

struct fp_matrix_functions {
    /* Only one tile may have single bits for elements. */
    void (*multiply)(const struct fp_product *product, const struct fp_tile *tiles, unsigned tile_count,
                     const struct fp_b_matrix *b, const struct fp_accumulators *d);
    /* From two registers of a fragment to four columns, `step` apart: column t has lane t of each quad. And back. */
    void (*gather_quads)(const uint32_t *upper, const uint32_t *lower, struct fp_column *columns, size_t step);
    void (*scatter_quads)(uint32_t *upper, uint32_t *lower, const struct fp_column *columns, size_t step);
    /* Of a register's 8 by 8 elements of 16 bits, in place. */
    void (*transpose)(uint32_t *row);
};

#endif
