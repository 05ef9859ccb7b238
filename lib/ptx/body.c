#include "lib/ptx/body.h"

enum { MAX_NESTING = 256, MAX_TOKENS = 1 << 28 };

struct parser {
    struct fp_body *body;
    const char *next;
    struct fp_token token;
    uint32_t scope, nesting;
    uint32_t last_jump; /* the last branch or label */
    /* By scope. A family is declared as %r<100>; its members become locals when they are first used. */
    struct fp_map names, families, members;
    /* Each spelling of an opcode is decoded once. */
    struct fp_map opcode_numbers;
    FP_VEC(struct fp_ptx_opcode) opcodes;
    struct fp_error *err;
};

static void advance(struct parser *parser)
{
    parser->token = fp_next_token(&parser->next);
}

static bool at_mark(const struct parser *parser, char mark)
{
    return parser->token.kind == FP_TOKEN_MARK && *parser->token.at == mark;
}

static uint32_t here(const struct parser *parser)
{
    return (uint32_t)parser->body->tokens.count;
}

static void take(struct parser *parser)
{
    FP_PUSH(parser->body->tokens) = parser->token;
    advance(parser);
}

static uint32_t add_local(struct fp_body *body, struct fp_local local)
{
    FP_PUSH(body->locals) = local;
    return (uint32_t)body->locals.count;
}

/* The index in a member of a family, as in %r12, and the length of what precedes it. */
static uint32_t family_prefix(const struct fp_token *name)
{
    uint32_t size = name->size;
    while (size && name->at[size - 1] >= '0' && name->at[size - 1] <= '9')
        size--;
    return size;
}

static uint32_t find_member(struct parser *parser, const struct fp_token *name, uint32_t scope)
{
    for (uint32_t prefix = family_prefix(name); prefix < name->size && name->size - prefix < 12; prefix++) {
        uint32_t family = fp_map_get(&parser->families, fp_hash(name->at, prefix), scope);
        uint64_t index = strtoull(name->at + prefix, NULL, 10);
        if (!family || index >= parser->body->locals.at[family - 1].mentions)
            continue;
        uint32_t *member = fp_map_slot(&parser->members, index, family);
        if (!*member) {
            struct fp_local local = parser->body->locals.at[family - 1];
            local.mentions = 0;
            *member = add_local(parser->body, local);
        }
        return *member;
    }
    return 0;
}

static void resolve(struct parser *parser, struct fp_token *token, uint32_t scope)
{
    const char *dot = memchr(token->at, '.', token->size);
    struct fp_token name = {.at = token->at, .size = dot ? (uint32_t)(dot - token->at) : token->size};
    uint64_t key = fp_hash(name.at, name.size);
    for (;; scope = parser->body->scopes.at[scope].outer) {
        uint32_t local = fp_map_get(&parser->names, key, scope);
        token->local = local ? local : find_member(parser, &name, scope);
        if (token->local || !scope)
            return;
    }
}

static void read_qualifier(const struct fp_token *token, struct fp_local *local, bool *in_pointer)
{
    static const char *const spaces[] = {".reg", ".param", ".local", ".shared", ".global .const"};
    *in_pointer |= fp_token_is(token, ".ptr");
    for (unsigned kind = 0; kind < FP_COUNT(spaces) && !*in_pointer; kind++)
        if (fp_token_among(token, spaces[kind]))
            local->kind = kind;
    if (fp_token_is(token, ".pred"))
        local->bits = 1;
    else if (fp_type_bits(token))
        local->bits = fp_type_bits(token);
    else if (fp_token_among(token, ".v2 .v4"))
        local->bytes = token->at[2] - '0';
    else if (fp_token_is(token, ".align") && !*in_pointer)
        local->alignment = (uint32_t)fp_token_number(token + 1);
}

/* Declares the names in a list of declarations, which a comma or a qualifier separates. A token follows the span. */
static void declare(struct parser *parser, struct fp_span span, bool are_parameters)
{
    struct fp_body *body = parser->body;
    struct fp_local type = {0};
    bool in_pointer = false, named = true;
    for (struct fp_token *token = body->tokens.at + span.first, *end = body->tokens.at + span.end;
         token < end && !fp_token_is(token, "="); token++) {
        if (token->kind == FP_TOKEN_DIRECTIVE) {
            if (named)
                type = (struct fp_local){.bytes = 1};
            in_pointer &= !named;
            named = false;
            read_qualifier(token, &type, &in_pointer);
        } else if (token->kind == FP_TOKEN_WORD) {
            struct fp_local local = type;
            bool is_family = end - token > 2 && fp_token_is(token + 1, "<");
            local.bytes *= local.bits / 8;
            local.alignment = FP_MAX(FP_MAX(local.alignment, local.bytes), 1);
            for (const struct fp_token *size = token + 2; size < end && fp_token_is(size - 1, "["); size += 3)
                local.bytes *= (uint32_t)fp_token_number(size);
            local.mentions = is_family ? (uint32_t)fp_token_number(token + 2) : 0;
            token->local = add_local(body, local);
            *fp_map_slot(is_family ? &parser->families : &parser->names, fp_hash(token->at, token->size),
                         parser->scope) = token->local;
            if (are_parameters)
                FP_PUSH(body->parameter_locals) = token->local;
            named = true;
        }
    }
}

