#include "tracefmt/packer.h"

#include "tracefmt/layout.h"
#include "tracefmt/operand_codec.h"
#include "tracefmt/rules.h"

enum {
    MAX_SEGMENT_BYTES = 2 << 20,
    /* A chunk is due at whichever comes first. Each chunk repeats the patterns, so few chunks pack best. */
    BATCH_RECORDS = 4 << 20,
    BATCH_BYTES = 8 << 20,
    /* What open segments may hold before they are cut wherever they stand. */
    OPEN_BYTES = 96 << 20,
};

struct held_record {
    uint64_t address;
    int32_t stride;
    uint32_t site, mask;
    uint32_t extra; /* in its block's `extras`: the list of addresses, a turn's sequence number, the values */
    uint16_t list_size, values_size;
    uint8_t warp, shape;
};

struct open_block {
    uint64_t block;
    uint32_t launch; /* FP_NO_LAUNCH while it is spare */
    uint32_t exited;
    bool has_turn;
    FP_VEC(struct held_record) records;
    fp_bytes extras;
    uint32_t waiting[FP_MAX_WARPS]; /* lanes at a barrier of the whole block */
};

/* The steps of a pattern that have one site and one shape. */
struct column {
    uint64_t last_address;
    uint32_t site, next_of_site;
    uint8_t shape;
};

struct fp_packer {
    struct fp_batch batch;
    size_t batch_records, batch_bytes, open_bytes;
    FP_VEC(struct open_block) blocks;
    FP_VEC(uint32_t) spare_blocks;
    struct fp_map block_numbers; /* may name a block that has since been reused */
    FP_VEC(uint32_t) open_in_launch;
    /* For the segment being encoded. Column numbers count from 1 here. */
    FP_VEC(uint32_t) by_warp;
    FP_VEC(struct column) columns;
    FP_VEC(uint32_t) column_of_site;
    fp_bytes pattern;
};

struct fp_packer *fp_packer_new(void)
{
    return fp_alloc(1, sizeof(struct fp_packer));
}

void fp_packer_free(struct fp_packer *packer)
{
    FP_EACH (block, packer->blocks) {
        free(block->records.at);
        free(block->extras.at);
    }
    fp_interner_free(&packer->batch.encoded);
    fp_map_free(&packer->block_numbers);
    free(packer->batch.segments.at);
    free(packer->batch.patterns.at);
    free(packer->batch.bases.at);
    free(packer->batch.turns.at);
    free(packer->blocks.at);
    free(packer->spare_blocks.at);
    free(packer->open_in_launch.at);
    free(packer->by_warp.at);
    free(packer->columns.at);
    free(packer->column_of_site.at);
    free(packer->pattern.at);
    free(packer);
}

static void sort_by_warp(struct fp_packer *packer, const struct open_block *block)
{
    uint32_t starts[FP_MAX_WARPS + 1] = {0};
    FP_EACH (record, block->records)
        starts[record->warp + 1]++;
    for (unsigned warp = 1; warp < FP_MAX_WARPS; warp++)
        starts[warp] += starts[warp - 1];
    FP_RESERVE(packer->by_warp, block->records.count);
    for (uint32_t i = 0; i < block->records.count; i++)
        packer->by_warp.at[starts[block->records.at[i].warp]++] = i;
}

/* Writes the record's column, and defines it at its first use. */
static struct column *put_column(struct fp_packer *packer, const struct held_record *record)
{
    while (packer->column_of_site.count <= record->site)
        FP_PUSH(packer->column_of_site) = 0;
    uint32_t *newest = &packer->column_of_site.at[record->site];
    for (uint32_t number = *newest; number; number = packer->columns.at[number - 1].next_of_site)
        if (packer->columns.at[number - 1].shape == record->shape) {
            fp_put_varint(&packer->pattern, number);
            return &packer->columns.at[number - 1];
        }
    fp_put_varint(&packer->pattern, 0);
    fp_put_varint(&packer->pattern, record->site);
    fp_put_fixed(&packer->pattern, record->shape, 1);
    struct column *column = &FP_PUSH(packer->columns);
    *column = (struct column){.site = record->site, .next_of_site = *newest, .shape = record->shape};
    *newest = (uint32_t)packer->columns.count;
    if ((record->shape & FP_SHAPE_SPACE) == FP_SPACE_GLOBAL)
        column->last_address = FP_PUSH(packer->batch.bases) = record->address;
    return column;
}

