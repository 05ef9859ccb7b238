/* Each need is a clause: one of its lines must keep its scope. Lines are narrowed one by one, each as far as the
 * clauses allow given the choices before it, so all of the advice can be applied together, and so can any part. */
#include "lib/report/advice.h"

#include "lib/report/fold.h"
#include "lib/support/assert.h"

/* Nanoseconds for a store and a fence in a loop, on an H100 with one warp to a block: see docs/model.md. */
static const unsigned fence_cost[FP_SCOPES] = {8, 14, 360, 360, 908};

struct clause {
    const struct fp_scope_need *need;
    size_t holders; /* its lines that still have its scope */
};

struct line {
    const struct fp_line_evidence *evidence;
    FP_VEC(struct clause *) clauses;
    enum fp_scope floor, choice;
    fp_term_set doubts;
    const struct fp_scope_need *need; /* what stops it from being narrower than `choice` */
};

static fp_term_set line_doubts(const struct fp_report *report, const struct fp_line_evidence *evidence)
{
    fp_term_set doubts = evidence->doubts;
    FP_EACH (name, evidence->kernels) {
        const struct fp_kernel_coverage *kernel = fp_report_kernel(report, *name);
        doubts |= kernel ? kernel->doubts : FP_TERM(FP_DOUBT_GAP);
    }
    if (evidence->ran.count != evidence->copies.count)
        doubts |= FP_TERM(FP_DOUBT_IDLE_COPY);
    return doubts;
}

/* Sets up one line for each of the report's, and one clause for each of its needs. */
static void pose_problem(const struct fp_report *report, struct line *lines, struct clause *clauses)
{
    struct fp_interner numbers = {0};
    fp_term_set common_doubts = fp_report_is_sharded(report) ? FP_TERM(FP_DOUBT_MISSING_SHARDS) : 0;
    FP_EACH (evidence, report->lines) {
        const char *fingerprint = evidence->identity.fingerprint;
        uint32_t number = fp_intern(&numbers, fingerprint, strlen(fingerprint));
        FP_ASSERT(number == evidence - report->lines.at);
        lines[number] = (struct line){.evidence = evidence,
                                      .choice = evidence->use.scope,
                                      .floor = evidence->only_fences ? FP_SCOPE_NONE : FP_SCOPE_CTA,
                                      .doubts = common_doubts | line_doubts(report, evidence)};
    }
    for (size_t i = 0; i < report->needs.count; i++) {
        clauses[i] = (struct clause){&report->needs.at[i], report->needs.at[i].lines.count};
        FP_EACH (fingerprint, clauses[i].need->lines) {
            uint32_t number = fp_intern(&numbers, *fingerprint, strlen(*fingerprint));
            FP_ASSERT(number < report->lines.count);
            FP_PUSH(lines[number].clauses) = &clauses[i];
        }
    }
    fp_interner_free(&numbers);
}

static void choose(struct line *line)
{
    enum fp_scope needed = FP_SCOPE_NONE;
    FP_EACH (clause, line->clauses) {
        if ((*clause)->holders == 1 && (*clause)->need->scope > needed) {
            line->need = (*clause)->need;
            needed = line->need->scope;
        }
    }
    needed = FP_MAX(needed, line->floor);
    if (line->doubts || needed >= line->choice)
        return;
    line->choice = needed;
    FP_EACH (clause, line->clauses)
        (*clause)->holders -= (*clause)->need->scope > needed;
}

static void word_advice(struct fp_store *store, struct fp_finding *finding, bool fence)
{
    enum fp_scope to = finding->advice->to;
    const char *from = fp_scope_names[finding->advice->use.scope];
    char *place = fp_short_place_name(finding->advice->use.instruction);
    if (to == FP_SCOPE_NONE) {
        finding->message = fp_store_format(store, "this %s-scope fence is not needed", from);
        finding->fix = fp_store_format(store, "Remove the fence at %s.", place);
    } else {
        finding->message = fp_store_format(store, "this %s has %s scope, and %s is enough", fence ? "fence" : "atomic",
                                           from, fp_scope_names[to]);
        const char *form = to == FP_SCOPE_CTA   ? ": the _block form, or cuda::thread_scope_block"
                           : to == FP_SCOPE_GPU ? ": the form without _system, or cuda::thread_scope_device"
                                                : "";
        finding->fix =
            fence ? fp_store_format(store, "Narrow the fence at %s to %s scope: %s.", place, fp_scope_names[to],
                                    fp_fence_call(to))
                  : fp_store_format(store, "Narrow the atomic at %s to %s scope%s.", place, fp_scope_names[to], form);
    }
    free(place);
}

