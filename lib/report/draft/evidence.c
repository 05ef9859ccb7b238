/* Restates uses and needs in terms of source lines, so that advice can be chosen over many traces. */
#include "lib/report/draft/drafting.h"
#include "lib/report/draft/forms.h"

struct collection {
    struct fp_drafting *drafting;
    /* By fp_names_line. NULL for one that advice could not name. */
    struct fp_line_evidence **lines;
};

/* Whether it would be a use if it ran. An opcode that names no space may reach any. */
static bool could_be_used(const struct fp_site *site)
{
    if (site->op == FP_OP_FENCE)
        return true;
    bool block_local = site->modifiers & FP_MOD_SHARED && !(site->modifiers & FP_MOD_CLUSTER);
    return site->traits & FP_STRONG && site->order != FP_ORDER_VOLATILE && !block_local;
}

/* A copy of a line is its function and the calls that lead to it there. How the toolkit carries out one
 * of the user's lines makes no difference. */
static const char *copy_name(struct fp_drafting *drafting, uint32_t index)
{
    const struct fp_site *site = &drafting->trace->sites.at[index];
    bool all_toolkit = site->depth && fp_frame_in_toolkit(fp_site_frame(site));
    uint64_t hash = fp_hash_text(0, fp_names_demangle(&drafting->names, site->function));
    for (const struct fp_frame *frame = site->stack; site->depth && frame < site->stack + site->depth; frame++)
        if (all_toolkit || !fp_frame_in_toolkit(frame))
            hash = fp_hash_number(fp_hash_text(hash, fp_base_name(frame->file)), frame->line);
    return fp_draft_fingerprint(drafting, hash, 0);
}

static struct fp_line_evidence **line_of(const struct collection *collection, uint32_t site)
{
    return &collection->lines[fp_names_line(&collection->drafting->names, site)];
}

static struct fp_line_evidence *define_site(struct collection *collection, uint32_t index)
{
    struct fp_drafting *drafting = collection->drafting;
    const uint64_t *anchors = fp_anchored(&drafting->anchors, index)->anchors;
    struct fp_line_evidence *line = *line_of(collection, index);
    if (!line) {
        line = *line_of(collection, index) = fp_alloc(1, sizeof *line);
        line->identity.fingerprint = fp_draft_fingerprint(drafting, anchors[FP_ANCHOR_HOME], 0);
        line->use.instruction = fp_draft_instruction(drafting, index);
        line->only_fences = true;
        line->speculated = drafting->options->speculative;
    }
    line->only_fences &= drafting->trace->sites.at[index].op == FP_OP_FENCE;
    fp_strings_add(drafting->store, &line->copies, copy_name(drafting, index));
    for (enum fp_anchor anchor = FP_ANCHOR_HOME_TOP; anchor <= FP_ANCHOR_FUNCTION; anchor++)
        if (anchors[anchor] != anchors[FP_ANCHOR_HOME])
            fp_strings_add(drafting->store, &line->identity.aliases,
                           fp_draft_fingerprint(drafting, anchors[anchor], 0));
    if (fp_site_is_restricted(&drafting->trace->sites.at[index]))
        line->doubts |= FP_TERM(FP_DOUBT_RESTRICTED);
    return line;
}

/* Sites with no line may be copies of one, if they have one opcode. */
static void define_sites(struct collection *collection)
{
    const struct fp_trace *trace = collection->drafting->trace;
    struct fp_map first_with_opcode = {0};
    for (uint32_t i = 0; i < trace->sites.count; i++) {
        if (!could_be_used(&trace->sites.at[i]))
            continue;
        struct fp_line_evidence *line = define_site(collection, i);
        if (trace->sites.at[i].depth)
            continue;
        uint32_t *first = fp_map_slot(&first_with_opcode, fp_hash_text(0, trace->sites.at[i].opcode), 0);
        if (*first) {
            line->doubts |= FP_TERM(FP_DOUBT_NO_LINES);
            (*line_of(collection, *first - 1))->doubts |= FP_TERM(FP_DOUBT_NO_LINES);
        } else {
            *first = i + 1;
        }
    }
    fp_map_free(&first_with_opcode);
}

/* The same order as a merge uses to pick among reports. */
static bool shows_better(const struct fp_site *a, const struct fp_site *b)
{
    int order = FP_COMPARE(b->scope, a->scope);
    order = order ? order : strcmp(fp_op_names[a->op], fp_op_names[b->op]);
    return (order ? order : strcmp(a->opcode, b->opcode)) < 0;
}

