/* Puts calls of the probe around a function's instructions.
 *
 * A thread that polls keeps, for each polling site, what it last read there, and one bit in each of two masks. The bit
 * in %fp_seen says that it has touched no other memory since; the one in %fp_quiet that it has recorded nothing new at
 * all. The same value again is not recorded while the site is quiet, and otherwise makes the thread pause. */
#include "lib/tracer/ptx/rewriter.h"
#include "lib/tracer/ring.h"
#include "tracefmt/record.h"

#include <fnmatch.h>
#include <inttypes.h>

enum { MAX_POLLS = 32, POLLED_ELEMENTS = 4, PAUSE_STEP_NS = 256, LONGEST_PAUSE_NS = 50000 };

static bool is_plain(const struct fp_probe *probe)
{
    return (probe->site.op == FP_OP_LOAD || probe->site.op == FP_OP_STORE) && probe->site.scope == FP_SCOPE_NONE;
}

/* A glob may match the whole path, or its end from any slash. */
static bool matches_source(const struct fp_source_filter *sources, const char *path)
{
    for (const char *tail = path; tail; tail = strchr(tail, '/') ? strchr(tail, '/') + 1 : NULL)
        for (size_t i = 0; i < sources->count; i++)
            if (fnmatch(sources->globs[i], tail, 0) == 0)
                return true;
    return false;
}

static bool is_wanted(struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    const struct fp_site_table *table = &rewriter->module->table;
    bool matches = !rewriter->sources->count;
    for (uint32_t frame = fp_site_of(rewriter, probe)->frame; frame && !matches;
         frame = table->frames.at[frame - 1].caller)
        matches = matches_source(rewriter->sources, table->strings.at + table->frames.at[frame - 1].file);
    rewriter->in_sources |= matches;
    if (!matches && is_plain(probe))
        rewriter->result->traits |= FP_KERNEL_FILTERED;
    return matches || !is_plain(probe);
}

static uint64_t fields_of(const struct fp_rewriter *rewriter, const struct fp_probe *probe, bool after)
{
    bool compares = probe->b.kind == FP_FROM_ALL;
    uint64_t extras = compares ? 0 : !!probe->b.kind + (probe->c.kind && !after);
    return fp_site_number(rewriter, probe) | (uint64_t)probe->a.space << FP_HEAD_SPACE | extras << FP_HEAD_EXTRAS |
           (uint64_t)after << FP_HEAD_AFTER | (uint64_t)is_plain(probe) << FP_HEAD_PLAIN |
           (uint64_t)compares << FP_HEAD_COMPARE | (uint64_t)(probe->a.kind == FP_FROM_CLOCK) << FP_HEAD_MILESTONE;
}

/* Records %fp_a, %fp_b and %fp_c, in the lanes where %fp_go holds if `guarded`. */
static void put_log(struct fp_rewriter *rewriter, const struct fp_probe *probe, bool after, bool guarded)
{
    bool needs_caller =
        probe->a.kind != FP_FROM_CLOCK && !fp_site_in_user_code(&rewriter->module->table, fp_site_of(rewriter, probe));
    fprintf(rewriter->out,
            "{\n.param .b64 __fp_0, __fp_1, __fp_2, __fp_3, __fp_4;\n"
            "st.param.b64 [__fp_0], 0x%" PRIx64 ";\nst.param.b64 [__fp_1], %s;\nst.param.b64 [__fp_2], %%fp_a;\n"
            "st.param.b64 [__fp_3], %%fp_b;\nst.param.b64 [__fp_4], %%fp_c;\n"
            "%scall __fp_log, (__fp_0, __fp_1, __fp_2, __fp_3, __fp_4);\n}\n",
            fields_of(rewriter, probe, after), needs_caller ? "%fp_context" : "%fp_ticket", guarded ? "@%fp_go " : "");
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
    put_log(rewriter, probe, false, guarded || probe->lanes);
}

static struct fp_origin result_of(const struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    const struct fp_body *body = &rewriter->plan->body;
    return (struct fp_origin){FP_FROM_VALUE, fp_operand_of(body, &body->statements.at[probe->statement], 0),
                              probe->b.bits, 0};
}

