#include "lib/analysis/streams/region.h"

#include "lib/analysis/advice/advice.h"
#include "lib/analysis/races/races.h"
#include "lib/analysis/streams/copies.h"
#include "lib/analysis/streams/roles.h"
#include "lib/analysis/streams/untraced.h"
#include "lib/support/search.h"
#include "lib/support/sort.h"

void fp_pin_for_other_launches(const struct fp_loaded_launch *loaded, struct fp_collector *findings)
{
    fp_uses uses = fp_find_uses(loaded);
    fp_pin(loaded, &uses, FP_SCOPE_CTA, FP_SCOPE_GPU, FP_REASON_OTHER_STREAM, findings);
    free(uses.at);
}

static bool load(struct fp_region_state *region, size_t op)
{
    struct fp_region_op *member = fp_region_op_at(region, op);
    struct fp_loaded_launch loaded;
    if (member->loaded || fp_op_at(region, op)->launch == FP_NO_LAUNCH)
        return true;
    if (!fp_launch_load(region->trace, fp_op_at(region, op)->launch, &loaded, region->err))
        return false;
    *FP_NEW(member->loaded, 1) = loaded;
    return true;
}

static void drop_prefiltered(struct fp_region_op *member)
{
    if (member->prefiltered)
        fp_prefiltered_free(member->prefiltered);
    free(member->prefiltered);
    member->prefiltered = NULL;
}

static void unload(struct fp_region_op *member)
{
    drop_prefiltered(member);
    if (member->loaded)
        fp_launch_unload(member->loaded);
    free(member->loaded);
    member->loaded = NULL;
}

/* Launches that only communicate join every block set too, since order between the others may pass through them. */
static bool make_block_set(struct fp_region_state *region, unsigned roles, const struct fp_wordset *candidates,
                           struct fp_block_set *block_set)
{
    fp_block_set_init(block_set, region->trace, candidates);
    block_set->host = region->order;
    block_set->between = roles;
    block_set->extent.known_errors = roles ? region->known : NULL;
    for (size_t op = region->ops.first; op < region->ops.end; op++) {
        const struct fp_region_op *member = fp_region_op_at(region, op);
        if (!(member->roles & (roles | FP_COMMUNICATES)))
            continue;
        if (!load(region, op))
            return false;
        struct fp_launch_member launch = {member->loaded, NULL, (uint32_t)op, fp_op_at(region, op)->device,
                                          fp_op_at(region, op)->stream};
        if (member->prefiltered && !block_set->between) {
            fp_prefiltered_join(member->prefiltered, block_set, launch);
            continue;
        }
        fp_block_set_add_launch(block_set, launch);
        for (size_t cluster = 0; launch.loaded && cluster < launch.loaded->cluster_count; cluster++)
            fp_block_set_add_cluster(block_set, cluster, NULL);
    }
    return true;
}

/* Checks between the operations that have the role. With no role, checks within each launch that has been prefiltered.
 */
static bool check(struct fp_region_state *region, enum fp_role role, const struct fp_wordset *candidates)
{
    struct fp_block_set block_set;
    bool ok = make_block_set(region, role, candidates, &block_set);
    if (ok && role == FP_COLLIDES)
        fp_check_copies(&block_set, &region->collisions, &region->found);
    else if (ok)
        fp_check_block_set(&block_set, region->options->check_lanes, &region->found);
    fp_block_set_free(&block_set);
    return ok;
}

/* Keeps the launch prefiltered if it has races when taken by itself: order through other launches may yet clear them.
 */
static void prefilter_if_racy(struct fp_region_state *region, struct fp_region_op *member,
                              const struct fp_region_launch *launch)
{
    struct fp_collector alone = {.trace = region->trace};
    fp_prefiltered_init(FP_NEW(member->prefiltered, 1), member->loaded);
    if (!launch->held.count)
        fp_check_launch(member->prefiltered, region->options->check_lanes, &alone);
    if (!launch->held.count && !alone.result.races.count)
        drop_prefiltered(member);
    fp_collector_free(&alone);
}

static bool study_communicators(struct fp_region_state *region, bool *any_racy)
{
    for (size_t op = region->ops.first; op < region->ops.end; op++) {
        struct fp_region_op *member = fp_region_op_at(region, op);
        if (!(member->roles & FP_COMMUNICATES))
            continue;
        uint32_t index = fp_op_at(region, op)->launch;
        const struct fp_region_launch *launch = &region->launches[index];
        if (!load(region, op))
            return false;
        if (!region->options->no_advice)
            fp_pin_for_other_launches(member->loaded, &region->found);
        if (launch->communicates && !launch->clean && !(region->options->skip && region->options->skip[index]))
            prefilter_if_racy(region, member, launch);
        *any_racy |= member->prefiltered != NULL;
        /* Most regions have no race, and then their launches need not be held together. */
        if (!member->prefiltered && fp_wordset_empty(&region->candidates))
            unload(member);
    }
    return true;
}

static struct fp_flag_use flag_use_of(const struct fp_region_state *region, const struct fp_access *access)
{
    if (access->site == FP_HOST_COPY)
        return (struct fp_flag_use){false, false};
    size_t i, event = region->trace->launches.at[access->launch].event;
    FP_LOWER_BOUND(i, region->ops.end, fp_op_at(region, i)->event < event);
    const struct fp_loaded_launch *loaded = fp_region_op_at(region, i)->loaded;
    unsigned contents = loaded ? loaded->contents : FP_HAS_GLOBAL_STRONG;
    return (struct fp_flag_use){contents & FP_HAS_GLOBAL_STRONG_WRITE, contents & FP_HAS_GLOBAL_STRONG_READ};
}

