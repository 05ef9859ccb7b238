/* Uses of shared memory outside the life of its block, and of an mbarrier outside its own.
 *
 * These depend on the order in which instructions must execute, not on what memory shows to whom. So clusters are
 * replayed with every scope wide and every strong access fenced: a relaxed arrival proves as much as any other. */
#include "lib/analysis/faults/mbarrier_uses.h"

/* Lanes of an action whose access must be over before a block exits. */
struct visitor {
    uint32_t time, lanes;
    uint32_t host; /* the block whose memory it is, in the block set */
};

/* Of one cluster. */
struct lifetimes {
    const struct fp_fault_check *check;
    const struct fp_block_set *block_set;
    const struct fp_schedule *schedule;
    struct fp_hb *hb;
    uint32_t first_block, end_block;               /* in the block set */
    struct fp_wordset watched;                     /* the words whose accesses are replayed */
    uint32_t block_of_rank[FP_MAX_CLUSTER_BLOCKS]; /* plus 1; 0 if it has no records */
    struct fp_mbarrier_uses mbarriers;
    FP_VEC(struct visitor) visitors;
};

struct replay {
    struct fp_block_set block_set;
    struct fp_schedule schedule;
    FP_VEC(struct lifetimes *) clusters; /* of the block set; NULL for one that only passes order on */
};

/* The hardware keeps a warp until its own cp.async and wgmma are done, but knows nothing of these. */
static bool may_outlive_block(const struct fp_site *site)
{
    return site->op == FP_OP_BULK_READ || site->op == FP_OP_BULK_WRITE || site->op == FP_OP_MMA_READ;
}

static void watch_pattern(struct lifetimes *lifetimes, const struct fp_segment *segment, uint32_t rank)
{
    const struct fp_pattern *pattern = segment->pattern;
    const struct fp_digest *digest = fp_digest_of(lifetimes->check->loaded, segment);
    bool remote = digest->lowest_rank < rank || digest->highest_rank > rank;
    if (!remote && !(digest->contents & (FP_HAS_ORDERED_BARRIER | FP_HAS_RANGED)))
        return;
    FP_EACH_STEP (step, pattern) {
        const struct fp_site *site = &lifetimes->block_set->sites[step->site];
        bool initializes = site->op == FP_OP_MBARRIER_INIT, always = initializes || may_outlive_block(site);
        struct fp_operand addresses = fp_step_address(segment, step);
        FP_EACH_LANE (lane, step->space == FP_SPACE_SHARED && (always || remote) ? step->mask : 0) {
            uint64_t address = fp_operand_at(&addresses, step->mask, lane);
            if (initializes)
                fp_add_mbarrier(&lifetimes->mbarriers, address);
            if ((always || address >> FP_RANK_SHIFT != rank) &&
                fp_space_at(FP_SPACE_SHARED, address) == FP_SPACE_SHARED)
                fp_wordset_add(&lifetimes->watched, fp_range_at(address, initializes ? FP_MBARRIER_BYTES : 1), NULL);
        }
    }
}

static void watch_blocks(struct lifetimes *lifetimes)
{
    for (uint32_t i = lifetimes->first_block; i < lifetimes->end_block; i++) {
        const struct fp_block_member *member = &lifetimes->block_set->blocks.at[i];
        const struct fp_block *block = member->block;
        struct fp_map seen = {0};
        uint32_t rank;
        fp_cluster_of(member->loaded->run.launch, block->index, &rank);
        lifetimes->block_of_rank[rank] = i + 1;
        FP_EACH_SEGMENT (segment, block) {
            uint32_t *known = fp_map_slot(&seen, segment->pattern->index, 0);
            if (!*known)
                watch_pattern(lifetimes, segment, rank);
            *known = 1;
        }
        fp_map_free(&seen);
    }
}

