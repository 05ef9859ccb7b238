#include "lib/ptx/polls.h"
#include "lib/ptx/rules/planner.h"

#define RULE_FUNCTION(name) [FP_RULE_##name] = fp_plan_##name,
static bool (*const rules[])(struct fp_planner *) = {FP_RULE_TABLE(RULE_FUNCTION)};

static void plan_instruction(struct fp_planner *planner)
{
    if (rules[planner->opcode->row->rule](planner))
        return;
    /* A scope on the site says that what the trace leaves out may order other accesses. */
    bool may_order = planner->opcode->row->traits & FP_MAY_ORDER || fp_planner_has(planner, FP_HAS_MBARRIER);
    fp_planner_add(planner, FP_OP_UNSUPPORTED, FP_FORM_BARE)->site.scope = may_order ? FP_SCOPE_SYS : FP_SCOPE_NONE;
}

bool fp_plan_function(const struct fp_program *program, const struct fp_symbol *function, struct fp_plan *plan,
                      struct fp_error *err)
{
    *plan = (struct fp_plan){0};
    if (!fp_body_parse(function, &plan->body, err))
        return false;
    fp_find_polls(&plan->body);
    bool is_kernel = function->kind == FP_SYMBOL_KERNEL;
    struct fp_planner outside = {program, plan, &plan->body, .opcode = &fp_no_opcode};
    if (is_kernel)
        fp_planner_add(&outside, FP_OP_UNSUPPORTED, FP_FORM_START)->a.kind = FP_FROM_CLOCK;
    FP_EACH (statement, plan->body.statements)
        plan_instruction(&(struct fp_planner){program, plan, &plan->body, statement, &statement->opcode});
    return !is_kernel || fp_plan_leave(&outside);
}

void fp_plan_free(struct fp_plan *plan)
{
    fp_body_free(&plan->body);
    free(plan->probes.at);
}
