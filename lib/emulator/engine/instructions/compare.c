/* Comparisons, and choices that depend on them. */
#include "lib/emulator/engine/instructions/floating.h"

#define COMPARED_TYPES FP_INTEGER_TYPES " " FP_BIT_TYPES " f32 f64 f16 f16x2 bf16 bf16x2"

/* Every comparison is one of a few tests, perhaps with its operands swapped or its result inverted. */
struct comparison {
    enum { EQUAL, LESS, AT_MOST, DIFFERS, UNORDERED } test;
    bool swaps, inverts;
};

static struct comparison take_comparison(struct fp_decoder *decoder, struct fp_type *type)
{
    static const struct comparison of_integers[] = {{EQUAL, false, false}, {EQUAL, false, true}, {LESS, false, false},
                                                    {LESS, true, true},    {LESS, true, false},  {LESS, false, true}};
    static const struct comparison of_floats[] = {
        {EQUAL, false, false},    {DIFFERS, false, false},  {LESS, false, false},   {AT_MOST, false, false},
        {LESS, true, false},      {AT_MOST, true, false},   {DIFFERS, false, true}, {EQUAL, false, true},
        {AT_MOST, true, true},    {LESS, true, true},       {AT_MOST, false, true}, {LESS, false, true},
        {UNORDERED, false, true}, {UNORDERED, false, false}};
    if (type->kind == FP_FLOAT)
        return of_floats[fp_take_one(decoder, "eq ne lt le gt ge equ neu ltu leu gtu geu num nan")];
    int as_unsigned = fp_take_any(decoder, "lo ls hi hs");
    if (as_unsigned >= 0)
        type->kind = FP_UNSIGNED;
    return of_integers[as_unsigned >= 0 ? 2 + (unsigned)as_unsigned : fp_take_one(decoder, "eq ne lt le gt ge")];
}

static fp_handler *test_for(const struct fp_vector_handlers *vector, struct fp_type type, unsigned test)
{
    fp_handler *of_floats[2][5] = {
        {vector->equal_f32, vector->less_f32, vector->at_most_f32, vector->differs_f32, vector->unordered_f32},
        {vector->equal_f64, vector->less_f64, vector->at_most_f64, vector->differs_f64, vector->unordered_f64}};
    fp_handler *of_integers[2][3] = {{vector->equal_word, vector->below_word, vector->less_word},
                                     {vector->equal, vector->below, vector->less}};
    if (type.kind == FP_FLOAT)
        return of_floats[type.bits == 64][test];
    return of_integers[type.bits == 64][test == EQUAL ? 0 : 1 + (type.kind == FP_SIGNED)];
}

static struct fp_value read_element(struct fp_decoder *decoder, unsigned index, struct fp_type type, unsigned element,
                                    bool flushes)
{
    struct fp_value value = fp_read(decoder, index, type);
    if (type.kind == FP_FLOAT)
        return fp_unpack_float(decoder, value, type, element, flushes);
    return (struct fp_value){fp_extend(decoder, value.low, type), value.high};
}

/* Gives `count` predicates: those of a pair's elements, or else the result and its opposite. */
static void compare(struct fp_decoder *decoder, struct fp_type type, unsigned count, fp_ref results[2])
{
    static const enum fp_logic combinations[] = {FP_LOGIC_AND, FP_LOGIC_OR, FP_LOGIC_XOR};
    struct comparison comparison = take_comparison(decoder, &type);
    int combination = fp_take_any(decoder, "and or xor");
    bool flushes = type.kind == FP_FLOAT && type.bits < 64 && fp_take(decoder, "ftz");
    for (unsigned i = 0; i < count; i++) {
        struct fp_value a = read_element(decoder, 1 + comparison.swaps, type, i % type.elements, flushes);
        struct fp_value b = read_element(decoder, 2 - comparison.swaps, type, i % type.elements, flushes);
        results[i] = fp_test(decoder, test_for(decoder->vector, type, comparison.test), a, b);
        fp_last_uop(decoder)->mode = comparison.inverts != (i >= type.elements) ? FP_ALL_LANES : 0;
        if (combination >= 0)
            results[i] = fp_logic(decoder, combinations[combination], results[i], fp_read(decoder, 3, FP_PRED).low);
    }
}

