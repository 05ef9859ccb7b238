/* Tensor copies. lib/ptx/tensor_map.h says which bytes they move, and run/async.h when they finish. */
#include "lib/emulator/engine/instructions/atomics.h"
#include "lib/emulator/engine/instructions/mbarrier.h"
#include "lib/emulator/engine/instructions/memory.h"
#include "lib/emulator/engine/run/async.h"
#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/memory.h"
#include "lib/emulator/engine/run/polls.h"
#include "lib/ptx/tensor_map.h"

enum {
    MAP_ALIGNMENT = 64,
    MOST_BLOCKS = 16,
    NAN_FILL = 0x7ff7, /* repeated, it is a NaN in every floating-point type */
};

/* A uop's refs. Its list has the coordinates, and then the offsets of im2col. */
enum { BOX_ADDRESS = 0, MAP_ADDRESS = 2, MBARRIER_ADDRESS = 4, BLOCKS = 6 };

struct copy_kind {
    enum fp_tensor_mode mode;
    enum fp_state_space shared_space;
    enum fp_rmw rmw;
    unsigned rank, coordinates;
    bool loads, multicasts;
    bool paired; /* the mbarrier may be that of the other block of a pair */
};

/* Where a box lies in one block. */
struct placement {
    char *shared; /* the start of the block's memory */
    uint64_t *mbarrier;
};

struct tensor_copy {
    const struct copy_kind *kind;
    struct fp_tensor_map map;
    struct fp_tensor_copy operands;
    struct fp_tensor_box box;
    uint32_t offset;       /* of the box in shared memory */
    uint32_t inside_bytes; /* of the box, that lie within the tensor */
    unsigned placement_count;
    struct placement placements[MOST_BLOCKS];
};

struct transfer {
    const struct tensor_copy *copy;
    char *shared;
    struct fp_reduction reduction;
};

static bool rounds_to_tf32(const struct fp_tensor_map *map)
{
    return map->type == FP_TENSOR_TF32 || map->type == FP_TENSOR_TF32_FTZ;
}

static void round_to_tf32(char *bytes, size_t size)
{
    for (uint32_t *word = (uint32_t *)bytes; size >= sizeof *word; word++, size -= sizeof *word)
        *word = fp_round_float(FP_TF32, fp_as_float(*word), FP_TO_NEAREST, FP_TO_INFINITY);
}

static inline void move_piece(const struct transfer *transfer, char *shared, char *global, size_t size)
{
    if (transfer->reduction.rmw)
        fp_reduce_bytes(&transfer->reduction, global, shared, size);
    else if (transfer->copy->kind->loads)
        memcpy(shared, global, size);
    else
        memcpy(global, shared, size);
    if (transfer->copy->kind->loads && rounds_to_tf32(&transfer->copy->map))
        round_to_tf32(shared, size);
}

/* A piece is what the swizzle keeps together. */
static void move_row(void *context, struct fp_tensor_row row)
{
    const struct transfer *transfer = context;
    const struct tensor_copy *copy = transfer->copy;
    enum fp_swizzle swizzle = copy->map.swizzle;
    uint32_t piece = swizzle == FP_SWIZZLE_128B_ATOM_32B_FLIP_8B ? FP_CELL_BYTES / 2 : FP_CELL_BYTES;
    uint32_t at = copy->offset + row.offset, cell_bytes = copy->box.cell_bytes;
    char *global = (char *)(uintptr_t)row.address;
    for (uint32_t size; row.bytes; row.bytes -= size, global += size) {
        size = FP_MIN(FP_MIN(piece - (at & (piece - 1)), cell_bytes - at % FP_CELL_BYTES), row.bytes);
        char *shared = transfer->shared + fp_swizzled(swizzle, at, 0);
        if (size == FP_CELL_BYTES)
            move_piece(transfer, shared, global, FP_CELL_BYTES);
        else
            move_piece(transfer, shared, global, size);
        at += size;
        at += at % FP_CELL_BYTES == cell_bytes ? FP_CELL_BYTES - cell_bytes : 0;
    }
}

