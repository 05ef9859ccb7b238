/* Virtual memory management: a program reserves addresses, and maps physical memory to them. */
#include "lib/emulator/driver/allocations.h"
#include "lib/emulator/driver/waiting.h"

#include <sys/mman.h>

/* Its handle is its address. A mapping keeps the file alive by itself. */
struct physical {
    int file;
    size_t size;
    CUmemAllocationProp properties;
};

static FP_VEC(struct reservation {
    CUdeviceptr start;
    size_t size;
}) reservations;

FP_CALL(cuMemGetAllocationGranularity,
        (size_t * granularity, const CUmemAllocationProp *properties, FP_UNUSED unsigned option))
{
    FP_VALID(properties);
    return FP_GIVE(granularity, FP_HUGE_PAGE);
}

/* The wish for an address need not be met. */
FP_CALL(cuMemAddressReserve,
        (CUdeviceptr * address, size_t size, size_t alignment, FP_UNUSED CUdeviceptr wish, unsigned long long flags))
{
    FP_ENTER();
    FP_VALID(address && size && size % FP_HUGE_PAGE == 0 && !(alignment & (alignment - 1)) && !flags);
    FP_REQUIRE(*address = (uintptr_t)fp_reserve_addresses(size, alignment), CUDA_ERROR_OUT_OF_MEMORY);
    FP_PUSH(reservations) = (struct reservation){*address, size};
    return CUDA_SUCCESS;
}

static struct reservation *reservation_of(CUdeviceptr address, size_t size)
{
    FP_EACH (reservation, reservations)
        if (address - reservation->start < reservation->size &&
            size <= reservation->start + reservation->size - address)
            return reservation;
    return NULL;
}

FP_CALL(cuMemAddressFree, (CUdeviceptr address, size_t size))
{
    FP_ENTER();
    struct reservation *reservation = reservation_of(address, size);
    FP_VALID(reservation && reservation->size == size && !fp_allocation_within(address, size));
    munmap((void *)address, size);
    FP_REMOVE(reservations, reservation);
    return CUDA_SUCCESS;
}

FP_CALL(cuMemCreate,
        (unsigned long long *handle, size_t size, const CUmemAllocationProp *properties, unsigned long long flags))
{
    FP_ENTER();
    FP_VALID(handle && size && size % FP_HUGE_PAGE == 0 && properties && !flags);
    if (properties->location.type != CU_MEM_LOCATION_TYPE_DEVICE)
        return fp_unsupported("cuMemCreate of host memory");
    FP_REQUIRE(properties->location.id == 0, CUDA_ERROR_INVALID_DEVICE);
    int file = size <= fp_free_memory() ? memfd_create("fencepost", MFD_CLOEXEC) : -1;
    FP_REQUIRE(file >= 0, CUDA_ERROR_OUT_OF_MEMORY);
    if (ftruncate(file, (off_t)size) != 0) {
        close(file);
        return CUDA_ERROR_OUT_OF_MEMORY;
    }
    struct physical *physical = FP_NEW_HANDLE(physical, FP_HANDLE_PHYSICAL);
    *physical = (struct physical){file, size, *properties};
    *handle = (uintptr_t)physical;
    return CUDA_SUCCESS;
}

#define ENTER_PHYSICAL()                                   \
    FP_ENTER();                                            \
    struct physical *physical = (struct physical *)handle; \
    FP_VALID(fp_is_handle(physical, FP_HANDLE_PHYSICAL))

FP_CALL(cuMemRelease, (unsigned long long handle))
{
    ENTER_PHYSICAL();
    close(physical->file);
    fp_handle_free(physical, FP_HANDLE_PHYSICAL);
    return CUDA_SUCCESS;
}

FP_CALL(cuMemGetAllocationPropertiesFromHandle, (CUmemAllocationProp * properties, unsigned long long handle))
{
    ENTER_PHYSICAL();
    return FP_GIVE(properties, physical->properties);
}

FP_CALL(cuMemMap,
        (CUdeviceptr address, size_t size, size_t offset, unsigned long long handle, unsigned long long flags))
{
    ENTER_PHYSICAL();
    FP_VALID(size && (address | size | offset) % FP_HUGE_PAGE == 0 && !flags);
    FP_VALID(offset < physical->size && size <= physical->size - offset);
    FP_VALID(reservation_of(address, size) && !fp_allocation_within(address, size));
    void *start =
        mmap((void *)address, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_FIXED, physical->file, (off_t)offset);
    FP_REQUIRE(start != MAP_FAILED, CUDA_ERROR_OUT_OF_MEMORY);
    fp_adopt(start, size, FP_MAPPED_MEMORY, NULL);
    return CUDA_SUCCESS;
}

/* Whether the range is made of whole mappings. */
static bool is_mapped(CUdeviceptr address, size_t size)
{
    CUdeviceptr at = address;
    for (const struct fp_allocation *next;
         at < address + size && (next = fp_allocation_from(at)) && next->kind == FP_MAPPED_MEMORY;)
        at += next->size;
    return size && at == address + size;
}

static void set_access(struct fp_allocation *mapping, unsigned access)
{
    if (mapping->flags)
        fp_engine_unmap(fp_device.engine, mapping->block.start);
    if ((mapping->flags = access))
        fp_engine_map(fp_device.engine, mapping->block.start, mapping->size, FP_ONLY_DEVICE,
                      access == CU_MEM_ACCESS_FLAGS_PROT_READWRITE);
}

FP_CALL(cuMemSetAccess, (CUdeviceptr address, size_t size, const CUmemAccessDesc *access, size_t count))
{
    FP_ENTER();
    FP_VALID(access && count && is_mapped(address, size));
    for (size_t i = 0; i < count; i++)
        FP_REQUIRE(access[i].location.type == CU_MEM_LOCATION_TYPE_DEVICE && access[i].location.id == 0,
                   CUDA_ERROR_INVALID_DEVICE);
    for (CUdeviceptr at = address; at < address + size; at += fp_allocation_from(at)->size)
        set_access(fp_allocation_from(at), access[count - 1].flags);
    return CUDA_SUCCESS;
}

FP_CALL(cuMemGetAccess, (unsigned long long *flags, const CUmemLocation *location, CUdeviceptr address))
{
    FP_ENTER();
    const struct fp_allocation *mapping = fp_allocation_at(address);
    FP_VALID(location && mapping && mapping->kind == FP_MAPPED_MEMORY);
    return FP_GIVE(flags, location->type == CU_MEM_LOCATION_TYPE_DEVICE ? mapping->flags : 0);
}

/* CUDA promises no wait here, but a queued copy must not meet an empty range. The trace claims no order for it. */
FP_CALL(cuMemUnmap, (CUdeviceptr address, size_t size))
{
    FP_ENTER();
    fp_await_device();
    FP_VALID(is_mapped(address, size));
    for (struct fp_allocation *mapping; (mapping = fp_allocation_within(address, size)); fp_deallocate(mapping))
        set_access(mapping, 0);
    void *start =
        mmap((void *)address, size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0);
    return start == MAP_FAILED ? CUDA_ERROR_OUT_OF_MEMORY : CUDA_SUCCESS;
}
