/* The GPUs that the emulator can pose as, and how `record` tells it which. */
#ifndef FP_LIB_EMULATOR_GPUS_H
#define FP_LIB_EMULATOR_GPUS_H
#include <stddef.h>
#include <stdint.h>

#define FP_ARCH_VARIABLE "FENCEPOST_ARCH"
#define FP_SEED_VARIABLE "FENCEPOST_SEED"
#define FP_DEFAULT_ARCH "sm_90"

/* One typical product of each architecture. */
struct fp_gpu_model {
    uint32_t sm, multiprocessors;
    uint32_t threads, blocks, shared_kib; /* what one multiprocessor holds */
    uint32_t l2_mib;
};

/* In ascending order; the last is all zeros. */
extern const struct fp_gpu_model fp_gpu_models[];

/* For a name such as sm_90. sm_90a and sm_100f name the same GPUs as sm_90 and sm_100. NULL if there is none. */
const struct fp_gpu_model *fp_gpu_model(const char *arch);

#endif
