/* See vector/matrices.h. */
#include "lib/emulator/engine/vector/matrices.h"

#include "lib/emulator/engine/vector/level/words.h"

#include <math.h>

/* The most elements in a row of K, with elements of a single bit and of more. */
enum { MOST_BITS = 256, MOST_ELEMENTS = 128 };

typedef float floats __attribute__((vector_size(sizeof(struct fp_column)), may_alias));
typedef int32_t integers __attribute__((vector_size(sizeof(struct fp_column)), may_alias));

/* A float with neither infinities nor NaNs, whose bits have been moved to the top of a word. */
FP_INLINE float finite_float(uint32_t top, unsigned exponent_bits, unsigned mantissa_bits)
{
    unsigned bias = (1U << (exponent_bits - 1)) - 1;
    uint32_t size = top << 1 >> (32 - exponent_bits - mantissa_bits);
    uint32_t subnormal = fp_float_bits((float)(int32_t)size / (float)(1U << (bias - 1 + mantissa_bits)));
    uint32_t normal = (size << (23 - mantissa_bits)) + ((127 - bias) << 23);
    return fp_as_float((top & FP_SIGN) | (size >> mantissa_bits ? normal : subnormal));
}

/* The element is in the highest bits of `top`. */
FP_INLINE float value_of(enum fp_element element, uint32_t top)
{
    switch (element) {
    case FP_ELEMENT_F16:
        return fp_as_float(f32_from_f16(top >> 16));
    case FP_ELEMENT_BF16:
        return fp_as_float(top & 0xffff0000);
    case FP_ELEMENT_TF32:
        return fp_as_float(top & 0xffffe000);
    case FP_ELEMENT_E4M3:
        return (top & 0x7f000000) == 0x7f000000 ? NAN : finite_float(top, 4, 3);
    case FP_ELEMENT_E5M2:
        return fp_as_float(f32_from_f16(top >> 24 << 8));
    case FP_ELEMENT_E2M3:
        return finite_float(top << 2, 2, 3);
    case FP_ELEMENT_E3M2:
        return finite_float(top << 2, 3, 2);
    case FP_ELEMENT_E2M1:
        return finite_float(top << 2, 2, 1);
    case FP_ELEMENT_PACKED_E2M1:
        return finite_float(top, 2, 1);
    case FP_ELEMENT_S8:
    case FP_ELEMENT_S4:
        return (float)((int32_t)top >> (32 - fp_element_bits(element)));
    case FP_ELEMENT_SIGN_BIT:
        return top & FP_SIGN ? -1.0F : 1.0F;
    default:
        return (float)(int32_t)(top >> (32 - fp_element_bits(element)));
    }
}

FP_INLINE void widen_as(enum fp_element element, const uint32_t *restrict words, size_t count, float *restrict values)
{
    unsigned bits = fp_element_bits(element);
    for (unsigned end = bits; end <= 32; end += bits)
        for (const uint32_t *word = words; word < words + count; word += FP_TILE_ROWS, values += FP_TILE_ROWS) {
#ifdef __AVX512F__
            if (element == FP_ELEMENT_F16) {
                __m512i halves = _mm512_srli_epi32(_mm512_loadu_si512(word), end - bits);
                _mm512_store_ps(values, _mm512_cvtph_ps(_mm512_cvtepi32_epi16(halves)));
                continue;
            }
#endif
#pragma GCC unroll 1
            for (unsigned i = 0; i < FP_TILE_ROWS; i++)
                values[i] = value_of(element, word[i] << (32 - end));
        }
}

