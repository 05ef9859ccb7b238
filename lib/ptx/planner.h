/* What plan.c and plan_async.c share. */
#ifndef FP_LIB_PTX_PLANNER_H
#define FP_LIB_PTX_PLANNER_H
#include "lib/ptx/plan.h"
#include "tracefmt/record.h"

struct fp_planner {
    const struct fp_program *program;
    struct fp_plan *plan;
    const struct fp_statement *statement;
};

static inline bool fp_planner_has(const struct fp_planner *planner, const char *modifiers)
{
    return fp_has_modifier(&planner->plan->body, planner->statement, modifiers);
}

static inline struct fp_span fp_planner_operand(const struct fp_planner *planner, uint32_t index)
{
    return fp_operand_of(&planner->plan->body, planner->statement, index);
}

static inline const struct fp_token *fp_planner_token(const struct fp_planner *planner, uint32_t operand)
{
    return fp_first_token(&planner->plan->body, fp_planner_operand(planner, operand));
}

static inline struct fp_origin fp_planner_value(const struct fp_planner *planner, uint32_t operand, unsigned bits)
{
    struct fp_span span = fp_planner_operand(planner, operand);
    return (struct fp_origin){.kind = span.end ? FP_FROM_VALUE : FP_FROM_NOTHING, .operand = span, .bits = bits};
}

/* Valid until the next one is added. */
struct fp_probe *fp_planner_add(struct fp_planner *planner, enum fp_op op, enum fp_form form);
/* `which` counts the state spaces that the opcode names, from 0. */
struct fp_origin fp_planner_address(const struct fp_planner *planner, uint32_t operand, unsigned which);
void fp_planner_semantics(const struct fp_planner *planner, struct fp_ptx_site *site, enum fp_order order,
                          enum fp_scope scope);

/* Each returns false if the trace cannot show all that the instruction does. */
bool fp_plan_mbarrier(struct fp_planner *planner);
bool fp_plan_copy(struct fp_planner *planner);
bool fp_plan_wgmma(struct fp_planner *planner);

#endif
