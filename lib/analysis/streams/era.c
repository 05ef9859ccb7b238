#include "lib/analysis/streams/era.h"

#include "lib/analysis/advice/advice.h"
#include "lib/analysis/check/check.h"
#include "lib/analysis/streams/cast.h"
#include "lib/analysis/streams/copies.h"

/* Who reads a launch's flags, and at what scope, is then not that launch's own business. */
static void pin_sites(struct fp_cast *era, const struct fp_subject *subject)
{
    fp_uses uses = fp_find_uses(subject);
    fp_pin(subject, &uses, FP_SCOPE_CTA, FP_SCOPE_GPU, FP_REASON_OTHER_STREAM, &era->found);
    free(uses.at);
}

static bool load(struct fp_cast *era, size_t op)
{
    struct fp_member *member = fp_member_at(era, op);
    struct fp_subject subject;
    if (member->subject || fp_op_at(era, op)->launch == FP_NO_LAUNCH)
        return true;
    if (!fp_subject_load(era->trace, fp_op_at(era, op)->launch, &subject, era->err))
        return false;
    *FP_NEW(member->subject, 1) = subject;
    return true;
}

static void drop_stage(struct fp_member *member)
{
    if (member->stage)
        fp_stage_free(member->stage);
    free(member->stage);
    member->stage = NULL;
}

static void unload(struct fp_member *member)
{
    drop_stage(member);
    if (member->subject)
        fp_subject_free(member->subject);
    free(member->subject);
    member->subject = NULL;
}

/* Those that only communicate take part in every scene, since order between the others may pass through them. */
static bool make_scene(struct fp_cast *era, unsigned roles, const struct fp_wordset *contested, struct fp_scene *scene)
{
    fp_scene_init(scene, era->trace, contested);
    scene->host = era->order;
    scene->between = roles;
    for (size_t op = era->ops.first; op < era->ops.end; op++) {
        const struct fp_member *member = fp_member_at(era, op);
        if (!(member->roles & (roles | FP_COMMUNICATES)))
            continue;
        if (!load(era, op))
            return false;
        struct fp_scene_launch launch = {member->subject, NULL, (uint32_t)op, fp_op_at(era, op)->device,
                                         fp_op_at(era, op)->stream};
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
static bool check(struct fp_cast *era, enum fp_role role, const struct fp_wordset *contested)
{
    struct fp_scene scene;
    bool ok = make_scene(era, role, contested, &scene);
    if (ok && role == FP_COLLIDES)
        fp_check_copies(&scene, &era->collisions, &era->found);
    else if (ok)
        fp_check_scene(&scene, era->options->check_lanes, &era->found);
    fp_scene_free(&scene);
    return ok;
}

/* Gives the launch a stage if it has races by itself. */
static void stage_if_racy(struct fp_cast *era, struct fp_member *member, const struct fp_era_launch *launch)
{
    struct fp_findings alone = {.trace = era->trace};
    fp_stage_init(FP_NEW(member->stage, 1), member->subject);
    if (!launch->held.count)
        fp_check_stage(member->stage, era->options->check_lanes, &alone);
    if (!launch->held.count && !alone.result.races.count)
        drop_stage(member);
    fp_findings_free(&alone);
}

static bool study_communicators(struct fp_cast *era, bool *any_racy)
{
    for (size_t op = era->ops.first; op < era->ops.end; op++) {
        struct fp_member *member = fp_member_at(era, op);
        if (!(member->roles & FP_COMMUNICATES))
            continue;
        uint32_t index = fp_op_at(era, op)->launch;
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

static bool check_all(struct fp_cast *era)
{
    bool any_racy = false;
    return study_communicators(era, &any_racy) && (!any_racy || check(era, 0, &(struct fp_wordset){0})) &&
           (!era->collisions.count || check(era, FP_COLLIDES, &era->collided)) &&
           (fp_wordset_empty(&era->contested) || check(era, FP_CONTESTS, &era->contested));
}

/* Launches that the user left out are still checked against those that are in. */
static void drop_unwanted(struct fp_cast *era)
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
    struct fp_cast era = {.trace = trace,
                          .order = order,
                          .ops = ops,
                          .launches = launches,
                          .options = options,
                          .contested.shift = 2,
                          .collided.shift = 2,
                          .found.trace = trace,
                          .err = err};
    FP_NEW(era.members, ops.end - ops.first);
    bool ok = fp_assign_roles(&era);
    if (ok && findings) {
        ok = check_all(&era);
        drop_unwanted(&era);
        fp_findings_merge(findings, &era.found, 1);
    }
    for (size_t op = ops.first; op < ops.end; op++)
        unload(fp_member_at(&era, op));
    fp_findings_free(&era.found);
    fp_wordset_free(&era.contested);
    fp_wordset_free(&era.collided);
    free(era.claims.at);
    free(era.collisions.at);
    free(era.members);
    return ok;
}
