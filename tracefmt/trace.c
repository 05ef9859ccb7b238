#include "tracefmt/trace.h"

#include "lib/support/sort.h"
#include "tracefmt/event_codec.h"
#include "tracefmt/frame.h"
#include "tracefmt/layout.h"
#include "tracefmt/rules.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

const uint8_t fp_magic[FP_MAGIC_SIZE] = {0x89, 'F', 'P', 'T', '\r', '\n', 0x1a, '\n'};

static bool read_file_header(struct fp_trace *trace, struct fp_error *err)
{
    struct stat status;
    if (fstat(trace->fd, &status) != 0)
        return fp_fail(err, "%s: %s", trace->name, strerror(errno));
    trace->file_bytes = (uint64_t)status.st_size;
    if (!trace->file_bytes)
        return fp_fail(err, "%s: the file is empty", trace->name);
    struct fp_file_header header;
    size_t size = FP_MIN(trace->file_bytes, sizeof header);
    if (!fp_read_at(trace, 0, &header, size, err))
        return false;
    if (memcmp(header.magic, fp_magic, FP_MIN(size, sizeof fp_magic)) != 0)
        return fp_fail(err, "%s: not a fencepost trace: its first bytes are not the .fpt signature", trace->name);
    if (size < sizeof header)
        return true;
    if (header.check != FP_HEADER_CHECK(header) || !header.version)
        return fp_damaged(trace, 0, "the checksum of the file header is wrong", err);
    if (header.version > FP_FORMAT_VERSION)
        return fp_fail(err, "%s: format version %" PRIu32 " is newer than this build reads (%d); upgrade fencepost",
                       trace->name, header.version, FP_FORMAT_VERSION);
    trace->version = header.version;
    return true;
}

static void keep_event(struct fp_trace *trace, struct fp_event *event)
{
    if (event->type == FP_EVENT_SITE) {
        event->site.traits = fp_site_traits(&event->site);
        FP_PUSH(trace->sites) = event->site;
        return;
    }
    if (event->type == FP_EVENT_HEADER)
        trace->header = event->header;
    if (event->type == FP_EVENT_LAUNCH)
        FP_PUSH(trace->launches) = (struct fp_launch_entry){.event = trace->events.count, .first_turn = UINT64_MAX};
    FP_PUSH(trace->events) = *event;
}

static const char *read_events(struct fp_trace *trace, struct fp_cursor *in, struct fp_so_far *so_far)
{
    struct fp_event_decoder decoder = {.in = *in, .arena = &trace->arena, .version = trace->version};
    uint64_t count = fp_get_varint(&decoder.in);
    const char *cause = count > FP_MAX_CHUNK_EVENTS ? "a chunk is over the limit of 131072 events" : NULL;
    for (uint64_t i = 0; i < count && !cause; i++) {
        struct fp_event event;
        fp_get_event(&decoder, &event);
        cause = decoder.too_new      ? "an event has a field that this build does not know; upgrade fencepost"
                : decoder.in.overran ? "an event cannot be decoded"
                                     : fp_check_event(&event, so_far);
        if (!cause)
            keep_event(trace, &event);
    }
    free(decoder.strings.at);
    *in = decoder.in;
    return cause;
}

static const char *read_part_entry(struct fp_trace *trace, struct fp_cursor *in, uint64_t *offset)
{
    uint64_t launch = fp_get_varint(in), size = fp_get_varint(in), raw_size = fp_get_varint(in);
    uint64_t segments = fp_get_varint(in), records = fp_get_varint(in);
    uint64_t first_turn = fp_get_varint(in), turn_span = fp_get_varint(in);
    struct fp_block_range blocks = {0, UINT64_MAX};
    if (trace->version > 1) {
        blocks.first = fp_get_varint(in);
        blocks.last = blocks.first + fp_get_varint(in);
    }
    uint64_t checksum = fp_get_fixed(in, sizeof checksum);
    if (in->overran || launch >= trace->launches.count || blocks.last < blocks.first)
        return "the list of parts cannot be decoded";
    if (!size || size > UINT32_MAX || raw_size > FP_MAX_FRAME_BYTES || segments > FP_MAX_PART_SEGMENTS ||
        segments > raw_size / 2 || records > FP_MIN(segments * FP_MAX_PATTERN_STEPS, FP_MAX_PART_RECORDS))
        return "a part is over the limit of 16 MiB, 262144 segments or 16777216 records";
    struct fp_part *part = fp_arena_take(&trace->arena, 1, sizeof *part);
    *part = (struct fp_part){.offset = *offset,
                             .checksum = checksum,
                             .size = (uint32_t)size,
                             .raw_size = (uint32_t)raw_size,
                             .segments = (uint32_t)segments,
                             .records = records,
                             .first_turn = turn_span ? first_turn : UINT64_MAX,
                             .last_turn = turn_span ? first_turn + turn_span - 1 : 0,
                             .blocks = blocks};
    *offset += size;
    struct fp_launch_entry *entry = &trace->launches.at[launch];
    *(entry->parts ? &entry->last_part->next : &entry->parts) = part;
    entry->last_part = part;
    entry->part_count++;
    entry->records += records;
    entry->stored_bytes += size;
    entry->first_turn = FP_MIN(entry->first_turn, part->first_turn);
    entry->last_turn = FP_MAX(entry->last_turn, part->last_turn);
    return NULL;
}

