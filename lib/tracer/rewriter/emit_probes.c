/* Puts calls of the probe around a function's instructions. */
#include "lib/support/assert.h"
#include "lib/tracer/rewriter/rewriter.h"
#include "lib/tracer/ring.h"
#include "tracefmt/record.h"

#include <inttypes.h>

/* The assembler's time grows with the square of a kernel's calls. So in a kernel with very many probes, a thread holds
 * the records that order nothing back in local memory, and makes them with one call before it branches or synchronizes.
 * The price is that a fault loses those. */
enum { MANY_PROBES = 768, MOST_HELD = 32, HELD_BYTES = 32 };

static bool may_repeat(const struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    return rewriter->has_memo && fp_probe_may_repeat(probe);
}

static void put_held(struct fp_rewriter *rewriter)
{
    if (rewriter->held)
        fprintf(
            rewriter->out,
            "mov.u64 %%fp_t64, __fp_held;\nadd.u64 %%fp_u64, %%fp_t64, %u;\n{\n.param .b64 __fp_0, __fp_1, __fp_2;\n"
            "st.param.b64 [__fp_0], %%fp_t64;\nst.param.b64 [__fp_1], %%fp_u64;\nst.param.b64 [__fp_2], %%fp_context;\n"
            "call __fp_log_held, (__fp_0, __fp_1, __fp_2);\n}\n",
            rewriter->held * HELD_BYTES);
    rewriter->held = 0;
}

static bool can_be_held(const struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    const struct fp_ptx_site *site = &probe->site;
    bool accesses = site->op == FP_OP_LOAD || site->op == FP_OP_STORE || site->op == FP_OP_COPY_READ ||
                    site->op == FP_OP_COPY_WRITE;
    return rewriter->holds_back && accesses && !site->scope;
}

static void put_hold(struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    FP_ASSERT(rewriter->held < MOST_HELD && probe->timing == FP_BEFORE);
    unsigned at = rewriter->held++ * HELD_BYTES;
    fprintf(rewriter->out,
            "selp.b64 %%fp_t64, 0x%" PRIx64 ", -1, %%fp_go;\nst.local.v2.b64 [__fp_held+%u], {%%fp_t64, %%fp_a};\n",
            fp_probe_fields(probe, fp_site_number(rewriter, probe), false), at);
    if (probe->b.kind)
        fprintf(rewriter->out, "st.local.v2.b64 [__fp_held+%u], {%%fp_b, %%fp_c};\n", at + HELD_BYTES / 2);
    if (rewriter->held == MOST_HELD)
        put_held(rewriter);
}

/* Records %fp_a, %fp_b and %fp_c, in the lanes where %fp_go holds if `guarded`. */
static void put_log(struct fp_rewriter *rewriter, const struct fp_probe *probe, bool after, bool guarded)
{
    put_held(rewriter);
    fprintf(rewriter->out, "and.b64 %%fp_t64, %%fp_context, 0x%" PRIx64 ";\n",
            fp_probe_context_mask(rewriter->plan, probe, fp_flags_of(rewriter, probe)));
    fprintf(rewriter->out,
            "{\n.param .b64 __fp_0, __fp_1, __fp_2, __fp_3, __fp_4;\n"
            "st.param.b64 [__fp_0], 0x%" PRIx64 ";\nst.param.b64 [__fp_1], %%fp_t64;\nst.param.b64 [__fp_2], %%fp_a;\n"
            "st.param.b64 [__fp_3], %%fp_b;\nst.param.b64 [__fp_4], %%fp_c;\n"
            "%scall __fp_log, (__fp_0, __fp_1, __fp_2, __fp_3, __fp_4);\n}\n",
            fp_probe_fields(probe, fp_site_number(rewriter, probe), after), guarded ? "@%fp_go " : "");
}

