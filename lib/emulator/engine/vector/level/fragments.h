/* The shuffles of struct fp_matrix_functions. */
#ifndef FP_LIB_EMULATOR_ENGINE_VECTOR_LEVEL_FRAGMENTS_H
#define FP_LIB_EMULATOR_ENGINE_VECTOR_LEVEL_FRAGMENTS_H
#include "lib/emulator/engine/vector/level/simd.h"
#include "lib/emulator/engine/vector/matrices.h"

/* Of 4 by 4 words, whose rows are so many words apart. */
FP_INLINE void transpose_quads(const uint32_t *from, size_t from_step, uint32_t *to, size_t to_step)
{
#ifdef __SSE2__
    __m128 rows[FP_QUAD];
    for (size_t i = 0; i < FP_QUAD; i++)
        rows[i] = _mm_load_ps((const float *)(from + i * from_step));
    _MM_TRANSPOSE4_PS(rows[0], rows[1], rows[2], rows[3]);
    for (size_t i = 0; i < FP_QUAD; i++)
        _mm_store_ps((float *)(to + i * to_step), rows[i]);
#else
    for (size_t i = 0; i < FP_QUAD; i++)
        for (size_t j = 0; j < FP_QUAD; j++)
            to[i * to_step + j] = from[j * from_step + i];
#endif
}

#ifdef __AVX512F__
/* Eight words that are `step` apart, and the eight that lie `distance` after those. */
FP_INLINE __m512i two_runs(int first, int step, int distance)
{
    __m512i steps = _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7);
    return (__m512i)((__v16si)steps * step + first +
                     (__v16si){0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1, 1, 1, 1, 1, 1} * distance);
}

static inline void gather_quads(const uint32_t *upper, const uint32_t *lower, struct fp_column *columns, size_t step)
{
    for (int t = 0; t < FP_QUAD; t += 2) {
        __m512i order = two_runs(t, FP_QUAD, 1);
        __m512i above = _mm512_permutex2var_epi32(_mm512_load_si512(upper), order, _mm512_load_si512(upper + 16));
        __m512i below = _mm512_permutex2var_epi32(_mm512_load_si512(lower), order, _mm512_load_si512(lower + 16));
        _mm512_store_si512(&columns[t * step], _mm512_permutex2var_epi32(above, two_runs(0, 1, 16), below));
        _mm512_store_si512(&columns[(t + 1) * step], _mm512_permutex2var_epi32(above, two_runs(8, 1, 16), below));
    }
}

static inline void scatter_quads(uint32_t *upper, uint32_t *lower, const struct fp_column *columns, size_t step)
{
    const __v16si quads = {0, 8, 16, 24, 1, 9, 17, 25, 2, 10, 18, 26, 3, 11, 19, 27};
    for (int half = 0; half < 2; half++) {
        __m512i order = two_runs(half * FP_GROUP_ROWS, 1, 16), pairs[2];
        for (size_t i = 0; i < 2; i++)
            pairs[i] = _mm512_permutex2var_epi32(_mm512_load_si512(&columns[2 * i * step]), order,
                                                 _mm512_load_si512(&columns[(2 * i + 1) * step]));
        uint32_t *row = half ? lower : upper;
        _mm512_store_si512(row, _mm512_permutex2var_epi32(pairs[0], (__m512i)quads, pairs[1]));
        _mm512_store_si512(row + 16, _mm512_permutex2var_epi32(pairs[0], (__m512i)(quads + FP_QUAD), pairs[1]));
    }
}
#else
static inline void gather_quads(const uint32_t *upper, const uint32_t *lower, struct fp_column *columns, size_t step)
{
    for (size_t row = 0; row < FP_TILE_ROWS; row += FP_QUAD)
        transpose_quads((row < FP_GROUP_ROWS ? upper : lower) + row % FP_GROUP_ROWS * FP_QUAD, FP_QUAD,
                        columns->row + row, step * FP_TILE_ROWS);
}

static inline void scatter_quads(uint32_t *upper, uint32_t *lower, const struct fp_column *columns, size_t step)
{
    for (size_t row = 0; row < FP_TILE_ROWS; row += FP_QUAD)
        transpose_quads(columns->row + row, step * FP_TILE_ROWS,
                        (row < FP_GROUP_ROWS ? upper : lower) + row % FP_GROUP_ROWS * FP_QUAD, FP_QUAD);
}
#endif

/* Interleaving the upper half with the lower three times over transposes 8 by 8 elements. */
static inline void transpose(uint32_t *row)
{
    enum { HALF = FP_GROUP_ROWS * FP_GROUP_ROWS / 2 };
    uint16_t from[2 * HALF], to[2 * HALF];
    memcpy(to, row, sizeof to);
    for (unsigned round = 0; round < 3; round++) {
        memcpy(from, to, sizeof from);
        for (unsigned i = 0; i < HALF; i++) {
            to[2 * i] = from[i];
            to[2 * i + 1] = from[HALF + i];
        }
    }
    memcpy(row, to, sizeof to);
}

#endif