/* The values come in planes: the first element of every word, then the second. `count` is a multiple of 16. */
static void widen(enum fp_element element, const uint32_t *words, size_t count, float *values)
{
    switch (element) {
#define AS(name)                                           \
    case FP_ELEMENT_##name:                                \
        widen_as(FP_ELEMENT_##name, words, count, values); \
        break
        AS(F16);
        AS(BF16);
        AS(TF32);
        AS(E4M3);
        AS(E5M2);
        AS(E2M3);
        AS(E3M2);
        AS(E2M1);
        AS(PACKED_E2M1);
        AS(U8);
        AS(S8);
        AS(U4);
        AS(S4);
        AS(B1);
        AS(SIGN_BIT);
#undef AS
    default:
        break;
    }
}

/* A tile of A and a group of B, widened. */
struct factors {
    const struct fp_product *product;
    const struct fp_tile *tile;
    const floats *a;
    const float *b;
    const uint32_t *b_scales;
    bool by_word;
};

FP_INLINE void add_products_as(const struct factors *factors, unsigned first, unsigned end, floats *sums, bool sparse,
                               size_t row_step, size_t word_step)
{
    size_t words = factors->product->words;
    unsigned bits = fp_element_bits(factors->product->a);
    floats held[FP_GROUP_ROWS];
    for (unsigned n = 0; n < FP_GROUP_ROWS; n++)
        held[n] = sums[n];
    for (unsigned word = first; word < end; word++) {
        const floats *a = factors->a + word;
        const float *b = factors->b + word * word_step;
        for (unsigned shift = 0; shift < 32; shift += bits, a += words, b += words * FP_GROUP_ROWS) {
            integers present = ~(integers){0};
            if (sparse)
                present = -(*(const integers *)&factors->tile->present[word] >> shift & 1);
                /* What a sparse A lacks is not a zero, which would make a NaN of an infinity in B. */
#pragma GCC unroll 8
            for (unsigned n = 0; n < FP_GROUP_ROWS; n++)
                held[n] += (floats)((integers)(*a * b[n * row_step]) & present);
        }
    }
    for (unsigned n = 0; n < FP_GROUP_ROWS; n++)
        sums[n] = held[n];
}

/* Over some of the words along K. The commonest forms get loops of their own. */
static void add_products(const struct factors *factors, unsigned first, unsigned end, floats *sums)
{
    size_t words = factors->product->words;
    if (factors->product->sparse)
        add_products_as(factors, first, end, sums, true, factors->by_word ? 1 : words,
                        factors->by_word ? FP_GROUP_ROWS : 1);
    else if (factors->by_word)
        add_products_as(factors, first, end, sums, false, 1, FP_GROUP_ROWS);
    else if (words == FP_MOST_K_WORDS / 2)
        add_products_as(factors, first, end, sums, false, FP_MOST_K_WORDS / 2, 1);
    else
        add_products_as(factors, first, end, sums, false, words, 1);
}

/* A ue4m3 is an e4m3 without its sign. */
static double scale_of(const struct fp_product *product, uint32_t scales, unsigned block)
{
    return fabs(fp_float_value(product->scale_format, (uint8_t)(scales >> 8 * block)));
}

/* The product of two scales may lie outside the range of an f32. */
static void add_scaled_products(const struct factors *factors, floats *sums)
{
    const struct fp_product *product = factors->product;
    unsigned words = product->words / product->scale_blocks;
    for (unsigned block = 0; block < product->scale_blocks; block++) {
        floats parts[FP_GROUP_ROWS] = {0};
        double a_scales[FP_TILE_ROWS];
        add_products(factors, block * words, (block + 1) * words, parts);
        for (unsigned i = 0; i < FP_TILE_ROWS; i++)
            a_scales[i] = scale_of(product, factors->tile->scales[i], block);
        for (unsigned n = 0; n < FP_GROUP_ROWS; n++) {
            double b_scale = scale_of(product, factors->b_scales[n], block);
            for (unsigned i = 0; i < FP_TILE_ROWS; i++)
                sums[n][i] = (float)(sums[n][i] + parts[n][i] * a_scales[i] * b_scale);
        }
    }
}

/* Sums of integers start from zero, and stay small enough to be exact. */
FP_INLINE void start_sums(const struct fp_product *product, const struct fp_column *c, float weight, floats *sums)
{
    if (product->c == FP_ELEMENT_S32 || weight == 0) {
        *sums = (floats){0};
        return;
    }
    *sums = *(const floats *)c;
    if (product->c == FP_ELEMENT_F16)
        for (unsigned i = 0; i < FP_TILE_ROWS; i++)
            (*sums)[i] = fp_as_float(f32_from_f16(c->row[i]));
    *sums *= weight;
}

FP_INLINE void end_integer_sums(const struct fp_product *product, const floats *sums, const struct fp_column *c,
                                bool keeps_c, struct fp_column *d)
{
    int32_t bits = (int32_t)product->words * 32;
    bool counts_xor = product->a == FP_ELEMENT_SIGN_BIT, saturates = product->saturates;
    for (unsigned i = 0; i < FP_TILE_ROWS; i++) {
        int32_t sum = counts_xor ? (bits - (int32_t)(*sums)[i]) / 2 : (int32_t)(*sums)[i];
        int64_t total = (int64_t)sum + (keeps_c ? (int32_t)c->row[i] : 0);
        d->row[i] = (uint32_t)(saturates ? FP_MAX(FP_MIN(total, INT32_MAX), INT32_MIN) : total);
    }
}

FP_INLINE void end_sums(const struct factors *factors, const floats *sums, float weight, struct fp_column *d)
{
    struct fp_column result;
    if (factors->product->d == FP_ELEMENT_F32) {
        integers is_nan = (*(const integers *)sums & INT32_MAX) > (int32_t)fp_float_bits(INFINITY);
        *(integers *)&result = (*(const integers *)sums & ~is_nan) | (is_nan & (int32_t)FP_CANONICAL_NAN);
    } else if (factors->product->d == FP_ELEMENT_F16) {
        for (unsigned i = 0; i < FP_TILE_ROWS; i++)
            result.row[i] = f16_from_f32(fp_float_bits((*sums)[i]));
    } else {
        end_integer_sums(factors->product, sums, d, weight != 0, &result);
    }
    FP_EACH_LANE (i, factors->tile->frozen_rows)
        result.row[i] = d->row[i];
    *(integers *)d = *(integers *)&result;
}

static void multiply(const struct fp_product *product, const struct fp_tile *tiles, unsigned tile_count,
                     const struct fp_b_matrix *b, const struct fp_accumulators *d)
{
    floats a_values[FP_MOST_TILES * MOST_ELEMENTS], sums[FP_GROUP_ROWS];
    _Alignas(64) float b_values[FP_GROUP_ROWS * MOST_BITS];
    size_t words = product->words, k = words * 32 >> __builtin_ctz(fp_element_bits(product->a));
    for (unsigned tile = 0; tile < tile_count; tile++)
        widen(product->a, (const uint32_t *)tiles[tile].words, words * FP_TILE_ROWS, (float *)(a_values + tile * k));
    for (size_t i = 0; product->negates && i < tile_count * k; i++)
        a_values[i] = -a_values[i];
    for (unsigned first = 0; first < b->rows; first += FP_GROUP_ROWS) {
        widen(product->b, b->words + first * words, words * FP_GROUP_ROWS, b_values);
        for (unsigned tile = 0; tile < tile_count; tile++) {
            struct factors factors = {product, &tiles[tile], a_values + tile * k, b_values, NULL, b->by_word};
            struct fp_column *columns = d->columns + tile * d->tile_step + first * d->column_step;
            for (unsigned n = 0; n < FP_GROUP_ROWS; n++)
                start_sums(product, &columns[n * d->column_step], d->weight, &sums[n]);
            if (product->scale_blocks) {
                factors.b_scales = b->scales + first;
                add_scaled_products(&factors, sums);
            } else {
                add_products(&factors, 0, product->words, sums);
            }
            for (unsigned n = 0; n < FP_GROUP_ROWS; n++)
                end_sums(&factors, &sums[n], d->weight, &columns[n * d->column_step]);
        }
    }
}

#ifdef __AVX512F__
/* Eight words that are `step` apart, and the eight that lie `distance` after those. */
FP_INLINE __m512i two_runs(int first, int step, int distance)
{
#define RUN(n) \
    (n), (n) + step, (n) + 2 * step, (n) + 3 * step, (n) + 4 * step, (n) + 5 * step, (n) + 6 * step, (n) + 7 * step
    return (__m512i)(integers){RUN(first), RUN(first + distance)};
#undef RUN
}

static void gather_quads(const uint32_t *upper, const uint32_t *lower, struct fp_column *columns, size_t step)
{
    for (int t = 0; t < FP_QUAD; t += 2) {
        __m512i order = two_runs(t, FP_QUAD, 1);
        __m512i above = _mm512_permutex2var_epi32(_mm512_load_si512(upper), order, _mm512_load_si512(upper + 16));
        __m512i below = _mm512_permutex2var_epi32(_mm512_load_si512(lower), order, _mm512_load_si512(lower + 16));
        _mm512_store_si512(&columns[t * step], _mm512_permutex2var_epi32(above, two_runs(0, 1, 16), below));
        _mm512_store_si512(&columns[(t + 1) * step], _mm512_permutex2var_epi32(above, two_runs(8, 1, 16), below));
    }
}

static void scatter_quads(uint32_t *upper, uint32_t *lower, const struct fp_column *columns, size_t step)
{
    const integers quads = {0, 8, 16, 24, 1, 9, 17, 25, 2, 10, 18, 26, 3, 11, 19, 27};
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
static void gather_quads(const uint32_t *upper, const uint32_t *lower, struct fp_column *columns, size_t step)
{
    FP_ALL (lane) {
        columns[lane % FP_QUAD * step].row[lane / FP_QUAD] = upper[lane];
        columns[lane % FP_QUAD * step].row[lane / FP_QUAD + FP_GROUP_ROWS] = lower[lane];
    }
}

static void scatter_quads(uint32_t *upper, uint32_t *lower, const struct fp_column *columns, size_t step)
{
    FP_ALL (lane) {
        upper[lane] = columns[lane % FP_QUAD * step].row[lane / FP_QUAD];
        lower[lane] = columns[lane % FP_QUAD * step].row[lane / FP_QUAD + FP_GROUP_ROWS];
    }
}
#endif

static void transpose(uint32_t *row)
{
    uint16_t from[FP_GROUP_ROWS][FP_GROUP_ROWS], to[FP_GROUP_ROWS][FP_GROUP_ROWS];
    memcpy(from, row, sizeof from);
    for (unsigned i = 0; i < FP_GROUP_ROWS; i++)
        for (unsigned j = 0; j < FP_GROUP_ROWS; j++)
            to[i][j] = from[j][i];
    memcpy(row, to, sizeof to);
}

const struct fp_matrix_functions FP_AT_LEVEL(matrices) = {multiply, gather_quads, scatter_quads, transpose};
