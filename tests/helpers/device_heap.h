/* The simplest memory that the emulator's engine can take its variables and its heap from. Nothing is ever reused. */
#ifndef FP_TESTS_HELPERS_DEVICE_HEAP_H
#define FP_TESTS_HELPERS_DEVICE_HEAP_H
#include "lib/emulator/engine/engine.h"

#include <sys/mman.h>

struct device_heap {
    char *start;
    size_t size, used;
};

static inline void *take_from_heap(void *context, size_t size, enum fp_variable_kind kind)
{
    enum { ALIGNMENT = 256 };
    (void)kind;
    struct device_heap *heap = context;
    if (size >= heap->size - heap->used)
        return NULL;
    char *memory = heap->start + heap->used;
    heap->used += (size / ALIGNMENT + 1) * ALIGNMENT;
    return memory;
}

static inline void keep_in_heap(void *context, void *memory, enum fp_variable_kind kind)
{
    (void)context, (void)memory, (void)kind;
}

static inline void heap_is_reserved(void *context)
{
    (void)context;
}

/* The heap's `size` is given. The caller unmaps it. */
static inline struct fp_engine *engine_on_heap(struct device_heap *heap, struct fp_engine_options options)
{
    heap->start = mmap(NULL, heap->size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    options.allocate = take_from_heap;
    options.release = keep_in_heap;
    options.reserve_heap = heap_is_reserved;
    options.context = heap;
    struct fp_engine *engine = fp_engine_new(&options);
    fp_engine_map(engine, heap->start, heap->size, FP_ONLY_DEVICE, true);
    return engine;
}

#endif
