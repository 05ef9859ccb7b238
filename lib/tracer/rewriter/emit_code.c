/* Copies a function's own text into the rewritten module. */
#include "lib/tracer/rewriter/rewriter.h"
#include "lib/tracer/ring.h"

#include <inttypes.h>

static void put_token(struct fp_rewriter *rewriter, const struct fp_token *token, bool is_callee)
{
    const struct fp_symbol *symbol = fp_symbol_named(rewriter, token);
    const struct fp_symbol *symbols = rewriter->module->program.symbols.at;
    if (!symbol) {
        fwrite(token->at, 1, token->size, rewriter->out);
        return;
    }
    if (symbol->kind == FP_SYMBOL_KERNEL ||
        (symbol->kind == FP_SYMBOL_FUNCTION && !is_callee && !fp_keeps_pointers_local(symbol))) {
        fp_refuse(rewriter, "it takes the address of the function %.*s", FP_TOKEN_TEXT(token));
        return;
    }
    if (symbol->kind == FP_SYMBOL_FUNCTION)
        FP_PUSH(rewriter->calls) =
            (struct fp_keyed){(uint64_t)(rewriter->plan->body.function - symbols), (uint64_t)(symbol - symbols)};
    fp_put_symbol(rewriter, symbol);
}

static void put_gap(struct fp_rewriter *rewriter, const struct fp_token *token)
{
    if (token->at != token[-1].at + token[-1].size)
        fputc(' ', rewriter->out);
}

void fp_put_tokens(struct fp_rewriter *rewriter, struct fp_span span)
{
    for (uint32_t i = span.first; i < span.end; i++) {
        const struct fp_token *token = &rewriter->plan->body.tokens.at[i];
        if (i > span.first)
            put_gap(rewriter, token);
        put_token(rewriter, token, false);
    }
}

static const struct fp_symbol *borrowed_at(const struct fp_rewriter *rewriter, uint32_t index)
{
    const struct fp_symbol *symbol = fp_symbol_named(rewriter, &rewriter->plan->body.tokens.at[index]);
    return symbol && fp_is_program_variable(symbol) ? symbol : NULL;
}

/* Outside brackets only a variable may have an offset, so that goes into the register with it. */
static bool is_bare_variable(const struct fp_rewriter *rewriter, struct fp_span operand)
{
    return operand.first < operand.end && borrowed_at(rewriter, operand.first);
}

/* Loads the address of each borrowed variable into a register named after its token. Returns whether it opened a
 * brace for those. */
static bool fetch_borrowed(struct fp_rewriter *rewriter, const struct fp_statement *statement)
{
    bool opened = false;
    for (uint32_t n = 0; n < statement->operand_count; n++) {
        struct fp_span operand = fp_operand_of(&rewriter->plan->body, statement, n);
        for (uint32_t i = operand.first; i < operand.end; i++) {
            const struct fp_symbol *symbol = borrowed_at(rewriter, i);
            if (!symbol)
                continue;
            fprintf(rewriter->out, "%s.reg .b64 %%fp_v%u;\nld.const.u64 %%fp_v%u, [" FP_CONTROL_NAME "+%u];\n",
                    opened ? "" : "{\n", i, i, fp_use_symbol(rewriter, symbol));
            opened = true;
            if (i == operand.first && i + 1 < operand.end) {
                fprintf(rewriter->out, "add.s64 %%fp_v%u, %%fp_v%u, 0", i, i);
                fp_put_tokens(rewriter, (struct fp_span){i + 1, operand.end});
                fputs(";\n", rewriter->out);
            }
        }
    }
    return opened;
}

static void put_operand(struct fp_rewriter *rewriter, struct fp_span operand, const struct fp_token *callee)
{
    uint32_t end = is_bare_variable(rewriter, operand) ? operand.first + 1 : operand.end;
    for (uint32_t i = operand.first; i < end; i++) {
        const struct fp_token *token = &rewriter->plan->body.tokens.at[i];
        if (i > operand.first)
            put_gap(rewriter, token);
        if (borrowed_at(rewriter, i))
            fprintf(rewriter->out, "%%fp_v%u", i);
        else
            put_token(rewriter, token, callee && token == callee);
    }
}

static void put_opcode(struct fp_rewriter *rewriter, const struct fp_statement *statement)
{
    const struct fp_body *body = &rewriter->plan->body;
    const struct fp_token *opcode = fp_first_token(body, statement->tokens);
    if (statement->opcode.spaces[0] != FP_IN_CONSTANT) {
        fwrite(opcode->at, 1, opcode->size, rewriter->out);
        return;
    }
    if (fp_statement_is(statement, FP_TESTS_SPACE))
        fp_refuse(rewriter, "it asks whether an address is in constant memory");
    struct fp_token part;
    for (unsigned i = 0; i < 32 && (part = fp_opcode_part(body, statement, i)).size; i++) {
        fputs(i ? "." : "", rewriter->out);
        if (fp_token_is(&part, "const"))
            fputs("global", rewriter->out);
        else
            fwrite(part.at, 1, part.size, rewriter->out);
    }
}

