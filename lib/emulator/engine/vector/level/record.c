/* Makes a probe's ring record, as lib/tracer/rewriter/probe.ptx does on a GPU.
 *
 * The uop has A, B and C in its first three pairs of refs, and then the caller's context. `number` has the fields that
 * are known beforehand, `target` is added to A, and `mode` is an enum fp_record_mode. For a plain store, the list has
 * what is stored. */
#include "lib/emulator/engine/run/memory.h"
#include "lib/emulator/engine/run/polls.h"
#include "lib/emulator/engine/run/records.h"
#include "lib/emulator/engine/vector/level/simd.h"

enum { CONTEXT_REF = 6 };

struct operand {
    const uint32_t *low, *high;
};

FP_INLINE unsigned space_in(uint64_t fields)
{
    return fp_head_field(fields, FP_HEAD_SPACE, 2);
}

static uint64_t *put_list(uint64_t *out, struct operand operand, uint32_t mask)
{
    if (mask == FP_ALL_LANES) {
        FP_ALL (lane)
            out[lane] = operand.low[lane] | (uint64_t)operand.high[lane] << 32;
        return out + FP_LANES;
    }
    FP_EACH_LANE (lane, mask)
        *out++ = operand.low[lane] | (uint64_t)operand.high[lane] << 32;
    return out;
}

/* Whether the lanes that share an address store the same there. */
static enum fp_agree agreement(const struct fp_exec *exec, const struct fp_uop *uop, struct operand address,
                               uint32_t mask)
{
    enum fp_agree agree = FP_AGREE_UNKNOWN;
    for (uint32_t left = mask, same; left; left &= ~same) {
        unsigned lane = fp_first_lane(left);
        same = left & ~fp_lanes_other_than(address.low, address.low[lane]);
        if (!(same & (same - 1)) || (same &= ~fp_lanes_other_than(address.high, address.high[lane])) == 1U << lane)
            continue;
        agree = FP_AGREE_YES;
        for (unsigned i = 0; i < uop->list_count; i++)
            if (!fp_is_uniform(fp_row_at(exec, uop->list[i]), same))
                return FP_AGREE_NO;
    }
    return agree;
}

FP_INLINE void put_head(struct fp_exec *exec, uint64_t fields, uint32_t mask, int32_t stride, uint64_t base)
{
    uint64_t *out = exec->next_word;
    out[0] = fields | exec->warp_fields;
    out[1] = mask | (uint64_t)exec->grid->ticket << 32;
    out[2] = (uint32_t)exec->block->index | (uint64_t)(uint32_t)stride << 32;
    out[3] = base;
}

static void put_record(struct fp_exec *exec, const struct fp_uop *uop, uint64_t fields, struct operand a, uint32_t mask)
{
    fp_make_room(exec, 1);
    struct fp_shape shape = fp_shape_of(a.low, a.high, mask);
    uint64_t *start = exec->next_word + FP_SLOT_WORDS, *out = start;
    if (!shape.strided) {
        fields |= 1ULL << FP_HEAD_LISTED;
        out = put_list(out, a, mask);
    }
    if (fields >> FP_HEAD_COMPARE & 1 && !(shape.strided && shape.stride))
        fields |= (uint64_t)agreement(exec, uop, a, mask) << FP_HEAD_AGREE;
    for (unsigned i = 1; i <= fp_head_field(fields, FP_HEAD_EXTRAS, 2); i++) {
        struct operand extra = {fp_row_at(exec, uop->refs[2 * i]), fp_row_at(exec, uop->refs[2 * i + 1])};
        bool listed = !fp_is_uniform(extra.low, mask) || !fp_is_uniform(extra.high, mask);
        fields |= (uint64_t)listed << (FP_HEAD_LISTED + i);
        out = put_list(out, extra, listed ? mask : mask & -mask);
    }
    put_head(exec, fields, mask, shape.strided ? shape.stride : 0, shape.first);
    exec->next_word += fp_record_slots((unsigned)(out - start)) * FP_SLOT_WORDS;
}

static uint32_t sampled_lanes(const struct fp_exec *exec, uint64_t fields, struct operand a, uint32_t mask)
{
    uint32_t block = space_in(fields) == FP_SPACE_SHARED ? (uint32_t)exec->block->index : 0;
    FP_EACH_LANE (lane, mask)
        if (!fp_sample_keeps(exec->plan->sample_limit, a.low[lane] | (uint64_t)a.high[lane] << 32, block))
            mask &= ~(1U << lane);
    return mask;
}

