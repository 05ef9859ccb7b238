/* The video instructions, which work on chosen bytes or halves of their operands. */
#include "lib/emulator/engine/instructions/instructions.h"

enum operation { ADD, SUBTRACT, DISTANCE, MIN, MAX, AVERAGE, SET, SHIFT_LEFT, SHIFT_RIGHT, MULTIPLY_ADD };
/* A row's variant has the operation, and above it how many elements it works on at once. */
enum { ELEMENTS_SHIFT = 4, TWO = 2 << ELEMENTS_SHIFT, FOUR = 4 << ELEMENTS_SHIFT };

/* The suffix of an operand, such as .b1 or .h10. */
struct selector {
    unsigned bits;   /* of an element; 32 without a suffix */
    unsigned digits; /* four bits each, the last lowest */
    unsigned count;
};

struct video {
    enum operation operation;
    unsigned elements;
    struct selector to, a, b;
    bool to_signed, a_signed, b_signed, saturates, wraps;
    int second;          /* ADD, MIN or MAX with c, or -1 */
    unsigned comparison; /* for SET: bits for less, equal and greater */
    /* For MULTIPLY_ADD. */
    bool negates_product, negates_c, plus_one;
    unsigned scale;
};

static int64_t element_of(uint64_t elements, unsigned index, unsigned bits, bool is_signed)
{
    uint64_t top = elements >> index * bits << (64 - bits);
    return is_signed ? (int64_t)top >> (64 - bits) : (int64_t)(top >> (64 - bits));
}

static __int128 clamped(__int128 value, unsigned bits, bool is_signed)
{
    __int128 end = (__int128)1 << (bits - is_signed);
    return FP_MAX(FP_MIN(value, end - 1), is_signed ? -end : 0);
}

static __int128 operate(const struct video *video, enum operation operation, __int128 a, __int128 b)
{
    unsigned shift = (unsigned)(video->wraps ? b & 31 : FP_MIN(b, 32)) & 63;
    __int128 results[] = {[ADD] = a + b,
                          [SUBTRACT] = a - b,
                          [DISTANCE] = a > b ? a - b : b - a,
                          [MIN] = FP_MIN(a, b),
                          [MAX] = FP_MAX(a, b),
                          [AVERAGE] = (a + b + (a + b >= 0)) >> 1,
                          [SET] = video->comparison >> (1 + FP_COMPARE(a, b)) & 1,
                          [SHIFT_LEFT] = a * ((__int128)1 << shift),
                          [SHIFT_RIGHT] = a >> shift,
                          [MULTIPLY_ADD] = a * b};
    return results[operation];
}

static uint32_t merged(uint32_t into, __int128 value, unsigned index, unsigned bits)
{
    uint32_t field = UINT32_MAX >> (32 - bits) << index * bits;
    return (into & ~field) | ((uint32_t)value << index * bits & field);
}

static uint32_t finish_multiply_add(const struct video *video, __int128 product, uint32_t c)
{
    bool is_signed = video->a_signed || video->b_signed || video->negates_product || video->negates_c;
    __int128 addend = element_of(c, 0, 32, video->a_signed || video->b_signed || video->negates_product);
    __int128 sum =
        ((video->negates_product ? -product : product) + (video->negates_c ? -addend : addend) + video->plus_one) >>
        video->scale;
    return (uint32_t)(video->saturates ? clamped(sum, 32, is_signed) : sum);
}

static uint32_t compute_scalar(const struct video *video, uint32_t a, uint32_t b, uint32_t c)
{
    __int128 value = operate(video, video->operation, element_of(a, video->a.digits, video->a.bits, video->a_signed),
                             element_of(b, video->b.digits, video->b.bits, video->b_signed));
    if (video->operation == MULTIPLY_ADD)
        return finish_multiply_add(video, value, c);
    if (video->saturates)
        value = clamped(value, video->to.bits, video->to_signed);
    if (video->second >= 0)
        value = operate(video, (enum operation)video->second, value, element_of(c, 0, 32, video->to_signed));
    return merged(c, value, video->to.digits, video->to.bits);
}

/* Each digit of the destination's selector names an element to compute. Those of the sources pick from both. */
static uint32_t compute_elements(const struct video *video, uint32_t a, uint32_t b, uint32_t c)
{
    unsigned bits = 32 / video->elements;
    uint64_t both = a | (uint64_t)b << 32;
    for (unsigned n = 0; n < video->to.count; n++) {
        unsigned i = video->to.digits >> 4 * n & 15;
        __int128 value =
            operate(video, video->operation, element_of(both, video->a.digits >> 4 * i & 15, bits, video->a_signed),
                    element_of(both, video->b.digits >> 4 * i & 15, bits, video->b_signed));
        if (video->saturates)
            value = clamped(value, bits, video->to_signed);
        c = video->second >= 0 ? c + (uint32_t)value : merged(c, value, i, bits);
    }
    return c;
}

static const struct fp_uop *compute(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct video *video = uop->detail;
    FP_EACH_LANE (lane, mask)
        fp_row_at(exec, uop->refs[0])[lane] = (video->elements ? compute_elements : compute_scalar)(
            video, fp_row_at(exec, uop->refs[2])[lane], fp_row_at(exec, uop->refs[4])[lane],
            fp_row_at(exec, uop->refs[6])[lane]);
    return uop + 1;
}

