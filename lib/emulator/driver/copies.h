/* Copies and fills of rows of memory. Every copy is described as one in three dimensions. */
#ifndef FP_LIB_EMULATOR_DRIVER_COPIES_H
#define FP_LIB_EMULATOR_DRIVER_COPIES_H
#include "lib/emulator/driver/state.h"

/* What kind of memory a copy's ends lie in, which decides how long its call waits. */
struct fp_copy_ends {
    bool from_pageable, to_pageable, has_host_end;
};

CUresult fp_copy_check(const CUDA_MEMCPY3D *copy, struct fp_copy_ends *ends);
/* Reads the source now. Returns the buffer, which the copy then reads and the caller frees. */
void *fp_copy_stage(CUDA_MEMCPY3D *copy);
void fp_copy_run(const CUDA_MEMCPY3D *copy);

CUresult fp_fill_check(const CUDA_MEMSET_NODE_PARAMS *fill, bool *on_host);
void fp_fill_run(const CUDA_MEMSET_NODE_PARAMS *fill);

#endif
