#include "lib/analysis/streams/era.h"

#include "lib/analysis/advice/advice.h"
#include "lib/analysis/check/check.h"
#include "lib/analysis/streams/copies.h"

/* What the claims say of a launch. */
enum role {
    SUSPECT = 1,      /* its hulls meet another's */
    COMMUNICATES = 2, /* through strong accesses */
    CONTESTS = 4,
};

struct era {
    const struct fp_trace *trace;
    struct fp_host_order *order;
    struct fp_era ops;
    const struct fp_analysis_options *options;
    uint8_t *roles; /* for each operation, from the first of the era */
    fp_claims claims;
    struct fp_wordset contested;
    struct fp_findings found;
    struct fp_error *err;
};

static const struct fp_host_op *op_at(const struct era *era, size_t op)
{
    return &era->order->ops.at[op];
}

static bool claim_hulls(struct era *era, fp_claims *hulls)
{
    for (size_t op = era->ops.first; op < era->ops.end; op++) {
        uint32_t launch = op_at(era, op)->launch;
        if (launch == FP_NO_LAUNCH) {
            fp_claim_copy(&era->claims, &era->trace->events.at[op_at(era, op)->event].copy, (uint32_t)op);
            continue;
        }
        if (!hulls[launch].at && era->trace->launches.at[launch].records) {
            struct fp_subject subject;
            if (!fp_subject_load(era->trace, launch, &subject, era->err))
                return false;
            fp_claim_hulls(&hulls[launch], &subject);
            fp_subject_free(&subject);
        }
        FP_EACH (claim, hulls[launch]) {
            claim->op = (uint32_t)op;
            FP_PUSH(era->claims) = *claim;
        }
        free(hulls[launch].at);
        hulls[launch] = (fp_claims){0};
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
            era->roles[claim->op - era->ops.first] = SUSPECT;
    }
    era->claims.count = copies;
    bool ok = true;
    for (size_t op = era->ops.first; ok && op < era->ops.end; op++) {
        struct fp_subject subject;
        if (!era->roles[op - era->ops.first] ||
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
            era->roles[claim->op - era->ops.first] |= (strong ? COMMUNICATES : 0) | (contested ? CONTESTS : 0);
            if (contested)
                fp_wordset_add(&era->contested, claim->bytes, NULL);
        }
    }
}

static bool check_copies(struct era *era)
{
    fp_collisions collisions = fp_find_collisions(&era->claims, era->order);
    bool ok = true;
    for (size_t first = 0, end = 0; ok && first < collisions.count; first = end) {
        while (end < collisions.count && collisions.at[end].op == collisions.at[first].op)
            end++;
        struct fp_subject subject;
        if ((ok = fp_subject_load(era->trace, op_at(era, collisions.at[first].op)->launch, &subject, era->err))) {
            fp_report_collisions(&subject, &collisions.at[first], end - first, &era->found);
            fp_subject_free(&subject);
        }
    }
    free(collisions.at);
    size_t kept = 0;
    FP_EACH (claim, era->claims)
        if (claim->site != FP_HOST_COPY)
            era->claims.at[kept++] = *claim;
    if (kept < era->claims.count) {
        era->claims.count = kept;
        fp_claims_sift(&era->claims, era->order);
    }
    return ok;
}

/* Who reads a launch's flags, and at what scope, is then not that launch's own business. */
static void pin_sites(struct era *era, const struct fp_subject *subject)
{
    fp_uses uses = fp_find_uses(subject);
    fp_pin(subject, &uses, FP_SCOPE_CTA, FP_SCOPE_GPU, FP_REASON_OTHER_STREAM, &era->found);
    free(uses.at);
}

/* Launches that only communicate take part too, since order between the others may pass through them. */
static bool check_launches(struct era *era)
{
    bool has_contest = !fp_wordset_empty(&era->contested), ok = true;
    struct fp_arena subjects = {0};
    struct fp_scene scene;
    fp_scene_init(&scene, era->trace, &era->contested);
    scene.host = era->order;
    for (size_t op = era->ops.first; op < era->ops.end; op++) {
        unsigned role = era->roles[op - era->ops.first];
        struct fp_subject subject;
        if (!(role & (COMMUNICATES | CONTESTS)))
            continue;
        if (!(ok = fp_subject_load(era->trace, op_at(era, op)->launch, &subject, era->err)))
            break;
        if (role & COMMUNICATES && !era->options->no_advice)
            pin_sites(era, &subject);
        if (!has_contest) {
            fp_subject_free(&subject);
            continue;
        }
        fp_scene_add_launch(&scene,
                            (struct fp_scene_launch){.subject = fp_arena_copy(&subjects, &subject, sizeof subject),
                                                     .device = op_at(era, op)->device,
                                                     .stream = op_at(era, op)->stream});
        for (size_t cluster = 0; cluster < subject.cluster_count; cluster++)
            fp_scene_add_cluster(&scene, cluster, NULL);
    }
    if (ok && has_contest)
        fp_check_scene(&scene, era->options->check_lanes, &era->found);
    FP_EACH (launch, scene.launches)
        fp_subject_free((struct fp_subject *)launch->subject);
    fp_scene_free(&scene);
    fp_arena_free(&subjects);
    return ok;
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

bool fp_analyze_era(struct fp_host_order *order, struct fp_era ops, fp_claims *hulls,
                    const struct fp_analysis_options *options, struct fp_findings *findings, struct fp_error *err)
{
    struct era era = {.trace = findings->trace,
                      .order = order,
                      .ops = ops,
                      .options = options,
                      .contested.shift = 2,
                      .found.trace = findings->trace,
                      .err = err};
    FP_NEW(era.roles, ops.end - ops.first);
    bool ok = claim_hulls(&era, hulls) && claim_exactly(&era) && check_copies(&era);
    if (ok) {
        assign_roles(&era);
        ok = check_launches(&era);
        drop_unwanted(&era);
        fp_findings_merge(findings, &era.found, 1);
    }
    fp_findings_free(&era.found);
    fp_wordset_free(&era.contested);
    free(era.claims.at);
    free(era.roles);
    return ok;
}
