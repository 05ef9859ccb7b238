#include "tracefmt/event_codec.h"

#include "tracefmt/layout.h"
#include "tracefmt/version1.h"

/* SINCE_2 is no field: version 1 has exactly those before it. */
enum field_kind { NO_MORE, NUMBER, FLAG, STRING, SINCE_2 };

struct field {
    uint8_t kind, offset, size;
};

#define FIELD_OF(type, kind, member)                              \
    {                                                             \
        kind, offsetof(type, member), sizeof(((type *)0)->member) \
    }
#define FIELD(kind, member) FIELD_OF(struct fp_event, kind, member)
#define DIMS(member) \
    FIELD(NUMBER, member[0]), FIELD(NUMBER, member[1]), FIELD(NUMBER, member[2]) // NOLINT(bugprone-macro-parentheses)

#define LATER         \
    {                 \
        SINCE_2, 0, 0 \
    }

/* An item stores how many of its fields follow, so a new field goes at the end of its list and needs no new version. */
static const struct field event_fields[FP_EVENT_TYPES][24] = {
    [FP_EVENT_HEADER] = {FIELD(STRING, header.device), FIELD(NUMBER, header.sm), FIELD(FLAG, header.unordered), LATER,
                         FIELD(FLAG, header.emulated), FIELD(NUMBER, header.seed), FIELD(FLAG, header.all_allocations)},
    [FP_EVENT_SITE] = {FIELD(NUMBER, site.id), FIELD(NUMBER, site.op), FIELD(NUMBER, site.order),
                       FIELD(NUMBER, site.scope), FIELD(NUMBER, site.rmw), FIELD(NUMBER, site.size),
                       FIELD(NUMBER, site.pending), FIELD(FLAG, site.counts), FIELD(FLAG, site.polls),
                       FIELD(STRING, site.opcode), FIELD(STRING, site.function), FIELD(NUMBER, site.depth), LATER,
                       FIELD(NUMBER, site.modifiers), FIELD(NUMBER, site.used_bytes), FIELD(FLAG, site.stores_constant),
                       FIELD(NUMBER, site.constant)},
    [FP_EVENT_ALLOC] = {FIELD(NUMBER, alloc.address), FIELD(NUMBER, alloc.size), FIELD(NUMBER, alloc.memory),
                        FIELD(STRING, alloc.name), LATER, FIELD(FLAG, alloc.ordered), FIELD(NUMBER, alloc.stream)},
    [FP_EVENT_FREE] = {FIELD(NUMBER, free.address), FIELD(FLAG, free.async), LATER, FIELD(FLAG, free.ordered),
                       FIELD(NUMBER, free.stream)},
    [FP_EVENT_STREAM] = {FIELD(NUMBER, stream.id), FIELD(NUMBER, stream.device), FIELD(FLAG, stream.blocking),
                         FIELD(FLAG, stream.legacy)},
    [FP_EVENT_LAUNCH] = {FIELD(NUMBER, launch.id), FIELD(STRING, launch.kernel), FIELD(NUMBER, launch.stream),
                         DIMS(launch.grid), DIMS(launch.block), DIMS(launch.cluster), FIELD(STRING, launch.untraced),
                         FIELD(FLAG, launch.excluded), FIELD(FLAG, launch.sampled), LATER,
                         FIELD(FLAG, launch.dependent), FIELD(FLAG, launch.shared_known),
                         FIELD(NUMBER, launch.shared_start), FIELD(NUMBER, launch.shared_bytes),
                         FIELD(FLAG, launch.in_graph)},
    [FP_EVENT_LAUNCH_END] = {FIELD(NUMBER, launch_end.launch), FIELD(STRING, launch_end.error),
                             FIELD(NUMBER, launch_end.start_ns), FIELD(NUMBER, launch_end.end_ns),
                             FIELD(NUMBER, launch_end.counter_count)},
    [FP_EVENT_COPY] = {FIELD(NUMBER, copy.stream), FIELD(NUMBER, copy.size), FIELD(NUMBER, copy.dst),
                       FIELD(NUMBER, copy.src), LATER, FIELD(FLAG, copy.fills), FIELD(FLAG, copy.staged),
                       FIELD(FLAG, copy.in_graph)},
    [FP_EVENT_RECORD] = {FIELD(NUMBER, sync.event), FIELD(NUMBER, sync.stream), LATER, FIELD(FLAG, sync.programmatic)},
    [FP_EVENT_WAIT] = {FIELD(NUMBER, sync.event), FIELD(NUMBER, sync.stream)},
    [FP_EVENT_SYNC] = {FIELD(NUMBER, sync.event)},
    [FP_EVENT_STREAM_SYNC] = {FIELD(NUMBER, sync.stream)},
    [FP_EVENT_DEVICE_SYNC] = {FIELD(NUMBER, sync.device)},
    [FP_EVENT_GAP] = {FIELD(NUMBER, gap.launch), FIELD(STRING, gap.reason)},
    [FP_EVENT_END] = {FIELD(STRING, end.abnormal)},
};
static const struct field frame_fields[6] = {
    FIELD_OF(struct fp_frame, STRING, file), FIELD_OF(struct fp_frame, NUMBER, line), LATER,
    FIELD_OF(struct fp_frame, NUMBER, text_hash), FIELD_OF(struct fp_frame, STRING, function)};
static const struct field counter_fields[3] = {FIELD_OF(struct fp_counter, STRING, name),
                                               FIELD_OF(struct fp_counter, NUMBER, value)};

