#include "tests/model/blame.h"

/* The orders of an execution in which the blamed lines, but for number `spared`, have the scopes that they need. */
struct remedy {
    struct execution execution;
    struct orders orders;
};

static void apply(struct remedy *remedy, const struct fp_race *race, const struct execution *execution,
                  unsigned sharing, uint32_t spared)
{
    remedy->execution = *execution;
    FP_NEW(remedy->execution.sites.at, execution->sites.count);
    memcpy(remedy->execution.sites.at, execution->sites.at, execution->sites.count * sizeof *execution->sites.at);
    for (uint32_t i = 0; i < race->blamed_count; i++)
        FP_EACH (site, remedy->execution.sites)
            if (i != spared && site->scope && site->stack == execution->sites.at[race->blamed[i].site].stack)
                site->scope = FP_MAX(site->scope, race->blamed[i].needs);
    remedy->orders = orders_of(&remedy->execution, sharing);
}

static bool cures(struct remedy *remedy, enum fp_kind kind, unsigned what_if, int a, int b)
{
    const struct step *steps = remedy->orders.run.steps.at;
    if (kind == FP_KIND_ATOMIC_SCOPE)
        return FP_MIN(steps[a].site->scope, steps[b].site->scope) >= distance(&steps[a], &steps[b]);
    return precedes(&remedy->orders, what_if, a, b);
}

/* remedies[blamed_count] spares none. */
static bool is_least_cure(struct remedy *remedies, const struct fp_race *race, unsigned what_if, int a, int b)
{
    bool least = cures(&remedies[race->blamed_count], race->kind, what_if, a, b);
    for (uint32_t i = 0; least && i < race->blamed_count; i++)
        least = !cures(&remedies[i], race->kind, what_if, a, b);
    return least;
}

static bool is_between(const struct fp_race *race, const struct step *a, const struct step *b)
{
    uint32_t first = race->accesses[0].site, second = race->accesses[1].site;
    return a->site && b->site && conflict(a, b) &&
           ((a->line->site == first && b->line->site == second) || (a->line->site == second && b->line->site == first));
}

static bool cures_some_conflict(const struct fp_race *race, const struct execution *execution, struct orders *orders)
{
    struct remedy remedies[FP_MAX_BLAMED + 1];
    for (uint32_t i = 0; i <= race->blamed_count; i++)
        apply(&remedies[i], race, execution, orders->run.sharing, i);
    const struct step *steps = orders->run.steps.at;
    bool right = race->blamed_count == FP_MAX_BLAMED;
    for (int b = 0; !right && b < (int)orders->run.steps.count; b++)
        for (int a = 0; !right && a < b; a++)
            right = is_between(race, &steps[a], &steps[b]) &&
                    (race->kind == FP_KIND_ATOMIC_SCOPE || !precedes(orders, 0, a, b)) &&
                    (is_least_cure(remedies, race, 0, a, b) || is_least_cure(remedies, race, READS_ACQUIRE, a, b));
    for (uint32_t i = 0; i <= race->blamed_count; i++) {
        orders_free(&remedies[i].orders);
        free(remedies[i].execution.sites.at);
    }
    return right;
}

bool blame_is_right(const struct fp_race *race, const struct execution *execution, struct orders *orders)
{
    if (race->kind != FP_KIND_FENCE_SCOPE && race->kind != FP_KIND_ATOMIC_SCOPE)
        return !race->blamed_count;
    bool right = cures_some_conflict(race, execution, orders);
    /* The race may have been found among fewer launches, without what the others did to its flags. */
    for (unsigned sharing = 0; !right && sharing + 1 < 1U << execution->launches.count; sharing++) {
        struct orders fewer = orders_of(execution, sharing);
        right = cures_some_conflict(race, execution, &fewer);
        orders_free(&fewer);
    }
    return right;
}
