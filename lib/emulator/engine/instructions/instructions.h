/* The table of PTX's instructions. Each file of this folder has the rows of one family, with the functions that decode
 * them and the handlers that only they need. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_INSTRUCTIONS_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_INSTRUCTIONS_H
#include "lib/emulator/engine/decode/decoder.h"

struct fp_instruction {
    const char *name; /* the opcode's first part */
    fp_decode *decode;
    unsigned variant;
    const char *with; /* if not NULL, the row applies only if the opcode has one of these modifiers */
};

/* Emits the uops of decoder->statement, or refuses it. */
void fp_decode_instruction(struct fp_decoder *decoder);

#define FP_INTEGER_TYPES "s32 u32 s64 u64 s16 u16"
#define FP_BIT_TYPES "b32 b64 b16"
#define FP_FLOAT_TYPES "f32 f64 f16 f16x2 bf16 bf16x2 f32x2"

#endif
