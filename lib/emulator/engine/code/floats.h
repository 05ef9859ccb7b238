/* Floating-point numbers as bits, in every format that PTX has. */
#ifndef FP_LIB_EMULATOR_ENGINE_CODE_FLOATS_H
#define FP_LIB_EMULATOR_ENGINE_CODE_FLOATS_H
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define FP_SIGN 0x80000000U
#define FP_CANONICAL_NAN 0x7fffffffU

enum fp_float_format {
    FP_F64,
    FP_F32,
    FP_TF32,
    FP_F16,
    FP_BF16,
    FP_E4M3,
    FP_E5M2,
    FP_E2M3,
    FP_E3M2,
    FP_E2M1,
    FP_UE8M0
};

/* In the order of PTX's .rn, .rz, .rm, .rp and .rna. */
enum fp_rounding { FP_TO_NEAREST, FP_TO_ZERO, FP_DOWNWARD, FP_UPWARD, FP_TIES_AWAY };

enum fp_overflow { FP_TO_INFINITY, FP_TO_LARGEST };

/* Bits above the format's are ignored. A tf32 is the upper 19 of 32 bits. */
double fp_float_value(enum fp_float_format format, uint64_t bits);
/* For formats of up to 32 bits. One without an infinity always gives its largest number instead. */
uint32_t fp_round_float(enum fp_float_format format, double value, enum fp_rounding rounding,
                        enum fp_overflow overflow);

static inline float fp_as_float(uint32_t bits)
{
    float value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint32_t fp_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

static inline uint32_t fp_canonical_bits(float value)
{
    return __builtin_isnan(value) ? FP_CANONICAL_NAN : fp_float_bits(value);
}

static inline double fp_as_double(uint64_t bits)
{
    double value;
    memcpy(&value, &bits, sizeof value);
    return value;
}

static inline uint64_t fp_double_bits(double value)
{
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

#endif