/* Copies the guard, which the instruction may change. Returns whether there is one. */
static bool put_guard(struct fp_rewriter *rewriter, const struct fp_statement *statement)
{
    struct fp_span guard = statement->guard;
    if (!guard.end) {
        fputs("mov.pred %fp_go, 1;\n", rewriter->out);
        return false;
    }
    fprintf(rewriter->out, "%s.pred %%fp_go, ", guard.end - guard.first > 1 ? "not" : "mov");
    fp_put_tokens(rewriter, (struct fp_span){guard.end - 1, guard.end});
    fputs(";\n", rewriter->out);
    return true;
}

static bool b_is_result(const struct fp_probe *probe)
{
    return probe->timing == FP_AFTER && probe->b.kind;
}

static void put_operands(struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    fp_put_origin(rewriter, &probe->a, "%fp_a");
    if (!b_is_result(probe))
        fp_put_origin(rewriter, &probe->b, "%fp_b");
    fp_put_origin(rewriter, &probe->c, "%fp_c");
    if (probe->blocks.kind) {
        fp_put_origin(rewriter, &probe->blocks, "%fp_u64");
        fputs("bfi.b64 %fp_c, %fp_u64, %fp_c, 32, 32;\n", rewriter->out);
    }
}

static void put_before(struct fp_rewriter *rewriter, const struct fp_probe *probe, bool guarded)
{
    put_operands(rewriter, probe);
    if (probe->lanes)
        fprintf(rewriter->out, "mov.u32 %%fp_t32, %%laneid;\nsetp.lt.and.u32 %%fp_go, %%fp_t32, %u, %%fp_go;\n",
                probe->lanes);
    if (may_repeat(rewriter, probe))
        fp_put_repeat(rewriter, probe);
    if (can_be_held(rewriter, probe))
        put_hold(rewriter, probe);
    else
        put_log(rewriter, probe, false, guarded || probe->lanes || may_repeat(rewriter, probe));
}

static struct fp_origin result_of(const struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    const struct fp_body *body = &rewriter->plan->body;
    return (struct fp_origin){FP_FROM_VALUE, fp_operand_of(body, &body->statements.at[probe->statement], 0),
                              probe->b.bits, 0};
}

static void put_after(struct fp_rewriter *rewriter, const struct fp_probe *probe, bool guarded)
{
    struct fp_origin result = result_of(rewriter, probe);
    if (probe->timing == FP_SUCCESS) {
        fputs("and.pred %fp_go, %fp_go, ", rewriter->out);
        fp_put_tokens(rewriter, result.operand);
        fputs(";\n", rewriter->out);
    } else if (probe->b.kind) {
        fp_put_origin(rewriter, &result, "%fp_b");
    }
    put_log(rewriter, probe, true, guarded || probe->timing == FP_SUCCESS);
}

static void put_polling(struct fp_rewriter *rewriter, const struct fp_statement *statement,
                        const struct fp_probe *probe)
{
    bool guarded = put_guard(rewriter, statement);
    put_operands(rewriter, probe);
    fp_put_recall(rewriter, probe);
    bool stands_in = probe->timing == FP_AROUND && fp_put_stand_in(rewriter, probe);
    if (probe->timing == FP_AROUND)
        put_log(rewriter, probe, false, guarded);
    fp_put_statement(rewriter, statement, NULL);
    fp_put_polled(rewriter, probe, result_of(rewriter, probe));
    put_after(rewriter, probe, true);
    if (stands_in)
        fprintf(rewriter->out, "__fp_quiet%u:\n", probe->statement);
}

/* Of a statement's probes, only the last can be recorded after it. */
static void put_probed(struct fp_rewriter *rewriter, const struct fp_statement *statement, const struct fp_probe *first,
                       const struct fp_probe *end)
{
    const struct fp_probe *last = end - 1;
    bool guarded = false;
    for (const struct fp_probe *probe = first; probe < end; probe++) {
        bool wanted = !(fp_flags_of(rewriter, probe) & FP_SITE_LEFT_OUT);
        if (probe->timing == FP_NEVER)
            continue;
        guarded = put_guard(rewriter, statement);
        if (wanted && (probe->timing == FP_BEFORE || probe->timing == FP_AROUND))
            put_before(rewriter, probe, guarded);
        else
            put_operands(rewriter, probe);
        if (!may_repeat(rewriter, probe))
            fp_put_forget(rewriter, probe->a.space == FP_SPACE_GENERIC ? FP_NEW_UNLESS_LOCAL
                                    : probe->a.space                   ? FP_NEW_ACCESS
                                                                       : FP_NEW_RECORD);
    }
    fp_put_statement(rewriter, statement, last->site.form == FP_FORM_CALL ? last : NULL);
    if (last->timing != FP_BEFORE && last->timing != FP_NEVER)
        put_after(rewriter, last, guarded);
}

