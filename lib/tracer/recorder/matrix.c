#include "lib/tracer/recorder/matrix.h"

#include <stddef.h>

/* Layouts are made of 16-byte cells, in groups of 8 lines. */
enum { CELL = 16, LINES = 8, CELLS_ALONG_K = 2, ELEMENTS_ALONG_K = 16, ELEMENTS_IN_CELL = 8 };

struct layout {
    uint32_t start, leading, stride;
    uint32_t cells; /* in a line: 1, or the width of the swizzle */
    uint32_t phase;
    struct fp_portion *out;
    unsigned count;
};

static uint32_t offset_at(uint64_t descriptor, unsigned shift)
{
    return (uint32_t)(descriptor >> shift & 0x3fff) * CELL;
}

static void add_cell(struct layout *layout, uint32_t offset)
{
    uint32_t address = layout->start + offset;
    address ^= (((address >> 7) - layout->phase) & (layout->cells - 1)) * CELL;
    struct fp_portion *last = layout->count ? &layout->out[layout->count - 1] : NULL;
    if (last && (address == last->first + last->count || address + CELL == last->first)) {
        last->first = address < last->first ? address : last->first;
        last->count += CELL;
    } else {
        layout->out[layout->count++] = (struct fp_portion){address, CELL};
    }
}

static void add_along_k(struct layout *layout, struct fp_portion rows)
{
    for (uint32_t row = rows.first; row < rows.first + rows.count; row++)
        for (uint32_t k = 0; k < CELLS_ALONG_K; k++)
            add_cell(layout, row % LINES * layout->cells * CELL + row / LINES * layout->stride +
                                 k * (layout->cells == 1 ? layout->leading : CELL));
}

static void add_transposed(struct layout *layout, struct fp_portion rows)
{
    /* A swizzle swaps the roles of the two offsets. */
    uint32_t along_rows = layout->cells == 1 ? layout->stride : layout->leading;
    uint32_t along_k = layout->cells == 1 ? layout->leading : layout->stride;
    for (uint32_t k = 0; k < ELEMENTS_ALONG_K; k++)
        for (uint32_t cell = rows.first / ELEMENTS_IN_CELL; cell < (rows.first + rows.count) / ELEMENTS_IN_CELL; cell++)
            add_cell(layout, cell % layout->cells * CELL + cell / layout->cells * along_rows +
                                 k % LINES * layout->cells * CELL + k / LINES * along_k);
}

unsigned fp_matrix_ranges(uint64_t descriptor, struct fp_portion rows, bool transposed,
                          struct fp_portion out[FP_MAX_MATRIX_RANGES])
{
    static const uint32_t cells_of_swizzle[] = {1, 8, 4, 2};
    struct layout layout = {.start = offset_at(descriptor, 0),
                            .leading = offset_at(descriptor, 16),
                            .stride = offset_at(descriptor, 32),
                            .cells = cells_of_swizzle[descriptor >> 62],
                            .phase = (uint32_t)(descriptor >> 49 & 7),
                            .out = out};
    (transposed ? add_transposed : add_along_k)(&layout, rows);
    return layout.count;
}
