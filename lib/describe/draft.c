#include "lib/describe/draft.h"

#include "lib/describe/postmortem.h"
#include "lib/describe/races.h"
#include "lib/support/sort.h"

enum { BULKY_RACES = 500 };

/* The part of the work that needs records: one pass over the launches, loading only those with something to tell. */
struct pass {
    struct fp_subject *subject;
    FP_VEC(struct fp_context *) contexts;
    FP_VEC(struct fp_keyed) addresses; /* a launch, and a finding whose address to look up there */
    size_t next_context, next_address;
    struct fp_finding *findings;
    struct fp_allocations live;
    cJSON *postmortems;
};

static void plan(struct pass *pass, const fp_findings *findings)
{
    FP_EACH (finding, *findings) {
        for (int i = 0; i < 2; i++)
            if (finding->sides[i].access.site != FP_HOST_COPY)
                FP_PUSH(pass->contexts) = &finding->sides[i];
        if (finding->example->space == FP_SPACE_GLOBAL && finding->sides[0].access.site != FP_HOST_COPY)
            FP_PUSH(pass->addresses) =
                (struct fp_keyed){finding->sides[0].access.launch, (uint64_t)(finding - findings->at)};
    }
    FP_SORT(pass->contexts, fp_context_compare);
    fp_sort_keyed(pass->addresses.at, pass->addresses.count);
}

static bool visit_launch(struct pass *pass, uint32_t launch, struct fp_error *err)
{
    struct fp_subject *subject = pass->subject;
    const struct fp_launch_entry *entry = &subject->trace->launches.at[launch];
    size_t first = pass->next_context;
    while (pass->next_context < pass->contexts.count && pass->contexts.at[pass->next_context]->access.launch == launch)
        pass->next_context++;
    /* Launches that were still queued behind the one that hung have nothing to show. */
    bool dead = subject->result->launches[launch].analyzed && entry->records && (!entry->end || entry->end->error);
    if (!dead && first == pass->next_context)
        return true;

    fp_allocations_advance(&pass->live, entry->event);
    while (pass->next_address < pass->addresses.count && pass->addresses.at[pass->next_address].key == launch) {
        struct fp_finding *finding = &pass->findings[pass->addresses.at[pass->next_address++].value];
        finding->allocation = fp_allocation_at(&pass->live, finding->example->address);
    }
    struct fp_run run;
    if (!fp_run_load(subject->trace, launch, &run, err))
        return false;
    if (first < pass->next_context)
        fp_add_contexts(&subject->places, &run, pass->contexts.at + first, pass->next_context - first);
    if (dead)
        fp_json_append(pass->postmortems, fp_describe_postmortem(&subject->places, &run, &pass->live));
    fp_run_free(&run);
    return true;
}

static bool describe_launches(struct fp_subject *subject, cJSON *draft, struct fp_error *err)
{
    fp_findings findings = fp_fold_by_line(subject);
    struct pass pass = {.subject = subject,
                        .findings = findings.at,
                        .live = {.trace = subject->trace},
                        .postmortems = fp_json_add(draft, "postmortems", cJSON_CreateArray())};
    plan(&pass, &findings);
    bool ok = true;
    for (uint32_t launch = 0; ok && launch < subject->trace->launches.count; launch++)
        ok = visit_launch(&pass, launch, err);
    cJSON *list = fp_json_add(draft, "findings", cJSON_CreateArray());
    FP_EACH (finding, findings)
        fp_json_append(list, fp_describe_finding(subject, finding));
    fp_allocations_free(&pass.live);
    free(pass.addresses.at);
    free(pass.contexts.at);
    free(findings.at);
    return ok;
}

bool fp_draft_report(const struct fp_trace *trace, const struct fp_analysis_options *options,
                     const struct fp_result *result, const struct fp_filters *filters, cJSON **draft,
                     struct fp_error *err)
{
    struct fp_subject subject = {trace, options, result, filters, {.trace = trace}};
    *draft = cJSON_CreateObject();
    cJSON *chosen = fp_json_add(*draft, "options", cJSON_CreateObject());
    fp_json_add_text(chosen, "space", fp_space_names[filters->space]);
    fp_json_add_text(chosen, "category", filters->category);
    fp_json_add(chosen, "speculative", cJSON_CreateBool(options->speculative));
    fp_describe_coverage(&subject, *draft);
    if (!options->no_advice)
        fp_describe_evidence(&subject, *draft);
    if (result->races.count > BULKY_RACES)
        fp_json_begin_bulk();
    bool ok = describe_launches(&subject, *draft, err);
    fp_json_end_bulk();
    fp_places_free(&subject.places);
    if (!ok) {
        cJSON_Delete(*draft);
        *draft = NULL;
    }
    return ok;
}