/* Lanes that came through different calls make a record each. */
static void put_records(struct fp_exec *exec, const struct fp_uop *uop, unsigned space, struct operand a, uint32_t mask)
{
    uint64_t fields = (uop->number & ~(3ULL << FP_HEAD_SPACE)) | (uint64_t)space << FP_HEAD_SPACE;
    if (space == FP_SPACE_SHARED)
        a.high = fp_row_at(exec, FP_ZEROS);
    if (fields >> FP_HEAD_PLAIN & 1 && exec->plan->sample_limit < UINT32_MAX)
        mask = sampled_lanes(exec, fields, a, mask);
    const uint32_t *contexts = fp_row_at(exec, uop->refs[CONTEXT_REF]);
    for (uint32_t alike; mask; mask &= ~alike) {
        uint32_t context = contexts[fp_first_lane(mask)];
        alike = mask & ~fp_lanes_other_than(contexts, context);
        put_record(exec, uop, fields | (uint64_t)context << FP_HEAD_CALLER, a, alike);
    }
}

/* Returns whether the record is wanted. */
static bool update_polls(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    if (uop->mode == FP_RECORD_MAY_REPEAT) {
        /* A vote is left out by all its members or by none. */
        uint32_t members = fp_row_at(exec, uop->refs[0])[fp_first_lane(mask)];
        return members & exec->warp->live & ~mask || !fp_repeats_quietly(exec->warp, uop, mask);
    }
    if (uop->mode != FP_RECORD_OF_STRONG)
        fp_forget_polls(exec->warp, mask, uop->mode == FP_RECORD_ACCESS ? FP_NEW_ACCESS : FP_NEW_RECORD);
    return true;
}

/* Each lane of a generic address has a space of its own. Local memory and parameters are not recorded. */
static __attribute__((noinline)) const struct fp_uop *record_anything(struct fp_exec *exec, const struct fp_uop *uop,
                                                                      uint32_t mask)
{
    const uint32_t *base_low = fp_row_at(exec, uop->refs[0]), *base_high = fp_row_at(exec, uop->refs[1]);
    uint32_t offset = (uint32_t)uop->target, sign = uop->target < 0 ? UINT32_MAX : 0, shared = 0;
    struct fp_row low, high;
    FP_ALL (lane) {
        low.lane[lane] = base_low[lane] + offset;
        high.lane[lane] = base_high[lane] + sign + (low.lane[lane] < offset);
    }
    unsigned space = space_in(uop->number);
    if (space == FP_SPACE_GENERIC) {
        mask &= fp_lanes_other_than(high.lane, FP_LOCAL_WINDOW) & fp_lanes_other_than(high.lane, FP_PARAM_WINDOW);
        shared = mask & ~fp_lanes_other_than(high.lane, FP_SHARED_WINDOW);
        space = FP_SPACE_GLOBAL;
    }
    if (!mask || (exec->warp->poll_count && !update_polls(exec, uop, mask)))
        return uop + 1;
    if (shared)
        put_records(exec, uop, FP_SPACE_SHARED, (struct operand){low.lane, high.lane}, shared);
    if (mask & ~shared)
        put_records(exec, uop, space, (struct operand){low.lane, high.lane}, mask & ~shared);
    return uop + 1;
}

/* Most records are one slot: a strided A, and nothing else. */
FP_HANDLER(record)
{
    uint64_t fields = uop->number;
    bool is_simple = space_in(fields) != FP_SPACE_GENERIC && !fp_head_field(fields, FP_HEAD_EXTRAS, 2) &&
                     uop->refs[CONTEXT_REF] == FP_ZEROS && !exec->warp->poll_count &&
                     exec->plan->sample_limit == UINT32_MAX && fp_has_room(exec, 1);
    if (is_simple) {
        const uint32_t *low = fp_row_at(exec, uop->refs[0]), *high = fp_row_at(exec, uop->refs[1]);
        /* With a constant mask, the compiler makes this far shorter. */
        struct fp_shape shape =
            mask == FP_ALL_LANES ? fp_shape_of(low, high, FP_ALL_LANES) : fp_shape_of(low, high, mask);
        uint64_t base = shape.first + (uint64_t)(int64_t)uop->target;
        bool may_collide = fields >> FP_HEAD_COMPARE & 1 && !shape.stride && mask & (mask - 1);
        if (shape.strided && !may_collide) {
            put_head(exec, fields, mask, shape.stride, space_in(fields) == FP_SPACE_SHARED ? (uint32_t)base : base);
            exec->next_word += FP_SLOT_WORDS;
            return uop + 1;
        }
    }
    return record_anything(exec, uop, mask);
}