/* Speculative advice stands beside the firm advice for its line, so it needs names of its own. */
static struct fp_identity speculative_identity(struct fp_store *store, const struct fp_identity *firm)
{
    struct fp_identity identity = {fp_store_format(store, "%s-s", firm->fingerprint), .also_at = firm->also_at};
    FP_EACH (alias, firm->aliases)
        fp_strings_add(store, &identity.aliases, fp_store_format(store, "%s-s", *alias));
    return identity;
}

static void add_advice(struct fp_report *report, const struct line *line, enum fp_scope to, enum fp_basis basis)
{
    const struct fp_line_evidence *evidence = line->evidence;
    FP_ASSERT(to < evidence->use.scope);
    struct fp_advice *advice = FP_STORE_NEW(&report->store, struct fp_advice);
    *advice = (struct fp_advice){.use = evidence->use,
                                 .to = to,
                                 .basis = basis,
                                 .weight = (double)evidence->use.executions *
                                           (fence_cost[evidence->use.scope] - fence_cost[to]),
                                 .need = basis ? NULL : line->need};
    struct fp_finding *finding = FP_STORE_NEW(&report->store, struct fp_finding);
    *finding = (struct fp_finding){.category = FP_CATEGORY_ADVICE,
                                   .kind = to ? FP_KIND_NARROW_SCOPE : FP_KIND_REMOVE_FENCE,
                                   .severity = FP_NOTE,
                                   .identity = basis ? speculative_identity(&report->store, &evidence->identity)
                                                     : evidence->identity,
                                   .kernels = evidence->kernels,
                                   .advice = advice};
    word_advice(&report->store, finding, evidence->only_fences);
    FP_PUSH(report->findings) = finding;
}

static void speculate(struct fp_report *report, const struct line *line)
{
    if (!line->evidence->speculated || line->doubts & ~(FP_TERM(FP_DOUBT_UNORDERED) | FP_TERM(FP_DOUBT_NO_LINES)))
        return;
    bool unordered = line->doubts & FP_TERM(FP_DOUBT_UNORDERED);
    enum fp_scope by_run = FP_MAX(line->evidence->this_run, line->floor);
    enum fp_scope by_reader = FP_MAX(line->evidence->plain_reader, line->floor);
    if (!unordered && by_reader < FP_MIN(by_run, line->choice))
        add_advice(report, line, by_reader, FP_BASIS_PLAIN_READER);
    else if (by_run < line->choice)
        add_advice(report, line, by_run, unordered ? FP_BASIS_ORDER_FREE : FP_BASIS_THIS_RUN);
}

static void advise_on(struct fp_report *report, struct line *line)
{
    const struct fp_line_evidence *evidence = line->evidence;
    choose(line);
    if (line->choice < evidence->use.scope)
        add_advice(report, line, line->choice, FP_BASIS_NONE);
    else
        FP_PUSH(report->kept) =
            (struct fp_kept){evidence->identity, evidence->use, evidence->kernels, line->doubts, line->need};
    if (report->speculative)
        speculate(report, line);
}

static int order_advice(const void *left, const void *right)
{
    const struct fp_advice *a = (*(struct fp_finding *const *)left)->advice;
    const struct fp_advice *b = (*(struct fp_finding *const *)right)->advice;
    FP_ORDER_BY(FP_COMPARE(!!a->basis, !!b->basis));
    FP_ORDER_BY(FP_COMPARE(b->weight, a->weight));
    return fp_compare_places(a->use.instruction, b->use.instruction);
}

void fp_advise(struct fp_report *report)
{
    struct line *lines = fp_alloc(report->lines.count, sizeof *lines);
    struct clause *clauses = fp_alloc(report->needs.count, sizeof *clauses);
    pose_problem(report, lines, clauses);
    size_t first = report->findings.count;
    for (struct line *line = lines; line < lines + report->lines.count; line++) {
        if (line->evidence->use.executions)
            advise_on(report, line);
        free(line->clauses.at);
    }
    if (report->findings.count > first)
        fp_sort_stably(report->findings.at + first, report->findings.count - first, sizeof(struct fp_finding *),
                       order_advice);
    free(clauses);
    free(lines);
}
