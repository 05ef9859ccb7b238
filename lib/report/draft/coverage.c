/* What was checked and what was not. Every count is made by exactly one shard, so that a merge can add them up. */
#include "lib/report/draft/drafting.h"

#include <inttypes.h>

struct coverage {
    struct fp_drafting *drafting;
    struct fp_kernel_coverage *kernels; /* the draft's */
    struct fp_interner entries;         /* numbers the draft's `unchecked` */
    bool first_shard;                   /* which counts whatever no shard analyzes */
};

static bool skipped(const struct fp_drafting *drafting, uint32_t launch)
{
    return drafting->options->skip && drafting->options->skip[launch];
}

static bool stopped_before(const struct fp_drafting *drafting, uint32_t launch)
{
    const struct fp_launch_result *result = &drafting->result->launches[launch];
    return !result->analyzed && !result->other_shard && !result->out_of_memory && !skipped(drafting, launch) &&
           !drafting->trace->launches.at[launch].launch->untraced;
}

static const char *abnormal_end(const struct fp_trace *trace)
{
    return trace->cut_short ? trace->cut_short : trace->events.at[trace->events.count - 1].end.abnormal;
}

bool fp_has_unseen_work(const struct fp_drafting *drafting)
{
    const struct fp_trace *trace = drafting->trace;
    for (uint32_t i = 0; i < trace->launches.count; i++) {
        const struct fp_launch_entry *entry = &trace->launches.at[i];
        if (skipped(drafting, i) || stopped_before(drafting, i) || entry->launch->untraced || !entry->end ||
            entry->end->error || !entry->records || drafting->result->launches[i].out_of_memory)
            return true;
    }
    FP_EACH (event, trace->events)
        if (event->type == FP_EVENT_GAP)
            return true;
    return false;
}

/* `kernel` may be NULL, and `count` 0 for a reason that has none. */
static void add_unchecked(struct coverage *coverage, enum fp_doubt reason, const char *kernel, const char *detail,
                          uint64_t count)
{
    struct fp_report *draft = coverage->drafting->draft;
    detail = fp_store_text(&draft->store, detail);
    /* The store has one copy of each text. */
    uintptr_t key[] = {reason, (uintptr_t)kernel, (uintptr_t)detail};
    uint32_t number = fp_intern(&coverage->entries, key, sizeof key);
    if (number == draft->unchecked.count)
        FP_PUSH(draft->unchecked) = (struct fp_unchecked){reason, .detail = detail, .kernel = kernel};
    draft->unchecked.at[number].count += count;
}

static bool counts_launch(const struct coverage *coverage, uint32_t launch)
{
    const struct fp_drafting *drafting = coverage->drafting;
    bool dealt = !skipped(drafting, launch) && !drafting->trace->launches.at[launch].launch->untraced;
    return dealt ? !drafting->result->launches[launch].other_shard : coverage->first_shard;
}

/* `detail` is NULL for what the user asked to leave out, which is not reported as unchecked. */
static void doubt_launch(struct coverage *coverage, uint32_t launch, enum fp_doubt doubt, const char *detail)
{
    struct fp_drafting *drafting = coverage->drafting;
    coverage->kernels[drafting->trace->launches.at[launch].kernel].doubts |= FP_TERM(doubt);
    if (detail && !skipped(drafting, launch) && counts_launch(coverage, launch))
        add_unchecked(coverage, doubt, fp_draft_kernel_of(drafting, launch), detail, 1);
}

static void cover_launch(struct coverage *coverage, uint32_t index)
{
    const struct fp_drafting *drafting = coverage->drafting;
    const struct fp_launch_entry *entry = &drafting->trace->launches.at[index];
    const struct fp_launch *launch = entry->launch;
    coverage->kernels[entry->kernel].launches += counts_launch(coverage, index);
    coverage->kernels[entry->kernel].checked += drafting->result->launches[index].analyzed && entry->records;
    if (skipped(drafting, index) || (launch->untraced && launch->excluded))
        doubt_launch(coverage, index, FP_DOUBT_LEFT_OUT, NULL);
    else if (launch->untraced)
        doubt_launch(coverage, index, FP_DOUBT_UNTRACED, launch->untraced);
    else if (stopped_before(drafting, index))
        doubt_launch(coverage, index, FP_DOUBT_LEFT_OUT, "--first stopped the analysis at an earlier race");
    if (entry->end && entry->end->error)
        doubt_launch(coverage, index, FP_DOUBT_DIED, entry->end->error);
    if (!entry->end && !launch->untraced)
        doubt_launch(coverage, index, FP_DOUBT_UNFINISHED,
                     entry->records ? "the launch has no end in the trace" : "the launch never started");
    /* Every warp records at least its exit. */
    if (!entry->records && !launch->untraced && !launch->sampled && entry->end && !entry->end->error)
        doubt_launch(coverage, index, FP_DOUBT_UNTRACED, "the launch ended, but the trace has none of its records");
    if (launch->sampled)
        doubt_launch(coverage, index, FP_DOUBT_SAMPLED, "some plain accesses were not recorded");
}

