#include "lib/emulator/driver/copies.h"

#include "lib/emulator/driver/allocations.h"
#include "lib/emulator/driver/arrays.h"

struct end {
    unsigned type;
    char *start;
    size_t x, pitch, rows;
};

/* It has no start unless the array holds the copy, in which a single row may run on into those that follow. */
static struct end in_array(CUarray array, size_t x, size_t y, size_t z, const CUDA_MEMCPY3D *copy)
{
    struct end end = {.type = CU_MEMORYTYPE_DEVICE};
    const struct fp_texture *layout = fp_is_array(array) ? &array->layout : NULL;
    if (layout && x < layout->pitch && y < layout->extent[1] && copy->Height <= layout->extent[1] - y &&
        z < layout->extent[2])
        end = (struct end){end.type, (char *)layout->address + (z * layout->extent[1] + y) * layout->pitch + x, x,
                           layout->pitch, layout->extent[1]};
    return end;
}

static struct end source_of(const CUDA_MEMCPY3D *copy)
{
    if (copy->srcMemoryType == CU_MEMORYTYPE_ARRAY)
        return in_array(copy->srcArray, copy->srcXInBytes, copy->srcY, copy->srcZ, copy);
    char *base = copy->srcMemoryType == CU_MEMORYTYPE_HOST ? (char *)copy->srcHost : (char *)copy->srcDevice;
    size_t offset = (copy->srcZ * copy->srcHeight + copy->srcY) * copy->srcPitch + copy->srcXInBytes;
    return (struct end){copy->srcMemoryType, base ? base + offset : NULL, copy->srcXInBytes, copy->srcPitch,
                        copy->srcHeight};
}

static struct end destination_of(const CUDA_MEMCPY3D *copy)
{
    if (copy->dstMemoryType == CU_MEMORYTYPE_ARRAY)
        return in_array(copy->dstArray, copy->dstXInBytes, copy->dstY, copy->dstZ, copy);
    char *base = copy->dstMemoryType == CU_MEMORYTYPE_HOST ? copy->dstHost : (char *)copy->dstDevice;
    size_t offset = (copy->dstZ * copy->dstHeight + copy->dstY) * copy->dstPitch + copy->dstXInBytes;
    return (struct end){copy->dstMemoryType, base ? base + offset : NULL, copy->dstXInBytes, copy->dstPitch,
                        copy->dstHeight};
}

/* Bytes that start in an allocation must end in it, though mappings may adjoin. */
static bool holds(const struct fp_allocation *allocation, const char *start, size_t size)
{
    while (allocation && size > allocation->size - (size_t)(start - allocation->block.start)) {
        const char *end = allocation->block.start + allocation->size;
        size -= (size_t)(end - start);
        start = end;
        allocation = allocation->kind == FP_MAPPED_MEMORY ? fp_allocation_at(end) : NULL;
    }
    return allocation;
}

/* From the first byte of the rows to the last; SIZE_MAX if that overflows. None of the sizes is 0. */
static size_t span_of(struct end end, size_t width, size_t height, size_t depth)
{
    size_t bytes;
    bool overflows = __builtin_mul_overflow(depth - 1, end.rows, &bytes) ||
                     __builtin_add_overflow(bytes, height - 1, &bytes) ||
                     __builtin_mul_overflow(bytes, end.pitch, &bytes) || __builtin_add_overflow(bytes, width, &bytes);
    return overflows ? SIZE_MAX : bytes;
}

