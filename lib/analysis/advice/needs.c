#include "lib/analysis/advice/needs.h"

#include "lib/analysis/advice/fence_states.h"
#include "lib/analysis/base/lanes.h"
#include "tracefmt/walk.h"

/* The address of all the strong accesses that a thread knows of: 0 for none yet, a sync variable plus 1, or this. */
enum { MANY_SYNC_VARS = UINT32_MAX };

struct gathering {
    fp_fence_state fence_state;
    uint32_t sync_var;
};

/* Barriers of a warp, of a block, and all others. The last kind are not told apart, which can only add clauses. */
enum { WARP_BARRIER, BLOCK_BARRIER, OTHER_BARRIER, BARRIER_KINDS };

struct warp {
    struct fp_lanes fence_states, sync_vars;
    uint32_t waiting[BARRIER_KINDS];
    struct gathering gathering;
};

struct finder {
    const struct fp_prepass *prepass;
    const struct fp_block_set *block_set;
    const fp_ranges *outside;
    fp_ranges reduced; /* global memory that bulk reductions may touch */
    struct fp_fence_states fence_states;
    struct fp_map atomic_scopes; /* from a site to the widest scope that it has a clause for */
    struct fp_map own_orders;    /* the sites and signals whose own order has its clauses */
    /* Of the cluster being read. */
    uint32_t first_warp;
    fp_segments segments;
    FP_VEC(uint32_t) blocks; /* of each segment */
    FP_VEC(struct warp) warps;
    struct gathering of_blocks[FP_MAX_CLUSTER_BLOCKS], other;
    uint32_t first_block;
    bool has_sc_fence, sc_crosses_blocks; /* so far: one ran, and a cluster barrier followed */
    struct fp_arena arena;
};

/* One step of one warp. */
struct visit {
    struct finder *finder;
    const struct fp_segment *segment;
    const struct fp_step *step;
    const struct fp_site *site;
    uint32_t block, existing;
    struct warp *warp;
};

static uint32_t merge_sync_vars(uint32_t a, uint32_t b)
{
    return !a || !b || a == b ? FP_MAX(a, b) : MANY_SYNC_VARS;
}

static void advance(const struct visit *visit, fp_fence_state (*next)(struct fp_fence_states *, fp_fence_state))
{
    struct fp_lanes *fence_states = &visit->warp->fence_states;
    FP_EACH_ALIKE (group, fence_states, visit->step->mask)
        fp_lanes_fill(fence_states, group, visit->existing,
                      next(&visit->finder->fence_states, fp_lanes_first(fence_states, group)), &visit->finder->arena);
}

static void release_lanes(struct finder *finder, struct warp *warp, uint32_t mask, uint32_t existing,
                          struct gathering gathering)
{
    FP_EACH_ALIKE (group, &warp->fence_states, mask)
        fp_lanes_fill(
            &warp->fence_states, group, existing,
            fp_after_barrier(&finder->fence_states, fp_lanes_first(&warp->fence_states, group), gathering.fence_state),
            &finder->arena);
    fp_lanes_fill(&warp->sync_vars, mask, existing, gathering.sync_var, &finder->arena);
}

/* A lane that moves has passed its barrier. */
static void leave_barriers(const struct visit *visit)
{
    struct finder *finder = visit->finder;
    const struct fp_block_member *block = &finder->block_set->blocks.at[visit->block];
    struct warp *warp = visit->warp;
    uint32_t mask = visit->step->mask;
    if (warp->waiting[WARP_BARRIER] & mask) {
        release_lanes(finder, warp, warp->waiting[WARP_BARRIER] & mask, visit->existing, warp->gathering);
        if (!(warp->waiting[WARP_BARRIER] &= ~mask))
            warp->gathering = (struct gathering){0};
    }
    if (warp->waiting[BLOCK_BARRIER] & mask) {
        struct gathering *gathering = &finder->of_blocks[visit->block - finder->first_block];
        for (unsigned i = 0; i < block->loaded->warps; i++) {
            struct warp *each = &finder->warps.at[block->first_warp - finder->first_warp + i];
            release_lanes(finder, each, each->waiting[BLOCK_BARRIER], block->loaded->lanes[i], *gathering);
            each->waiting[BLOCK_BARRIER] = 0;
        }
        *gathering = (struct gathering){0};
    }
    release_lanes(finder, warp, warp->waiting[OTHER_BARRIER] & mask, visit->existing, finder->other);
    warp->waiting[OTHER_BARRIER] &= ~mask;
}

