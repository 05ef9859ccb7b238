/* What a probe puts in its ring records. The rewriter and the emulator's engine both go by this.
 *
 * `site` is a probe's number in its module, and `flags` are that site's: enum fp_site_flag. */
#ifndef FP_LIB_TRACER_PROBES_H
#define FP_LIB_TRACER_PROBES_H
#include "lib/ptx/plan.h"
#include "lib/tracer/ring.h"
#include "lib/tracer/target.h"

/* An ordinary load or store at one address. Only these may be sampled, or left out by the choice of source files. */
static inline bool fp_probe_is_plain(const struct fp_probe *probe)
{
    const struct fp_ptx_site *site = &probe->site;
    return (site->op == FP_OP_LOAD || site->op == FP_OP_STORE) && !site->scope && site->form == FP_FORM_ADDRESSED;
}

/* The bits of a record's `fields` that are known before it runs. `after` is for a record made after the instruction. */
static inline uint64_t fp_probe_fields(const struct fp_probe *probe, uint32_t site, bool after)
{
    bool compares = probe->b.kind == FP_FROM_ALL;
    bool is_milestone = probe->a.kind == FP_FROM_CLOCK || probe->site.form == FP_FORM_CANCELLED;
    uint64_t extras = compares ? 0 : !!probe->b.kind + (probe->c.kind && !after);
    return site | (uint64_t)probe->a.space << FP_HEAD_SPACE | extras << FP_HEAD_EXTRAS |
           (uint64_t)after << FP_HEAD_AFTER | (uint64_t)fp_probe_is_plain(probe) << FP_HEAD_PLAIN |
           (uint64_t)compares << FP_HEAD_COMPARE | (uint64_t)is_milestone << FP_HEAD_MILESTONE;
}

/* Whether it is a strong read that polls, or that does when a caller's loop waits for this function's result. */
static inline bool fp_probe_may_poll(const struct fp_plan *plan, const struct fp_probe *probe, unsigned flags)
{
    const struct fp_body *body = &plan->body;
    bool reads = probe->site.op == FP_OP_ATOMIC || (probe->site.op == FP_OP_LOAD && probe->site.scope);
    /* The toolkit's atomics hand their results back through pointers. */
    bool hands_back = body->result.end - body->result.first > 1 || flags & FP_SITE_IN_TOOLKIT;
    return reads && (probe->site.polls || (hands_back && body->function->kind != FP_SYMBOL_KERNEL));
}

/* Whether a thread may be in a polling loop while it runs this function. */
static inline bool fp_plan_may_spin(const struct fp_plan *plan)
{
    bool may_spin = plan->body.function->kind != FP_SYMBOL_KERNEL;
    FP_EACH (probe, plan->probes)
        may_spin |= probe->site.polls || probe->site.form == FP_FORM_CALL;
    return may_spin;
}

/* Whether it is a fence or a vote, which a polling loop might run at each turn. Such repeats need no record. */
static inline bool fp_probe_may_repeat(const struct fp_probe *probe)
{
    enum fp_op op = probe->site.op;
    return probe->may_recur &&
           (op == FP_OP_FENCE || op == FP_OP_PROXY_FENCE || op == FP_OP_WARP_SYNC || op == FP_OP_WARP_COLLECTIVE);
}

/* The bits of its function's context that go into a probe's records: the lower half of what they leave is the ticket,
 * and the upper half goes into `fields` at FP_HEAD_CALLER. A kernel's context is its ticket. */
static inline uint64_t fp_probe_context_mask(const struct fp_plan *plan, const struct fp_probe *probe, unsigned flags)
{
    bool needs_caller = probe->a.kind != FP_FROM_CLOCK && flags & FP_SITE_IN_TOOLKIT;
    bool polls_for_caller = fp_probe_may_poll(plan, probe, flags) && !probe->site.polls;
    return FP_CONTEXT_TICKET | (needs_caller ? FP_CONTEXT_CALLER : 0) | (polls_for_caller ? FP_CONTEXT_POLLS : 0);
}

/* A callee's context is its caller's, ANDed with `keep` and then ORed with `set`. */
struct fp_context_change {
    uint64_t keep, set;
};

/* For a probe of FP_FORM_CALL. The callee gets the ticket, the innermost call that was made from the user's code, and
 * whether a loop waits for its result. */
static inline struct fp_context_change fp_call_context(const struct fp_plan *plan, const struct fp_probe *call,
                                                       uint32_t site, unsigned flags)
{
    const struct fp_body *body = &plan->body;
    struct fp_span first = fp_operand_of(body, &body->statements.at[call->statement], 0);
    bool by_user = !(flags & FP_SITE_IN_TOOLKIT), has_result = fp_token_is(fp_first_token(body, first), "(");
    return (struct fp_context_change){FP_CONTEXT_TICKET | (by_user ? 0 : FP_CONTEXT_CALLER) |
                                          (has_result || !by_user ? FP_CONTEXT_POLLS : 0),
                                      (by_user ? (site + 1ULL) << 32 : 0) | (call->site.polls ? FP_CONTEXT_POLLS : 0)};
}

#endif
