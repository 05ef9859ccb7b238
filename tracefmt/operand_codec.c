#include "tracefmt/operand_codec.h"

struct fp_operand fp_operand_simplify(const struct fp_operand *operand, uint32_t mask)
{
    uint32_t others = mask & (mask - 1);
    if (!operand->list)
        return fp_strided(operand->base, others ? operand->stride : 0);
    uint64_t base = fp_operand_item(operand, 0);
    if (!others)
        return fp_strided(base, 0);
    int first = __builtin_ctz(mask);
    int64_t stride = (int64_t)(fp_operand_item(operand, 1) - base) / (__builtin_ctz(others) - first);
    if (stride != (int32_t)stride)
        return *operand;
    unsigned n = 1;
    FP_EACH_LANE (lane, others)
        if (fp_operand_item(operand, n++) != base + (uint64_t)(stride * ((int)lane - first)))
            return *operand;
    return fp_strided(base, (int32_t)stride);
}

uint64_t fp_put_list(fp_bytes *out, const struct fp_operand *operand, uint32_t mask)
{
    uint64_t items[32], base = UINT64_MAX, bits = 0;
    unsigned count = 0;
    FP_EACH_LANE (lane, mask) {
        items[count] = operand->list ? fp_operand_item(operand, count) : fp_operand_at(operand, mask, lane);
        base = FP_MIN(base, items[count]);
        count++;
    }
    for (unsigned n = 0; n < count; n++)
        bits |= items[n] - base;
    unsigned shift = (unsigned)__builtin_ctzll(bits | 1ULL << 31);
    unsigned width = (unsigned)(63 - __builtin_clzll(bits >> shift | 1)) / 8 + 1;
    fp_put_fixed(out, shift * 8 + width - 1, 1);
    for (unsigned n = 0; n < count; n++)
        fp_put_fixed(out, (items[n] - base) >> shift, width);
    return base;
}

static unsigned put_value(fp_bytes *out, const struct fp_operand *operand, uint32_t mask)
{
    if (!operand->present)
        return FP_VALUE_ABSENT;
    struct fp_operand simple = fp_operand_simplify(operand, mask);
    bool uniform = !simple.list && !simple.stride;
    fp_put_varint(out, uniform ? simple.base : fp_put_list(out, operand, mask));
    return uniform ? FP_VALUE_UNIFORM : FP_VALUE_LISTED;
}

void fp_put_values(fp_bytes *out, const struct fp_values *values, uint32_t mask)
{
    size_t forms_at = out->count;
    fp_put_fixed(out, 0, 1);
    unsigned forms = put_value(out, &values->value, mask);
    forms |= put_value(out, &values->value2, mask) << 2;
    forms |= put_value(out, &values->result, mask) << 4;
    out->at[forms_at] = (uint8_t)forms;
}
