#include "lib/tracer/rewriter/dependency.h"

#include "lib/tracer/ring.h"
#include "tracefmt/record.h"

static bool is_wait(const struct fp_body *body, const struct fp_statement *statement)
{
    return fp_opcode_among(body, statement, "griddepcontrol") && fp_has_modifier(body, statement, "wait");
}

/* Marks the statements that can run before any wait. A table of jump targets is a label and then a list of labels. */
static void mark_early(const struct fp_body *body, bool *early)
{
    FP_VEC(uint32_t) starts = {0};
    for (FP_PUSH(starts) = 0; starts.count;) {
        for (uint32_t i = starts.at[--starts.count]; i < body->statements.count && !early[i]; i++) {
            const struct fp_statement *statement = &body->statements.at[i];
            early[i] = true;
            for (uint32_t t = statement->tokens.first; t < statement->tokens.end; t++) {
                const struct fp_local *local = fp_local_of(body, &body->tokens.at[t]);
                if (local && local->kind == FP_LOCAL_LABEL)
                    FP_PUSH(starts) = local->statement;
            }
            if (!statement->guard.end && (is_wait(body, statement) || fp_opcode_among(body, statement, "bra ret exit")))
                break;
        }
    }
    free(starts.at);
}

bool fp_waits_first(const struct fp_plan *plan)
{
    const struct fp_body *body = &plan->body;
    bool waits = false;
    FP_EACH (statement, body->statements)
        waits = waits || is_wait(body, statement);
    if (!waits)
        return false;
    bool *early = FP_NEW(early, body->statements.count);
    mark_early(body, early);
    FP_EACH (probe, plan->probes) {
        /* A call counts as unsupported here. */
        bool global = probe->a.space == FP_SPACE_GLOBAL || probe->a.space == FP_SPACE_GENERIC ||
                      probe->site.op == FP_OP_UNSUPPORTED;
        waits &= !global || probe->statement == FP_NO_STATEMENT || !early[probe->statement];
    }
    free(early);
    return waits;
}
