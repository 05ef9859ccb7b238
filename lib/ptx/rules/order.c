/* The rules for fences, barriers, mbarriers and waits. */
#include "lib/ptx/rules/planner.h"

bool fp_plan_nothing(struct fp_planner *planner)
{
    (void)planner;
    return true;
}

bool fp_plan_unsupported(struct fp_planner *planner)
{
    (void)planner;
    return false;
}

bool fp_plan_bare(struct fp_planner *planner)
{
    fp_planner_add(planner, planner->opcode->row->op, FP_FORM_BARE);
    return true;
}

bool fp_plan_wait(struct fp_planner *planner)
{
    struct fp_probe *probe = fp_planner_add(planner, planner->opcode->row->op, FP_FORM_BARE);
    probe->timing = FP_AFTER;
    probe->site.pending = (uint32_t)fp_token_number(fp_planner_token(planner, 0));
    return true;
}

bool fp_plan_fence(struct fp_planner *planner)
{
    fp_planner_semantics(planner, &fp_planner_add(planner, FP_OP_FENCE, FP_FORM_BARE)->site, FP_ORDER_ACQ_REL,
                         FP_SCOPE_GPU);
    return true;
}

bool fp_plan_membar(struct fp_planner *planner)
{
    fp_planner_semantics(planner, &fp_planner_add(planner, FP_OP_FENCE, FP_FORM_BARE)->site, FP_ORDER_SC, FP_SCOPE_GPU);
    return true;
}

bool fp_plan_proxy_fence(struct fp_planner *planner)
{
    uint16_t modifiers = planner->opcode->modifiers;
    if (!fp_planner_has(planner, FP_HAS_ASYNC) && !(modifiers & (FP_MOD_ALIAS | FP_MOD_TENSORMAP)))
        return false;
    struct fp_ptx_site *site = &fp_planner_add(planner, FP_OP_PROXY_FENCE, FP_FORM_BARE)->site;
    if (modifiers & FP_MOD_TENSORMAP) {
        fp_planner_semantics(planner, site, FP_ORDER_NONE, FP_SCOPE_NONE);
        site->modifiers = FP_MOD_TENSORMAP;
    } else if (modifiers & FP_MOD_RESTRICTED) {
        /* .sync_restrict confines it to shared memory. */
        site->modifiers = FP_MOD_SHARED;
    }
    return true;
}

bool fp_plan_collective(struct fp_planner *planner)
{
    if (fp_planner_has(planner, FP_HAS_SYNC))
        fp_planner_add(planner, planner->opcode->row->op, FP_FORM_VALUES)->a =
            fp_planner_value(planner, planner->statement->operand_count - 1, 32);
    return true;
}

bool fp_plan_barrier(struct fp_planner *planner)
{
    /* bar.red has a result first and a predicate last. */
    uint32_t reduces = fp_planner_has(planner, FP_HAS_RED);
    struct fp_probe *probe = fp_planner_add(planner, planner->opcode->row->op, FP_FORM_VALUES);
    probe->a = fp_planner_value(planner, reduces, 32);
    if (planner->statement->operand_count > 1 + 2 * reduces)
        probe->b = fp_planner_value(planner, reduces + 1, 32);
    if (probe->site.op == FP_OP_BARRIER && fp_planner_has(planner, FP_HAS_ALIGNED))
        probe->site.modifiers |= FP_MOD_ALIGNED;
    return true;
}

bool fp_plan_cluster_arrive(struct fp_planner *planner)
{
    fp_planner_add(planner, FP_OP_CLUSTER_ARRIVE, FP_FORM_BARE)->site.order =
        planner->opcode->order ? planner->opcode->order : FP_ORDER_RELEASE;
    return true;
}

bool fp_plan_mbarrier(struct fp_planner *planner)
{
    struct fp_probe *probe = fp_planner_add_addressed(planner, planner->opcode->row->op, 0, 0);
    probe->b = fp_planner_value(planner, 1, 32);
    probe->site.counts = fp_planner_has(planner, FP_HAS_NOINC);
    return true;
}

bool fp_plan_mbarrier_arrive(struct fp_planner *planner)
{
    struct fp_probe *probe = fp_planner_add_addressed(planner, planner->opcode->row->op, 1, 0);
    fp_planner_semantics(planner, &probe->site, FP_ORDER_RELEASE, FP_SCOPE_CTA);
    probe->b = planner->statement->operand_count > 2 ? fp_planner_value(planner, 2, 32) : fp_number_origin(1);
    return true;
}

bool fp_plan_mbarrier_wait(struct fp_planner *planner)
{
    struct fp_probe *probe = fp_planner_add_addressed(planner, FP_OP_MBARRIER_WAIT, 1, 0);
    fp_planner_semantics(planner, &probe->site, FP_ORDER_ACQUIRE, FP_SCOPE_CTA);
    probe->timing = FP_SUCCESS;
    if (fp_planner_has(planner, FP_HAS_PARITY))
        probe->b = fp_planner_value(planner, 2, 32);
    return true;
}
