#include "lib/emulator/driver/variables.h"

#include "lib/emulator/driver/allocations.h"
#include "tracefmt/event.h"

enum {
    DEFAULT_LIMIT = 8 << 20,
    SMALLEST_ORDER = 8, /* blocks have sizes of 2^order */
    ORDERS = 48,
    /* The heap's addresses are this many times its limit: blocks are rounded up, and one that was freed is given out
     * again only when no fresh address is left. Untouched pages cost nothing. */
    SPREAD = 32,
    LEAST_CHARGE = 16,
    WORKSPACE_BYTES = 32,
};

static FP_VEC(struct fp_allocation *) pieces;
static fp_memory_note *watcher;
static struct fp_allocation *workspaces;
static bool workspace_taken[FP_MOST_GRIDS];

static struct heap {
    size_t limit, held;
    struct fp_allocation *memory;
    size_t used;
    struct fp_map sizes; /* from a block's address to 1 + its size in units of LEAST_CHARGE; 1 once it is freed */
    FP_VEC(char *) freed[ORDERS];
} heap = {.limit = DEFAULT_LIMIT};

static unsigned order_of(size_t size)
{
    unsigned order = SMALLEST_ORDER;
    while ((size_t)1 << order < size)
        order++;
    return order;
}

static void announce(const struct fp_allocation *piece, bool live)
{
    size_t size = piece == heap.memory ? heap.limit * SPREAD : piece->size;
    enum fp_memory memory = piece == heap.memory               ? FP_MEMORY_HEAP
                            : piece->kind == FP_MANAGED_MEMORY ? FP_MEMORY_MANAGED
                                                               : FP_MEMORY_DEVICE;
    if (watcher)
        watcher((uintptr_t)piece->block.start, live ? size : 0, memory);
}

FP_EXPORTED fp_watch_function fencepostWatchMemory;

void fencepostWatchMemory(fp_memory_note *note)
{
    FP_LOCK();
    watcher = note;
    FP_EACH (piece, pieces)
        announce(*piece, true);
}

/* The piece may be NULL. */
static void *add_piece(struct fp_allocation *piece)
{
    if (!piece)
        return NULL;
    piece->is_variable = true;
    FP_PUSH(pieces) = piece;
    announce(piece, true);
    return piece->block.start;
}

static void drop_piece(struct fp_allocation *piece)
{
    announce(piece, false);
    FP_REMOVE_VALUE(pieces, piece);
    fp_deallocate(piece);
}

static void reserve_heap(FP_UNUSED void *context)
{
    struct fp_block block = heap.memory ? (struct fp_block){0} : fp_block_new(heap.limit * SPREAD, FP_ONLY_DEVICE);
    if (!block.start)
        return;
    /* It counts against the device's memory with its limit, though kernels reach all of it. */
    heap.memory = fp_adopt(block.start, heap.limit, FP_DEVICE_MEMORY, NULL);
    heap.memory->block = block;
    add_piece(heap.memory);
}

static void *take_from_heap(size_t size)
{
    if (!heap.memory || size > heap.limit)
        return NULL;
    size = fp_round_up(FP_MAX(size, 1), LEAST_CHARGE);
    unsigned order = order_of(size);
    bool fresh = (size_t)1 << order <= heap.limit * SPREAD - heap.used;
    if (heap.held + size > heap.limit || (!fresh && !heap.freed[order].count))
        return NULL;
    char *block =
        fresh ? heap.memory->block.start + heap.used : memset(heap.freed[order].at[--heap.freed[order].count], 0, size);
    heap.used += fresh ? (size_t)1 << order : 0;
    heap.held += size;
    *fp_map_slot(&heap.sizes, (uintptr_t)block, 0) = (uint32_t)(1 + size / LEAST_CHARGE);
    return block;
}

static void return_to_heap(char *block)
{
    uint32_t entry = fp_map_get(&heap.sizes, (uintptr_t)block, 0);
    if (entry <= 1)
        return;
    size_t size = (size_t)(entry - 1) * LEAST_CHARGE;
    unsigned order = order_of(size);
    *fp_map_slot(&heap.sizes, (uintptr_t)block, 0) = 1;
    heap.held -= size;
    FP_PUSH(heap.freed[order]) = block;
}

static void *allocate(FP_UNUSED void *context, size_t size, enum fp_variable_kind kind)
{
    if (kind == FP_VARIABLE_HEAP)
        return take_from_heap(size);
    return add_piece(
        fp_allocate(FP_MAX(size, 1), kind == FP_VARIABLE_MANAGED ? FP_MANAGED_MEMORY : FP_DEVICE_MEMORY, NULL));
}

static void release(FP_UNUSED void *context, void *memory, enum fp_variable_kind kind)
{
    if (kind == FP_VARIABLE_HEAP)
        return_to_heap(memory);
    else if (memory)
        drop_piece(fp_allocation_at(memory));
}

void fp_serve_memory(struct fp_engine_options *options)
{
    options->allocate = allocate;
    options->release = release;
    options->reserve_heap = reserve_heap;
}

void fp_prepare_memory(const struct fp_program *program, const fp_texts *texts)
{
    FP_EACH (symbol, program->symbols)
        if (!symbol->defined && fp_token_is(&symbol->name, "malloc"))
            reserve_heap(NULL);
    /* A kernel finds its grid's barrier through these registers. */
    FP_EACH (text, *texts)
        if (!workspaces && strstr(*text, "%envreg"))
            add_piece(workspaces = fp_allocate(FP_MOST_GRIDS * WORKSPACE_BYTES, FP_DEVICE_MEMORY, NULL));
}

uint64_t fp_take_workspace(void)
{
    /* They are taken in turn, so that launches close to each other share none. */
    static size_t last;
    if (!workspaces)
        return 0;
    while (workspace_taken[last = (last + 1) % FP_MOST_GRIDS])
        continue;
    workspace_taken[last] = true;
    return (uintptr_t)memset(workspaces->block.start + last * WORKSPACE_BYTES, 0, WORKSPACE_BYTES);
}

void fp_return_workspace(uint64_t workspace)
{
    if (workspace)
        workspace_taken[(workspace - (uintptr_t)workspaces->block.start) / WORKSPACE_BYTES] = false;
}

bool fp_set_heap_limit(size_t bytes)
{
    if (heap.used || bytes > fp_total_memory())
        return false;
    bool reserved = heap.memory;
    fp_drop_heap();
    heap.limit = FP_MAX(bytes, (size_t)1 << SMALLEST_ORDER);
    if (reserved)
        reserve_heap(NULL);
    return true;
}

void fp_drop_heap(void)
{
    if (heap.memory)
        drop_piece(heap.memory);
    fp_map_free(&heap.sizes);
    for (size_t i = 0; i < ORDERS; i++)
        free(heap.freed[i].at);
    heap = (struct heap){.limit = DEFAULT_LIMIT};
}
