/* What the files of this folder share. They are compiled for each level of vector instructions, with FP_LEVEL as its
 * name. Loops over all 32 lanes are left to the compiler; only what it cannot find by itself is spelled out here. */
#ifndef FP_LIB_EMULATOR_ENGINE_VECTOR_LEVEL_SIMD_H
#define FP_LIB_EMULATOR_ENGINE_VECTOR_LEVEL_SIMD_H
#include "lib/emulator/engine/vector/handlers.h"

#ifdef __SSE2__
#include <immintrin.h>
#endif

#define FP_JOIN(name, level) fp_##name##_##level
#define FP_JOIN_EXPANDED(name, level) FP_JOIN(name, level)
/* This level's own name for something. */
#define FP_AT_LEVEL(name) FP_JOIN_EXPANDED(name, FP_LEVEL)
#define FP_HANDLER(name) \
    const struct fp_uop *FP_AT_LEVEL(name)(struct fp_exec * exec, const struct fp_uop *uop, uint32_t mask)

#define FP_INLINE static inline __attribute__((always_inline))
#define FP_ALL(lane) for (unsigned lane = 0; lane < FP_LANES; lane++)

/* A lane of all ones for each bit that is set. */
FP_INLINE void fp_spread(uint32_t *row, uint32_t bits)
{
#define FOUR(n) 1U << (n), 2U << (n), 4U << (n), 8U << (n)
    static const struct fp_row own = {{FOUR(0), FOUR(4), FOUR(8), FOUR(12), FOUR(16), FOUR(20), FOUR(24), FOUR(28)}};
#undef FOUR
    FP_ALL (lane)
        row[lane] = bits & own.lane[lane] ? UINT32_MAX : 0;
}

/* A bit for each lane that is not 0. */
FP_INLINE uint32_t fp_nonzero(const uint32_t *row)
{
    uint32_t zeros = 0;
#if defined __AVX512F__
    for (unsigned i = 0; i < FP_LANES; i += 16)
        zeros |= (uint32_t)_mm512_cmpeq_epi32_mask(_mm512_load_si512(row + i), _mm512_setzero_si512()) << i;
#elif defined __AVX2__
    for (unsigned i = 0; i < FP_LANES; i += 8) {
        __m256i same = _mm256_cmpeq_epi32(_mm256_load_si256((const __m256i *)(row + i)), _mm256_setzero_si256());
        zeros |= (uint32_t)_mm256_movemask_ps(_mm256_castsi256_ps(same)) << i;
    }
#elif defined __SSE2__
    for (unsigned i = 0; i < FP_LANES; i += 4) {
        __m128i same = _mm_cmpeq_epi32(_mm_load_si128((const __m128i *)(row + i)), _mm_setzero_si128());
        zeros |= (uint32_t)_mm_movemask_ps(_mm_castsi128_ps(same)) << i;
    }
#else
    FP_ALL (lane)
        zeros |= (uint32_t)!row[lane] << lane;
#endif
    return ~zeros;
}

/* Sets only the lanes of the mask. */
FP_INLINE void fp_store_row(uint32_t *restrict to, const uint32_t *restrict from, uint32_t mask)
{
#ifdef __AVX512F__
    for (unsigned i = 0; i < FP_LANES; i += 16) {
        __m512i row = _mm512_load_si512(from + i);
        if (__builtin_expect(mask != FP_ALL_LANES, 0))
            row = _mm512_mask_mov_epi32(_mm512_load_si512(to + i), (__mmask16)(mask >> i), row);
        _mm512_store_si512(to + i, row);
    }
#else
    struct fp_row chosen;
    if (mask == FP_ALL_LANES) {
        FP_ALL (lane)
            to[lane] = from[lane];
        return;
    }
    fp_spread(chosen.lane, mask);
    FP_ALL (lane)
        to[lane] ^= (to[lane] ^ from[lane]) & chosen.lane[lane];
#endif
}

FP_INLINE void fp_fill_row(uint32_t *to, uint32_t value, uint32_t mask)
{
    struct fp_row row;
    FP_ALL (lane)
        row.lane[lane] = value;
    fp_store_row(to, row.lane, mask);
}

FP_INLINE uint32_t fp_lanes_other_than(const uint32_t *row, uint32_t value)
{
    struct fp_row differences;
    FP_ALL (lane)
        differences.lane[lane] = row[lane] ^ value;
    return fp_nonzero(differences.lane);
}

FP_INLINE bool fp_is_uniform(const uint32_t *row, uint32_t mask)
{
    return !(fp_lanes_other_than(row, row[fp_first_lane(mask)]) & mask);
}

/* How the 64-bit numbers of some lanes relate to one another. */
struct fp_shape {
    uint64_t first, last;
    int32_t stride;
    bool strided; /* lane L has first + stride * (L - the first lane), and all have the same upper word */
};

FP_INLINE struct fp_shape fp_shape_of(const uint32_t *low, const uint32_t *high, uint32_t mask)
{
    unsigned first = fp_first_lane(mask), last = FP_LANES - 1 - (unsigned)__builtin_clz(mask);
    uint32_t start = low[first], upper = high[first], rest = mask & (mask - 1);
    struct fp_shape shape = {start | (uint64_t)upper << 32, .strided = true};
    if (rest) {
        unsigned second = fp_first_lane(rest);
        shape.stride = (int32_t)(low[second] - start);
        if (second != first + 1)
            shape.stride /= (int32_t)(second - first);
        struct fp_row errors;
        uint32_t stride = (uint32_t)shape.stride, origin = start - stride * first;
        FP_ALL (lane)
            errors.lane[lane] = (low[lane] ^ (origin + stride * lane)) | (high[lane] ^ upper);
        shape.strided = !(fp_nonzero(errors.lane) & mask);
    }
    shape.last = shape.first + (uint64_t)((int64_t)shape.stride * (int64_t)(last - first));
    shape.strided &= shape.last >> 32 == upper;
    return shape;
}

#endif
