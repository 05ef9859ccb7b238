#include "lib/analysis/faults/memory_map.h"

#include "lib/support/search.h"

enum { MALLOC_ALIGNMENT = 256, NEAR = 1 << 20 };

static void add_allocation(struct fp_memory_map *memory, struct fp_map *numbers, size_t event)
{
    const struct fp_alloc *alloc = &memory->trace->events.at[event].alloc;
    struct fp_range bytes = fp_range_at(alloc->address, alloc->size);
    uint32_t *number = fp_map_slot(numbers, alloc->address, 0);
    struct fp_mapping *known = *number ? &memory->all.at[*number - 1] : NULL;
    bool padded = alloc->memory == FP_MEMORY_DEVICE && !alloc->name && alloc->address % MALLOC_ALIGNMENT == 0;
    uint64_t last_reserved = bytes.last | (padded ? MALLOC_ALIGNMENT - 1 : 0);
    /* An allocation is announced again when it becomes visible to another device. */
    if (known && known->freed == FP_NEVER_FREED) {
        known->bytes.last = FP_MAX(known->bytes.last, bytes.last);
        known->last_reserved = FP_MAX(known->last_reserved, last_reserved);
        return;
    }
    FP_PUSH(memory->all) = (struct fp_mapping){
        .bytes = bytes, .last_reserved = last_reserved, .allocated = event, .freed = FP_NEVER_FREED};
    *number = (uint32_t)memory->all.count;
}

static int compare_mappings(const void *first, const void *second)
{
    const struct fp_mapping *a = first, *b = second;
    return a->bytes.first != b->bytes.first ? FP_COMPARE(a->bytes.first, b->bytes.first)
                                            : FP_COMPARE(a->allocated, b->allocated);
}

static void list_mappings(struct fp_memory_map *memory)
{
    struct fp_map numbers = {0};
    for (size_t i = 0; i < memory->trace->events.count; i++) {
        const struct fp_event *event = &memory->trace->events.at[i];
        uint32_t freed = event->type == FP_EVENT_FREE ? fp_map_get(&numbers, event->free.address, 0) : 0;
        if (event->type == FP_EVENT_ALLOC && event->alloc.size)
            add_allocation(memory, &numbers, i);
        else if (freed)
            memory->all.at[freed - 1].freed = FP_MIN(memory->all.at[freed - 1].freed, i);
    }
    fp_map_free(&numbers);
    FP_SORT(memory->all, compare_mappings);
    for (size_t i = 0; i < memory->all.count; i++) {
        struct fp_mapping *mapping = &memory->all.at[i];
        mapping->reach = FP_MAX(mapping->last_reserved, i ? mapping[-1].reach : 0);
        mapping->first_at_address =
            i && mapping[-1].bytes.first == mapping->bytes.first ? mapping[-1].first_at_address : i;
    }
}

static void find_unordered_launches(struct fp_memory_map *memory, struct fp_host_order *order,
                                    const struct fp_ordered_free *ordered)
{
    const struct fp_mapping *all = memory->all.at;
    uint64_t address = memory->trace->events.at[ordered->event].free.address;
    size_t i;
    FP_LOWER_BOUND(i, memory->all.count,
                   all[i].bytes.first != address ? all[i].bytes.first < address : all[i].freed < ordered->event);
    if (i == memory->all.count || all[i].freed != ordered->event)
        return;
    for (size_t n = ordered->end_op; n > ordered->first_op && order->ops.at[n - 1].event > all[i].allocated; n--) {
        const struct fp_host_op *op = &order->ops.at[n - 1];
        if (op->launch != FP_NO_LAUNCH && !fp_host_ordered(order, op->event, ordered->event))
            *fp_map_slot(&memory->unordered_frees, i, op->launch) = 1;
    }
}

void fp_memory_map_init(struct fp_memory_map *memory, const struct fp_trace *trace, struct fp_host_order *order)
{
    *memory = (struct fp_memory_map){.trace = trace};
    list_mappings(memory);
    FP_EACH (ordered, order->frees)
        find_unordered_launches(memory, order, ordered);
}

