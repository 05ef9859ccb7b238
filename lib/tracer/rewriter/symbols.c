/* Names the module's symbols in the rewritten text, and notes which of them the kernel needs. */
#include "lib/tracer/rewriter/rewriter.h"

#include <stdarg.h>

void fp_refuse(struct fp_rewriter *rewriter, const char *format, ...)
{
    if (rewriter->refused)
        return;
    struct fp_error *err = rewriter->preparation.err;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    rewriter->refused = true;
}

const struct fp_symbol *fp_symbol_named(const struct fp_rewriter *rewriter, const struct fp_token *token)
{
    if (token->kind != FP_TOKEN_WORD || token->local)
        return NULL;
    return fp_program_find(&rewriter->module->program, rewriter->plan->body.function->unit, token);
}

static bool keeps_name(const struct fp_symbol *symbol)
{
    return symbol->kind == FP_SYMBOL_KERNEL || fp_is_program_variable(symbol) ||
           (symbol->kind == FP_SYMBOL_SHARED && fp_token_starts(&symbol->name, FP_RESERVED_SHARED_PREFIX)) ||
           (symbol->kind == FP_SYMBOL_FUNCTION && !symbol->defined);
}

static void check_usable(struct fp_rewriter *rewriter, const struct fp_symbol *symbol)
{
    if (symbol->kind == FP_SYMBOL_OTHER)
        fp_refuse(rewriter, "it uses the texture or surface reference %.*s", FP_TOKEN_TEXT(&symbol->name));
    else if (keeps_name(symbol) && symbol->ambiguous)
        fp_refuse(rewriter, "several linked files define %.*s", FP_TOKEN_TEXT(&symbol->name));
    else if (symbol->kind == FP_SYMBOL_FUNCTION && !symbol->defined &&
             !fp_token_among(&symbol->name, "vprintf __assertfail malloc free"))
        fp_refuse(rewriter, "it calls %.*s, which has no PTX", FP_TOKEN_TEXT(&symbol->name));
}

uint32_t fp_use_symbol(struct fp_rewriter *rewriter, const struct fp_symbol *symbol)
{
    uint64_t key = keeps_name(symbol) ? fp_hash(symbol->name.at, symbol->name.size) : fp_symbol_index(rewriter, symbol);
    uint32_t *number = fp_map_slot(&rewriter->numbers, key, keeps_name(symbol));
    if (!*number) {
        *number = fp_is_program_variable(symbol) ? ++rewriter->variable_count : 1;
        FP_PUSH(rewriter->used) = symbol;
        check_usable(rewriter, symbol);
    }
    return (uint32_t)(offsetof(struct fp_control, variables) + (*number - 1) * sizeof(uint64_t));
}

/* Numbers keep apart what several linked files call by one name. */
void fp_put_symbol(struct fp_rewriter *rewriter, const struct fp_symbol *symbol)
{
    fp_use_symbol(rewriter, symbol);
    if (keeps_name(symbol))
        fwrite(symbol->name.at, 1, symbol->name.size, rewriter->out);
    else
        fprintf(rewriter->out, "__fp_s%zu", fp_symbol_index(rewriter, symbol));
}
