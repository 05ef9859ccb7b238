/* A CUDA array has no address, so the trace gives it one, at which its rows lie one after the other. */
#ifndef FP_LIB_TRACER_PRELOAD_ARRAYS_H
#define FP_LIB_TRACER_PRELOAD_ARRAYS_H
#include "lib/tracer/preload/cuda_types.h"
#include "lib/tracer/protocol.h"

/* Its address, pitch, extent and texel_bytes: all 0 if they are not known. */
struct fp_texture fp_array_layout(CUarray array);
void fp_forget_array(CUarray array);

#endif
