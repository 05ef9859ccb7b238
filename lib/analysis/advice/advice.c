#include "lib/analysis/advice/advice.h"

#include "lib/analysis/advice/needs.h"
#include "lib/analysis/check/check.h"

fp_ranges fp_outside_memory(const struct fp_trace *trace)
{
    fp_ranges outside = {0};
    FP_EACH (event, trace->events)
        if (event->type == FP_EVENT_ALLOC && event->alloc.memory != FP_MEMORY_DEVICE && event->alloc.size)
            FP_PUSH(outside) = fp_range_at(event->alloc.address, event->alloc.size);
    fp_ranges_normalize(&outside);
    return outside;
}

void fp_pin(const struct fp_subject *subject, const fp_uses *uses, enum fp_scope least, enum fp_scope most,
            enum fp_reason reason, struct fp_findings *findings)
{
    FP_EACH (use, *uses) {
        uint32_t site = use->site;
        enum fp_scope scope = FP_MIN(subject->sites[site].scope, most);
        if (scope >= least)
            fp_findings_add_need(findings, &(struct fp_need){.sites = &site,
                                                             .site_count = 1,
                                                             .scope = scope,
                                                             .reason = reason,
                                                             .pair = {{.launch = subject->run.index}}});
    }
}

static bool touches(const struct fp_subject *subject, const fp_ranges *memory)
{
    bool near = false;
    FP_EACH (site, subject->global_sites)
        near |= fp_ranges_hit(memory, site->hull);
    for (size_t i = 0; near && i < subject->run.segment_count; i++) {
        const struct fp_segment *segment = &subject->run.segments[i];
        const struct fp_digest *digest = fp_digest_of(subject, segment);
        FP_EACH_GLOBAL_ACCESS (step, subject, segment) {
            struct fp_range bytes[32];
            if (!fp_ranges_hit(memory, fp_slot_bytes(&digest->extents[step->slot], segment->bases[step->slot])))
                continue;
            fp_lane_bytes(segment, step, &subject->sites[step->site], bytes);
            FP_EACH_LANE (lane, step->mask)
                if (fp_ranges_hit(memory, bytes[lane]))
                    return true;
        }
    }
    return false;
}

static void add_clauses(const struct fp_clauses *clauses, bool with_unfirm, struct fp_findings *findings)
{
    FP_EACH (clause, clauses->all) {
        if (!fp_clause_is_firm(clauses, clause) && (!with_unfirm || fp_clause_is_moot(clauses, clause)))
            continue;
        struct fp_need need = clause->example;
        need.sites = (uint32_t *)fp_set_members(clauses, clause->sites, &need.site_count);
        fp_findings_add_need(findings, &need);
    }
}

/* The first two clusters that run each of the sites. */
static void add_first_users(struct fp_scene *scene, const struct fp_subject *subject, size_t sites)
{
    enum { USERS = 2 };
    struct fp_map users = {0};
    uint8_t *pattern_users = FP_NEW(pattern_users, subject->run.pattern_count);
    for (size_t cluster = 0; sites && cluster < subject->cluster_count; cluster++) {
        const struct fp_block *block = &subject->run.blocks[subject->by_cluster[subject->cluster_starts[cluster]]];
        bool wanted = false;
        for (const struct fp_segment *segment = block->segments; segment < block->segments + block->segment_count;
             segment++) {
            const struct fp_pattern *pattern = segment->pattern;
            if (!fp_has_uses(subject->digests[pattern->index].contents) || pattern_users[pattern->index] == USERS)
                continue;
            pattern_users[pattern->index]++;
            for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
                uint32_t *last =
                    fp_is_advisable(step, &subject->sites[step->site]) ? fp_map_slot(&users, step->site, 0) : NULL;
                /* The first user's number plus 1, and UINT32_MAX after the second. */
                if (last && *last != UINT32_MAX && *last != cluster + 1) {
                    sites -= *last != 0;
                    *last = *last ? UINT32_MAX : (uint32_t)cluster + 1;
                    wanted = true;
                }
            }
        }
        if (wanted)
            fp_scene_add_cluster(scene, cluster, NULL);
    }
    fp_map_free(&users);
    free(pattern_users);
}

/* More blocks can only add needs, so if a few already hold every site at the most that the device can ask of it,
 * the others need not be read. */
static bool settle_on_few(struct fp_stage *stage, const fp_uses *uses, const fp_ranges *outside,
                          struct fp_findings *findings)
{
    const struct fp_subject *subject = stage->subject;
    struct fp_scene scene;
    struct fp_survey survey;
    struct fp_clauses clauses = {0};
    fp_stage_scene(stage, &scene);
    add_first_users(&scene, subject, uses->count);
    fp_survey_scene(&survey, &scene);
    fp_find_clauses(&survey, outside, &clauses);
    bool settled = true;
    FP_EACH (use, *uses)
        settled &= subject->sites[use->site].op == FP_OP_UNSUPPORTED ||
                   fp_clause_implied(&clauses, fp_set_with(&clauses, 0, use->site),
                                     FP_MIN(subject->sites[use->site].scope, FP_SCOPE_GPU));
    if (settled)
        add_clauses(&clauses, false, findings);
    fp_clauses_free(&clauses);
    fp_survey_free(&survey);
    fp_scene_free(&scene);
    return settled;
}

static bool bare_order_suffices(const struct fp_survey *survey, const struct fp_clauses *clauses)
{
    struct fp_map writes = {0};
    struct fp_rules rules = {.bare_writes = &writes};
    FP_EACH (clause, clauses->all) {
        if (fp_clause_is_moot(clauses, clause) || fp_clause_implied(clauses, clause->sites, clause->scope))
            continue;
        if (clause->example.reason == FP_REASON_ACQUIRE)
            rules.bare_reads = true;
        else
            *fp_map_slot(&writes, clause->example.pair[0].site, 0) = 1;
    }
    bool suffices = !rules.bare_reads && !writes.count;
    /* A trial does not follow the path of a proxy fence. */
    if (!suffices && !(survey->scene->contents & FP_HAS_RANGED)) {
        struct fp_script script;
        fp_script_write(&script, survey, FP_CHECK_STRONG_TOO);
        suffices = fp_keeps_order(&script, &rules, FP_ANY_LOSS);
        fp_script_free(&script);
    }
    fp_map_free(&writes);
    return suffices;
}

void fp_find_needs(struct fp_stage *stage, const fp_uses *uses, const fp_ranges *outside, bool has_races,
                   struct fp_findings *findings)
{
    enum { MANY_CLUSTERS = 64 };
    const struct fp_subject *subject = stage->subject;
    if (touches(subject, outside))
        fp_pin(subject, uses, FP_SCOPE_SYS, FP_SCOPE_SYS, FP_REASON_HOST_MEMORY, findings);
    if (subject->cluster_count > MANY_CLUSTERS && settle_on_few(stage, uses, outside, findings))
        return;
    const struct fp_survey *survey = fp_stage_whole(stage, NULL);
    struct fp_clauses clauses = {0};
    fp_find_clauses(survey, outside, &clauses);
    /* A trial does not follow order that passes through a shuffle, which only a launch with races can rely on. */
    bool through_shuffles = has_races && subject->contents & FP_HAS_COLLECTIVE;
    add_clauses(&clauses, through_shuffles || !bare_order_suffices(survey, &clauses), findings);
    fp_clauses_free(&clauses);
}