static void arrive(const struct visit *visit, struct gathering *gathering)
{
    advance(visit, fp_after_leaving);
    FP_EACH_ALIKE (group, &visit->warp->fence_states, visit->step->mask)
        gathering->fence_state = fp_gather_fence_state(&visit->finder->fence_states, gathering->fence_state,
                                                       fp_lanes_first(&visit->warp->fence_states, group));
    FP_EACH_ALIKE (group, &visit->warp->sync_vars, visit->step->mask)
        gathering->sync_var = merge_sync_vars(gathering->sync_var, fp_lanes_first(&visit->warp->sync_vars, group));
}

/* What an access must keep of its own order. One that only counts needs it only if this run did. */
static void keep_own_order(const struct visit *visit, struct fp_signal signal, const struct fp_occasion *occasion)
{
    unsigned traits = visit->site->traits;
    uint32_t *known = fp_map_slot(&visit->finder->own_orders, visit->step->site, signal.flags);
    if (*known)
        return;
    *known = 1;
    struct fp_clauses *clauses = visit->finder->fence_states.clauses;
    fp_set own = fp_set_with(clauses, 0, visit->step->site);
    bool counts = signal.flags & FP_SIGNAL_COUNTS;
    if (traits & FP_ACQUIRES && !counts)
        fp_clauses_add(clauses, own, (struct fp_strength){FP_SCOPE_CTA, FP_ORDER_ACQUIRE}, FP_FIRM, FP_REASON_ACQUIRE,
                       occasion);
    if (traits & FP_RELEASES || counts)
        fp_clauses_add(clauses, own, (struct fp_strength){FP_SCOPE_CTA, FP_ORDER_RELEASE},
                       counts ? FP_IF_USED : FP_FIRM, FP_REASON_RELEASE, occasion);
}

/* `sync_var` is that of the first of the lanes. */
static void signal_lanes(const struct visit *visit, uint32_t lanes, struct fp_signal signal,
                         const struct fp_sync_var *sync_var)
{
    struct finder *finder = visit->finder;
    struct fp_occasion occasion = {
        finder->prepass, fp_place_of(visit->block, visit->segment, visit->step, (unsigned)__builtin_ctz(lanes)),
        sync_var};
    struct fp_lanes *fence_states = &visit->warp->fence_states;
    FP_EACH_ALIKE (group, fence_states, finder->block_set->contents & FP_HAS_FENCE ? lanes : 0)
        fp_lanes_fill(fence_states, group, visit->existing,
                      fp_after_signal(&finder->fence_states, fp_lanes_first(fence_states, group), signal, &occasion),
                      &finder->arena);
    if (sync_var && visit->site->traits & (FP_ACQUIRES | FP_RELEASES))
        keep_own_order(visit, signal, &occasion);
    /* Advice does not name an atomic on shared memory, but may narrow the line of a fence that is part of it. */
    if (!sync_var || !fp_is_atomic(visit->site) ||
        fp_map_get(&finder->atomic_scopes, visit->step->site, 0) >= signal.scope)
        return;
    *fp_map_slot(&finder->atomic_scopes, visit->step->site, 0) = signal.scope;
    struct fp_clauses *clauses = finder->fence_states.clauses;
    fp_clauses_add(clauses, fp_set_with(clauses, 0, visit->step->site),
                   (struct fp_strength){signal.scope, FP_ORDER_NONE}, FP_FIRM, FP_REASON_ATOMIC, &occasion);
}

static bool is_in(const fp_ranges *memory, const struct visit *visit, unsigned lane)
{
    if (visit->step->space != FP_SPACE_GLOBAL || !memory->count)
        return false;
    struct fp_operand addresses = fp_step_address(visit->segment, visit->step);
    return fp_ranges_hit(memory, fp_range_at(fp_operand_at(&addresses, visit->step->mask, lane), 1));
}

