/* The bits of a tensor map. */
#include "lib/ptx/tensor_map.h"

#include <string.h>

/* Where a field starts, and how wide it is, in bits. Item n of an array follows item n - 1. */
struct field {
    unsigned start, width;
};

static const struct field ADDRESS = {0, 64}, IM2COL = {64, 1}, LAST_DIMENSION = {68, 3}, TYPE = {71, 4},
                          INTERLEAVE = {75, 2}, SWIZZLE = {77, 2}, FILL = {79, 1}, ROUNDS_TO_TF32 = {80, 1},
                          ATOMICITY = {83, 2}, STRIDES_LOW = {96, 32}, STRIDES_HIGH = {224, 4}, DIMS = {256, 32},
                          STEPS = {416, 3}, BOX = {440, 8}, PIXELS = {448, 10};
enum { LOWER_CORNER = 480, UPPER_CORNER = 496, CORNER_BITS = 16, STRIDE_UNIT = 16 };

/* The hardware numbers types as PTX does, but has no numbers of its own for tf32. */
static const uint8_t types_in_ptx[FP_TENSOR_TYPES] = {
    FP_TENSOR_U8,       FP_TENSOR_U16, FP_TENSOR_U32,       FP_TENSOR_S32,      FP_TENSOR_U64,  FP_TENSOR_S64,
    FP_TENSOR_F16,      FP_TENSOR_F32, FP_TENSOR_F32_FTZ,   FP_TENSOR_F64,      FP_TENSOR_BF16, FP_TENSOR_TF32,
    FP_TENSOR_TF32_FTZ, FP_TENSOR_U4,  FP_TENSOR_U4_PADDED, FP_TENSOR_U6_PADDED};
enum { PTX_F32 = 7, PTX_TF32 = 11, TF32_TYPES = 2 };

/* No field crosses a word. */
static uint64_t get(const uint64_t *words, struct field field, unsigned item)
{
    unsigned start = field.start + item * field.width;
    return words[start / 64] >> start % 64 & UINT64_MAX >> (64 - field.width);
}

static void set(uint64_t *words, struct field field, unsigned item, uint64_t value)
{
    unsigned start = field.start + item * field.width;
    uint64_t mask = UINT64_MAX >> (64 - field.width) << start % 64;
    words[start / 64] = (words[start / 64] & ~mask) | (value << start % 64 & mask);
}

static void set_stride(uint64_t *words, unsigned item, uint64_t bytes)
{
    set(words, STRIDES_LOW, item, bytes / STRIDE_UNIT);
    set(words, STRIDES_HIGH, item, bytes / STRIDE_UNIT >> STRIDES_LOW.width);
}

static void set_type(uint64_t *words, uint64_t in_ptx)
{
    bool rounds = in_ptx - PTX_TF32 < TF32_TYPES;
    set(words, ROUNDS_TO_TF32, 0, rounds);
    set(words, TYPE, 0, rounds ? in_ptx - PTX_TF32 + PTX_F32 : in_ptx > PTX_TF32 ? in_ptx - TF32_TYPES : in_ptx);
}

static uint64_t get_type(const uint64_t *words)
{
    uint64_t type = get(words, TYPE, 0);
    if (get(words, ROUNDS_TO_TF32, 0) && type - PTX_F32 < TF32_TYPES)
        return type - PTX_F32 + PTX_TF32;
    return type >= PTX_TF32 ? type + TF32_TYPES : type;
}

/* The dimensions between the channels and the batch share a corner's bits. */
static struct field corner(unsigned start, uint32_t rank)
{
    return (struct field){start, CORNER_BITS / (rank - 2)};
}

static int32_t get_signed(const uint64_t *words, struct field field, unsigned item)
{
    int32_t sign = 1 << (field.width - 1);
    return ((int32_t)get(words, field, item) ^ sign) - sign;
}

