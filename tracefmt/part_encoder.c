#include "tracefmt/part_encoder.h"

#include "lib/support/parallel.h"
#include "tracefmt/frame.h"
#include "tracefmt/layout.h"

/* Parts are what threads decode side by side, but each repeats the patterns that it uses. */
enum { PART_BYTES = 192 << 10, SEGMENT_COST = 8 };
/* A part ends within a block only past this, since a reader of some blocks must decode all the parts that they are in.
 */
enum { MOST_PART_BYTES = 2 * PART_BYTES };

static const struct fp_keyed *by_launch_and_block(const struct fp_batch *batch, struct fp_arena *arena)
{
    size_t count = batch->segments.count;
    struct fp_keyed *order = fp_arena_take(arena, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct fp_keyed){batch->segments.at[i].block, i};
    fp_sort_keyed(order, count);
    for (size_t i = 0; i < count; i++)
        order[i].key = batch->segments.at[order[i].value].launch;
    fp_sort_keyed(order, count);
    return order;
}

void fp_parts_plan(struct fp_encoded_parts *parts, const struct fp_batch *batch)
{
    const struct fp_keyed *order = by_launch_and_block(batch, &parts->orders);
    size_t *last_part_of = FP_NEW(last_part_of, batch->patterns.count), bytes = 0;
    struct fp_encoded_part *part = NULL;
    for (size_t i = 0; i < batch->segments.count; i++) {
        const struct fp_packed_segment *segment = &batch->segments.at[order[i].value];
        const struct fp_packed_pattern *pattern = &batch->patterns.at[segment->pattern];
        if (!part || part->launch != segment->launch ||
            bytes >= (segment->block == part->last_block ? MOST_PART_BYTES : PART_BYTES) ||
            part->records + pattern->steps > FP_MAX_PART_RECORDS) {
            part = &FP_PUSH(parts->parts);
            *part = (struct fp_encoded_part){.launch = segment->launch,
                                             .first_turn = UINT64_MAX,
                                             .first_block = segment->block,
                                             .batch = batch,
                                             .segments = &order[i]};
            bytes = 0;
        }
        size_t pattern_size = batch->encoded.items.at[segment->pattern].size;
        /* A large pattern that recurs is worth a longer part. */
        if (last_part_of[segment->pattern] != parts->parts.count)
            bytes += last_part_of[segment->pattern] ? pattern_size / 8 : pattern_size;
        last_part_of[segment->pattern] = parts->parts.count;
        bytes += SEGMENT_COST + segment->turns_size + 2 * (size_t)pattern->slots;
        part->segment_count++;
        part->last_block = segment->block;
        part->records += pattern->steps;
        part->first_turn = FP_MIN(part->first_turn, segment->first_turn);
        part->last_turn = FP_MAX(part->last_turn, segment->last_turn);
    }
    free(last_part_of);
}

/* A pattern in the order of its first use in the part. */
struct used_pattern {
    uint32_t in_batch;
    const uint64_t *last_bases;
};

struct encoder {
    struct fp_map numbers; /* of the batch's patterns in `used`, from 1 */
    FP_VEC(struct used_pattern) used;
    fp_bytes segments, raw;
    uint64_t last_block, last_base, last_turn;
};

static void put_segment(struct encoder *encoder, const struct fp_batch *batch, const struct fp_packed_segment *segment)
{
    fp_bytes *out = &encoder->segments;
    uint32_t *number = fp_map_slot(&encoder->numbers, segment->pattern, 0);
    fp_put_varint(out, fp_zigzag(segment->block - encoder->last_block));
    fp_put_varint(out, (uint64_t)*number << 1 | segment->ends_phase);
    encoder->last_block = segment->block;
    if (!*number) {
        FP_PUSH(encoder->used) = (struct used_pattern){segment->pattern, NULL};
        *number = (uint32_t)encoder->used.count;
    }
    struct used_pattern *used = &encoder->used.at[*number - 1];
    const struct fp_packed_pattern *pattern = &batch->patterns.at[segment->pattern];
    for (uint32_t slot = 0; slot < pattern->slots; slot++) {
        uint64_t base = batch->bases.at[segment->bases + slot];
        fp_put_varint(out, fp_zigzag(base - (used->last_bases ? used->last_bases[slot] : encoder->last_base)));
        encoder->last_base = base;
    }
    if (pattern->slots)
        used->last_bases = &batch->bases.at[segment->bases];
    if (pattern->turns) {
        uint64_t first;
        const uint8_t *turns = batch->turns.at + segment->turns;
        memcpy(&first, turns, sizeof first);
        fp_put_varint(out, fp_zigzag(first - encoder->last_turn));
        fp_put_bytes(out, turns + sizeof first, segment->turns_size - sizeof first);
        encoder->last_turn = first;
    }
}

static void encode_part(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct fp_encoded_parts *parts = context;
    struct fp_encoded_part *part = &parts->parts.at[index];
    const struct fp_batch *batch = part->batch;
    struct encoder encoder = {0};
    for (size_t i = 0; i < part->segment_count; i++)
        put_segment(&encoder, batch, &batch->segments.at[part->segments[i].value]);
    fp_put_varint(&encoder.raw, encoder.used.count);
    size_t list_bytes = 0;
    FP_EACH (used, encoder.used) {
        list_bytes += batch->patterns.at[used->in_batch].list_bytes;
        const struct fp_interned *pattern = &batch->encoded.items.at[used->in_batch];
        fp_put_bytes(&encoder.raw, pattern->bytes, pattern->size);
    }
    fp_put_bytes(&encoder.raw, encoder.segments.at, encoder.segments.count);
    part->raw_size = (uint32_t)encoder.raw.count;
    fp_frame_compress(&encoder.raw, &part->frame,
                      FP_MAX(parts->effort, 2 * list_bytes > encoder.raw.count ? FP_EFFORT_QUICK : FP_EFFORT_USUAL));
    fp_map_free(&encoder.numbers);
    free(encoder.used.at);
    free(encoder.segments.at);
    free(encoder.raw.at);
}

void fp_parts_encode(struct fp_encoded_parts *parts)
{
    fp_parallel(parts->parts.count, encode_part, parts);
}

void fp_parts_free(struct fp_encoded_parts *parts)
{
    FP_EACH (part, parts->parts)
        free(part->frame.at);
    free(parts->parts.at);
    fp_arena_free(&parts->orders);
}
