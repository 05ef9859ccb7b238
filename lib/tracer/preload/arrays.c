#include "lib/tracer/preload/arrays.h"

#include "lib/tracer/preload/memory.h"
#include "lib/tracer/preload/table.h"

#include <stdlib.h>

/* No process has addresses up here, and no array has as many bytes as lie between two. */
#define FIRST_ADDRESS 0x4000000000000000ULL
#define ADDRESS_STEP (1ULL << 40)

uint32_t fp_texel_bytes(unsigned format, unsigned channels)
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

static struct fp_texture *add_array(CUarray array)
{
    static uint64_t count;
    CUDA_ARRAY3D_DESCRIPTOR shape;
    uint32_t bytes = FP_CU(cuArray3DGetDescriptor_v2, &shape, array) ? 0 : fp_texel_bytes(shape.Format, shape.NumChannels);
    struct fp_texture *layout = bytes ? malloc(sizeof *layout) : NULL;
    if (!layout)
        return NULL;
    *layout = (struct fp_texture){
        .address = FIRST_ADDRESS + count++ * ADDRESS_STEP,
        .pitch = shape.Width * bytes,
        .extent = {(uint32_t)shape.Width, (uint32_t)shape.Height + !shape.Height, (uint32_t)shape.Depth + !shape.Depth},
        .texel_bytes = bytes};
    fp_table_set(FP_KEY_ARRAY, array, NULL, layout);
    fp_note_alloc(layout->address, layout->pitch * layout->extent[1] * layout->extent[2], FP_MEMORY_DEVICE, "cudaArray");
    return layout;
}

struct fp_texture fp_array_layout(CUarray array)
{
    if (!fp_session())
        return (struct fp_texture){0};
    fp_lock();
    const struct fp_texture *known = fp_table_get(FP_KEY_ARRAY, array, NULL);
    known = known ? known : add_array(array);
    struct fp_texture layout = known ? *known : (struct fp_texture){0};
    fp_unlock();
    return layout;
}

void fp_forget_array(CUarray array)
{
    struct fp_texture *layout = fp_table_get(FP_KEY_ARRAY, array, NULL);
    fp_table_set(FP_KEY_ARRAY, array, NULL, NULL);
    if (layout)
        fp_note_free(layout->address, true);
    free(layout);
}
