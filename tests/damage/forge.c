#include "tests/damage/forge.h"

#include "tracefmt/frame.h"
#include "tracefmt/layout.h"

void forge_event(struct forged_chunk *chunk, struct fp_event event)
{
    fp_put_event(&chunk->events, &event);
    chunk->event_count++;
}

void forge_file_header(fp_bytes *file, uint32_t version)
{
    struct fp_file_header header = {.version = version};
    memcpy(header.magic, fp_magic, sizeof header.magic);
    header.check = FP_HEADER_CHECK(header);
    fp_put_bytes(file, &header, sizeof header);
}

static void add_part(const struct forged_part *part, fp_bytes *index, fp_bytes *frames)
{
    fp_bytes frame = {0};
    fp_frame_compress(&part->raw, &frame, FP_EFFORT_USUAL);
    uint64_t numbers[] = {part->launch,
                          frame.count,
                          part->claimed_size ? part->claimed_size : part->raw.count,
                          part->segments,
                          part->records,
                          part->first_turn,
                          part->turn_span,
                          0,
                          UINT64_MAX};
    for (unsigned copy = 0; copy <= part->repeats; copy++) {
        for (size_t i = 0; i < FP_COUNT(numbers); i++)
            fp_put_varint(index, numbers[i]);
        fp_put_fixed(index, fp_hash(frame.at, frame.count), sizeof(uint64_t));
        fp_put_bytes(frames, frame.at, frame.count);
    }
    free(frame.at);
}

void forge_chunk(fp_bytes *file, uint32_t number, struct forged_chunk *chunk)
{
    fp_bytes index = {0}, packed = {0}, frames = {0};
    uint64_t parts = 0;
    FP_EACH (part, chunk->parts)
        parts += 1 + part->repeats;
    fp_put_varint(&index, chunk->event_count);
    fp_put_bytes(&index, chunk->events.bytes.at, chunk->events.bytes.count);
    fp_put_varint(&index, parts);
    FP_EACH (part, chunk->parts) {
        add_part(part, &index, &frames);
        free(part->raw.at);
    }
    fp_frame_compress(&index, &packed, FP_EFFORT_USUAL);
    struct fp_chunk_header header = {
        frames.count, fp_hash(packed.at, packed.count), (uint32_t)packed.count, (uint32_t)index.count, number, 0};
    header.check = FP_HEADER_CHECK(header);
    fp_put_bytes(file, &header, sizeof header);
    fp_put_bytes(file, packed.at, packed.count);
    fp_put_bytes(file, frames.at, frames.count);

    free(index.at);
    free(packed.at);
    free(frames.at);
    free(chunk->parts.at);
    free(chunk->events.bytes.at);
    fp_interner_free(&chunk->events.strings);
    *chunk = (struct forged_chunk){0};
}
