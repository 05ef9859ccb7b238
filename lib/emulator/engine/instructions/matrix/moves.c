/* ldmatrix, stmatrix and movmatrix. A register holds 8 rows of 16 bytes, one after the other across its lanes. */
#include "lib/emulator/engine/instructions/matrix/operands.h"
#include "lib/emulator/engine/run/memory.h"

enum { MOST_REGISTERS = 4 };

enum arrangement {
    AS_STORED,
    TRANSPOSED,
    TRANSPOSED_16_BY_16, /* of bytes, as is the next */
    TRANSPOSED_16_BY_8,
};

struct matrix_move {
    const struct fp_matrix_functions *functions;
    enum arrangement arrangement;
    unsigned packed_bits; /* or 0 */
};

/* The rows in memory, in the order of the lanes that name them. */
union cells {
    uint8_t cell[FP_LANES][FP_CELL_BYTES];
    struct fp_row registers[MOST_REGISTERS];
};

/* The lanes that name a row. */
static uint32_t naming_lanes(const struct fp_uop *uop, uint32_t mask)
{
    return mask & (uint32_t)((1ULL << uop->list_count * FP_GROUP_ROWS) - 1);
}

static inline bool move_cells(struct fp_exec *exec, const struct fp_uop *uop, uint32_t lanes, union cells *cells,
                              enum fp_direction direction)
{
    const uint32_t *low = fp_row_at(exec, uop->refs[0]), *high = fp_row_at(exec, uop->refs[1]);
    uint64_t offset = uop->number;
    struct fp_window window =
        fp_window_at(exec, fp_access_of(uop, direction).space, (low[0] | (uint64_t)high[0] << 32) + offset);
    bool is_shared = window.memory == exec->block->shared;
    FP_EACH_LANE (lane, lanes) {
        uint64_t address = (low[lane] | (uint64_t)high[lane] << 32) + offset;
        char *memory = is_shared && address % FP_CELL_BYTES == 0 && address - window.start < window.size
                           ? window.memory + (address - window.start)
                           : fp_locate_operand(exec, uop, lane, direction);
        if (!memory)
            return false;
        if (direction == FP_READING)
            memcpy(cells->cell[lane], memory, FP_CELL_BYTES);
        else
            memcpy(memory, cells->cell[lane], FP_CELL_BYTES);
    }
    return true;
}

/* Where a byte of a lane's register is in memory. */
static uint8_t *transposed_byte(union cells *cells, enum arrangement arrangement, unsigned reg, unsigned lane,
                                unsigned byte)
{
    unsigned quad = lane / FP_QUAD, member = lane % FP_QUAD;
    return arrangement == TRANSPOSED_16_BY_16
               ? &cells->cell[reg / 2 * FP_TILE_ROWS + 4 * member + byte][reg % 2 * FP_GROUP_ROWS + quad]
               : &cells->cell[reg * FP_GROUP_ROWS + 2 * member + byte % 2][byte / 2 * FP_GROUP_ROWS + quad];
}

static const struct fp_uop *load_matrices(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct matrix_move *move = uop->detail;
    union cells cells;
    if (mask != FP_ALL_LANES || move->arrangement > TRANSPOSED)
        memset(&cells, 0, sizeof cells);
    if (!move_cells(exec, uop, naming_lanes(uop, mask), &cells, FP_READING))
        return NULL;
    FP_EACH_LANE (lane, move->packed_bits ? naming_lanes(uop, mask) : 0)
        fp_unpack_cell(cells.cell[lane], move->packed_bits, 0);
    for (unsigned i = 0; i < uop->list_count; i++) {
        uint32_t *row = fp_row_at(exec, uop->list[i]);
        memcpy(row, &cells.registers[i], sizeof(struct fp_row));
        if (move->arrangement == TRANSPOSED)
            move->functions->transpose(row);
        for (unsigned byte = 0; move->arrangement > TRANSPOSED && byte < sizeof(struct fp_row); byte++)
            ((uint8_t *)row)[byte] = *transposed_byte(&cells, move->arrangement, i, byte / 4, byte % 4);
    }
    return uop + 1;
}

