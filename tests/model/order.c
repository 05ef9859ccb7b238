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

static bool by_barriers(const struct replay *replay, int a, int b)
{
    return precedes(replay->orders, ONLY_BARRIERS | (replay->what_if & COLLECTIVES_SYNC), a, b);
}

static bool is_sc_fence(const struct step *step)
{
    return is_op(step, FP_OP_FENCE) && step->site->order == FP_ORDER_SC;
}

/* Rules 3, 5 and 6: `read` observed `write`, and `taker` is that read or a later fence. */
static void synchronize(const struct replay *replay, int write, int read, int taker)
{
    const struct step *steps = replay->steps;
    bool waived = taker == read && replay->what_if & READS_ACQUIRE;
    bool pairs = same_thread(&steps[read], &steps[taker]) && (waived || acquires(&steps[taker]));
    bool forced = steps[write].strong && (waived || (is_sc_fence(&steps[taker]) && by_barriers(replay, read, taker)));
    if ((!pairs && !forced) || !reach(replay, write, read, distance(&steps[write], &steps[read])))
        return;
    for (int giver = 0; giver <= write; giver++) {
        const struct step *step = &steps[giver];
        if (giver != write && !is_op(step, FP_OP_FENCE))
            continue;
        bool gives = releases(step) || (giver == write && replay->what_if & WRITES_RELEASE);
        if ((pairs && gives && same_thread(step, &steps[write])) ||
            (forced && is_sc_fence(step) && by_barriers(replay, giver, write)))
            if (reach(replay, giver, taker, distance(step, &steps[taker])))
                follow(replay, replay->after, taker, giver);
    }
}

static bool hands_over_lock(const struct replay *replay, const struct link *link)
{
    return replay->what_if & NO_LOCK_HANDOVERS && is_lock(replay->orders, &replay->steps[link->to]);
}

static void take_link(const struct replay *replay, const struct link *link)
{
    const struct step *from = &replay->steps[link->from], *to = &replay->steps[link->to];
    bool barrier = link->kind == PROGRAM_OR_BARRIER || (link->kind == COLLECTIVE && replay->what_if & COLLECTIVES_SYNC);
    if (barrier || (link->kind == STREAM && !(replay->what_if & ONLY_BARRIERS))) {
        follow(replay, replay->before, link->to, link->from);
        follow(replay, replay->after, link->to, link->from);
    }
    if (replay->what_if & ONLY_BARRIERS || hands_over_lock(replay, link))
        return;
    bool observed = link->kind == WRITTEN_BEFORE && reach(replay, link->from, link->to, distance(from, to));
    if (observed || link->kind == COMPLETED)
        include(replay, replay->after, link->to, link->from);
    if (link->kind == OBSERVED)
        synchronize(replay, link->from, link->to, link->to);
}

/* Whether the read got its bytes from that write, whatever the order of unordered accesses. */
static bool must_read_from(const struct replay *replay, int read, int write)
{
    for (int other = 0; other < (int)replay->orders->run.steps.count; other++)
        if (other != write && replay->steps[other].writes && overlap(&replay->steps[other], &replay->steps[read]) &&
            !precedes(replay->orders, READS_ACQUIRE, other, write) &&
            !precedes(replay->orders, READS_ACQUIRE, read, other))
            return false;
    return true;
}

static void follow_section(const struct replay *replay, const struct section *section, int write, int read)
{
    const struct step *steps = replay->steps;
    for (int i = section->take; i < read; i++)
        if (same_thread(&steps[i], &steps[write]) && is_access(&steps[i]) &&
            guard(replay->orders, section, i) != OUTSIDE)
            follow(replay, replay->after, read, i);
}

/* Reading what was written under the same lock shows that the writer's section came first. */
static void follow_sections_read(const struct replay *replay, int read)
{
    const struct step *steps = replay->steps;
    for (int write = 0; write < read; write++) {
        if (!steps[write].writes || !overlap(&steps[write], &steps[read]) ||
            !(replay->what_if & READS_SEE_ANY_WRITE || must_read_from(replay, read, write)))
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
        if (!step->async)
            include(&replay, replay.after, i, i);
        for (; link < end && link->to == i; link++) {
            take_link(&replay, link);
            if (link->kind == OBSERVED && !(what_if & ONLY_BARRIERS) && !hands_over_lock(&replay, link))
                FP_PUSH(observations) = link;
        }
        if (is_op(step, FP_OP_FENCE))
            FP_EACH (seen, observations)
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
    for (unsigned what_if = 0; what_if < WHAT_IFS; what_if++)
        free(orders->clocks[what_if]);
}
