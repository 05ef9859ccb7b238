#include "lib/input/jsonl/fields.h"

#include "lib/support/memory.h"

#define FIELD(key, kind, use, member)                                                    \
    {                                                                                    \
        key, FP_FIELD_##kind, FP_FIELD_##use, offsetof(struct fp_event, member), NULL, 0 \
    }
#define NAMED(key, kind, use, member, names)                                                            \
    {                                                                                                   \
        key, FP_FIELD_##kind, FP_FIELD_##use, offsetof(struct fp_event, member), names, FP_COUNT(names) \
    }
#define FIELDS(...)           \
    (const struct fp_field[]) \
    {                         \
        __VA_ARGS__,          \
        {                     \
            0                 \
        }                     \
    }

// clang-format off
const struct fp_field *const fp_event_fields[FP_EVENT_TYPES] = {
    [FP_EVENT_HEADER] = FIELDS(
        FIELD("device", TEXT, OPTIONAL, header.device),
        FIELD("sm", SMALL, USUAL, header.sm),
        FIELD("unordered", FLAG, OPTIONAL, header.unordered),
        FIELD("emulated", FLAG, OPTIONAL, header.emulated),
        FIELD("seed", NUMBER, OPTIONAL, header.seed),
        FIELD("all_allocations", FLAG, OPTIONAL, header.all_allocations)),
    [FP_EVENT_SITE] = FIELDS(
        FIELD("id", NUMBER, REQUIRED, site.id),
        NAMED("op", NAME, REQUIRED, site.op, fp_op_names),
        FIELD("size", SMALL, OPTIONAL, site.size),
        NAMED("order", NAME, OPTIONAL, site.order, fp_order_names),
        NAMED("scope", NAME, OPTIONAL, site.scope, fp_scope_names),
        NAMED("rmw", NAME, OPTIONAL, site.rmw, fp_rmw_names),
        NAMED("modifiers", NAMES, OPTIONAL, site.modifiers, fp_modifier_names),
        FIELD("used_bytes", SMALL, OPTIONAL, site.used_bytes),
        FIELD("pending", SMALL, OPTIONAL, site.pending),
        FIELD("counts", FLAG, OPTIONAL, site.counts),
        FIELD("polls", FLAG, OPTIONAL, site.polls),
        FIELD("stores_constant", FLAG, OPTIONAL, site.stores_constant),
        FIELD("constant", ADDRESS, OPTIONAL, site.constant),
        FIELD("opcode", TEXT, USUAL, site.opcode),
        FIELD("function", TEXT, USUAL, site.function),
        FIELD("stack", STACK, USUAL, site)),
    [FP_EVENT_ALLOC] = FIELDS(
        FIELD("address", ADDRESS, REQUIRED, alloc.address),
        FIELD("size", NUMBER, REQUIRED, alloc.size),
        NAMED("memory", NAME, USUAL, alloc.memory, fp_memory_names),
        FIELD("name", TEXT, OPTIONAL, alloc.name),
        FIELD("ordered", FLAG, OPTIONAL, alloc.ordered),
        FIELD("stream", NUMBER, OPTIONAL, alloc.stream)),
    [FP_EVENT_FREE] = FIELDS(
        FIELD("address", ADDRESS, REQUIRED, free.address),
        FIELD("async", FLAG, OPTIONAL, free.async),
        FIELD("ordered", FLAG, OPTIONAL, free.ordered),
        FIELD("stream", NUMBER, OPTIONAL, free.stream)),
    [FP_EVENT_STREAM] = FIELDS(
        FIELD("id", NUMBER, REQUIRED, stream.id),
        FIELD("blocking", FLAG, USUAL, stream.blocking),
        FIELD("legacy", FLAG, OPTIONAL, stream.legacy),
        FIELD("device", SMALL, OPTIONAL, stream.device)),
    [FP_EVENT_LAUNCH] = FIELDS(
        FIELD("id", NUMBER, REQUIRED, launch.id),
        FIELD("kernel", TEXT, USUAL, launch.kernel),
        FIELD("stream", NUMBER, USUAL, launch.stream),
        FIELD("grid", SIZES, REQUIRED, launch.grid),
        FIELD("block", SIZES, REQUIRED, launch.block),
        FIELD("cluster", SIZES, USUAL, launch.cluster),
        FIELD("untraced", TEXT, OPTIONAL, launch.untraced),
        FIELD("excluded", FLAG, OPTIONAL, launch.excluded),
        FIELD("sampled", FLAG, OPTIONAL, launch.sampled),
        FIELD("dependent", FLAG, OPTIONAL, launch.dependent),
        FIELD("shared_known", FLAG, OPTIONAL, launch.shared_known),
        FIELD("shared_start", SMALL, OPTIONAL, launch.shared_start),
        FIELD("shared_bytes", SMALL, OPTIONAL, launch.shared_bytes),
        FIELD("in_graph", FLAG, OPTIONAL, launch.in_graph)),
    [FP_EVENT_LAUNCH_END] = FIELDS(
        FIELD("id", LAUNCH, REQUIRED, launch_end.launch),
        FIELD("error", TEXT, OPTIONAL, launch_end.error),
        FIELD("start_ns", NUMBER, OPTIONAL, launch_end.start_ns),
        FIELD("end_ns", NUMBER, OPTIONAL, launch_end.end_ns),
        FIELD("counters", COUNTERS, OPTIONAL, launch_end)),
    [FP_EVENT_COPY] = FIELDS(
        FIELD("stream", NUMBER, USUAL, copy.stream),
        FIELD("size", NUMBER, REQUIRED, copy.size),
        FIELD("dst", ADDRESS, OPTIONAL, copy.dst),
        FIELD("src", ADDRESS, OPTIONAL, copy.src),
        FIELD("fills", FLAG, OPTIONAL, copy.fills),
        FIELD("staged", FLAG, OPTIONAL, copy.staged),
        FIELD("in_graph", FLAG, OPTIONAL, copy.in_graph)),
    [FP_EVENT_RECORD] = FIELDS(
        FIELD("event", NUMBER, REQUIRED, sync.event),
        FIELD("stream", NUMBER, USUAL, sync.stream),
        FIELD("programmatic", FLAG, OPTIONAL, sync.programmatic)),
    [FP_EVENT_WAIT] = FIELDS(
        FIELD("event", NUMBER, REQUIRED, sync.event),
        FIELD("stream", NUMBER, USUAL, sync.stream)),
    [FP_EVENT_SYNC] = FIELDS(FIELD("event", NUMBER, REQUIRED, sync.event)),
    [FP_EVENT_STREAM_SYNC] = FIELDS(FIELD("stream", NUMBER, USUAL, sync.stream)),
    [FP_EVENT_DEVICE_SYNC] = FIELDS(FIELD("device", DEVICES, OPTIONAL, sync.device)),
    [FP_EVENT_GAP] = FIELDS(
        FIELD("launch", LAUNCH, OPTIONAL, gap.launch),
        FIELD("reason", TEXT, USUAL, gap.reason)),
    [FP_EVENT_END] = FIELDS(FIELD("abnormal", TEXT, OPTIONAL, end.abnormal)),
};
// clang-format on
