/* A record is one instruction of one warp. */
#ifndef FP_TRACEFMT_RECORD_H
#define FP_TRACEFMT_RECORD_H
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

/* Local memory is private to a thread: it is counted, and never checked. No record has the tensor space: tensor memory
 * belongs to one block as shared memory does, so records address it through a window of that. */
enum fp_space { FP_SPACE_NONE, FP_SPACE_GLOBAL, FP_SPACE_SHARED, FP_SPACE_LOCAL, FP_SPACE_TENSOR, FP_SPACES };
extern const char *const fp_space_names[FP_SPACES];

/* Whether the lanes of a plain store that share an address write the same value. */
enum fp_agree { FP_AGREE_UNKNOWN, FP_AGREE_YES, FP_AGREE_NO };

/* A shared address holds the owning block's rank in its cluster from this bit up. */
enum { FP_RANK_SHIFT = 24, FP_SHARED_OFFSET_MASK = (1 << FP_RANK_SHIFT) - 1 };

/* Tensor memory has 512 columns of 128 lanes, and instructions touch the lanes 16 at a time. In its window, one word
 * stands for 16 lanes of one column, and a column's words are adjacent. */
enum {
    FP_TENSOR_WINDOW = 1 << 23,
    FP_TENSOR_COLUMN_BYTES = 128 / 16 * 4,
    FP_TENSOR_WINDOW_BYTES = 512 * FP_TENSOR_COLUMN_BYTES,
};

static inline uint64_t fp_tensor_address(uint32_t rank, uint32_t lane, uint32_t column)
{
    return ((uint64_t)rank << FP_RANK_SHIFT) + FP_TENSOR_WINDOW + (uint64_t)column * FP_TENSOR_COLUMN_BYTES +
           lane / 16 * 4ULL;
}

/* The space that a finding names for a record's address. */
static inline enum fp_space fp_space_at(enum fp_space space, uint64_t address)
{
    bool in_window = (address & FP_SHARED_OFFSET_MASK) - FP_TENSOR_WINDOW < FP_TENSOR_WINDOW_BYTES;
    return space == FP_SPACE_SHARED && in_window ? FP_SPACE_TENSOR : space;
}

/* The most that one lane of a bulk copy or a wgmma may name. */
enum { FP_MAX_RANGE_BYTES = 1 << 20 };

/* The hardware barriers of one block. */
enum { FP_BARRIER_IDS = 16 };

/* Loops over the lanes of a mask, ascending. */
#define FP_EACH_LANE(lane, mask)                                                                               \
    for (uint32_t lane##_left = (mask), lane; lane##_left && (lane = (uint32_t)__builtin_ctz(lane##_left), 1); \
         lane##_left &= lane##_left - 1)

static inline unsigned fp_lane_count(uint32_t mask)
{
    return (unsigned)__builtin_popcount(mask);
}

/* How many lanes of the mask are below `lane`. */
static inline unsigned fp_lane_rank(uint32_t mask, unsigned lane)
{
    return fp_lane_count(mask & ((1U << lane) - 1));
}

/* One number for each lane of a record's mask. All zeros is an absent operand. */
struct fp_operand {
    uint64_t base;
    /* NULL: lane L has base + stride * (L - first lane). Otherwise the n-th lane has base + (item n << shift),
     * where items are `width` bytes each, little-endian, and 8 bytes can be read at every item. */
    const uint8_t *list;
    int32_t stride;
    uint8_t width, shift;
    bool present;
};

static inline struct fp_operand fp_strided(uint64_t base, int32_t stride)
{
    return (struct fp_operand){.base = base, .stride = stride, .present = true};
}

/* Borrows `items`, one for each lane of the mask. */
static inline struct fp_operand fp_listed(const uint64_t *items)
{
    return (struct fp_operand){.list = (const uint8_t *)items, .width = 8, .present = true};
}

static inline uint64_t fp_operand_item(const struct fp_operand *operand, unsigned n)
{
    uint64_t item;
    memcpy(&item, operand->list + (size_t)n * operand->width, sizeof item);
    return operand->base + ((item & UINT64_MAX >> (64 - 8 * operand->width)) << operand->shift);
}

/* `lane` must be in `mask`. */
static inline uint64_t fp_operand_at(const struct fp_operand *operand, uint32_t mask, unsigned lane)
{
    if (operand->list)
        return fp_operand_item(operand, fp_lane_rank(mask, lane));
    return operand->base + (uint64_t)((int64_t)operand->stride * (int)(lane - (unsigned)__builtin_ctz(mask)));
}

struct fp_values {
    struct fp_operand value, value2, result;
};

struct fp_record {
    uint32_t launch, site; /* indexes, in order of definition */
    uint64_t block;        /* linear, x fastest */
    uint32_t mask;         /* not 0 */
    uint8_t warp;
    uint8_t space; /* enum fp_space: NONE exactly when there is no address */
    uint8_t agree; /* enum fp_agree */
    struct fp_operand address;
    struct fp_values values;
};

#endif
