/* Each need is a clause: one of its lines must keep its scope and its order. Lines are weakened one by one, each as far
 * as the clauses allow given the choices before it, so all of the advice can be applied together, and so can any part.
 * Scopes that hold for a whole line are chosen first, then those that hold with a condition, and then orders. */
#include "lib/report/advice.h"

#include "lib/report/advice_words.h"
#include "lib/report/fold.h"
#include "lib/support/assert.h"

/* Nanoseconds for a store and a fence in a loop, on an H100 with one warp to a block: see docs/model.md. */
static const unsigned fence_cost[FP_SCOPES] = {8, 14, 360, 360, 908};

struct line;

struct clause {
    const struct fp_scope_need *need;
    size_t holders; /* its lines that still meet it */
    FP_VEC(const struct line *) lines;
};

struct line {
    const struct fp_line_evidence *evidence;
    FP_VEC(struct clause *) clauses;
    enum fp_scope floor, scope;
    enum fp_order order; /* in the sense of struct fp_need */
    fp_term_set doubts;
    /* What the doubts leave of its advice. */
    bool for_instantiations;          /* only copies in functions that never ran are idle */
    enum fp_scope race_scope;         /* what the cure of a race could need of it */
    bool in_total_order;              /* one of its kernels relies on the order of fence.sc */
    const struct fp_scope_need *need; /* what stops it from being narrower than `scope` */
};

static bool all_ran(const struct fp_strings *copies, const struct fp_strings *ran)
{
    FP_EACH (copy, *copies)
        if (!fp_strings_have(ran, *copy))
            return false;
    return true;
}

static struct line line_for(const struct fp_report *report, const struct fp_line_evidence *evidence)
{
    struct line line = {.evidence = evidence,
                        .floor = evidence->only_fences ? FP_SCOPE_NONE : FP_SCOPE_CTA,
                        .scope = evidence->use.scope,
                        .order = FP_ORDER_SC,
                        .doubts = evidence->doubts};
    FP_EACH (name, evidence->kernels) {
        const struct fp_kernel_coverage *kernel = fp_report_kernel(report, *name);
        line.doubts |= kernel ? kernel->doubts : FP_TERM(FP_DOUBT_GAP);
        line.race_scope = FP_MAX(line.race_scope, kernel ? kernel->race_scope : FP_SCOPE_SYS);
    }
    if (evidence->ran.count != evidence->copies.count) {
        line.doubts |= FP_TERM(FP_DOUBT_IDLE_COPY);
        line.for_instantiations = all_ran(&evidence->reached, &evidence->ran);
    }
    return line;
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
        lines[number] = line_for(report, evidence);
        lines[number].doubts |= common_doubts;
    }
    for (size_t i = 0; i < report->needs.count; i++) {
        clauses[i] = (struct clause){&report->needs.at[i], .holders = report->needs.at[i].lines.count};
        FP_EACH (fingerprint, clauses[i].need->lines) {
            uint32_t number = fp_intern(&numbers, *fingerprint, strlen(*fingerprint));
            FP_ASSERT(number < report->lines.count);
            FP_PUSH(lines[number].clauses) = &clauses[i];
            FP_PUSH(clauses[i].lines) = &lines[number];
        }
    }
    fp_interner_free(&numbers);
}

/* In C++ an atomic is in the total order only if it is seq_cst itself, though PTX would make do with the fence of the
 * next one. So a kernel that relies on that order anywhere keeps all its seq_cst atomics. */
static void find_total_orders(const struct fp_report *report, struct line *lines)
{
    struct fp_interner kernels = {0};
    for (const struct line *line = lines; line < lines + report->lines.count; line++) {
        bool relies = false;
        FP_EACH (clause, line->clauses)
            relies |= (*clause)->need->order == FP_ORDER_SC;
        for (size_t i = 0; relies && i < line->evidence->kernels.count; i++)
            fp_intern(&kernels, line->evidence->kernels.at[i], strlen(line->evidence->kernels.at[i]));
    }
    size_t relying = kernels.items.count;
    for (struct line *line = lines; relying && line < lines + report->lines.count; line++)
        FP_EACH (kernel, line->evidence->kernels)
            line->in_total_order |= fp_intern(&kernels, *kernel, strlen(*kernel)) < relying;
    fp_interner_free(&kernels);
}

static bool meets(const struct line *line, const struct fp_scope_need *need)
{
    return line->scope >= FP_MIN(need->scope, line->evidence->use.scope) && line->order >= need->order;
}

static bool rests_on(const struct clause *clause, const struct line *line)
{
    return clause->holders == 1 && meets(line, clause->need);
}

static void weaken(struct line *line, enum fp_scope scope, enum fp_order order)
{
    FP_EACH (clause, line->clauses)
        (*clause)->holders -= meets(line, (*clause)->need);
    line->scope = scope;
    line->order = order;
    FP_EACH (clause, line->clauses)
        (*clause)->holders += meets(line, (*clause)->need);
}

