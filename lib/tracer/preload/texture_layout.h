/* From the driver's descriptions of arrays, textures and surfaces to where their texels lie. The emulator's driver lays
 * them out in the same way. */
#ifndef FP_LIB_TRACER_PRELOAD_TEXTURE_LAYOUT_H
#define FP_LIB_TRACER_PRELOAD_TEXTURE_LAYOUT_H
#include "lib/ptx/texture.h"
#include "lib/tracer/preload/cuda_types.h"

/* 0 for a format whose texels are not all of one size. */
static inline uint32_t fp_texel_bytes(unsigned format, unsigned channels)
{
    /* The normalized formats come as 1, 2 and 4 channels of 8 bits, and then of 16; unsigned, and then signed. */
    unsigned normalized = format - CU_AD_FORMAT_UNORM_INT8X1;
    if (format >= CU_AD_FORMAT_UNORM_INT8X1 && format <= CU_AD_FORMAT_SNORM_INT16X4)
        return 1U << (normalized % 3 + normalized / 3 % 2);
    if (channels != 1 && channels != 2 && channels != 4)
        return 0;
    switch (format) {
    case CU_AD_FORMAT_UNSIGNED_INT8:
    case CU_AD_FORMAT_SIGNED_INT8:
        return channels;
    case CU_AD_FORMAT_UNSIGNED_INT16:
    case CU_AD_FORMAT_SIGNED_INT16:
    case CU_AD_FORMAT_HALF:
        return 2 * channels;
    case CU_AD_FORMAT_UNSIGNED_INT32:
    case CU_AD_FORMAT_SIGNED_INT32:
    case CU_AD_FORMAT_FLOAT:
        return 4 * channels;
    default:
        return 0;
    }
}

/* Without its address. Its rows lie one after the other. */
static inline struct fp_texture fp_layout_of_array(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    uint32_t bytes = fp_texel_bytes(shape->Format, shape->NumChannels);
    return (struct fp_texture){.pitch = shape->Width * bytes,
                               .extent = {(uint32_t)shape->Width, (uint32_t)shape->Height + !shape->Height,
                                          (uint32_t)shape->Depth + !shape->Depth},
                               .texel_bytes = bytes};
}

static inline uint64_t fp_layout_bytes(const struct fp_texture *layout)
{
    return layout->pitch * layout->extent[1] * layout->extent[2];
}

/* All zeros unless the resource is linear or pitched memory. */
static inline struct fp_texture fp_layout_of_memory(const CUDA_RESOURCE_DESC *resource)
{
    const __typeof__(resource->res.pitch2D) *plane = &resource->res.pitch2D;
    const __typeof__(resource->res.linear) *line = &resource->res.linear;
    uint32_t bytes = fp_texel_bytes(line->format, line->numChannels);
    if (resource->resType == CU_RESOURCE_TYPE_PITCH2D)
        return (struct fp_texture){.address = plane->devPtr,
                                   .pitch = plane->pitchInBytes,
                                   .extent = {(uint32_t)plane->width, (uint32_t)plane->height, 1},
                                   .texel_bytes = bytes};
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR && bytes)
        return (struct fp_texture){
            .address = line->devPtr, .extent = {(uint32_t)(line->sizeInBytes / bytes), 1, 1}, .texel_bytes = bytes};
    return (struct fp_texture){0};
}

/* A surface has no `sampling`, and linear memory ignores it. */
static inline void fp_set_sampling(struct fp_texture *texture, const CUDA_RESOURCE_DESC *resource,
                                   const CUDA_TEXTURE_DESC *sampling)
{
    bool samples = sampling && resource->resType != CU_RESOURCE_TYPE_LINEAR;
    texture->is_surface = !sampling;
    texture->normalized = samples && sampling->flags & CU_TRSF_NORMALIZED_COORDINATES;
    texture->filters = samples && sampling->filterMode == CU_TR_FILTER_MODE_LINEAR;
    for (unsigned axis = 0; axis < FP_AXES; axis++) {
        enum fp_address_mode mode = samples ? sampling->addressMode[axis] : FP_ADDRESS_BORDER;
        /* Only normalized coordinates wrap or mirror. */
        texture->modes[axis] = texture->normalized || mode == FP_ADDRESS_BORDER ? mode : FP_ADDRESS_CLAMP;
    }
}

#endif
