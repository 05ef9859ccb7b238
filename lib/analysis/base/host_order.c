#include "lib/analysis/base/host_order.h"

#include "lib/support/map.h"

struct stream {
    fp_node tip;
    uint32_t device; /* index in `devices` */
    bool blocking, legacy;
    size_t busy_in; /* the region in which it has work that the host has not waited for; 0 for none */
    /* For programmatic dependencies. */
    fp_node last_op, ended;   /* its last launch or copy; all else that has ended before its next launch starts */
    uint32_t last_launch;     /* plus 1; 0 if its last operation is a copy */
    FP_VEC(uint32_t) awaited; /* the launches whose programmatic events it has waited for since */
};

/* Joins of the tips of its streams. */
struct device {
    fp_node all, blocking, legacy;
    uint32_t id;
};

struct host {
    struct fp_host_order *order;
    FP_VEC(struct stream) streams;
    FP_VEC(struct device) devices;
    struct fp_map stream_numbers, device_numbers, events;
    struct fp_map triggers; /* from an event to 1, or if it is programmatic to its launch plus 2 */
    fp_node known, everything;
    size_t region, region_start, busy_streams;
    bool region_has_streams;
};

static uint32_t device_index(struct host *host, uint32_t id)
{
    uint32_t *number = fp_map_slot(&host->device_numbers, id, 0);
    if (!*number) {
        FP_PUSH(host->devices) = (struct device){.id = id};
        *number = (uint32_t)host->devices.count;
    }
    return *number - 1;
}

static struct stream *stream_of(struct host *host, uint64_t id)
{
    return FP_ITEM_FOR(host->streams, &host->stream_numbers, id, 0,
                       {.device = device_index(host, 0), .legacy = id == 0});
}

static fp_node join(struct host *host, fp_node a, fp_node b)
{
    return fp_graph_join(&host->order->graph, a, b);
}

static void advance(struct host *host, struct stream *stream, fp_node tip)
{
    struct device *device = &host->devices.at[stream->device];
    stream->tip = tip;
    device->all = join(host, device->all, tip);
    host->everything = host->devices.count == 1 ? device->all : join(host, host->everything, tip);
    if (stream->legacy)
        device->legacy = tip;
    else if (stream->blocking)
        device->blocking = join(host, device->blocking, tip);
}

/* All that precedes what the host now puts into the stream, if that follows `tip`. */
static fp_node enqueue_after(struct host *host, struct stream *stream, fp_node tip)
{
    const struct device *device = &host->devices.at[stream->device];
    fp_node implied = stream->legacy ? device->blocking : stream->blocking ? device->legacy : 0;
    return join(host, join(host, tip, implied), host->known);
}

static fp_node enqueue(struct host *host, struct stream *stream)
{
    return enqueue_after(host, stream, stream->tip);
}

static void end_region(struct host *host)
{
    if (host->region_has_streams)
        FP_PUSH(host->order->regions) = (struct fp_concurrent_region){host->region_start, host->order->ops.count};
    host->region++;
    host->region_start = host->order->ops.count;
    host->busy_streams = 0;
    host->region_has_streams = false;
}

static void add_op(struct host *host, size_t event, uint64_t stream_id, uint32_t launch)
{
    struct fp_host_order *order = host->order;
    struct stream *stream = stream_of(host, stream_id);
    uint32_t index = (uint32_t)(stream - host->streams.at);
    order->nodes[event] = fp_graph_add(&order->graph, enqueue(host, stream), 0);
    advance(host, stream, order->nodes[event]);
    stream->last_op = order->nodes[event];
    stream->last_launch = launch + 1;
    host->region_has_streams |=
        order->ops.count > host->region_start && order->ops.at[host->region_start].stream != index;
    FP_PUSH(order->ops) = (struct fp_host_op){event, launch, index, host->devices.at[stream->device].id};
    host->busy_streams += stream->busy_in != host->region;
    stream->busy_in = host->region;
}

static void add_launch(struct host *host, const struct fp_trace *trace, uint32_t launch)
{
    struct fp_host_order *order = host->order;
    const struct fp_launch_entry *entry = &trace->launches.at[launch];
    struct stream *stream = stream_of(host, entry->launch->stream);
    bool overlaps_last = false;
    FP_EACH (awaited, stream->awaited)
        overlaps_last |= *awaited + 1 == stream->last_launch;
    if (entry->launch->dependent && stream->last_launch && !overlaps_last) {
        FP_PUSH(stream->awaited) = stream->last_launch - 1;
        overlaps_last = true;
    }
    if (stream->awaited.count)
        stream->ended = enqueue_after(host, stream, join(host, stream->ended, overlaps_last ? 0 : stream->last_op));
    else
        stream->ended = enqueue(host, stream);
    FP_EACH (awaited, stream->awaited)
        if (!fp_graph_reaches(&order->graph, order->nodes[trace->launches.at[*awaited].event], stream->ended))
            FP_PUSH(order->dependencies) = (struct fp_dependency){launch, *awaited, stream->ended};
    stream->awaited.count = 0;
    add_op(host, entry->event, entry->launch->stream, launch);
}

