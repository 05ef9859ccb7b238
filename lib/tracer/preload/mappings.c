#include "lib/tracer/preload/mappings.h"

#include "lib/tracer/preload/memory.h"
#include "lib/tracer/preload/table.h"

#include <stdlib.h>

static struct mapping {
    CUdeviceptr address;
    size_t size, offset;
    unsigned long long handle;
    bool released;
    struct mapping *older;
} * newest;

void fp_note_mapping(CUdeviceptr address, size_t size, size_t offset, unsigned long long handle)
{
    struct mapping *added = malloc(sizeof *added);
    bool aliases = false;
    fp_lock();
    for (const struct mapping *other = newest; other; other = other->older)
        aliases |= !other->released && other->handle == handle && other->offset < offset + size &&
                   offset < other->offset + other->size;
    if (added) {
        *added = (struct mapping){address, size, offset, handle, .older = newest};
        newest = added;
    }
    fp_unlock();
    fp_note_alloc(address, size, FP_MEMORY_DEVICE, NULL);
    if (aliases)
        fp_note_gap(
            "some memory is mapped at two addresses, and accesses through one are not compared with the other's");
}

void fp_note_unmapping(CUdeviceptr address, size_t size)
{
    fp_lock();
    for (struct mapping **link = &newest, *mapping; (mapping = *link);) {
        if (mapping->address - address >= size) {
            link = &mapping->older;
            continue;
        }
        fp_note_free(mapping->address, false);
        *link = mapping->older;
        free(mapping);
    }
    fp_unlock();
}

void fp_note_released(unsigned long long handle)
{
    fp_lock();
    for (struct mapping *mapping = newest; mapping; mapping = mapping->older)
        mapping->released |= mapping->handle == handle;
    fp_unlock();
}
