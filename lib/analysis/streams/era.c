#include "lib/analysis/streams/era.h"

#include "lib/analysis/advice/advice.h"
#include "lib/analysis/check/check.h"
#include "lib/analysis/streams/copies.h"

/* What the claims say of a launch or a copy. */
enum role {
    SUSPECT = 1,      /* its hulls meet another's */
    COMMUNICATES = 2, /* through strong accesses */
    CONTESTS = 4,     /* with another launch */
    COLLIDES = 8,     /* a launch with a copy, or a copy that may do so with a launch */
};

struct member {
    unsigned roles;
    struct fp_subject *subject; /* once it is needed in a scene */
    struct fp_stage *stage;     /* if its own races are to be found anew */
};

struct era {
    const struct fp_trace *trace;
    struct fp_host_order *order;
    struct fp_era ops;
    struct fp_era_launch *launches;
    const struct fp_analysis_options *options;
    struct member *members; /* for each operation, from the first of the era */
    fp_claims claims;
    fp_collisions collisions;
    struct fp_wordset contested, collided;
    struct fp_findings found;
    struct fp_error *err;
};

static struct member *member_at(const struct era *era, size_t op)
{
    return &era->members[op - era->ops.first];
}

static const struct fp_host_op *op_at(const struct era *era, size_t op)
{
    return &era->order->ops.at[op];
}

static bool claim_hulls(struct era *era)
{
    for (size_t op = era->ops.first; op < era->ops.end; op++) {
        uint32_t launch = op_at(era, op)->launch;
        if (launch == FP_NO_LAUNCH) {
            fp_claim_copy(&era->claims, &era->trace->events.at[op_at(era, op)->event].copy, (uint32_t)op);
            continue;
        }
        fp_claims *hulls = &era->launches[launch].hulls;
        if (!hulls->at && era->trace->launches.at[launch].records) {
            struct fp_subject subject;
            if (!fp_subject_load(era->trace, launch, &subject, era->err))
                return false;
            fp_claim_hulls(hulls, &subject);
            fp_subject_free(&subject);
        }
        FP_EACH (claim, *hulls) {
            claim->op = (uint32_t)op;
            FP_PUSH(era->claims) = *claim;
        }
        free(hulls->at);
        *hulls = (fp_claims){0};
    }
    fp_claims_sift(&era->claims, era->order);
    return true;
}

/* Replaces the hulls that are left with the bytes really touched. */
static bool claim_exactly(struct era *era)
{
    fp_ranges wanted = {0};
    size_t copies = 0;
    FP_EACH (claim, era->claims) {
        fp_ranges_append(&wanted, claim->bytes);
        if (claim->site == FP_HOST_COPY)
            era->claims.at[copies++] = *claim;
        else
            member_at(era, claim->op)->roles = SUSPECT;
    }
    era->claims.count = copies;
    bool ok = true;
    for (size_t op = era->ops.first; ok && op < era->ops.end; op++) {
        struct fp_subject subject;
        if (!member_at(era, op)->roles ||
            !(ok = fp_subject_load(era->trace, op_at(era, op)->launch, &subject, era->err)))
            continue;
        fp_claim_exactly(&era->claims, &subject, (uint32_t)op, &wanted);
        fp_subject_free(&subject);
    }
    free(wanted.at);
    fp_claims_sift(&era->claims, era->order);
    return ok;
}

/* Whether a run of claims holds nothing but atomics that are morally strong with one another. */
static bool only_atomics(const struct era *era, size_t first, size_t end)
{
    const struct fp_claim *claims = era->claims.at;
    for (size_t i = first; i < end; i++) {
        const struct fp_site *site = &era->trace->sites.at[claims[i].site];
        bool one_device = op_at(era, claims[i].op)->device == op_at(era, claims[first].op)->device;
        if (!fp_is_atomic(site) || site->scope < FP_SCOPE_GPU || !one_device ||
            site->size != era->trace->sites.at[claims[first].site].size)
            return false;
    }
    return true;
}

/* Given the launches' claims alone. */
static void assign_roles(struct era *era)
{
    for (size_t first = 0, end; first < era->claims.count; first = end) {
        end = fp_claims_run_end(&era->claims, first);
        bool contested = !only_atomics(era, first, end);
        for (const struct fp_claim *claim = &era->claims.at[first]; claim < era->claims.at + end; claim++) {
            bool strong = era->trace->sites.at[claim->site].traits & FP_STRONG;
            member_at(era, claim->op)->roles |= (strong ? COMMUNICATES : 0) | (contested ? CONTESTS : 0);
            era->launches[op_at(era, claim->op)->launch].communicates |= strong && !era->trace->header.unordered;
            if (contested)
                fp_wordset_add(&era->contested, claim->bytes, NULL);
        }
    }
}

/* Leaves the launches' claims alone in the list. */
static void find_collisions(struct era *era)
{
    era->collisions = fp_find_collisions(&era->claims, era->order);
    FP_EACH (collision, era->collisions) {
        member_at(era, collision->op)->roles |= COLLIDES;
        fp_wordset_add(&era->collided, collision->bytes, NULL);
    }
    size_t kept = 0;
    FP_EACH (claim, era->claims)
        if (claim->site == FP_HOST_COPY)
            member_at(era, claim->op)->roles |= COLLIDES;
        else
            era->claims.at[kept++] = *claim;
    if (kept < era->claims.count) {
        era->claims.count = kept;
        fp_claims_sift(&era->claims, era->order);
    }
}

/* Who reads a launch's flags, and at what scope, is then not that launch's own business. */
static void pin_sites(struct era *era, const struct fp_subject *subject)
{
    fp_uses uses = fp_find_uses(subject);
    fp_pin(subject, &uses, FP_SCOPE_CTA, FP_SCOPE_GPU, FP_REASON_OTHER_STREAM, &era->found);
    free(uses.at);
}