static void add_ordered_free(struct host *host, size_t event, uint64_t stream_id)
{
    struct fp_host_order *order = host->order;
    struct stream *stream = stream_of(host, stream_id);
    order->nodes[event] = fp_graph_add(&order->graph, enqueue(host, stream), 0);
    if (order->ops.count > host->region_start &&
        (host->region_has_streams || order->ops.at[host->region_start].stream != (size_t)(stream - host->streams.at)))
        FP_PUSH(order->frees) = (struct fp_ordered_free){event, host->region_start, order->ops.count};
}

static void wait_for_stream(struct host *host, struct stream *stream)
{
    host->known = enqueue(host, stream);
    host->busy_streams -= stream->busy_in == host->region;
    stream->busy_in = 0;
    if (!host->busy_streams)
        end_region(host);
}

static void wait_for_device(struct host *host, uint32_t id)
{
    uint32_t index = id == FP_ALL_DEVICES ? 0 : device_index(host, id);
    bool everything = id == FP_ALL_DEVICES || host->devices.count == 1;
    host->known = join(host, host->known, everything ? host->everything : host->devices.at[index].all);
    if (everything)
        end_region(host);
}

static void follow_sync(struct host *host, const struct fp_event *event)
{
    fp_node recorded = fp_map_get(&host->events, event->sync.event, 0);
    if (event->type == FP_EVENT_SYNC) {
        host->known = join(host, host->known, recorded);
        return;
    }
    struct stream *stream = stream_of(host, event->sync.stream);
    if (event->type == FP_EVENT_STREAM_SYNC) {
        wait_for_stream(host, stream);
    } else if (event->type == FP_EVENT_WAIT) {
        advance(host, stream, join(host, enqueue(host, stream), recorded));
        uint32_t trigger = fp_map_get(&host->triggers, event->sync.event, 0);
        if (trigger > 1)
            FP_PUSH(stream->awaited) = trigger - 2;
        else
            stream->ended = join(host, stream->ended, recorded);
    } else {
        advance(host, stream, fp_graph_add(&host->order->graph, enqueue(host, stream), 0));
        *fp_map_slot(&host->events, event->sync.event, 0) = stream->tip;
        *fp_map_slot(&host->triggers, event->sync.event, 0) = 1 + (event->sync.programmatic ? stream->last_launch : 0);
        if (!event->sync.programmatic)
            stream->ended = stream->tip;
    }
}

static void define_stream(struct host *host, const struct fp_stream *defined)
{
    struct stream *stream = stream_of(host, defined->id);
    stream->device = device_index(host, defined->device);
    stream->blocking = defined->blocking;
    stream->legacy |= defined->legacy;
}

void fp_host_order_init(struct fp_host_order *order, const struct fp_trace *trace)
{
    *order = (struct fp_host_order){0};
    FP_NEW(order->nodes, trace->events.count);
    struct host host = {.order = order, .region = 1};
    uint32_t launches = 0;
    for (size_t i = 0; i < trace->events.count; i++) {
        const struct fp_event *event = &trace->events.at[i];
        if (event->type == FP_EVENT_STREAM)
            define_stream(&host, &event->stream);
        else if (event->type == FP_EVENT_LAUNCH)
            add_launch(&host, trace, launches++);
        else if (event->type == FP_EVENT_COPY)
            add_op(&host, i, event->copy.stream, FP_NO_LAUNCH);
        else if (event->type == FP_EVENT_DEVICE_SYNC)
            wait_for_device(&host, event->sync.device);
        else if (event->type == FP_EVENT_FREE && !event->free.async)
            wait_for_device(&host, FP_ALL_DEVICES);
        else if (event->type == FP_EVENT_FREE && event->free.ordered)
            add_ordered_free(&host, i, event->free.stream);
        else if (event->type >= FP_EVENT_RECORD && event->type <= FP_EVENT_STREAM_SYNC)
            follow_sync(&host, event);
    }
    order->last_region = host.region_start;
    end_region(&host);
    FP_EACH (stream, host.streams)
        free(stream->awaited.at);
    free(host.streams.at);
    free(host.devices.at);
    fp_map_free(&host.stream_numbers);
    fp_map_free(&host.device_numbers);
    fp_map_free(&host.events);
    fp_map_free(&host.triggers);
}

void fp_host_order_free(struct fp_host_order *order)
{
    fp_graph_free(&order->graph);
    free(order->nodes);
    free(order->ops.at);
    free(order->regions.at);
    free(order->dependencies.at);
    free(order->frees.at);
}
