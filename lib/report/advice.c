/* Each need is a clause: one of its lines must keep its scope. Lines are narrowed one by one, each as far as the
 * clauses allow given the choices before it, so all of the advice can be applied together, and so can any part. */
#include "lib/report/advice.h"

#include "lib/report/fold.h"
#include "lib/report/report.h"
#include "lib/report/sections.h"

#include <inttypes.h>

/* Nanoseconds for a store and a fence in a loop, on an H100 with one warp to a block: see docs/model.md. */
static const unsigned fence_cost[FP_SCOPES] = {8, 14, 360, 360, 908};

struct clause {
    const cJSON *need;
    enum fp_scope scope;
    size_t holders; /* its lines that still have that scope */
};

struct line {
    const cJSON *evidence;
    FP_VEC(size_t) clauses;
    enum fp_scope scope, floor, choice;
    unsigned doubts;   /* bit D: enum fp_doubt D */
    const cJSON *need; /* what stops it from being narrower than `choice` */
};

struct problem {
    FP_VEC(struct line) lines;
    FP_VEC(struct clause) clauses;
};

/* A name from a later release is a doubt all the same. */
static unsigned doubt_bits(const cJSON *names)
{
    unsigned bits = 0;
    FP_JSON_EACH (name, names) {
        unsigned doubt = fp_term_index(fp_doubts, FP_DOUBTS, fp_json_as_text(name));
        bits |= 1U << (doubt < FP_DOUBTS ? doubt : FP_DOUBT_GAP);
    }
    return bits;
}

static unsigned line_doubts(const cJSON *line, struct fp_index *kernels)
{
    unsigned doubts = doubt_bits(fp_json_get(line, "doubts"));
    FP_JSON_EACH (name, fp_json_get(line, "kernels")) {
        const cJSON *kernel = *fp_index_slot(kernels, fp_json_as_text(name));
        doubts |= kernel ? doubt_bits(fp_json_get(kernel, "doubts")) : 1U << FP_DOUBT_GAP;
    }
    if (cJSON_GetArraySize(fp_json_get(line, "ran")) != cJSON_GetArraySize(fp_json_get(line, "copies")))
        doubts |= 1U << FP_DOUBT_IDLE_COPY;
    return doubts;
}

static void read_lines(struct problem *problem, const cJSON *report, struct fp_interner *numbers)
{
    struct fp_index kernels = {0};
    fp_index_items(&kernels, fp_json_get(report, "kernels"), "name");
    unsigned common_doubts = fp_report_is_sharded(report) ? 1U << FP_DOUBT_MISSING_SHARDS : 0;
    FP_JSON_EACH (evidence, fp_json_get(fp_json_get(report, "evidence"), "lines")) {
        const char *fingerprint = fp_json_text(evidence, "fingerprint");
        if (fp_intern(numbers, fingerprint, strlen(fingerprint)) < problem->lines.count)
            continue;
        enum fp_scope scope = fp_scope_of(fp_json_get(evidence, "scope"));
        FP_PUSH(problem->lines) = (struct line){
            .evidence = evidence,
            .scope = scope,
            .choice = scope,
            .floor = fp_json_flag(evidence, "only_fences") ? FP_SCOPE_NONE : FP_SCOPE_CTA,
            .doubts = common_doubts | line_doubts(evidence, &kernels),
        };
    }
    fp_index_free(&kernels);
}

static void read_problem(struct problem *problem, const cJSON *report)
{
    struct fp_interner numbers = {0};
    read_lines(problem, report, &numbers);
    FP_JSON_EACH (need, fp_json_get(fp_json_get(report, "evidence"), "needs")) {
        struct clause clause = {need, fp_scope_of(fp_json_get(need, "scope")), 0};
        FP_JSON_EACH (member, fp_json_get(need, "lines")) {
            const char *fingerprint = fp_json_as_text(member);
            uint32_t number = fp_intern(&numbers, fingerprint, strlen(fingerprint));
            if (number < problem->lines.count) {
                FP_PUSH(problem->lines.at[number].clauses) = problem->clauses.count;
                clause.holders++;
            }
        }
        FP_PUSH(problem->clauses) = clause;
    }
    fp_interner_free(&numbers);
}

static void choose(struct line *line, struct clause *clauses)
{
    enum fp_scope needed = FP_SCOPE_NONE;
    FP_EACH (index, line->clauses) {
        if (clauses[*index].holders == 1 && clauses[*index].scope > needed) {
            needed = clauses[*index].scope;
            line->need = clauses[*index].need;
        }
    }
    needed = FP_MAX(needed, line->floor);
    if (line->doubts || needed >= line->scope)
        return;
    line->choice = needed;
    FP_EACH (index, line->clauses)
        clauses[*index].holders -= clauses[*index].scope > needed;
}

static void copy_members(cJSON *to, const cJSON *from, const char *const *members)
{
    for (; *members; members++)
        if (fp_json_get(from, *members))
            fp_json_add(to, *members, cJSON_Duplicate(fp_json_get(from, *members), true));
}

static void add_support(cJSON *item, const struct line *line)
{
    copy_members(item, line->evidence, (const char *[]){"site", "executions", "launches", "kernels", "also_at", NULL});
}

static void add_need(cJSON *item, const struct line *line)
{
    if (line->need)
        fp_json_remove(fp_json_add(item, "need", cJSON_Duplicate(line->need, true)), "lines");
}

/* Speculative advice stands beside the firm advice for its line, so it needs a name of its own. */
static cJSON *identity(const char *fingerprint, const char *speculation)
{
    char *text = fp_format("%s%s", fingerprint, speculation ? "-s" : "");
    cJSON *value = fp_json_string(text);
    free(text);
    return value;
}

