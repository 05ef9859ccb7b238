/* Lists this level's handlers. */
#include "lib/emulator/engine/vector/level/simd.h"
#include "lib/emulator/engine/vector/matrices.h"

#define PAIR WORD
#define WIDE WORD
#define TEST WORD
#define OTHER WORD

#define WORD(name, ...) fp_handler FP_AT_LEVEL(name);
#include "lib/emulator/engine/vector/operations.h"
#undef WORD
extern const struct fp_collective FP_AT_LEVEL(shuffle), FP_AT_LEVEL(ballot);
extern const struct fp_matrix_functions FP_AT_LEVEL(matrices);

#define WORD(name, ...) .name = FP_AT_LEVEL(name),
const struct fp_vector_handlers FP_AT_LEVEL(handlers) = {
#include "lib/emulator/engine/vector/operations.h"
    .shuffle = &FP_AT_LEVEL(shuffle),
    .ballot = &FP_AT_LEVEL(ballot),
    .matrices = &FP_AT_LEVEL(matrices),
};