/* The callee gets a context, and the memo. */
static void put_context_argument(struct fp_rewriter *rewriter, const struct fp_probe *call)
{
    struct fp_context_change change =
        fp_call_context(rewriter->plan, call, fp_site_number(rewriter, call), fp_flags_of(rewriter, call));
    fprintf(rewriter->out,
            "and.b64 %%fp_t64, %%fp_context, 0x%" PRIx64 ";\nor.b64 %%fp_t64, %%fp_t64, 0x%" PRIx64 ";\n", change.keep,
            change.set);
    fputs("{\n.param .b64 __fp_0, __fp_1;\nst.param.b64 [__fp_0], %fp_t64;\nst.param.b64 [__fp_1], %fp_memo;\n",
          rewriter->out);
}

static void put_instruction(struct fp_rewriter *rewriter, const struct fp_statement *statement,
                            const struct fp_probe *call)
{
    const struct fp_body *body = &rewriter->plan->body;
    const struct fp_token *callee = fp_callee(body, statement);
    if (callee && !fp_symbol_named(rewriter, callee) && !(call && fp_keeps_pointers_local(body->function)))
        fp_refuse(rewriter, "it calls a virtual function or through a function pointer");
    bool opened = fetch_borrowed(rewriter, statement), has_arguments = false;
    if (call)
        put_context_argument(rewriter, call);
    if (statement->guard.end) {
        fputc('@', rewriter->out);
        fp_put_tokens(rewriter, statement->guard);
        fputc(' ', rewriter->out);
    }
    put_opcode(rewriter, statement);
    for (uint32_t n = 0; n < statement->operand_count; n++) {
        struct fp_span operand = fp_operand_of(body, statement, n);
        bool is_list = call && n && operand.end - operand.first >= 2 && fp_token_is(fp_first_token(body, operand), "(");
        has_arguments |= is_list;
        operand.end -= is_list;
        fputs(n ? ", " : " ", rewriter->out);
        put_operand(rewriter, operand, callee);
        if (is_list)
            fputs(operand.end - operand.first > 1 ? ", __fp_0, __fp_1)" : "__fp_0, __fp_1)", rewriter->out);
    }
    fprintf(rewriter->out, "%s;\n%s%s", call && !has_arguments ? ", (__fp_0, __fp_1)" : "", call ? "}\n" : "",
            opened ? "}\n" : "");
}

static bool is_left_out(const struct fp_body *body, const struct fp_statement *statement)
{
    /* The first would now be about a probe's load, and the second would take shared memory that the launch lacks. */
    const struct fp_token *pragma = fp_pragma_text(body, statement);
    if (pragma)
        return fp_token_starts(pragma, FP_USED_BYTES_PRAGMA) || fp_token_is(pragma, "\"enable_smem_spilling\"");
    /* Handing registers between warps assumes the original's count, and with another could wait for ever. */
    return fp_statement_is(statement, FP_SETS_REGISTERS) ||
           (fp_statement_is(statement, FP_HINT) && statement->opcode.spaces[0] == FP_IN_CONSTANT);
}

void fp_put_statement(struct fp_rewriter *rewriter, const struct fp_statement *statement, const struct fp_probe *call)
{
    const struct fp_body *body = &rewriter->plan->body;
    if (is_left_out(body, statement))
        return;
    if (statement->kind == FP_INSTRUCTION) {
        put_instruction(rewriter, statement, call);
        return;
    }
    if (fp_token_among(fp_first_token(body, statement->tokens), ".global .const"))
        fp_refuse(rewriter, "it declares a global variable inside a function");
    /* The functions that a prototype stands for have got two more parameters. */
    bool is_prototype = fp_token_is(fp_first_token(body, statement->tokens), ".callprototype");
    fp_put_tokens(rewriter, (struct fp_span){statement->tokens.first, statement->tokens.end - is_prototype});
    fputs(is_prototype                      ? ", .param .b64 _, .param .b64 _);\n"
          : statement->kind == FP_DIRECTIVE ? ";\n"
                                            : "\n",
          rewriter->out);
}

void fp_put_header(struct fp_rewriter *rewriter)
{
    const struct fp_body *body = &rewriter->plan->body;
    bool is_kernel = body->function->kind == FP_SYMBOL_KERNEL;
    fputs(is_kernel ? ".visible " : "", rewriter->out);
    fp_put_tokens(rewriter, body->result);
    fputc(' ', rewriter->out);
    fp_put_symbol(rewriter, body->function);
    fputc('(', rewriter->out);
    fp_put_tokens(rewriter, body->parameters);
    fprintf(rewriter->out, "%s.param .b64 __fp_context%s)\n", body->parameter_locals.count ? ", " : "",
            is_kernel ? "" : ", .param .b64 __fp_memo");
    for (uint32_t i = body->attributes.first; i < body->attributes.end; i++) {
        /* Each launch decides these anew. */
        if (fp_token_among(&body->tokens.at[i], ".maxnreg .minnctapersm"))
            i++;
        else
            fprintf(rewriter->out, "%.*s ", FP_TOKEN_TEXT(&body->tokens.at[i]));
    }
    fputc('\n', rewriter->out);
}
