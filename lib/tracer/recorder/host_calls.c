/* Writes the host's calls to the trace. */
#include "lib/tracer/recorder/recording.h"

enum { MAX_COPY_ROWS = 1 << 20, MAX_POOLED = 1024 };

static void write_allocation(struct fp_recording *recording, struct fp_alloc *alloc, bool shared)
{
    if (shared && alloc->memory == FP_MEMORY_DEVICE)
        alloc->memory = FP_MEMORY_PEER;
    fp_recording_event(recording, &(struct fp_event){FP_EVENT_ALLOC, .alloc = *alloc});
}

static void add_allocation(struct fp_recording *recording, struct fp_alloc alloc, const char *name)
{
    struct fp_allocation *known =
        FP_ITEM_FOR(recording->allocations, &recording->allocation_numbers, alloc.address, 0, {0});
    if (known->alloc.size == alloc.size && known->alloc.name && strcmp(known->alloc.name, name) == 0)
        return;
    /* One thread can get an address back before the thread that freed it has said so. */
    if (known->alloc.size && !known->alloc.name && !*name) {
        fp_recording_event(recording,
                           &(struct fp_event){FP_EVENT_FREE, .free = {.address = alloc.address, .async = true}});
        known->late_frees++;
    }
    free((char *)known->alloc.name);
    known->alloc = alloc;
    known->alloc.name = *name ? fp_copy_string(name) : NULL;
    write_allocation(recording, &known->alloc, recording->all_shared);
}

static void add_free(struct fp_recording *recording, struct fp_event *event)
{
    uint32_t number = fp_map_get(&recording->allocation_numbers, event->free.address, 0);
    struct fp_allocation *known = number ? &recording->allocations.at[number - 1] : NULL;
    if (known && known->late_frees) {
        known->late_frees--;
        if (!event->free.async)
            fp_recording_event(recording, &(struct fp_event){FP_EVENT_DEVICE_SYNC, .sync.device = FP_ALL_DEVICES});
        return;
    }
    /* Not even cuMemFree waits for the device if the memory is a pool's. */
    event->free.async |= known && known->alloc.size && known->alloc.ordered;
    if (known)
        known->alloc.size = 0;
    fp_recording_event(recording, event);
}

void fp_host_share(struct fp_recording *recording, uint64_t address)
{
    uint32_t number = fp_map_get(&recording->allocation_numbers, address, 0);
    size_t first = number ? number - 1 : 0, end = address                 ? number
                                                  : recording->all_shared ? 0
                                                                          : recording->allocations.count;
    recording->all_shared |= !address;
    for (size_t i = first; i < end; i++)
        if (recording->allocations.at[i].alloc.size && recording->allocations.at[i].alloc.memory == FP_MEMORY_DEVICE)
            write_allocation(recording, &recording->allocations.at[i].alloc, true);
}

void fp_host_event(struct fp_recording *recording, struct fp_event event, const char *text)
{
    if (event.type == FP_EVENT_RECORD || event.type == FP_EVENT_WAIT || event.type == FP_EVENT_SYNC) {
        uint32_t *number = fp_map_slot(&recording->event_numbers, event.sync.event, 0);
        if (!*number)
            *number = ++recording->event_count;
        event.sync.event = *number;
    }
    recording->other_work += event.type >= FP_EVENT_SYNC && event.type <= FP_EVENT_DEVICE_SYNC;
    if (event.type == FP_EVENT_ALLOC)
        add_allocation(recording, event.alloc, text);
    else if (event.type == FP_EVENT_FREE)
        add_free(recording, &event);
    else if (event.type == FP_EVENT_GAP)
        fp_recording_gap(recording, FP_NO_LAUNCH, text);
    else if (event.type == FP_EVENT_STREAM || (event.type >= FP_EVENT_RECORD && event.type <= FP_EVENT_DEVICE_SYNC))
        fp_recording_event(recording, &event);
}

void fp_host_forget_event(struct fp_recording *recording, uint64_t handle)
{
    *fp_map_slot(&recording->event_numbers, handle, 0) = ++recording->event_count;
}

