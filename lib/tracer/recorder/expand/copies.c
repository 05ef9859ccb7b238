/* Expands the records of asynchronous copies. */
#include "lib/tracer/recorder/expand/expansion.h"

enum { MAX_FILL_BYTES = 1 << 20 };

/* A site has one size, so a shorter read is made of pieces: one for each bit of its length. */
void fp_expand_partial(struct fp_expansion *expansion)
{
    struct fp_lanes lanes;
    for (unsigned piece = 0; piece <= expansion->site->companions; piece++) {
        uint64_t size = expansion->site->size >> piece;
        fp_lanes_start(&lanes, expansion, piece, expansion->record.space, 0);
        FP_EACH_LANE (lane, expansion->record.mask) {
            struct fp_lane_operands operands = fp_operands_of(expansion, lane);
            uint64_t bytes = FP_MIN(operands.b, expansion->site->size);
            if (bytes & size)
                fp_lanes_add(&lanes, lane, operands.a + (bytes & ~(2 * size - 1)), 0, 0);
        }
        fp_lanes_end(&lanes);
    }
}

void fp_expand_fill(struct fp_expansion *expansion)
{
    struct fp_lanes lanes;
    fp_lanes_start(&lanes, expansion, 0, expansion->record.space, 0);
    FP_EACH_LANE (lane, expansion->record.mask) {
        struct fp_lane_operands operands = fp_operands_of(expansion, lane);
        for (uint64_t done = 0; done < FP_MIN(operands.b, MAX_FILL_BYTES); done += expansion->site->size)
            fp_lanes_add(&lanes, lane, operands.a + done, 0, 0);
    }
    fp_lanes_end(&lanes);
}

/* A bit for the rank of each block that a multicast reaches. */
static uint32_t in_cluster(const struct fp_expansion *expansion, uint64_t blocks)
{
    return (uint32_t)blocks & ((1U << FP_MIN(fp_volume(expansion->launch->notice.launch.cluster), 16)) - 1);
}

/* In a pair of blocks, the one that has the instruction's own mbarrier gets the signal for both. */
static uint64_t mbarrier_for(const struct fp_expansion *expansion, uint64_t c, uint32_t rank)
{
    return fp_in_block(c, expansion->site->shape.paired ? (rank & ~1U) | (c >> FP_RANK_SHIFT & 1) : rank);
}

static void add_alike(struct fp_lanes *lanes, uint32_t mask, uint64_t address, uint64_t bytes, uint64_t mbarrier)
{
    FP_EACH_LANE (lane, mask)
        fp_lanes_add(lanes, lane, address, bytes, mbarrier);
}

/* Adds a range at one end of the copy that these lanes each make, for each block that it goes to. `c` is that operand.
 */
static void add_range(struct fp_lanes *lanes, uint32_t mask, bool writes, uint64_t address, uint64_t bytes, uint64_t c)
{
    const struct fp_expansion *expansion = lanes->expansion;
    if (!expansion->site->shape.multicast) {
        add_alike(lanes, mask, address, bytes, c);
        return;
    }
    uint32_t blocks = in_cluster(expansion, c >> 32);
    if (writes) {
        FP_EACH_LANE (rank, blocks)
            add_alike(lanes, mask, fp_in_block(address, rank), bytes, mbarrier_for(expansion, c, rank));
    } else if (blocks) {
        uint32_t own = fp_own_rank(expansion) % 32, rank = blocks >> own & 1 ? own : (uint32_t)__builtin_ctz(blocks);
        add_alike(lanes, mask, address, bytes, mbarrier_for(expansion, c, rank));
    }
}

static unsigned values_of(const struct fp_expansion *expansion)
{
    return 1U + expansion->record.values.value2.present;
}

void fp_expand_bulk(struct fp_expansion *expansion)
{
    struct fp_lanes lanes;
    fp_lanes_start(&lanes, expansion, 0, expansion->record.space, values_of(expansion));
    FP_EACH_LANE (lane, expansion->record.mask) {
        struct fp_lane_operands operands = fp_operands_of(expansion, lane);
        /* Without a state space the mbarrier's address is generic. It is in the destination's block. */
        if (!(expansion->site->modifiers & FP_MOD_SHARED) && lanes.values > 1)
            operands.c =
                (operands.c & ~(uint64_t)UINT32_MAX) | fp_in_block(operands.c, (uint32_t)operands.a >> FP_RANK_SHIFT);
        add_range(&lanes, 1U << lane, expansion->site->op == FP_OP_BULK_WRITE, operands.a, operands.b, operands.c);
    }
    fp_lanes_end(&lanes);
}

void fp_expand_arrival(struct fp_expansion *expansion)
{
    struct fp_lanes lanes;
    fp_lanes_start(&lanes, expansion, 0, expansion->record.space, 0);
    FP_EACH_LANE (lane, expansion->record.mask) {
        struct fp_lane_operands operands = fp_operands_of(expansion, lane);
        FP_EACH_LANE (rank, in_cluster(expansion, operands.b))
            fp_lanes_add(&lanes, lane, fp_in_block(operands.a, rank), 0, 0);
    }
    fp_lanes_end(&lanes);
}