void fp_memory_map_free(struct fp_memory_map *memory)
{
    free(memory->all.at);
    fp_map_free(&memory->unordered_frees);
}

/* A launch that runs for long may be told of memory that was allocated after it began. */
static size_t end_event(const struct fp_trace *trace, uint32_t launch)
{
    const struct fp_launch_end *end = trace->launches.at[launch].end;
    return end ? (size_t)((const char *)end - (const char *)trace->events.at) / sizeof(struct fp_event) : SIZE_MAX;
}

static struct fp_location locate_in(const struct fp_memory_map *memory, const struct fp_mapping *mapping,
                                    uint32_t launch, uint64_t address)
{
    bool live = mapping->freed > memory->trace->launches.at[launch].event;
    if (address > mapping->bytes.last)
        return (struct fp_location){live && address <= mapping->last_reserved ? FP_UNALLOCATED : FP_UNKNOWN_MEMORY,
                                    NULL};
    bool unordered = fp_map_get(&memory->unordered_frees, (size_t)(mapping - memory->all.at), launch);
    return (struct fp_location){!live ? FP_FREED : unordered ? FP_FREE_UNORDERED : FP_ALLOCATED, mapping};
}

static bool is_better(struct fp_location a, struct fp_location b)
{
    return a.standing != b.standing ? a.standing < b.standing
                                    : a.mapping && b.mapping && a.mapping->allocated > b.mapping->allocated;
}

struct fp_location fp_locate(const struct fp_memory_map *memory, uint32_t launch, uint64_t address)
{
    const struct fp_mapping *all = memory->all.at;
    size_t start = memory->trace->launches.at[launch].event, end = end_event(memory->trace, launch), next;
    struct fp_location best = {FP_UNKNOWN_MEMORY, NULL}, later = best;
    FP_LOWER_BOUND(next, memory->all.count, all[next].bytes.first <= address);
    for (; next && all[next - 1].reach >= address && best.standing != FP_ALLOCATED;
         next = all[next - 1].first_at_address) {
        /* Of the mappings at one address, only those around the launch matter, and the last before it. */
        const struct fp_mapping *run = &all[all[next - 1].first_at_address];
        size_t i;
        FP_LOWER_BOUND(i, (size_t)(&all[next] - run), run[i].allocated < end);
        for (bool live = true; live && i--; live = run[i].freed > start) {
            struct fp_location found = locate_in(memory, &run[i], launch, address);
            struct fp_location *kept = run[i].allocated > start ? &later : &best;
            if (is_better(found, *kept))
                *kept = found;
        }
    }
    /* Memory that is handed out again does not excuse a use of what was there before. */
    if (best.standing > FP_FREED && later.standing <= FP_FREE_UNORDERED)
        return later;
    if (best.standing == FP_UNKNOWN_MEMORY && memory->trace->header.all_allocations)
        best.standing = FP_UNALLOCATED;
    return best;
}

bool fp_ever_reserved(const struct fp_memory_map *memory, struct fp_range bytes)
{
    size_t i;
    FP_LOWER_BOUND(i, memory->all.count, memory->all.at[i].bytes.first <= bytes.last);
    return i && memory->all.at[i - 1].reach >= bytes.first;
}

const struct fp_mapping *fp_nearest_allocation(const struct fp_memory_map *memory, uint32_t launch, uint64_t address)
{
    size_t start = memory->trace->launches.at[launch].event;
    const struct fp_mapping *nearest = NULL;
    uint64_t least = NEAR;
    FP_EACH (mapping, memory->all) {
        uint64_t distance = address < mapping->bytes.first ? mapping->bytes.first - address
                                                           : address - FP_MIN(address, mapping->bytes.last);
        if (mapping->allocated < start && start < mapping->freed && distance < least) {
            nearest = mapping;
            least = distance;
        }
    }
    return nearest;
}