static bool is_outside(const struct visit *visit, unsigned lane)
{
    return is_in(visit->finder->outside, visit, lane);
}

/* An atomic must also stay morally strong with asynchronous reductions, which its sync variable does not know of. */
static enum fp_scope scope_of_sharing(const struct visit *visit, const struct fp_sync_var *sync_var, unsigned lane)
{
    if (is_outside(visit, lane) || is_in(&visit->finder->reduced, visit, lane))
        return FP_SCOPE_GPU;
    if (visit->step->space == FP_SPACE_SHARED && visit->finder->block_set->contents & FP_HAS_SHARED_REDUCTION &&
        fp_is_atomic(visit->site))
        return FP_SCOPE_CLUSTER;
    return fp_shared_at(sync_var);
}

/* Also notes the sync variable as one that the lane knows of. */
static struct fp_signal signal_of(const struct visit *visit, const struct fp_access_facts *facts,
                                  const struct fp_operand *value, unsigned lane, uint32_t index)
{
    const struct fp_prepass *prepass = visit->finder->prepass;
    const struct fp_sync_var *sync_var = &prepass->sync_vars.at[index];
    enum fp_scope shared_at = scope_of_sharing(visit, sync_var, lane);
    /* Even a flag within one block may then carry the forced order of another block's fence. */
    bool widened = shared_at == FP_SCOPE_CTA && visit->finder->sc_crosses_blocks;
    shared_at = widened ? FP_SCOPE_CLUSTER : shared_at;
    uint32_t known = fp_lanes_get(&visit->warp->sync_vars, lane);
    unsigned flags = (visit->site->traits & FP_READS ? FP_SIGNAL_READS : 0) |
                     (sync_var->lock || widened ? FP_SIGNAL_EVERY_SCOPE : 0) |
                     (known == index + 1 ? FP_SIGNAL_SAME_ADDRESS : 0);
    if (facts->failed >> lane & 1)
        flags |= FP_SIGNAL_FAILED;
    else if (visit->site->traits & FP_WRITES)
        flags |=
            FP_SIGNAL_WRITES |
            (fp_write_is_idle(prepass, visit->step->site, index, value, visit->step->mask, lane) ? FP_SIGNAL_IDLE : 0);
    if (facts->publishes >> lane & 1 && sync_var->has_volatile && sync_var->spread != FP_SCOPE_NONE &&
        !sync_var->spun && !sync_var->lock)
        flags |= FP_SIGNAL_MARKS_FLAG;
    if (fp_only_counts(visit->site, sync_var))
        flags = is_outside(visit, lane) ? flags & ~FP_SIGNAL_IDLE : flags | FP_SIGNAL_COUNTS;
    /* Store buffering needs a read, and locks rule it out. */
    bool may_buffer = !sync_var->lock && !(flags & FP_SIGNAL_COUNTS);
    if (shared_at && may_buffer && known != MANY_SYNC_VARS)
        fp_lanes_set(&visit->warp->sync_vars, lane, merge_sync_vars(known, index + 1), &visit->finder->arena);
    return (struct fp_signal){(uint8_t)FP_MIN(visit->site->scope, shared_at),
                              (uint8_t)(may_buffer ? shared_at : FP_SCOPE_NONE), (uint16_t)flags};
}

static void strong_access(const struct visit *visit)
{
    const struct fp_prepass *prepass = visit->finder->prepass;
    const struct fp_access_facts *facts = fp_facts_of(prepass, visit->block, visit->segment, visit->step);
    struct fp_values values;
    fp_step_values(visit->segment, visit->step, &values);
    /* The run of lanes so far that have one signal. */
    uint32_t lanes = 0, first_sync_var = 0;
    struct fp_signal last = {0};
    FP_EACH_LANE (lane, visit->step->mask) {
        uint32_t sync_var = fp_sync_var_at(prepass, visit->block, facts, visit->step->mask, lane);
        struct fp_signal signal = signal_of(visit, facts, &values.value, lane, sync_var);
        if (lanes && memcmp(&signal, &last, sizeof signal) != 0) {
            signal_lanes(visit, lanes, last, &prepass->sync_vars.at[first_sync_var]);
            lanes = 0;
        }
        first_sync_var = lanes ? first_sync_var : sync_var;
        lanes |= 1U << lane;
        last = signal;
    }
    signal_lanes(visit, lanes, last, &prepass->sync_vars.at[first_sync_var]);
}

