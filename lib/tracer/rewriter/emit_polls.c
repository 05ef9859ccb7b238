/* Keeps a spinning thread from recording the same turn of its loop again and again. What is left is a run in which
 * the loop turned less often.
 *
 * Each thread has a memo in local memory, which the functions that it calls share. A slot holds the key of a poll, or
 * of a fence or a vote that followed one, and what it read. Two masks have a bit for each slot: `seen` says that the
 * thread has touched no other memory since, and `quiet` that it has recorded nothing new at all. The same again is not
 * recorded while its slot is quiet. A poll that is only seen, as beside a barrier, makes the thread pause instead. */
#include "lib/tracer/rewriter/rewriter.h"
#include "lib/tracer/ring.h"
#include "tracefmt/record.h"

/* The memo starts with `quiet`, `seen` and the length of the last pause, in the place of one slot. */
enum { SLOTS = 16, SLOT_BYTES = 16, PAUSE_AT = 8, PAUSE_STEP_NS = 256, LONGEST_PAUSE_NS = 50000 };

static bool is_kernel(const struct fp_plan *plan)
{
    return plan->body.function->kind == FP_SYMBOL_KERNEL;
}

void fp_put_memo(struct fp_rewriter *rewriter)
{
    FILE *out = rewriter->out;
    rewriter->has_memo = fp_plan_may_spin(rewriter->plan);
    if (!rewriter->has_memo)
        return;
    fputs(".reg .pred %fp_same, %fp_skip, %fp_aside;\n.reg .b32 %fp_quiet, %fp_seen, %fp_pause;\n"
          ".reg .b64 %fp_memo, %fp_key, %fp_last;\n",
          out);
    if (is_kernel(rewriter->plan))
        fprintf(out,
                ".local .align %d .b8 __fp_memo[%d];\nmov.u64 %%fp_memo, __fp_memo;\nst.local.u64 [%%fp_memo], 0;\n",
                SLOT_BYTES, (1 + SLOTS) * SLOT_BYTES);
    else
        fputs("ld.param.b64 %fp_memo, [__fp_memo];\n", out);
}

void fp_put_forget(struct fp_rewriter *rewriter, enum fp_novelty novelty)
{
    static const char *const code[] = {
        [FP_NEW_RECORD] = "st.local.u32 [%fp_memo], 0;\n",
        [FP_NEW_ACCESS] = "st.local.u64 [%fp_memo], 0;\n",
        [FP_NEW_UNLESS_LOCAL] = "isspacep.local %fp_aside, %fp_a;\n@!%fp_aside st.local.u64 [%fp_memo], 0;\n"};
    if (rewriter->has_memo)
        fputs(code[novelty], rewriter->out);
}

static unsigned slot_bit(const struct fp_rewriter *rewriter)
{
    return 1U << rewriter->slots_taken % SLOTS;
}

static unsigned slot_offset(const struct fp_rewriter *rewriter)
{
    return (1 + rewriter->slots_taken % SLOTS) * SLOT_BYTES;
}

/* Sites take the slots in turn, so those of one loop seldom share one. */
void fp_put_recall(struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    FILE *out = rewriter->out;
    rewriter->slots_taken++;
    fprintf(out, "xor.b64 %%fp_key, %%fp_context, %u;\nmad.lo.u64 %%fp_key, %%fp_key, 0x%llx, %%fp_a;\n",
            fp_site_number(rewriter, probe), FP_FOLD_FACTOR);
    fprintf(out,
            "ld.local.v2.u32 {%%fp_quiet, %%fp_seen}, [%%fp_memo];\n"
            "ld.local.v2.u64 {%%fp_t64, %%fp_last}, [%%fp_memo+%u];\n"
            "setp.eq.and.u64 %%fp_same, %%fp_t64, %%fp_key, %%fp_go;\n",
            slot_offset(rewriter));
    fprintf(out,
            "and.b32 %%fp_t32, %%fp_seen, 0x%x;\nsetp.ne.and.u32 %%fp_same, %%fp_t32, 0, %%fp_same;\n"
            "and.b32 %%fp_t32, %%fp_quiet, 0x%x;\nsetp.ne.and.u32 %%fp_skip, %%fp_t32, 0, %%fp_same;\n",
            slot_bit(rewriter), slot_bit(rewriter));
}

/* In the lanes where `guard` holds. */
static void put_remember(struct fp_rewriter *rewriter, const char *guard)
{
    fprintf(rewriter->out,
            "or.b32 %%fp_quiet, %%fp_quiet, 0x%x;\nor.b32 %%fp_seen, %%fp_seen, 0x%x;\n"
            "@%s st.local.v2.u32 [%%fp_memo], {%%fp_quiet, %%fp_seen};\n"
            "@%s st.local.v2.u64 [%%fp_memo+%u], {%%fp_key, %%fp_c};\n",
            slot_bit(rewriter), slot_bit(rewriter), guard, guard, slot_offset(rewriter));
}