/* Any shard may be the one that finds no room for a launch, so this has no count. */
static void cover_out_of_memory(struct coverage *coverage, uint32_t launch)
{
    struct fp_drafting *drafting = coverage->drafting;
    struct fp_kernel_coverage *kernel = &coverage->kernels[drafting->trace->launches.at[launch].kernel];
    kernel->doubts |= FP_TERM(FP_DOUBT_OUT_OF_MEMORY);
    char *detail = fp_format("launch %" PRIu32 " fits neither under the memory limit nor in temporary files; raise "
                             "--memory-limit, or set TMPDIR to a folder with room",
                             launch);
    add_unchecked(coverage, FP_DOUBT_OUT_OF_MEMORY, kernel->name, detail, 0);
    struct fp_unchecked *entry = &drafting->draft->unchecked.at[drafting->draft->unchecked.count - 1];
    entry->names_launch = true;
    entry->launch = launch;
    free(detail);
}

/* Returns the doubts that fall on every kernel. */
static fp_term_set cover_whole_trace(struct coverage *coverage)
{
    const struct fp_trace *trace = coverage->drafting->trace;
    fp_term_set doubts = trace->header.unordered ? FP_TERM(FP_DOUBT_UNORDERED) : 0;
    if (abnormal_end(trace)) {
        doubts |= FP_TERM(FP_DOUBT_CUT_SHORT);
        if (coverage->first_shard)
            add_unchecked(coverage, FP_DOUBT_CUT_SHORT, NULL, abnormal_end(trace), 1);
    }
    FP_EACH (event, trace->events) {
        if (event->type != FP_EVENT_GAP)
            continue;
        if (event->gap.launch != FP_NO_LAUNCH) {
            doubt_launch(coverage, event->gap.launch, FP_DOUBT_GAP, event->gap.reason);
            continue;
        }
        doubts |= FP_TERM(FP_DOUBT_GAP);
        if (coverage->first_shard)
            add_unchecked(coverage, FP_DOUBT_GAP, NULL, event->gap.reason, 1);
    }
    return doubts;
}

static void cover_unsupported(struct coverage *coverage, const struct fp_use *use)
{
    const struct fp_instruction *instruction = fp_draft_instruction(coverage->drafting, use->site);
    char *place = fp_place_name(instruction);
    char *detail = fp_format("the trace does not show what %s at %s does", instruction->site.opcode, place);
    coverage->kernels[use->kernel].doubts |= FP_TERM(FP_DOUBT_UNSUPPORTED);
    add_unchecked(coverage, FP_DOUBT_UNSUPPORTED, coverage->kernels[use->kernel].name, detail, use->executions);
    free(detail);
    free(place);
}

/* `scope` holds all the threads that the error could be between. */
static void cover_error(struct coverage *coverage, uint32_t launch, enum fp_scope scope)
{
    struct fp_kernel_coverage *kernel = &coverage->kernels[coverage->drafting->trace->launches.at[launch].kernel];
    doubt_launch(coverage, launch, FP_DOUBT_ERROR, NULL);
    kernel->race_scope = FP_MAX(kernel->race_scope, scope);
}

/* One example does not show how far apart the threads of a race in global memory may be. */
static enum fp_scope scope_of_race(const struct fp_trace *trace, const struct fp_race *race)
{
    if (race->accesses[0].site == FP_HOST_COPY || race->accesses[1].site == FP_HOST_COPY)
        return FP_SCOPE_SYS;
    if (race->space == FP_SPACE_GLOBAL)
        return FP_SCOPE_GPU;
    return fp_volume(trace->launches.at[race->accesses[0].launch].launch->cluster) > 1 ? FP_SCOPE_CLUSTER
                                                                                       : FP_SCOPE_CTA;
}

