#include "tests/model/order.h"

struct replay {
    struct orders *orders;
    const struct step *steps;
    unsigned what_if;
    size_t words;
    uint64_t *before; /* for each step, what precedes it */
    uint64_t *after;  /* for each step, what precedes whatever follows it */
};

static void include(const struct replay *replay, uint64_t *clocks, int step, int other)
{
    clocks[step * replay->words + other / 64] |= 1ULL << other % 64;
}

static void follow(const struct replay *replay, uint64_t *clocks, int step, int other)
{
    for (size_t i = 0; i < replay->words; i++)
        clocks[step * replay->words + i] |= replay->after[other * replay->words + i];
}

bool conflict(const struct step *a, const struct step *b)
{
    if (!is_access(a) || !is_access(b) || !overlap(a, b))
        return false;
    if (!a->site || !b->site)
        return a->writes || b->writes;
    return (a->writes || b->writes) &&
           (!same_thread(a, b) || a->async || b->async || b->site->modifiers & FP_MOD_TENSORMAP);
}

bool morally_strong(const struct step *a, const struct step *b)
{
    return a->strong && b->strong && same_place(a, b) && a->size == b->size &&
           FP_MIN(a->site->scope, b->site->scope) >= distance(a, b);
}

/* Whether the scopes of both steps reach that far. A removed fence has none. */
static bool reach(const struct replay *replay, int a, int b, enum fp_scope scope)
{
    for (unsigned i = 0; i < 2; i++) {
        const struct step *step = &replay->steps[i ? a : b];
        bool of_cluster = is_op(step, FP_OP_CLUSTER_ARRIVE) || is_op(step, FP_OP_CLUSTER_WAIT);
        if (!of_cluster && !(replay->what_if & ALL_SCOPES_WIDE) && step->site->scope < scope)
            return false;
    }
    return true;
}

/* The scope that it takes to carry rule 5 from one step to another; above any if barriers do not lead there. */
static enum fp_scope barrier_span(const struct replay *replay, int a, int b)
{
    unsigned barriers = ONLY_BARRIERS | (replay->what_if & COLLECTIVES_SYNC);
    if (a == b || precedes(replay->orders, barriers | NO_CLUSTER_BARRIERS, a, b))
        return FP_SCOPE_CTA;
    return precedes(replay->orders, barriers, a, b) ? FP_SCOPE_CLUSTER : FP_SCOPES;
}

static bool is_sc_fence(const struct step *step)
{
    return is_op(step, FP_OP_FENCE) && step->site->order == FP_ORDER_SC;
}

/* `read` observed `write`; `giver` is that write, or a fence or a write of the same flag before it; `taker` is that
 * read, or a fence or a read of the same flag after it. */
static bool synchronizes(const struct replay *replay, int giver, int write, int read, int taker)
{
    const struct step *steps = replay->steps;
    bool waived = taker == read && replay->what_if & READS_ACQUIRE;
    bool gives = releases(&steps[giver]) || (giver == write && replay->what_if & WRITES_RELEASE);
    enum fp_scope least = FP_SCOPES;
    if (gives && same_thread(&steps[giver], &steps[write]) && (waived || acquires(&steps[taker])) &&
        same_thread(&steps[read], &steps[taker])) {
        least = FP_SCOPE_CTA; /* rules 3 and 6 */
    } else if (steps[write].strong && is_sc_fence(&steps[giver]) && (waived || is_sc_fence(&steps[taker]))) {
        enum fp_scope before = barrier_span(replay, giver, write), after = barrier_span(replay, read, taker);
        least = FP_MAX(before, after); /* rule 5 */
    }
    return least < FP_SCOPES && reach(replay, write, read, FP_MAX(least, distance(&steps[write], &steps[read]))) &&
           reach(replay, giver, taker, FP_MAX(least, distance(&steps[giver], &steps[taker])));
}

static bool is_same_flag(const struct step *a, const struct step *b)
{
    return a->strong && b->strong && same_place(a, b) && same_thread(a, b);
}

static void synchronize(const struct replay *replay, int write, int read, int taker)
{
    if (distance(&replay->steps[read], &replay->steps[taker]) > FP_SCOPE_CLUSTER)
        return;
    for (int giver = 0; giver <= write; giver++)
        if ((giver == write || is_op(&replay->steps[giver], FP_OP_FENCE) ||
             (replay->steps[giver].writes && is_same_flag(&replay->steps[giver], &replay->steps[write]))) &&
            synchronizes(replay, giver, write, read, taker))
            follow(replay, replay->after, taker, giver);
}

static bool hands_over_lock(const struct replay *replay, const struct link *link)
{
    return replay->what_if & NO_LOCK_HANDOVERS && is_lock(replay->orders, &replay->steps[link->to]);
}