static void put_lanes(fp_bytes *out, const struct held_record *record, uint32_t previous_mask)
{
    uint32_t mask = record->mask;
    if (mask == UINT32_MAX)
        fp_put_fixed(out, record->warp | FP_MASK_ALL_LANES << FP_WARP_BITS, 1);
    else if (mask == previous_mask)
        fp_put_fixed(out, record->warp | FP_MASK_REPEATED << FP_WARP_BITS, 1);
    else if (fp_lane_count(mask) == 1)
        fp_put_fixed(out, record->warp | FP_MASK_ONE_LANE << FP_WARP_BITS | (unsigned)__builtin_ctz(mask) << 8, 2);
    else
        fp_put_fixed(out, record->warp | FP_MASK_EXPLICIT << FP_WARP_BITS | (uint64_t)mask << 8, 5);
}

/* Encodes the block's records into packer->pattern, and their bases and turns into the batch. Returns the turns. */
static uint32_t encode_steps(struct fp_packer *packer, const struct open_block *block,
                             struct fp_packed_segment *segment)
{
    fp_bytes *out = &packer->pattern, *turns = &packer->batch.turns;
    uint32_t previous_mask = 0, turn_count = 0;
    uint64_t previous_turn = 0;
    for (size_t i = 0; i < block->records.count; i++) {
        const struct held_record *record = &block->records.at[packer->by_warp.at[i]];
        const uint8_t *extra = block->extras.at + record->extra;
        struct column *column = put_column(packer, record);
        put_lanes(out, record, previous_mask);
        previous_mask = record->mask;
        if (record->shape & FP_SHAPE_SPACE) {
            fp_put_varint(out, fp_zigzag(record->address - column->last_address));
            column->last_address = record->address;
            if (record->shape & FP_SHAPE_LISTED)
                fp_put_bytes(out, extra, record->list_size);
            else
                fp_put_varint(out, fp_zigzag((uint64_t)(int64_t)record->stride));
            extra += record->list_size;
        }
        if (record->shape & FP_SHAPE_TURN) {
            uint64_t sequence;
            memcpy(&sequence, extra, sizeof sequence);
            extra += sizeof sequence;
            /* The first is written with the part, which knows what came before it. */
            if (turn_count++)
                fp_put_varint(turns, fp_zigzag(sequence - previous_turn));
            else
                fp_put_fixed(turns, sequence, sizeof sequence);
            previous_turn = sequence;
            segment->first_turn = FP_MIN(segment->first_turn, sequence);
            segment->last_turn = FP_MAX(segment->last_turn, sequence);
        }
        if (record->shape & FP_SHAPE_VALUES)
            fp_put_bytes(record->shape & FP_SHAPE_TURN ? turns : out, extra, record->values_size);
    }
    return turn_count;
}

static void end_segment(struct fp_packer *packer, struct open_block *block, bool ends_phase)
{
    if (!block->records.count && !ends_phase)
        return;
    struct fp_batch *batch = &packer->batch;
    struct fp_packed_segment segment = {.block = block->block,
                                        .launch = block->launch,
                                        .bases = batch->bases.count,
                                        .turns = batch->turns.count,
                                        .ends_phase = ends_phase,
                                        .first_turn = UINT64_MAX};
    sort_by_warp(packer, block);
    FP_RESERVE(block->extras, 1);
    packer->pattern.count = 0;
    fp_put_varint(&packer->pattern, block->records.count);
    uint32_t turns = encode_steps(packer, block, &segment), slots = (uint32_t)(batch->bases.count - segment.bases);
    FP_EACH (column, packer->columns)
        packer->column_of_site.at[column->site] = 0;
    packer->columns.count = 0;

    segment.turns_size = (uint32_t)(batch->turns.count - segment.turns);
    segment.pattern = fp_intern(&batch->encoded, packer->pattern.at, packer->pattern.count);
    if (segment.pattern == batch->patterns.count) {
        FP_PUSH(batch->patterns) = (struct fp_packed_pattern){(uint32_t)block->records.count, slots, turns};
        packer->batch_bytes += packer->pattern.count;
    }
    FP_PUSH(batch->segments) = segment;
    packer->batch_bytes += segment.turns_size + slots;
    packer->batch_records += block->records.count;
    packer->open_bytes -= block->records.count * sizeof(struct held_record) + block->extras.count;
    block->records.count = block->extras.count = 0;
    block->has_turn = false;
}

static void end_block(struct fp_packer *packer, struct open_block *block)
{
    end_segment(packer, block, false);
    packer->open_in_launch.at[block->launch]--;
    block->launch = FP_NO_LAUNCH;
    FP_PUSH(packer->spare_blocks) = (uint32_t)(block - packer->blocks.at);
}

