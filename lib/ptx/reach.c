#include "lib/ptx/reach.h"

struct search {
    const struct fp_program *program;
    struct fp_reach *reach;
    bool *found; /* by symbol */
};

static void add_named(struct search *search, uint32_t unit, const struct fp_token *name)
{
    const struct fp_symbol *symbol = fp_program_find(search->program, unit, name);
    if (!symbol || symbol->kind == FP_SYMBOL_KERNEL || search->found[symbol - search->program->symbols.at])
        return;
    search->found[symbol - search->program->symbols.at] = true;
    FP_PUSH(search->reach->symbols) = symbol;
}

static void add_all_functions(struct search *search)
{
    search->reach->calls_indirectly = true;
    FP_EACH (symbol, search->program->symbols)
        if (symbol->kind == FP_SYMBOL_FUNCTION && symbol->defined)
            add_named(search, symbol->unit, &symbol->name);
}

static void scan_body(struct search *search, const struct fp_symbol *function)
{
    const char *next = function->end;
    int depth = 0;
    do {
        struct fp_token token = fp_next_token(&next);
        if (token.kind == FP_TOKEN_END)
            return;
        if (token.kind == FP_TOKEN_MARK)
            depth += (*token.at == '{') - (*token.at == '}');
        else if (token.kind == FP_TOKEN_WORD && *token.at != '%' && !memchr(token.at, '.', token.size))
            add_named(search, function->unit, &token);
        else if (!search->reach->calls_indirectly &&
                 (fp_token_is(&token, ".callprototype") || fp_token_is(&token, ".calltargets")))
            add_all_functions(search);
    } while (depth);
}

void fp_find_reach(const struct fp_program *program, const struct fp_symbol *kernel, struct fp_reach *reach)
{
    *reach = (struct fp_reach){0};
    struct search search = {.program = program, .reach = reach};
    FP_NEW(search.found, program->symbols.count);
    FP_PUSH(reach->symbols) = kernel;
    for (size_t i = 0; i < reach->symbols.count; i++)
        if (reach->symbols.at[i]->kind <= FP_SYMBOL_FUNCTION && reach->symbols.at[i]->defined)
            scan_body(&search, reach->symbols.at[i]);
    free(search.found);
}