static const struct fp_uop *store_matrices(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct matrix_move *move = uop->detail;
    union cells cells;
    for (unsigned i = 0; i < uop->list_count; i++) {
        const uint32_t *row = fp_row_at(exec, uop->list[i]);
        memcpy(&cells.registers[i], row, sizeof(struct fp_row));
        if (move->arrangement == TRANSPOSED)
            move->functions->transpose(cells.registers[i].lane);
        for (unsigned byte = 0; move->arrangement > TRANSPOSED && byte < sizeof(struct fp_row); byte++)
            *transposed_byte(&cells, move->arrangement, i, byte / 4, byte % 4) = ((const uint8_t *)row)[byte];
    }
    return move_cells(exec, uop, naming_lanes(uop, mask), &cells, FP_WRITING) ? uop + 1 : NULL;
}

/* Returns how many registers each matrix takes. */
static unsigned take_form(struct fp_decoder *decoder, bool loads, struct matrix_move *move)
{
    *move = (struct matrix_move){decoder->vector->matrices, AS_STORED, 0};
    if (fp_take(decoder, "m8n8")) {
        fp_take_one(decoder, "b16");
        move->arrangement = fp_take(decoder, "trans") ? TRANSPOSED : AS_STORED;
        return 1;
    }
    if (fp_take_one(decoder, loads ? "b8 b8x16" : "b8"))
        move->packed_bits = fp_take_packed_bits(decoder);
    if (fp_take_one(decoder, loads ? "m16n16 m8n16" : "m16n8"))
        return 1;
    fp_take_one(decoder, "trans");
    move->arrangement = loads ? TRANSPOSED_16_BY_16 : TRANSPOSED_16_BY_8;
    return 1U + loads;
}

/* The variant says whether it loads. */
static void decode_memory_move(struct fp_decoder *decoder)
{
    bool loads = decoder->variant;
    struct matrix_move move;
    fp_take_aligned(decoder);
    unsigned each = take_form(decoder, loads, &move),
             count = each << fp_take_one(decoder, each == 1 ? "x1 x2 x4" : "x1 x2");
    struct fp_address address = fp_read_address(decoder, fp_take_operand(decoder, loads), fp_take_space(decoder));
    fp_ref rows[MOST_REGISTERS];
    if (!loads)
        fp_read_fragment(decoder, 1, FP_ELEMENT_F16, count, rows);
    struct fp_uop *uop = fp_emit_access(decoder, loads ? load_matrices : store_matrices, address, FP_CELL_BYTES);
    uop->detail = fp_keep(decoder, &move, sizeof move);
    fp_list_fragments(decoder, uop, loads ? count : 0, rows, loads ? 0 : count);
    if (loads)
        fp_write_fragment(decoder, FP_ELEMENT_F16, count);
}

static const struct fp_uop *transpose_register(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    (void)mask;
    const struct fp_matrix_functions *functions = uop->detail;
    functions->transpose(memmove(fp_row_at(exec, uop->refs[0]), fp_row_at(exec, uop->refs[2]), sizeof(struct fp_row)));
    return uop + 1;
}

static void decode_register_move(struct fp_decoder *decoder)
{
    fp_take_aligned(decoder);
    fp_take_one(decoder, "m8n8");
    fp_take_one(decoder, "trans");
    fp_take_one(decoder, "b16");
    fp_ref result = fp_compute(decoder, transpose_register, fp_read(decoder, 1, FP_B32).low, FP_ZEROS, FP_ZEROS);
    fp_last_uop(decoder)->detail = decoder->vector->matrices;
    fp_write(decoder, FP_B32, fp_word(result));
}

const struct fp_instruction fp_matrix_move_instructions[] = {
    {"ldmatrix", decode_memory_move, true, NULL},
    {"stmatrix", decode_memory_move, false, NULL},
    {"movmatrix", decode_register_move, 0, NULL},
    {0},
};
