#include "lib/emulator/engine/decode/variables.h"

#include "lib/emulator/engine/decode/constants.h"

#define MOST_BYTES (1ULL << 40)

static bool cannot_read(const struct fp_symbol *symbol, struct fp_error *err)
{
    return fp_fail(err, "the emulator cannot read the declaration of %.*s", FP_TOKEN_TEXT(&symbol->name));
}

/* An array whose first size is left out has as many items as its initializer. */
static uint64_t count_items(const char *next)
{
    uint64_t items = 1;
    int depth = 0;
    do {
        struct fp_token token = fp_next_token(&next);
        depth = token.kind == FP_TOKEN_END ? 0 : depth + fp_token_is(&token, "{") - fp_token_is(&token, "}");
        items += depth == 1 && fp_token_is(&token, ",");
    } while (depth > 0);
    return items;
}

bool fp_read_variable(const struct fp_symbol *symbol, struct fp_variable *variable, struct fp_error *err)
{
    *variable = (struct fp_variable){0};
    struct fp_expression text = {.next = symbol->start};
    uint64_t vector = 1;
    for (struct fp_token token; !variable->initializer && (token = fp_next_token(&text.next)).at < symbol->end;) {
        struct fp_token name = {.at = token.at + 1, .size = token.size - 1};
        if (fp_token_is(&token, ".align"))
            variable->alignment = (uint32_t)fp_evaluate(&text, FP_B32);
        else if (fp_token_among(&token, ".v2 .v4 .v8"))
            vector = (uint64_t)(token.at[2] - '0');
        else if (token.kind == FP_TOKEN_DIRECTIVE && fp_type_named(&name).bits)
            variable->type = fp_type_named(&name);
        else if (fp_token_is(&token, "[") && variable->dimension_count + 1 < FP_MOST_DIMENSIONS)
            variable->dimensions[variable->dimension_count++] =
                *fp_peek_token(text.next).at == ']' ? 0 : fp_evaluate(&text, FP_B64);
        else if (fp_token_is(&token, "="))
            variable->initializer = text.next;
        variable->managed |= fp_token_is(&token, ".managed");
        text.failed |= fp_token_is(&token, ",");
    }
    if (variable->dimension_count && !variable->dimensions[0] && variable->initializer)
        variable->dimensions[0] = count_items(variable->initializer);
    if (vector > 1)
        variable->dimensions[variable->dimension_count++] = vector;
    variable->size = variable->type.bits / 8;
    variable->alignment = FP_MAX(variable->alignment, (uint32_t)(variable->size * vector));
    for (unsigned i = 0; i < variable->dimension_count; i++)
        text.failed |= __builtin_mul_overflow(variable->size, variable->dimensions[i], &variable->size);
    return (variable->type.bits >= 8 && !text.failed && variable->size < MOST_BYTES) || cannot_read(symbol, err);
}

struct initializer {
    struct fp_expression text;
    const struct fp_program *program;
    const uint64_t *addresses;
    uint32_t unit;
    struct fp_variable variable;
};

static bool address_of(void *context, const struct fp_token *name, uint64_t *address)
{
    const struct initializer *initializer = context;
    const struct fp_symbol *symbol = fp_program_find(initializer->program, initializer->unit, name);
    *address = symbol ? initializer->addresses[symbol - initializer->program->symbols.at] : 0;
    return symbol != NULL;
}

static bool skip(struct initializer *initializer, char mark)
{
    bool found = *fp_peek_token(initializer->text.next).at == mark;
    if (found)
        fp_next_token(&initializer->text.next);
    return found;
}

static void fill(struct initializer *initializer, unsigned dimension, char *memory, uint64_t size)
{
    const struct fp_variable *variable = &initializer->variable;
    if (dimension == variable->dimension_count) {
        uint64_t bits = fp_evaluate(&initializer->text, variable->type);
        memcpy(memory, &bits, FP_MIN(size, sizeof bits));
        return;
    }
    uint64_t count = variable->dimensions[dimension], index = 0;
    initializer->text.failed |= !skip(initializer, '{');
    for (bool more = true; more && !initializer->text.failed && index < count; more = skip(initializer, ','))
        fill(initializer, dimension + 1, memory + index++ * (size / count), size / count);
    initializer->text.failed |= !skip(initializer, '}');
}

bool fp_initialize_variable(const struct fp_program *program, const struct fp_symbol *symbol, const uint64_t *addresses,
                            char *memory, struct fp_error *err)
{
    struct initializer initializer = {.program = program, .addresses = addresses, .unit = symbol->unit};
    if (!fp_read_variable(symbol, &initializer.variable, err))
        return false;
    if (!initializer.variable.initializer)
        return true;
    initializer.text = (struct fp_expression){initializer.variable.initializer, address_of, &initializer, false, 0};
    fill(&initializer, 0, memory, initializer.variable.size);
    return (!initializer.text.failed && skip(&initializer, ';')) || cannot_read(symbol, err);
}
