/* PTX's types. */
#ifndef FP_LIB_EMULATOR_ENGINE_DECODE_TYPES_H
#define FP_LIB_EMULATOR_ENGINE_DECODE_TYPES_H
#include "lib/emulator/engine/code/floats.h"
#include "lib/ptx/lexer.h"

enum fp_type_kind { FP_BITS, FP_UNSIGNED, FP_SIGNED, FP_FLOAT, FP_PREDICATE };

struct fp_type {
    uint8_t kind;
    uint8_t bits;     /* of the whole; 0 for no type */
    uint8_t elements; /* 2 for f16x2 */
    uint8_t format;   /* of a float: enum fp_float_format */
};

static inline struct fp_type fp_integer_type(enum fp_type_kind kind, unsigned bits)
{
    return (struct fp_type){(uint8_t)kind, (uint8_t)bits, 1, 0};
}

#define FP_B16 fp_integer_type(FP_BITS, 16)
#define FP_B32 fp_integer_type(FP_BITS, 32)
#define FP_B64 fp_integer_type(FP_BITS, 64)
#define FP_PRED fp_integer_type(FP_PREDICATE, 1)

/* The name has no dot. */
struct fp_type fp_type_named(const struct fp_token *name);

#endif
