/* Copies with an array at an end, other than those in three dimensions. Here x and widths count bytes. */
#include "lib/emulator/runtime/copies.h"

/* Either an array and a place in it, or memory and its pitch. */
struct end {
    CUarray array;
    size_t x, y;
    const void *memory;
    size_t pitch;
};

static CUresult describe(struct end to, struct end from, size_t width, size_t height, unsigned kind,
                         CUDA_MEMCPY3D *copy)
{
    FP_TRY(fp_describe_linear_copy((uintptr_t)to.memory, (uintptr_t)from.memory, width, kind, copy));
    FP_REQUIRE(height <= 1 || ((to.array || width <= to.pitch) && (from.array || width <= from.pitch)),
               cudaErrorInvalidPitchValue);
    copy->dstXInBytes = to.x;
    copy->dstY = to.y;
    copy->dstPitch = to.pitch;
    copy->srcXInBytes = from.x;
    copy->srcY = from.y;
    copy->srcPitch = from.pitch;
    copy->Height = copy->srcHeight = copy->dstHeight = height;
    return fp_use_arrays(copy, to.array, from.array, kind);
}

#define TO_ARRAY CUarray to, size_t to_x, size_t to_y
#define FROM_ARRAY CUarray from, size_t from_x, size_t from_y
#define IN_ARRAY(name)                    \
    (struct end)                          \
    {                                     \
        name, name##_x, name##_y, NULL, 0 \
    }
#define IN_MEMORY(name, pitch)  \
    (struct end)                \
    {                           \
        NULL, 0, 0, name, pitch \
    }
#define RECTANGLE size_t width, size_t height, unsigned kind

FP_COPIES(cudaMemcpy2DToArray, (TO_ARRAY, const void *from, size_t pitch, RECTANGLE),
          (to, to_x, to_y, from, pitch, width, height, kind),
          describe(IN_ARRAY(to), IN_MEMORY(from, pitch), width, height, kind, &copy))
FP_COPIES(cudaMemcpy2DFromArray, (void *to, size_t pitch, FROM_ARRAY, RECTANGLE),
          (to, pitch, from, from_x, from_y, width, height, kind),
          describe(IN_MEMORY(to, pitch), IN_ARRAY(from), width, height, kind, &copy))
FP_WAITING_COPY(cudaMemcpy2DArrayToArray, (TO_ARRAY, FROM_ARRAY, RECTANGLE),
                (to, to_x, to_y, from, from_x, from_y, width, height, kind),
                describe(IN_ARRAY(to), IN_ARRAY(from), width, height, kind, &copy))

/* These may run on into the following rows. */
FP_COPIES(cudaMemcpyToArray, (TO_ARRAY, const void *from, size_t size, unsigned kind),
          (to, to_x, to_y, from, size, kind), describe(IN_ARRAY(to), IN_MEMORY(from, size), size, 1, kind, &copy))
FP_COPIES(cudaMemcpyFromArray, (void *to, FROM_ARRAY, size_t size, unsigned kind),
          (to, from, from_x, from_y, size, kind), describe(IN_MEMORY(to, size), IN_ARRAY(from), size, 1, kind, &copy))
FP_WAITING_COPY(cudaMemcpyArrayToArray, (TO_ARRAY, FROM_ARRAY, size_t size, unsigned kind),
                (to, to_x, to_y, from, from_x, from_y, size, kind),
                describe(IN_ARRAY(to), IN_ARRAY(from), size, 1, kind, &copy))