static bool read_index(struct fp_trace *trace, const struct fp_chunk_header *header, uint64_t offset,
                       struct fp_so_far *so_far, struct fp_error *err)
{
    struct fp_cursor in;
    struct fp_part frame = {.offset = offset,
                            .checksum = header->index_checksum,
                            .size = header->index_size,
                            .raw_size = header->index_raw_size};
    if (!fp_frame_read(trace, &frame, &trace->arena, &in, err))
        return false;
    const char *cause = read_events(trace, &in, so_far);
    uint64_t parts_start = offset + header->index_size, part_offset = parts_start;
    for (uint64_t left = fp_get_varint(&in); left && !cause; left--)
        cause = read_part_entry(trace, &in, &part_offset);
    if (!cause && (in.overran || fp_left(&in) || part_offset - parts_start != header->parts_size))
        cause = "the index does not match its chunk";
    return !cause || fp_damaged(trace, offset, cause, err);
}

static bool read_chunks(struct fp_trace *trace, struct fp_error *err)
{
    struct fp_so_far so_far = {0};
    struct fp_chunk_header header;
    uint64_t offset = sizeof(struct fp_file_header);
    for (uint32_t number = 0; !so_far.ended && offset + sizeof header <= trace->file_bytes; number++) {
        if (!fp_read_at(trace, offset, &header, sizeof header, err))
            return false;
        if (header.check != FP_HEADER_CHECK(header))
            return fp_damaged(trace, offset, "the checksum of a chunk header is wrong", err);
        if (header.number != number)
            return fp_damaged(trace, offset, "a chunk is missing or out of order", err);
        uint64_t left = trace->file_bytes - offset - sizeof header;
        if (header.index_size > left || header.parts_size > left - header.index_size)
            break;
        if (!read_index(trace, &header, offset + sizeof header, &so_far, err))
            return false;
        offset += sizeof header + header.index_size + header.parts_size;
    }
    if (so_far.ended)
        return offset == trace->file_bytes || fp_damaged(trace, offset, "something follows the end of the trace", err);
    char *sentence = fp_format("the trace is cut short: it has no end, and its whole chunks stop at byte %" PRIu64,
                               FP_MIN(offset, trace->file_bytes));
    trace->cut_short = fp_arena_copy(&trace->arena, sentence, strlen(sentence) + 1);
    free(sentence);
    return true;
}

static void find_interleaved(struct fp_trace *trace)
{
    struct fp_keyed *order = fp_resize(NULL, trace->launches.count, sizeof *order);
    size_t count = 0;
    FP_EACH (entry, trace->launches)
        if (entry->first_turn <= entry->last_turn)
            order[count++] = (struct fp_keyed){entry->first_turn, (uint64_t)(entry - trace->launches.at)};
    fp_sort_keyed(order, count);
    struct fp_launch_entry *latest = NULL;
    for (size_t i = 0; i < count; i++) {
        struct fp_launch_entry *entry = &trace->launches.at[order[i].value];
        if (latest && entry->first_turn < latest->last_turn)
            entry->interleaved = latest->interleaved = true;
        if (!latest || entry->last_turn > latest->last_turn)
            latest = entry;
    }
    free(order);
}

/* Once the events have stopped moving in memory. */
static void link_launches(struct fp_trace *trace)
{
    struct fp_interner names = {0};
    FP_EACH (entry, trace->launches) {
        entry->launch = &trace->events.at[entry->event].launch;
        entry->kernel = fp_intern(&names, entry->launch->kernel, strlen(entry->launch->kernel));
        if (entry->kernel == trace->kernels.count)
            FP_PUSH(trace->kernels) = entry->launch->kernel;
    }
    fp_interner_free(&names);
    FP_EACH (event, trace->events)
        if (event->type == FP_EVENT_LAUNCH_END)
            trace->launches.at[event->launch_end.launch].end = &event->launch_end;
}

bool fp_trace_open(int fd, const char *name, struct fp_trace **out, struct fp_error *err)
{
    struct fp_trace *trace = FP_NEW(trace, 1);
    static _Atomic uint64_t opened;
    trace->serial = ++opened;
    trace->fd = fd;
    trace->name = fp_copy_string(name);
    *out = NULL;
    if (!read_file_header(trace, err) || !read_chunks(trace, err)) {
        fp_trace_close(trace);
        return false;
    }
    link_launches(trace);
    find_interleaved(trace);
    *out = trace;
    return true;
}

bool fp_launch_is_intact(const struct fp_trace *trace, uint32_t launch)
{
    for (const struct fp_part *part = trace->launches.at[launch].parts; part; part = part->next)
        if (!fp_frame_is_intact(trace, part))
            return false;
    return true;
}

void fp_trace_close(struct fp_trace *trace)
{
    if (!trace)
        return;
    close(trace->fd);
    fp_arena_free(&trace->arena);
    free(trace->events.at);
    free(trace->sites.at);
    free(trace->launches.at);
    free(trace->kernels.at);
    free(trace->name);
    free(trace);
}