static uint32_t box_bytes(const struct fp_tensor_box *box)
{
    return box->rows * box->row_bytes;
}

static uint32_t data_bytes(const struct fp_tensor_box *box)
{
    return box_bytes(box) / FP_CELL_BYTES * box->cell_bytes;
}

static void fill_box(const struct tensor_copy *copy, char *shared)
{
    uint16_t cell[FP_CELL_BYTES / sizeof(uint16_t)];
    for (size_t i = 0; i < FP_COUNT(cell); i++)
        cell[i] = copy->map.fills_nan ? NAN_FILL : 0;
    for (uint32_t at = copy->offset; at < copy->offset + box_bytes(&copy->box); at += FP_CELL_BYTES)
        memcpy(shared + (fp_swizzled(copy->map.swizzle, at, 0) & -(uint32_t)FP_CELL_BYTES), cell, copy->box.cell_bytes);
}

static struct fp_reduction reduction_of(const struct tensor_copy *copy)
{
    static const char *const names[FP_TENSOR_TYPES] = {
        [FP_TENSOR_U32] = "u32", [FP_TENSOR_S32] = "s32",   [FP_TENSOR_U64] = "u64",
        [FP_TENSOR_S64] = "s64", [FP_TENSOR_F16] = "f16",   [FP_TENSOR_F32] = "f32",
        [FP_TENSOR_F64] = "f64", [FP_TENSOR_BF16] = "bf16", [FP_TENSOR_F32_FTZ] = "f32"};
    const char *name = names[copy->map.type];
    if (!copy->kind->rmw || !name)
        return (struct fp_reduction){0};
    return (struct fp_reduction){copy->kind->rmw,
                                 fp_type_named(&(struct fp_token){.at = name, .size = (uint32_t)strlen(name)}),
                                 copy->map.type == FP_TENSOR_F32_FTZ};
}

static void finish_copy(struct fp_exec *exec, const void *data)
{
    const struct tensor_copy *copy = data;
    for (const struct placement *place = copy->placements; place < copy->placements + copy->placement_count; place++) {
        struct transfer transfer = {copy, place->shared, reduction_of(copy)};
        if (copy->kind->loads && copy->inside_bytes < data_bytes(&copy->box))
            fill_box(copy, place->shared);
        if (copy->kind->rmw)
            fp_lock_device(exec);
        fp_tensor_each_row(&copy->map, &copy->operands, move_row, &transfer);
        if (copy->kind->rmw)
            fp_unlock_device(exec);
        if (place->mbarrier)
            fp_advance_mbarrier(exec, place->mbarrier, 0, (int32_t)data_bytes(&copy->box));
    }
}

/* One lane's copy, while its addresses are checked. */
struct issue {
    struct fp_exec *exec;
    const struct fp_uop *uop;
    unsigned lane;
    bool failed;
    struct tensor_copy copy;
};

static void check_row(void *context, struct fp_tensor_row row)
{
    struct issue *issue = context;
    struct fp_access access = {FP_IN_GLOBAL, issue->copy.kind->loads ? FP_READING : FP_WRITING, row.bytes, 1};
    issue->failed = issue->failed || !fp_locate(issue->exec, issue->uop, issue->lane, access, row.address);
    issue->copy.inside_bytes += row.bytes;
}

static bool reject(const struct issue *issue, enum fp_grid_state state, const char *what)
{
    return fp_fault(issue->exec, issue->uop, issue->lane, state, "%s", what);
}

