#include "lib/report/draft/findings.h"
#include "lib/report/draft/postmortem.h"
#include "lib/support/sort.h"
#include "tracefmt/pieces.h"

/* The part of the work that needs records: one pass over the launches, loading only those with something to tell. */
struct pass {
    struct fp_drafting *drafting;
    fp_open_findings findings;
    FP_VEC(struct fp_context *) contexts;
    FP_VEC(struct fp_keyed) addresses; /* a launch, and a finding whose address to look up there */
    size_t next_context, next_address;
    struct fp_allocations live;
};

static void plan(struct pass *pass)
{
    FP_EACH (open, pass->findings) {
        for (size_t i = 0; i < open->finding->accesses.count; i++)
            if (open->sides[i].access.site != FP_HOST_COPY)
                FP_PUSH(pass->contexts) = &open->sides[i];
        if (open->finding->target.space == FP_SPACE_GLOBAL && open->sides[0].access.site != FP_HOST_COPY)
            FP_PUSH(pass->addresses) =
                (struct fp_keyed){open->sides[0].access.launch, (uint64_t)(open - pass->findings.at)};
    }
    FP_SORT(pass->contexts, fp_context_compare);
    fp_sort_keyed(pass->addresses.at, pass->addresses.count);
}

/* A fault names the allocation that it misses, which may have been freed. */
static void find_allocation(struct pass *pass, const struct fp_open_finding *open)
{
    struct fp_store *store = pass->drafting->store;
    struct fp_target *target = &open->finding->target;
    const struct fp_fault *fault = open->fault && open->fault->region_size ? open->fault : NULL;
    const struct fp_alloc *found =
        fp_store_allocation_at(store, &pass->live, fault ? fault->region_address : target->address);
    if (fault && (!found || found->address != fault->region_address || found->size != fault->region_size))
        found = fp_arena_copy(&store->arena,
                              &(struct fp_alloc){.address = fault->region_address, .size = fault->region_size},
                              sizeof *found);
    target->allocation = found;
    target->has_offset = found && target->address >= found->address;
    target->offset = target->has_offset ? target->address - found->address : 0;
}

/* Only the blocks of the examples, since a launch may be too large to hold. They are sorted. */
static bool load_blocks(const struct fp_trace *trace, struct fp_context *const *contexts, size_t count,
                        struct fp_run *run, struct fp_error *err)
{
    fp_block_ranges ranges = {0};
    for (size_t i = 0; i < count; i++)
        if (!i || contexts[i]->access.block != contexts[i - 1]->access.block)
            FP_PUSH(ranges) = (struct fp_block_range){contexts[i]->access.block, contexts[i]->access.block};
    bool ok = fp_run_load_blocks(trace, contexts[0]->access.launch, ranges.at, ranges.count, run, err);
    free(ranges.at);
    return ok;
}

static bool visit_launch(struct pass *pass, uint32_t launch, struct fp_error *err)
{
    struct fp_drafting *drafting = pass->drafting;
    const struct fp_launch_entry *entry = &drafting->trace->launches.at[launch];
    size_t first = pass->next_context;
    while (pass->next_context < pass->contexts.count && pass->contexts.at[pass->next_context]->access.launch == launch)
        pass->next_context++;
    /* Launches that were still queued behind the one that hung have nothing to show. */
    bool dead = drafting->result->launches[launch].analyzed && entry->records && (!entry->end || entry->end->error);
    if (!dead && first == pass->next_context)
        return true;

    fp_allocations_advance(&pass->live, entry->event);
    while (pass->next_address < pass->addresses.count && pass->addresses.at[pass->next_address].key == launch)
        find_allocation(pass, &pass->findings.at[pass->addresses.at[pass->next_address++].value]);
    struct fp_run run;
    if (!(dead ? fp_run_load(drafting->trace, launch, &run, err)
               : load_blocks(drafting->trace, pass->contexts.at + first, pass->next_context - first, &run, err)))
        return false;
    if (first < pass->next_context)
        fp_add_contexts(drafting, &run, pass->contexts.at + first, pass->next_context - first);
    if (dead)
        fp_draft_postmortem(drafting, &run, &pass->live);
    fp_run_free(&run);
    return true;
}

static bool draft_findings_and_postmortems(struct fp_drafting *drafting, struct fp_error *err)
{
    struct pass pass = {.drafting = drafting, .live = {.trace = drafting->trace}};
    fp_open_findings_of(drafting, &pass.findings);
    plan(&pass);
    bool ok = true;
    for (uint32_t launch = 0; ok && launch < drafting->trace->launches.count; launch++)
        ok = visit_launch(&pass, launch, err);
    FP_EACH (open, pass.findings)
        fp_close_finding(drafting, open);
    fp_allocations_free(&pass.live);
    free(pass.addresses.at);
    free(pass.contexts.at);
    free(pass.findings.at);
    return ok;
}

bool fp_draft_report(const struct fp_trace *trace, const struct fp_analysis_options *options,
                     const struct fp_result *result, const struct fp_filters *filters, struct fp_report *draft,
                     struct fp_error *err)
{
    struct fp_drafting drafting;
    fp_drafting_start(&drafting, trace, options, result, draft);
    draft->filters = *filters;
    draft->speculative = options->speculative;
    fp_draft_coverage(&drafting);
    if (!options->no_advice)
        fp_draft_evidence(&drafting);
    bool ok = draft_findings_and_postmortems(&drafting, err);
    fp_drafting_end(&drafting);
    return ok;
}
