/* What the rules share. A rule adds the probes of one instruction to a plan. */
#ifndef FP_LIB_PTX_RULES_PLANNER_H
#define FP_LIB_PTX_RULES_PLANNER_H
#include "lib/ptx/plan.h"
#include "tracefmt/record.h"

struct fp_planner {
    const struct fp_program *program;
    struct fp_plan *plan;
    const struct fp_body *body;
    const struct fp_statement *statement; /* NULL at the start and the end of a kernel */
    const struct fp_ptx_opcode *opcode;
};

/* Each returns false if the trace cannot show all that the instruction does. */
#define FP_RULE_DECLARATION(name) bool fp_plan_##name(struct fp_planner *planner);
FP_RULE_TABLE(FP_RULE_DECLARATION)

/* Whether the opcode has any of these: enum fp_opcode_flag. */
static inline bool fp_planner_has(const struct fp_planner *planner, uint32_t flags)
{
    return planner->opcode->flags & flags;
}

static inline struct fp_span fp_planner_operand(const struct fp_planner *planner, uint32_t index)
{
    return fp_operand_of(planner->body, planner->statement, index);
}

static inline const struct fp_token *fp_planner_token(const struct fp_planner *planner, uint32_t operand)
{
    return fp_first_token(planner->body, fp_planner_operand(planner, operand));
}

static inline struct fp_origin fp_span_value(struct fp_span span, unsigned bits)
{
    return (struct fp_origin){.kind = span.end ? FP_FROM_VALUE : FP_FROM_NOTHING, .operand = span, .bits = bits};
}

static inline struct fp_origin fp_planner_value(const struct fp_planner *planner, uint32_t operand, unsigned bits)
{
    return fp_span_value(fp_planner_operand(planner, operand), bits);
}

static inline struct fp_origin fp_number_origin(unsigned number)
{
    return (struct fp_origin){.kind = FP_FROM_NUMBER, .bits = number};
}

/* A probe is valid until the next one is added. */
struct fp_probe *fp_planner_add(struct fp_planner *planner, enum fp_op op, enum fp_form form);
/* `which` counts the state spaces that the opcode names, from 0. A thread's own memory gets FP_SPACE_NONE. */
struct fp_origin fp_planner_address(const struct fp_planner *planner, uint32_t operand, unsigned which);
struct fp_probe *fp_planner_add_addressed(struct fp_planner *planner, enum fp_op op, uint32_t operand, unsigned which);
/* Gives the last probe a companion for each smaller power of two than its size. */
void fp_planner_add_pieces(struct fp_planner *planner);
/* Those that the opcode names, or else these. */
void fp_planner_semantics(const struct fp_planner *planner, struct fp_ptx_site *site, enum fp_order order,
                          enum fp_scope scope);
/* Of an operand such as [map, {x, y}], what follows the comma. Empty if there is none. */
struct fp_span fp_planner_coordinates(const struct fp_planner *planner, uint32_t operand);

#endif
