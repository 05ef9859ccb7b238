/* The rules for calls and returns. */
#include "lib/ptx/rules/planner.h"

bool fp_plan_leave(struct fp_planner *planner)
{
    if (planner->body->function->kind == FP_SYMBOL_KERNEL || !(planner->opcode->row->traits & FP_RETURNS))
        fp_planner_add(planner, FP_OP_EXIT, FP_FORM_BARE)->a.kind = FP_FROM_CLOCK;
    return true;
}

/* Nothing may stand between a call and the passing of its arguments, so this goes before the braces around them. */
static void plan_hidden_call(struct fp_planner *planner)
{
    struct fp_plan *plan = planner->plan;
    struct fp_probe *probe = fp_planner_add(planner, FP_OP_UNSUPPORTED, FP_FORM_BARE);
    uint32_t scope = planner->statement->scope, brace = plan->body.scopes.at[scope].statement;
    if (scope && (probe == plan->probes.at || probe[-1].beside < brace || probe[-1].statement == FP_NO_STATEMENT))
        probe->beside = brace;
    probe->site.scope = FP_SCOPE_SYS;
}

/* The instruction next to the call in one direction, if that passes a parameter by this rule. */
static const struct fp_statement *passing(const struct fp_planner *planner, int direction, enum fp_ptx_rule rule)
{
    const struct fp_statement *first = planner->body->statements.at, *next = planner->statement;
    do {
        if (direction < 0 ? next == first : next + 1 == first + planner->body->statements.count)
            return NULL;
        next += direction;
    } while (next->kind == FP_DIRECTIVE);
    bool passes = next->opcode.row->rule == rule && next->opcode.spaces[0] == FP_IN_PARAMETER && !next->guard.end;
    return passes ? next : NULL;
}

/* The probe goes where the address is in a register: as `free` is given it, or as it is taken from `malloc`. */
static bool plan_heap_call(struct fp_planner *planner, bool allocates)
{
    const struct fp_body *body = planner->body;
    const struct fp_statement *argument = passing(planner, -1, FP_RULE_store);
    const struct fp_statement *host = allocates ? passing(planner, 1, FP_RULE_load) : argument;
    if (!argument || !host || planner->statement->guard.end)
        return false;
    struct fp_probe *probe = allocates ? fp_planner_add(planner, FP_OP_HEAP_ALLOC, FP_FORM_ALLOCATED)
                                       : fp_planner_add(planner, FP_OP_HEAP_FREE, FP_FORM_VALUES);
    probe->statement = probe->beside = (uint32_t)(host - body->statements.at);
    probe->a = fp_span_value(fp_operand_of(body, argument, 1), 64);
    if (allocates) {
        probe->b = fp_span_value(fp_operand_of(body, host, 0), 64);
        probe->timing = FP_AFTER;
    }
    return true;
}

bool fp_keeps_pointers_local(const struct fp_symbol *function)
{
    return function->kind == FP_SYMBOL_FUNCTION && function->defined &&
           fp_token_starts(&function->name, "_ZN4cuda3std") &&
           memmem(function->name.at, function->name.size, "__cuda_fetch_", strlen("__cuda_fetch_"));
}

/* A call through a pointer reaches only functions that have PTX, which make their own records. */
bool fp_plan_call(struct fp_planner *planner)
{
    const struct fp_token *name = fp_callee(planner->body, planner->statement);
    const struct fp_symbol *callee =
        name->local ? NULL : fp_program_find(planner->program, planner->body->function->unit, name);
    if (name->local || (callee && callee->defined)) {
        struct fp_probe *probe = fp_planner_add(planner, FP_OP_UNSUPPORTED, FP_FORM_CALL);
        probe->timing = FP_NEVER;
        probe->site.polls = planner->statement->polls;
    } else if (!fp_token_among(name, "vprintf __assertfail") &&
               !(fp_token_among(name, "malloc free") && plan_heap_call(planner, fp_token_is(name, "malloc")))) {
        plan_hidden_call(planner);
    }
    return true;
}
