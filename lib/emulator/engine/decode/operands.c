#include "lib/emulator/engine/decode/constants.h"
#include "lib/emulator/engine/decode/decoder.h"

enum { MOST_ELEMENTS = 256 };

/* A register, or one element of a vector register. */
struct register_operand {
    struct fp_value rows;
    unsigned bits;     /* of one element; 0 if the operand is no register */
    unsigned elements; /* their rows follow one another */
};

static void refuse_operand(struct fp_decoder *decoder, struct fp_span span)
{
    const struct fp_token *first = fp_first_token(decoder->body, span);
    const struct fp_token *last = span.first < span.end ? &decoder->body->tokens.at[span.end - 1] : first;
    fp_refuse_instruction(decoder, "the emulator cannot use the operand '%.*s' here",
                          (int)FP_MIN(last->at + last->size - first->at, 60), first->at);
}

struct fp_span fp_take_operand(struct fp_decoder *decoder, unsigned index)
{
    if (index >= fp_operand_count(decoder))
        fp_refuse_instruction(decoder, "an instruction lacks an operand");
    else if (index < 64)
        decoder->taken_operands |= 1ULL << index;
    return fp_operand_of(decoder->body, decoder->statement, index);
}

static bool is_mark(const struct fp_token *token, const char *marks)
{
    return token->kind == FP_TOKEN_MARK && strchr(marks, *token->at);
}

unsigned fp_split_list(struct fp_decoder *decoder, struct fp_span span, struct fp_span *items, unsigned most)
{
    items[0] = span;
    if (!is_mark(fp_first_token(decoder->body, span), "{[("))
        return 1;
    unsigned count = 0;
    int depth = 0;
    for (uint32_t first = span.first + 1, i = span.first; i < span.end; i++) {
        const struct fp_token *token = &decoder->body->tokens.at[i];
        depth += is_mark(token, "{[(") - is_mark(token, "}])");
        if (depth > 1 || (depth == 1 && !is_mark(token, ",")) || i == first)
            continue;
        if (count == most) {
            refuse_operand(decoder, span);
            break;
        }
        items[count++] = (struct fp_span){first, i};
        first = i + 1;
    }
    return count;
}

struct fp_span fp_split_pair(const struct fp_decoder *decoder, struct fp_span span, struct fp_span *second)
{
    uint32_t bar = span.first;
    while (bar < span.end && !is_mark(&decoder->body->tokens.at[bar], "|"))
        bar++;
    *second = bar < span.end ? (struct fp_span){bar + 1, span.end} : (struct fp_span){0, 0};
    return (struct fp_span){span.first, bar};
}

static struct register_operand element_of(struct register_operand vector, unsigned index)
{
    fp_ref step = index * (vector.bits == 64 ? 2 : 1) << FP_VIRTUAL_SHIFT;
    return (struct register_operand){
        {vector.rows.low + step, vector.rows.high ? vector.rows.high + step : FP_ZEROS}, vector.bits, 1};
}

static struct register_operand find_register(const struct fp_decoder *decoder, struct fp_span span)
{
    const struct fp_token *name = fp_first_token(decoder->body, span);
    const struct fp_local *local = fp_local_of(decoder->body, name);
    if (!local || local->kind != FP_LOCAL_REGISTER || !local->bits || span.end != span.first + 1)
        return (struct register_operand){0};
    unsigned bits = FP_MIN(local->bits, 64);
    fp_ref low = decoder->homes[name->local - 1].first << FP_VIRTUAL_SHIFT |
                 (bits == 1 ? FP_BANK_PREDICATES : FP_BANK_REGISTERS);
    struct register_operand whole = {
        {low, bits == 64 ? low + (1 << FP_VIRTUAL_SHIFT) : FP_ZEROS}, bits, FP_MAX(local->bytes * 8 / bits, 1)};
    const char *dot = memchr(name->at, '.', name->size), *components = "xyzwrgba";
    if (!dot)
        return whole;
    const char *component = dot + 2 == name->at + name->size ? strchr(components, dot[1]) : NULL;
    unsigned index = component ? (unsigned)(component - components) % 4 : UINT32_MAX;
    return index < whole.elements ? element_of(whole, index) : (struct register_operand){0};
}

static bool suits(struct register_operand reg, struct fp_type type)
{
    return reg.elements == 1 && (reg.bits == 1) == (type.kind == FP_PREDICATE);
}

uint64_t fp_read_number(struct fp_decoder *decoder, struct fp_span span, struct fp_type type)
{
    struct fp_expression expression = {.next = fp_first_token(decoder->body, span)->at};
    uint64_t bits = fp_evaluate(&expression, type);
    if (expression.failed || expression.next <= decoder->body->tokens.at[span.end - 1].at)
        refuse_operand(decoder, span);
    return bits;
}

/* The address of a variable is in its own space. That of a parameter is generic, since ld.param may take either a
 * kernel's or a function's. */