/* The least scope that the line may have. It also sets the line's `need`. */
static enum fp_scope scope_needed(struct line *line)
{
    line->need = NULL;
    FP_EACH (clause, line->clauses)
        if (rests_on(*clause, line) && (*clause)->need->scope > (line->need ? line->need->scope : FP_SCOPE_NONE))
            line->need = (*clause)->need;
    return FP_MAX(FP_MAX(line->floor, line->race_scope), line->need ? line->need->scope : FP_SCOPE_NONE);
}

/* Whether its doubts are at most of the two kinds that leave some advice. */
static bool is_advisable(const struct line *line)
{
    fp_term_set partial = FP_TERM(FP_DOUBT_ERROR) | (line->for_instantiations ? FP_TERM(FP_DOUBT_IDLE_COPY) : 0);
    return line->evidence->use.executions && !(line->doubts & ~partial);
}

/* Another line that does what this one no longer will, or NULL if nothing asked for that. */
static const struct fp_instruction *stand_in_for(const struct line *line)
{
    FP_EACH (clause, line->clauses)
        FP_EACH (other, (*clause)->lines)
            if (!meets(line, (*clause)->need) && meets(*other, (*clause)->need))
                return (*other)->evidence->use.instruction;
    return NULL;
}

/* Advice that is not the firm advice on a line's scope stands beside that, so it needs names of its own. */
static struct fp_identity identity_with(struct fp_store *store, const struct fp_identity *firm, const char *suffix)
{
    struct fp_identity identity = {fp_store_format(store, "%s%s", firm->fingerprint, suffix), .also_at = firm->also_at};
    FP_EACH (alias, firm->aliases)
        fp_strings_add(store, &identity.aliases, fp_store_format(store, "%s%s", *alias, suffix));
    return identity;
}

static unsigned saving_of(const struct fp_line_evidence *evidence, const struct fp_advice *advice)
{
    const struct fp_line_form *form = &evidence->form;
    bool has_fence = evidence->only_fences || form->has_sc_fence || form->order >= FP_ORDER_RELEASE;
    if (!advice->to_order)
        return has_fence ? fence_cost[advice->use.scope] - fence_cost[advice->to] : 0;
    return has_fence && advice->to_order < FP_ORDER_RELEASE ? fence_cost[advice->to] - fence_cost[FP_SCOPE_NONE] : 0;
}

/* `choice` has its `to`, and its `basis` or `to_order`. */
static void add_advice(struct fp_report *report, const struct line *line, struct fp_advice choice)
{
    const struct fp_line_evidence *evidence = line->evidence;
    struct fp_advice *advice = FP_STORE_NEW(&report->store, struct fp_advice);
    *advice = choice;
    advice->use = evidence->use;
    advice->need = choice.basis ? NULL : line->need;
    advice->for_instantiations = line->for_instantiations;
    advice->beside_race = line->race_scope;
    advice->saving = saving_of(evidence, advice);
    advice->weight = (double)evidence->use.executions *
                     (choice.to_order ? advice->saving : fence_cost[evidence->use.scope] - fence_cost[choice.to]);
    const char *suffix = choice.basis ? "-s" : choice.to_order ? "-o" : line->doubts ? "-c" : "";
    struct fp_finding *finding = FP_STORE_NEW(&report->store, struct fp_finding);
    *finding = (struct fp_finding){.category = FP_CATEGORY_ADVICE,
                                   .kind = choice.to_order ? FP_KIND_WEAKEN_ORDER
                                           : choice.to     ? FP_KIND_NARROW_SCOPE
                                                           : FP_KIND_REMOVE_FENCE,
                                   .severity = FP_NOTE,
                                   .identity = identity_with(&report->store, &evidence->identity, suffix),
                                   .kernels = evidence->kernels,
                                   .advice = advice};
    fp_word_advice(&report->store, finding, evidence, choice.basis ? NULL : stand_in_for(line));
    FP_PUSH(report->findings) = finding;
}

static void speculate(struct fp_report *report, const struct line *line)
{
    if (!line->evidence->speculated || line->doubts & ~(FP_TERM(FP_DOUBT_UNORDERED) | FP_TERM(FP_DOUBT_NO_LINES)))
        return;
    bool unordered = line->doubts & FP_TERM(FP_DOUBT_UNORDERED);
    enum fp_scope by_run = FP_MAX(line->evidence->this_run, line->floor);
    enum fp_scope by_reader = FP_MAX(line->evidence->plain_reader, line->floor);
    if (!unordered && by_reader < FP_MIN(by_run, line->scope))
        add_advice(report, line, (struct fp_advice){.to = by_reader, .basis = FP_BASIS_PLAIN_READER});
    else if (by_run < line->scope)
        add_advice(report, line,
                   (struct fp_advice){.to = by_run, .basis = unordered ? FP_BASIS_ORDER_FREE : FP_BASIS_THIS_RUN});
}

