/* What the action being entered does under a state's variant of the rules. The files with the rules of order ask here,
 * and so need not know of variants. */
#ifndef FP_LIB_ANALYSIS_ORDER_EFFECTS_H
#define FP_LIB_ANALYSIS_ORDER_EFFECTS_H
#include "lib/analysis/order/state.h"

static inline enum fp_scope fp_scope_here(const struct fp_hb *hb)
{
    uint32_t edited = hb->rules.scopes ? fp_map_get(hb->rules.scopes, hb->action->step->site, 0) : 0;
    return hb->rules.widen ? FP_SCOPE_GPU : edited ? edited - 1 : fp_sync_scope(hb->site);
}

/* The level whose fences reach the whole cluster. */
static inline unsigned fp_cluster_level(const struct fp_hb *hb)
{
    return hb->rules.widen ? FP_GPU_LEVEL : FP_CLUSTER_LEVEL;
}

/* Of a write or an arrival: whether it releases by itself, with no fence before it. */
static inline bool fp_releases_here(const struct fp_hb *hb)
{
    return hb->site->traits & FP_RELEASES || hb->rules.free_release;
}

/* Of a read or a wait: whether it acquires by itself, with no fence after it. */
static inline bool fp_acquires_here(const struct fp_hb *hb, unsigned channel)
{
    return hb->rules.free_acquire || (channel == FP_PLAIN && hb->site->traits & FP_ACQUIRES);
}

static inline bool fp_collectives_synchronize(const struct fp_hb *hb)
{
    return hb->rules.collectives;
}

/* Whether an asynchronous operation, when it completes on an mbarrier, also releases what its thread did before it. */
static inline bool fp_completion_releases(const struct fp_hb *hb)
{
    return hb->site->op == FP_OP_MMA_COMMIT || hb->site->modifiers & FP_MOD_GENERIC || hb->rules.execution;
}

/* One lane's part of a strong access. */
struct fp_lane_access {
    unsigned lane;
    uint32_t sync_var;
    enum fp_scope scope;
    const struct fp_operand *operand; /* the value that it writes, or its result */
    bool reads;
    bool bare; /* see fp_variant_rules */
    bool mute; /* it releases or acquires nothing */
};

static inline bool fp_is_bare_here(const struct fp_hb *hb, bool reads)
{
    return reads ? hb->rules.bare_reads
                 : hb->rules.bare_writes && fp_map_get(hb->rules.bare_writes, hb->action->step->site, 0);
}

/* Sets `mute`. Returns false if the variant leaves the access out. */
static inline bool fp_apply_variant(const struct fp_hb *hb, const struct fp_access_facts *facts,
                                    struct fp_lane_access *access)
{
    const struct fp_prepass *prepass = hb->schedule->prepass;
    const struct fp_step *step = hb->action->step;
    if (access->bare)
        access->mute = access->reads ? facts->failed >> access->lane & 1
                                     : fp_write_is_idle(prepass, step->site, access->sync_var, access->operand,
                                                        step->mask, access->lane);
    return !(hb->rules.skip_locks && prepass->sync_vars.at[access->sync_var].lock);
}

/* The level whose clock an access passes at `level`. A bare one passes only that at which its address is shared. */
static inline unsigned fp_level_used(const struct fp_hb *hb, const struct fp_lane_access *access, unsigned level)
{
    if (!access->bare)
        return level;
    enum fp_scope shared = fp_shared_at(&hb->schedule->prepass->sync_vars.at[access->sync_var]);
    return FP_MAX(level + 1, FP_MIN(access->scope, shared)) - 1;
}

#endif