static bool read_map(struct issue *issue)
{
    struct tensor_copy *copy = &issue->copy;
    struct fp_access access = {FP_IN_GENERIC, FP_READING, FP_TENSOR_MAP_BYTES, MAP_ALIGNMENT};
    const void *bytes = fp_locate(issue->exec, issue->uop, issue->lane, access,
                                  fp_wide_at(issue->exec, issue->uop->refs + MAP_ADDRESS, issue->lane));
    if (!bytes)
        return false;
    if (!fp_tensor_map_decode(bytes, &copy->map) || copy->map.rank != copy->kind->rank ||
        copy->map.im2col != (copy->kind->mode == FP_TENSOR_IM2COL))
        return reject(issue, FP_GRID_ILLEGAL_INSTRUCTION, "uses a tensor map that does not suit its copy");
    if (!fp_tensor_box(&copy->map, copy->kind->mode, &copy->box))
        return reject(issue, FP_GRID_REFUSED,
                      "copies a box that is interleaved, too large or narrower than its swizzle, which the emulator "
                      "cannot do");
    if (copy->kind->rmw && !reduction_of(copy).rmw)
        return reject(issue, FP_GRID_REFUSED, "reduces a tensor of a type that the emulator cannot reduce");
    if (copy->box.element_bits < 8 && copy->operands.coordinates[0] % (copy->box.cell_bytes < FP_CELL_BYTES ? 16 : 2))
        return reject(issue, FP_GRID_ILLEGAL_INSTRUCTION, "starts a box in the middle of packed elements");
    return true;
}

/* A swizzle may move the end of a short box anywhere within its line. */
static bool add_placement(struct issue *issue, uint64_t address, uint64_t mbarrier)
{
    struct tensor_copy *copy = &issue->copy;
    const struct copy_kind *kind = copy->kind;
    uint32_t span = fp_swizzle_span(copy->map.swizzle);
    struct fp_access access = {kind->shared_space, kind->loads ? FP_WRITING : FP_READING,
                               (uint64_t)(box_bytes(&copy->box) + span - 1) / span * span, FP_LINE_BYTES};
    char *box = fp_locate(issue->exec, issue->uop, issue->lane, access, address);
    if (!box)
        return false;
    copy->offset = address & FP_SHARED_OFFSET_MASK;
    struct placement *placement = &copy->placements[copy->placement_count++];
    placement->shared = box - copy->offset;
    enum fp_state_space space = kind->paired ? FP_IN_CLUSTER : kind->shared_space;
    return !kind->loads ||
           (placement->mbarrier = fp_locate_mbarrier(issue->exec, issue->uop, issue->lane, space, mbarrier));
}

static bool place_boxes(struct issue *issue)
{
    const fp_ref *refs = issue->uop->refs;
    uint64_t address = fp_wide_at(issue->exec, refs + BOX_ADDRESS, issue->lane);
    uint64_t mbarrier = fp_wide_at(issue->exec, refs + MBARRIER_ADDRESS, issue->lane);
    if (!issue->copy.kind->multicasts)
        return add_placement(issue, address, mbarrier);
    FP_EACH_LANE (rank, (uint16_t)fp_row_at(issue->exec, refs[BLOCKS])[issue->lane]) {
        uint32_t told = issue->copy.kind->paired ? (rank & ~1U) | ((uint32_t)mbarrier >> FP_RANK_SHIFT & 1) : rank;
        if (!add_placement(issue, fp_address_in_block(address, rank), fp_address_in_block(mbarrier, told)))
            return false;
    }
    return true;
}

static const struct fp_uop *copy_tensors(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct copy_kind *kind = uop->detail;
    FP_EACH_LANE (lane, mask) {
        struct issue issue = {exec, uop, lane, .copy = {.kind = kind, .operands.mode = kind->mode}};
        struct tensor_copy *copy = &issue.copy;
        for (unsigned i = 0; i < kind->coordinates; i++)
            copy->operands.coordinates[i] = (int32_t)fp_row_at(exec, uop->list[i])[lane];
        for (unsigned i = kind->coordinates; i < uop->list_count; i++)
            copy->operands.offsets[i - kind->coordinates] = (uint16_t)fp_row_at(exec, uop->list[i])[lane];
        if (!read_map(&issue) || !place_boxes(&issue))
            return NULL;
        fp_tensor_each_row(&copy->map, &copy->operands, check_row, &issue);
        if (issue.failed)
            return NULL;
        enum fp_async_group group = kind->loads ? FP_NO_GROUP : FP_BULK_GROUP;
        fp_issue_async(exec, 1U << lane, &(struct fp_async_work){finish_copy, copy, sizeof *copy, group, false});
    }
    return uop + 1;
}