static void add_use(struct collection *collection, const struct fp_use *use, bool unseen_work)
{
    struct fp_drafting *drafting = collection->drafting;
    const struct fp_site *site = &drafting->trace->sites.at[use->site];
    struct fp_line_evidence *line = define_site(collection, use->site);
    if (!line->use.executions || shows_better(site, &line->use.instruction->site))
        line->use.instruction = fp_draft_instruction(drafting, use->site);
    line->use.scope = FP_MAX(line->use.scope, site->scope);
    line->use.executions += use->executions;
    line->use.launches += use->launches;
    line->this_run = FP_MAX(line->this_run, use->this_run);
    line->plain_reader = FP_MAX(line->plain_reader, use->plain_reader);

    fp_strings_add(drafting->store, &line->ran, copy_name(drafting, use->site));
    fp_strings_add(drafting->store, &line->kernels, fp_draft_kernel(drafting, use->kernel));
    if (unseen_work && strcmp(site->function, drafting->trace->kernels.at[use->kernel]) != 0)
        line->doubts |= FP_TERM(FP_DOUBT_UNSEEN_CALLER);
}

static void add_need(struct collection *collection, const struct fp_need *found)
{
    struct fp_drafting *drafting = collection->drafting;
    struct fp_scope_need need = {.scope = found->scope,
                                 .order = found->order,
                                 .reason = found->reason,
                                 .launch = found->pair[0].launch,
                                 .target = {found->space, .address = found->space ? found->address : 0}};
    for (uint32_t i = 0; i < found->site_count; i++) {
        const struct fp_line_evidence *line = *line_of(collection, found->sites[i]);
        /* The need then holds whatever the advice. */
        if (!line)
            return;
        fp_strings_add(drafting->store, &need.lines, line->identity.fingerprint);
    }
    FP_LIST_NEW(drafting->store, need.accesses, found->pair_count);
    for (uint32_t i = 0; i < found->pair_count; i++)
        need.accesses.at[i] = fp_draft_execution(drafting, &found->pair[i]);
    FP_PUSH(drafting->draft->needs) = need;
}

/* A function that is no kernel is known to have run only by its uses. */
static void find_reached_copies(struct collection *collection)
{
    struct fp_drafting *drafting = collection->drafting;
    const struct fp_trace *trace = drafting->trace;
    struct fp_map functions = {0};
    FP_EACH (kernel, trace->kernels)
        *fp_map_slot(&functions, fp_hash_text(0, *kernel), 0) = 1;
    FP_EACH (use, drafting->result->uses)
        *fp_map_slot(&functions, fp_hash_text(0, trace->sites.at[use->site].function), 0) = 1;
    for (uint32_t i = 0; i < trace->sites.count; i++)
        if (could_be_used(&trace->sites.at[i]) &&
            fp_map_get(&functions, fp_hash_text(0, trace->sites.at[i].function), 0))
            fp_strings_add(drafting->store, &(*line_of(collection, i))->reached, copy_name(drafting, i));
    fp_map_free(&functions);
}

static void find_forms(struct collection *collection)
{
    const struct fp_trace *trace = collection->drafting->trace;
    struct fp_form_finder *finders = FP_NEW(finders, trace->sites.count);
    for (uint32_t i = 0; i < trace->sites.count; i++)
        if (fp_bears_on_form(&trace->sites.at[i]))
            fp_add_to_form(&finders[line_of(collection, i) - collection->lines], &trace->sites.at[i]);
    for (size_t i = 0; i < trace->sites.count; i++)
        if (collection->lines[i])
            collection->lines[i]->form = fp_found_form(&finders[i]);
    free(finders);
}

void fp_draft_evidence(struct fp_drafting *drafting)
{
    struct collection collection = {.drafting = drafting};
    FP_NEW(collection.lines, drafting->trace->sites.count);
    define_sites(&collection);
    find_reached_copies(&collection);
    find_forms(&collection);
    bool unseen_work = fp_has_unseen_work(drafting);
    FP_EACH (use, drafting->result->uses)
        add_use(&collection, use, unseen_work);
    FP_EACH (need, drafting->result->needs)
        add_need(&collection, need);
    for (size_t i = 0; i < drafting->trace->sites.count; i++) {
        if (collection.lines[i])
            FP_PUSH(drafting->draft->lines) = *collection.lines[i];
        free(collection.lines[i]);
    }
    drafting->draft->has_evidence = true;
    free(collection.lines);
}