static void add_fault(const struct lifetimes *lifetimes, struct visitor visitor, enum fp_fault_kind kind)
{
    const struct fp_action *action = fp_action_at(lifetimes->schedule, visitor.time);
    struct fp_range bytes[32];
    fp_used_bytes(action->segment, action->step, &lifetimes->block_set->sites[action->step->site], bytes);
    struct fp_range first = bytes[__builtin_ctz(visitor.lanes)];
    fp_add_fault(lifetimes->check, action->segment, action->step, visitor.lanes,
                 (struct fp_fault){.kind = kind,
                                   .severity = FP_ERROR,
                                   .address = first.first,
                                   .size = first.last - first.first + 1,
                                   .other_block = lifetimes->block_set->blocks.at[visitor.host].block->index});
}

static void check_start(struct lifetimes *lifetimes, struct visitor visitor)
{
    struct fp_hb *hb = lifetimes->hb;
    FP_EACH_LANE (lane, visitor.lanes)
        if (fp_graph_reaches(fp_hb_graph(hb), fp_hb_block_start(hb, visitor.host), fp_hb_clock(hb, lane)))
            visitor.lanes &= ~(1U << lane);
    if (visitor.lanes)
        add_fault(lifetimes, visitor, FP_FAULT_BLOCK_NOT_STARTED);
}

/* Plus 1; 0 for tensor memory, or a block that the cluster does not have. */
static uint32_t host_of(const struct lifetimes *lifetimes, uint64_t address)
{
    uint64_t rank = address >> FP_RANK_SHIFT;
    bool is_shared = rank < FP_MAX_CLUSTER_BLOCKS && fp_space_at(FP_SPACE_SHARED, address) == FP_SPACE_SHARED;
    return is_shared ? lifetimes->block_of_rank[rank] : 0;
}

static void note_visitors(struct lifetimes *lifetimes, uint32_t time)
{
    const struct fp_action *action = fp_action_at(lifetimes->schedule, time);
    const struct fp_step *step = action->step;
    const struct fp_site *site = &lifetimes->block_set->sites[step->site];
    if (step->space != FP_SPACE_SHARED ||
        (lifetimes->end_block - lifetimes->first_block == 1 && !may_outlive_block(site)))
        return;
    struct fp_operand addresses = fp_step_address(action->segment, step);
    for (uint32_t left = site->traits & FP_ON_MBARRIER ? step->mask : action->checked, lanes; left; left &= ~lanes) {
        uint32_t host = host_of(lifetimes, fp_operand_at(&addresses, step->mask, (unsigned)__builtin_ctz(left)));
        lanes = 0;
        FP_EACH_LANE (lane, left)
            lanes |= (uint32_t)(host_of(lifetimes, fp_operand_at(&addresses, step->mask, lane)) == host) << lane;
        struct visitor visitor = {time, lanes, host - 1};
        bool remote = host && visitor.host != action->block;
        if (remote)
            check_start(lifetimes, visitor);
        if (remote || (host && may_outlive_block(site)))
            FP_PUSH(lifetimes->visitors) = visitor;
    }
}

/* A block lasts as long as any of its threads, so it is enough that one of them knows of the access. */
static void check_exit(struct lifetimes *lifetimes, uint32_t host)
{
    fp_node clock = fp_hb_block_clock(lifetimes->hb, host);
    FP_EACH (visitor, lifetimes->visitors) {
        struct visitor late = *visitor;
        if (late.host != host)
            continue;
        FP_EACH_LANE (lane, visitor->lanes)
            late.lanes &= ~((uint32_t)fp_hb_knows(lifetimes->hb, clock, late.time, lane) << lane);
        const struct fp_site *site =
            &lifetimes->block_set->sites[fp_action_at(lifetimes->schedule, late.time)->step->site];
        if (late.lanes)
            add_fault(lifetimes, late, site->traits & FP_ASYNC ? FP_FAULT_COPY_OUTLIVES_BLOCK : FP_FAULT_BLOCK_EXITED);
    }
}

