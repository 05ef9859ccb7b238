/* Texture and surface objects. */
#include "lib/emulator/driver/arrays.h"
#include "lib/emulator/driver/streams.h"
#include "lib/emulator/engine/textures.h"
#include "lib/tracer/preload/texture_layout.h"

enum { PITCH_ALIGNMENT = 32, MOST_LINEAR_TEXELS = 1 << 28 };

/* As the program described it. */
struct object {
    CUDA_RESOURCE_DESC resource;
    CUDA_TEXTURE_DESC sampling;
    enum { DESTROYED, TEXTURE, SURFACE } kind;
};

/* By handle, from 1. */
static FP_VEC(struct object) objects;

static CUresult find_texels(const CUDA_RESOURCE_DESC *resource, struct fp_engine_texture *texture)
{
    unsigned format = resource->res.linear.format;
    texture->channels = resource->res.linear.numChannels;
    if (resource->resType == CU_RESOURCE_TYPE_ARRAY) {
        CUarray array = resource->res.array.hArray;
        FP_REQUIRE(fp_is_array(array), CUDA_ERROR_INVALID_HANDLE);
        texture->layout = array->layout;
        format = array->shape.Format;
        texture->channels = array->shape.NumChannels;
    } else {
        texture->layout = fp_layout_of_memory(resource);
        const struct fp_texture *layout = &texture->layout;
        FP_VALID(layout->address && layout->texel_bytes && layout->address % layout->texel_bytes == 0);
        FP_VALID(layout->extent[0] - 1 < MOST_LINEAR_TEXELS && layout->extent[1] &&
                 layout->pitch % PITCH_ALIGNMENT == 0);
        FP_VALID(resource->resType == CU_RESOURCE_TYPE_LINEAR ||
                 (uint64_t)layout->extent[0] * layout->texel_bytes <= layout->pitch);
    }
    texture->as_fractions = format >= CU_AD_FORMAT_UNORM_INT8X1;
    unsigned normalized = format - CU_AD_FORMAT_UNORM_INT8X1;
    if (texture->as_fractions)
        texture->channels = 1U << normalized % 3;
    texture->kind = texture->as_fractions                ? (normalized >= 6 ? FP_CHANNEL_SIGNED : FP_CHANNEL_UNSIGNED)
                    : format >= CU_AD_FORMAT_HALF        ? FP_CHANNEL_FLOAT
                    : format >= CU_AD_FORMAT_SIGNED_INT8 ? FP_CHANNEL_SIGNED
                                                         : FP_CHANNEL_UNSIGNED;
    return CUDA_SUCCESS;
}

static CUresult set_reading(const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling,
                            struct fp_engine_texture *texture)
{
    if (sampling->flags & (CU_TRSF_SRGB | CU_TRSF_SEAMLESS_CUBEMAP))
        return fp_unsupported("a texture that is sRGB or a seamless cubemap");
    bool is_narrow = texture->layout.texel_bytes < texture->channels * sizeof(uint32_t);
    texture->as_fractions |=
        texture->kind != FP_CHANNEL_FLOAT && is_narrow && !(sampling->flags & CU_TRSF_READ_AS_INTEGER);
    if (resource->resType == CU_RESOURCE_TYPE_LINEAR)
        return CUDA_SUCCESS;
    FP_VALID(sampling->filterMode <= (texture->kind == FP_CHANNEL_FLOAT || texture->as_fractions));
    for (unsigned axis = 0; axis < FP_AXES; axis++)
        FP_VALID(sampling->addressMode[axis] <= FP_ADDRESS_BORDER);
    memcpy(texture->border, sampling->borderColor, sizeof texture->border);
    return CUDA_SUCCESS;
}

/* A surface has no `sampling`. */
static CUresult create(CUtexObject *handle, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling)
{
    FP_ENTER_CONTEXT();
    FP_VALID(handle && resource && (sampling || resource->resType == CU_RESOURCE_TYPE_ARRAY));
    struct fp_engine_texture texture = {0};
    FP_TRY(find_texels(resource, &texture));
    if (sampling)
        FP_TRY(set_reading(resource, sampling, &texture));
    fp_set_sampling(&texture.layout, resource, sampling);
    *handle = fp_engine_add_texture(fp_device.engine, &texture);
    FP_PUSH(objects) = (struct object){.resource = *resource, .kind = sampling ? TEXTURE : SURFACE};
    if (sampling)
        objects.at[*handle - 1].sampling = *sampling;
    return CUDA_SUCCESS;
}

FP_CALL(cuTexObjectCreate,
        (CUtexObject * handle, const CUDA_RESOURCE_DESC *resource, const CUDA_TEXTURE_DESC *sampling, const void *view))
{
    FP_VALID(sampling);
    return view ? fencepostUnsupported("a texture with a resource view") : create(handle, resource, sampling);
}

FP_CALL(cuSurfObjectCreate, (CUsurfObject * handle, const CUDA_RESOURCE_DESC *resource))
{
    return create(handle, resource, NULL);
}

#define ENTER_OBJECT(wanted) \
    FP_ENTER();              \
    FP_VALID(handle - 1 < objects.count && objects.at[handle - 1].kind == (wanted))

/* Programs destroy an object right after the launch that uses it, and on a GPU that works. So the engine keeps it. */
static CUresult destroy(CUtexObject handle, unsigned kind)
{
    if (!handle)
        return CUDA_SUCCESS;
    ENTER_OBJECT(kind);
    objects.at[handle - 1].kind = DESTROYED;
    return CUDA_SUCCESS;
}

FP_CALL(cuTexObjectDestroy, (CUtexObject handle))
{
    return destroy(handle, TEXTURE);
}

FP_CALL(cuSurfObjectDestroy, (CUsurfObject handle))
{
    return destroy(handle, SURFACE);
}

FP_CALL(cuTexObjectGetResourceDesc, (CUDA_RESOURCE_DESC * resource, CUtexObject handle))
{
    ENTER_OBJECT(TEXTURE);
    return FP_GIVE(resource, objects.at[handle - 1].resource);
}

FP_CALL(cuTexObjectGetTextureDesc, (CUDA_TEXTURE_DESC * sampling, CUtexObject handle))
{
    ENTER_OBJECT(TEXTURE);
    return FP_GIVE(sampling, objects.at[handle - 1].sampling);
}

FP_CALL(cuSurfObjectGetResourceDesc, (CUDA_RESOURCE_DESC * resource, CUsurfObject handle))
{
    ENTER_OBJECT(SURFACE);
    return FP_GIVE(resource, objects.at[handle - 1].resource);
}