enum { NO_STRING, NEW_STRING, FIRST_KNOWN_STRING };

static void put_string(struct fp_event_encoder *encoder, const char *text)
{
    if (!text) {
        fp_put_varint(&encoder->bytes, NO_STRING);
        return;
    }
    size_t known = encoder->strings.items.count, size = strlen(text);
    uint32_t number = fp_intern(&encoder->strings, text, size);
    encoder->over_limit |= size > FP_MAX_STRING_BYTES;
    fp_put_varint(&encoder->bytes, number < known ? FIRST_KNOWN_STRING + number : NEW_STRING);
    if (number >= known)
        fp_put_bytes(&encoder->bytes, text, size + 1);
}

/* A number, a flag, or the bits of a string's pointer. */
static uint64_t bits_of(const struct field *field, const void *item)
{
    uint64_t bits = 0;
    memcpy(&bits, (const char *)item + field->offset, field->size);
    return bits;
}

/* Up to the last that is set. */
static unsigned fields_to_store(const struct field *field, const void *item)
{
    unsigned count = 0;
    for (unsigned seen = 0; field->kind != NO_MORE; field++) {
        seen += field->kind != SINCE_2;
        count = bits_of(field, item) ? seen : count;
    }
    return count;
}

static void put_fields(struct fp_event_encoder *encoder, const struct field *field, const void *item)
{
    unsigned count = fields_to_store(field, item);
    fp_put_varint(&encoder->bytes, count);
    for (; count; count--, field++) {
        field += field->kind == SINCE_2;
        if (field->kind == STRING)
            put_string(encoder, *(const char *const *)((const char *)item + field->offset));
        else
            fp_put_varint(&encoder->bytes, bits_of(field, item));
    }
}

void fp_put_event(struct fp_event_encoder *encoder, const struct fp_event *event)
{
    fp_put_varint(&encoder->bytes, event->type);
    put_fields(encoder, event_fields[event->type], event);
    for (uint32_t i = 0; event->type == FP_EVENT_SITE && i < event->site.depth; i++)
        put_fields(encoder, frame_fields, &event->site.stack[i]);
    for (uint32_t i = 0; event->type == FP_EVENT_LAUNCH_END && i < event->launch_end.counter_count; i++)
        put_fields(encoder, counter_fields, &event->launch_end.counters[i]);
}

static const char *get_string(struct fp_event_decoder *decoder)
{
    struct fp_cursor *in = &decoder->in;
    uint64_t code = fp_get_varint(in);
    if (code == NEW_STRING) {
        size_t size = strnlen((const char *)in->at, fp_left(in));
        in->overran |= size > FP_MAX_STRING_BYTES;
        return FP_PUSH(decoder->strings) = (const char *)fp_get_bytes(in, size + 1);
    }
    if (code != NO_STRING && code - FIRST_KNOWN_STRING < decoder->strings.count)
        return decoder->strings.at[code - FIRST_KNOWN_STRING];
    in->overran |= code != NO_STRING;
    return NULL;
}

static uint64_t fields_in_version1(const struct field *fields)
{
    uint64_t count = 0;
    while (fields[count].kind != NO_MORE && fields[count].kind != SINCE_2)
        count++;
    return count;
}

/* Into an item that is all zeros. */
static void get_fields(struct fp_event_decoder *decoder, const struct field *field, void *item)
{
    uint64_t count = decoder->version == 1 ? fields_in_version1(field) : fp_get_varint(&decoder->in);
    for (; count; count--, field++) {
        field += field->kind == SINCE_2;
        if (field->kind == NO_MORE) {
            decoder->too_new = decoder->in.overran = true;
            return;
        }
        char *member = (char *)item + field->offset;
        if (field->kind == STRING) {
            *(const char **)member = get_string(decoder);
            continue;
        }
        uint64_t number = fp_get_varint(&decoder->in);
        if (field->kind == FLAG)
            *(bool *)member = number != 0;
        else if (field->size == sizeof(uint32_t))
            *(uint32_t *)member = (uint32_t)number;
        else
            *(uint64_t *)member = number;
        decoder->in.overran |= field->size < sizeof number && number > UINT32_MAX;
    }
}

static void *get_items(struct fp_event_decoder *decoder, const struct field *fields, uint32_t count, size_t size)
{
    decoder->in.overran |= count > fp_left(&decoder->in) / 2;
    if (decoder->in.overran)
        return NULL;
    char *items = fp_arena_zeroed(decoder->arena, count, size);
    for (uint32_t i = 0; i < count; i++)
        get_fields(decoder, fields, items + i * size);
    return items;
}

void fp_get_event(struct fp_event_decoder *decoder, struct fp_event *event)
{
    memset(event, 0, sizeof *event);
    uint64_t type = fp_get_varint(&decoder->in);
    if (type >= FP_EVENT_TYPES) {
        decoder->in.overran = true;
        return;
    }
    event->type = (enum fp_event_type)type;
    get_fields(decoder, event_fields[type], event);
    if (type == FP_EVENT_SITE)
        event->site.stack = get_items(decoder, frame_fields, event->site.depth, sizeof(struct fp_frame));
    if (type == FP_EVENT_SITE && decoder->version == 1 && !decoder->in.overran && event->site.opcode)
        event->site.modifiers = fp_version1_modifiers(event->site.op, event->site.opcode);
    if (type == FP_EVENT_LAUNCH_END)
        event->launch_end.counters =
            get_items(decoder, counter_fields, event->launch_end.counter_count, sizeof(struct fp_counter));
}
