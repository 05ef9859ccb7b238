#include "lib/emulator/runtime/arrays.h"

#include "lib/tracer/preload/texture_layout.h"

#include <string.h>

enum { NORMALIZED_KINDS = cudaChannelFormatKindSignedNormalized16X4 - cudaChannelFormatKindUnsignedNormalized8X1 + 1 };

/* By kind, for channels of 1, 2 and 4 bytes. */
static const unsigned formats[][3] = {
    [cudaChannelFormatKindSigned] = {CU_AD_FORMAT_SIGNED_INT8, CU_AD_FORMAT_SIGNED_INT16, CU_AD_FORMAT_SIGNED_INT32},
    [cudaChannelFormatKindUnsigned] = {CU_AD_FORMAT_UNSIGNED_INT8, CU_AD_FORMAT_UNSIGNED_INT16,
                                       CU_AD_FORMAT_UNSIGNED_INT32},
    [cudaChannelFormatKindFloat] = {0, CU_AD_FORMAT_HALF, CU_AD_FORMAT_FLOAT}};

struct cudaChannelFormatDesc fp_describe_format(unsigned format, unsigned channels)
{
    int bits = (int)(8 * fp_texel_bytes(format, channels) / channels);
    unsigned kind = format >= CU_AD_FORMAT_UNORM_INT8X1
                        ? format - CU_AD_FORMAT_UNORM_INT8X1 + cudaChannelFormatKindUnsignedNormalized8X1
                    : format >= CU_AD_FORMAT_HALF        ? cudaChannelFormatKindFloat
                    : format >= CU_AD_FORMAT_SIGNED_INT8 ? cudaChannelFormatKindSigned
                                                         : cudaChannelFormatKindUnsigned;
    return (struct cudaChannelFormatDesc){bits, channels > 1 ? bits : 0, channels > 2 ? bits : 0,
                                          channels > 2 ? bits : 0, kind};
}

CUresult fp_format_of(const struct cudaChannelFormatDesc *texel, unsigned *format, unsigned *channels)
{
    FP_VALID(texel);
    unsigned normalized = texel->f - cudaChannelFormatKindUnsignedNormalized8X1;
    if (texel->f >= cudaChannelFormatKindNV12 && normalized >= NORMALIZED_KINDS)
        return fencepostUnsupported("a texture format that is compressed, packed or planar");
    *channels = texel->w ? 4 : texel->y ? 2 : 1;
    *format = normalized < NORMALIZED_KINDS            ? CU_AD_FORMAT_UNORM_INT8X1 + normalized
              : texel->f <= cudaChannelFormatKindFloat ? formats[texel->f][(texel->x > 8) + (texel->x > 16)]
                                                       : 0;
    struct cudaChannelFormatDesc again = fp_describe_format(*format, *channels);
    FP_REQUIRE(*format && memcmp(&again, texel, sizeof again) == 0, cudaErrorInvalidChannelDescriptor);
    return CUDA_SUCCESS;
}

CUresult fp_array_texel_bytes(CUarray array, size_t *bytes)
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    FP_TRY(cuArray3DGetDescriptor_v2(&shape, array));
    *bytes = fp_texel_bytes(shape.Format, shape.NumChannels);
    return CUDA_SUCCESS;
}

FP_EXPORTED struct cudaChannelFormatDesc cudaCreateChannelDesc(int x, int y, int z, int w, unsigned kind)
{
    return (struct cudaChannelFormatDesc){x, y, z, w, kind};
}

static CUresult create_array(CUarray *array, const struct cudaChannelFormatDesc *texel, struct cudaExtent extent,
                             unsigned flags)
{
    CUDA_ARRAY3D_DESCRIPTOR shape = {extent.width, extent.height, extent.depth, .Flags = flags};
    return fp_format_of(texel, &shape.Format, &shape.NumChannels) ?: cuArray3DCreate_v2(array, &shape);
}

FP_FORWARD(cudaMalloc3DArray,
           (CUarray * array, const struct cudaChannelFormatDesc *texel, struct cudaExtent extent, unsigned flags),
           create_array(array, texel, extent, flags))
FP_FORWARD(cudaMallocArray,
           (CUarray * array, const struct cudaChannelFormatDesc *texel, size_t width, size_t height, unsigned flags),
           create_array(array, texel, (struct cudaExtent){width, height, 0}, flags))
FP_FORWARD(cudaFreeArray, (CUarray array), array ? cuArrayDestroy(array) : CUDA_SUCCESS)

FP_CALL(cudaArrayGetInfo,
        (struct cudaChannelFormatDesc * texel, struct cudaExtent *extent, unsigned *flags, CUarray array))
{
    CUDA_ARRAY3D_DESCRIPTOR shape;
    FP_TRY(FP_IN_CONTEXT(cuArray3DGetDescriptor_v2(&shape, array)));
    if (texel)
        *texel = fp_describe_format(shape.Format, shape.NumChannels);
    if (extent)
        *extent = (struct cudaExtent){shape.Width, shape.Height, shape.Depth};
    FP_OFFER(flags, shape.Flags);
    return CUDA_SUCCESS;
}

FP_CALL(cudaGetChannelDesc, (struct cudaChannelFormatDesc * texel, CUarray array))
{
    FP_VALID(texel);
    return cudaArrayGetInfo(texel, NULL, NULL, array);
}
