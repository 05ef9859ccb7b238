/* The runtime's descriptions of texels and arrays, as the driver's. */
#ifndef FP_LIB_EMULATOR_RUNTIME_ARRAYS_H
#define FP_LIB_EMULATOR_RUNTIME_ARRAYS_H
#include "lib/emulator/runtime/runtime.h"
/* After the runtime's way of failing is defined. */
#include "lib/emulator/api/texture_calls.h"

enum {
    cudaErrorInvalidChannelDescriptor = 20,
    cudaErrorInvalidFilterSetting = 26,
    cudaErrorInvalidNormSetting = 27,

    cudaChannelFormatKindSigned = 0,
    cudaChannelFormatKindUnsigned = 1,
    cudaChannelFormatKindFloat = 2,
    cudaChannelFormatKindNV12 = 4,
    cudaChannelFormatKindUnsignedNormalized8X1 = 5,
    cudaChannelFormatKindSignedNormalized16X4 = 16,
};

struct cudaChannelFormatDesc {
    int x, y, z, w;
    unsigned f;
};

CUresult fp_format_of(const struct cudaChannelFormatDesc *texel, unsigned *format, unsigned *channels);
struct cudaChannelFormatDesc fp_describe_format(unsigned format, unsigned channels);
CUresult fp_array_texel_bytes(CUarray array, size_t *bytes);

#endif