void fp_tensor_map_encode(const struct fp_tensor_map *map, void *bytes)
{
    uint64_t words[FP_TENSOR_MAP_BYTES / 8] = {0};
    set(words, ADDRESS, 0, map->address);
    set(words, IM2COL, 0, map->im2col);
    set(words, LAST_DIMENSION, 0, map->rank - 1);
    for (unsigned in_ptx = 0; in_ptx < FP_TENSOR_TYPES; in_ptx++)
        if (types_in_ptx[in_ptx] == map->type)
            set_type(words, in_ptx);
    set(words, INTERLEAVE, 0, map->interleave);
    set(words, SWIZZLE, 0, map->swizzle < FP_SWIZZLE_128B ? map->swizzle : FP_SWIZZLE_128B);
    set(words, ATOMICITY, 0, map->swizzle < FP_SWIZZLE_128B ? 0 : map->swizzle - FP_SWIZZLE_128B);
    set(words, FILL, 0, map->fills_nan);
    for (unsigned i = 0; i < map->rank; i++) {
        set(words, DIMS, i, map->dims[i] - 1);
        set(words, STEPS, i, map->steps[i] - 1);
        if (i)
            set_stride(words, i - 1, map->strides[i - 1]);
        if (!i || !map->im2col)
            set(words, BOX, i, map->box[i] - 1);
    }
    for (unsigned i = 0; map->im2col && i + 2 < map->rank; i++) {
        set(words, PIXELS, 0, map->box[1] - 1);
        set(words, corner(LOWER_CORNER, map->rank), i, (uint64_t)map->lower[i]);
        set(words, corner(UPPER_CORNER, map->rank), i, (uint64_t)map->upper[i]);
    }
    memcpy(bytes, words, sizeof words);
}

bool fp_tensor_map_decode(const void *bytes, struct fp_tensor_map *map)
{
    uint64_t words[FP_TENSOR_MAP_WORDS];
    memcpy(words, bytes, sizeof words);
    uint32_t swizzle = (uint32_t)get(words, SWIZZLE, 0);
    *map = (struct fp_tensor_map){
        .address = get(words, ADDRESS, 0),
        .rank = (uint32_t)get(words, LAST_DIMENSION, 0) + 1,
        .interleave = (uint32_t)get(words, INTERLEAVE, 0),
        .swizzle = swizzle + (swizzle == FP_SWIZZLE_128B ? (uint32_t)get(words, ATOMICITY, 0) : 0),
        .im2col = get(words, IM2COL, 0),
        .fills_nan = get(words, FILL, 0),
    };
    if (map->rank > FP_MAX_TENSOR_RANK || get_type(words) >= FP_TENSOR_TYPES || (map->im2col && map->rank < 3))
        return false;
    map->type = types_in_ptx[get_type(words)];
    for (unsigned i = 0; i < map->rank; i++) {
        map->dims[i] = get(words, DIMS, i) + 1;
        map->steps[i] = (uint32_t)get(words, STEPS, i) + 1;
        if (i)
            map->strides[i - 1] =
                (get(words, STRIDES_LOW, i - 1) | get(words, STRIDES_HIGH, i - 1) << STRIDES_LOW.width) * STRIDE_UNIT;
        if (!i || !map->im2col)
            map->box[i] = (uint32_t)get(words, BOX, i) + 1;
    }
    for (unsigned i = 0; map->im2col && i + 2 < map->rank; i++) {
        map->box[1] = (uint32_t)get(words, PIXELS, 0) + 1;
        map->lower[i] = get_signed(words, corner(LOWER_CORNER, map->rank), i);
        map->upper[i] = get_signed(words, corner(UPPER_CORNER, map->rank), i);
    }
    return true;
}

bool fp_tensor_map_replace(void *bytes, enum fp_tensor_field field, uint32_t ordinal, uint64_t value)
{
    const struct {
        struct field field;
        unsigned items, least;
    } plain[] = {
        [FP_FIELD_GLOBAL_ADDRESS] = {ADDRESS, 1, 0},
        [FP_FIELD_RANK] = {LAST_DIMENSION, 1, 0},
        [FP_FIELD_BOX_DIM] = {BOX, FP_MAX_TENSOR_RANK, 1},
        [FP_FIELD_GLOBAL_DIM] = {DIMS, FP_MAX_TENSOR_RANK, 1},
        [FP_FIELD_ELEMENT_STRIDE] = {STEPS, FP_MAX_TENSOR_RANK, 1},
        [FP_FIELD_INTERLEAVE_LAYOUT] = {INTERLEAVE, 1, 0},
        [FP_FIELD_SWIZZLE_MODE] = {SWIZZLE, 1, 0},
        [FP_FIELD_SWIZZLE_ATOMICITY] = {ATOMICITY, 1, 0},
        [FP_FIELD_FILL_MODE] = {FILL, 1, 0},
    };
    uint64_t words[FP_TENSOR_MAP_WORDS];
    memcpy(words, bytes, sizeof words);
    if (field == FP_FIELD_GLOBAL_STRIDE && ordinal < FP_MAX_TENSOR_RANK - 1)
        set_stride(words, ordinal, value);
    else if (field == FP_FIELD_ELEMTYPE && value < FP_TENSOR_TYPES)
        set_type(words, value);
    else if (ordinal < plain[field].items && (field != FP_FIELD_SWIZZLE_MODE || value <= FP_SWIZZLE_128B))
        set(words, plain[field].field, ordinal, value - plain[field].least);
    else
        return false;
    memcpy(bytes, words, sizeof words);
    return true;
}
