/* Allocating and freeing device, managed and pinned memory, and asking what an address is. */
#include "lib/emulator/driver/pools.h"
#include "lib/emulator/driver/streams.h"

#include <stdio.h>

enum { PITCH_UNIT = 512, ATTACH_GLOBAL = 1, ATTACH_HOST = 2, HOST_ALLOC_FLAGS = 7, HOST_REGISTER_FLAGS = 15 };

static CUresult allocate(CUdeviceptr *address, size_t size, enum fp_allocation_kind kind, unsigned flags)
{
    FP_ENTER_CONTEXT();
    FP_VALID(address && size);
    FP_TRY(fp_check_uncaptured_call());
    struct fp_allocation *allocation = fp_allocate(size, kind, context);
    FP_REQUIRE(allocation, CUDA_ERROR_OUT_OF_MEMORY);
    allocation->flags = flags;
    *address = (uintptr_t)allocation->block.start;
    /* From now on the host could watch the work that is already queued. */
    fp_work_submitted();
    return CUDA_SUCCESS;
}

FP_CALL(cuMemAlloc_v2, (CUdeviceptr * address, size_t size))
{
    return allocate(address, size, FP_DEVICE_MEMORY, 0);
}

FP_CALL(cuMemAllocPitch_v2, (CUdeviceptr * address, size_t *pitch, size_t width, size_t height, unsigned element))
{
    size_t size;
    FP_VALID(pitch && (element == 4 || element == 8 || element == 16));
    *pitch = fp_round_up(width, PITCH_UNIT);
    FP_REQUIRE(!__builtin_mul_overflow(*pitch, height, &size), CUDA_ERROR_OUT_OF_MEMORY);
    return allocate(address, size, FP_DEVICE_MEMORY, 0);
}

FP_CALL(cuMemAllocManaged, (CUdeviceptr * address, size_t size, unsigned flags))
{
    FP_VALID(flags == ATTACH_GLOBAL || flags == ATTACH_HOST);
    return allocate(address, size, FP_MANAGED_MEMORY, flags);
}

FP_CALL(cuMemHostAlloc, (void **host, size_t size, unsigned flags))
{
    CUdeviceptr address = 0;
    FP_VALID(host && !(flags & ~HOST_ALLOC_FLAGS));
    if (size)
        FP_TRY(allocate(&address, size, FP_PINNED_MEMORY, flags));
    return FP_GIVE(host, (void *)address);
}

FP_CALL(cuMemAllocHost_v2, (void **host, size_t size))
{
    return cuMemHostAlloc(host, size, 0);
}

/* `kinds` is a mask. These calls wait for the context's work, which may still use the memory. */
static CUresult deallocate(CUdeviceptr address, unsigned kinds, CUresult unknown)
{
    FP_ENTER_CONTEXT();
    FP_TRY(fp_check_uncaptured_call());
    struct fp_allocation *allocation = fp_allocation_from(address);
    FP_REQUIRE(allocation && kinds >> allocation->kind & 1 && !allocation->is_variable, unknown);
    if (fp_is_pooled(allocation))
        return fp_free_pooled(allocation);
    fp_await_device();
    FP_REQUIRE(allocation = fp_allocation_from(address), unknown);
    fp_deallocate(allocation);
    return fp_context_usable(context, &context);
}

FP_CALL(cuMemFree_v2, (CUdeviceptr address))
{
    return address ? deallocate(address, 1 << FP_DEVICE_MEMORY | 1 << FP_MANAGED_MEMORY, CUDA_ERROR_INVALID_VALUE)
                   : CUDA_SUCCESS;
}

FP_CALL(cuMemFreeHost, (void *host))
{
    return host ? deallocate((uintptr_t)host, 1 << FP_PINNED_MEMORY, CUDA_ERROR_INVALID_VALUE) : CUDA_SUCCESS;
}

FP_CALL(cuMemHostUnregister, (void *host))
{
    return deallocate((uintptr_t)host, 1 << FP_REGISTERED_MEMORY, CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED);
}

struct access {
    bool readable, writable, shared;
};

