#include "lib/tracer/preload/arrays.h"

#include "lib/tracer/preload/memory.h"
#include "lib/tracer/preload/table.h"
#include "lib/tracer/preload/texture_layout.h"

#include <stdlib.h>

/* No process has addresses up here, and no array has as many bytes as lie between two. */
#define FIRST_ADDRESS 0x4000000000000000ULL
#define ADDRESS_STEP (1ULL << 40)

static struct fp_texture *add_array(CUarray array)
{
    static uint64_t count;
    CUDA_ARRAY3D_DESCRIPTOR shape;
    bool is_known = !FP_CU(cuArray3DGetDescriptor_v2, &shape, array) && fp_texel_bytes(shape.Format, shape.NumChannels);
    struct fp_texture *layout = is_known ? malloc(sizeof *layout) : NULL;
    if (!layout)
        return NULL;
    *layout = fp_layout_of_array(&shape);
    layout->address = FIRST_ADDRESS + count++ * ADDRESS_STEP;
    fp_table_set(FP_KEY_ARRAY, array, NULL, layout);
    fp_note_alloc(layout->address, fp_layout_bytes(layout), FP_MEMORY_DEVICE, "cudaArray");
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