/* Reads an operand and its suffix, if it has one, which may pick from so many words. */
static fp_ref read_selected(struct fp_decoder *decoder, unsigned index, unsigned words, struct selector *selector,
                            bool *negated)
{
    struct fp_span span = fp_take_operand(decoder, index);
    if (negated && fp_span_starts(decoder, span, "-") && decoder->body->tokens.at[span.end - 1].local) {
        *negated = !*negated;
        span.first++;
    }
    const struct fp_token *name = fp_first_token(decoder->body, span);
    const char *dot = name->local ? memchr(name->at, '.', name->size) : NULL;
    if (!dot)
        return fp_read_span(decoder, span, FP_B32).low;
    *selector = (struct selector){dot[1] == 'b' ? 8 : 16, (unsigned)strtoul(dot + 2, NULL, 16),
                                  name->size - (unsigned)(dot + 2 - name->at)};
    for (unsigned n = 0; n < FP_MIN(selector->count, 8); n++)
        if ((selector->digits >> 4 * n & 15) * selector->bits >= 32 * words || !strchr("bh", dot[1]) ||
            selector->count > 4)
            fp_refuse_instruction(decoder, "the emulator does not know the selector of %.*s", FP_TOKEN_TEXT(name));
    return decoder->homes[name->local - 1].first << FP_VIRTUAL_SHIFT | FP_BANK_REGISTERS;
}

static bool take_is_signed(struct fp_decoder *decoder)
{
    return fp_take_type(decoder, "u32 s32").kind == FP_SIGNED;
}

static struct video take_modifiers(struct fp_decoder *decoder)
{
    static const unsigned comparisons[] = {2, 5, 1, 3, 4, 6};
    static const int seconds[] = {-1, ADD, MIN, MAX};
    struct video video = {.operation = decoder->variant & ((1 << ELEMENTS_SHIFT) - 1),
                          .elements = decoder->variant >> ELEMENTS_SHIFT};
    video.to_signed = video.operation != SET && take_is_signed(decoder);
    video.a_signed = take_is_signed(decoder);
    video.b_signed = take_is_signed(decoder);
    video.saturates = fp_take(decoder, "sat");
    video.second = seconds[1 + fp_take_any(decoder, video.elements ? "add" : "add min max")];
    if (video.operation == SET)
        video.comparison = comparisons[fp_take_one(decoder, "eq ne lt le gt ge")];
    if (video.operation == SHIFT_LEFT || video.operation == SHIFT_RIGHT)
        video.wraps = fp_take_one(decoder, "clamp wrap");
    if (video.operation == MULTIPLY_ADD) {
        video.plus_one = fp_take(decoder, "po");
        video.scale = fp_take(decoder, "shr7") ? 7 : fp_take(decoder, "shr15") ? 15 : 0;
    }
    video.to = video.a = video.b = video.elements == 4 ? (struct selector){8, 0x3210, 4}
                                   : video.elements    ? (struct selector){16, 0x10, 2}
                                                       : (struct selector){32, 0, 1};
    video.b.digits += video.elements == 4 ? 0x4444 : video.elements ? 0x22 : 0;
    return video;
}

static void decode_video(struct fp_decoder *decoder)
{
    struct video video = take_modifiers(decoder);
    struct selector unused;
    unsigned words = video.elements ? 2 : 1;
    bool multiplies = video.operation == MULTIPLY_ADD;
    fp_ref target = read_selected(decoder, 0, 1, &video.to, NULL);
    fp_ref a = read_selected(decoder, 1, words, &video.a, multiplies ? &video.negates_product : NULL);
    fp_ref b = read_selected(decoder, 2, words, &video.b, multiplies ? &video.negates_product : NULL);
    fp_ref c = fp_operand_count(decoder) > 3
                   ? read_selected(decoder, 3, 0, &unused, multiplies ? &video.negates_c : NULL)
                   : FP_ZEROS;
    fp_ref result = fp_compute(decoder, compute, a, b, c);
    fp_last_uop(decoder)->detail = fp_keep(decoder, &video, sizeof video);
    if (fp_is_virtual(target))
        fp_assign(decoder, &target, &result, 1);
    else
        fp_refuse_instruction(decoder, "the result is not a register");
}

#define ALL_WIDTHS(name, operation)                                                         \
    {name, decode_video, operation, NULL}, {name "2", decode_video, operation | TWO, NULL}, \
    {                                                                                       \
        name "4", decode_video, operation | FOUR, NULL                                      \
    }

const struct fp_instruction fp_video_instructions[] = {
    ALL_WIDTHS("vadd", ADD),
    ALL_WIDTHS("vsub", SUBTRACT),
    ALL_WIDTHS("vabsdiff", DISTANCE),
    ALL_WIDTHS("vmin", MIN),
    ALL_WIDTHS("vmax", MAX),
    ALL_WIDTHS("vset", SET),
    {"vavrg2", decode_video, AVERAGE | TWO, NULL},
    {"vavrg4", decode_video, AVERAGE | FOUR, NULL},
    {"vshl", decode_video, SHIFT_LEFT, NULL},
    {"vshr", decode_video, SHIFT_RIGHT, NULL},
    {"vmad", decode_video, MULTIPLY_ADD, NULL},
    {0},
};