/* That of the record's warp, which is added if there is none. */
static struct fp_begun_copy *begun_copy(const struct fp_expansion *expansion)
{
    const struct fp_record *record = &expansion->record;
    FP_EACH (copy, expansion->expander->begun)
        if (copy->block == record->block && copy->warp == record->warp && copy->launch == record->launch)
            return copy;
    struct fp_begun_copy *copy = NULL;
    FP_EACH (spare, expansion->expander->begun)
        copy = spare->lanes ? copy : spare;
    copy = copy ? copy : &FP_PUSH(expansion->expander->begun);
    *copy = (struct fp_begun_copy){.launch = record->launch, .block = (uint32_t)record->block, .warp = record->warp};
    return copy;
}

void fp_expand_operands(struct fp_expansion *expansion)
{
    struct fp_begun_copy *copy = begun_copy(expansion);
    unsigned first = expansion->site->shape.first;
    copy->lanes |= expansion->record.mask;
    FP_EACH_LANE (lane, expansion->record.mask) {
        struct fp_lane_operands operands = fp_operands_of(expansion, lane);
        memcpy(&copy->operands[lane][first], &operands, FP_MIN(FP_TENSOR_OPERANDS - first, 3) * sizeof(uint64_t));
    }
}

/* One end of a tensor copy. Ranges that follow one another are joined. */
struct tensor_end {
    struct fp_lanes lanes;
    uint32_t mask;
    bool writes;
    uint64_t c, address, bytes;
};

static void end_range(struct tensor_end *end)
{
    if (end->bytes)
        add_range(&end->lanes, end->mask, end->writes, end->address, end->bytes, end->c);
    end->bytes = 0;
}

static void extend(struct tensor_end *end, uint64_t address, uint64_t bytes)
{
    if (address != end->address + end->bytes)
        end_range(end);
    end->address = end->bytes ? end->address : address;
    end->bytes += bytes;
}

static void add_row(void *end, struct fp_tensor_row row)
{
    extend(end, row.address, row.bytes);
}

/* A swizzle moves a cell only within its line, so a line that the box fills needs no closer look. */
static void add_box(struct tensor_end *end, uint32_t start, const struct fp_tensor_box *box, enum fp_swizzle swizzle)
{
    uint32_t stop = start + box->rows * box->row_bytes;
    for (uint32_t at = start; at != stop;) {
        uint32_t whole = box->cell_bytes == FP_CELL_BYTES && at % FP_LINE_BYTES == 0 ? (stop - at) & -FP_LINE_BYTES : 0;
        if (whole)
            extend(end, at, whole);
        else
            extend(end, fp_swizzled(swizzle, at, 0) & -FP_CELL_BYTES, box->cell_bytes);
        at += whole ? whole : FP_CELL_BYTES;
    }
}

static void expand_tensor_copy(struct fp_expansion *expansion, uint32_t mask, const uint64_t *words)
{
    const struct fp_site_shape *shape = &expansion->site->shape;
    struct fp_tensor_map map;
    struct fp_tensor_box box;
    struct fp_tensor_copy copy = {.mode = shape->mode};
    if (!fp_objects_map(&expansion->expander->recording->objects, words, &map) ||
        !fp_tensor_box(&map, copy.mode, &box)) {
        expansion->expander->loss =
            "a tensor copy has a map that cannot be read, is interleaved, or has rows shorter than its swizzle";
        return;
    }
    words += FP_TENSOR_MAP_WORDS;
    for (unsigned i = 0; i < shape->dimensions; i++)
        copy.coordinates[i] = (int32_t)*words++;
    for (unsigned i = 0; copy.mode == FP_TENSOR_IM2COL && shape->loads && i + 2 < shape->dimensions; i++)
        copy.offsets[i] = (uint16_t)*words++;
    struct fp_lane_operands operands = fp_operands_of(expansion, (unsigned)__builtin_ctz(mask));
    for (unsigned writes = 0; writes < 2; writes++) {
        struct tensor_end end = {.mask = mask, .writes = writes, .c = operands.c};
        bool is_shared = writes == shape->loads;
        fp_lanes_start(&end.lanes, expansion, writes, is_shared ? FP_SPACE_SHARED : FP_SPACE_GLOBAL,
                       values_of(expansion));
        if (is_shared)
            add_box(&end, (uint32_t)operands.a, &box, map.swizzle);
        else
            fp_tensor_each_row(&map, &copy, add_row, &end);
        end_range(&end);
        fp_lanes_end(&end.lanes);
    }
}

/* Those of the lanes that make the same copy as the first of them. */
static uint32_t lanes_alike(const struct fp_expansion *expansion, const struct fp_begun_copy *copy, uint32_t lanes)
{
    unsigned first = (unsigned)__builtin_ctz(lanes);
    struct fp_lane_operands wanted = fp_operands_of(expansion, first);
    uint32_t alike = 0;
    FP_EACH_LANE (lane, lanes) {
        struct fp_lane_operands operands = fp_operands_of(expansion, lane);
        bool same = operands.a == wanted.a && operands.c == wanted.c &&
                    memcmp(copy->operands[lane], copy->operands[first], sizeof *copy->operands) == 0;
        alike |= (uint32_t)same << lane;
    }
    return alike;
}

/* Lanes that make the same copy share their records, by which the analysis knows them as lanes of one instruction. */
void fp_expand_tensor(struct fp_expansion *expansion)
{
    struct fp_begun_copy *copy = begun_copy(expansion);
    for (uint32_t left = expansion->record.mask, alike; left; left &= ~alike) {
        alike = lanes_alike(expansion, copy, left);
        expand_tensor_copy(expansion, alike, copy->operands[__builtin_ctz(left)]);
    }
    copy->lanes &= ~expansion->record.mask;
}