/* An arrival is a strong write and a wait a strong read, which need fences if they are relaxed. */
static void barrier_signal(const struct visit *visit, bool waits)
{
    const struct fp_site *site = visit->site;
    enum fp_scope scope =
        site->op == FP_OP_CLUSTER_ARRIVE ? FP_SCOPE_CLUSTER : FP_MIN(fp_sync_scope(site), FP_SCOPE_CLUSTER);
    struct fp_signal signal = {
        .scope = (uint8_t)(site->traits & (waits ? FP_ACQUIRES : FP_RELEASES) ? FP_SCOPE_NONE : scope),
        .flags = FP_SIGNAL_EVERY_SCOPE | (waits ? FP_SIGNAL_READS : FP_SIGNAL_WRITES)};
    signal_lanes(visit, visit->step->mask, signal, NULL);
}

static void wait_at(const struct visit *visit, unsigned kind, struct gathering *gathering)
{
    arrive(visit, gathering);
    visit->warp->waiting[kind] |= visit->step->mask;
}

static void visit_sync(const struct visit *visit)
{
    struct finder *finder = visit->finder;
    struct fp_lanes *fence_states = &visit->warp->fence_states;
    switch (visit->site->op) {
    case FP_OP_FENCE:
        finder->has_sc_fence |= visit->site->order == FP_ORDER_SC;
        FP_EACH_ALIKE (group, fence_states, visit->step->mask)
            fp_lanes_fill(fence_states, group, visit->existing,
                          fp_after_fence(&finder->fence_states, fp_lanes_first(fence_states, group), visit->step->site),
                          &finder->arena);
        break;
    case FP_OP_WARP_COLLECTIVE: /* code relies on it, though it orders nothing */
    case FP_OP_WARP_SYNC:
        wait_at(visit, WARP_BARRIER, &visit->warp->gathering);
        break;
    case FP_OP_BARRIER:
        if (visit->step->turn)
            wait_at(visit, OTHER_BARRIER, &finder->other);
        else
            wait_at(visit, BLOCK_BARRIER, &finder->of_blocks[visit->block - finder->first_block]);
        break;
    case FP_OP_CLUSTER_ARRIVE:
        finder->sc_crosses_blocks = finder->has_sc_fence;
        barrier_signal(visit, false);
        arrive(visit, &finder->other);
        break;
    case FP_OP_BARRIER_ARRIVE:
        arrive(visit, &finder->other);
        break;
    case FP_OP_CLUSTER_WAIT:
        wait_at(visit, OTHER_BARRIER, &finder->other);
        break;
    case FP_OP_MBARRIER_ARRIVE:
    case FP_OP_MBARRIER_ARRIVE_EXPECT:
    case FP_OP_MBARRIER_WAIT:
        barrier_signal(visit, visit->site->op == FP_OP_MBARRIER_WAIT);
        break;
    case FP_OP_ATOMIC:
        break;
    default:
        /* A wait for copies brings new accesses to release; the rest may use what was acquired. */
        advance(visit, fp_after_access);
    }
}

/* Shuffles and votes come in runs, of which only the first can change anything. */
static bool repeats_meeting(const struct finder *finder, const struct fp_step *step)
{
    const struct fp_site *sites = finder->block_set->sites;
    return sites[step->site].op == FP_OP_WARP_COLLECTIVE && sites[step[-1].site].op == FP_OP_WARP_COLLECTIVE &&
           step->warp == step[-1].warp && step->mask == step[-1].mask;
}

