#include "lib/emulator/engine/decode/types.h"

#include "lib/support/memory.h"

static const struct {
    const char *name;
    struct fp_type type;
} types[] = {
#define INTEGERS(bits)                                                          \
    {"b" #bits, {FP_BITS, bits, 1, 0}}, {"u" #bits, {FP_UNSIGNED, bits, 1, 0}}, \
    {                                                                           \
        "s" #bits,                                                              \
        {                                                                       \
            FP_SIGNED, bits, 1, 0                                               \
        }                                                                       \
    }
    INTEGERS(32),
    INTEGERS(64),
    {"f32", {FP_FLOAT, 32, 1, FP_F32}},
    {"f64", {FP_FLOAT, 64, 1, FP_F64}},
    {"pred", {FP_PREDICATE, 1, 1, 0}},
    INTEGERS(16),
    INTEGERS(8),
    INTEGERS(4),
    INTEGERS(2),
    {"b1", {FP_BITS, 1, 1, 0}},
    {"b128", {FP_BITS, 128, 1, 0}},
    {"u16x2", {FP_UNSIGNED, 32, 2, 0}},
    {"s16x2", {FP_SIGNED, 32, 2, 0}},
    {"f16", {FP_FLOAT, 16, 1, FP_F16}},
    {"f16x2", {FP_FLOAT, 32, 2, FP_F16}},
    {"bf16", {FP_FLOAT, 16, 1, FP_BF16}},
    {"bf16x2", {FP_FLOAT, 32, 2, FP_BF16}},
    {"tf32", {FP_FLOAT, 32, 1, FP_TF32}},
    {"f32x2", {FP_FLOAT, 64, 2, FP_F32}},
    {"e4m3", {FP_FLOAT, 8, 1, FP_E4M3}},
    {"e5m2", {FP_FLOAT, 8, 1, FP_E5M2}},
    {"e4m3x2", {FP_FLOAT, 16, 2, FP_E4M3}},
    {"e5m2x2", {FP_FLOAT, 16, 2, FP_E5M2}},
    {"e2m3x2", {FP_FLOAT, 16, 2, FP_E2M3}},
    {"e3m2x2", {FP_FLOAT, 16, 2, FP_E3M2}},
    {"e2m1x2", {FP_FLOAT, 8, 2, FP_E2M1}},
    {"ue8m0x2", {FP_FLOAT, 16, 2, FP_UE8M0}},
};

struct fp_type fp_type_named(const struct fp_token *name)
{
    for (size_t i = 0; i < FP_COUNT(types) && name->size; i++)
        if (*types[i].name == *name->at && fp_token_is(name, types[i].name))
            return types[i].type;
    return (struct fp_type){0};
}
