#include "lib/emulator/driver/slabs.h"

#include <sys/mman.h>

/* Linux puts nothing between these by itself, and AddressSanitizer has its shadow elsewhere. */
#define FIRST_ADDRESS 0x200000000000ULL
#define LAST_ADDRESS 0x500000000000ULL

enum { ALIGNMENT = 512, SMALL_SLACK = 1024, LARGE_SLACK = 64 << 10, LARGEST_SMALL = FP_HUGE_PAGE / 2 };

/* One large block, or many small ones. */
struct fp_slab {
    char *start;
    size_t size, used;
    size_t users; /* its blocks, and 1 while it takes more */
};

static struct fp_slab *open_slabs[FP_ALSO_HOST + 1];
static uint64_t next = FIRST_ADDRESS;

bool fp_is_device_address(const void *address)
{
    return (uintptr_t)address >= FIRST_ADDRESS && (uintptr_t)address < next;
}

char *fp_reserve_addresses(size_t size, size_t alignment)
{
    alignment = FP_MAX(alignment, FP_HUGE_PAGE);
    if (size > LAST_ADDRESS - FIRST_ADDRESS || alignment > FIRST_ADDRESS)
        return NULL;
    uint64_t wanted = fp_round_up(next + size > LAST_ADDRESS ? FIRST_ADDRESS : next, alignment);
    next = wanted + size + FP_HUGE_PAGE;
    /* If the address is taken, Linux chooses another, which need not be aligned. */
    char *start = mmap((void *)wanted, size + alignment, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (start == MAP_FAILED)
        return NULL;
    size_t before = fp_round_up((uintptr_t)start, alignment) - (uintptr_t)start;
    if (before)
        munmap(start, before);
    munmap(start + before + size, alignment - before);
    return start + before;
}

/* `size` bytes that start on a huge page, with `slack` on both sides. Only pages that they fill are made huge. */
static struct fp_slab *new_slab(size_t size, size_t slack, enum fp_writers writers)
{
    size_t before = fp_round_up(slack, FP_HUGE_PAGE), bytes = fp_round_up(size + 2 * slack, LARGE_SLACK);
    char *reserved = fp_reserve_addresses(before - slack + bytes, FP_HUGE_PAGE);
    if (!reserved)
        return NULL;
    char *start = reserved + before - slack;
    if (start > reserved)
        munmap(reserved, before - slack);
    if (mprotect(start, bytes, PROT_READ | PROT_WRITE) != 0) {
        munmap(start, bytes);
        return NULL;
    }
    madvise(start + slack, size / FP_HUGE_PAGE * FP_HUGE_PAGE, MADV_HUGEPAGE);
    fp_engine_map(fp_device.engine, start, bytes, writers, true);
    struct fp_slab *slab = FP_NEW(slab, 1);
    *slab = (struct fp_slab){start, bytes, .users = 1};
    return slab;
}

static void leave_slab(struct fp_slab *slab)
{
    if (!slab || --slab->users)
        return;
    fp_engine_unmap(fp_device.engine, slab->start);
    munmap(slab->start, slab->size);
    free(slab);
}

struct fp_block fp_block_new(size_t size, enum fp_writers writers)
{
    if (size > LARGEST_SMALL) {
        struct fp_slab *own = size < LAST_ADDRESS ? new_slab(size, LARGE_SLACK, writers) : NULL;
        return (struct fp_block){own ? own->start + LARGE_SLACK : NULL, own};
    }
    size_t room = fp_round_up(size, ALIGNMENT) + SMALL_SLACK;
    struct fp_slab *slab = open_slabs[writers];
    if (!slab || room > slab->size - slab->used) {
        leave_slab(slab);
        if (!(slab = open_slabs[writers] = new_slab(FP_HUGE_PAGE, 0, writers)))
            return (struct fp_block){0};
        slab->used = SMALL_SLACK;
    }
    slab->users++;
    slab->used += room;
    return (struct fp_block){slab->start + slab->used - room, slab};
}

void fp_block_free(struct fp_block block)
{
    leave_slab(block.slab);
}