static void add_sentences(cJSON *advice, const struct line *line, enum fp_scope to)
{
    bool fence = line->floor == FP_SCOPE_NONE;
    const char *from = fp_scope_names[line->scope];
    char *place = fp_short_place_name(fp_first_place(line->evidence));
    if (to == FP_SCOPE_NONE) {
        fp_json_add_format(advice, "message", "this %s-scope fence is not needed", from);
        fp_json_add_format(advice, "fix", "Remove the fence at %s.", place);
    } else {
        fp_json_add_format(advice, "message", "this %s has %s scope, and %s is enough", fence ? "fence" : "atomic",
                           from, fp_scope_names[to]);
        if (fence)
            fp_json_add_format(advice, "fix", "Narrow the fence at %s to %s scope: %s.", place, fp_scope_names[to],
                               fp_fence_call(to));
        else
            fp_json_add_format(advice, "fix", "Narrow the atomic at %s to %s scope%s.", place, fp_scope_names[to],
                               to == FP_SCOPE_CTA   ? ": the _block form, or cuda::thread_scope_block"
                               : to == FP_SCOPE_GPU ? ": the form without _system, or cuda::thread_scope_device"
                                                    : "");
    }
    free(place);
}

/* `speculation` is NULL for firm advice. */
static cJSON *describe_advice(const struct line *line, enum fp_scope to, const struct fp_term *speculation)
{
    const char *basis = speculation ? speculation->name : NULL;
    cJSON *advice = cJSON_CreateObject();
    fp_json_add_text(advice, "category", "advice");
    fp_json_add_text(advice, "kind", fp_kinds[to ? FP_KIND_NARROW_SCOPE : FP_KIND_REMOVE_FENCE].name);
    fp_json_add_text(advice, "severity", fp_severity_names[FP_NOTE]);
    fp_json_add(advice, "fingerprint", identity(fp_json_text(line->evidence, "fingerprint"), basis));
    add_sentences(advice, line, to);
    fp_json_add_text(advice, "from", fp_scope_names[line->scope]);
    fp_json_add_text(advice, "to", fp_scope_names[to]);
    fp_json_add(advice, "speculative", cJSON_CreateBool(speculation != NULL));
    if (speculation) {
        fp_json_add_text(advice, "basis", basis);
        fp_json_add_text(advice, "reason", speculation->meaning);
    }
    double executions = (double)fp_json_count(line->evidence, "executions");
    fp_json_add(advice, "weight", cJSON_CreateNumber(executions * (fence_cost[line->scope] - fence_cost[to])));
    add_support(advice, line);
    if (!speculation)
        add_need(advice, line);
    cJSON *aliases = fp_json_add(advice, "aliases", cJSON_CreateArray());
    FP_JSON_EACH (alias, fp_json_get(line->evidence, "aliases"))
        fp_json_append(aliases, identity(fp_json_as_text(alias), basis));
    return advice;
}

static void speculate(const struct line *line, cJSON *advice)
{
    static const struct fp_term this_run = {
        "this-run", "The conflicts of these runs keep their order, but another schedule or input may need more."};
    static const struct fp_term plain_reader = {
        "plain-reader", "Other blocks reach this data only by volatile or atomic accesses. PTX does not promise that "
                        "those see it without the wider scope."};
    static const struct fp_term order_free = {
        "order-free", "No address written around it is touched from outside that scope. The trace has no values "
                      "and no order between warps, so the full rules could not be applied."};
    if (line->doubts & ~(1U << FP_DOUBT_UNORDERED | 1U << FP_DOUBT_NO_LINES))
        return;
    bool unordered = line->doubts & 1U << FP_DOUBT_UNORDERED;
    enum fp_scope by_run = FP_MAX(fp_scope_of(fp_json_get(line->evidence, "this_run")), line->floor);
    enum fp_scope by_reader = FP_MAX(fp_scope_of(fp_json_get(line->evidence, "plain_reader")), line->floor);
    if (!unordered && by_reader < FP_MIN(by_run, line->choice))
        fp_json_append(advice, describe_advice(line, by_reader, &plain_reader));
    else if (by_run < line->choice)
        fp_json_append(advice, describe_advice(line, by_run, unordered ? &order_free : &this_run));
}

static cJSON *describe_kept(const struct line *line)
{
    cJSON *kept = cJSON_CreateObject();
    copy_members(kept, line->evidence, (const char *[]){"fingerprint", "scope", NULL});
    add_support(kept, line);
    fp_json_add(kept, "withheld", fp_doubt_names(line->doubts));
    add_need(kept, line);
    return kept;
}

static char *advice_order(const cJSON *advice)
{
    char *place = fp_place_key(advice);
    char *key = fp_format("%d%020" PRIu64 "%s", fp_json_flag(advice, "speculative"),
                          UINT64_MAX - fp_json_count(advice, "weight"), place);
    free(place);
    return key;
}

void fp_advise(cJSON *report)
{
    struct problem problem = {0};
    read_problem(&problem, report);
    cJSON *advice = cJSON_CreateArray();
    bool speculative = fp_json_flag(fp_json_get(report, "options"), "speculative");
    FP_EACH (line, problem.lines) {
        if (fp_json_count(line->evidence, "executions")) {
            choose(line, problem.clauses.at);
            if (line->choice < line->scope)
                fp_json_append(advice, describe_advice(line, line->choice, NULL));
            else
                fp_json_append(fp_json_get(report, "kept"), describe_kept(line));
            if (speculative)
                speculate(line, advice);
        }
        free(line->clauses.at);
    }
    fp_sort_items(advice, advice_order);
    fp_move_items(fp_json_get(report, "findings"), advice);
    cJSON_Delete(advice);
    free(problem.lines.at);
    free(problem.clauses.at);
}
