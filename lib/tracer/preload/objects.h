/* Tells `record` about tensor maps, textures and surfaces. */
#ifndef FP_LIB_TRACER_PRELOAD_OBJECTS_H
#define FP_LIB_TRACER_PRELOAD_OBJECTS_H
#include "lib/tracer/preload/cuda_types.h"
#include "lib/tracer/protocol.h"

/* The arguments that both kinds of map have. */
struct fp_map_arguments {
    const CUtensorMap *encoded;
    unsigned type;
    uint32_t rank;
    void *address;
    const uint64_t *dims, *strides;
    const uint32_t *steps;
    unsigned interleave, swizzle, fill;
};

void fp_note_tiled_map(struct fp_map_arguments arguments, const uint32_t *box);
void fp_note_im2col_map(struct fp_map_arguments arguments, const int *lower, const int *upper, uint32_t channels,
                        uint32_t pixels);

/* `sampling` is NULL for a surface. A view may change the texels' format. */
void fp_note_texture(uint64_t handle, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling,
                     bool has_view);

#endif
