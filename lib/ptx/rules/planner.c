#include "lib/ptx/rules/planner.h"

struct fp_probe *fp_planner_add(struct fp_planner *planner, enum fp_op op, enum fp_form form)
{
    static const uint16_t of_space[FP_IN_LOCAL + 1] = {[FP_IN_GLOBAL] = FP_MOD_GLOBAL,
                                                       [FP_IN_SHARED] = FP_MOD_SHARED,
                                                       [FP_IN_CLUSTER] = FP_MOD_SHARED | FP_MOD_CLUSTER,
                                                       [FP_IN_CONSTANT] = FP_MOD_CONSTANT};
    const struct fp_ptx_opcode *opcode = planner->opcode;
    uint32_t index =
        planner->statement ? (uint32_t)(planner->statement - planner->body->statements.at) : FP_NO_STATEMENT;
    uint16_t modifiers = opcode->modifiers | of_space[opcode->spaces[0]] | of_space[opcode->spaces[1]];
    struct fp_probe *probe = &FP_PUSH(planner->plan->probes);
    *probe = (struct fp_probe){
        .statement = index, .beside = index, .site = {.op = op, .form = form, .modifiers = modifiers}};
    probe->may_recur =
        planner->body->function->kind != FP_SYMBOL_KERNEL || (planner->statement && planner->statement->in_loop);
    return probe;
}

/* A generic access that names a variable is in that variable's space. */
static unsigned space_of_variable(const struct fp_planner *planner, struct fp_span address)
{
    const struct fp_body *body = planner->body;
    const struct fp_token *base = fp_first_token(body, (struct fp_span){address.first + 1, address.end});
    const struct fp_local *local = fp_local_of(body, base);
    if (local)
        return local->kind == FP_LOCAL_REGISTER ? FP_SPACE_GENERIC
               : local->kind == FP_LOCAL_SHARED ? FP_SPACE_SHARED
               : local->kind == FP_LOCAL_STATIC ? FP_SPACE_GLOBAL
                                                : FP_SPACE_NONE;
    const struct fp_symbol *symbol = fp_program_find(planner->program, body->function->unit, base);
    return symbol && symbol->kind == FP_SYMBOL_SHARED ? FP_SPACE_SHARED : FP_SPACE_GENERIC;
}

struct fp_origin fp_planner_address(const struct fp_planner *planner, uint32_t operand, unsigned which)
{
    static const uint8_t spaces[FP_IN_LOCAL + 1] = {[FP_IN_GLOBAL] = FP_SPACE_GLOBAL,
                                                    [FP_IN_SHARED] = FP_SPACE_SHARED,
                                                    [FP_IN_CLUSTER] = FP_SPACE_SHARED,
                                                    [FP_IN_CONSTANT] = FP_SPACE_GLOBAL};
    struct fp_origin origin = {.kind = FP_FROM_ADDRESS, .operand = fp_planner_operand(planner, operand)};
    enum fp_state_space named =
        which < FP_COUNT(planner->opcode->spaces) ? planner->opcode->spaces[which] : FP_IN_GENERIC;
    origin.space = named ? spaces[named] : space_of_variable(planner, origin.operand);
    return origin;
}

struct fp_probe *fp_planner_add_addressed(struct fp_planner *planner, enum fp_op op, uint32_t operand, unsigned which)
{
    struct fp_probe *probe = fp_planner_add(planner, op, FP_FORM_ADDRESSED);
    probe->a = fp_planner_address(planner, operand, which);
    return probe;
}

void fp_planner_add_pieces(struct fp_planner *planner)
{
    size_t first = planner->plan->probes.count - 1;
    struct fp_ptx_site site = planner->plan->probes.at[first].site;
    site.form = FP_FORM_ADDRESSED;
    while (site.size /= 2) {
        struct fp_probe *piece = fp_planner_add(planner, site.op, site.form);
        piece->site = site;
        piece->timing = FP_NEVER;
        planner->plan->probes.at[first].site.companions++;
    }
}

void fp_planner_semantics(const struct fp_planner *planner, struct fp_ptx_site *site, enum fp_order order,
                          enum fp_scope scope)
{
    site->order = planner->opcode->order ? planner->opcode->order : order;
    site->scope = planner->opcode->scope ? planner->opcode->scope : scope;
}

struct fp_span fp_planner_coordinates(const struct fp_planner *planner, uint32_t operand)
{
    struct fp_span span = fp_planner_operand(planner, operand);
    for (uint32_t i = span.first; i + 2 < span.end; i++)
        if (fp_token_is(&planner->body->tokens.at[i], ","))
            return (struct fp_span){i + 1, span.end - 1};
    return (struct fp_span){0, 0};
}
