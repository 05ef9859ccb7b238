#include "lib/analysis/base/host_order.h"

#include "lib/support/map.h"

struct stream {
    fp_node tip;
    uint32_t device; /* index in `devices` */
    bool blocking, legacy;
    size_t busy_in; /* the region in which it has work that the host has not waited for; 0 for none */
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

/* All that precedes what the host now puts into the stream. */
static fp_node enqueue(struct host *host, struct stream *stream)
{
    const struct device *device = &host->devices.at[stream->device];
    fp_node implied = stream->legacy ? device->blocking : stream->blocking ? device->legacy : 0;
    return join(host, join(host, stream->tip, implied), host->known);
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
    host->region_has_streams |=
        order->ops.count > host->region_start && order->ops.at[host->region_start].stream != index;
    FP_PUSH(order->ops) = (struct fp_host_op){event, launch, index, host->devices.at[stream->device].id};
    host->busy_streams += stream->busy_in != host->region;
    stream->busy_in = host->region;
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
    } else {
        advance(host, stream, fp_graph_add(&host->order->graph, enqueue(host, stream), 0));
        *fp_map_slot(&host->events, event->sync.event, 0) = stream->tip;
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
            add_op(&host, i, event->launch.stream, launches++);
        else if (event->type == FP_EVENT_COPY)
            add_op(&host, i, event->copy.stream, FP_NO_LAUNCH);
        else if (event->type == FP_EVENT_DEVICE_SYNC)
            wait_for_device(&host, event->sync.device);
        else if (event->type == FP_EVENT_FREE && !event->free.async)
            wait_for_device(&host, FP_ALL_DEVICES);
        else if (event->type >= FP_EVENT_RECORD && event->type <= FP_EVENT_STREAM_SYNC)
            follow_sync(&host, event);
    }
    end_region(&host);
    free(host.streams.at);
    free(host.devices.at);
    fp_map_free(&host.stream_numbers);
    fp_map_free(&host.device_numbers);
    fp_map_free(&host.events);
}

void fp_host_order_free(struct fp_host_order *order)
{
    fp_graph_free(&order->graph);
    free(order->nodes);
    free(order->ops.at);
    free(order->regions.at);
}
