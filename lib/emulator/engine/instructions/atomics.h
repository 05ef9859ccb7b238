/* What an atomic instruction, or a copy that reduces, does to memory. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_ATOMICS_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_ATOMICS_H
#include "lib/emulator/engine/instructions/instructions.h"

#define FP_REDUCED_TYPES "u32 s32 b32 u64 s64 b64 f32 f64 b16 f16 f16x2 bf16 bf16x2 b128"

struct fp_reduction {
    enum fp_rmw rmw; /* FP_RMW_NONE replaces, like FP_RMW_EXCH */
    struct fp_type type;
    bool flushes; /* subnormal inputs and results of f32 */
};

/* Takes the operation's name and any .noftz. */
enum fp_rmw fp_take_rmw(struct fp_decoder *decoder);
/* Combines each element of `operand` into that of `target`. Not for a compare-and-swap. */
void fp_reduce_bytes(const struct fp_reduction *reduction, void *target, const void *operand, size_t size);

#endif
