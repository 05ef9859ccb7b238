#include "lib/emulator/driver/allocations.h"

#include "lib/support/search.h"

#include <stdio.h>

static FP_VEC(struct fp_allocation *) allocations; /* ascending */
static size_t used_bytes, watchable;

/* Half of the machine's, so that a program which takes all that is free leaves room for its analysis. */
size_t fp_total_memory(void)
{
    static size_t total;
    if (!total)
        total = fp_round_up((size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE) / 2, 1 << 30);
    return total;
}

size_t fp_free_memory(void)
{
    return fp_total_memory() - FP_MIN(used_bytes, fp_total_memory());
}

bool fp_host_may_watch(void)
{
    return watchable;
}

/* The index of the first that ends after an address. */
static size_t first_after(CUdeviceptr address)
{
    size_t i;
    FP_LOWER_BOUND(i, allocations.count,
                   (uintptr_t)allocations.at[i]->block.start + allocations.at[i]->size <= address);
    return i;
}

struct fp_allocation *fp_allocation_within(CUdeviceptr address, size_t size)
{
    size_t i = first_after(address);
    return i < allocations.count && (uintptr_t)allocations.at[i]->block.start < address + size ? allocations.at[i]
                                                                                               : NULL;
}

struct fp_allocation *fp_allocation_from(CUdeviceptr address)
{
    struct fp_allocation *allocation = fp_allocation_at(address);
    return allocation && (uintptr_t)allocation->block.start == address ? allocation : NULL;
}

struct fp_allocation *fp_adopt(void *start, size_t size, enum fp_allocation_kind kind, CUcontext context)
{
    static uint64_t last_id;
    struct fp_allocation *allocation = FP_NEW(allocation, 1);
    *allocation = (struct fp_allocation){{start, NULL}, size, kind, ++last_id, .context = context};
    size_t i = first_after((uintptr_t)start);
    FP_RESERVE(allocations, allocations.count + 1);
    memmove(allocations.at + i + 1, allocations.at + i, (allocations.count++ - i) * sizeof(void *));
    allocations.at[i] = allocation;
    watchable += fp_host_reaches(allocation);
    used_bytes += fp_host_reaches(allocation) ? 0 : size;
    return allocation;
}

struct fp_allocation *fp_allocate(size_t size, enum fp_allocation_kind kind, CUcontext context)
{
    if (kind == FP_DEVICE_MEMORY && size > fp_free_memory()) {
        static bool told;
        if (!told)
            fprintf(stderr, "fencepost: the emulated GPU has %zu MiB free, and the program asks for %zu MiB\n",
                    fp_free_memory() >> 20, size >> 20);
        told = true;
        return NULL;
    }
    struct fp_block block = fp_block_new(size, kind == FP_DEVICE_MEMORY ? FP_ONLY_DEVICE : FP_ALSO_HOST);
    struct fp_allocation *allocation = block.start ? fp_adopt(block.start, size, kind, context) : NULL;
    if (allocation)
        allocation->block = block;
    return allocation;
}

struct fp_block fp_disown(struct fp_allocation *allocation)
{
    struct fp_block block = allocation->block;
    struct fp_allocation **entry = allocations.at + first_after((uintptr_t)block.start);
    FP_REMOVE(allocations, entry);
    watchable -= fp_host_reaches(allocation);
    used_bytes -= fp_host_reaches(allocation) ? 0 : allocation->size;
    free(allocation);
    return block;
}

void fp_deallocate(struct fp_allocation *allocation)
{
    if (allocation->kind == FP_REGISTERED_MEMORY)
        fp_engine_unmap(fp_device.engine, allocation->block.start);
    fp_block_free(fp_disown(allocation));
}

void fp_deallocate_all(CUcontext context)
{
    for (size_t i = allocations.count; i--;)
        if (allocations.at[i]->context == context)
            fp_deallocate(allocations.at[i]);
}
