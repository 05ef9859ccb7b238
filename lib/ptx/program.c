#include "lib/ptx/program.h"

#include "lib/ptx/paths.h"

/* Tags of `by_name` beside the units' own numbers. */
#define EXPORTED UINT32_MAX
#define ANY_DEFINED (UINT32_MAX - 1)

struct parser {
    struct fp_program *program;
    uint32_t unit;
    const char *next;
    struct fp_token token;
    struct fp_error *err;
};

static void advance(struct parser *parser)
{
    parser->token = fp_next_token(&parser->next);
}

static bool at(const struct parser *parser, const char *text)
{
    return fp_token_is(&parser->token, text);
}

static bool unexpected(struct parser *parser)
{
    if (parser->token.kind == FP_TOKEN_END)
        return fp_fail(parser->err, "the PTX stops in the middle of a declaration");
    return fp_fail(parser->err, "unexpected '%.*s' in the PTX", (int)FP_MIN(parser->token.size, 60), parser->token.at);
}

/* From an opening bracket to the token after its partner. */
static bool skip_group(struct parser *parser, char open, char close)
{
    size_t depth = 0;
    do {
        if (parser->token.kind == FP_TOKEN_END)
            return unexpected(parser);
        if (parser->token.kind == FP_TOKEN_MARK)
            depth += (size_t)((*parser->token.at == open) - (*parser->token.at == close));
        advance(parser);
    } while (depth);
    return true;
}

static uint64_t name_key(const struct fp_token *name)
{
    return fp_hash(name->at, name->size);
}

static struct fp_symbol *look_up(const struct fp_program *program, uint64_t key, uint32_t tag)
{
    uint32_t number = fp_map_get(&program->by_name, key, tag);
    return number ? &program->symbols.at[number - 1] : NULL;
}

static void add_symbol(struct fp_program *program, const struct fp_symbol *parsed)
{
    struct fp_symbol *symbol = &FP_PUSH(program->symbols);
    *symbol = *parsed;
    uint64_t key = name_key(&symbol->name);
    uint32_t number = (uint32_t)program->symbols.count;
    if (symbol->defined || !look_up(program, key, symbol->unit))
        *fp_map_slot(&program->by_name, key, symbol->unit) = number;
    if (!symbol->defined)
        return;
    struct fp_symbol *rival = look_up(program, key, EXPORTED);
    if (symbol->exported && (!rival || (rival->weak && !symbol->weak)))
        *fp_map_slot(&program->by_name, key, EXPORTED) = number;
    rival = look_up(program, key, ANY_DEFINED);
    if (!rival)
        *fp_map_slot(&program->by_name, key, ANY_DEFINED) = number;
    else if (!rival->exported || !symbol->exported)
        rival->ambiguous = symbol->ambiguous = true;
}

static bool parse_function(struct parser *parser, struct fp_symbol *symbol)
{
    symbol->kind = at(parser, ".entry") ? FP_SYMBOL_KERNEL : FP_SYMBOL_FUNCTION;
    while (!at(parser, "{") && !at(parser, ";")) {
        if (parser->token.kind == FP_TOKEN_END)
            return unexpected(parser);
        if (parser->token.kind == FP_TOKEN_WORD && !symbol->name.at)
            symbol->name = parser->token;
        /* A pragma before the body has a semicolon of its own. */
        if (at(parser, ".pragma"))
            while (!at(parser, ";") && parser->token.kind != FP_TOKEN_END)
                advance(parser);
        if (!at(parser, "("))
            advance(parser);
        else if (!skip_group(parser, '(', ')'))
            return false;
    }
    symbol->end = parser->token.at;
    symbol->defined = at(parser, "{");
    if (symbol->defined)
        return skip_group(parser, '{', '}');
    advance(parser);
    return true;
}

static bool has_literal_name(const struct fp_token *name)
{
    return fp_token_starts(name, "$") || fp_token_starts(name, "__unnamed_") || fp_token_starts(name, "__const_") ||
           fp_token_starts(name, "__const$") || fp_token_starts(name, "__cudart_");
}

static bool parse_variable(struct parser *parser, struct fp_symbol *symbol)
{
    symbol->kind = at(parser, ".global")   ? FP_SYMBOL_GLOBAL
                   : at(parser, ".const")  ? FP_SYMBOL_CONSTANT
                   : at(parser, ".shared") ? FP_SYMBOL_SHARED
                                           : FP_SYMBOL_OTHER;
    bool names_others = false;
    for (; !at(parser, ";"); advance(parser)) {
        if (parser->token.kind == FP_TOKEN_END)
            return unexpected(parser);
        if (parser->token.kind == FP_TOKEN_DIRECTIVE && fp_token_among(&parser->token, ".texref .surfref .samplerref"))
            symbol->kind = FP_SYMBOL_OTHER;
        if (parser->token.kind == FP_TOKEN_WORD && symbol->name.at)
            names_others = true;
        else if (parser->token.kind == FP_TOKEN_WORD)
            symbol->name = parser->token;
    }
    symbol->end = parser->token.at;
    symbol->literal = (symbol->kind == FP_SYMBOL_GLOBAL || symbol->kind == FP_SYMBOL_CONSTANT) && symbol->defined &&
                      !names_others && has_literal_name(&symbol->name);
    advance(parser);
    return true;
}

