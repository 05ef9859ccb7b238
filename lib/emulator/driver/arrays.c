#include "lib/emulator/driver/arrays.h"

#include "lib/emulator/driver/allocations.h"
#include "lib/emulator/driver/streams.h"
#include "lib/tracer/preload/texture_layout.h"

enum { FACES = 6, MOST_EXTENT = 1 << 17 };

bool fp_is_array(CUarray array)
{
    const struct fp_allocation *allocation =
        fp_is_handle(array, FP_HANDLE_ARRAY) ? fp_allocation_from(array->layout.address) : NULL;
    return allocation && allocation->id == array->allocation;
}

static bool has_valid_extents(const CUDA_ARRAY3D_DESCRIPTOR *shape)
{
    bool layered = shape->Flags & CUDA_ARRAY3D_LAYERED;
    if (shape->Width - 1 >= MOST_EXTENT || shape->Height > MOST_EXTENT || shape->Depth > MOST_EXTENT)
        return false;
    if (shape->Flags & CUDA_ARRAY3D_CUBEMAP)
        return shape->Width == shape->Height && shape->Depth &&
               (layered ? shape->Depth % FACES == 0 : shape->Depth == FACES);
    return layered ? shape->Depth > 0 : shape->Height || !shape->Depth;
}

FP_CALL(cuArray3DCreate_v2, (CUarray * array, const CUDA_ARRAY3D_DESCRIPTOR *shape))
{
    FP_ENTER_CONTEXT();
    FP_VALID(array && shape && shape->Format && shape->NumChannels && has_valid_extents(shape));
    FP_TRY(fp_check_uncaptured_call());
    if (shape->Flags >= 2 * CUDA_ARRAY3D_TEXTURE_GATHER || !fp_texel_bytes(shape->Format, 1))
        return fp_unsupported("a CUDA array that is sparse, compressed, planar or made for graphics");
    struct fp_texture layout = fp_layout_of_array(shape);
    FP_VALID(layout.texel_bytes);
    struct fp_allocation *allocation = fp_allocate(fp_layout_bytes(&layout), FP_DEVICE_MEMORY, context);
    FP_REQUIRE(allocation, CUDA_ERROR_OUT_OF_MEMORY);
    layout.address = (uintptr_t)allocation->block.start;
    *FP_NEW_HANDLE(*array, FP_HANDLE_ARRAY) = (struct CUarray_st){*shape, layout, allocation->id};
    return CUDA_SUCCESS;
}

FP_CALL(cuArrayCreate_v2, (CUarray * array, const CUDA_ARRAY_DESCRIPTOR *shape))
{
    FP_VALID(shape);
    return cuArray3DCreate_v2(
        array, &(CUDA_ARRAY3D_DESCRIPTOR){shape->Width, shape->Height, 0, shape->Format, shape->NumChannels, 0});
}

FP_CALL(cuArray3DGetDescriptor_v2, (CUDA_ARRAY3D_DESCRIPTOR * shape, CUarray array))
{
    FP_ENTER();
    FP_REQUIRE(fp_is_array(array), CUDA_ERROR_INVALID_HANDLE);
    return FP_GIVE(shape, array->shape);
}

FP_CALL(cuArrayGetDescriptor_v2, (CUDA_ARRAY_DESCRIPTOR * shape, CUarray array))
{
    CUDA_ARRAY3D_DESCRIPTOR whole;
    FP_TRY(cuArray3DGetDescriptor_v2(&whole, array));
    return FP_GIVE(shape, ((CUDA_ARRAY_DESCRIPTOR){whole.Width, whole.Height, whole.Format, whole.NumChannels}));
}

/* Like a free, it waits for the work that may still use the memory. */
FP_CALL(cuArrayDestroy, (CUarray array))
{
    FP_ENTER_CONTEXT();
    FP_TRY(fp_check_uncaptured_call());
    fp_await_device();
    FP_REQUIRE(fp_is_array(array), CUDA_ERROR_INVALID_HANDLE);
    fp_deallocate(fp_allocation_from(array->layout.address));
    fp_handle_free(array, FP_HANDLE_ARRAY);
    return fp_context_usable(context, &context);
}
