#include "tests/helpers/check.h"
#include "tests/tracer/sim/machine.h"

#define NAME(name) #name,
static const char *const opcode_names[] = {SIM_OPCODES(NAME)};
static const char *const modifier_names[] = {SIM_MODIFIERS(NAME)};
static const char *const special_names[] = {SIM_SPECIALS(NAME)};

struct decoder {
    struct function *function;
    struct fp_body body;
    struct term *locals;
};

static unsigned index_among(struct fp_token token, const char *const *names, unsigned count)
{
    unsigned index = 0;
    while (index < count && !fp_token_is(&token, names[index]))
        index++;
    return index;
}

static uint64_t reserve_shared(struct module *module, uint64_t bytes)
{
    uint64_t at = (module->shared_bytes + 127) / 128 * 128;
    module->shared_bytes = at + bytes;
    return at;
}

static void load_variable(struct module *module, size_t index)
{
    const struct fp_symbol *symbol = &module->program.symbols.at[index];
    const char *next = symbol->start;
    uint64_t element = 1, count = 1, filled = 0;
    bool managed = false;
    struct fp_token token;
    while ((token = fp_next_token(&next)).at < symbol->end && !fp_token_is(&token, "=")) {
        managed |= fp_token_is(&token, ".managed");
        if (token.kind == FP_TOKEN_DIRECTIVE && fp_type_bits(&token))
            element = fp_type_bits(&token) / 8;
        if (token.at > symbol->name.at && token.kind == FP_TOKEN_NUMBER)
            count *= fp_token_number(&token);
    }
    module->sizes[index] = element * count;
    if (symbol->kind == FP_SYMBOL_SHARED) {
        module->addresses[index] = reserve_shared(module, element * count);
        return;
    }
    uint8_t *memory = sim_allocate(element * count, managed ? SIM_MANAGED : SIM_DEVICE);
    module->addresses[index] = (uintptr_t)memory;
    for (; token.at < symbol->end && filled < count; token = fp_next_token(&next))
        if (token.kind == FP_TOKEN_NUMBER)
            memcpy(memory + element * filled++, &(uint64_t){fp_token_number(&token)}, element);
}

bool sim_load(struct module *module, struct fp_error *err)
{
    FP_EACH (text, module->texts)
        if (!fp_program_add(&module->program, *text, err))
            return false;
    size_t count = module->program.symbols.count;
    module->shared_bytes = FIRST_SHARED;
    FP_NEW(module->functions, count);
    FP_NEW(module->addresses, count);
    FP_NEW(module->sizes, count);
    for (size_t i = 0; i < count; i++) {
        const struct fp_symbol *symbol = &module->program.symbols.at[i];
        module->functions[i] = (struct function){.symbol = symbol, .module = module};
        if (symbol->kind > FP_SYMBOL_FUNCTION && symbol->defined)
            load_variable(module, i);
    }
    return true;
}

static struct term special_term(const struct fp_token *token)
{
    const char *dot = memchr(token->at, '.', token->size);
    struct fp_token name = {.at = token->at + 1, .size = (uint32_t)(dot ? dot - token->at : token->size) - 1};
    unsigned special = index_among(name, special_names, SPECIALS);
    if (special == SPECIALS)
        fprintf(stderr, "sim: unknown name %.*s\n", FP_TOKEN_TEXT(token));
    CHECK(special < SPECIALS);
    return (struct term){SPECIAL, dot ? (unsigned)(dot[1] - 'x') : 0, special};
}

static struct term term_of(const struct decoder *decoder, const struct fp_token *token)
{
    const struct module *module = decoder->function->module;
    if (token->local)
        return decoder->locals[token->local - 1];
    if (token->kind == FP_TOKEN_NUMBER || fp_token_among(token, "_ WARP_SZ")) {
        bool is_float = fp_token_starts(token, "0f") || fp_token_starts(token, "0d");
        return (struct term){NUMBER, 0,
                             *token->at == 'W' ? LANES
                             : is_float        ? strtoull(token->at + 2, NULL, 16)
                                               : fp_token_number(token)};
    }
    const struct fp_symbol *symbol = fp_program_find(&module->program, decoder->function->symbol->unit, token);
    if (!symbol)
        return special_term(token);
    size_t index = (size_t)(symbol - module->program.symbols.at);
    if (symbol->kind <= FP_SYMBOL_FUNCTION)
        return (struct term){FUNCTION, 0, index};
    if (symbol->kind == FP_SYMBOL_SHARED)
        return (struct term){symbol->defined ? IN_SHARED : IN_DYNAMIC_SHARED, 0, module->addresses[index]};
    return (struct term){NUMBER, 0, module->addresses[index]};
}

