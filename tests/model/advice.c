#include "tests/model/advice.h"

bool has_advice(const struct fp_report *report)
{
    FP_EACH (finding, report->findings)
        if ((*finding)->advice)
            return true;
    return false;
}

/* An atomic that is no longer seq_cst loses its fence. */
static void weaken_order(struct fp_site *site, const struct fp_advice *advice, bool of_fence)
{
    if (site->op == FP_OP_FENCE && !of_fence)
        *site = (struct fp_site){site->id, FP_OP_UNSUPPORTED, .stack = site->stack, .depth = site->depth};
    else
        site->order = advice->to_order;
}

static bool has_access(const struct execution *execution, uint32_t line)
{
    FP_EACH (site, execution->sites)
        if (site->stack->line == line && fp_op_traits[site->op] & FP_ACCESS)
            return true;
    return false;
}

/* A removed fence stays as an instruction that does nothing, so that steps keep their numbers. */
static void follow_advice(struct execution *execution, const struct fp_advice *advice)
{
    enum fp_scope to = advice->to;
    FP_EACH (site, execution->sites) {
        if (site->stack->line != advice->use.instruction->line)
            continue;
        if (advice->to_order)
            weaken_order(site, advice, !has_access(execution, site->stack->line));
        site->scope = FP_MIN(site->scope, to);
        site->op = to == FP_SCOPE_NONE ? FP_OP_UNSUPPORTED : site->op;
    }
}

static const char *loss(struct orders *before, struct orders *after, int a, int b)
{
    const struct step *steps = before->run.steps.at;
    bool by_streams = steps[a].thread.launch != steps[b].thread.launch && precedes(after, 0, a, b);
    if (morally_strong(&steps[a], &steps[b]) && !by_streams &&
        !morally_strong(&after->run.steps.at[a], &after->run.steps.at[b]))
        return "are no longer morally strong";
    if (precedes(before, 0, a, b) && !precedes(after, 0, a, b))
        return "lose their order";
    if (precedes(before, READS_ACQUIRE, a, b) && !precedes(after, READS_ACQUIRE, a, b))
        return "lose the order that they had with the reader's fence waived";
    return NULL;
}

static bool complain(FILE *out, uint32_t site, uint32_t other, const char *what)
{
    if (out)
        fprintf(out, "  sites %d and %d: with the advice applied, they %s\n", (int)site, (int)other, what);
    return false;
}

static bool loses_nothing(struct orders *before, struct orders *after, FILE *complaints)
{
    const struct step *steps = before->run.steps.at;
    for (int b = 0; b < (int)before->run.steps.count; b++) {
        for (int a = 0; a < b && is_access(&steps[b]); a++) {
            const char *lost = conflict(&steps[a], &steps[b]) ? loss(before, after, a, b) : NULL;
            if (lost && !is_repeated(before, a, b))
                return complain(complaints, steps[a].line->site, steps[b].line->site, lost);
        }
    }
    return true;
}

static bool adds_no_finding(const struct verdicts *before, const struct execution *advised, struct orders *after,
                            FILE *complaints)
{
    struct verdicts verdicts = reference_verdicts(advised, after);
    bool none = true;
    FP_EACH (verdict, verdicts.pairs)
        if (verdict->grade / FP_KINDS < verdict_on(before, verdict->sites).grade / FP_KINDS)
            none = complain(complaints, verdict->sites[0], verdict->sites[1], "have a new finding");
    free(verdicts.pairs.at);
    return none;
}

bool advice_is_safe(const struct fp_report *report, const struct execution *execution, struct orders *orders,
                    const struct verdicts *verdicts, FILE *complaints)
{
    struct execution advised = *execution;
    FP_NEW(advised.sites.at, advised.sites.count);
    memcpy(advised.sites.at, execution->sites.at, advised.sites.count * sizeof *advised.sites.at);
    FP_EACH (finding, report->findings)
        if ((*finding)->advice)
            follow_advice(&advised, (*finding)->advice);
    struct orders after = orders_of(&advised, ALL_LAUNCHES);
    bool safe = loses_nothing(orders, &after, complaints) && adds_no_finding(verdicts, &advised, &after, complaints);
    orders_free(&after);
    free(advised.sites.at);
    return safe;
}