static struct fp_span take_until(struct parser *parser, const char *limit, char mark)
{
    uint32_t first = here(parser);
    while (parser->token.kind != FP_TOKEN_END && parser->token.at < limit && !at_mark(parser, mark))
        take(parser);
    return (struct fp_span){first, here(parser)};
}

static void parse_header(struct parser *parser)
{
    struct fp_body *body = parser->body;
    body->result = take_until(parser, body->function->name.at, 0);
    take(parser);
    if (at_mark(parser, '(')) {
        take(parser);
        body->parameters = take_until(parser, body->function->end, ')');
        take(parser);
    }
    body->attributes = take_until(parser, body->function->end, 0);
    take(parser);
    declare(parser, body->result, false);
    declare(parser, body->parameters, true);
}

static struct fp_position parse_position(struct parser *parser)
{
    uint32_t numbers[3] = {0};
    for (unsigned i = 0; i < 3 && parser->token.kind == FP_TOKEN_NUMBER; i++, advance(parser))
        numbers[i] = (uint32_t)fp_token_number(&parser->token);
    return (struct fp_position){numbers[0], numbers[1], numbers[2]};
}

/* .loc FILE LINE COLUMN [, function_name LABEL [+ N], inlined_at FILE LINE COLUMN] */
static void parse_loc(struct parser *parser)
{
    advance(parser);
    struct fp_position position = parse_position(parser), inlined_at;
    bool inlined = at_mark(parser, ',');
    if (inlined) {
        while (parser->token.kind != FP_TOKEN_END && !fp_token_is(&parser->token, "inlined_at"))
            advance(parser);
        advance(parser);
        inlined_at = parse_position(parser);
    }
    fp_locs_move(&parser->body->places, &position, inlined ? &inlined_at : NULL);
}

static void take_resolved(struct parser *parser)
{
    if (parser->token.kind == FP_TOKEN_WORD)
        resolve(parser, &parser->token, parser->scope);
    take(parser);
}

static void parse_operands(struct parser *parser, struct fp_statement *statement)
{
    struct fp_body *body = parser->body;
    statement->first_operand = (uint32_t)body->operands.count;
    while (parser->token.kind != FP_TOKEN_END && !at_mark(parser, ';')) {
        uint32_t first = here(parser);
        for (int depth = 0; parser->token.kind != FP_TOKEN_END && !at_mark(parser, ';'); take_resolved(parser)) {
            if (depth == 0 && at_mark(parser, ','))
                break;
            if (parser->token.kind == FP_TOKEN_MARK)
                depth += !!strchr("([{", *parser->token.at) - !!strchr(")]}", *parser->token.at);
        }
        FP_PUSH(body->operands) = (struct fp_span){first, here(parser)};
        statement->operand_count++;
        if (at_mark(parser, ','))
            take(parser);
    }
}

static void note_flow(struct parser *parser, const struct fp_statement *statement)
{
    struct fp_body *body = parser->body;
    uint32_t index = (uint32_t)body->statements.count;
    struct fp_span first = fp_operand_of(body, statement, 0);
    for (uint32_t i = first.first; i < first.end && *fp_first_token(body, first)->at != '['; i++)
        if (body->tokens.at[i].local)
            body->locals.at[body->tokens.at[i].local - 1].writes++;
    uint32_t written = fp_first_token(body, first)->local;
    if (written && body->locals.at[written - 1].kind == FP_LOCAL_REGISTER)
        body->locals.at[written - 1].statement = index;
    if (!fp_statement_is(statement, FP_JUMPS))
        return;
    const struct fp_local *tested =
        statement->guard.end ? fp_local_of(body, &body->tokens.at[statement->guard.end - 1]) : NULL;
    if (tested && tested->statement > parser->last_jump && tested->statement < index)
        fp_locs_rejoin(&body->places, body->statements.at[tested->statement].place);
    parser->last_jump = index;
}

static void parse_instruction(struct parser *parser, struct fp_statement *statement)
{
    struct fp_body *body = parser->body;
    if (at_mark(parser, '@')) {
        advance(parser);
        statement->guard.first = here(parser);
        if (at_mark(parser, '!'))
            take(parser);
        take_resolved(parser);
        statement->guard.end = statement->tokens.first = here(parser);
    }
    /* Blanks may stand between the parts of an opcode. */
    struct fp_token opcode = parser->token;
    for (advance(parser); parser->token.kind == FP_TOKEN_DIRECTIVE; advance(parser))
        opcode.size = (uint32_t)(parser->next - opcode.at);
    FP_PUSH(body->tokens) = opcode;
    statement->opcode = *FP_ITEM_FOR(parser->opcodes, &parser->opcode_numbers, fp_hash(opcode.at, opcode.size), 0,
                                     fp_decode_opcode(&opcode));
    parse_operands(parser, statement);
    statement->tokens.end = here(parser);
    note_flow(parser, statement);
    advance(parser);
}