static CUresult check_end(struct end end, const CUDA_MEMCPY3D *copy, bool *pageable, bool *on_host)
{
    FP_VALID(end.start && end.type && end.type <= CU_MEMORYTYPE_UNIFIED);
    FP_VALID((copy->Height == 1 && copy->Depth == 1) || end.x + copy->WidthInBytes <= end.pitch);
    FP_VALID(copy->Depth == 1 || copy->Height <= end.rows);
    size_t span = span_of(end, copy->WidthInBytes, copy->Height, copy->Depth);
    const struct fp_allocation *allocation = fp_allocation_at(end.start);
    /* Only a part of the program's own buffer may be registered. */
    bool fits = holds(allocation, end.start, span);
    *pageable = !allocation || (allocation->kind == FP_REGISTERED_MEMORY && !fits);
    *on_host |= *pageable || fp_host_reaches(allocation);
    if (*pageable)
        return end.type == CU_MEMORYTYPE_DEVICE || span == SIZE_MAX || fp_is_device_address(end.start)
                   ? CUDA_ERROR_INVALID_VALUE
                   : CUDA_SUCCESS;
    FP_VALID(fits && (end.type != CU_MEMORYTYPE_HOST || fp_host_reaches(allocation)));
    return CUDA_SUCCESS;
}

CUresult fp_copy_check(const CUDA_MEMCPY3D *copy, struct fp_copy_ends *ends)
{
    *ends = (struct fp_copy_ends){0};
    FP_VALID(copy);
    if (!copy->WidthInBytes || !copy->Height || !copy->Depth)
        return CUDA_SUCCESS;
    FP_TRY(check_end(source_of(copy), copy, &ends->from_pageable, &ends->has_host_end));
    return check_end(destination_of(copy), copy, &ends->to_pageable, &ends->has_host_end);
}

void fp_copy_run(const CUDA_MEMCPY3D *copy)
{
    struct end from = source_of(copy), to = destination_of(copy);
    for (size_t z = 0; z < copy->Depth && copy->WidthInBytes && from.start && to.start; z++)
        for (size_t y = 0; y < copy->Height; y++)
            memmove(to.start + (z * to.rows + y) * to.pitch, from.start + (z * from.rows + y) * from.pitch,
                    copy->WidthInBytes);
}

void *fp_copy_stage(CUDA_MEMCPY3D *copy)
{
    CUDA_MEMCPY3D first = *copy;
    first.dstMemoryType = copy->srcMemoryType = CU_MEMORYTYPE_HOST;
    copy->srcHost = first.dstHost = fp_resize(NULL, copy->WidthInBytes * copy->Height, copy->Depth);
    first.dstPitch = copy->srcPitch = copy->WidthInBytes;
    first.dstHeight = copy->srcHeight = copy->Height;
    first.dstXInBytes = first.dstY = first.dstZ = copy->srcXInBytes = copy->srcY = copy->srcZ = 0;
    fp_copy_run(&first);
    return first.dstHost;
}

CUresult fp_fill_check(const CUDA_MEMSET_NODE_PARAMS *fill, bool *on_host)
{
    *on_host = false;
    FP_VALID(fill && (fill->elementSize == 1 || fill->elementSize == 2 || fill->elementSize == 4));
    if (!fill->width || !fill->height)
        return CUDA_SUCCESS;
    size_t width;
    FP_VALID(!__builtin_mul_overflow(fill->width, fill->elementSize, &width) && fill->dst % fill->elementSize == 0);
    FP_VALID(fill->height == 1 || (width <= fill->pitch && fill->pitch % fill->elementSize == 0));
    const struct fp_allocation *allocation = fp_allocation_at(fill->dst);
    FP_VALID(holds(allocation, (char *)fill->dst, span_of((struct end){.pitch = fill->pitch}, width, fill->height, 1)));
    *on_host = fp_host_reaches(allocation);
    return CUDA_SUCCESS;
}

void fp_fill_run(const CUDA_MEMSET_NODE_PARAMS *fill)
{
    size_t width = fill->width * fill->elementSize;
    for (size_t y = 0; y < fill->height && width; y++) {
        char *row = (char *)fill->dst + y * fill->pitch;
        if (fill->elementSize == 1) {
            memset(row, (int)fill->value, width);
            continue;
        }
        memcpy(row, &fill->value, fill->elementSize);
        for (size_t done = fill->elementSize; done < width; done *= 2)
            memcpy(row + done, row, FP_MIN(done, width - done));
    }
}