static struct fp_value value_of_name(struct fp_decoder *decoder, struct fp_span span, struct fp_address address)
{
    const struct fp_local *local = fp_local_of(decoder->body, fp_first_token(decoder->body, span));
    return fp_address_in(decoder, address, local && local->kind == FP_LOCAL_PARAMETER ? FP_IN_GENERIC : address.space);
}

struct fp_value fp_read_span(struct fp_decoder *decoder, struct fp_span span, struct fp_type type)
{
    const struct fp_token *first = fp_first_token(decoder->body, span);
    struct register_operand reg = find_register(decoder, span);
    struct fp_address address;
    struct fp_value value;
    if (reg.bits && suits(reg, type))
        return type.bits > 32 ? reg.rows : fp_word(reg.rows.low);
    if (type.kind == FP_PREDICATE && is_mark(first, "!"))
        return fp_word(fp_logic(decoder, FP_LOGIC_NOT_A,
                                fp_read_span(decoder, (struct fp_span){span.first + 1, span.end}, type).low, FP_ZEROS));
    if (first->local && span.end > span.first + 1 &&
        find_register(decoder, (struct fp_span){span.first, span.first + 1}).bits > 1)
        return fp_address_value(decoder, fp_read_address(decoder, span, FP_IN_GENERIC));
    if (fp_read_name(decoder, span, &address))
        value = value_of_name(decoder, span, address);
    else if (*first->at != '%' || !fp_read_special(decoder, first, &value))
        value = fp_wide_constant(decoder, fp_read_number(decoder, span, type));
    return type.bits > 32 ? value : fp_word(value.low);
}

unsigned fp_count_elements(struct fp_decoder *decoder, struct fp_span span)
{
    struct fp_span items[MOST_ELEMENTS];
    unsigned count = fp_span_starts(decoder, span, "{") ? fp_split_list(decoder, span, items, MOST_ELEMENTS) : 0;
    return count > 1 ? count : FP_MAX(find_register(decoder, count ? items[0] : span).elements, 1);
}

/* Finds the registers of a vector operand. Where the list has something else, `items` has that. */
static void find_elements(struct fp_decoder *decoder, struct fp_span span, unsigned count, struct fp_span *items,
                          struct register_operand *registers)
{
    struct register_operand whole = find_register(decoder, span);
    unsigned found = fp_span_starts(decoder, span, "{") ? fp_split_list(decoder, span, items, MOST_ELEMENTS) : 0;
    if (found == 1 && count > 1)
        whole = find_register(decoder, items[0]), found = 0;
    if (!found)
        items[0] = span;
    if (found ? found != count : count != FP_MAX(whole.elements, 1))
        refuse_operand(decoder, span);
    for (unsigned i = 0; i < count; i++) {
        items[i] = i < found ? items[i] : items[0];
        registers[i] = found        ? find_register(decoder, items[i])
                       : whole.bits ? element_of(whole, i % whole.elements)
                                    : whole;
    }
}

void fp_read_vector(struct fp_decoder *decoder, struct fp_span span, struct fp_type type, unsigned count,
                    struct fp_value *values)
{
    struct fp_span items[MOST_ELEMENTS];
    struct register_operand registers[MOST_ELEMENTS];
    find_elements(decoder, span, count, items, registers);
    for (unsigned i = 0; i < count; i++)
        if (registers[i].bits && suits(registers[i], type))
            values[i] = type.bits > 32 ? registers[i].rows : fp_word(registers[i].rows.low);
        else
            values[i] = fp_span_starts(decoder, items[i], "_") ? FP_NOTHING : fp_read_span(decoder, items[i], type);
}

void fp_write_vector(struct fp_decoder *decoder, struct fp_span span, struct fp_type type, unsigned count,
                     const struct fp_value *values)
{
    struct fp_span items[MOST_ELEMENTS];
    struct register_operand registers[MOST_ELEMENTS];
    fp_ref targets[2 * MOST_ELEMENTS], sources[2 * MOST_ELEMENTS];
    unsigned rows = 0;
    if (span.first == span.end || fp_span_starts(decoder, span, "_"))
        return;
    find_elements(decoder, span, count, items, registers);
    for (unsigned i = 0; i < count; i++) {
        struct register_operand reg = registers[i];
        struct fp_value value = values[i];
        if (fp_span_starts(decoder, items[i], "_"))
            continue;
        if (!suits(reg, type) || (type.bits == 64 && reg.bits < 64)) {
            refuse_operand(decoder, items[i]);
            return;
        }
        if (reg.bits > type.bits)
            value = reg.bits == 64 ? fp_widen(decoder, value, type) : fp_word(fp_extend(decoder, value.low, type));
        targets[rows] = reg.rows.low;
        sources[rows++] = value.low;
        if (reg.bits == 64) {
            targets[rows] = reg.rows.high;
            sources[rows++] = value.high;
        }
    }
    fp_assign(decoder, targets, sources, rows);
}

void fp_write_span(struct fp_decoder *decoder, struct fp_span span, struct fp_type type, struct fp_value value)
{
    fp_write_vector(decoder, span, type, 1, &value);
}
