#include "lib/analysis/advice/advice.h"

#include "lib/analysis/advice/needs.h"
#include "lib/analysis/races/races.h"

fp_ranges fp_outside_memory(const struct fp_trace *trace)
{
    fp_ranges outside = {0};
    FP_EACH (event, trace->events)
        if (event->type == FP_EVENT_ALLOC && event->alloc.memory != FP_MEMORY_DEVICE && event->alloc.size)
            FP_PUSH(outside) = fp_range_at(event->alloc.address, event->alloc.size);
    fp_ranges_normalize(&outside);
    return outside;
}

void fp_pin(const struct fp_loaded_launch *loaded, const fp_uses *uses, enum fp_scope least, enum fp_scope most,
            enum fp_reason reason, struct fp_collector *findings)
{
    FP_EACH (use, *uses) {
        uint32_t site = use->site;
        enum fp_scope scope = FP_MIN(loaded->sites[site].scope, most);
        if (scope >= least)
            fp_collect_need(findings, &(struct fp_need){.sites = &site,
                                                        .site_count = 1,
                                                        .scope = scope,
                                                        .order = FP_ORDER_SC,
                                                        .reason = reason,
                                                        .pair = {{.launch = loaded->run.index}}});
    }
}

bool fp_touches(const struct fp_loaded_launch *loaded, const fp_ranges *memory)
{
    bool near = false;
    FP_EACH (site, loaded->global_sites)
        near |= fp_ranges_hit(memory, site->hull);
    for (size_t i = 0; near && i < loaded->run.segment_count; i++) {
        const struct fp_segment *segment = &loaded->run.segments[i];
        const struct fp_digest *digest = fp_digest_of(loaded, segment);
        FP_EACH_GLOBAL_ACCESS (step, loaded, segment) {
            struct fp_range bytes[32];
            if (!fp_ranges_hit(memory, fp_slot_bytes(&digest->extents[step->slot], segment->bases[step->slot])))
                continue;
            fp_lane_bytes(segment, step, &loaded->sites[step->site], bytes);
            FP_EACH_LANE (lane, step->mask)
                if (fp_ranges_hit(memory, bytes[lane]))
                    return true;
        }
    }
    return false;
}

/* Which clauses become needs. Those from a few blocks settle scopes only, so there every order stays. */
enum selection { FIRM, FIRM_AND_UNFIRM, FIRM_WITH_EVERY_ORDER };

static void add_clauses(const struct fp_clauses *clauses, enum selection selection, struct fp_collector *findings)
{
    FP_EACH (clause, clauses->all) {
        if (!fp_clause_is_firm(clauses, clause) && (selection != FIRM_AND_UNFIRM || fp_clause_is_moot(clauses, clause)))
            continue;
        struct fp_need need = clause->example;
        need.order = selection == FIRM_WITH_EVERY_ORDER ? FP_ORDER_SC : need.order;
        need.sites = (uint32_t *)fp_set_members(clauses, clause->sites, &need.site_count);
        fp_collect_need(findings, &need);
    }
}

/* `users` is 0, the first user's number plus 1, or TWO_USERS. Returns whether the cluster is a new one of the two. */
static const uint32_t TWO_USERS = UINT32_MAX;
static bool add_user(uint32_t *users, size_t cluster)
{
    if (*users == TWO_USERS || *users == cluster + 1)
        return false;
    *users = *users ? TWO_USERS : (uint32_t)cluster + 1;
    return true;
}

/* The first two clusters that run each of the sites. */
static void add_first_users(struct fp_block_set *block_set, const struct fp_loaded_launch *loaded, size_t sites)
{
    struct fp_map site_users = {0};
    uint32_t *pattern_users = FP_NEW(pattern_users, loaded->run.pattern_count);
    for (size_t cluster = 0; sites && cluster < loaded->cluster_count; cluster++) {
        bool wanted = false;
        for (size_t i = loaded->cluster_starts[cluster]; i < loaded->cluster_starts[cluster + 1]; i++) {
            FP_EACH_SEGMENT (segment, &loaded->run.blocks[loaded->by_cluster[i]]) {
                const struct fp_pattern *pattern = segment->pattern;
                if (!fp_has_uses(loaded->digests[pattern->index].contents) ||
                    !add_user(&pattern_users[pattern->index], cluster))
                    continue;
                FP_EACH_STEP (step, pattern) {
                    if (!fp_is_advisable(step, &loaded->sites[step->site]))
                        continue;
                    uint32_t *users = fp_map_slot(&site_users, step->site, 0);
                    bool is_new = add_user(users, cluster);
                    sites -= is_new && *users == TWO_USERS;
                    wanted |= is_new;
                }
            }
        }
        if (wanted)
            fp_block_set_add_cluster(block_set, cluster, NULL);
    }
    fp_map_free(&site_users);
    free(pattern_users);
}

fp_block_ranges fp_first_users(const struct fp_loaded_launch *loaded, size_t sites)
{
    struct fp_block_set users;
    fp_block_ranges blocks = {0};
    fp_block_set_init(&users, loaded->run.trace, NULL);
    fp_block_set_add_launch(&users, (struct fp_launch_member){.loaded = loaded});
    add_first_users(&users, loaded, sites);
    FP_EACH (user, users.blocks)
        FP_PUSH(blocks) = (struct fp_block_range){user->block->index, user->block->index};
    fp_block_set_free(&users);
    return blocks;
}