static void parse_label(struct parser *parser, struct fp_statement *statement)
{
    struct fp_local label = {.kind = FP_LOCAL_LABEL, .statement = (uint32_t)parser->body->statements.count};
    parser->last_jump = label.statement;
    parser->token.local = add_local(parser->body, label);
    *fp_map_slot(&parser->names, fp_hash(parser->token.at, parser->token.size), parser->scope) = parser->token.local;
    take(parser);
    take(parser);
    statement->tokens.end = here(parser);
}

static void parse_directive(struct parser *parser, struct fp_statement *statement)
{
    bool declares = fp_token_among(&parser->token, ".reg .param .local .shared .global .const");
    while (parser->token.kind != FP_TOKEN_END && !at_mark(parser, ';'))
        take(parser);
    statement->tokens.end = here(parser);
    take(parser);
    if (declares)
        declare(parser, statement->tokens, false);
}

static void parse_brace(struct parser *parser, struct fp_statement *statement)
{
    struct fp_body *body = parser->body;
    if (statement->kind == FP_OPEN_BRACE) {
        FP_PUSH(body->scopes) = (struct fp_scope_entry){parser->scope, (uint32_t)body->statements.count};
        parser->scope = (uint32_t)body->scopes.count - 1;
        parser->nesting++;
    } else {
        parser->scope = body->scopes.at[parser->scope].outer;
        parser->nesting--;
    }
    take(parser);
    statement->tokens.end = here(parser);
}

static void parse_statement(struct parser *parser)
{
    struct fp_statement statement = {.tokens.first = here(parser), .scope = parser->scope, .opcode = fp_no_opcode};
    struct fp_token after = fp_peek_token(parser->next);
    if (at_mark(parser, '{') || at_mark(parser, '}')) {
        statement.kind = at_mark(parser, '{') ? FP_OPEN_BRACE : FP_CLOSE_BRACE;
        parse_brace(parser, &statement);
    } else if (parser->token.kind == FP_TOKEN_DIRECTIVE) {
        statement.kind = FP_DIRECTIVE;
        parse_directive(parser, &statement);
    } else if (parser->token.kind == FP_TOKEN_WORD && fp_token_is(&after, ":")) {
        statement.kind = FP_LABEL;
        parse_label(parser, &statement);
    } else {
        parse_instruction(parser, &statement);
    }
    statement.place = parser->body->places.current;
    FP_PUSH(parser->body->statements) = statement;
}

/* A label may be used before it stands, and one in braces hides another outside them. */
static void finish_names(struct parser *parser)
{
    struct fp_body *body = parser->body;
    FP_EACH (statement, body->statements) {
        bool lists_labels = fp_token_is(fp_first_token(body, statement->tokens), ".branchtargets");
        if (statement->kind != FP_INSTRUCTION && !lists_labels)
            continue;
        bool jumps = lists_labels || fp_statement_is(statement, FP_JUMPS);
        for (uint32_t i = statement->guard.end ? statement->guard.first : statement->tokens.first;
             i < statement->tokens.end; i++) {
            struct fp_token *token = &body->tokens.at[i];
            if (jumps && i > statement->tokens.first && token->kind == FP_TOKEN_WORD)
                resolve(parser, token, statement->scope);
            if (token->local)
                body->locals.at[token->local - 1].mentions++;
        }
    }
}

static bool parse_statements(struct parser *parser)
{
    while (parser->nesting || !at_mark(parser, '}')) {
        if (parser->token.kind == FP_TOKEN_END)
            return fp_fail(parser->err, "the PTX stops in the middle of a function");
        if (parser->nesting > MAX_NESTING || here(parser) > MAX_TOKENS)
            return fp_fail(parser->err, "a function in the PTX is over the limit of 256 nested braces or 2^28 tokens");
        if (at_mark(parser, ';'))
            advance(parser);
        else if (fp_token_is(&parser->token, ".loc"))
            parse_loc(parser);
        else
            parse_statement(parser);
    }
    finish_names(parser);
    return true;
}

bool fp_body_parse(const struct fp_symbol *function, struct fp_body *body, struct fp_error *err)
{
    *body = (struct fp_body){.function = function};
    struct parser parser = {.body = body, .next = function->start, .err = err};
    FP_PUSH(body->scopes) = (struct fp_scope_entry){0, 0};
    advance(&parser);
    parse_header(&parser);
    bool ok = parse_statements(&parser);
    fp_map_free(&parser.names);
    fp_map_free(&parser.families);
    fp_map_free(&parser.members);
    fp_map_free(&parser.opcode_numbers);
    free(parser.opcodes.at);
    return ok;
}

void fp_body_free(struct fp_body *body)
{
    free(body->tokens.at);
    free(body->parameter_locals.at);
    free(body->statements.at);
    free(body->operands.at);
    free(body->locals.at);
    free(body->scopes.at);
    fp_locs_free(&body->places);
}