static struct open_block *open_block(struct fp_packer *packer, uint32_t launch, uint64_t index)
{
    uint32_t *number = fp_map_slot(&packer->block_numbers, index, launch);
    struct open_block *block = *number ? &packer->blocks.at[*number - 1] : NULL;
    if (block && block->launch == launch && block->block == index)
        return block;
    if (packer->spare_blocks.count) {
        block = &packer->blocks.at[packer->spare_blocks.at[--packer->spare_blocks.count]];
        *block = (struct open_block){.records = block->records, .extras = block->extras};
    } else {
        block = &FP_PUSH(packer->blocks);
        *block = (struct open_block){0};
    }
    block->launch = launch;
    block->block = index;
    *number = (uint32_t)(block - packer->blocks.at) + 1;
    while (packer->open_in_launch.count <= launch)
        FP_PUSH(packer->open_in_launch) = 0;
    packer->open_in_launch.at[launch]++;
    return block;
}

static void hold(struct open_block *block, const struct fp_record *record, unsigned traits, uint64_t sequence)
{
    fp_bytes *extras = &block->extras;
    const struct fp_values *values = &record->values;
    struct held_record *held = &FP_PUSH(block->records);
    *held = (struct held_record){
        .site = record->site, .mask = record->mask, .warp = record->warp, .extra = (uint32_t)extras->count};
    if (traits & FP_ADDRESSED) {
        struct fp_operand address = fp_operand_simplify(&record->address, record->mask);
        held->shape = record->space | record->agree << FP_SHAPE_AGREE_SHIFT | (address.list ? FP_SHAPE_LISTED : 0);
        held->address = address.list ? fp_put_list(extras, &address, record->mask) : address.base;
        held->stride = address.stride;
        held->list_size = (uint16_t)(extras->count - held->extra);
    }
    if (fp_is_turn(traits, values->value2.present)) {
        held->shape |= FP_SHAPE_TURN;
        block->has_turn = true;
        fp_put_fixed(extras, sequence, sizeof sequence);
    }
    if (values->value.present || values->value2.present || values->result.present) {
        size_t before = extras->count;
        fp_put_values(extras, values, record->mask);
        held->shape |= FP_SHAPE_VALUES | (values->result.present ? FP_SHAPE_RESULT : 0);
        held->values_size = (uint16_t)(extras->count - before);
    }
}

void fp_packer_add(struct fp_packer *packer, const struct fp_record *record, enum fp_op op, unsigned traits,
                   unsigned threads, uint64_t sequence)
{
    struct open_block *block = open_block(packer, record->launch, record->block);
    if (block->waiting[record->warp] & record->mask) {
        end_segment(packer, block, true);
        memset(block->waiting, 0, sizeof block->waiting);
    } else if (block->records.count == FP_MAX_PATTERN_STEPS || block->extras.count > MAX_SEGMENT_BYTES) {
        end_segment(packer, block, false);
    }
    size_t extras_before = block->extras.count;
    hold(block, record, traits, sequence);
    packer->open_bytes += sizeof(struct held_record) + block->extras.count - extras_before;
    if (op == FP_OP_BARRIER && !record->values.value2.present)
        block->waiting[record->warp] |= record->mask;
    if (op == FP_OP_EXIT && (block->exited += fp_lane_count(record->mask)) >= threads)
        end_block(packer, block);
}

void fp_packer_end_launch(struct fp_packer *packer, uint32_t launch)
{
    for (size_t i = 0; launch < packer->open_in_launch.count && packer->open_in_launch.at[launch]; i++)
        if (packer->blocks.at[i].launch == launch)
            end_block(packer, &packer->blocks.at[i]);
}

bool fp_packer_full(const struct fp_packer *packer)
{
    return packer->batch_records >= BATCH_RECORDS || packer->batch_bytes >= BATCH_BYTES ||
           packer->open_bytes >= OPEN_BYTES || packer->batch.segments.count >= FP_MAX_PART_SEGMENTS;
}

const struct fp_batch *fp_packer_cut(struct fp_packer *packer, enum fp_flush what)
{
    /* No other block can depend on a segment without turns, so leaving it out keeps the file a prefix of the run. */
    bool all = what == FP_FLUSH_ALL || packer->open_bytes >= OPEN_BYTES / 2;
    fp_map_free(&packer->block_numbers);
    for (uint32_t i = 0; i < packer->blocks.count; i++) {
        struct open_block *block = &packer->blocks.at[i];
        if (block->launch == FP_NO_LAUNCH)
            continue;
        *fp_map_slot(&packer->block_numbers, block->block, block->launch) = i + 1;
        if (all || block->has_turn)
            end_segment(packer, block, false);
    }
    return &packer->batch;
}

void fp_packer_clear(struct fp_packer *packer)
{
    struct fp_batch *batch = &packer->batch;
    fp_interner_free(&batch->encoded);
    batch->segments.count = batch->patterns.count = batch->bases.count = batch->turns.count = 0;
    packer->batch_records = packer->batch_bytes = 0;
}