/* An atomic is recorded before its result is known. So while it would change nothing, a load stands in for it. */
static bool put_quiet_atomic(struct fp_rewriter *rewriter, const struct fp_probe *probe, unsigned poll)
{
    const struct fp_ptx_site *site = &probe->site;
    const struct fp_body *body = &rewriter->plan->body;
    const struct fp_statement *statement = &body->statements.at[probe->statement];
    unsigned bits = probe->b.bits;
    bool releases = site->order >= FP_ORDER_RELEASE;
    bool adds = site->rmw == FP_RMW_ADD || site->rmw == FP_RMW_OR;
    if ((bits != 32 && bits != 64) || site->size * 8 != bits ||
        !fp_has_modifier(body, statement, "b32 u32 s32 b64 u64 s64") ||
        !(site->rmw == FP_RMW_CAS || (!releases && (adds || site->rmw == FP_RMW_EXCH))))
        return false;
    FILE *out = rewriter->out;
    uint32_t label = probe->statement;
    fprintf(out, "and.b32 %%fp_t32, %%fp_quiet, 0x%x;\nsetp.ne.and.u32 %%fp_same, %%fp_t32, 0, %%fp_go;\n", 1U << poll);
    fprintf(out, "setp.eq.and.u64 %%fp_same, %%fp_a, %%fp_polled%u, %%fp_same;\n", poll);
    if (adds)
        fputs("setp.eq.and.u64 %fp_same, %fp_b, 0, %fp_same;\n", out);
    else
        fprintf(out, "setp.%s, %%fp_read%u, %%fp_same;\n",
                site->rmw == FP_RMW_CAS ? "ne.and.u64 %fp_same, %fp_c" : "eq.and.u64 %fp_same, %fp_b",
                poll * POLLED_ELEMENTS);
    bool acquires = site->order == FP_ORDER_ACQUIRE || site->order == FP_ORDER_ACQ_REL;
    const char *space = probe->a.space == FP_SPACE_GLOBAL                     ? ".global"
                        : fp_has_modifier(body, statement, "shared::cluster") ? ".shared::cluster"
                        : probe->a.space == FP_SPACE_SHARED                   ? ".shared"
                                                                              : "";
    fprintf(out, "@!%%fp_same bra __fp_loud%u;\nld.%s.%s%s.u%u %%fp_t%u, [%%fp_a];\n", label,
            acquires ? "acquire" : "relaxed", fp_scope_names[site->scope], space, bits, bits);
    fprintf(out, "cvt.u64.u%u %%fp_u64, %%fp_t%u;\nsetp.ne.u64 %%fp_same, %%fp_u64, %%fp_read%u;\n", bits, bits,
            poll * POLLED_ELEMENTS);
    fprintf(out, "@%%fp_same bra __fp_loud%u;\nmov.b%u ", label, bits);
    fp_put_tokens(rewriter, fp_operand_of(body, statement, 0));
    fprintf(out, ", %%fp_t%u;\nbra __fp_quiet%u;\n__fp_loud%u:\n", bits, label, label);
    return true;
}

