/* Emits the code that brings an instruction's operands into 64-bit registers. */
#include "lib/tracer/rewriter/rewriter.h"
#include "lib/tracer/ring.h"
#include "tracefmt/record.h"

static void put_move(struct fp_rewriter *rewriter, const char *opcode, const char *to, struct fp_span from)
{
    fprintf(rewriter->out, "%s %s, ", opcode, to);
    fp_put_tokens(rewriter, from);
    fputs(";\n", rewriter->out);
}

static void put_fold(struct fp_rewriter *rewriter, const char *to, const char *more)
{
    fprintf(rewriter->out, "mad.lo.u64 %s, %s, 0x%llx, %s;\n", to, to, FP_FOLD_FACTOR, more);
}

/* How wide the operand itself is: a register may be wider than the instruction's type. */
static unsigned width_of(const struct fp_body *body, struct fp_span operand, unsigned bits)
{
    const struct fp_token *first = fp_first_token(body, operand);
    const struct fp_local *local = fp_local_of(body, first);
    if (local && local->kind == FP_LOCAL_REGISTER)
        return local->bits;
    if (fp_token_starts(first, "0f") || fp_token_starts(first, "0F") || fp_token_starts(first, "%"))
        return FP_MAX(bits, 32);
    return 64;
}

static bool is_decimal_fraction(const struct fp_body *body, struct fp_span operand)
{
    const struct fp_token *last = &body->tokens.at[operand.end - 1];
    return last->kind == FP_TOKEN_NUMBER && memchr(last->at, '.', last->size);
}

static void put_scalar(struct fp_rewriter *rewriter, struct fp_span operand, unsigned bits, bool whole, const char *to)
{
    const struct fp_body *body = &rewriter->plan->body;
    FILE *out = rewriter->out;
    if (operand.first >= operand.end || fp_token_is(fp_first_token(body, operand), "_")) {
        fprintf(out, "mov.b64 %s, 0;\n", to);
        return;
    }
    bool fraction = is_decimal_fraction(body, operand);
    unsigned width = fraction ? FP_MAX(bits, 32) : width_of(body, operand, bits);
    if (width == 128) {
        fputs("{\n.reg .b64 %fp_high;\n", out);
        fprintf(out, "mov.b128 {%s, %%fp_high}, ", to);
        fp_put_tokens(rewriter, operand);
        fputs(";\n", out);
        if (whole)
            put_fold(rewriter, to, "%fp_high");
        fputs("}\n", out);
    } else if (width == 64) {
        put_move(rewriter, fraction ? "mov.f64" : "mov.b64", to, operand);
    } else if (width == 8) {
        put_move(rewriter, "cvt.u64.u8", to, operand);
    } else {
        put_move(rewriter,
                 fraction      ? "mov.f32"
                 : width == 16 ? "mov.b16"
                               : "mov.b32",
                 width == 16 ? "%fp_t16" : "%fp_t32", operand);
        fprintf(out, "cvt.u64.u%u %s, %%fp_t%u;\n", width, to, width);
    }
    if (bits < FP_MIN(width, 64))
        fprintf(out, "and.b64 %s, %s, 0x%llx;\n", to, to, (1ULL << bits) - 1);
}

/* The elements of a vector register, such as one declared .v4, are named by suffixes. */
static bool put_component(struct fp_rewriter *rewriter, const struct fp_origin *source, unsigned index, const char *to)
{
    const struct fp_token *name = fp_first_token(&rewriter->plan->body, source->operand);
    const struct fp_local *local = fp_local_of(&rewriter->plan->body, name);
    if (index >= FP_MIN(local->bytes * 8 / local->bits, 4))
        return false;
    fprintf(rewriter->out, "{\n.reg .b%u %%fp_part;\nmov.b%u %%fp_part, %.*s.%c;\n", local->bits, local->bits,
            FP_TOKEN_TEXT(name), "xyzw"[index]);
    fprintf(rewriter->out, "cvt.u64.u%u %s, %%fp_part;\n}\n", local->bits, to);
    return true;
}