/* Odd, so that it is no handle of the driver's. */
static struct fp_event pool_event(enum fp_event_type type, uint64_t stream, uint64_t freed_address)
{
    return (struct fp_event){type, .sync = {.event = freed_address | 1, .stream = stream}};
}

static void return_to_pool(struct fp_recording *recording, struct fp_pooled freed)
{
    uint32_t number = fp_map_get(&recording->allocation_numbers, freed.address, 0);
    freed.size = number ? recording->allocations.at[number - 1].alloc.size : 0;
    add_free(
        recording,
        &(struct fp_event){FP_EVENT_FREE,
                           .free = {.address = freed.address, .async = true, .ordered = true, .stream = freed.stream}});
    /* To keep the list short, this free also stands for all earlier ones on its stream. */
    size_t kept = 0;
    FP_EACH (earlier, recording->pool) {
        if (recording->pool.count < MAX_POOLED || earlier->stream != freed.stream) {
            recording->pool.at[kept++] = *earlier;
            continue;
        }
        uint64_t end = FP_MAX(freed.address + freed.size, earlier->address + earlier->size);
        freed.address = FP_MIN(freed.address, earlier->address);
        freed.size = end - freed.address;
    }
    recording->pool.count = kept;
    FP_PUSH(recording->pool) = freed;
    fp_host_event(recording, pool_event(FP_EVENT_RECORD, freed.stream, freed.address), "");
}

/* The driver hands one stream's freed memory to another only after the free, which an event says here. */
void fp_host_pooled(struct fp_recording *recording, const struct fp_pooled *pooled)
{
    if (!pooled->size) {
        return_to_pool(recording, *pooled);
        return;
    }
    size_t kept = 0;
    uint64_t end = pooled->address + pooled->size;
    FP_EACH (freed, recording->pool) {
        if (freed->address < end && pooled->address < freed->address + freed->size && freed->stream != pooled->stream)
            fp_host_event(recording, pool_event(FP_EVENT_WAIT, pooled->stream, freed->address), "");
        if (freed->address < pooled->address || freed->address + freed->size > end)
            recording->pool.at[kept++] = *freed;
    }
    recording->pool.count = kept;
    add_allocation(
        recording,
        (struct fp_alloc){.address = pooled->address, .size = pooled->size, .ordered = true, .stream = pooled->stream},
        "");
}

static bool is_dense(const struct fp_copy_end *end, const struct fp_block_copy *copy)
{
    return !end->address || (end->pitch == copy->width && (copy->depth == 1 || end->rows == copy->height));
}

static uint64_t row_address(const struct fp_copy_end *end, uint64_t y, uint64_t z)
{
    return end->address ? end->address + (z * end->rows + y) * end->pitch : 0;
}

/* The bytes between rows are not touched, so each row is a copy of its own. */
void fp_host_copy(struct fp_recording *recording, const struct fp_block_copy *copy)
{
    uint64_t rows = copy->height * copy->depth, size = copy->width;
    if (!rows || !size || (!copy->dst.address && !copy->src.address))
        return;
    if (is_dense(&copy->dst, copy) && is_dense(&copy->src, copy)) {
        size *= rows;
        rows = 1;
    }
    if (rows > MAX_COPY_ROWS)
        fp_recording_gap(recording, FP_NO_LAUNCH, "a pitched copy has more than 1048576 rows");
    for (uint64_t row = 0; row < FP_MIN(rows, MAX_COPY_ROWS); row++) {
        uint64_t y = row % copy->height, z = row / copy->height;
        struct fp_copy one = {.stream = copy->stream,
                              .fills = copy->fills,
                              .staged = copy->staged,
                              .in_graph = copy->in_graph,
                              .size = size,
                              .dst = row_address(&copy->dst, y, z),
                              .src = row_address(&copy->src, y, z)};
        fp_recording_event(recording, &(struct fp_event){FP_EVENT_COPY, .copy = one});
    }
}