/* A vote is left out by all its members or by none, so only where they are all at hand. */
void fp_put_repeat(struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    fp_put_recall(rewriter, probe);
    if (probe->a.kind)
        fputs("activemask.b32 %fp_t32;\ncvt.u64.u32 %fp_t64, %fp_t32;\n"
              "setp.eq.and.u64 %fp_skip, %fp_t64, %fp_a, %fp_skip;\nvote.sync.all.pred %fp_skip, %fp_skip, %fp_t32;\n",
              rewriter->out);
    fputs("@%fp_skip mov.pred %fp_go, 0;\nsetp.ne.and.u32 %fp_aside, %fp_seen, 0, %fp_go;\n", rewriter->out);
    put_remember(rewriter, "%fp_aside");
}

/* An atomic is recorded before its result is known. So while it would change nothing, a load stands in for it. */
bool fp_put_stand_in(struct fp_rewriter *rewriter, const struct fp_probe *probe)
{
    const struct fp_ptx_site *site = &probe->site;
    const struct fp_body *body = &rewriter->plan->body;
    const struct fp_statement *statement = &body->statements.at[probe->statement];
    unsigned bits = probe->b.bits;
    bool releases = site->order >= FP_ORDER_RELEASE;
    bool adds = site->rmw == FP_RMW_ADD || site->rmw == FP_RMW_OR;
    if ((bits != 32 && bits != 64) || site->size * 8 != bits || statement->opcode.flags & FP_HAS_FLOAT ||
        !(site->rmw == FP_RMW_CAS || (!releases && (adds || site->rmw == FP_RMW_EXCH))))
        return false;
    FILE *out = rewriter->out;
    uint32_t label = probe->statement;
    fprintf(out, "setp.%s, %%fp_skip;\n",
            adds                      ? "eq.and.u64 %fp_aside, %fp_b, 0"
            : site->rmw == FP_RMW_CAS ? "ne.and.u64 %fp_aside, %fp_c, %fp_last"
                                      : "eq.and.u64 %fp_aside, %fp_b, %fp_last");
    bool acquires = site->order == FP_ORDER_ACQUIRE || site->order == FP_ORDER_ACQ_REL;
    const char *space = probe->a.space == FP_SPACE_GLOBAL   ? ".global"
                        : site->modifiers & FP_MOD_CLUSTER  ? ".shared::cluster"
                        : probe->a.space == FP_SPACE_SHARED ? ".shared"
                                                            : "";
    fprintf(out, "@!%%fp_aside bra __fp_loud%u;\nld.%s.%s%s.u%u %%fp_t%u, [%%fp_a];\n", label,
            acquires ? "acquire" : "relaxed", fp_scope_names[site->scope], space, bits, bits);
    fprintf(out, "cvt.u64.u%u %%fp_u64, %%fp_t%u;\nsetp.ne.u64 %%fp_aside, %%fp_u64, %%fp_last;\n", bits, bits);
    fprintf(out, "@%%fp_aside bra __fp_loud%u;\nmov.b%u ", label, bits);
    fp_put_tokens(rewriter, fp_operand_of(body, statement, 0));
    fprintf(out, ", %%fp_t%u;\nbra __fp_quiet%u;\n__fp_loud%u:\n", bits, label, label);
    return true;
}

void fp_put_polled(struct fp_rewriter *rewriter, const struct fp_probe *probe, struct fp_origin result)
{
    FILE *out = rewriter->out;
    result.kind = FP_FROM_ALL;
    fp_put_origin(rewriter, &result, "%fp_c");
    fputs("setp.eq.and.u64 %fp_same, %fp_c, %fp_last, %fp_same;\n@!%fp_same mov.b32 %fp_quiet, 0;\n", out);
    put_remember(rewriter, "%fp_go");
    /* Unless a caller polls through it, it is an access like any other. */
    if (!probe->site.polls)
        fprintf(out,
                "and.b64 %%fp_t64, %%fp_context, 0x%llx;\nsetp.eq.u64 %%fp_aside, %%fp_t64, 0;\n"
                "@%%fp_aside st.local.u64 [%%fp_memo], 0;\n",
                FP_CONTEXT_POLLS);
    if (probe->site.op == FP_OP_LOAD)
        fputs("and.pred %fp_skip, %fp_skip, %fp_same;\n@%fp_skip mov.pred %fp_go, 0;\n", out);
    fprintf(out,
            "mov.b32 %%fp_pause, 0;\nand.pred %%fp_same, %%fp_same, %%fp_go;\n"
            "@%%fp_same ld.local.u32 %%fp_pause, [%%fp_memo+%d];\n@%%fp_same add.u32 %%fp_pause, %%fp_pause, %d;\n"
            "min.u32 %%fp_pause, %%fp_pause, %d;\n@%%fp_go st.local.u32 [%%fp_memo+%d], %%fp_pause;\n"
            "@%%fp_same nanosleep.u32 %%fp_pause;\n",
            PAUSE_AT, PAUSE_STEP_NS, LONGEST_PAUSE_NS, PAUSE_AT);
}
