/* Follows the memory that a program maps by itself, with cuMemMap. */
#ifndef FP_LIB_TRACER_PRELOAD_MAPPINGS_H
#define FP_LIB_TRACER_PRELOAD_MAPPINGS_H
#include "lib/tracer/preload/cuda_types.h"

void fp_note_mapping(CUdeviceptr address, size_t size, size_t offset, unsigned long long handle);
/* It may cover several mappings. */
void fp_note_unmapping(CUdeviceptr address, size_t size);
/* Its mappings stay, but the handle may come back for other memory. */
void fp_note_released(unsigned long long handle);

#endif
