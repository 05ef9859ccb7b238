/* The tcgen05 instructions that allocate tensor memory, and that move it to and from registers. They finish at once. */
#include "lib/emulator/engine/instructions/matrix/tensor_memory.h"

#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/memory.h"
#include "lib/emulator/engine/run/paths.h"

enum { UNIT_COLUMNS = 32, UNITS = FP_TENSOR_COLUMNS / UNIT_COLUMNS, QUARTERS = FP_TENSOR_LANES / FP_LANES };

union fp_tensor_column *fp_tensor_columns(struct fp_resident_block *block, uint32_t address)
{
    if (!block->tensor_memory)
        block->tensor_memory = fp_alloc_aligned(FP_TENSOR_COLUMNS, sizeof(union fp_tensor_column));
    return block->tensor_memory + (uint16_t)address;
}

bool fp_check_tensor_columns(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, uint32_t address,
                             uint32_t count)
{
    if ((uint64_t)(uint16_t)address + count <= FP_TENSOR_COLUMNS && address >> 16 < FP_TENSOR_LANES)
        return true;
    return fp_fault(exec, uop, lane, FP_GRID_ILLEGAL_ADDRESS,
                    "uses %u columns at the invalid tensor memory address 0x%x", count, address);
}

struct fp_resident_block *fp_first_of_group(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, bool paired)
{
    if (!paired)
        return exec->block;
    if (exec->grid->cluster_size % 2 == 0)
        return exec->block - exec->block->words[FP_CLUSTER_CTARANK] % 2;
    fp_fault(exec, uop, lane, FP_GRID_ILLEGAL_INSTRUCTION, "works on a pair of blocks in a cluster of %u",
             exec->grid->cluster_size);
    return NULL;
}

/* A bit for each unit of so many columns, or 0 after a fault. */
static uint32_t units_of(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, fp_ref operand)
{
    uint32_t columns = fp_row_at(exec, operand)[lane];
    if (columns >= UNIT_COLUMNS && columns <= FP_TENSOR_COLUMNS && !(columns & (columns - 1)))
        return (1U << columns / UNIT_COLUMNS) - 1;
    fp_fault(exec, uop, lane, FP_GRID_ILLEGAL_INSTRUCTION,
             "names %u columns of tensor memory, which is no power of two from 32 to 512", columns);
    return 0;
}

/* After the address comes the number of columns. The blocks of a pair make the same calls, and so get the same ones. */
static const struct fp_uop *allocate(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    unsigned lane = fp_first_lane(mask);
    uint32_t units = units_of(exec, uop, lane, uop->refs[2]);
    uint32_t *result = units ? fp_locate_operand(exec, uop, lane, FP_WRITING) : NULL;
    if (!result)
        return NULL;
    for (unsigned first = 0; first < UNITS; first += (unsigned)__builtin_popcount(units))
        if (!(exec->block->tensor_units & units << first)) {
            exec->block->tensor_units |= units << first;
            exec->changed = true;
            *result = first * UNIT_COLUMNS;
            return uop + 1;
        }
    return fp_try_again(exec, uop);
}

static void decode_allocation(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "alloc");
    fp_take_pair(decoder);
    fp_take_aligned(decoder);
    struct fp_address address = fp_read_address(decoder, fp_take_operand(decoder, 0), fp_take_space(decoder));
    fp_ref columns = fp_read(decoder, 1, fp_take_type(decoder, "b32")).low;
    fp_emit_access(decoder, allocate, address, sizeof(uint32_t))->refs[2] = columns;
}

static const struct fp_uop *deallocate(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    unsigned lane = fp_first_lane(mask);
    uint32_t address = fp_row_at(exec, uop->refs[0])[lane], units = units_of(exec, uop, lane, uop->refs[1]);
    if (!units)
        return NULL;
    units <<= FP_MIN((uint16_t)address / UNIT_COLUMNS, UNITS);
    if (address % UNIT_COLUMNS || ~exec->block->tensor_units & units)
        return fp_fault(exec, uop, lane, FP_GRID_ILLEGAL_INSTRUCTION,
                        "frees tensor memory at 0x%x that is not allocated", address);
    exec->block->tensor_units &= ~units;
    exec->changed = true;
    return uop + 1;
}

static void decode_deallocation(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "dealloc");
    fp_take_pair(decoder);
    fp_take_aligned(decoder);
    struct fp_type type = fp_take_type(decoder, "b32");
    fp_ref refs[] = {fp_read(decoder, 0, type).low, fp_read(decoder, 1, type).low};
    memcpy(fp_emit(decoder, deallocate)->refs, refs, sizeof refs);
}

enum shape { ONE_LANE_EACH, TWO_HALVES, ROWS_OF_64_BITS, ROWS_OF_128_BITS, ROWS_OF_256_BITS };

/* A register of a thread is at the sum of a place that depends on the thread and one that depends on the register.
 * Places count words, with the columns one after the other. */
struct tensor_move {
    uint32_t of_thread[FP_LANES], of_register[FP_MOST_FRAGMENT_ROWS];
    uint32_t columns;
    bool packs; /* a register has the low halves of two neighbouring columns */
    bool half_lanes;
};

static uint32_t place(const struct tensor_move *move, unsigned lane, unsigned column)
{
    return lane + (column << move->packs) * FP_TENSOR_LANES;
}

