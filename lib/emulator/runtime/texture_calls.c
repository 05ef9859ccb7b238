/* Texture and surface objects. */
#include "lib/emulator/runtime/arrays.h"

#include <string.h>

enum { cudaReadModeElementType, cudaReadModeNormalizedFloat };

/* Linear memory has its bytes in `width`. In CUDA 13 it goes on with reserved fields. */
struct cudaResourceDesc {
    unsigned resType;
    void *memory; /* or an array */
    struct cudaChannelFormatDesc desc;
    size_t width, height, pitchInBytes;
};

struct cudaTextureDesc {
    unsigned addressMode[3], filterMode, readMode;
    int sRGB;
    float borderColor[4];
    int normalizedCoords;
    unsigned maxAnisotropy, mipmapFilterMode;
    float mipmapLevelBias, minMipmapLevelClamp, maxMipmapLevelClamp;
    int disableTrilinearOptimization, seamlessCubemap;
};

static CUresult describe_resource(const struct cudaResourceDesc *given, CUDA_RESOURCE_DESC *resource)
{
    FP_VALID(given);
    *resource = (CUDA_RESOURCE_DESC){given->resType, .res.pitch2D.devPtr = (uintptr_t)given->memory};
    if (given->resType < CU_RESOURCE_TYPE_LINEAR)
        return CUDA_SUCCESS;
    resource->res.pitch2D.width = given->width;
    if (given->resType == CU_RESOURCE_TYPE_PITCH2D) {
        resource->res.pitch2D.height = given->height;
        resource->res.pitch2D.pitchInBytes = given->pitchInBytes;
    }
    return fp_format_of(&given->desc, &resource->res.pitch2D.format, &resource->res.pitch2D.numChannels);
}

static CUresult give_resource(struct cudaResourceDesc *result, const CUDA_RESOURCE_DESC *resource)
{
    const __typeof__(resource->res.pitch2D) *plane = &resource->res.pitch2D;
    FP_VALID(result);
    *result = (struct cudaResourceDesc){resource->resType, (void *)plane->devPtr, {0},
                                        plane->width,      plane->height,         plane->pitchInBytes};
    if (resource->resType != CU_RESOURCE_TYPE_ARRAY)
        result->desc = fp_describe_format(plane->format, plane->numChannels);
    return CUDA_SUCCESS;
}

static CUresult check_reading(const struct cudaResourceDesc *resource, const struct cudaTextureDesc *given)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    struct cudaChannelFormatDesc texel = resource->desc;
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY) {
        FP_TRY(cuArray3DGetDescriptor_v2(&shape, resource->memory));
        texel = fp_describe_format(shape.Format, shape.NumChannels);
    }
    bool as_fractions = given->readMode == cudaReadModeNormalizedFloat;
    FP_REQUIRE(!as_fractions || texel.x < 32, cudaErrorInvalidNormSetting);
    FP_REQUIRE(!given->filterMode || as_fractions || texel.f >= cudaChannelFormatKindFloat ||
                   resource->resType == CU_RESOURCE_TYPE_LINEAR,
               cudaErrorInvalidFilterSetting);
    return CUDA_SUCCESS;
}

static CUresult create_texture(CUtexObject *handle, const struct cudaResourceDesc *given_resource,
                               const struct cudaTextureDesc *given, const void *view)
{
    CUDA_RESOURCE_DESC resource;
    FP_VALID(given);
    FP_TRY(describe_resource(given_resource, &resource) ?: check_reading(given_resource, given));
    CUDA_TEXTURE_DESC sampling = {
        .filterMode = given->filterMode,
        .flags = (given->readMode == cudaReadModeElementType ? CU_TRSF_READ_AS_INTEGER : 0) |
                 (given->normalizedCoords ? CU_TRSF_NORMALIZED_COORDINATES : 0) | (given->sRGB ? CU_TRSF_SRGB : 0) |
                 (given->disableTrilinearOptimization ? CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION : 0) |
                 (given->seamlessCubemap ? CU_TRSF_SEAMLESS_CUBEMAP : 0),
        .maxAnisotropy = given->maxAnisotropy};
    memcpy(sampling.addressMode, given->addressMode, sizeof sampling.addressMode);
    memcpy(sampling.borderColor, given->borderColor, sizeof sampling.borderColor);
    return cuTexObjectCreate(handle, &resource, &sampling, view);
}

FP_FORWARD(cudaCreateTextureObject,
           (CUtexObject * handle, const struct cudaResourceDesc *resource, const struct cudaTextureDesc *sampling,
            const void *view),
           create_texture(handle, resource, sampling, view))
FP_SAME(cudaDestroyTextureObject, cuTexObjectDestroy, (CUtexObject handle), (handle))
FP_SAME(cudaDestroySurfaceObject, cuSurfObjectDestroy, (CUsurfObject handle), (handle))

FP_CALL(cudaCreateSurfaceObject, (CUsurfObject * handle, const struct cudaResourceDesc *given))
{
    CUDA_RESOURCE_DESC resource;
    return FP_IN_CONTEXT(describe_resource(given, &resource) ?: cuSurfObjectCreate(handle, &resource));
}

FP_CALL(cudaGetTextureObjectResourceDesc, (struct cudaResourceDesc * result, CUtexObject handle))
{
    CUDA_RESOURCE_DESC resource;
    return FP_IN_CONTEXT(cuTexObjectGetResourceDesc(&resource, handle) ?: give_resource(result, &resource));
}

FP_CALL(cudaGetSurfaceObjectResourceDesc, (struct cudaResourceDesc * result, CUsurfObject handle))
{
    CUDA_RESOURCE_DESC resource;
    return FP_IN_CONTEXT(cuSurfObjectGetResourceDesc(&resource, handle) ?: give_resource(result, &resource));
}

FP_CALL(cudaGetTextureObjectTextureDesc, (struct cudaTextureDesc * result, CUtexObject handle))
{
    CUDA_TEXTURE_DESC sampling;
    FP_VALID(result);
    FP_TRY(FP_IN_CONTEXT(cuTexObjectGetTextureDesc(&sampling, handle)));
    *result = (struct cudaTextureDesc){
        .filterMode = sampling.filterMode,
        .readMode = sampling.flags & CU_TRSF_READ_AS_INTEGER ? cudaReadModeElementType : cudaReadModeNormalizedFloat,
        .normalizedCoords = !!(sampling.flags & CU_TRSF_NORMALIZED_COORDINATES),
        .maxAnisotropy = sampling.maxAnisotropy,
        .disableTrilinearOptimization = !!(sampling.flags & CU_TRSF_DISABLE_TRILINEAR_OPTIMIZATION)};
    memcpy(result->addressMode, sampling.addressMode, sizeof sampling.addressMode);
    memcpy(result->borderColor, sampling.borderColor, sizeof sampling.borderColor);
    return CUDA_SUCCESS;
}
