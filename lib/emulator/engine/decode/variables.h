/* Reads the declarations of a program's variables. */
#ifndef FP_LIB_EMULATOR_ENGINE_DECODE_VARIABLES_H
#define FP_LIB_EMULATOR_ENGINE_DECODE_VARIABLES_H
#include "lib/emulator/engine/decode/types.h"
#include "lib/ptx/program.h"

enum { FP_MOST_DIMENSIONS = 8 };

struct fp_variable {
    struct fp_type type;
    uint64_t size; /* 0 for dynamic shared memory */
    uint32_t alignment;
    bool managed;
    /* Outermost first; a vector counts as the last. */
    uint64_t dimensions[FP_MOST_DIMENSIONS];
    unsigned dimension_count;
    const char *initializer; /* after the equals sign, or NULL */
};

bool fp_read_variable(const struct fp_symbol *symbol, struct fp_variable *variable, struct fp_error *err);

/* Writes the initial value to `memory`, which is zeroed. `addresses` has those of the program's symbols. */
bool fp_initialize_variable(const struct fp_program *program, const struct fp_symbol *symbol, const uint64_t *addresses,
                            char *memory, struct fp_error *err);

#endif
