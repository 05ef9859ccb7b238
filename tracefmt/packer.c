#include "tracefmt/packer.h"

#include "lib/support/assert.h"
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
    SITE_BITS = 24, /* a held record has its warp above them */
    SHAPE_BITS = 8,
    HAS_EXTRAS = FP_SHAPE_LISTED | FP_SHAPE_TURN | FP_SHAPE_VALUES,
    /* What a step can take in a pattern, apart from its extras. */
    MAX_STEP_BYTES = 32,
    RECENT_BLOCKS = 1024,
};

/* Small, as a GPU keeps megabytes of them open at once. */
struct held_record {
    uint64_t address;
    uint32_t site, mask;
    int32_t stride;
    uint32_t place; /* its shape, and above that where its extras start in its block's */
};

/* The extras of a record are this, then its list of addresses, a turn's sequence number, and its values. */
struct extra_sizes {
    uint16_t list, values;
};

struct open_block {
    uint64_t block;
    uint32_t launch; /* FP_NO_LAUNCH while it is spare */
    uint32_t threads, exited, list_bytes;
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
    /* An open block is found by the low bits of its index, or else in the map. Either may name one that has since been
     * reused. */
    uint32_t recent[RECENT_BLOCKS];
    struct fp_map block_numbers;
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

static unsigned warp_of(const struct held_record *record)
{
    return record->site >> SITE_BITS;
}

/* Neighbours mostly have one warp, or each another, so runs are counted and moved as a whole. */
static const uint32_t *sort_by_warp(struct fp_packer *packer, const struct open_block *block)
{
    const struct held_record *records = block->records.at;
    uint32_t starts[FP_MAX_WARPS + 1] = {0}, count = (uint32_t)block->records.count;
    for (uint32_t i = 0, first; i < count;) {
        unsigned warp = warp_of(&records[first = i]);
        while (++i < count && warp_of(&records[i]) == warp)
            continue;
        starts[warp + 1] += i - first;
    }
    for (unsigned warp = 1; warp < FP_MAX_WARPS; warp++)
        starts[warp] += starts[warp - 1];
    FP_RESERVE(packer->by_warp, count);
    uint32_t *order = packer->by_warp.at;
    for (uint32_t i = 0; i < count;) {
        unsigned warp = warp_of(&records[i]);
        uint32_t next = starts[warp];
        do
            order[next++] = i;
        while (++i < count && warp_of(&records[i]) == warp);
        starts[warp] = next;
    }
    return order;
}

/* Returns its number. */
static uint32_t define_column(struct fp_packer *packer, uint32_t site, uint8_t shape, uint64_t address)
{
    while (packer->column_of_site.count <= site)
        FP_PUSH(packer->column_of_site) = 0;
    struct column *column = &FP_PUSH(packer->columns);
    *column = (struct column){.site = site, .next_of_site = packer->column_of_site.at[site], .shape = shape};
    if ((shape & FP_SHAPE_SPACE) == FP_SPACE_GLOBAL)
        column->last_address = FP_PUSH(packer->batch.bases) = address;
    return packer->column_of_site.at[site] = (uint32_t)packer->columns.count;
}

static uint8_t *write_lanes(uint8_t *to, unsigned warp, uint32_t mask, uint32_t previous_mask)
{
    if (mask == UINT32_MAX)
        return fp_write_fixed(to, warp | FP_MASK_ALL_LANES << FP_WARP_BITS, 1);
    if (mask == previous_mask)
        return fp_write_fixed(to, warp | FP_MASK_REPEATED << FP_WARP_BITS, 1);
    if (fp_lane_count(mask) == 1)
        return fp_write_fixed(to, warp | FP_MASK_ONE_LANE << FP_WARP_BITS | (unsigned)__builtin_ctz(mask) << 8, 2);
    return fp_write_fixed(to, warp | FP_MASK_EXPLICIT << FP_WARP_BITS | (uint64_t)mask << 8, 5);
}

/* The turns of the segment being encoded. */
struct turns {
    fp_bytes *out;
    struct fp_packed_segment *segment;
    uint64_t previous;
    uint32_t count;
};

static void put_turn(struct turns *turns, const uint8_t *extra, size_t values_size)
{
    uint64_t sequence;
    memcpy(&sequence, extra, sizeof sequence);
    uint8_t *to = fp_room(turns->out, FP_MAX_VARINT_BYTES + values_size);
    /* The first is written with the part, which knows what came before it. */
    to = turns->count++ ? fp_write_varint(to, fp_zigzag(sequence - turns->previous))
                        : fp_write_fixed(to, sequence, sizeof sequence);
    fp_written(turns->out, fp_write_bytes(to, extra + sizeof sequence, values_size));
    turns->previous = sequence;
    turns->segment->first_turn = FP_MIN(turns->segment->first_turn, sequence);
    turns->segment->last_turn = FP_MAX(turns->segment->last_turn, sequence);
}

static uint8_t *write_extras(uint8_t *to, const uint8_t *extra, unsigned shape, struct turns *turns)
{
    struct extra_sizes sizes;
    memcpy(&sizes, extra, sizeof sizes);
    extra += sizeof sizes;
    to = fp_write_bytes(to, extra, sizes.list);
    if (!(shape & FP_SHAPE_TURN))
        return fp_write_bytes(to, extra + sizes.list, sizes.values);
    put_turn(turns, extra + sizes.list, sizes.values);
    return to;
}

/* Encodes the block's records into packer->pattern, and their bases and turns into the batch. */
static void encode_steps(struct fp_packer *packer, const struct open_block *block, struct turns *turns)
{
    const uint32_t *order = sort_by_warp(packer, block), *end = order + block->records.count;
    const struct held_record *records = block->records.at;
    uint32_t previous_mask = 0;
    packer->pattern.count = 0;
    uint8_t *to = fp_room(&packer->pattern, (block->records.count + 1) * MAX_STEP_BYTES + block->extras.count);
    for (to = fp_write_varint(to, block->records.count); order < end; order++) {
        const struct held_record record = records[*order];
        uint32_t site = record.site & ((1U << SITE_BITS) - 1);
        uint8_t shape = (uint8_t)record.place;
        uint32_t number = site < packer->column_of_site.count ? packer->column_of_site.at[site] : 0;
        while (number && packer->columns.at[number - 1].shape != shape)
            number = packer->columns.at[number - 1].next_of_site;
        to = fp_write_varint(to, number);
        if (!number) {
            to = fp_write_fixed(fp_write_varint(to, site), shape, 1);
            number = define_column(packer, site, shape, record.address);
        }
        to = write_lanes(to, warp_of(&record), record.mask, previous_mask);
        previous_mask = record.mask;
        if (shape & FP_SHAPE_SPACE) {
            uint64_t *last_address = &packer->columns.at[number - 1].last_address,
                     step = record.address - *last_address;
            *last_address = record.address;
            to = fp_write_varint(to, fp_zigzag(step));
            if (!(shape & FP_SHAPE_LISTED))
                to = fp_write_varint(to, fp_zigzag((uint64_t)(int64_t)record.stride));
        }
        if (shape & HAS_EXTRAS)
            to = write_extras(to, block->extras.at + (record.place >> SHAPE_BITS), shape, turns);
    }
    fp_written(&packer->pattern, to);
    FP_ASSERT(packer->pattern.count <= packer->pattern.capacity);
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
    struct turns turns = {.out = &batch->turns, .segment = &segment};
    encode_steps(packer, block, &turns);
    uint32_t slots = (uint32_t)(batch->bases.count - segment.bases);
    FP_EACH (column, packer->columns)
        packer->column_of_site.at[column->site] = 0;
    packer->columns.count = 0;

    segment.turns_size = (uint32_t)(batch->turns.count - segment.turns);
    segment.pattern = fp_intern(&batch->encoded, packer->pattern.at, packer->pattern.count);
    if (segment.pattern == batch->patterns.count) {
        FP_PUSH(batch->patterns) =
            (struct fp_packed_pattern){(uint32_t)block->records.count, slots, turns.count, block->list_bytes};
        /* Lists seldom recur, so they gain nothing from a long chunk, and a short one stays in the cache. */
        packer->batch_bytes += packer->pattern.count + 3ULL * block->list_bytes;
    }
    FP_PUSH(batch->segments) = segment;
    packer->batch_bytes += segment.turns_size + slots;
    packer->batch_records += block->records.count;
    packer->open_bytes -= block->records.count * sizeof(struct held_record) + block->extras.count;
    block->records.count = block->extras.count = block->list_bytes = 0;
    block->has_turn = false;
}

static void end_block(struct fp_packer *packer, struct open_block *block)
{
    end_segment(packer, block, false);
    packer->open_in_launch.at[block->launch]--;
    block->launch = FP_NO_LAUNCH;
    FP_PUSH(packer->spare_blocks) = (uint32_t)(block - packer->blocks.at);
}

static struct open_block *open_block(struct fp_packer *packer, uint32_t launch, uint64_t index, uint32_t threads)
{
    struct open_block *block;
    if (packer->spare_blocks.count) {
        block = &packer->blocks.at[packer->spare_blocks.at[--packer->spare_blocks.count]];
        *block = (struct open_block){.records = block->records, .extras = block->extras};
    } else {
        block = &FP_PUSH(packer->blocks);
        *block = (struct open_block){0};
    }
    block->launch = launch;
    block->block = index;
    block->threads = threads;
    while (packer->open_in_launch.count <= launch)
        FP_PUSH(packer->open_in_launch) = 0;
    packer->open_in_launch.at[launch]++;
    return block;
}

/* NULL unless the number is that of this block. */
static struct open_block *numbered(const struct fp_packer *packer, uint32_t number, uint32_t launch, uint64_t index)
{
    struct open_block *block = number ? &packer->blocks.at[number - 1] : NULL;
    return block && block->launch == launch && block->block == index ? block : NULL;
}

static __attribute__((noinline)) struct open_block *make_recent(struct fp_packer *packer, uint32_t launch,
                                                                uint64_t index, uint32_t threads)
{
    uint32_t *recent = &packer->recent[index % RECENT_BLOCKS];
    const struct open_block *displaced = *recent ? &packer->blocks.at[*recent - 1] : NULL;
    if (displaced && displaced->launch != FP_NO_LAUNCH && displaced->block % RECENT_BLOCKS == index % RECENT_BLOCKS)
        *fp_map_slot(&packer->block_numbers, displaced->block, displaced->launch) = *recent;
    struct open_block *block = numbered(packer, fp_map_get(&packer->block_numbers, index, launch), launch, index);
    block = block ? block : open_block(packer, launch, index, threads);
    *recent = (uint32_t)(block - packer->blocks.at) + 1;
    return block;
}

static struct open_block *find_block(struct fp_packer *packer, uint32_t launch, uint64_t index, uint32_t threads)
{
    struct open_block *block = numbered(packer, packer->recent[index % RECENT_BLOCKS], launch, index);
    return block ? block : make_recent(packer, launch, index, threads);
}

/* The block has room for it. */
static inline struct held_record *hold(struct fp_packer *packer, struct open_block *block, unsigned warp,
                                       struct held_record record)
{
    struct held_record *held = &block->records.at[block->records.count++];
    __builtin_prefetch(held + 4, 1);
    record.site |= warp << SITE_BITS;
    record.stride = record.mask & (record.mask - 1) ? record.stride : 0;
    *held = record;
    packer->open_bytes += sizeof *held;
    return held;
}

bool fp_packer_try_access(struct fp_packer *packer, const struct fp_strided_access *access)
{
    uint32_t mask = access->mask, warp = access->warp;
    struct open_block *block =
        numbered(packer, packer->recent[access->block % RECENT_BLOCKS], access->launch, access->block);
    if (!block || !mask || warp * 32 + 31 - (unsigned)__builtin_clz(mask) >= block->threads ||
        block->waiting[warp] & mask || block->records.count >= FP_MIN(block->records.capacity, FP_MAX_PATTERN_STEPS))
        return false;
    hold(packer, block, warp,
         (struct held_record){access->address, access->site, mask, access->stride,
                              access->space | access->agree << FP_SHAPE_AGREE_SHIFT});
    return true;
}

static __attribute__((noinline)) void hold_extras(struct fp_packer *packer, struct open_block *block,
                                                  struct held_record *held, const struct fp_record *record,
                                                  unsigned shape, uint64_t sequence)
{
    fp_bytes *extras = &block->extras;
    const struct fp_values *values = &record->values;
    struct extra_sizes sizes = {0};
    uint8_t *start = fp_room(extras, sizeof sizes + FP_MAX_LIST_BYTES + sizeof sequence + FP_MAX_VALUES_BYTES);
    uint8_t *to = start + sizeof sizes;
    if (shape & FP_SHAPE_LISTED && fp_find_stride(&record->address, record->mask, &held->address, &held->stride)) {
        shape &= ~(unsigned)FP_SHAPE_LISTED;
    } else if (shape & FP_SHAPE_LISTED) {
        to = fp_write_list(to, &record->address, record->mask, &held->address);
        sizes.list = (uint16_t)(to - start - sizeof sizes);
        block->list_bytes += sizes.list;
    }
    if (shape & FP_SHAPE_TURN) {
        block->has_turn = true;
        to = fp_write_fixed(to, sequence, sizeof sequence);
    }
    if (shape & FP_SHAPE_VALUES) {
        shape |= values->result.present ? FP_SHAPE_RESULT : 0;
        sizes.values = (uint16_t)(fp_write_values(to, values, record->mask) - to);
    }
    FP_ASSERT(extras->count < 1U << (32 - SHAPE_BITS));
    held->place = shape | (uint32_t)extras->count << SHAPE_BITS;
    if (shape & HAS_EXTRAS) {
        memcpy(start, &sizes, sizeof sizes);
        fp_written(extras, to + sizes.values);
        packer->open_bytes += (size_t)(to + sizes.values - start);
    }
}

void fp_packer_add(struct fp_packer *packer, const struct fp_record *record, enum fp_op op, unsigned traits,
                   unsigned threads, uint64_t sequence)
{
    struct open_block *block = find_block(packer, record->launch, record->block, threads);
    const struct fp_values *values = &record->values;
    uint32_t mask = record->mask;
    if (block->waiting[record->warp] & mask) {
        end_segment(packer, block, true);
        memset(block->waiting, 0, sizeof block->waiting);
    } else if (block->records.count == FP_MAX_PATTERN_STEPS || block->extras.count > MAX_SEGMENT_BYTES) {
        end_segment(packer, block, false);
    }
    unsigned shape = (fp_is_turn(traits, values->value2.present) ? FP_SHAPE_TURN : 0) |
                     (values->value.present || values->value2.present || values->result.present ? FP_SHAPE_VALUES : 0);
    if (traits & FP_ADDRESSED)
        shape |= record->space | record->agree << FP_SHAPE_AGREE_SHIFT | (record->address.list ? FP_SHAPE_LISTED : 0);
    FP_RESERVE(block->records, block->records.count + 1);
    struct held_record *held =
        hold(packer, block, record->warp,
             (struct held_record){record->address.base, record->site, mask, record->address.stride, shape});
    if (shape & HAS_EXTRAS)
        hold_extras(packer, block, held, record, shape, sequence);
    if (op == FP_OP_BARRIER && !values->value2.present)
        block->waiting[record->warp] |= mask;
    if (op == FP_OP_EXIT && (block->exited += fp_lane_count(mask)) >= threads)
        end_block(packer, block);
}

void fp_packer_end_launch(struct fp_packer *packer, uint32_t launch)
{
    for (size_t i = 0; launch < packer->open_in_launch.count && packer->open_in_launch.at[launch]; i++)
        if (packer->blocks.at[i].launch == launch)
            end_block(packer, &packer->blocks.at[i]);
}

bool fp_packer_has_open_blocks(const struct fp_packer *packer)
{
    return packer->open_bytes;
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
    fp_map_clear(&packer->block_numbers);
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
