#include "lib/analysis/faults/heap.h"

#include "lib/analysis/faults/checks.h"
#include "tracefmt/walk.h"

/* malloc aligns every block to a granule. A stray access is put down to a block that ends at most NEAR before it. */
enum { GRANULE = 16, NEAR = 1024, LARGEST_BLOCK = 1 << 30 };

struct block {
    uint64_t address, size;
    bool freed;
    struct fp_access free;
};

struct heap {
    fp_ranges regions;
    FP_VEC(struct block) blocks;
    struct fp_map by_granule;    /* the newest block there, plus 1 */
    struct fp_fault_check check; /* `findings` is NULL in a launch that is only followed */
};

static struct block *block_at(const struct heap *heap, uint64_t address)
{
    uint32_t number = fp_map_get(&heap->by_granule, address / GRANULE, 0);
    return number ? &heap->blocks.at[number - 1] : NULL;
}

static void follow_call(struct heap *heap, const struct fp_segment *segment, const struct fp_step *step, enum fp_op op)
{
    struct fp_values values;
    fp_step_values(segment, step, &values);
    FP_EACH_LANE (lane, step->mask) {
        uint64_t address = fp_operand_at(&values.value, step->mask, lane),
                 size = fp_operand_at(&values.value2, step->mask, lane);
        struct block *block = block_at(heap, address);
        if (op == FP_OP_HEAP_FREE && block && block->address == address && !block->freed) {
            block->freed = true;
            block->free = fp_access_at(heap->check.loaded, fp_place_of(0, segment, step, lane));
            block->free.writes = true;
        } else if (op == FP_OP_HEAP_ALLOC && size <= LARGEST_BLOCK &&
                   fp_ranges_hit(&heap->regions, fp_range_at(address, 1))) {
            FP_PUSH(heap->blocks) = (struct block){.address = address, .size = size};
            for (uint64_t offset = 0; offset < size; offset += GRANULE)
                *fp_map_slot(&heap->by_granule, (address + offset) / GRANULE, 0) = (uint32_t)heap->blocks.count;
        }
    }
}

static void check_lane(struct heap *heap, const struct fp_segment *segment, const struct fp_step *step, unsigned lane,
                       struct fp_range bytes)
{
    const struct block *block = block_at(heap, bytes.first);
    if (block && !block->freed && bytes.last - block->address < block->size)
        return;
    struct fp_fault fault = {.kind = FP_FAULT_OUT_OF_BOUNDS,
                             .severity = FP_ERROR,
                             .address = bytes.first,
                             .size = bytes.last - bytes.first + 1};
    if (block && block->freed) {
        fault.kind = FP_FAULT_USE_AFTER_FREE;
        fault.accesses[1] = block->free;
        fault.access_count = 2;
    }
    for (uint64_t back = GRANULE; !block && back <= NEAR; back += GRANULE)
        block = block_at(heap, bytes.first - back);
    fault.region_address = block ? block->address : 0;
    fault.region_size = block ? block->size : 0;
    fp_add_fault(&heap->check, segment, step, 1U << lane, fault);
}

static void visit(void *context, size_t index, uint32_t first, uint32_t end)
{
    struct heap *heap = context;
    const struct fp_segment *segment = &heap->check.loaded->run.segments[index];
    for (const struct fp_step *step = segment->pattern->steps + first; step < segment->pattern->steps + end; step++) {
        const struct fp_site *site = &heap->check.loaded->sites[step->site];
        if (site->op == FP_OP_HEAP_ALLOC || site->op == FP_OP_HEAP_FREE)
            follow_call(heap, segment, step, site->op);
        if (!heap->check.findings || step->space != FP_SPACE_GLOBAL || !fp_is_access(step, site))
            continue;
        struct fp_range bytes[32];
        fp_used_bytes(segment, step, site, bytes);
        FP_EACH_LANE (lane, step->mask)
            if (fp_ranges_hit(&heap->regions, bytes[lane]))
                check_lane(heap, segment, step, lane, bytes[lane]);
    }
}

static void read_launch(struct heap *heap, const struct fp_loaded_launch *loaded, struct fp_collector *findings)
{
    bool touches = false;
    FP_EACH (site, loaded->global_sites)
        touches |= fp_ranges_hit(&heap->regions, site->hull);
    heap->check = (struct fp_fault_check){loaded, touches ? findings : NULL, 1};
    if (!heap->check.findings && !(loaded->contents & FP_HAS_ORDERED_BARRIER))
        return;
    const struct fp_segment **segments = fp_resize(NULL, loaded->run.segment_count, sizeof(struct fp_segment *));
    for (size_t i = 0; i < loaded->run.segment_count; i++)
        segments[i] = &loaded->run.segments[i];
    fp_walk(segments, loaded->run.segment_count, visit, heap);
    free((void *)segments);
}

static bool calls_malloc(const struct fp_trace *trace)
{
    FP_EACH (site, trace->sites)
        if (site->op == FP_OP_HEAP_ALLOC)
            return true;
    return false;
}

bool fp_check_heap(const struct fp_launch_result *launches, struct fp_collector *findings, struct fp_error *err)
{
    const struct fp_trace *trace = findings->trace;
    if (!calls_malloc(trace))
        return true;
    struct heap heap = {0};
    FP_EACH (event, trace->events)
        if (event->type == FP_EVENT_ALLOC && event->alloc.memory == FP_MEMORY_HEAP && event->alloc.size)
            FP_PUSH(heap.regions) = fp_range_at(event->alloc.address, event->alloc.size);
    fp_ranges_normalize(&heap.regions);
    bool ok = true;
    /* From a launch whose calls are unknown, or mixed with another's, the state of the heap is unknown too. */
    for (uint32_t i = 0; ok && heap.regions.count && i < trace->launches.count &&
                         !trace->launches.at[i].launch->untraced && !trace->launches.at[i].interleaved;
         i++) {
        struct fp_loaded_launch loaded;
        if ((ok = fp_launch_load(trace, i, &loaded, err))) {
            read_launch(&heap, &loaded, launches[i].analyzed ? findings : NULL);
            fp_launch_unload(&loaded);
        }
    }
    free(heap.regions.at);
    free(heap.blocks.at);
    fp_map_free(&heap.by_granule);
    return ok;
}