static bool check_all(struct fp_region_state *region)
{
    bool any_racy = false;
    bool ok = study_communicators(region, &any_racy) && (!any_racy || check(region, 0, &(struct fp_wordset){0})) &&
              (!region->collisions.count || check(region, FP_COLLIDES, &region->collided)) &&
              (fp_wordset_empty(&region->candidates) || check(region, FP_OVERLAPS, &region->candidates));
    FP_EACH (race, region->found.result.races) {
        struct fp_flag_use uses[2] = {flag_use_of(region, &race->accesses[0]), flag_use_of(region, &race->accesses[1])};
        fp_doubt_if_untraced(region->trace, region->order, region->ops, uses, race);
    }
    return ok;
}

/* Launches that the user left out are still checked against those that are in. */
static void drop_unwanted(struct fp_region_state *region)
{
    const bool *skip = region->options->skip;
    struct fp_result *result = &region->found.result;
    size_t kept = 0;
    FP_EACH (race, result->races)
        if (!skip || race->accesses[0].site == FP_HOST_COPY || !skip[race->accesses[0].launch] ||
            !skip[race->accesses[1].launch])
            result->races.at[kept++] = *race;
    result->races.count = kept;
}

/* A state for the same trace, with other operations and no footprints yet. */
static struct fp_region_state state_for(const struct fp_region_state *like, struct fp_concurrent_region ops)
{
    struct fp_region_state region = {.trace = like->trace,
                                     .order = like->order,
                                     .ops = ops,
                                     .launches = like->launches,
                                     .options = like->options,
                                     .known = like->known,
                                     .candidates.shift = 2,
                                     .collided.shift = 2,
                                     .found.trace = like->trace,
                                     .err = like->err};
    FP_NEW(region.members, ops.end - ops.first);
    return region;
}

static void free_state(struct fp_region_state *region)
{
    for (size_t op = region->ops.first; op < region->ops.end; op++)
        unload(fp_region_op_at(region, op));
    fp_collector_free(&region->found);
    fp_wordset_free(&region->candidates);
    fp_wordset_free(&region->collided);
    free(region->footprints.at);
    free(region->collisions.at);
    free(region->members);
}

/* The operations to sample: those of the first few footprints. None if the region has too few to be worth it, or has a
 * flag, through which any other launch might give order. */
static struct fp_concurrent_region choose_sample(const struct fp_region_state *region)
{
    enum { SAMPLE_FOOTPRINTS = 96, LEAST_FOOTPRINTS = 8 * SAMPLE_FOOTPRINTS };
    FP_VEC(struct fp_keyed) ops = {0};
    bool has_flags = false;
    FP_EACH (footprint, region->footprints) {
        if (footprint->site == FP_HOST_COPY)
            continue;
        has_flags |= region->trace->sites.at[footprint->site].traits & FP_STRONG;
        FP_PUSH(ops) = (struct fp_keyed){footprint->op, 0};
    }
    struct fp_concurrent_region sample = {0};
    if (!has_flags && ops.count >= LEAST_FOOTPRINTS) {
        fp_sort_keyed(ops.at, ops.count);
        sample = (struct fp_concurrent_region){ops.at[0].key, ops.at[SAMPLE_FOOTPRINTS].key + 1};
    }
    free(ops.at);
    return sample;
}

/* A loop with a missing wait makes the same race in every turn. Once the first turns have shown it to be an error, the
 * launches of the others need not be loaded together. */
static bool learn_errors(struct fp_region_state *region)
{
    for (bool learnt = true; learnt;) {
        struct fp_concurrent_region ops = choose_sample(region);
        if (!ops.end)
            break;
        struct fp_region_state sample = state_for(region, ops);
        FP_EACH (footprint, region->footprints)
            if (footprint->site != FP_HOST_COPY && footprint->op < ops.end)
                FP_PUSH(sample.footprints) = *footprint;
        bool ok = fp_assign_roles(&sample) && check_all(&sample);
        drop_unwanted(&sample);
        learnt = fp_learn_errors(region->known, &sample.found);
        free_state(&sample);
        if (!ok)
            return false;
        if (learnt)
            fp_footprints_sift(&region->footprints, region->order, region->known);
    }
    return true;
}

bool fp_analyze_region(const struct fp_trace *trace, struct fp_host_order *order, struct fp_concurrent_region ops,
                       struct fp_region_launch *launches, const struct fp_analysis_options *options,
                       struct fp_collector *findings, struct fp_error *err)
{
    struct fp_known_errors known = {.trace = trace};
    struct fp_region_state region = state_for(
        &(struct fp_region_state){
            .trace = trace, .order = order, .launches = launches, .options = options, .known = &known, .err = err},
        ops);
    bool ok = fp_sift_hulls(&region) && learn_errors(&region) && fp_assign_roles(&region);
    if (ok && findings) {
        ok = check_all(&region);
        drop_unwanted(&region);
        fp_collector_merge(findings, &region.found, 1);
        FP_EACH (race, known.races)
            fp_collect_race(findings, race);
    }
    free_state(&region);
    fp_known_errors_free(&known);
    return ok;
}