static void visit_steps(void *context, size_t index, uint32_t first, uint32_t end)
{
    struct finder *finder = context;
    struct visit visit = {.finder = finder, .segment = finder->segments.at[index], .block = finder->blocks.at[index]};
    const struct fp_block_member *block = &finder->block_set->blocks.at[visit.block];
    for (uint32_t i = first; i < end; i++) {
        visit.step = &visit.segment->pattern->steps[i];
        visit.site = &finder->block_set->sites[visit.step->site];
        if (i > first && repeats_meeting(finder, visit.step))
            continue;
        visit.warp = &finder->warps.at[block->first_warp - finder->first_warp + visit.step->warp];
        visit.existing = block->loaded->lanes[visit.step->warp];
        leave_barriers(&visit);
        if (!fp_is_access(visit.step, visit.site)) {
            if (visit.step->space != FP_SPACE_LOCAL)
                visit_sync(&visit);
        } else if (visit.site->traits & FP_STRONG) {
            strong_access(&visit);
        } else {
            advance(&visit, fp_after_access);
        }
    }
}

static bool segment_matters(const void *context, const struct fp_segment *segment)
{
    const struct fp_loaded_launch *loaded = context;
    unsigned with_fences = FP_HAS_STRONG | FP_HAS_FENCE | FP_HAS_ORDERED_BARRIER;
    return fp_digest_of(loaded, segment)->contents &
           (loaded->contents & FP_HAS_FENCE ? with_fences : FP_HAS_GLOBAL_STRONG);
}

static void read_cluster(struct finder *finder, uint32_t first_block, uint32_t end_block)
{
    finder->first_block = first_block;
    finder->first_warp = finder->block_set->blocks.at[first_block].first_warp;
    finder->segments.count = finder->blocks.count = finder->warps.count = 0;
    finder->other = (struct gathering){0};
    finder->has_sc_fence = finder->sc_crosses_blocks = false;
    for (uint32_t i = first_block; i < end_block; i++) {
        const struct fp_block_member *block = &finder->block_set->blocks.at[i];
        fp_select_segments(block, segment_matters, block->loaded, &finder->segments);
        bool skips_start = finder->segments.count > finder->blocks.count &&
                           finder->segments.at[finder->blocks.count] != block->block->segments;
        while (finder->blocks.count < finder->segments.count)
            FP_PUSH(finder->blocks) = i;
        for (unsigned warp = 0; warp < block->loaded->warps; warp++)
            FP_PUSH(finder->warps) =
                (struct warp){.fence_states.most = skips_start ? fp_after_access(&finder->fence_states, 0) : 0};
        finder->of_blocks[i - first_block] = (struct gathering){0};
    }
    if (!finder->segments.count)
        return;
    fp_walk(finder->segments.at, finder->segments.count, visit_steps, finder);
    FP_EACH (warp, finder->warps)
        FP_EACH_ALIKE (group, &warp->fence_states, UINT32_MAX)
            fp_after_leaving(&finder->fence_states, fp_lanes_first(&warp->fence_states, group));
    fp_arena_free(&finder->arena);
}

void fp_find_clauses(const struct fp_prepass *prepass, const fp_ranges *outside, struct fp_clauses *clauses)
{
    const struct fp_block_set *block_set = prepass->block_set;
    struct finder finder = {.prepass = prepass,
                            .block_set = block_set,
                            .outside = outside,
                            .fence_states = {.sites = block_set->sites, .clauses = clauses}};
    FP_EACH (launch, block_set->launches)
        FP_EACH (site, launch->loaded->global_sites)
            if (fp_is_async_reduction(&block_set->sites[site->site]) && site->hull.first <= site->hull.last)
                FP_PUSH(finder.reduced) = site->hull;
    fp_ranges_normalize(&finder.reduced);
    for (uint32_t first = 0, end = 0; first < block_set->blocks.count; first = end) {
        while (end < block_set->blocks.count &&
               block_set->blocks.at[end].cluster == block_set->blocks.at[first].cluster)
            end++;
        read_cluster(&finder, first, end);
    }
    fp_fence_states_free(&finder.fence_states);
    fp_map_free(&finder.atomic_scopes);
    fp_map_free(&finder.own_orders);
    free(finder.reduced.at);
    free(finder.segments.at);
    free(finder.blocks.at);
    free(finder.warps.at);
}