/* What the process may do with all of these bytes. */
static struct access access_to(uintptr_t start, size_t size)
{
    struct access access = {true, true, false};
    FILE *maps = fopen("/proc/self/maps", "re");
    if (!maps)
        return (struct access){true, true, true};
    uintptr_t covered = start;
    char *line = NULL, *rest;
    for (size_t room = 0; covered < start + size && getline(&line, &room, maps) > 0;) {
        /* Such as "7f00000-7f01000 rw-s ...". */
        uintptr_t first = strtoull(line, &rest, 16), end = strtoull(rest + 1, &rest, 16);
        if (first > covered || covered >= end)
            continue;
        covered = end;
        access.readable &= rest[1] == 'r';
        access.writable &= rest[2] == 'w';
        access.shared |= rest[4] == 's';
    }
    free(line);
    fclose(maps);
    access.readable &= covered >= start + size;
    return access;
}

FP_CALL(cuMemHostRegister_v2, (void *host, size_t size, unsigned flags))
{
    FP_ENTER_CONTEXT();
    FP_VALID(host && size && size < UINTPTR_MAX - (uintptr_t)host && !(flags & ~HOST_REGISTER_FLAGS));
    FP_TRY(fp_check_uncaptured_call());
    const struct fp_allocation *known = fp_allocation_within((uintptr_t)host, size);
    FP_REQUIRE(!known || known->kind != FP_REGISTERED_MEMORY, CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED);
    struct access access = access_to((uintptr_t)host, size);
    bool writable = !(flags & CU_MEMHOSTREGISTER_READ_ONLY);
    FP_VALID(!known && !fp_is_device_address(host) && access.readable && (access.writable || !writable));
    fp_adopt(host, size, FP_REGISTERED_MEMORY, context)->flags = flags;
    fp_engine_map(fp_device.engine, host, size, access.shared ? FP_ALSO_OTHER_PROCESSES : FP_ALSO_HOST, writable);
    return CUDA_SUCCESS;
}

static const struct fp_allocation *pinned_at(const void *host)
{
    const struct fp_allocation *allocation = fp_allocation_at(host);
    return allocation && fp_host_reaches(allocation) ? allocation : NULL;
}

FP_CALL(cuMemHostGetDevicePointer_v2, (CUdeviceptr * address, void *host, unsigned flags))
{
    FP_ENTER_CONTEXT();
    FP_VALID(!flags && pinned_at(host));
    return FP_GIVE(address, (uintptr_t)host);
}

FP_CALL(cuMemHostGetFlags, (unsigned *flags, void *host))
{
    FP_ENTER_CONTEXT();
    FP_VALID(pinned_at(host));
    return FP_GIVE(flags, pinned_at(host)->flags | CU_MEMHOSTREGISTER_DEVICEMAP);
}

FP_CALL(cuMemGetInfo_v2, (size_t * available, size_t *total))
{
    FP_ENTER_CONTEXT();
    FP_OFFER(available, fp_free_memory());
    FP_OFFER(total, fp_total_memory());
    return CUDA_SUCCESS;
}

FP_CALL(cuMemGetAddressRange_v2, (CUdeviceptr * base, size_t *size, CUdeviceptr address))
{
    FP_ENTER();
    const struct fp_allocation *allocation = fp_allocation_at(address);
    FP_REQUIRE(allocation, CUDA_ERROR_NOT_FOUND);
    FP_OFFER(base, (uintptr_t)allocation->block.start);
    FP_OFFER(size, allocation->size);
    return CUDA_SUCCESS;
}