/* Enough of an expression for what compilers and the rewriter write: signs, one sum, and one shift. */
static struct operand decode_operand(const struct decoder *decoder, struct fp_span span)
{
    struct operand operand = {.terms = fp_alloc(MAX_TERMS, sizeof(struct term))};
    bool minus = false, adds = false, shifts = false;
    for (const struct fp_token *token = decoder->body.tokens.at + span.first;
         token < decoder->body.tokens.at + span.end; token++) {
        if (token->kind == FP_TOKEN_MARK) {
            operand.negated |= *token->at == '!';
            minus ^= *token->at == '-';
            adds |= *token->at == '+';
            shifts |= *token->at == '<';
            continue;
        }
        struct term term = term_of(decoder, token);
        term.value = minus ? 0 - term.value : term.value;
        if (shifts)
            operand.terms[operand.count - 1].value <<= term.value;
        else if (adds)
            operand.offset += (int64_t)term.value;
        else if (operand.count < MAX_TERMS)
            operand.terms[operand.count++] = term;
        minus = adds = shifts = false;
    }
    operand.terms = fp_resize(operand.terms, operand.count, sizeof *operand.terms);
    return operand;
}

static void decode_modifier(struct instruction *instruction, struct fp_token part)
{
    struct type type = {*part.at, fp_token_is(&part, "pred") ? 1 : fp_type_bits(&part)};
    if (type.bits)
        *(instruction->type.bits ? &instruction->from : &instruction->type) = type;
    const char *colons = memchr(part.at, ':', part.size);
    part.size = colons ? (uint32_t)(colons - part.at) : part.size;
    instruction->shared_first |= fp_token_is(&part, "shared") && !HAS(instruction, global);
    instruction->modifiers |= 1ULL << index_among(part, modifier_names, MODIFIERS);
}

static void decode_instruction(const struct decoder *decoder, const struct fp_statement *statement,
                               struct instruction *out)
{
    const struct fp_body *body = &decoder->body;
    out->opcode = OP_nothing;
    if (statement->kind != FP_INSTRUCTION ||
        fp_opcode_among(body, statement, "fence membar wgmma ldmatrix stmatrix griddepcontrol prefetch tex"))
        return;
    struct fp_token part = fp_opcode_part(body, statement, 0);
    out->opcode = index_among(part, opcode_names, OP_nothing);
    if (out->opcode == OP_nothing)
        fprintf(stderr, "sim: unknown opcode %.*s\n", FP_TOKEN_TEXT(&part));
    CHECK(out->opcode != OP_nothing && statement->operand_count <= FP_COUNT(out->operands));
    for (unsigned i = 1; (part = fp_opcode_part(body, statement, i)).size; i++)
        decode_modifier(out, part);
    out->guard = decode_operand(decoder, statement->guard);
    for (; out->operand_count < statement->operand_count; out->operand_count++)
        out->operands[out->operand_count] = decode_operand(decoder, fp_operand_of(body, statement, out->operand_count));
}

static void place_locals(struct decoder *decoder)
{
    struct function *function = decoder->function;
    function->frame_bytes = decoder->body.locals.count * sizeof(uint64_t);
    FP_NEW(decoder->locals, decoder->body.locals.count);
    for (size_t i = 0; i < decoder->body.locals.count; i++) {
        const struct fp_local *local = &decoder->body.locals.at[i];
        if (local->kind == FP_LOCAL_REGISTER) {
            decoder->locals[i] = (struct term){REGISTER, 0, i};
        } else if (local->kind == FP_LOCAL_LABEL) {
            decoder->locals[i] = (struct term){NUMBER, 0, local->statement};
        } else if (local->kind == FP_LOCAL_SHARED) {
            decoder->locals[i] = (struct term){IN_SHARED, 0, reserve_shared(function->module, local->bytes)};
        } else {
            decoder->locals[i] = (struct term){IN_FRAME, local->bytes, function->frame_bytes};
            function->frame_bytes += (local->bytes + 7) / 8 * 8;
        }
    }
    FP_EACH (number, decoder->body.parameter_locals)
        FP_PUSH(function->parameters) = decoder->locals[*number - 1];
    for (uint32_t i = decoder->body.result.first; i < decoder->body.result.end; i++)
        if (decoder->body.tokens.at[i].local)
            function->result = decoder->locals[decoder->body.tokens.at[i].local - 1];
}

void sim_decode(struct function *function)
{
    if (function->code || !function->symbol->defined)
        return;
    struct decoder decoder = {.function = function};
    struct fp_error err;
    CHECK_OK(fp_body_parse(function->symbol, &decoder.body, &err), err);
    place_locals(&decoder);
    size_t count = decoder.body.statements.count;
    FP_NEW(function->code, count + 1);
    function->code[count].opcode = OP_ret;
    for (size_t i = 0; i < count; i++) {
        struct instruction *instruction = &function->code[i];
        decode_instruction(&decoder, &decoder.body.statements.at[i], instruction);
        for (unsigned n = 0; n < instruction->operand_count; n++)
            if (instruction->operands[n].count && instruction->operands[n].terms->kind == FUNCTION)
                sim_decode(&function->module->functions[instruction->operands[n].terms->value]);
    }
    free(decoder.locals);
    fp_body_free(&decoder.body);
}