static bool parse_declaration(struct parser *parser)
{
    struct fp_symbol symbol = {.unit = parser->unit, .defined = true};
    for (; fp_token_among(&parser->token, ".visible .extern .weak .common"); advance(parser)) {
        symbol.exported = true;
        symbol.defined &= !at(parser, ".extern");
        symbol.weak |= at(parser, ".weak") || at(parser, ".common");
    }
    symbol.start = parser->token.at;
    bool is_function = at(parser, ".entry") || at(parser, ".func");
    if (!is_function && !fp_token_among(&parser->token, ".global .const .shared .local .tex"))
        return unexpected(parser);
    if (!(is_function ? parse_function(parser, &symbol) : parse_variable(parser, &symbol)))
        return false;
    if (!symbol.name.at)
        return fp_fail(parser->err, "a declaration in the PTX has no name");
    add_symbol(parser->program, &symbol);
    return true;
}

static void parse_version(struct parser *parser)
{
    advance(parser);
    const char *dot = memchr(parser->token.at, '.', parser->token.size);
    unsigned version = (unsigned)(10 * strtoul(parser->token.at, NULL, 10) + (dot ? strtoul(dot + 1, NULL, 10) : 0));
    parser->program->version = FP_MAX(parser->program->version, version);
    advance(parser);
}

static void parse_target(struct parser *parser)
{
    struct fp_program *program = parser->program;
    do {
        advance(parser);
        if (fp_token_starts(&parser->token, "sm_") || fp_token_starts(&parser->token, "compute_")) {
            char *suffix;
            unsigned sm = (unsigned)strtoul(strchr(parser->token.at, '_') + 1, &suffix, 10);
            bool special = *suffix == 'a' || *suffix == 'f';
            if (sm > program->sm || (sm == program->sm && special)) {
                program->sm = sm;
                program->sm_suffix = special ? *suffix : 0;
            }
        }
        advance(parser);
    } while (at(parser, ","));
}

static bool parse_file(struct parser *parser)
{
    struct fp_program *program = parser->program;
    advance(parser);
    uint64_t number = fp_token_number(&parser->token);
    advance(parser);
    if (parser->token.kind != FP_TOKEN_STRING)
        return unexpected(parser);
    FP_PUSH(program->files) = fp_trace_path(&parser->token);
    *fp_map_slot(&program->file_numbers, number, parser->unit) = (uint32_t)program->files.count;
    for (advance(parser); at(parser, ","); advance(parser))
        advance(parser);
    return true;
}

/* `.alias A, B;` makes A another name for the function B. */
static bool parse_alias(struct parser *parser)
{
    struct fp_program *program = parser->program;
    advance(parser);
    uint64_t key = name_key(&parser->token);
    advance(parser);
    advance(parser);
    uint32_t aliased = fp_map_get(&program->by_name, name_key(&parser->token), parser->unit);
    if (!aliased)
        return unexpected(parser);
    const struct fp_symbol *alias = look_up(program, key, parser->unit);
    if (alias && alias->exported)
        *fp_map_slot(&program->by_name, key, EXPORTED) = aliased;
    *fp_map_slot(&program->by_name, key, parser->unit) = aliased;
    advance(parser);
    return true;
}

static bool parse_item(struct parser *parser)
{
    if (at(parser, ".version")) {
        parse_version(parser);
    } else if (at(parser, ".target")) {
        parse_target(parser);
    } else if (at(parser, ".file")) {
        return parse_file(parser);
    } else if (at(parser, ".alias")) {
        return parse_alias(parser);
    } else if (at(parser, ".address_size")) {
        advance(parser);
        if (!at(parser, "64"))
            return fp_fail(parser->err, "the PTX is not for 64-bit addresses");
        advance(parser);
    } else if (at(parser, ".section")) {
        while (!at(parser, "{") && parser->token.kind != FP_TOKEN_END)
            advance(parser);
        return skip_group(parser, '{', '}');
    } else if (fp_token_among(&parser->token, ".pragma ; ,") || parser->token.kind == FP_TOKEN_STRING) {
        advance(parser);
    } else {
        return parse_declaration(parser);
    }
    return true;
}

bool fp_program_add(struct fp_program *program, const char *text, struct fp_error *err)
{
    struct parser parser = {.program = program, .unit = program->unit_count++, .next = text, .err = err};
    advance(&parser);
    if (!at(&parser, ".version"))
        return fp_fail(err, "the PTX does not start with .version");
    while (parser.token.kind != FP_TOKEN_END)
        if (!parse_item(&parser))
            return false;
    return true;
}

void fp_program_free(struct fp_program *program)
{
    FP_EACH (file, program->files)
        free(*file);
    free(program->files.at);
    free(program->symbols.at);
    fp_map_free(&program->by_name);
    fp_map_free(&program->file_numbers);
    *program = (struct fp_program){0};
}

const struct fp_symbol *fp_program_find(const struct fp_program *program, uint32_t unit, const struct fp_token *name)
{
    uint64_t key = name_key(name);
    const struct fp_symbol *own = look_up(program, key, unit);
    const struct fp_symbol *linked = own && own->exported ? look_up(program, key, EXPORTED) : NULL;
    return linked ? linked : own;
}

const struct fp_symbol *fp_program_kernel(const struct fp_program *program, const char *name)
{
    struct fp_token token = {.at = name, .size = (uint32_t)strlen(name)};
    const struct fp_symbol *symbol = look_up(program, name_key(&token), ANY_DEFINED);
    symbol = symbol ? fp_program_find(program, symbol->unit, &token) : NULL;
    return symbol && symbol->kind == FP_SYMBOL_KERNEL && symbol->defined ? symbol : NULL;
}

const char *fp_program_file(const struct fp_program *program, uint32_t unit, uint64_t number)
{
    uint32_t found = fp_map_get(&program->file_numbers, number, unit);
    return found ? program->files.at[found - 1] : NULL;
}
