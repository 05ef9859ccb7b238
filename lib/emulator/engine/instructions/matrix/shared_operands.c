/* Operands in shared memory. */
#include "lib/emulator/engine/instructions/matrix/operands.h"
#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/memory.h"

enum { CELL_WORDS = FP_CELL_BYTES / sizeof(uint32_t), MOST_ROW_BYTES = FP_MOST_K_WORDS * sizeof(uint32_t) };

void fp_unpack_cell(uint8_t cell[FP_CELL_BYTES], unsigned bits, unsigned shift)
{
    for (unsigned i = FP_CELL_BYTES; i--;) {
        unsigned first = i * bits / 8, skipped = i * bits % 8;
        unsigned pair = cell[first] | (skipped + bits > 8 ? (unsigned)cell[first + 1] << 8 : 0);
        cell[i] = (uint8_t)((pair >> skipped & ((1U << bits) - 1)) << shift);
    }
}

bool fp_place_shared_rows(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, uint64_t descriptor,
                          uint32_t transposed_bytes, struct fp_shared_rows *matrix)
{
    enum { ABSOLUTE_LEADING_BIT = 52 };
    if (descriptor >> ABSOLUTE_LEADING_BIT & 1)
        return fp_fault(exec, uop, lane, FP_GRID_REFUSED,
                        "gives a matrix an absolute leading address, which the emulator does not know");
    matrix->memory = exec->block->shared;
    matrix->memory_bytes = exec->grid->shared_bytes;
    matrix->layout = fp_matrix_layout(descriptor, transposed_bytes);
    uint32_t last = fp_matrix_address(&matrix->layout, matrix->rows.first + matrix->rows.count - 1,
                                      matrix->words * sizeof(uint32_t) - 1);
    return fp_locate(exec, uop, lane, (struct fp_access){FP_IN_SHARED, FP_READING, FP_CELL_BYTES, 1},
                     last / FP_CELL_BYTES * FP_CELL_BYTES);
}

/* Strides that make a matrix overlap itself can put a cell beyond the last one, which alone was checked. */
static inline void read_cell(const struct fp_shared_rows *matrix, uint32_t offset, void *cell)
{
    uint32_t address = fp_swizzled(matrix->layout.swizzle, matrix->layout.start + offset, matrix->layout.phase);
    memcpy(cell, matrix->memory + FP_MIN(address, matrix->memory_bytes - FP_CELL_BYTES), FP_CELL_BYTES);
    if (matrix->packed_bits)
        fp_unpack_cell(cell, matrix->packed_bits, 6 - matrix->packed_bits);
}

static void read_along_k(struct fp_shared_rows matrix, uint32_t *words)
{
    uint32_t offsets[FP_GROUP_ROWS * FP_MOST_K_WORDS / CELL_WORDS], count = 0;
    for (unsigned row = 0; row < FP_GROUP_ROWS; row++)
        for (unsigned word = 0; word < matrix.words; word += CELL_WORDS)
            offsets[count++] = fp_matrix_offset(&matrix.layout, row, word * sizeof *words);
    for (unsigned row = 0; row < matrix.rows.count; row += FP_GROUP_ROWS) {
        uint32_t group = fp_matrix_offset(&matrix.layout, matrix.rows.first + row, 0);
        for (unsigned i = 0; i < count; i++, words += CELL_WORDS)
            read_cell(&matrix, group + offsets[i], words);
    }
}

/* The elements of 16 rows, for one step along K after the other. */
union lines {
    uint8_t bytes[MOST_ROW_BYTES][FP_TILE_ROWS];
    uint16_t halves[MOST_ROW_BYTES / 2][FP_TILE_ROWS];
    uint32_t words[FP_MOST_K_WORDS][FP_TILE_ROWS];
};

/* Makes a group's rows into words. */
static void interleave(const union lines *restrict lines, size_t element, size_t first, size_t count,
                       uint32_t *restrict words)
{
    for (size_t k = 0; k < count; k++, words += FP_GROUP_ROWS)
        if (element == 1)
            for (size_t i = 0; i < FP_GROUP_ROWS; i++)
                words[i] = lines->bytes[4 * k][first + i] | (uint32_t)lines->bytes[4 * k + 1][first + i] << 8 |
                           (uint32_t)lines->bytes[4 * k + 2][first + i] << 16 |
                           (uint32_t)lines->bytes[4 * k + 3][first + i] << 24;
        else if (element == 2)
            for (size_t i = 0; i < FP_GROUP_ROWS; i++)
                words[i] = lines->halves[2 * k][first + i] | (uint32_t)lines->halves[2 * k + 1][first + i] << 16;
        else
            memcpy(words, &lines->words[k][first], FP_GROUP_ROWS * sizeof *words);
}

static void read_transposed(struct fp_shared_rows matrix, uint32_t *words)
{
    uint32_t element = matrix.layout.transposed_bytes, cell_rows = FP_CELL_BYTES / element;
    uint32_t offsets[MOST_ROW_BYTES], bytes = matrix.words * sizeof *words;
    union lines lines = {0};
    for (uint32_t k = 0; k < bytes; k += element)
        offsets[k] = fp_matrix_offset(&matrix.layout, 0, k);
    for (uint32_t first = 0; first < matrix.rows.count; first += FP_TILE_ROWS) {
        uint32_t rows = FP_MIN(matrix.rows.count - first, FP_TILE_ROWS);
        for (uint32_t row = 0; row < rows; row += cell_rows) {
            uint32_t across = fp_matrix_offset(&matrix.layout, matrix.rows.first + first + row, 0);
            for (uint32_t k = 0; k < bytes; k += element)
                read_cell(&matrix, across + offsets[k], (uint8_t *)&lines + k * FP_TILE_ROWS + row * element);
        }
        for (size_t row = 0; row < rows; row += FP_GROUP_ROWS)
            interleave(&lines, element, row, matrix.words, words + (first + row) * matrix.words);
    }
}

void fp_read_shared_rows(const struct fp_shared_rows *matrix, uint32_t *words)
{
    if (!matrix->layout.transposed_bytes)
        read_along_k(*matrix, words);
    else
        read_transposed(*matrix, words);
}

void fp_read_shared_tiles(const struct fp_shared_rows *matrix, struct fp_tile *tiles)
{
    uint32_t words[FP_MOST_TILES * FP_TILE_ROWS * FP_ROW_WORDS];
    fp_read_shared_rows(matrix, words);
    size_t row_step = matrix->layout.transposed_bytes ? 1 : matrix->words;
    size_t word_step = matrix->layout.transposed_bytes ? FP_GROUP_ROWS : 1;
    for (size_t first = 0; first < matrix->rows.count; first += FP_GROUP_ROWS) {
        struct fp_tile *tile = &tiles[first / FP_TILE_ROWS];
        for (size_t word = 0; word < matrix->words; word++)
            for (size_t row = 0; row < FP_GROUP_ROWS; row++)
                /* NOLINTNEXTLINE(clang-analyzer-core.uninitialized.Assign): all these words were just read. */
                tile->words[word].row[first % FP_TILE_ROWS + row] =
                    words[first * matrix->words + row * row_step + word * word_step];
        tile->frozen_rows = 0;
    }
}
