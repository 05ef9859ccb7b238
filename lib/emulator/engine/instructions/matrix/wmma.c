/* wmma.load and wmma.store. PTX does not say which lane has which element; here they lie as mma.c takes them. */
#include "lib/emulator/engine/instructions/matrix/mma.h"
#include "lib/emulator/engine/run/memory.h"

enum { MOST_BYTES = 1024, MOST_ROWS = 8 };

/* The rows of B run along K, like those of A. A fragment is made of blocks of 8 rows, in each of which a lane has
 * `lane_words` neighbouring words, in as many registers. */
struct wmma_matrix {
    unsigned rows, row_bytes, element_bits;
    unsigned lane_words;
    unsigned halves; /* how many blocks, one below the other, come before the next block to the right */
    bool transposed; /* in memory */
};

static inline void copy_elements(char *row, size_t row_step, char *line, size_t count, size_t bytes,
                                 enum fp_direction direction)
{
    for (size_t i = 0; i < count; i++, row += row_step, line += bytes)
        memcpy(direction == FP_READING ? row : line, direction == FP_READING ? line : row, bytes);
}

/* Between memory and the rows in `bytes`. After the address comes the stride, in elements. */
static inline bool move_lines(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, char *bytes,
                              enum fp_direction direction)
{
    const struct wmma_matrix *matrix = uop->detail;
    size_t element = matrix->element_bits / 8;
    size_t lines = matrix->transposed ? matrix->row_bytes / element : matrix->rows;
    struct fp_access access = fp_access_of(uop, direction);
    access.size = matrix->transposed ? matrix->rows * element : matrix->row_bytes;
    uint64_t address = fp_wide_at(exec, uop->refs, lane) + uop->number;
    uint64_t stride = (uint64_t)fp_row_at(exec, uop->refs[2])[lane] * matrix->element_bits / 8;
    for (size_t i = 0; i < lines; i++) {
        char *line = fp_locate(exec, uop, lane, access, address + i * stride);
        if (!line)
            return false;
        if (!matrix->transposed)
            copy_elements(bytes + i * access.size, 0, line, 1, access.size, direction);
        else if (element == 2)
            copy_elements(bytes + i * element, matrix->row_bytes, line, matrix->rows, 2, direction);
        else
            copy_elements(bytes + i * element, matrix->row_bytes, line, matrix->rows, element, direction);
    }
    return true;
}

/* Between those rows and the registers, which may hold them several times over. */
static inline void move_registers(const struct fp_exec *exec, const struct fp_uop *uop, uint32_t *words,
                                  enum fp_direction direction)
{
    const struct wmma_matrix *matrix = uop->detail;
    size_t row_words = matrix->row_bytes / sizeof *words, step = matrix->lane_words;
    const fp_ref *next = uop->list, *end = next + uop->list_count;
    for (size_t top = 0; next < end; top = (top + (size_t)matrix->halves * FP_GROUP_ROWS) % matrix->rows)
        for (size_t left = 0; left < row_words; left += FP_QUAD * step)
            for (size_t half = 0; half < matrix->halves; half++)
                for (size_t word = 0; word < step; word++) {
                    uint32_t *row = fp_row_at(exec, *next++);
                    uint32_t *block = words + (top + half * FP_GROUP_ROWS) * row_words + left + word;
                    for (size_t quad = 0; quad < FP_GROUP_ROWS; quad++, block += row_words, row += FP_QUAD)
                        copy_elements((char *)block, step * sizeof *words, (char *)row, FP_QUAD, sizeof *words,
                                      direction == FP_READING ? FP_WRITING : FP_READING);
                }
}

static const struct fp_uop *load_fragment(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    uint32_t words[MOST_BYTES / sizeof(uint32_t)];
    if (!move_lines(exec, uop, fp_first_lane(mask), (char *)words, FP_READING))
        return NULL;
    move_registers(exec, uop, words, FP_READING);
    return uop + 1;
}

static const struct fp_uop *store_fragment(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    uint32_t words[MOST_BYTES / sizeof(uint32_t)];
    move_registers(exec, uop, words, FP_WRITING);
    return move_lines(exec, uop, fp_first_lane(mask), (char *)words, FP_WRITING) ? uop + 1 : NULL;
}

static struct wmma_matrix take_matrix(struct fp_decoder *decoder, enum fp_fragment fragment, enum fp_element element)
{
    struct fp_extents extents = fp_take_extents(decoder);
    bool is_b = fragment == FP_FRAGMENT_B, is_factor = is_b || fragment == FP_FRAGMENT_A;
    unsigned bits = fp_element_bits(element), rows = is_b ? extents.n : extents.m;
    struct wmma_matrix matrix = {.rows = rows,
                                 .row_bytes = (is_factor ? extents.k : extents.n) * bits / 8,
                                 .element_bits = bits,
                                 .lane_words = FP_MAX(is_factor ? bits / 32 : bits / 16, 1),
                                 .halves = is_b || rows == FP_GROUP_ROWS ? 1 : 2,
                                 .transposed = fp_take_one(decoder, "row col") != is_b};
    unsigned bytes = rows * matrix.row_bytes;
    if (!bytes || bytes > MOST_BYTES || bytes & (bytes - 1) || rows < FP_GROUP_ROWS ||
        matrix.row_bytes < FP_CELL_BYTES * matrix.lane_words || (matrix.transposed && bits < 8))
        fp_refuse_instruction(decoder, "the emulator knows no matrix of this shape, type and layout");
    return matrix;
}

static void decode_wmma_move(struct fp_decoder *decoder)
{
    bool loads = fp_take_one(decoder, "store load");
    enum fp_fragment fragment = loads ? FP_FRAGMENT_A + fp_take_one(decoder, "a b c") : fp_take_one(decoder, "d");
    enum fp_element element = fp_take_element(decoder);
    struct wmma_matrix matrix = take_matrix(decoder, fragment, element);
    fp_take_aligned(decoder);
    if (decoder->refusal)
        return;
    unsigned count = matrix.rows * matrix.row_bytes / sizeof(struct fp_row);
    if (fragment == FP_FRAGMENT_A || fragment == FP_FRAGMENT_B)
        count = fp_wmma_factor_rows(count, element);
    struct fp_address address = fp_read_address(decoder, fp_take_operand(decoder, loads), fp_take_space(decoder));
    fp_ref rows[MOST_ROWS];
    fp_ref stride =
        fp_operand_count(decoder) > 2
            ? fp_read(decoder, 2, FP_B32).low
            : fp_constant(decoder, matrix.transposed ? matrix.rows : matrix.row_bytes * 8 / matrix.element_bits);
    if (!loads)
        fp_read_fragment(decoder, 1, element, count, rows);
    /* A GPU notices only what is misaligned for the loads that it happens to use, so this asks for the least. */
    struct fp_uop *uop =
        fp_emit_access(decoder, loads ? load_fragment : store_fragment, address, FP_MAX(matrix.element_bits / 8, 1));
    uop->refs[2] = stride;
    uop->detail = fp_keep(decoder, &matrix, sizeof matrix);
    fp_list_fragments(decoder, uop, loads ? count : 0, rows, loads ? 0 : count);
    if (loads)
        fp_write_fragment(decoder, element, count);
}

const struct fp_instruction fp_wmma_instructions[] = {
    {"wmma", decode_wmma_move, 0, "load store"},
    {0},
};
