#include "tracefmt/operand_codec.h"

bool fp_find_stride(const struct fp_operand *operand, uint32_t mask, uint64_t *base, int32_t *stride)
{
    uint32_t others = mask & (mask - 1);
    *base = fp_operand_item(operand, 0);
    *stride = 0;
    if (!others)
        return true;
    int first = __builtin_ctz(mask), apart = __builtin_ctz(others) - first;
    int64_t step = (int64_t)(fp_operand_item(operand, 1) - *base);
    step = apart > 1 ? step / apart : step;
    unsigned n = 1;
    FP_EACH_LANE (lane, others)
        if (step != (int32_t)step || fp_operand_item(operand, n++) != *base + (uint64_t)(step * ((int)lane - first)))
            return false;
    *stride = (int32_t)step;
    return true;
}

/* Producers mostly list whole words, which need no copy. */
static const uint64_t *items_of(const struct fp_operand *operand, uint32_t mask, uint64_t room[32])
{
    if (operand->list && operand->width == sizeof *room && !operand->base && !operand->shift &&
        (uintptr_t)operand->list % sizeof *room == 0)
        return (const uint64_t *)operand->list;
    unsigned count = 0;
    memset(room, 0, 32 * sizeof *room);
    FP_EACH_LANE (lane, mask) {
        room[count] = operand->list ? fp_operand_item(operand, count) : fp_operand_at(operand, mask, lane);
        count++;
    }
    return room;
}

uint8_t *fp_write_list(uint8_t *to, const struct fp_operand *operand, uint32_t mask, uint64_t *base)
{
    uint64_t room[32];
    const uint64_t *items = items_of(operand, mask, room);
    uint64_t first = items[0], least = first, most = first, differing = 0;
    unsigned count = fp_lane_count(mask);
    for (unsigned n = 1; n < count; n++) {
        least = FP_MIN(least, items[n]);
        most = FP_MAX(most, items[n]);
        differing |= items[n] ^ first;
    }
    unsigned shift = (unsigned)__builtin_ctzll(differing | 1ULL << 31);
    unsigned width = (unsigned)(63 - __builtin_clzll((most - least) >> shift | 1)) / 8 + 1;
    *to++ = (uint8_t)(shift * 8 + width - 1);
    for (unsigned n = 0; n < count; n++)
        to = fp_write_fixed(to, (items[n] - least) >> shift, width);
    *base = least;
    return to;
}

static bool is_uniform(const struct fp_operand *operand, uint32_t mask, uint64_t *value)
{
    *value = operand->list ? fp_operand_item(operand, 0) : operand->base;
    if (!operand->list)
        return !operand->stride || !(mask & (mask - 1));
    for (unsigned n = fp_lane_count(mask); --n;)
        if (fp_operand_item(operand, n) != *value)
            return false;
    return true;
}

uint8_t *fp_write_values(uint8_t *to, const struct fp_values *values, uint32_t mask)
{
    enum { OPERANDS = 3 };
    const struct fp_operand *operands[OPERANDS] = {&values->value, &values->value2, &values->result};
    uint8_t *forms_at = to++;
    unsigned forms = 0;
    for (unsigned i = 0; i < OPERANDS; i++) {
        if (!operands[i]->present)
            continue;
        uint64_t base;
        bool uniform = is_uniform(operands[i], mask, &base);
        to = uniform ? to : fp_write_list(to, operands[i], mask, &base);
        to = fp_write_varint(to, base);
        forms |= (uniform ? FP_VALUE_UNIFORM : FP_VALUE_LISTED) << 2 * i;
    }
    *forms_at = (uint8_t)forms;
    return to;
}