static void put_prologue(struct fp_rewriter *rewriter)
{
    fputs("{\n.reg .pred %fp_go;\n.reg .b16 %fp_t16;\n.reg .b32 %fp_t32;\n"
          ".reg .b64 %fp_context, %fp_a, %fp_b, %fp_c, %fp_t64, %fp_u64;\nld.param.b64 %fp_context, [__fp_context];\n",
          rewriter->out);
    fp_put_memo(rewriter);
    rewriter->holds_back =
        rewriter->plan->body.function->kind == FP_SYMBOL_KERNEL && rewriter->plan->probes.count > MANY_PROBES;
    if (rewriter->holds_back)
        fprintf(rewriter->out, ".local .align 16 .b8 __fp_held[%d];\n", MOST_HELD * HELD_BYTES);
}

/* The first thread of the first block gives the launch's start time. */
static void put_start(struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    static const char *const indexes[] = {"tid.x", "tid.y", "tid.z", "ctaid.x", "ctaid.y", "ctaid.z"};
    fputs("mov.pred %fp_go, 1;\n", rewriter->out);
    for (size_t i = 0; i < FP_COUNT(indexes); i++)
        fprintf(rewriter->out, "mov.u32 %%fp_t32, %%%s;\nsetp.eq.and.u32 %%fp_go, %%fp_t32, 0, %%fp_go;\n", indexes[i]);
    put_before(rewriter, probe, true);
    fputs("bar.warp.sync 0xffffffff;\n", rewriter->out);
}

/* Nothing may come between a call and the setting of its arguments, so holding ends where those are declared. */
static bool ends_holding(const struct fp_rewriter *rewriter, const struct fp_statement *statement,
                         const struct fp_probe *first, const struct fp_probe *end)
{
    const struct fp_token *word = fp_first_token(&rewriter->plan->body, statement->tokens);
    bool ends =
        statement->kind == FP_LABEL || fp_statement_is(statement, FP_JUMPS | FP_STOPS) || fp_token_is(word, ".param");
    for (const struct fp_probe *probe = first; probe < end; probe++)
        ends |= !can_be_held(rewriter, probe);
    return ends;
}

void fp_put_body(struct fp_rewriter *rewriter)
{
    const struct fp_plan *plan = rewriter->plan;
    bool is_kernel = plan->body.function->kind == FP_SYMBOL_KERNEL;
    size_t next = 0;
    put_prologue(rewriter);
    if (is_kernel)
        put_start(rewriter, &plan->probes.at[next++]);
    for (uint32_t i = 0; i < plan->body.statements.count; i++) {
        const struct fp_statement *statement = &plan->body.statements.at[i];
        size_t first = next;
        while (next < plan->probes.count && plan->probes.at[next].beside == i)
            next++;
        if (ends_holding(rewriter, statement, &plan->probes.at[first], plan->probes.at + next))
            put_held(rewriter);
        if (next == first)
            fp_put_statement(rewriter, statement, NULL);
        else if (fp_probe_may_poll(plan, &plan->probes.at[first], fp_flags_of(rewriter, &plan->probes.at[first])))
            put_polling(rewriter, statement, &plan->probes.at[first]);
        else
            put_probed(rewriter, statement, &plan->probes.at[first], plan->probes.at + next);
    }
    put_held(rewriter);
    if (is_kernel) {
        put_before(rewriter, &plan->probes.at[plan->probes.count - 1], false);
        fputs("ret;\n", rewriter->out);
    }
    fputs("}\n", rewriter->out);
}
