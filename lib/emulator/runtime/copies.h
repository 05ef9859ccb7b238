/* The runtime's descriptions of copies, as the driver's. */
#ifndef FP_LIB_EMULATOR_RUNTIME_COPIES_H
#define FP_LIB_EMULATOR_RUNTIME_COPIES_H
#include "lib/emulator/runtime/runtime.h"

CUresult fp_describe_copy(const struct cudaMemcpy3DParms *parameters, CUDA_MEMCPY3D *copy);
CUresult fp_describe_linear_copy(CUdeviceptr to, CUdeviceptr from, size_t size, unsigned kind, CUDA_MEMCPY3D *copy);
/* `other` is the end that is not the variable. */
CUresult fp_describe_variable_copy(const void *symbol, bool to_symbol, CUdeviceptr other, size_t size, size_t offset,
                                   unsigned kind, CUDA_MEMCPY3D *copy);

#endif