static void play(struct replay *replay)
{
    static const struct fp_variant_rules execution_order = {
        .widen = true, .free_acquire = true, .free_release = true, .collectives = true, .execution = true};
    struct fp_prepass prepass;
    fp_prepass_run(&prepass, &replay->block_set);
    fp_schedule_build(&replay->schedule, &prepass, FP_CHECK_CANDIDATES);
    struct fp_hb *hb = fp_hb_new(&replay->schedule, &execution_order);
    FP_EACH (cluster, replay->clusters)
        if (*cluster)
            (*cluster)->mbarriers.hb = (*cluster)->hb = hb;
    for (uint32_t time = 1; time <= replay->schedule.actions.count; time++) {
        uint32_t block = fp_action_at(&replay->schedule, time)->block;
        struct lifetimes *lifetimes = replay->clusters.at[replay->block_set.blocks.at[block].cluster];
        fp_hb_enter(hb, time);
        if (lifetimes) {
            fp_follow_mbarriers(&lifetimes->mbarriers, time);
            note_visitors(lifetimes, time);
        }
        fp_hb_perform(hb);
    }
    bool finished = fp_launch_finished(replay->block_set.launches.at[0].loaded);
    for (uint32_t block = 0; finished && block < replay->block_set.blocks.count; block++) {
        struct lifetimes *lifetimes = replay->clusters.at[replay->block_set.blocks.at[block].cluster];
        if (lifetimes)
            check_exit(lifetimes, block);
    }
    fp_hb_free(hb);
    fp_schedule_free(&replay->schedule);
    fp_prepass_free(&prepass);
}

/* Returns whether it has anything to check. */
static bool add_checked_cluster(struct replay *replay, const struct fp_fault_check *check, size_t cluster)
{
    struct lifetimes *lifetimes = FP_NEW(lifetimes, 1);
    *lifetimes = (struct lifetimes){.check = check,
                                    .block_set = &replay->block_set,
                                    .schedule = &replay->schedule,
                                    .first_block = (uint32_t)replay->block_set.blocks.count,
                                    .watched.shift = 2,
                                    .mbarriers = {.check = check, .schedule = &replay->schedule, .words.shift = 2}};
    FP_PUSH(replay->clusters) = lifetimes;
    fp_block_set_add_cluster(&replay->block_set, cluster, &lifetimes->watched);
    lifetimes->end_block = (uint32_t)replay->block_set.blocks.count;
    watch_blocks(lifetimes);
    return !fp_wordset_empty(&lifetimes->watched);
}

/* `global_words` is NULL to leave out the order that passes through global memory. */
static void start_replay(struct replay *replay, const struct fp_loaded_launch *loaded,
                         const struct fp_wordset *global_words, bool with_shared_flags)
{
    *replay = (struct replay){0};
    fp_block_set_init(&replay->block_set, loaded->run.trace, global_words);
    replay->block_set.without_shared_flags = !with_shared_flags;
    fp_block_set_add_launch(&replay->block_set, (struct fp_launch_member){.loaded = loaded});
}

static void free_replay(struct replay *replay)
{
    FP_EACH (cluster, replay->clusters) {
        if (!*cluster)
            continue;
        fp_mbarrier_uses_free(&(*cluster)->mbarriers);
        fp_wordset_free(&(*cluster)->watched);
        free((*cluster)->visitors.at);
        free(*cluster);
    }
    free(replay->clusters.at);
    fp_block_set_free(&replay->block_set);
}

void fp_check_lifetimes_alone(const struct fp_fault_check *check, size_t cluster, bool with_shared_flags)
{
    struct replay replay;
    start_replay(&replay, check->loaded, NULL, with_shared_flags);
    if (add_checked_cluster(&replay, check, cluster))
        play(&replay);
    free_replay(&replay);
}

void fp_check_lifetimes_in_launch(const struct fp_fault_check *check, const bool *wanted)
{
    const struct fp_wordset no_words = {0};
    struct replay replay;
    start_replay(&replay, check->loaded, &no_words, true);
    for (size_t cluster = 0; cluster < check->loaded->cluster_count; cluster++) {
        if (wanted[cluster]) {
            add_checked_cluster(&replay, check, cluster);
        } else {
            FP_PUSH(replay.clusters) = NULL;
            fp_block_set_add_cluster(&replay.block_set, cluster, NULL);
        }
    }
    play(&replay);
    free_replay(&replay);
}
