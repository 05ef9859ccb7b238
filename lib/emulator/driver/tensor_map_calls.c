/* Making tensor maps. What NVIDIA's manual rules out is an invalid value here too. */
#include "lib/emulator/driver/state.h"
#include "lib/ptx/tensor_map.h"

enum {
    FIRST_SM = 90,
    MAP_ALIGNMENT = 64,
    MOST_BOX_EXTENT = 256,
    MOST_PIXELS = 1024,
    MOST_STEP = 8,
    STRIDE_BITS = 40,
    CORNER_BITS = 16,
    PADDED_BOX_EXTENT = 128,
    INTERLEAVE_32B = 2,
    LARGEST_PROMOTION = 3,
};

static uint32_t alignment_of(const struct fp_tensor_map *map)
{
    return map->interleave == INTERLEAVE_32B || map->type >= FP_TENSOR_U4_PADDED ? 2 * FP_CELL_BYTES : FP_CELL_BYTES;
}

static bool has_valid_rows(const struct fp_tensor_map *map)
{
    struct fp_tensor_box box;
    fp_tensor_box(map, map->im2col ? FP_TENSOR_IM2COL : FP_TENSOR_TILE, &box);
    if (map->type >= FP_TENSOR_U4_PADDED && (map->box[0] != PADDED_BOX_EXTENT || map->dims[0] % PADDED_BOX_EXTENT))
        return false;
    if (map->interleave)
        return map->rank >= 3 && (map->interleave != INTERLEAVE_32B || map->swizzle == FP_SWIZZLE_32B);
    return box.row_bytes % FP_CELL_BYTES == 0 && (!map->swizzle || box.row_bytes <= fp_swizzle_span(map->swizzle));
}

#define TENSOR \
    CUtensorMap *encoded, unsigned type, uint32_t rank, void *address, const uint64_t *dims, const uint64_t *strides
#define MODES const uint32_t *steps, unsigned interleave, unsigned swizzle, unsigned promotion, unsigned fill

/* `map` has its box already. */
static CUresult encode(struct fp_tensor_map map, TENSOR, MODES)
{
    FP_ENTER();
    FP_REQUIRE(fp_device.model->sm >= FIRST_SM, CUDA_ERROR_NOT_SUPPORTED);
    FP_VALID(encoded && (uintptr_t)encoded % MAP_ALIGNMENT == 0 && dims && steps && (strides || rank == 1));
    FP_VALID(type < FP_TENSOR_TYPES && interleave <= INTERLEAVE_32B && swizzle <= FP_SWIZZLE_128B_ATOM_64B &&
             promotion <= LARGEST_PROMOTION && fill <= (type >= FP_TENSOR_F16 && type < FP_TENSOR_U4));
    map.address = (uintptr_t)address;
    map.rank = rank;
    map.type = type;
    map.interleave = interleave;
    map.swizzle = swizzle;
    map.fills_nan = fill;
    for (uint32_t i = 0; i < rank; i++) {
        map.dims[i] = dims[i];
        map.steps[i] = steps[i];
        FP_VALID(dims[i] - 1 <= UINT32_MAX && steps[i] - 1 < MOST_STEP);
    }
    for (uint32_t i = 0; i + 1 < rank; i++) {
        map.strides[i] = strides[i];
        FP_VALID(strides[i] % alignment_of(&map) == 0 && !(strides[i] >> STRIDE_BITS));
    }
    FP_VALID(map.address % alignment_of(&map) == 0 && has_valid_rows(&map));
    fp_tensor_map_encode(&map, encoded);
    return CUDA_SUCCESS;
}

#define ENCODE(map) \
    encode(map, encoded, type, rank, address, dims, strides, steps, interleave, swizzle, promotion, fill)

FP_CALL(cuTensorMapEncodeTiled, (TENSOR, const uint32_t *box, MODES))
{
    struct fp_tensor_map map = {0};
    FP_VALID(box && rank - 1 < FP_MAX_TENSOR_RANK);
    for (uint32_t i = 0; i < rank; i++) {
        map.box[i] = box[i];
        FP_VALID(box[i] - 1 < MOST_BOX_EXTENT);
    }
    return ENCODE(map);
}

FP_CALL(cuTensorMapEncodeIm2col,
        (TENSOR, const int *lower, const int *upper, uint32_t channels, uint32_t pixels, MODES))
{
    struct fp_tensor_map map = {.box = {channels, pixels}, .im2col = true};
    FP_VALID(dims && lower && upper && rank >= 3 && rank <= FP_MAX_TENSOR_RANK);
    FP_VALID(channels - 1 < MOST_BOX_EXTENT && pixels - 1 < MOST_PIXELS);
    int limit = 1 << (CORNER_BITS / (rank - 2) - 1);
    for (uint32_t i = 0; i + 2 < rank; i++) {
        map.lower[i] = lower[i];
        map.upper[i] = upper[i];
        FP_VALID(FP_MIN(lower[i], upper[i]) >= -limit && FP_MAX(lower[i], upper[i]) < limit &&
                 (int64_t)dims[i + 1] > lower[i] - upper[i]);
    }
    return ENCODE(map);
}

FP_CALL(cuTensorMapReplaceAddress, (CUtensorMap * encoded, void *address))
{
    struct fp_tensor_map map;
    FP_VALID(encoded && (uintptr_t)encoded % MAP_ALIGNMENT == 0 && fp_tensor_map_decode(encoded, &map));
    FP_VALID((uintptr_t)address % alignment_of(&map) == 0);
    fp_tensor_map_replace(encoded, FP_FIELD_GLOBAL_ADDRESS, 0, (uintptr_t)address);
    return CUDA_SUCCESS;
}
