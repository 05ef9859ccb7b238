/* The bytes that a tensor copy moves. */
#include "lib/ptx/tensor_map.h"
#include "lib/support/memory.h"

enum { GATHERED_ROWS = 4, MAX_BOX_BYTES = 256 << 10, ELEMENTS_IN_PADDED_CELL = 16 };

static uint32_t rows_along(const struct fp_tensor_map *map, unsigned dimension)
{
    return (map->box[dimension] + map->steps[dimension] - 1) / map->steps[dimension];
}

bool fp_tensor_box(const struct fp_tensor_map *map, enum fp_tensor_mode mode, struct fp_tensor_box *box)
{
    static const uint8_t bits[FP_TENSOR_TYPES] = {8, 16, 32, 32, 64, 64, 16, 32, 64, 16, 32, 32, 32, 4, 4, 6};
    bool padded = map->type >= FP_TENSOR_U4_PADDED;
    uint64_t rows = mode == FP_TENSOR_IM2COL ? map->box[1] : mode == FP_TENSOR_FOUR_ROWS ? GATHERED_ROWS : 1;
    for (unsigned i = 1; mode == FP_TENSOR_TILE && i < map->rank; i++)
        rows *= rows_along(map, i);
    *box = (struct fp_tensor_box){.rows = (uint32_t)rows,
                                  .row_bytes = map->box[0] * (padded ? 8 : bits[map->type]) / 8,
                                  .element_bits = bits[map->type],
                                  .cell_bytes = padded ? ELEMENTS_IN_PADDED_CELL * bits[map->type] / 8 : FP_CELL_BYTES};
    bool suits = map->im2col == (mode == FP_TENSOR_IM2COL) && (mode != FP_TENSOR_FOUR_ROWS || map->rank == 2);
    bool fills_swizzle = !map->swizzle || rows == 1 || box->row_bytes == fp_swizzle_span(map->swizzle);
    return suits && fills_swizzle && !map->interleave && box->row_bytes && box->row_bytes % FP_CELL_BYTES == 0 &&
           rows * box->row_bytes <= MAX_BOX_BYTES;
}

/* Moves `at` to the next row. For im2col it is the pixel under the filter's first element. */
static void advance(const struct fp_tensor_map *map, const struct fp_tensor_copy *copy, uint32_t row, int64_t *at)
{
    if (copy->mode == FP_TENSOR_FOUR_ROWS) {
        at[1] = copy->coordinates[FP_MIN(row + 1, GATHERED_ROWS)];
        return;
    }
    for (unsigned i = 1; i < map->rank; i++) {
        at[i] += map->steps[i];
        if (i + 1 == map->rank)
            return;
        int64_t first = map->im2col ? map->lower[i - 1] : copy->coordinates[i];
        if (at[i] < (map->im2col ? (int64_t)map->dims[i] + map->upper[i - 1] : first + map->box[i]))
            return;
        at[i] = first;
    }
}

void fp_tensor_each_row(const struct fp_tensor_map *map, const struct fp_tensor_copy *copy,
                        void (*visit)(void *context, struct fp_tensor_row row), void *context)
{
    struct fp_tensor_box box;
    int64_t at[FP_MAX_TENSOR_RANK];
    for (unsigned i = 0; i < FP_MAX_TENSOR_RANK; i++)
        at[i] = copy->coordinates[i];
    int64_t first = FP_MAX(at[0], 0), end = FP_MIN(at[0] + map->box[0], (int64_t)map->dims[0]);
    if (!fp_tensor_box(map, copy->mode, &box) || first >= end)
        return;
    for (uint32_t row = 0; row < box.rows; advance(map, copy, ++row, at)) {
        struct fp_tensor_row inside = {row * box.row_bytes + (uint32_t)(first - at[0]) * box.row_bytes / map->box[0],
                                       ((uint32_t)(end - first) * box.element_bits + 7) / 8,
                                       map->address + (uint64_t)first * box.element_bits / 8};
        unsigned i = 1;
        for (; i < map->rank; i++) {
            uint64_t index = (uint64_t)(at[i] + (i + 1 < map->rank ? copy->offsets[i - 1] : 0));
            if (index >= map->dims[i])
                break;
            inside.address += index * map->strides[i - 1];
        }
        if (i == map->rank)
            visit(context, inside);
    }
}
