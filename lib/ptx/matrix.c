#include "lib/ptx/matrix.h"

#include <stddef.h>

/* Layouts repeat in groups of 8 lines. */
enum { GROUP = 8, WARPS_IN_GROUP = 4 };

static uint32_t bits_at(uint64_t descriptor, unsigned shift, unsigned width)
{
    return (uint32_t)(descriptor >> shift) & ((1U << width) - 1);
}

struct fp_matrix_layout fp_matrix_layout(uint64_t descriptor, uint32_t transposed_bytes)
{
    /* wgmma has only the upper two bits. */
    static const enum fp_swizzle swizzles[8] = {
        [1] = FP_SWIZZLE_128B_ATOM_32B, [2] = FP_SWIZZLE_128B, [4] = FP_SWIZZLE_64B, [6] = FP_SWIZZLE_32B};
    return (struct fp_matrix_layout){.start = bits_at(descriptor, 0, 14) * FP_CELL_BYTES,
                                     .leading = bits_at(descriptor, 16, 14) * FP_CELL_BYTES,
                                     .stride = bits_at(descriptor, 32, 14) * FP_CELL_BYTES,
                                     .swizzle = swizzles[bits_at(descriptor, 61, 3)],
                                     .phase = bits_at(descriptor, 49, 3),
                                     .transposed_bytes = transposed_bytes};
}

uint32_t fp_matrix_offset(const struct fp_matrix_layout *layout, uint32_t row, uint32_t k)
{
    uint32_t span = fp_swizzle_span(layout->swizzle), element = layout->transposed_bytes, offset;
    if (!element) {
        offset = row % GROUP * span + row / GROUP * layout->stride + k % span + k / span * layout->leading;
    } else {
        /* A swizzle swaps the roles of the two offsets. */
        uint32_t along_rows = layout->swizzle ? layout->leading : layout->stride;
        uint32_t along_k = layout->swizzle ? layout->stride : layout->leading;
        uint32_t group = layout->swizzle == FP_SWIZZLE_128B_ATOM_32B ? GROUP / 2 : GROUP;
        uint32_t across = row * element + k % element, line = k / element;
        offset = across % span + across / span * along_rows + line % group * span + line / group * along_k;
    }
    return offset;
}

uint32_t fp_matrix_address(const struct fp_matrix_layout *layout, uint32_t row, uint32_t k)
{
    return fp_swizzled(layout->swizzle, layout->start + fp_matrix_offset(layout, row, k), layout->phase);
}

/* Returns the new count. */
static unsigned add_range(struct fp_portion *ranges, unsigned count, uint32_t address, uint32_t bytes)
{
    struct fp_portion *last = count ? &ranges[count - 1] : NULL;
    if (!last || (address != last->first + last->count && address + bytes != last->first)) {
        ranges[count] = (struct fp_portion){address, bytes};
        return count + 1;
    }
    *last = (struct fp_portion){address < last->first ? address : last->first, last->count + bytes};
    return count;
}

unsigned fp_matrix_ranges(const struct fp_matrix_layout *layout, struct fp_portion rows, uint32_t row_bytes,
                          struct fp_portion out[FP_MAX_MATRIX_RANGES])
{
    uint32_t element = layout->transposed_bytes, end = rows.first + rows.count;
    unsigned count = 0;
    for (uint32_t row = rows.first; !element && row < end; row++)
        for (uint32_t k = 0; k < row_bytes; k += FP_CELL_BYTES)
            count = add_range(out, count, fp_matrix_address(layout, row, k), FP_CELL_BYTES);
    for (uint32_t k = 0; element && k < row_bytes; k += element)
        for (uint32_t row = rows.first; row < end; row += FP_CELL_BYTES / element) {
            uint32_t left = (end - row) * element;
            count =
                add_range(out, count, fp_matrix_address(layout, row, k), left < FP_CELL_BYTES ? left : FP_CELL_BYTES);
        }
    return count;
}

bool fp_mma_shape(uint32_t descriptor, bool paired, bool stationary, struct fp_mma_shape *shape)
{
    bool sparse = bits_at(descriptor, 2, 1);
    uint32_t n = bits_at(descriptor, 17, 6) * 8, rows = bits_at(descriptor, 24, 5) * 16 >> paired;
    /* With fewer rows than lanes, either half of the lanes stay unused, or D is folded to fill them. */
    bool half_lanes = rows < FP_TENSOR_LANES && !stationary && (!paired || sparse);
    *shape = (struct fp_mma_shape){.a_rows = rows,
                                   .b_rows = n >> paired,
                                   .b_row_bytes = FP_MATRIX_ROW_BYTES << sparse,
                                   .n = n,
                                   .d_columns = half_lanes ? n : n * rows / FP_TENSOR_LANES,
                                   .a_transposed = bits_at(descriptor, 15, 1),
                                   .b_transposed = bits_at(descriptor, 16, 1),
                                   .half_lanes = half_lanes};
    return (rows == 128 || rows == 64 || (rows == 32 && stationary)) && n && n <= FP_MAX_MATRIX_ROWS &&
           shape->b_rows % GROUP == 0;
}

/* An address has the lane in its upper half, and the column in its lower. */
static uint32_t half_of(uint32_t address)
{
    return bits_at(address, 16 + 4, 1);
}

struct fp_tensor_tile fp_block_tile(uint32_t address, uint32_t columns, bool half_lanes)
{
    return (struct fp_tensor_tile){bits_at(address, 0, 16), columns, half_lanes ? 0x55 << half_of(address) : 0xff};
}

struct fp_tensor_tile fp_warp_tile(uint32_t address, uint32_t columns, uint32_t lanes, uint32_t warp)
{
    uint32_t halves = lanes == 16 ? 1 << half_of(address) : 3;
    return (struct fp_tensor_tile){bits_at(address, 0, 16), columns, (uint8_t)(halves << 2 * (warp % WARPS_IN_GROUP))};
}
