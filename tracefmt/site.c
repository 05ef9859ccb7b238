#include "tracefmt/site.h"

#include <string.h>

const char *const fp_op_names[FP_OPS] = {
    [FP_OP_LOAD] = "load",
    [FP_OP_STORE] = "store",
    [FP_OP_ATOMIC] = "atomic",
    [FP_OP_REDUCE] = "reduce",
    [FP_OP_FENCE] = "fence",
    [FP_OP_PROXY_FENCE] = "proxy_fence",
    [FP_OP_EXIT] = "exit",
    [FP_OP_BARRIER] = "barrier",
    [FP_OP_BARRIER_ARRIVE] = "barrier_arrive",
    [FP_OP_WARP_SYNC] = "warp_sync",
    [FP_OP_WARP_COLLECTIVE] = "warp_collective",
    [FP_OP_CLUSTER_ARRIVE] = "cluster_arrive",
    [FP_OP_CLUSTER_WAIT] = "cluster_wait",
    [FP_OP_MBARRIER_INIT] = "mbarrier_init",
    [FP_OP_MBARRIER_ARRIVE] = "mbarrier_arrive",
    [FP_OP_MBARRIER_EXPECT] = "mbarrier_expect",
    [FP_OP_MBARRIER_ARRIVE_EXPECT] = "mbarrier_arrive_expect",
    [FP_OP_MBARRIER_INVAL] = "mbarrier_inval",
    [FP_OP_MBARRIER_WAIT] = "mbarrier_wait",
    [FP_OP_COPY_READ] = "copy_read",
    [FP_OP_COPY_WRITE] = "copy_write",
    [FP_OP_COPY_COMMIT] = "copy_commit",
    [FP_OP_COPY_WAIT] = "copy_wait",
    [FP_OP_COPY_ARRIVE] = "copy_arrive",
    [FP_OP_BULK_READ] = "bulk_read",
    [FP_OP_BULK_WRITE] = "bulk_write",
    [FP_OP_BULK_COMMIT] = "bulk_commit",
    [FP_OP_BULK_WAIT] = "bulk_wait",
    [FP_OP_WGMMA_READ] = "wgmma_read",
    [FP_OP_WGMMA_COMMIT] = "wgmma_commit",
    [FP_OP_WGMMA_WAIT] = "wgmma_wait",
    [FP_OP_UNSUPPORTED] = "unsupported",
};
const char *const fp_order_names[FP_ORDERS] = {NULL,      "weak",    "readonly", "volatile", "relaxed",
                                               "acquire", "release", "acq_rel",  "sc"};
const char *const fp_scope_names[FP_SCOPES] = {NULL, "cta", "cluster", "gpu", "sys"};
const char *const fp_rmw_names[FP_RMWS] = {NULL, "cas", "exch", "add", "inc", "dec", "min", "max", "and", "or", "xor"};

static const unsigned op_traits[FP_OPS] = {
    [FP_OP_LOAD] = FP_READS,
    [FP_OP_STORE] = FP_WRITES,
    [FP_OP_ATOMIC] = FP_READS | FP_WRITES,
    [FP_OP_REDUCE] = FP_WRITES,
    [FP_OP_FENCE] = FP_ENDS_EPOCH,
    [FP_OP_PROXY_FENCE] = FP_ENDS_EPOCH,
    [FP_OP_BARRIER] = FP_ENDS_EPOCH,
    [FP_OP_BARRIER_ARRIVE] = FP_ENDS_EPOCH,
    [FP_OP_WARP_SYNC] = FP_ENDS_EPOCH,
    [FP_OP_CLUSTER_ARRIVE] = FP_ENDS_EPOCH,
    [FP_OP_CLUSTER_WAIT] = FP_ENDS_EPOCH,
    [FP_OP_MBARRIER_INIT] = FP_ADDRESSED,
    [FP_OP_MBARRIER_ARRIVE] = FP_ADDRESSED | FP_ENDS_EPOCH,
    [FP_OP_MBARRIER_EXPECT] = FP_ADDRESSED,
    [FP_OP_MBARRIER_ARRIVE_EXPECT] = FP_ADDRESSED | FP_ENDS_EPOCH,
    [FP_OP_MBARRIER_INVAL] = FP_ADDRESSED,
    [FP_OP_MBARRIER_WAIT] = FP_ADDRESSED | FP_ENDS_EPOCH,
    [FP_OP_COPY_READ] = FP_READS | FP_ASYNC,
    [FP_OP_COPY_WRITE] = FP_WRITES | FP_ASYNC,
    [FP_OP_COPY_ARRIVE] = FP_ADDRESSED,
    [FP_OP_BULK_READ] = FP_READS | FP_ASYNC | FP_RANGED,
    [FP_OP_BULK_WRITE] = FP_WRITES | FP_ASYNC | FP_RANGED,
    [FP_OP_WGMMA_READ] = FP_READS | FP_ASYNC | FP_RANGED,
};

/* PTX's default where a site names no order: fences and barriers have the order that their kind can have. */
static enum fp_order effective_order(const struct fp_site *site)
{
    bool implied = site->order == FP_ORDER_NONE && op_traits[site->op] & FP_ENDS_EPOCH;
    return implied ? FP_ORDER_ACQ_REL : site->order;
}

unsigned fp_site_traits(const struct fp_site *site)
{
    unsigned traits = op_traits[site->op];
    enum fp_order order = effective_order(site);
    if (traits & FP_ACCESS)
        traits |= FP_ADDRESSED;
    if (traits & FP_ACCESS && !(traits & FP_ASYNC) && site->scope != FP_SCOPE_NONE)
        traits |= FP_STRONG;
    if (order == FP_ORDER_ACQUIRE || order >= FP_ORDER_ACQ_REL)
        traits |= FP_ACQUIRES;
    if (order >= FP_ORDER_RELEASE)
        traits |= FP_RELEASES;
    return traits;
}

bool fp_site_is_restricted(const struct fp_site *site)
{
    return strstr(site->opcode, "mbarrier_init") || strstr(site->opcode, "sync_restrict");
}

bool fp_frame_in_toolkit(const struct fp_frame *frame)
{
    return strncmp(frame->file, "include/", strlen("include/")) == 0;
}

const struct fp_frame *fp_site_frame(const struct fp_site *site)
{
    for (uint32_t i = 0; i < site->depth; i++)
        if (!fp_frame_in_toolkit(&site->stack[i]))
            return &site->stack[i];
    return site->depth ? site->stack : NULL;
}

bool fp_sites_share_line(const struct fp_site *a, const struct fp_site *b)
{
    if (a == b)
        return true;
    const struct fp_frame *in_a = fp_site_frame(a), *in_b = fp_site_frame(b);
    return in_a && in_b && in_a->line == in_b->line && strcmp(in_a->file, in_b->file) == 0;
}
