/* Decodes a kernel and the functions that it reaches, and lays out their memory. */
#ifndef FP_LIB_EMULATOR_ENGINE_COMPILE_KERNEL_H
#define FP_LIB_EMULATOR_ENGINE_COMPILE_KERNEL_H
#include "lib/emulator/engine/vector/handlers.h"

struct fp_kernel_source {
    const struct fp_program *program;
    char *const *texts;                      /* by unit */
    const uint64_t *addresses;               /* by symbol: of its variables and functions */
    uint64_t constant_start, constant_bytes; /* where its .const variables are */
    const struct fp_symbol *kernel;
    const struct fp_direct_plan *plan; /* NULL if it is not to record */
    const struct fp_vector_handlers *vector;
    uint32_t sm;
};

/* If it cannot run, the attributes say why. */
struct fp_code *fp_compile_kernel(const struct fp_kernel_source *source);

#endif