/* Without an allocation, each attribute gets its null value. */
static CUresult give_attribute(void *value, unsigned attribute, const struct fp_allocation *allocation,
                               CUdeviceptr address)
{
    const struct fp_allocation *at = allocation ? allocation : &(struct fp_allocation){0};
    bool is_pinned = at->kind == FP_PINNED_MEMORY || at->kind == FP_REGISTERED_MEMORY;
    uint64_t *wide = value;
    unsigned *narrow = value;
    switch (attribute) {
    case CU_POINTER_ATTRIBUTE_CONTEXT:
        return FP_GIVE(wide, (uintptr_t)(at->is_variable ? fp_context_top() : at->context));
    case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
        return FP_GIVE(narrow, !allocation ? 0 : is_pinned ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE);
    case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
        return FP_GIVE(wide, allocation ? address : 0);
    case CU_POINTER_ATTRIBUTE_HOST_POINTER:
        return FP_GIVE(wide, !allocation || fp_host_reaches(at) ? address : 0);
    case CU_POINTER_ATTRIBUTE_BUFFER_ID:
        return FP_GIVE(wide, at->id);
    case CU_POINTER_ATTRIBUTE_IS_MANAGED:
        return FP_GIVE(narrow, at->kind == FP_MANAGED_MEMORY);
    case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
        return FP_GIVE((int *)value, allocation ? 0 : -2);
    case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
        return FP_GIVE(wide, (uintptr_t)at->block.start);
    case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
        return FP_GIVE(wide, at->size);
    case CU_POINTER_ATTRIBUTE_MAPPED:
        return FP_GIVE(narrow, allocation != NULL);
    case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
        return FP_GIVE(narrow, allocation ? CU_MEM_ACCESS_FLAGS_PROT_READWRITE : 0);
    case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
        return FP_GIVE(wide, (uintptr_t)at->pool);
    case CU_POINTER_ATTRIBUTE_SYNC_MEMOPS:
    case CU_POINTER_ATTRIBUTE_IS_LEGACY_CUDA_IPC_CAPABLE:
        return FP_GIVE(narrow, 0);
    default:
        fp_report_gap("the program needs pointer attribute %u, which the emulator lacks", attribute);
        return CUDA_ERROR_NOT_SUPPORTED;
    }
}

FP_CALL(cuPointerGetAttribute, (void *value, unsigned attribute, CUdeviceptr address))
{
    FP_ENTER();
    const struct fp_allocation *allocation = fp_allocation_at(address);
    FP_VALID(allocation && (attribute != CU_POINTER_ATTRIBUTE_HOST_POINTER || fp_host_reaches(allocation)));
    return give_attribute(value, attribute, allocation, address);
}

FP_CALL(cuPointerGetAttributes, (unsigned count, unsigned *attributes, void **values, CUdeviceptr address))
{
    FP_ENTER();
    FP_VALID(attributes && values);
    for (unsigned i = 0; i < count; i++)
        FP_TRY(give_attribute(values[i], attributes[i], fp_allocation_at(address), address));
    return CUDA_SUCCESS;
}

/* Managed memory is in one place here, so advice about where it should be changes nothing. */
static CUresult check_managed(CUdeviceptr address, size_t size)
{
    const struct fp_allocation *allocation = fp_allocation_at(address);
    FP_VALID(allocation && allocation->kind == FP_MANAGED_MEMORY &&
             size <= (uintptr_t)allocation->block.start + allocation->size - address);
    return CUDA_SUCCESS;
}

FP_CALL(cuMemAdvise, (CUdeviceptr address, size_t size, FP_UNUSED unsigned advice, FP_UNUSED CUdevice device))
{
    FP_ENTER_CONTEXT();
    return check_managed(address, size);
}

FP_CALL(cuMemAdvise_v2, (CUdeviceptr address, size_t size, unsigned advice, CUmemLocation location))
{
    return cuMemAdvise(address, size, advice, location.id);
}

FP_STREAM_CALL(cuMemPrefetchAsync, (CUdeviceptr address, size_t size, FP_UNUSED CUdevice device, CUstream stream),
               (address, size, device, stream))
{
    FP_ENTER_STREAM();
    return check_managed(address, size);
}

FP_STREAM_CALL(cuMemPrefetchAsync_v2,
               (CUdeviceptr address, size_t size, CUmemLocation location, FP_UNUSED unsigned flags, CUstream stream),
               (address, size, location, flags, stream))
{
    return cuMemPrefetchAsync(address, size, location.id, stream);
}

FP_STREAM_CALL(cuStreamAttachMemAsync, (CUstream stream, CUdeviceptr address, size_t size, FP_UNUSED unsigned flags),
               (stream, address, size, flags))
{
    return cuMemPrefetchAsync(address, size, 0, stream);
}
