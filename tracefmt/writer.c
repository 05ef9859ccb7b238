#include "tracefmt/writer.h"

#include "lib/support/parallel.h"
#include "tracefmt/event_codec.h"
#include "tracefmt/frame.h"
#include "tracefmt/layout.h"
#include "tracefmt/part_encoder.h"
#include "tracefmt/rules.h"

#include <errno.h>
#include <inttypes.h>
#include <unistd.h>

enum { INDEX_BYTES_DUE = 2 << 20, EVENTS_DUE = FP_MAX_CHUNK_EVENTS / 4 };

struct known_site {
    enum fp_op op;
    unsigned traits;
};

struct known_launch {
    uint64_t blocks;
    uint32_t threads;
    bool ended;
};

struct fp_writer {
    int fd;
    char *name;
    uint64_t bytes, next_sequence;
    uint32_t chunks;
    struct fp_so_far so_far;
    FP_VEC(struct known_site) sites;
    FP_VEC(struct known_launch) launches;
    struct fp_event_encoder events;
    size_t event_count;
    FP_VEC(struct fp_packer *) packers;
    enum fp_flush flushing;
    enum fp_effort effort;
    const struct fp_batch **batches;
};

struct fp_writer *fp_writer_open(int fd, const char *name, unsigned packers)
{
    struct fp_writer *writer = FP_NEW(writer, 1);
    writer->fd = fd;
    writer->name = fp_copy_string(name);
    while (writer->packers.count < packers)
        FP_PUSH(writer->packers) = fp_packer_new();
    FP_NEW(writer->batches, packers);
    return writer;
}

void fp_writer_skip_compression(struct fp_writer *writer)
{
    writer->effort = FP_EFFORT_NONE;
}

void fp_writer_close(struct fp_writer *writer)
{
    if (!writer)
        return;
    FP_EACH (packer, writer->packers)
        fp_packer_free(*packer);
    fp_interner_free(&writer->events.strings);
    free(writer->events.bytes.at);
    free(writer->packers.at);
    free(writer->batches);
    free(writer->sites.at);
    free(writer->launches.at);
    free(writer->name);
    free(writer);
}

uint64_t fp_writer_bytes(const struct fp_writer *writer)
{
    return writer->bytes;
}

static bool write_all(struct fp_writer *writer, const fp_bytes *bytes, struct fp_error *err)
{
    for (size_t done = 0; done < bytes->count;) {
        ssize_t written = write(writer->fd, bytes->at + done, bytes->count - done);
        if (written < 0 && errno != EINTR)
            return fp_fail(err, "%s: cannot write: %s", writer->name, strerror(errno));
        done += (size_t)FP_MAX(written, 0);
    }
    writer->bytes += bytes->count;
    return true;
}

static void put_index(fp_bytes *index, const struct fp_writer *writer, const struct fp_encoded_parts *parts)
{
    fp_put_varint(index, writer->event_count);
    fp_put_bytes(index, writer->events.bytes.at, writer->events.bytes.count);
    fp_put_varint(index, parts->parts.count);
    FP_EACH (part, parts->parts) {
        bool has_turns = part->first_turn <= part->last_turn;
        fp_put_varint(index, part->launch);
        fp_put_varint(index, part->frame.count);
        fp_put_varint(index, part->raw_size);
        fp_put_varint(index, part->segment_count);
        fp_put_varint(index, part->records);
        fp_put_varint(index, has_turns ? part->first_turn : 0);
        fp_put_varint(index, has_turns ? part->last_turn - part->first_turn + 1 : 0);
        fp_put_varint(index, part->first_block);
        fp_put_varint(index, part->last_block - part->first_block);
        fp_put_fixed(index, fp_hash(part->frame.at, part->frame.count), sizeof(uint64_t));
    }
}

static bool write_chunk(struct fp_writer *writer, const struct fp_encoded_parts *parts, struct fp_error *err)
{
    fp_bytes index = {0}, frame = {0}, chunk = {0};
    put_index(&index, writer, parts);
    fp_frame_compress(&index, &frame, writer->effort);
    if (!writer->chunks) {
        struct fp_file_header file = {.version = FP_FORMAT_VERSION};
        memcpy(file.magic, fp_magic, sizeof file.magic);
        file.check = FP_HEADER_CHECK(file);
        fp_put_bytes(&chunk, &file, sizeof file);
    }
    struct fp_chunk_header header = {.index_checksum = fp_hash(frame.at, frame.count),
                                     .index_size = (uint32_t)frame.count,
                                     .index_raw_size = (uint32_t)index.count,
                                     .number = writer->chunks++};
    FP_EACH (part, parts->parts)
        header.parts_size += part->frame.count;
    header.check = FP_HEADER_CHECK(header);
    fp_put_bytes(&chunk, &header, sizeof header);
    fp_put_bytes(&chunk, frame.at, frame.count);
    FP_EACH (part, parts->parts)
        fp_put_bytes(&chunk, part->frame.at, part->frame.count);
    bool ok = index.count <= FP_MAX_FRAME_BYTES ? write_all(writer, &chunk, err)
                                                : fp_fail(err, "a chunk's definitions are over the limit of 16 MiB");
    free(index.at);
    free(frame.at);
    free(chunk.at);
    return ok;
}

static void cut_packer(void *context, size_t index, unsigned worker)
{
    (void)worker;
    struct fp_writer *writer = context;
    writer->batches[index] = fp_packer_cut(writer->packers.at[index], writer->flushing);
}