static void decode_set_predicate(struct fp_decoder *decoder)
{
    struct fp_span second, first = fp_split_pair(decoder, fp_take_operand(decoder, 0), &second);
    fp_ref results[2] = {FP_ZEROS, FP_ZEROS};
    compare(decoder, fp_take_type(decoder, COMPARED_TYPES), second.end ? 2 : 1, results);
    fp_write_span(decoder, first, FP_PRED, fp_word(results[0]));
    fp_write_span(decoder, second, FP_PRED, fp_word(results[1]));
}

static void decode_set(struct fp_decoder *decoder)
{
    struct fp_type to = fp_take_type(decoder, "u32 s32 u16 s16 f32 f16 f16x2 bf16 bf16x2");
    struct fp_type from = fp_take_type(decoder, COMPARED_TYPES);
    uint32_t truth = to.kind == FP_FLOAT ? fp_round_float(to.format, 1, FP_TO_NEAREST, FP_TO_INFINITY) : UINT32_MAX;
    fp_ref results[2] = {FP_ZEROS, FP_ZEROS};
    compare(decoder, from, from.elements, results);
    for (unsigned i = 0; i < from.elements; i++)
        results[i] = fp_select(decoder, results[i], 32, fp_wide_constant(decoder, truth), FP_NOTHING).low;
    if (from.elements == 2)
        results[0] = fp_compute(decoder, decoder->vector->pack_halves, results[0], results[1], FP_ZEROS);
    fp_write(decoder, to, fp_word(results[0]));
}

/* selp goes by a predicate, and slct by whether a number is at least 0. */
static void decode_select(struct fp_decoder *decoder)
{
    struct fp_type type = fp_take_type(decoder, FP_INTEGER_TYPES " " FP_BIT_TYPES " f32 f64");
    struct fp_type by = decoder->variant ? fp_take_type(decoder, "s32 f32") : FP_PRED;
    struct fp_value a = fp_read(decoder, 1, type), b = fp_read(decoder, 2, type), c = fp_read(decoder, 3, by);
    if (by.kind == FP_FLOAT)
        c.low = fp_test(decoder, decoder->vector->at_most_f32, FP_NOTHING,
                        fp_unpack_float(decoder, c, by, 0, fp_take(decoder, "ftz")));
    else if (by.kind == FP_SIGNED)
        c.low = fp_test(decoder, decoder->vector->less_word, fp_word(FP_ONES), c);
    fp_write(decoder, type, fp_select(decoder, c.low, type.bits, a, b));
}

/* Each class is a range of the bits without their sign. PTX counts zero as normal. */
static void decode_test_class(struct fp_decoder *decoder)
{
    enum { FINITE, INFINITE, NUMBER, NOT_A_NUMBER, SUBNORMAL, NORMAL };
    const struct fp_vector_handlers *vector = decoder->vector;
    unsigned class = fp_take_one(decoder, "finite infinite number notanumber subnormal normal");
    struct fp_type type = fp_take_type(decoder, "f32 f64");
    uint64_t infinity = type.bits == 64 ? 0x7ffULL << 52 : 0xffULL << 23, least_normal = infinity & -infinity;
    uint64_t ranges[][2] = {{0, infinity},     {infinity, infinity + 1}, {0, infinity + 1}, {infinity + 1, UINT64_MAX},
                            {1, least_normal}, {least_normal, infinity}};
    struct fp_value size = fp_read(decoder, 1, type);
    fp_ref *top = type.bits == 64 ? &size.high : &size.low;
    *top = fp_with(decoder, vector->bit_and, *top, ~FP_SIGN);
    struct fp_value above =
        fp_apply(decoder, vector->subtract_wide, 64, size, fp_wide_constant(decoder, ranges[class][0]), FP_NOTHING);
    fp_ref result =
        fp_test(decoder, vector->below, above, fp_wide_constant(decoder, ranges[class][1] - ranges[class][0]));
    if (class == NORMAL)
        result = fp_logic(decoder, FP_LOGIC_OR, result, fp_test(decoder, vector->equal, size, FP_NOTHING));
    fp_write(decoder, FP_PRED, fp_word(result));
}

const struct fp_instruction fp_compare_instructions[] = {
    {"setp", decode_set_predicate, 0, NULL}, {"set", decode_set, 0, NULL},
    {"selp", decode_select, false, NULL},    {"slct", decode_select, true, NULL},
    {"testp", decode_test_class, 0, NULL},   {0},
};
