#include "lib/support/memory.h"

#include "lib/support/attempt.h"
#include "lib/support/limit.h"
#include "lib/support/spill.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

void fp_out_of_memory(void)
{
    fp_attempt_give_up();
    fputs("fencepost: out of memory\n", stderr);
    _exit(2);
}

static void *checked(void *memory)
{
    if (!memory)
        fp_out_of_memory();
    return memory;
}

/* A page fault costs as much as analyzing hundreds of records, so the heap asks for huge pages once it holds a large
 * block. Blocks from MAPPED up are mappings of their own, which grow without being copied. */
enum { PAGE = 4096, HUGE_PAGE = 2 << 20, LARGE = 1 << 20, MAPPED = 32 << 20, ROOM = MAPPED / 2 };

enum { CACHED = 1024 };

static void *advise_huge(char *block, size_t bytes)
{
    size_t offset = (uintptr_t)block % PAGE;
    madvise(block - offset, offset + bytes, MADV_HUGEPAGE);
    return block;
}

static bool tuned;
/* The end of the room that this thread last made. Its heap below that has huge pages. */
static _Thread_local uintptr_t room_end;

void fp_memory_tune(void)
{
    mallopt(M_MMAP_THRESHOLD, MAPPED);
    mallopt(M_TRIM_THRESHOLD, 2 * MAPPED);
    mallopt(M_TOP_PAD, LARGE);
    mallopt(M_MXFAST, 0); /* every larger allocation would have to merge those small free blocks again */
    tuned = true;
}

/* The block comes from the top of this thread's heap, and goes back there with its advice. */
static void make_room(void)
{
    char *block = tuned ? malloc(ROOM) : NULL;
    if (!block)
        return;
    room_end = (uintptr_t)block + ROOM;
    free(advise_huge(block, ROOM));
}

/* The heap has small pages up to the next boundary of huge ones, so a block that is never used or freed fills that. */
static void skip_small_pages(void)
{
    static void *_Atomic fillers; /* a list, for the sake of leak checkers */
    void **filler = malloc(ROOM);
    size_t gap = HUGE_PAGE - (uintptr_t)filler % HUGE_PAGE;
    if (filler && (filler = realloc(filler, gap)))
        *filler = atomic_exchange(&fillers, filler);
}

void fp_memory_expect_work(void)
{
    if (room_end || !tuned)
        return;
    make_room();
    skip_small_pages();
}

static size_t product(size_t count, size_t size)
{
    size_t bytes;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > (size_t)1 << 48)
        fp_out_of_memory();
    return bytes;
}

static void *resize_large(void *old, size_t bytes)
{
    fp_memory_expect_work();
    char *block = checked(realloc(old, bytes));
    if (bytes >= MAPPED)
        return advise_huge(block, malloc_usable_size(block));
    if (room_end - (uintptr_t)(block + bytes) > 2 * (uintptr_t)MAPPED) {
        advise_huge(block, bytes);
        make_room();
    }
    return block;
}

/* NULL if the block is to come from the heap. With nowhere to spill, work that cannot be given up passes the limit. */
static void *spill(size_t bytes)
{
    if (fp_heap_has_room(bytes))
        return NULL;
    void *block = fp_spill_alloc(bytes, fp_attempt_number());
    if (!block)
        fp_attempt_give_up();
    return block;
}

void *fp_alloc(size_t count, size_t size)
{
    size_t bytes = product(count, size);
    /* glibc's calloc passes over the thread's own cache of small blocks. A compiler would turn memset into that. */
    if (bytes <= CACHED) {
        void *block = checked(malloc(FP_MAX(bytes, 1)));
        explicit_bzero(block, bytes);
        return block;
    }
    if (bytes < LARGE)
        return checked(calloc(bytes, 1));
    void *spilled = spill(bytes);
    return spilled ? spilled : memset(resize_large(NULL, bytes), 0, bytes);
}

void *fp_alloc_aligned(size_t count, size_t size)
{
    enum { CACHE_LINE = 64 };
    size_t bytes = (product(count, size) / CACHE_LINE + 1) * CACHE_LINE;
    return memset(checked(aligned_alloc(CACHE_LINE, bytes)), 0, bytes);
}

void *fp_resize(void *old, size_t count, size_t size)
{
    size_t bytes = product(count, size), spilled = fp_spill_size(old);
    if (bytes < LARGE && !spilled)
        return checked(realloc(old, FP_MAX(bytes, 1)));
    size_t held = spilled ? spilled : old ? malloc_usable_size(old) : 0;
    if (bytes <= held)
        return old;
    void *memory = spill(bytes);
    if (!memory && !spilled)
        return resize_large(old, bytes);
    memory = memory ? memory : resize_large(NULL, bytes);
    if (old)
        memcpy(memory, old, held);
    free(old);
    return memory;
}

char *fp_copy_string(const char *text)
{
    return checked(strdup(text));
}

char *fp_vformat(const char *format, va_list arguments)
{
    char *text;
    return checked(vasprintf(&text, format, arguments) < 0 ? NULL : text);
}

char *fp_format(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = fp_vformat(format, arguments);
    va_end(arguments);
    return text;
}

void *fp_vec_grow(void *at, size_t *capacity, size_t needed, size_t size)
{
    *capacity = FP_MAX(needed, *capacity ? 2 * *capacity : 8);
    return fp_resize(at, *capacity, size);
}

struct fp_arena_slab {
    struct fp_arena_slab *older;
    max_align_t bytes[];
};

enum { FIRST_SLAB = 4096, LARGEST_SLAB = 2 << 20 };

void *fp_arena_refill(struct fp_arena *arena, size_t count, size_t size)
{
    struct fp_arena_slab *slab;
    size_t bytes = (product(count, size) + 7) & ~(size_t)7;
    size_t usual = FP_MIN(FP_MAX(2 * arena->total, FIRST_SLAB), LARGEST_SLAB);
    size_t room = FP_MAX(sizeof *slab + bytes, usual & ~(size_t)7) - sizeof *slab;
    slab = fp_resize(NULL, 1, sizeof *slab + room);
    slab->older = arena->slabs;
    arena->slabs = slab;
    arena->total += room;
    if (room - bytes >= arena->left) {
        arena->next = (char *)slab->bytes + bytes;
        arena->left = room - bytes;
    }
    return slab->bytes;
}

void fp_arena_absorb(struct fp_arena *arena, struct fp_arena *other)
{
    struct fp_arena_slab **end = &arena->slabs;
    while (*end)
        end = &(*end)->older;
    *end = other->slabs;
    *other = (struct fp_arena){0};
}

void *fp_arena_zeroed(struct fp_arena *arena, size_t count, size_t size)
{
    void *taken = fp_arena_take(arena, count, size);
    return memset(taken, 0, count * size);
}

void *fp_arena_copy(struct fp_arena *arena, const void *bytes, size_t size)
{
    void *taken = fp_arena_take(arena, size, 1);
    return size ? memcpy(taken, bytes, size) : taken;
}

void fp_arena_free(struct fp_arena *arena)
{
    while (arena->slabs) {
        struct fp_arena_slab *slab = arena->slabs;
        arena->slabs = slab->older;
        free(slab);
    }
    *arena = (struct fp_arena){0};
}