static void narrow(struct line *line)
{
    enum fp_scope needed = scope_needed(line);
    if (needed < line->scope)
        weaken(line, needed, line->order);
}

static void choose_firm_scope(struct fp_report *report, struct line *line)
{
    const struct fp_line_evidence *evidence = line->evidence;
    if (line->doubts)
        scope_needed(line);
    else
        narrow(line);
    if (line->scope == evidence->use.scope)
        FP_PUSH(report->kept) =
            (struct fp_kept){evidence->identity, evidence->use, evidence->kernels, line->doubts, line->need};
}

/* The order that the line's source would name, if it kept just so much. NONE if it must stay as it is. */
static enum fp_order source_order(const struct fp_line_form *form, enum fp_order kept)
{
    if (form->kind == FP_LINE_FENCE)
        return kept < FP_ORDER_SC ? FP_ORDER_ACQ_REL : FP_ORDER_NONE;
    /* A compare-and-swap that failed in every run traced may succeed in the next. */
    bool releases = kept == FP_ORDER_RELEASE || form->kind == FP_LINE_COMPARE_AND_SWAP;
    bool acquires = (form->order == FP_ORDER_ACQUIRE || form->order == FP_ORDER_ACQ_REL) && kept >= FP_ORDER_ACQUIRE;
    if (kept > FP_ORDER_RELEASE || (releases && form->kind == FP_LINE_LOAD) ||
        (releases && !form->has_sc_fence && form->order < FP_ORDER_RELEASE))
        return FP_ORDER_NONE;
    if (releases)
        return acquires ? FP_ORDER_ACQ_REL : FP_ORDER_RELEASE;
    return acquires ? FP_ORDER_ACQUIRE : FP_ORDER_RELAXED;
}

static void choose_order(struct line *line)
{
    const struct fp_line_form *form = &line->evidence->form;
    if (!form->kind || !line->scope || line->race_scope ||
        (form->kind != FP_LINE_FENCE && form->has_sc_fence && line->in_total_order))
        return;
    enum fp_order kept = form->kind == FP_LINE_FENCE ? FP_ORDER_ACQ_REL : FP_ORDER_NONE;
    FP_EACH (clause, line->clauses)
        if (rests_on(*clause, line))
            kept = FP_MAX(kept, (*clause)->need->order);
    enum fp_order order = source_order(form, kept);
    if (order && order != fp_form_order(form))
        weaken(line, line->scope, kept);
}

static void report_choices(struct fp_report *report, const struct line *line)
{
    const struct fp_line_form *form = &line->evidence->form;
    if (line->scope < line->evidence->use.scope)
        add_advice(report, line, (struct fp_advice){.to = line->scope});
    if (line->order < FP_ORDER_SC)
        add_advice(report, line,
                   (struct fp_advice){.to = line->scope,
                                      .from_order = fp_form_order(form),
                                      .to_order = source_order(form, line->order)});
    if (report->speculative)
        speculate(report, line);
}

static int order_advice(const void *left, const void *right)
{
    const struct fp_advice *a = (*(struct fp_finding *const *)left)->advice;
    const struct fp_advice *b = (*(struct fp_finding *const *)right)->advice;
    FP_ORDER_BY(FP_COMPARE(fp_is_further_advice(a), fp_is_further_advice(b)));
    FP_ORDER_BY(FP_COMPARE(!!a->basis, !!b->basis));
    FP_ORDER_BY(FP_COMPARE(a->for_instantiations, b->for_instantiations));
    FP_ORDER_BY(FP_COMPARE(b->weight, a->weight));
    return fp_compare_places(a->use.instruction, b->use.instruction);
}

void fp_advise(struct fp_report *report)
{
    struct line *lines = fp_alloc(report->lines.count, sizeof *lines), *end = lines + report->lines.count;
    struct clause *clauses = fp_alloc(report->needs.count, sizeof *clauses);
    pose_problem(report, lines, clauses);
    find_total_orders(report, lines);
    for (struct line *line = lines; line < end; line++)
        if (line->evidence->use.executions)
            choose_firm_scope(report, line);
    for (struct line *line = lines; line < end; line++)
        if (line->doubts && is_advisable(line))
            narrow(line);
    for (struct line *line = lines; line < end; line++)
        if (is_advisable(line))
            choose_order(line);
    size_t first = report->findings.count;
    for (struct line *line = lines; line < end; line++)
        if (line->evidence->use.executions)
            report_choices(report, line);
    if (report->findings.count > first)
        fp_sort_stably(report->findings.at + first, report->findings.count - first, sizeof(struct fp_finding *),
                       order_advice);
    for (struct line *line = lines; line < end; line++)
        free(line->clauses.at);
    for (size_t i = 0; i < report->needs.count; i++)
        free(clauses[i].lines.at);
    free(clauses);
    free(lines);
}
