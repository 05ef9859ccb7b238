/* The stored form of lists and of a record's values. Internal to tracefmt. */
#ifndef FP_TRACEFMT_OPERAND_CODEC_H
#define FP_TRACEFMT_OPERAND_CODEC_H
#include "tracefmt/bytes.h"
#include "tracefmt/record.h"

enum { FP_MAX_LIST_BYTES = 1 + 32 * 8, FP_MAX_VALUES_BYTES = 1 + 3 * (FP_MAX_LIST_BYTES + FP_MAX_VARINT_BYTES) };

/* Whether a listed operand can be written as a base and a stride, which is 0 for a single lane. */
bool fp_find_stride(const struct fp_operand *operand, uint32_t mask, uint64_t *base, int32_t *stride);
/* Writes a list's layout and items. The caller stores its base. */
uint8_t *fp_write_list(uint8_t *to, const struct fp_operand *operand, uint32_t mask, uint64_t *base);
uint8_t *fp_write_values(uint8_t *to, const struct fp_values *values, uint32_t mask);

/* Sets all of *operand but its base. */
static inline void fp_get_list(struct fp_cursor *in, uint32_t mask, struct fp_operand *operand)
{
    unsigned layout = (unsigned)fp_get_fixed(in, 1);
    operand->width = (uint8_t)(layout % 8 + 1);
    operand->shift = (uint8_t)(layout / 8);
    operand->list = fp_get_bytes(in, (uint64_t)fp_lane_count(mask) * operand->width);
}

enum fp_value_form { FP_VALUE_ABSENT, FP_VALUE_UNIFORM, FP_VALUE_LISTED };

static inline void fp_get_value(struct fp_cursor *in, unsigned form, uint32_t mask, struct fp_operand *operand)
{
    *operand = (struct fp_operand){.present = form != FP_VALUE_ABSENT};
    if (form & FP_VALUE_LISTED)
        fp_get_list(in, mask, operand);
    if (form != FP_VALUE_ABSENT)
        operand->base = fp_get_varint(in);
}

static inline void fp_get_values(struct fp_cursor *in, uint32_t mask, struct fp_values *values)
{
    unsigned forms = (unsigned)fp_get_fixed(in, 1);
    fp_get_value(in, forms & 3, mask, &values->value);
    fp_get_value(in, forms >> 2 & 3, mask, &values->value2);
    fp_get_value(in, forms >> 4 & 3, mask, &values->result);
}

#endif