static bool load(struct era *era, size_t op)
{
    struct member *member = member_at(era, op);
    struct fp_subject subject;
    if (member->subject || op_at(era, op)->launch == FP_NO_LAUNCH)
        return true;
    if (!fp_subject_load(era->trace, op_at(era, op)->launch, &subject, era->err))
        return false;
    *FP_NEW(member->subject, 1) = subject;
    return true;
}

static void drop_stage(struct member *member)
{
    if (member->stage)
        fp_stage_free(member->stage);
    free(member->stage);
    member->stage = NULL;
}

static void unload(struct member *member)
{
    drop_stage(member);
    if (member->subject)
        fp_subject_free(member->subject);
    free(member->subject);
    member->subject = NULL;
}

/* Those that only communicate take part in every scene, since order between the others may pass through them. */
static bool make_scene(struct era *era, unsigned roles, const struct fp_wordset *contested, struct fp_scene *scene)
{
    fp_scene_init(scene, era->trace, contested);
    scene->host = era->order;
    scene->between = roles;
    for (size_t op = era->ops.first; op < era->ops.end; op++) {
        const struct member *member = member_at(era, op);
        if (!(member->roles & (roles | COMMUNICATES)))
            continue;
        if (!load(era, op))
            return false;
        struct fp_scene_launch launch = {member->subject, NULL, (uint32_t)op, op_at(era, op)->device,
                                         op_at(era, op)->stream};
        if (member->stage && !scene->between) {
            fp_stage_join(member->stage, scene, launch);
            continue;
        }
        fp_scene_add_launch(scene, launch);
        for (size_t cluster = 0; launch.subject && cluster < launch.subject->cluster_count; cluster++)
            fp_scene_add_cluster(scene, cluster, NULL);
    }
    return true;
}

/* With no role, this checks within the launches that have a stage. */
static bool check(struct era *era, enum role role, const struct fp_wordset *contested)
{
    struct fp_scene scene;
    bool ok = make_scene(era, role, contested, &scene);
    if (ok && role == COLLIDES)
        fp_check_copies(&scene, &era->collisions, &era->found);
    else if (ok)
        fp_check_scene(&scene, era->options->check_lanes, &era->found);
    fp_scene_free(&scene);
    return ok;
}

/* Gives the launch a stage if it has races by itself. */
static void stage_if_racy(struct era *era, struct member *member, const struct fp_era_launch *launch)
{
    struct fp_findings alone = {.trace = era->trace};
    fp_stage_init(FP_NEW(member->stage, 1), member->subject);
    if (!launch->held.count)
        fp_check_stage(member->stage, era->options->check_lanes, &alone);
    if (!launch->held.count && !alone.result.races.count)
        drop_stage(member);
    fp_findings_free(&alone);
}

static bool study_communicators(struct era *era, bool *any_racy)
{
    for (size_t op = era->ops.first; op < era->ops.end; op++) {
        struct member *member = member_at(era, op);
        if (!(member->roles & COMMUNICATES))
            continue;
        uint32_t index = op_at(era, op)->launch;
        const struct fp_era_launch *launch = &era->launches[index];
        if (!load(era, op))
            return false;
        if (!era->options->no_advice)
            pin_sites(era, member->subject);
        if (launch->communicates && !launch->clean && !(era->options->skip && era->options->skip[index]))
            stage_if_racy(era, member, launch);
        *any_racy |= member->stage != NULL;
        /* Most eras have no race, and then their launches need not be held together. */
        if (!member->stage && fp_wordset_empty(&era->contested))
            unload(member);
    }
    return true;
}

static bool check_all(struct era *era)
{
    bool any_racy = false;
    return study_communicators(era, &any_racy) && (!any_racy || check(era, 0, &(struct fp_wordset){0})) &&
           (!era->collisions.count || check(era, COLLIDES, &era->collided)) &&
           (fp_wordset_empty(&era->contested) || check(era, CONTESTS, &era->contested));
}

/* Launches that the user left out are still checked against those that are in. */
static void drop_unwanted(struct era *era)
{
    const bool *skip = era->options->skip;
    struct fp_result *result = &era->found.result;
    size_t kept = 0;
    FP_EACH (race, result->races)
        if (!skip || !skip[race->accesses[0].launch] || !skip[race->accesses[1].launch])
            result->races.at[kept++] = *race;
    result->races.count = kept;
}

bool fp_analyze_era(const struct fp_trace *trace, struct fp_host_order *order, struct fp_era ops,
                    struct fp_era_launch *launches, const struct fp_analysis_options *options,
                    struct fp_findings *findings, struct fp_error *err)
{
    struct era era = {.trace = trace,
                      .order = order,
                      .ops = ops,
                      .launches = launches,
                      .options = options,
                      .contested.shift = 2,
                      .collided.shift = 2,
                      .found.trace = trace,
                      .err = err};
    FP_NEW(era.members, ops.end - ops.first);
    bool ok = claim_hulls(&era) && claim_exactly(&era);
    if (ok) {
        find_collisions(&era);
        assign_roles(&era);
    }
    if (ok && findings) {
        ok = check_all(&era);
        drop_unwanted(&era);
        fp_findings_merge(findings, &era.found, 1);
    }
    for (size_t op = ops.first; op < ops.end; op++)
        unload(member_at(&era, op));
    fp_findings_free(&era.found);
    fp_wordset_free(&era.contested);
    fp_wordset_free(&era.collided);
    free(era.claims.at);
    free(era.collisions.at);
    free(era.members);
    return ok;
}
