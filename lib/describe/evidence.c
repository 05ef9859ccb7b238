/* Restates uses and needs in terms of source lines, so that advice can be chosen over many traces. */
#include "lib/describe/sites.h"
#include "lib/describe/subject.h"
#include "lib/report/fold.h"

#include <inttypes.h>

struct line {
    cJSON *copies, *ran, *kernels, *aliases; /* NULL if advice could not name it */
    uint32_t shown;                          /* the site that stands for it */
    enum fp_scope scope, this_run, plain_reader;
    bool has_atomic;
    uint64_t executions, launches;
    unsigned doubts;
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
static cJSON *copy_name(struct fp_places *places, uint32_t index)
{
    const struct fp_site *site = &places->trace->sites.at[index];
    bool all_toolkit = site->depth && fp_frame_in_toolkit(fp_site_frame(site));
    uint64_t hash = fp_hash_text(0, fp_function_name(places, index));
    for (const struct fp_frame *frame = site->stack; site->depth && frame < site->stack + site->depth; frame++)
        if (all_toolkit || !fp_frame_in_toolkit(frame))
            hash = fp_hash_number(fp_hash_text(hash, fp_base_name(frame->file)), frame->line);
    return fp_fingerprint(hash, 0);
}

static struct line *define_site(struct fp_places *places, struct line *lines, uint32_t index)
{
    const struct fp_placed_site *placed = fp_placed(places, index);
    struct line *line = &lines[placed->place];
    if (!line->copies) {
        *line = (struct line){cJSON_CreateArray(), cJSON_CreateArray(), cJSON_CreateArray(), cJSON_CreateArray(),
                              .shown = index};
    }
    fp_json_append(line->copies, copy_name(places, index));
    for (enum fp_anchor anchor = FP_ANCHOR_HOME_TOP; anchor < FP_ANCHORS; anchor++)
        fp_json_append(line->aliases, fp_fingerprint(placed->anchors[anchor], 0));
    if (fp_site_is_restricted(&places->trace->sites.at[index]))
        line->doubts |= 1U << FP_DOUBT_RESTRICTED;
    return line;
}

/* Sites with no line may be copies of one, if they have one opcode. */
static void define_sites(struct fp_places *places, struct line *lines)
{
    const struct fp_trace *trace = places->trace;
    struct fp_map first_with_opcode = {0};
    for (uint32_t i = 0; i < trace->sites.count; i++) {
        if (!could_be_used(&trace->sites.at[i]))
            continue;
        struct line *line = define_site(places, lines, i);
        if (trace->sites.at[i].depth)
            continue;
        uint32_t *first = fp_map_slot(&first_with_opcode, fp_hash_text(0, trace->sites.at[i].opcode), 0);
        if (*first) {
            line->doubts |= 1U << FP_DOUBT_NO_LINES;
            lines[*first - 1].doubts |= 1U << FP_DOUBT_NO_LINES;
        } else {
            *first = i + 1;
        }
    }
    fp_map_free(&first_with_opcode);
}

/* The same order as a merge uses to pick among reports. */
static bool shows_better(struct fp_places *places, uint32_t candidate, uint32_t shown)
{
    const struct fp_site *a = &places->trace->sites.at[candidate], *b = &places->trace->sites.at[shown];
    int order = FP_COMPARE(b->scope, a->scope);
    order = order ? order : strcmp(fp_op_names[a->op], fp_op_names[b->op]);
    return (order ? order : strcmp(a->opcode, b->opcode)) < 0;
}

static void add_use(struct fp_subject *subject, struct line *lines, const struct fp_use *use, bool unseen_work)
{
    struct fp_places *places = &subject->places;
    const struct fp_site *site = &subject->trace->sites.at[use->site];
    struct line *line = define_site(places, lines, use->site);
    if (!line->executions || shows_better(places, use->site, line->shown))
        line->shown = use->site;
    line->scope = FP_MAX(line->scope, site->scope);
    line->this_run = FP_MAX(line->this_run, use->this_run);
    line->plain_reader = FP_MAX(line->plain_reader, use->plain_reader);
    line->has_atomic |= site->op != FP_OP_FENCE;
    line->executions += use->executions;
    line->launches += use->launches;
    fp_json_append(line->ran, copy_name(places, use->site));
    fp_json_append(line->kernels, fp_json_string(fp_kernel_named(places, use->kernel)));
    if (unseen_work && strcmp(site->function, subject->trace->kernels.at[use->kernel]) != 0)
        line->doubts |= 1U << FP_DOUBT_UNSEEN_CALLER;
}

static cJSON *line_fingerprint(struct fp_places *places, uint32_t site)
{
    return fp_fingerprint(fp_placed(places, site)->anchors[FP_ANCHOR_HOME], 0);
}

static cJSON *describe_line(struct fp_subject *subject, const struct line *line)
{
    cJSON *object = cJSON_CreateObject();
    const cJSON *fingerprint = fp_json_add(object, "fingerprint", line_fingerprint(&subject->places, line->shown));
    fp_json_add(object, "site", fp_describe_site(&subject->places, line->shown));
    fp_json_add_text(object, "scope", fp_scope_names[line->scope]);
    fp_json_add(object, "only_fences", cJSON_CreateBool(!line->has_atomic));
    fp_json_add_count(object, "executions", line->executions);
    fp_json_add_count(object, "launches", line->launches);
    if (subject->options->speculative) {
        fp_json_add_text(object, "this_run", fp_scope_names[line->this_run]);
        fp_json_add_text(object, "plain_reader", fp_scope_names[line->plain_reader]);
    }
    fp_make_set(fp_json_add(object, "kernels", line->kernels), NULL);
    fp_make_set(fp_json_add(object, "copies", line->copies), NULL);
    fp_make_set(fp_json_add(object, "ran", line->ran), NULL);
    fp_make_set(fp_json_add(object, "doubts", fp_doubt_names(line->doubts)), NULL);
    fp_make_set(fp_json_add(object, "aliases", line->aliases), fp_json_as_text(fingerprint));
    fp_json_add(object, "also_at", cJSON_CreateArray());
    return object;
}

/* NULL if it holds whatever the advice, because one of its sites stands on a line that advice cannot name. */
static cJSON *describe_need(struct fp_places *places, const struct line *lines, const struct fp_need *need)
{
    for (uint32_t i = 0; i < need->site_count; i++)
        if (!lines[fp_placed(places, need->sites[i])->place].copies)
            return NULL;
    cJSON *object = cJSON_CreateObject(), *members = fp_json_add(object, "lines", cJSON_CreateArray());
    for (uint32_t i = 0; i < need->site_count; i++)
        fp_json_append(members, line_fingerprint(places, need->sites[i]));
    fp_json_add_text(object, "scope", fp_scope_names[need->scope]);
    fp_json_add_text(object, "reason", fp_reasons[need->reason].name);
    fp_json_add_count(object, "launch", need->pair[0].launch);
    if (need->space) {
        fp_json_add_text(object, "space", fp_space_names[need->space]);
        fp_json_add_address(object, "address", need->address);
    }
    cJSON *accesses = fp_json_add(object, "accesses", cJSON_CreateArray());
    for (const struct fp_access *access = need->pair; access < need->pair + need->pair_count; access++)
        fp_json_append(accesses, access->site == FP_HOST_COPY
                                     ? fp_describe_host_copy(places->trace, access)
                                     : fp_add_accessor(fp_describe_site(places, access->site), places->trace, access));
    return object;
}

void fp_describe_evidence(struct fp_subject *subject, cJSON *draft)
{
    cJSON *evidence = fp_json_add(draft, "evidence", cJSON_CreateObject());
    cJSON *line_list = fp_json_add(evidence, "lines", cJSON_CreateArray());
    cJSON *need_list = fp_json_add(evidence, "needs", cJSON_CreateArray());
    struct line *lines = fp_alloc(subject->trace->sites.count, sizeof *lines);
    define_sites(&subject->places, lines);
    bool unseen_work = fp_has_unseen_work(subject);
    FP_EACH (use, subject->result->uses)
        add_use(subject, lines, use, unseen_work);
    FP_EACH (need, subject->result->needs) {
        cJSON *described = describe_need(&subject->places, lines, need);
        if (described)
            fp_json_append(need_list, described);
    }
    for (size_t i = 0; i < subject->trace->sites.count; i++)
        if (lines[i].copies)
            fp_json_append(line_list, describe_line(subject, &lines[i]));
    free(lines);
}
