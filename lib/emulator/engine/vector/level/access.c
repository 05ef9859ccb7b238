/* Loads and stores. Their uops are as run/memory.h says, with a row for each word of the data from refs[2] on. A load
 * of less than a word fills the rest with zeros. */
#include "lib/emulator/engine/run/memory.h"
#include "lib/emulator/engine/vector/level/simd.h"

enum { WORD_BYTES = sizeof(uint32_t), FIRST_DATA_REF = 2, MOST_WORDS = FP_UOP_REFS - FIRST_DATA_REF };

/* Where all of a warp's accesses are, if they lie in one window. */
struct placement {
    char *first; /* the first lane's bytes */
    int64_t stride;
    /* Without a stride: the bytes of the lowest address, and how far each lane's lie beyond. */
    bool strided;
    struct fp_row offsets;
};

struct extent {
    uint64_t lowest;
    uint32_t span, misalignment;
};

/* Lanes outside the mask get the first lane's offset. */
FP_INLINE struct extent measure(const uint32_t *low, uint64_t first, uint32_t mask, uint32_t *offsets)
{
    fp_fill_row(offsets, (uint32_t)first, FP_ALL_LANES);
    fp_store_row(offsets, low, mask);
    uint32_t least = UINT32_MAX, most = 0, bits = 0;
    FP_ALL (lane) {
        least = FP_MIN(least, offsets[lane]);
        most = FP_MAX(most, offsets[lane]);
        bits |= offsets[lane] ^ (uint32_t)first;
    }
    FP_ALL (lane)
        offsets[lane] -= least;
    return (struct extent){first >> 32 << 32 | least, most - least, bits};
}

FP_INLINE bool place(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask, struct fp_access access,
                     struct placement *placement)
{
    const uint32_t *low = fp_row_at(exec, uop->refs[0]), *high = fp_row_at(exec, uop->refs[1]);
    struct fp_shape shape = fp_shape_of(low, high, mask);
    unsigned first_lane = fp_first_lane(mask);
    /* It is quicker to read for all 32 lanes, if those outside the mask would stay in the window too. */
    if (access.direction == FP_READING && shape.strided && mask != FP_ALL_LANES) {
        shape.first -= (uint64_t)((int64_t)shape.stride * first_lane);
        shape.last = shape.first + (uint64_t)((int64_t)shape.stride * (FP_LANES - 1));
        first_lane = 0;
        if ((shape.first ^ shape.last) >> 32)
            return false;
    }
    uint64_t lowest = FP_MIN(shape.first, shape.last);
    struct extent extent = {lowest, (uint32_t)(FP_MAX(shape.first, shape.last) - lowest), (uint32_t)shape.stride};
    if (!shape.strided) {
        if (!fp_is_uniform(high, mask))
            return false;
        extent = measure(low, shape.first, mask, placement->offsets.lane);
    }
    uint64_t address = extent.lowest + uop->number;
    struct fp_window window = fp_window_at(exec, access.space, address);
    if ((address | extent.misalignment) & (access.size - 1) ||
        !fp_window_holds(&window, address, extent.span + access.size) ||
        (access.direction == FP_WRITING && !window.writable))
        return false;
    placement->strided = shape.strided;
    placement->stride = (int64_t)shape.stride + window.lane_stride;
    placement->first = window.memory + (address - window.start);
    if (shape.strided)
        placement->first += shape.first - lowest + (size_t)window.lane_stride * first_lane;
    else if (window.lane_stride)
        FP_ALL (lane)
            placement->offsets.lane[lane] += (mask >> lane & 1 ? lane : first_lane) * window.lane_stride;
    return true;
}

FP_INLINE void read_lane(struct fp_row *rows, unsigned lane, const char *from, unsigned size)
{
    for (unsigned i = 0; i * WORD_BYTES < size; i++) {
        uint32_t word = 0;
        memcpy(&word, from + i * WORD_BYTES, FP_MIN(size, WORD_BYTES));
        rows[i].lane[lane] = word;
    }
}

FP_INLINE void find_data(const struct fp_exec *exec, const struct fp_uop *uop, const uint32_t **rows, unsigned size)
{
    for (unsigned i = 0; i * WORD_BYTES < size; i++)
        rows[i] = fp_row_at(exec, uop->refs[FIRST_DATA_REF + i]);
}

FP_INLINE void write_lane(const uint32_t *const *rows, unsigned lane, char *to, unsigned size)
{
    for (unsigned i = 0; i * WORD_BYTES < size; i++)
        memcpy(to + i * WORD_BYTES, &rows[i][lane], FP_MIN(size, WORD_BYTES));
}

FP_INLINE char *lane_bytes(const struct placement *placement, uint32_t mask, unsigned lane)
{
    return placement->first + (placement->strided ? placement->stride * (int64_t)(lane - fp_first_lane(mask))
                                                  : placement->offsets.lane[lane]);
}

FP_INLINE void read_all_lanes(const struct placement *placement, struct fp_row *rows, unsigned size)
{
    const char *first = placement->first;
    if (!placement->strided) {
        FP_ALL (lane)
            read_lane(rows, lane, first + placement->offsets.lane[lane], size);
    } else if (!placement->stride) {
        FP_ALL (lane)
            read_lane(rows, lane, first, size);
    } else if (placement->stride == size) {
        FP_ALL (lane)
            read_lane(rows, lane, first + (size_t)lane * size, size);
    } else {
        FP_ALL (lane)
            read_lane(rows, lane, first + placement->stride * lane, size);
    }
}