static void take_link(const struct replay *replay, const struct link *link)
{
    const struct step *from = &replay->steps[link->from], *to = &replay->steps[link->to];
    if (replay->what_if & NO_CLUSTER_BARRIERS && is_op(to, FP_OP_CLUSTER_WAIT) && is_op(from, FP_OP_CLUSTER_ARRIVE) &&
        link->from != to->previous)
        return;
    bool barrier = link->kind == PROGRAM_OR_BARRIER || (link->kind == COLLECTIVE && replay->what_if & COLLECTIVES_SYNC);
    if (barrier || (link->kind == STREAM && !(replay->what_if & ONLY_BARRIERS))) {
        follow(replay, replay->before, link->to, link->from);
        follow(replay, replay->after, link->to, link->from);
    }
    if (replay->what_if & ONLY_BARRIERS || hands_over_lock(replay, link))
        return;
    /* A write to global memory that a read merely came after does not show that its block had to be running. */
    bool is_chance = replay->what_if & NO_OBSERVATION ||
                     ((replay->what_if & EXECUTION) == EXECUTION && from->line->space == FP_SPACE_GLOBAL);
    bool observed =
        link->kind == WRITTEN_BEFORE && !is_chance && reach(replay, link->from, link->to, distance(from, to));
    if (observed || link->kind == COMPLETED || link->kind == COMPLETED_ON_MBARRIER ||
        link->kind == COMPLETED_WITH_RELEASE)
        include(replay, replay->after, link->to, link->from);
    if (link->kind == COMPLETED_WITH_RELEASE ||
        (link->kind == COMPLETED_ON_MBARRIER && replay->what_if & COPIES_RELEASE))
        follow(replay, replay->after, link->to, link->from);
    if (link->kind == OBSERVED)
        synchronize(replay, link->from, link->to, link->to);
}

/* Whether the read got its bytes from that write whatever the order of unordered accesses, and no barrier says so. */
static bool reveals_order(const struct replay *replay, int read, int write)
{
    if (precedes(replay->orders, ONLY_BARRIERS, write, read) || !precedes(replay->orders, READS_ACQUIRE, write, read))
        return false;
    for (int other = 0; other < (int)replay->orders->run.steps.count; other++)
        if (other != write && replay->steps[other].writes && overlap(&replay->steps[other], &replay->steps[read]) &&
            !precedes(replay->orders, READS_ACQUIRE, other, write) &&
            !precedes(replay->orders, READS_ACQUIRE, read, other))
            return false;
    return true;
}

static bool is_shared_with_others(const struct replay *replay, const struct step *access)
{
    FP_EACH (other, replay->orders->run.steps)
        if (other != access && other->site && conflict(access, other))
            return true;
    return false;
}

static void follow_section(const struct replay *replay, const struct section *section, int write, int read)
{
    const struct step *steps = replay->steps;
    for (int i = section->take; i < read; i++) {
        bool inside = same_thread(&steps[i], &steps[write]) && guard(replay->orders, section, i) != OUTSIDE;
        bool by_holder = same_thread(&steps[i], &steps[section->take]) && i <= section->give;
        if (replay->what_if & MOST_FROM_SECTIONS
                ? inside || by_holder
                : inside && is_access(&steps[i]) && is_shared_with_others(replay, &steps[i]))
            follow(replay, replay->after, read, i);
    }
}

/* Reading what was written under the same lock shows that the writer's section came first. */
static void follow_sections_read(const struct replay *replay, int read)
{
    const struct step *steps = replay->steps;
    for (int write = 0; write < read; write++) {
        if (!steps[write].writes || !overlap(&steps[write], &steps[read]) ||
            !(replay->what_if & MOST_FROM_SECTIONS || reveals_order(replay, read, write)))
            continue;
        FP_EACH (written, replay->orders->sections)
            FP_EACH (reading, replay->orders->sections)
                if (same_place(&steps[written->take], &steps[reading->take]) &&
                    guard(replay->orders, written, write) != OUTSIDE && guard(replay->orders, reading, read) != OUTSIDE)
                    follow_section(replay, written, write, read);
    }
}

static uint64_t *replay_run(struct orders *orders, unsigned what_if)
{
    size_t count = orders->run.steps.count;
    struct replay replay = {orders, orders->run.steps.at, what_if, (count + 63) / 64, NULL, NULL};
    FP_NEW(replay.before, count * replay.words);
    FP_NEW(replay.after, count * replay.words);
    const struct link *link = orders->run.links.at, *end = link + orders->run.links.count;
    FP_VEC(const struct link *) observations = {0};
    for (int i = 0; i < (int)count; i++) {
        const struct step *step = &replay.steps[i];
        if (!step->async || what_if & DONE_AT_ISSUE)
            include(&replay, replay.after, i, i);
        for (; link < end && link->to == i; link++) {
            take_link(&replay, link);
            if (link->kind == OBSERVED && !(what_if & ONLY_BARRIERS) && !hands_over_lock(&replay, link))
                FP_PUSH(observations) = link;
        }
        FP_EACH (seen, observations)
            if (is_op(step, FP_OP_FENCE) || (step->returns && is_same_flag(&replay.steps[(*seen)->to], step)))
                synchronize(&replay, (*seen)->from, (*seen)->to, i);
        if (is_op(step, FP_OP_LOAD) && what_if & NO_LOCK_HANDOVERS)
            follow_sections_read(&replay, i);
    }
    free(observations.at);
    free(replay.after);
    return replay.before;
}

bool precedes(struct orders *orders, unsigned what_if, int a, int b)
{
    if (!orders->clocks[what_if])
        orders->clocks[what_if] = replay_run(orders, what_if);
    return orders->clocks[what_if][b * ((orders->run.steps.count + 63) / 64) + a / 64] >> a % 64 & 1;
}

struct orders orders_of(const struct execution *execution, unsigned sharing)
{
    struct orders orders = {.run = steps_of(execution, sharing)};
    find_sections(&orders);
    return orders;
}

void orders_free(struct orders *orders)
{
    steps_free(&orders->run);
    free(orders->sections.at);
    fp_map_free(&orders->spun_on);
    for (unsigned what_if = 0; what_if < WHAT_IFS; what_if++)
        free(orders->clocks[what_if]);
}