/* Element `index` of a vector, or for 0 a scalar. Returns false, and emits nothing, if there is none. */
static bool put_element(struct fp_rewriter *rewriter, const struct fp_origin *source, unsigned index, const char *to)
{
    const struct fp_body *body = &rewriter->plan->body;
    const struct fp_token *first = fp_first_token(body, source->operand);
    const struct fp_local *local = fp_local_of(body, first);
    if (local && local->bits >= 8 && local->bytes * 8 > local->bits && !memchr(first->at, '.', first->size))
        return put_component(rewriter, source, index, to);
    struct fp_span element = fp_element_of(body, source->operand, index);
    if (index && !element.end)
        return false;
    put_scalar(rewriter, element, source->bits, source->kind == FP_FROM_ALL, to);
    return true;
}

/* [base], [base + offset], or [base, coordinates]. */
static void put_address(struct fp_rewriter *rewriter, struct fp_span operand, unsigned space, const char *to)
{
    const struct fp_body *body = &rewriter->plan->body;
    if (operand.end - operand.first < 3) {
        fp_refuse(rewriter, "an instruction in its PTX lacks an address");
        return;
    }
    struct fp_span base = {operand.first + 1, operand.first + 2}, offset = {base.end, base.end};
    while (offset.end < operand.end && !fp_token_among(&body->tokens.at[offset.end], "] ,"))
        offset.end++;
    const struct fp_symbol *symbol = fp_symbol_named(rewriter, fp_first_token(body, base));
    const struct fp_local *local = fp_local_of(body, fp_first_token(body, base));
    if (symbol && fp_is_program_variable(symbol))
        fprintf(rewriter->out, "ld.const.u64 %s, [" FP_CONTROL_NAME "+%u];\n", to, fp_use_symbol(rewriter, symbol));
    else if (local && local->kind == FP_LOCAL_PARAMETER)
        put_move(rewriter, "cvta.param.u64", to, base);
    else if (symbol || (local && local->kind != FP_LOCAL_REGISTER))
        put_move(rewriter, "mov.u64", to, base);
    else
        put_scalar(rewriter, base, 64, false, to);
    if (offset.first < offset.end) {
        fprintf(rewriter->out, "add.s64 %s, %s, 0", to, to);
        fp_put_tokens(rewriter, offset);
        fputs(";\n", rewriter->out);
    }
    if (space == FP_SPACE_SHARED)
        fprintf(rewriter->out, "and.b64 %s, %s, 0xffffffff;\n", to, to);
}

void fp_put_origin(struct fp_rewriter *rewriter, const struct fp_origin *source, const char *to)
{
    switch (source->kind) {
    case FP_FROM_NOTHING:
    case FP_FROM_NUMBER:
        fprintf(rewriter->out, "mov.b64 %s, %u;\n", to, source->kind ? source->bits : 0);
        break;
    case FP_FROM_ADDRESS:
        put_address(rewriter, source->operand, source->space, to);
        break;
    case FP_FROM_VALUE:
    case FP_FROM_ALL:
        put_element(rewriter, source, 0, to);
        for (unsigned i = 1; source->kind == FP_FROM_ALL && i < 8 && put_element(rewriter, source, i, "%fp_u64"); i++)
            put_fold(rewriter, to, "%fp_u64");
        break;
    case FP_FROM_MEMORY:
        put_address(rewriter, source->operand, FP_SPACE_GENERIC, to);
        fprintf(rewriter->out, "@%%fp_go ld.u64 %s, [%s+%u];\n", to, to, source->bits);
        break;
    case FP_FROM_UNLESS:
        fprintf(rewriter->out, "selp.b64 %s, 0, %u, ", to, source->bits);
        fp_put_tokens(rewriter, source->operand);
        fputs(";\n", rewriter->out);
        break;
    case FP_FROM_CLOCK:
        fprintf(rewriter->out, "mov.u64 %s, %%globaltimer;\n", to);
        break;
    }
}