FP_INLINE const struct fp_uop *load(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask, unsigned size)
{
    struct placement placement;
    struct fp_row rows[MOST_WORDS];
    struct fp_access access = {fp_access_of(uop, FP_READING).space, FP_READING, size, size};
    if (place(exec, uop, mask, access, &placement)) {
        read_all_lanes(&placement, rows, size);
    } else {
        memset(rows, 0, (size + WORD_BYTES - 1) / WORD_BYTES * sizeof *rows);
        FP_EACH_LANE (lane, mask) {
            const char *from = fp_locate_operand(exec, uop, lane, FP_READING);
            if (!from)
                return NULL;
            read_lane(rows, lane, from, size);
        }
    }
    for (unsigned i = 0; i * WORD_BYTES < size; i++)
        fp_store_row(fp_row_at(exec, uop->refs[FIRST_DATA_REF + i]), rows[i].lane, mask);
    return uop + 1;
}

FP_INLINE const struct fp_uop *store(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask, unsigned size)
{
    struct placement placement;
    const uint32_t *rows[MOST_WORDS];
    find_data(exec, uop, rows, size);
    struct fp_access access = {fp_access_of(uop, FP_WRITING).space, FP_WRITING, size, size};
    if (!place(exec, uop, mask, access, &placement)) {
        exec->changed = true;
        FP_EACH_LANE (lane, mask) {
            char *to = fp_locate_operand(exec, uop, lane, FP_WRITING);
            if (!to)
                return NULL;
            write_lane(rows, lane, to, size);
        }
        return uop + 1;
    }
    exec->changed |= fp_resolve_space(access.space, fp_wide_at(exec, uop->refs, fp_first_lane(mask))) == FP_IN_GLOBAL;
    if (mask == FP_ALL_LANES && placement.strided) {
        FP_ALL (lane)
            write_lane(rows, lane, placement.first + placement.stride * lane, size);
    } else {
        FP_EACH_LANE (lane, mask)
            write_lane(rows, lane, lane_bytes(&placement, mask, lane), size);
    }
    return uop + 1;
}

/* The bytes of the first lane, if all lanes take part and have consecutive addresses, or for a load the same one. Most
 * accesses are so, and this test is much shorter than the general one. */
FP_INLINE char *place_simply(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask, struct fp_access access,
                             uint32_t *stride)
{
    const uint32_t *low = fp_row_at(exec, uop->refs[0]), *high = fp_row_at(exec, uop->refs[1]);
    uint32_t start = low[0], upper = high[0], step = *stride = low[1] - start;
    if (mask != FP_ALL_LANES || (step != access.size && (step || access.direction == FP_WRITING)))
        return NULL;
    struct fp_row errors;
    FP_ALL (lane)
        errors.lane[lane] = (low[lane] ^ (start + (step ? (uint32_t)access.size * lane : 0))) | (high[lane] ^ upper);
    uint64_t address = (start | (uint64_t)upper << 32) + uop->number,
             bytes = (uint64_t)step * (FP_LANES - 1) + access.size;
    if (fp_nonzero(errors.lane) || low[FP_LANES - 1] < start || address & (access.size - 1))
        return NULL;
    if (access.space == FP_IN_SHARED)
        return (address & FP_SHARED_OFFSET_MASK) + bytes <= exec->grid->shared_bytes
                   ? exec->block->shared + (address & FP_SHARED_OFFSET_MASK)
                   : NULL;
    if (access.space > FP_IN_GLOBAL || !fp_window_holds(&exec->global, address, bytes) || !exec->global.writable)
        return NULL;
    exec->changed |= access.direction == FP_WRITING;
    return (char *)address;
}

FP_INLINE const struct fp_uop *load_simply(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask, unsigned size,
                                           fp_handler *otherwise)
{
    uint32_t stride;
    const char *first = place_simply(
        exec, uop, mask, (struct fp_access){fp_access_of(uop, FP_READING).space, FP_READING, size, size}, &stride);
    if (!first)
        return otherwise(exec, uop, mask);
    struct fp_row rows[MOST_WORDS];
    read_all_lanes(&(struct placement){.first = (char *)first, .stride = stride ? size : 0, .strided = true}, rows,
                   size);
    for (unsigned i = 0; i * WORD_BYTES < size; i++)
        fp_store_row(fp_row_at(exec, uop->refs[FIRST_DATA_REF + i]), rows[i].lane, FP_ALL_LANES);
    return uop + 1;
}

FP_INLINE const struct fp_uop *store_simply(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask,
                                            unsigned size, fp_handler *otherwise)
{
    uint32_t stride;
    char *first = place_simply(
        exec, uop, mask, (struct fp_access){fp_access_of(uop, FP_WRITING).space, FP_WRITING, size, size}, &stride);
    if (!first)
        return otherwise(exec, uop, mask);
    const uint32_t *rows[MOST_WORDS];
    char together[FP_LANES * MOST_WORDS * WORD_BYTES];
    find_data(exec, uop, rows, size);
    FP_ALL (lane)
        write_lane(rows, lane, together + (size_t)lane * size, size);
    memcpy(first, together, (size_t)FP_LANES * size);
    return uop + 1;
}

#define ACCESS(direction, size)                                                                                \
    static __attribute__((noinline))                                                                           \
    const struct fp_uop *direction##_any_##size(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask) \
    {                                                                                                          \
        return direction(exec, uop, mask, size);                                                               \
    }                                                                                                          \
    FP_HANDLER(direction##_##size)                                                                             \
    {                                                                                                          \
        return direction##_simply(exec, uop, mask, size, direction##_any_##size);                              \
    }
#define ACCESSES(size) ACCESS(load, size) ACCESS(store, size)

ACCESSES(1)
ACCESSES(2)
ACCESSES(4)
ACCESSES(8)
ACCESSES(16)
ACCESSES(32)
