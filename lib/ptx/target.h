/* Small types that describe PTX code to those who do not parse it. */
#ifndef FP_LIB_PTX_TARGET_H
#define FP_LIB_PTX_TARGET_H
#include <stdint.h>

/* The code that the driver took for a kernel: compiled from PTX for `virtual_sm`, to run on `sm`. */
struct fp_gpu_target {
    uint32_t virtual_sm, sm;
};

/* In place of an enum fp_space: the address itself tells its space. */
enum { FP_SPACE_GENERIC = 3 };

struct fp_portion {
    uint32_t first, count;
};

#endif
