/* The instructions that change a tensor map, and that publish one. */
#include "lib/emulator/engine/instructions/instructions.h"
#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/memory.h"
#include "lib/ptx/tensor_map.h"

/* After the address come the value and the ordinal. `target` is the field. */
static const struct fp_uop *replace_field(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    FP_EACH_LANE (lane, mask) {
        void *map = fp_locate_operand(exec, uop, lane, FP_WRITING);
        if (!map)
            return NULL;
        if (!fp_tensor_map_replace(map, (enum fp_tensor_field)uop->target, fp_row_at(exec, uop->refs[4])[lane],
                                   fp_wide_at(exec, uop->refs + 2, lane)))
            return fp_fault(exec, uop, lane, FP_GRID_REFUSED,
                            "gives a tensor map a value that the emulator does not know");
    }
    exec->changed = true;
    return uop + 1;
}

static void decode_replace(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "replace");
    fp_take_one(decoder, "tile");
    fp_take_one(decoder, "b1024");
    unsigned field = fp_take_one(decoder, "global_address rank box_dim global_dim global_stride element_stride "
                                          "elemtype interleave_layout swizzle_mode swizzle_atomicity fill_mode");
    bool has_ordinal = field >= FP_FIELD_BOX_DIM && field <= FP_FIELD_ELEMENT_STRIDE;
    struct fp_address address = fp_read_address(decoder, fp_take_operand(decoder, 0), fp_take_space(decoder));
    fp_ref ordinal = has_ordinal ? fp_read(decoder, 1, FP_B32).low : FP_ZEROS;
    struct fp_value value = fp_read(decoder, 1 + has_ordinal, fp_take_type(decoder, "b32 b64"));
    struct fp_uop *uop = fp_emit_access(decoder, replace_field, address, FP_TENSOR_MAP_BYTES);
    uop->refs[2] = value.low;
    uop->refs[3] = value.high;
    uop->refs[4] = ordinal;
    uop->target = (int32_t)field;
}

/* After the destination comes the source, in shared memory. */
static const struct fp_uop *copy_map(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    unsigned lane = fp_first_lane(mask);
    struct fp_access source = {FP_IN_SHARED, FP_READING, FP_TENSOR_MAP_BYTES, FP_TENSOR_MAP_BYTES};
    const void *from = fp_locate(exec, uop, lane, source, fp_row_at(exec, uop->refs[2])[lane]);
    void *to = from ? fp_locate_operand(exec, uop, lane, FP_WRITING) : NULL;
    if (!to)
        return NULL;
    memmove(to, from, FP_TENSOR_MAP_BYTES);
    exec->changed = true;
    return uop + 1;
}

static void decode_map_copy(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "cp_fenceproxy");
    fp_take_one(decoder, "tensormap::generic");
    fp_take_semantics(decoder);
    fp_take_aligned(decoder);
    struct fp_address to = fp_read_address(decoder, fp_take_operand(decoder, 0), fp_take_space(decoder));
    struct fp_value from = fp_read_whole_address(decoder, 1, fp_take_space(decoder));
    if (fp_read_number(decoder, fp_take_operand(decoder, 2), FP_B32) != FP_TENSOR_MAP_BYTES)
        fp_refuse_instruction(decoder, "a tensor map is not of 128 bytes");
    fp_emit_access(decoder, copy_map, to, FP_TENSOR_MAP_BYTES)->refs[2] = from.low;
}

const struct fp_instruction fp_tensor_map_instructions[] = {
    {"tensormap", decode_map_copy, 0, "cp_fenceproxy"},
    {"tensormap", decode_replace, 0, NULL},
    {0},
};
