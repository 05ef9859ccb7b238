/* What arithmetic, comparisons and conversions share. Numbers of 16 bits are worked on as f32. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_FLOATING_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_FLOATING_H
#include "lib/emulator/engine/instructions/instructions.h"

static inline unsigned fp_working_bits(struct fp_type type)
{
    return type.format == FP_F64 ? 64 : 32;
}

/* One element of an f64, f32, f16 or bf16 value, as an f64 or f32. With `flushes`, a subnormal one becomes zero. */
struct fp_value fp_unpack_float(struct fp_decoder *decoder, struct fp_value value, struct fp_type type,
                                unsigned element, bool flushes);
/* The reverse, for all the elements, rounding to nearest. */
struct fp_value fp_pack_floats(struct fp_decoder *decoder, struct fp_value *elements, struct fp_type type,
                               bool flushes);
/* Clamps an f64 or f32 to [0, 1]. */
struct fp_value fp_saturate_float(struct fp_decoder *decoder, struct fp_value value, unsigned bits);
/* Makes the last uop round in this way. */
void fp_set_rounding(struct fp_decoder *decoder, enum fp_rounding rounding);

#endif
