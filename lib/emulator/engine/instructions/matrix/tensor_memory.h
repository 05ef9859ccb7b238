/* A block's tensor memory, which the tcgen05 instructions work on. An address has a lane in its upper half, and a
 * column in its lower. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_MATRIX_TENSOR_MEMORY_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_MATRIX_TENSOR_MEMORY_H
#include "lib/emulator/engine/instructions/matrix/operands.h"

union fp_tensor_column {
    uint32_t lane[FP_TENSOR_LANES];
    struct fp_column halves[FP_TENSOR_LANES / FP_TILE_ROWS]; /* of quarters */
};

/* From the address's column on. It gets its memory when this is first called. */
union fp_tensor_column *fp_tensor_columns(struct fp_resident_block *block, uint32_t address);
/* Fails the grid and returns false if there are not so many columns from the address on. */
bool fp_check_tensor_columns(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, uint32_t address,
                             uint32_t count);

/* Which half of a quarter an address names. */
static inline unsigned fp_tensor_half(uint32_t address)
{
    return (address >> 16) / FP_TILE_ROWS % 2;
}

/* Takes .cta_group, and returns whether the instruction works on a pair of blocks. */
static inline bool fp_take_pair(struct fp_decoder *decoder)
{
    return fp_take_one(decoder, "cta_group::1 cta_group::2");
}

/* The running block, or the first of its pair. Fails the grid and returns NULL if the pair is not whole. */
struct fp_resident_block *fp_first_of_group(struct fp_exec *exec, const struct fp_uop *uop, unsigned lane, bool paired);

/* An operand that is an address in tensor memory. */
static inline fp_ref fp_read_tensor_address(struct fp_decoder *decoder, unsigned operand)
{
    return fp_address_value(decoder, fp_read_address(decoder, fp_take_operand(decoder, operand), FP_IN_SHARED)).low;
}

#endif