static void cover_race(struct coverage *coverage, const struct fp_race *race)
{
    const char *kernel = NULL;
    for (int i = 0; i < 2; i++) {
        const struct fp_access *access = &race->accesses[i];
        if (access->site == FP_HOST_COPY)
            continue;
        kernel = fp_draft_kernel_of(coverage->drafting, access->launch);
        if (race->severity == FP_ERROR)
            cover_error(coverage, access->launch, scope_of_race(coverage->drafting->trace, race));
    }
    /* With no count: how many of a pair's conflicts are undecided is not known. */
    bool undecided = race->kind == FP_KIND_UNDECIDED || race->kinds & FP_TERM(FP_KIND_UNDECIDED);
    if (undecided && fp_draft_wants(coverage->drafting, FP_CATEGORY_RACE, race->space))
        add_unchecked(coverage, FP_DOUBT_UNDECIDED, kernel, fp_doubts[FP_DOUBT_UNDECIDED].meaning, 0);
}

/* By these a later comparison tells a file that was moved from another one that holds a kernel of the same name. */
static void add_kernel_files(struct fp_drafting *drafting)
{
    const struct fp_trace *trace = drafting->trace;
    struct fp_map by_symbol = {0};
    for (uint32_t i = 0; i < trace->kernels.count; i++)
        *fp_map_slot(&by_symbol, fp_hash_text(0, trace->kernels.at[i]), 0) = i + 1;
    const char *function = NULL, *file = NULL;
    FP_EACH (site, trace->sites) {
        uint32_t outermost = site->depth;
        while (outermost && !fp_frame_counts(site, &site->stack[outermost - 1]))
            outermost--;
        /* A trace stores each string once, so a run of sites in one function and file has the same pointers. */
        if (!outermost || (site->function == function && site->stack[outermost - 1].file == file))
            continue;
        file = site->stack[outermost - 1].file;
        uint32_t kernel = fp_map_get(&by_symbol, fp_hash_text(0, function = site->function), 0);
        if (kernel)
            fp_strings_add(drafting->store, &drafting->draft->kernels.at[kernel - 1].files,
                           fp_store_text(drafting->store, file));
    }
    fp_map_free(&by_symbol);
}

/* Tells shards of this analysis from those of another recording, or another choice of launches. */
char *fp_trace_id(const struct fp_trace *trace, const bool *skip)
{
    uint64_t id = fp_hash_number(fp_hash_number(trace->events.count, trace->sites.count), trace->file_bytes);
    for (uint32_t i = 0; i < trace->launches.count; i++) {
        id = fp_hash_number(id, skip && skip[i]);
        for (const struct fp_part *part = trace->launches.at[i].parts; part; part = part->next)
            id = fp_hash_number(id, part->checksum);
    }
    return fp_format("%016" PRIx64, id);
}

static void add_trace(struct fp_drafting *drafting)
{
    struct fp_store *store = drafting->store;
    char *id = fp_trace_id(drafting->trace, drafting->options->skip);
    struct fp_trace_coverage trace = {.name = fp_store_text(store, drafting->trace->name),
                                      .id = fp_store_text(store, id),
                                      .device = fp_store_text(store, drafting->trace->header.device),
                                      .records = drafting->result->records,
                                      .emulated = drafting->trace->header.emulated,
                                      .seed = drafting->trace->header.seed,
                                      .shard_count = drafting->options->shards};
    FP_EACH (kernel, drafting->draft->kernels) {
        trace.launches += kernel->launches;
        trace.checked += kernel->checked;
    }
    if (trace.shard_count)
        *FP_LIST_NEW(store, trace.shards, 1) = drafting->options->shard;
    FP_PUSH(drafting->draft->traces) = trace;
    free(id);
}

void fp_draft_coverage(struct fp_drafting *drafting)
{
    struct fp_report *draft = drafting->draft;
    FP_RESERVE(draft->kernels, drafting->trace->kernels.count);
    for (uint32_t i = 0; i < drafting->trace->kernels.count; i++)
        FP_PUSH(draft->kernels) = (struct fp_kernel_coverage){.name = fp_draft_kernel(drafting, i)};
    struct coverage coverage = {drafting, draft->kernels.at, .first_shard = drafting->options->shard == 0};
    fp_term_set common_doubts = cover_whole_trace(&coverage);
    for (uint32_t i = 0; i < drafting->trace->launches.count; i++) {
        cover_launch(&coverage, i);
        if (drafting->result->launches[i].out_of_memory)
            cover_out_of_memory(&coverage, i);
    }
    FP_EACH (use, drafting->result->unsupported)
        cover_unsupported(&coverage, use);
    FP_EACH (race, drafting->result->races)
        cover_race(&coverage, race);
    FP_EACH (fault, drafting->result->faults)
        if (fault->severity == FP_ERROR)
            cover_error(&coverage, fault->accesses[0].launch, FP_SCOPE_SYS);
    add_kernel_files(drafting);
    FP_EACH (kernel, draft->kernels)
        kernel->doubts |= common_doubts;
    add_trace(drafting);
    fp_interner_free(&coverage.entries);
}
