/* A CUDA array is device memory here, in which its rows lie one after the other. */
#ifndef FP_LIB_EMULATOR_DRIVER_ARRAYS_H
#define FP_LIB_EMULATOR_DRIVER_ARRAYS_H
#include "lib/emulator/api/texture_calls.h"
#include "lib/ptx/texture.h"

struct CUarray_st {
    CUDA_ARRAY3D_DESCRIPTOR shape;
    struct fp_texture layout;
    uint64_t allocation; /* the id of its memory, which ends with its context */
};

bool fp_is_array(CUarray array);

#endif