/* Whether a weaker order could save a whole fence there: it is that of a seq_cst atomic, or the release of a counter.
 * Making a fence.sc acq_rel saves too little to read all of a large launch for. */
static bool may_save_fence(const struct fp_site *sites, const fp_uses *uses, const struct fp_site *site)
{
    if (site->op != FP_OP_FENCE)
        return site->order > FP_ORDER_ACQUIRE && fp_ignores_result(site);
    FP_EACH (use, *uses)
        if (site->order == FP_ORDER_SC && fp_is_atomic(&sites[use->site]) &&
            fp_sites_share_line(site, &sites[use->site]))
            return true;
    return false;
}

static bool is_settled(struct fp_clauses *clauses, const struct fp_site *sites, const fp_uses *uses, uint32_t index)
{
    const struct fp_site *site = &sites[index];
    fp_set own = fp_set_with(clauses, 0, index);
    struct fp_strength order = {FP_SCOPE_CTA, site->op == FP_OP_FENCE ? FP_ORDER_SC : FP_ORDER_RELEASE};
    return site->op == FP_OP_UNSUPPORTED ||
           (fp_clause_implied(clauses, own, (struct fp_strength){FP_MIN(site->scope, FP_SCOPE_GPU), FP_ORDER_NONE}) &&
            (fp_clause_implied(clauses, own, order) || !may_save_fence(sites, uses, site)));
}

/* More blocks can only add needs, so if a few already hold every site at the most that the device can ask of it,
 * the others need not be read. */
bool fp_find_needs_on_few(const struct fp_loaded_launch *loaded, const fp_uses *uses, const fp_ranges *outside,
                          struct fp_collector *findings)
{
    const struct fp_wordset no_candidates = {0};
    struct fp_block_set block_set;
    struct fp_prepass prepass;
    struct fp_clauses clauses = {0};
    fp_block_set_init(&block_set, loaded->run.trace, &no_candidates);
    fp_block_set_add_launch(&block_set, (struct fp_launch_member){.loaded = loaded});
    add_first_users(&block_set, loaded, uses->count);
    fp_prepass_run(&prepass, &block_set);
    fp_find_clauses(&prepass, outside, &clauses);
    bool settled = true;
    FP_EACH (use, *uses)
        settled = settled && is_settled(&clauses, loaded->sites, uses, use->site);
    if (settled)
        add_clauses(&clauses, FIRM_WITH_EVERY_ORDER, findings);
    fp_clauses_free(&clauses);
    fp_prepass_free(&prepass);
    fp_block_set_free(&block_set);
    return settled;
}

static bool bare_order_suffices(const struct fp_prepass *prepass, const struct fp_clauses *clauses)
{
    struct fp_map writes = {0};
    struct fp_variant_rules rules = {.bare_writes = &writes};
    FP_EACH (clause, clauses->all) {
        if (fp_clause_is_moot(clauses, clause) || fp_clause_implied(clauses, clause->sites, clause->strength))
            continue;
        if (clause->example.reason == FP_REASON_ACQUIRE)
            rules.bare_reads = true;
        else
            *fp_map_slot(&writes, clause->example.pair[0].site, 0) = 1;
    }
    bool suffices = !rules.bare_reads && !writes.count;
    /* Trying an edit does not follow the path of a proxy fence. */
    if (!suffices && !(prepass->block_set->contents & (FP_HAS_RANGED | FP_HAS_MAP_READ))) {
        struct fp_schedule schedule;
        fp_schedule_build(&schedule, prepass, FP_CHECK_STRONG_TOO);
        suffices = fp_keeps_order(&schedule, &rules, FP_ANY_LOSS);
        fp_schedule_free(&schedule);
    }
    fp_map_free(&writes);
    return suffices;
}

/* The clauses against store buffering leave locks out, which is sound for scopes. But what looks like a lock may be a
 * flag of Dekker's algorithm, or be tried once after a store to another flag, and then the order of fence.sc matters.
 */
static void pin_orders_beside_locks(const struct fp_loaded_launch *loaded, const struct fp_prepass *prepass,
                                    struct fp_collector *findings)
{
    size_t shared = 0;
    bool has_lock = false;
    FP_EACH (sync_var, prepass->sync_vars) {
        shared += fp_shared_at(sync_var) != FP_SCOPE_NONE;
        has_lock |= sync_var->lock;
    }
    if (!has_lock || shared < 2)
        return;
    fp_uses uses = fp_find_uses(loaded);
    fp_pin(loaded, &uses, FP_SCOPE_NONE, FP_SCOPE_NONE, FP_REASON_STORE_BUFFERING, findings);
    free(uses.at);
}

void fp_find_needs(struct fp_prefiltered *prefiltered, const fp_ranges *outside, bool has_races,
                   struct fp_collector *findings)
{
    const struct fp_loaded_launch *loaded = prefiltered->loaded;
    const struct fp_prepass *prepass = fp_prefiltered_whole(prefiltered, NULL);
    struct fp_clauses clauses = {0};
    fp_find_clauses(prepass, outside, &clauses);
    pin_orders_beside_locks(loaded, prepass, findings);
    /* Trying an edit does not follow order that passes through a shuffle, which only a launch with races can rely on.
     */
    bool through_shuffles = has_races && loaded->contents & FP_HAS_COLLECTIVE;
    add_clauses(&clauses, through_shuffles || !bare_order_suffices(prepass, &clauses) ? FIRM_AND_UNFIRM : FIRM,
                findings);
    fp_clauses_free(&clauses);
}