bool fp_writer_flush(struct fp_writer *writer, enum fp_flush what, struct fp_error *err)
{
    struct fp_encoded_parts parts = {.effort = writer->effort};
    writer->flushing = what;
    size_t busy = 0;
    FP_EACH (packer, writer->packers)
        busy += fp_packer_has_open_blocks(*packer);
    if (busy > 1)
        fp_parallel(writer->packers.count, cut_packer, writer);
    for (size_t i = 0; i < writer->packers.count && busy <= 1; i++)
        cut_packer(writer, i, 0);
    for (size_t i = 0; i < writer->packers.count; i++)
        fp_parts_plan(&parts, writer->batches[i]);
    fp_parts_encode(&parts);
    bool ok = (!parts.parts.count && !writer->event_count) || write_chunk(writer, &parts, err);
    fp_parts_free(&parts);
    FP_EACH (packer, writer->packers)
        fp_packer_clear(*packer);
    fp_interner_free(&writer->events.strings);
    writer->events.bytes.count = writer->event_count = 0;
    return ok;
}

bool fp_writer_full(const struct fp_writer *writer)
{
    FP_EACH (packer, writer->packers)
        if (fp_packer_full(*packer))
            return true;
    return false;
}

static bool end_launch(struct fp_writer *writer, uint32_t launch, struct fp_error *err)
{
    if (writer->launches.at[launch].ended)
        return fp_fail(err, "the launch has already ended");
    writer->launches.at[launch].ended = true;
    FP_EACH (packer, writer->packers)
        fp_packer_end_launch(*packer, launch);
    return true;
}

bool fp_writer_event(struct fp_writer *writer, const struct fp_event *event, struct fp_error *err)
{
    const char *cause = fp_check_event(event, &writer->so_far);
    if (cause)
        return fp_fail(err, "%s", cause);
    if (event->type == FP_EVENT_SITE)
        FP_PUSH(writer->sites) = (struct known_site){event->site.op, fp_site_traits(&event->site)};
    if (event->type == FP_EVENT_LAUNCH)
        FP_PUSH(writer->launches) = (struct known_launch){.blocks = fp_volume(event->launch.grid),
                                                          .threads = (uint32_t)fp_volume(event->launch.block)};
    if (event->type == FP_EVENT_LAUNCH_END && !end_launch(writer, event->launch_end.launch, err))
        return false;
    fp_put_event(&writer->events, event);
    writer->event_count++;
    if (writer->events.over_limit)
        return fp_fail(err, "a name or a path is over the limit of 1 MiB");
    if (event->type == FP_EVENT_END)
        return fp_writer_flush(writer, FP_FLUSH_ALL, err);
    bool due = writer->event_count >= EVENTS_DUE || writer->events.bytes.count >= INDEX_BYTES_DUE;
    return !due || fp_writer_flush(writer, FP_FLUSH_SETTLED, err);
}

static bool check_threads(const struct known_launch *launch, const struct fp_record *record, struct fp_error *err)
{
    if (launch->ended)
        return fp_fail(err, "a record of a launch that has ended");
    if (record->block >= launch->blocks)
        return fp_fail(err, "block %" PRIu64 " is outside the grid of %" PRIu64 " blocks", record->block,
                       launch->blocks);
    if (!record->mask)
        return fp_fail(err, "the mask has no lane");
    unsigned last_thread = record->warp * 32U + 31 - (unsigned)__builtin_clz(record->mask);
    if (last_thread >= launch->threads)
        return fp_fail(err, "warp %u with mask 0x%" PRIx32 " is outside the block of %" PRIu32 " threads", record->warp,
                       record->mask, launch->threads);
    return true;
}

bool fp_writer_pack(struct fp_writer *writer, unsigned packer, const struct fp_record *record, uint64_t sequence,
                    struct fp_error *err)
{
    if (writer->so_far.ended)
        return fp_fail(err, "something follows the end of the trace");
    if (record->launch >= writer->launches.count || record->site >= writer->sites.count)
        return fp_fail(err, "a record names a launch or a site that is not defined");
    const struct known_launch *launch = &writer->launches.at[record->launch];
    const struct known_site *site = &writer->sites.at[record->site];
    if (!check_threads(launch, record, err))
        return false;
    const char *cause = site->traits & FP_ADDRESSED ? fp_check_space(site->traits, record->space) : NULL;
    if (!cause && site->traits & FP_RANGED)
        cause = fp_check_range(&record->values, record->mask);
    if (cause)
        return fp_fail(err, "%s", cause);
    fp_packer_add(writer->packers.at[packer], record, site->op, site->traits, launch->threads, sequence);
    return true;
}

bool fp_writer_try_access(struct fp_writer *writer, unsigned packer, const struct fp_strided_access *access)
{
    if (access->site >= writer->sites.count || access->space - FP_SPACE_GLOBAL > FP_SPACE_SHARED - FP_SPACE_GLOBAL ||
        writer->so_far.ended)
        return false;
    unsigned traits = writer->sites.at[access->site].traits;
    return (traits & (FP_ADDRESSED | FP_SEQUENCED | FP_RANGED | FP_SHARED_ONLY)) == FP_ADDRESSED &&
           fp_packer_try_access(writer->packers.at[packer], access);
}

bool fp_writer_record(struct fp_writer *writer, const struct fp_record *record, struct fp_error *err)
{
    if (!fp_writer_pack(writer, 0, record, writer->next_sequence, err))
        return false;
    /* Only turns keep their numbers, and small steps between those pack best. */
    const struct known_site *site = &writer->sites.at[record->site];
    writer->next_sequence += fp_is_turn(site->traits, record->values.value2.present);
    return !fp_packer_full(writer->packers.at[0]) || fp_writer_flush(writer, FP_FLUSH_SETTLED, err);
}