static uint32_t place_of_thread(const struct tensor_move *move, enum shape shape, unsigned thread, uint32_t split)
{
    switch (shape) {
    case ONE_LANE_EACH:
        return thread;
    case TWO_HALVES:
        return thread % FP_TILE_ROWS + thread / FP_TILE_ROWS * split * FP_TENSOR_LANES;
    case ROWS_OF_64_BITS:
        return place(move, thread / FP_QUAD + thread % 2 * FP_GROUP_ROWS, thread / 2 % 2);
    default:
        return place(move, thread / FP_QUAD, thread % FP_QUAD << (shape == ROWS_OF_256_BITS));
    }
}

static uint32_t place_of_register(const struct tensor_move *move, enum shape shape, unsigned i)
{
    switch (shape) {
    case ROWS_OF_128_BITS:
        return place(move, i % 2 * FP_GROUP_ROWS, i / 2 * 4);
    case ROWS_OF_256_BITS:
        return place(move, i / 2 % 2 * FP_GROUP_ROWS, i / 4 * 8 + i % 2);
    default:
        return place(move, 0, i << (shape == ROWS_OF_64_BITS));
    }
}

/* A warp reaches only its own quarter of the lanes. The address is in refs[0], and `mode` is the direction. */
static const struct fp_uop *move_registers(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct tensor_move *move = uop->detail;
    uint32_t address = fp_row_at(exec, uop->refs[0])[fp_first_lane(mask)];
    if (!fp_check_tensor_columns(exec, uop, fp_first_lane(mask), address, move->columns))
        return NULL;
    uint32_t *start = (uint32_t *)fp_tensor_columns(exec->block, address) + exec->warp->index % QUARTERS * FP_LANES +
                      (move->half_lanes ? fp_tensor_half(address) * FP_TILE_ROWS : 0);
    for (unsigned i = 0; i < uop->list_count; i++) {
        uint32_t *row = fp_row_at(exec, uop->list[i]);
        FP_EACH_LANE (lane, mask) {
            uint32_t *word = start + move->of_register[i] + move->of_thread[lane];
            if (uop->mode == FP_READING) {
                row[lane] = move->packs ? (uint16_t)*word | word[FP_TENSOR_LANES] << 16 : *word;
                continue;
            }
            *word = move->packs ? (uint16_t)row[lane] : row[lane];
            if (move->packs)
                word[FP_TENSOR_LANES] = row[lane] >> 16;
        }
    }
    return uop + 1;
}

static void decode_register_move(struct fp_decoder *decoder)
{
    bool loads = fp_take_one(decoder, "st ld");
    fp_take_aligned(decoder);
    fp_take_type(decoder, "b32");
    enum shape shape = fp_take_one(decoder, "32x32b 16x32bx2 16x64b 16x128b 16x256b");
    unsigned count = 1U << (fp_take_one(decoder, "x1 x2 x4 x8 x16 x32 x64 x128") +
                            (shape > ROWS_OF_64_BITS ? shape - ROWS_OF_64_BITS : 0));
    struct tensor_move move = {.packs = fp_take(decoder, loads ? "pack::16b" : "unpack::16b"),
                               .half_lanes = shape != ONE_LANE_EACH};
    uint64_t split = shape == TWO_HALVES ? fp_read_number(decoder, fp_take_operand(decoder, 1U + loads), FP_B32) : 0;
    if (count > FP_MOST_FRAGMENT_ROWS || split >= FP_TENSOR_COLUMNS) {
        fp_refuse_instruction(decoder, "an access to tensor memory is too wide");
        return;
    }
    for (unsigned thread = 0; thread < FP_LANES; thread++)
        move.of_thread[thread] = place_of_thread(&move, shape, thread, (uint32_t)split);
    for (unsigned i = 0; i < count; i++)
        move.of_register[i] = place_of_register(&move, shape, i);
    move.columns = (move.of_thread[FP_LANES - 1] + move.of_register[count - 1]) / FP_TENSOR_LANES + 1 + move.packs;
    fp_ref rows[FP_MOST_FRAGMENT_ROWS], address = fp_read_tensor_address(decoder, loads);
    if (!loads)
        fp_read_fragment(decoder, 1U + (shape == TWO_HALVES), FP_ELEMENT_S32, count, rows);
    struct fp_uop *uop = fp_emit(decoder, move_registers);
    uop->refs[0] = address;
    uop->mode = loads ? FP_READING : FP_WRITING;
    uop->detail = fp_keep(decoder, &move, sizeof move);
    fp_list_fragments(decoder, uop, loads ? count : 0, rows, loads ? 0 : count);
    if (loads)
        fp_write_fragment(decoder, FP_ELEMENT_S32, count);
}

#define ALIGNED_HINTS "wait::ld wait::st relinquish_alloc_permit"
#define FENCES "fence::before_thread_sync fence::after_thread_sync"

/* Each block has a tensor memory of its own here, so no other waits for it to give up the right to allocate. */
static void decode_nothing(struct fp_decoder *decoder)
{
    if (fp_take(decoder, FENCES))
        return;
    fp_take_one(decoder, ALIGNED_HINTS);
    fp_take(decoder, "cta_group::1 cta_group::2");
    fp_take_aligned(decoder);
}

const struct fp_instruction fp_tensor_memory_instructions[] = {
    {"tcgen05", decode_allocation, 0, "alloc"},
    {"tcgen05", decode_deallocation, 0, "dealloc"},
    {"tcgen05", decode_register_move, 0, "ld st"},
    {"tcgen05", decode_nothing, 0, ALIGNED_HINTS " " FENCES},
    {0},
};