static struct copy_kind take_copy_kind(struct fp_decoder *decoder)
{
    struct copy_kind kind = {.rank = 1 + fp_take_one(decoder, "1d 2d 3d 4d 5d")};
    enum fp_state_space to = fp_take_space(decoder), from = fp_take_space(decoder);
    kind.loads = to != FP_IN_GLOBAL;
    kind.shared_space = kind.loads ? to : from;
    if ((kind.loads ? from : to) != FP_IN_GLOBAL ||
        (kind.shared_space != FP_IN_SHARED && kind.shared_space != FP_IN_CLUSTER))
        fp_refuse_instruction(decoder, "a tensor copy is not between global and shared memory");
    kind.mode =
        fp_take_or_first(decoder, kind.loads ? "tile im2col tile::gather4" : "tile im2col_no_offs tile::scatter4");
    kind.coordinates = kind.mode == FP_TENSOR_FOUR_ROWS ? FP_MAX_TENSOR_RANK : kind.rank;
    fp_take_one(decoder, kind.loads ? "mbarrier::complete_tx::bytes" : "bulk_group");
    kind.multicasts = kind.loads && fp_take(decoder, "multicast::cluster");
    kind.paired = kind.loads && fp_take_or_first(decoder, "cta_group::1 cta_group::2");
    if (!kind.loads && fp_take(decoder, "reduce"))
        kind.rmw = fp_take_rmw(decoder);
    return kind;
}

/* The operands are the destination and the source, one of which is [map, coordinates]. A load then has its mbarrier,
 * the offsets of im2col, and the blocks of a multicast. */
static void decode_tensor_copy(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "async");
    fp_take_one(decoder, "bulk");
    fp_take_one(decoder, "tensor");
    if (fp_take(decoder, "prefetch")) {
        while (fp_take(decoder,
                       "1d 2d 3d 4d 5d L2 global tile tile::gather4 im2col im2col::w im2col::w::128 L2::cache_hint"))
            continue;
        fp_ignore_operands(decoder);
        return;
    }
    fp_take_cache_hints(decoder);
    struct copy_kind kind = take_copy_kind(decoder);
    struct fp_span tensor[2] = {0};
    struct fp_value numbers[FP_MAX_TENSOR_RANK + FP_MAX_PIXEL_RANK];
    unsigned offsets = kind.loads && kind.mode == FP_TENSOR_IM2COL && kind.rank > 2 ? kind.rank - 2 : 0;
    if (fp_split_list(decoder, fp_take_operand(decoder, kind.loads), tensor, 2) != 2)
        fp_refuse_instruction(decoder, "a tensor copy lacks its coordinates");
    if (decoder->refusal)
        return;
    fp_read_vector(decoder, tensor[1], FP_B32, kind.coordinates, numbers);
    if (offsets)
        fp_read_vector(decoder, fp_take_operand(decoder, 3), FP_B16, offsets, numbers + kind.coordinates);
    struct fp_value box = fp_read_whole_address(decoder, !kind.loads, kind.shared_space);
    struct fp_value map = fp_read_whole_address(decoder, kind.loads, FP_IN_GENERIC);
    struct fp_value mbarrier = kind.loads ? fp_read_whole_address(decoder, 2, kind.shared_space) : FP_NOTHING;
    fp_ref blocks = kind.multicasts ? fp_read(decoder, offsets ? 4 : 3, FP_B16).low : FP_ZEROS;
    fp_ref refs[] = {box.low, box.high, map.low, map.high, mbarrier.low, mbarrier.high, blocks};
    struct fp_uop *uop = fp_emit(decoder, copy_tensors);
    memcpy(uop->refs, refs, sizeof refs);
    uop->detail = fp_keep(decoder, &kind, sizeof kind);
    fp_ref *list = fp_add_list(decoder, uop, kind.coordinates + offsets);
    for (unsigned i = 0; i < uop->list_count; i++)
        list[i] = numbers[i].low;
}

const struct fp_instruction fp_tensor_copy_instructions[] = {
    {"cp", decode_tensor_copy, 0, "tensor"},
    {0},
};
