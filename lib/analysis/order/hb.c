/* Makes happens-before states, and hands each action to its rule. */
#include "lib/analysis/order/effects.h"
#include "lib/analysis/order/rules.h"

static unsigned levels_in_use(const struct fp_schedule *schedule, const struct fp_variant_rules *rules)
{
    if (rules->widen)
        return 1 << FP_GPU_LEVEL;
    if (rules->bare_writes || rules->scopes)
        return (1 << FP_LEVELS) - 1;
    unsigned levels = schedule->scopes >> FP_SCOPE_CTA;
    return (levels | (levels >> 1 & 1 << FP_GPU_LEVEL)) & ((1 << FP_LEVELS) - 1);
}

struct fp_hb *fp_hb_new(const struct fp_schedule *schedule, const struct fp_variant_rules *rules)
{
    const struct fp_block_set *block_set = schedule->block_set;
    struct fp_hb *hb = FP_NEW(hb, 1);
    hb->schedule = schedule;
    hb->block_set = block_set;
    hb->rules = *rules;
    hb->graph = rules->proxy_of ? rules->proxy_of->graph : &hb->own_graph;
    hb->levels = levels_in_use(schedule, rules);
    bool has_barriers = block_set->contents & (FP_HAS_BARRIER | FP_HAS_ORDERED_BARRIER | FP_HAS_COLLECTIVE);
    hb->channels = schedule->has_sc_fence && has_barriers ? FP_CHANNELS : 1;
    FP_NEW(hb->warps, block_set->warp_count);
    if (rules->execution) {
        hb->block_starts = fp_arena_take(&hb->arena, block_set->blocks.count, sizeof(fp_node));
        for (size_t i = 0; i < block_set->blocks.count; i++)
            hb->block_starts[i] = fp_graph_add(hb->graph, 0, 0);
    }
    if (schedule->predecessor_starts) {
        hb->launch_starts = fp_arena_zeroed(&hb->arena, block_set->launches.count, sizeof(fp_node));
        hb->launch_ends = fp_arena_zeroed(&hb->arena, block_set->launches.count, sizeof(fp_node));
        hb->first_warps = fp_arena_take(&hb->arena, block_set->launches.count + 1, sizeof(uint32_t));
        hb->first_warps[0] = 0;
        for (size_t i = 0; i < block_set->launches.count; i++) {
            const struct fp_loaded_launch *loaded = block_set->launches.at[i].loaded;
            hb->first_warps[i + 1] =
                hb->first_warps[i] + (loaded ? (uint32_t)loaded->run.block_count * loaded->warps : 0);
        }
    }
    return hb;
}

void fp_hb_free(struct fp_hb *hb)
{
    if (!hb)
        return;
    fp_barriers_free(hb->barriers);
    fp_cluster_barriers_free(hb->cluster_barriers);
    fp_reads_from_free(hb->reads_from);
    fp_sequences_free(hb->sequences);
    fp_mbarriers_free(hb->mbarriers);
    fp_warpgroups_free(hb->warpgroups);
    fp_graph_free(&hb->own_graph);
    fp_map_free(&hb->tokens);
    fp_map_free(&hb->heap_frees);
    fp_arena_free(&hb->arena);
    free(hb->warps);
    free(hb);
}

void fp_hb_enter(struct fp_hb *hb, uint32_t time)
{
    const struct fp_action *action = fp_action_at(hb->schedule, time);
    const struct fp_block_member *block = &hb->block_set->blocks.at[action->block];
    struct fp_warp **warp = &hb->warps[block->first_warp + action->step->warp];
    if (!*warp) {
        fp_node start = hb->launch_starts ? fp_hb_launch_start(hb, block->launch) : 0;
        *warp = fp_arena_zeroed(&hb->arena, 1, sizeof **warp);
        (*warp)->existing = block->loaded->lanes[action->step->warp];
        (*warp)->threads.clock.most = hb->block_starts ? fp_join(hb, start, hb->block_starts[action->block]) : start;
    }
    FP_ASSERT(time > hb->time && !(action->step->mask & ~(*warp)->existing));
    hb->time = time;
    hb->action = action;
    hb->site = &hb->block_set->sites[action->step->site];
    hb->warp = *warp;
    if ((*warp)->waiting & action->step->mask)
        fp_leave_barriers(hb);
}

void fp_hb_perform(struct fp_hb *hb)
{
    switch (hb->site->op) {
    case FP_OP_LOAD:
    case FP_OP_STORE:
    case FP_OP_ATOMIC:
    case FP_OP_REDUCE:
        if (fp_is_strong_in(hb->block_set, hb->action->step, hb->site) && !hb->block_set->trace->header.unordered)
            fp_strong_access(hb);
        break;
    case FP_OP_FENCE:
        fp_fence(hb);
        break;
    case FP_OP_PROXY_FENCE:
        fp_proxy_fence(hb);
        break;
    case FP_OP_WARP_COLLECTIVE:
    case FP_OP_BARRIER:
    case FP_OP_BARRIER_ARRIVE:
    case FP_OP_WARP_SYNC:
        if (hb->site->op != FP_OP_WARP_COLLECTIVE || fp_collectives_synchronize(hb))
            fp_arrive_at_barrier(hb);
        break;
    case FP_OP_CLUSTER_ARRIVE:
        fp_cluster_arrive(hb);
        break;
    case FP_OP_CLUSTER_WAIT:
        fp_cluster_wait(hb);
        break;
    case FP_OP_COPY_COMMIT:
    case FP_OP_BULK_COMMIT:
        fp_commit(hb);
        break;
    case FP_OP_COPY_WAIT:
    case FP_OP_BULK_WAIT:
        fp_wait_for_groups(hb);
        break;
    case FP_OP_WGMMA_READ:
    case FP_OP_WGMMA_COMMIT:
    case FP_OP_WGMMA_WAIT:
        fp_wgmma(hb);
        break;
    case FP_OP_TMEM_WAIT:
        fp_wait_for_tensor_memory(hb);
        break;
    case FP_OP_HEAP_ALLOC:
    case FP_OP_HEAP_FREE:
        fp_heap_call(hb);
        break;
    case FP_OP_DEPENDENT_WAIT:
        fp_dependent_wait(hb);
        break;
    default:
        if (hb->action->step->turn && hb->site->traits & FP_ADDRESSED)
            fp_mbarrier(hb);
    }
}