/* Leaves %fp_go true in the lanes that should record the result. */
static void put_poll(struct fp_rewriter *rewriter, const struct fp_probe *probe, unsigned poll)
{
    FILE *out = rewriter->out;
    struct fp_origin result = result_of(rewriter, probe);
    unsigned bit = 1U << poll;
    fprintf(out, "and.b32 %%fp_t32, %%fp_seen, 0x%x;\nsetp.ne.and.u32 %%fp_same, %%fp_t32, 0, %%fp_go;\n", bit);
    fprintf(out, "setp.eq.and.u64 %%fp_same, %%fp_a, %%fp_polled%u, %%fp_same;\n", poll);
    fprintf(out, "@%%fp_go mov.b64 %%fp_polled%u, %%fp_a;\n", poll);
    result.kind = FP_FROM_ALL;
    for (unsigned i = 0; i < POLLED_ELEMENTS && fp_put_element(rewriter, &result, i, "%fp_u64"); i++) {
        fprintf(out, "setp.eq.and.u64 %%fp_same, %%fp_u64, %%fp_read%u, %%fp_same;\n", poll * POLLED_ELEMENTS + i);
        fprintf(out, "@%%fp_go mov.b64 %%fp_read%u, %%fp_u64;\n", poll * POLLED_ELEMENTS + i);
    }
    fprintf(out, "and.b32 %%fp_t32, %%fp_quiet, 0x%x;\nsetp.ne.and.u32 %%fp_skip, %%fp_t32, 0, %%fp_same;\n", bit);
    fprintf(out,
            "@!%%fp_same mov.b32 %%fp_quiet, 0;\n@!%%fp_same mov.b32 %%fp_pause, 0;\n"
            "@%%fp_go or.b32 %%fp_quiet, %%fp_quiet, 0x%x;\n@%%fp_go or.b32 %%fp_seen, %%fp_seen, 0x%x;\n",
            bit, bit);
    if (probe->site.op == FP_OP_LOAD)
        fputs("@%fp_skip mov.pred %fp_go, 0;\n", out);
    fprintf(out,
            "and.pred %%fp_same, %%fp_same, %%fp_go;\n@%%fp_same add.u32 %%fp_pause, %%fp_pause, %d;\n"
            "min.u32 %%fp_pause, %%fp_pause, %d;\n@%%fp_same nanosleep.u32 %%fp_pause;\n",
            PAUSE_STEP_NS, LONGEST_PAUSE_NS);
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

static bool is_tracked_poll(const struct fp_probe *probe)
{
    return probe->site.polls && probe->site.form != FP_FORM_CALL &&
           probe->site.size * 8U <= POLLED_ELEMENTS * probe->b.bits;
}

static void put_polling(struct fp_rewriter *rewriter, const struct fp_statement *statement,
                        const struct fp_probe *probe)
{
    unsigned poll = rewriter->polls_seen++;
    bool guarded = put_guard(rewriter, statement);
    put_operands(rewriter, probe);
    bool stands_in = probe->timing == FP_AROUND && put_quiet_atomic(rewriter, probe, poll);
    if (probe->timing == FP_AROUND)
        put_log(rewriter, probe, false, guarded);
    fp_put_statement(rewriter, statement, NULL);
    put_poll(rewriter, probe, poll);
    put_after(rewriter, probe, true);
    if (stands_in)
        fprintf(rewriter->out, "__fp_quiet%u:\n", probe->statement);
}

/* Of a statement's probes, only the last can be recorded after it. */
static void put_probed(struct fp_rewriter *rewriter, const struct fp_statement *statement, const struct fp_probe *first,
                       const struct fp_probe *end)
{
    const struct fp_probe *last = end - 1;
    bool guarded = put_guard(rewriter, statement), touches_memory = last->site.form == FP_FORM_CALL;
    for (const struct fp_probe *probe = first; probe < end; probe++) {
        touches_memory |= probe->a.space != FP_SPACE_NONE;
        if (!is_wanted(rewriter, probe) || probe->timing == FP_NEVER)
            continue;
        if (probe->timing == FP_BEFORE || probe->timing == FP_AROUND)
            put_before(rewriter, probe, guarded);
        else
            put_operands(rewriter, probe);
    }
    if (rewriter->polls_tracked)
        fputs(touches_memory ? "mov.b32 %fp_quiet, 0;\nmov.b32 %fp_seen, 0;\n" : "mov.b32 %fp_quiet, 0;\n",
              rewriter->out);
    fp_put_statement(rewriter, statement, last->site.form == FP_FORM_CALL ? last : NULL);
    if (last->timing != FP_BEFORE && last->timing != FP_NEVER)
        put_after(rewriter, last, guarded);
}

static void put_prologue(struct fp_rewriter *rewriter)
{
    FILE *out = rewriter->out;
    rewriter->polls_seen = rewriter->polls_tracked = 0;
    FP_EACH (probe, rewriter->plan->probes) {
        rewriter->polls_tracked += is_tracked_poll(probe) && rewriter->polls_tracked < MAX_POLLS;
        rewriter->result->traits |= probe->site.polls ? FP_KERNEL_POLLS : 0;
    }
    fputs("{\n.reg .pred %fp_go, %fp_same, %fp_skip;\n.reg .b16 %fp_t16;\n.reg .b32 %fp_t32;\n"
          ".reg .b64 %fp_context, %fp_ticket, %fp_a, %fp_b, %fp_c, %fp_t64, %fp_u64;\n"
          "ld.param.b64 %fp_context, [__fp_context];\nand.b64 %fp_ticket, %fp_context, 0xffffffff;\n",
          out);
    if (rewriter->polls_tracked)
        fprintf(out,
                ".reg .b32 %%fp_seen, %%fp_quiet, %%fp_pause;\n.reg .b64 %%fp_polled<%u>, %%fp_read<%u>;\n"
                "mov.b32 %%fp_seen, 0;\nmov.b32 %%fp_quiet, 0;\nmov.b32 %%fp_pause, 0;\n",
                rewriter->polls_tracked, rewriter->polls_tracked * POLLED_ELEMENTS);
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
        if (next == first)
            fp_put_statement(rewriter, statement, NULL);
        else if (is_tracked_poll(&plan->probes.at[first]) && rewriter->polls_seen < MAX_POLLS)
            put_polling(rewriter, statement, &plan->probes.at[first]);
        else
            put_probed(rewriter, statement, &plan->probes.at[first], plan->probes.at + next);
    }
    if (is_kernel) {
        put_before(rewriter, &plan->probes.at[plan->probes.count - 1], false);
        fputs("ret;\n", rewriter->out);
    }
    fputs("}\n", rewriter->out);
}
