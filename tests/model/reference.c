#include "tests/model/reference.h"

#include "tests/model/seqlocks.h"

/* Two accesses in conflict; `a` stands first in the trace. */
struct pair {
    struct orders *orders;
    const struct step *steps, *a, *b;
    unsigned doubt; /* 0 or MOST_FROM_SECTIONS */
};

static struct verdict *find_verdict(const struct verdicts *verdicts, const uint32_t sites[2])
{
    FP_EACH (verdict, verdicts->pairs)
        if (verdict->sites[0] == sites[0] && verdict->sites[1] == sites[1])
            return verdict;
    return NULL;
}

struct verdict verdict_on(const struct verdicts *verdicts, const uint32_t sites[2])
{
    const struct verdict *known = find_verdict(verdicts, sites);
    return known ? *known : (struct verdict){{sites[0], sites[1]}, NO_RACE, 1ULL << NO_RACE, NO_RACE};
}

void add_verdict(struct verdicts *verdicts, uint32_t site, uint32_t other, unsigned grade, uint64_t possible)
{
    if (possible == 1ULL << NO_RACE)
        return;
    uint32_t sites[2] = {FP_MIN(site, other), FP_MAX(site, other)};
    struct verdict verdict = verdict_on(verdicts, sites), *known = find_verdict(verdicts, sites);
    verdict.grade = FP_MIN(verdict.grade, grade);
    verdict.possible |= possible;
    verdict.certain = FP_MIN(verdict.certain, 63U - (unsigned)__builtin_clzll(possible));
    *(known ? known : &FP_PUSH(verdicts->pairs)) = verdict;
}

static int number(const struct pair *pair, const struct step *step)
{
    return (int)(step - pair->steps);
}

static bool ordered(const struct pair *pair, unsigned what_if)
{
    return precedes(pair->orders, what_if, number(pair, pair->a), number(pair, pair->b));
}

static bool is_volatile(const struct step *step)
{
    return step->site->order == FP_ORDER_VOLATILE;
}

static bool is_atomic(const struct step *step)
{
    return step->strong && !is_volatile(step);
}

static bool either_in_section(const struct pair *pair)
{
    FP_EACH (section, pair->orders->sections)
        if (guard(pair->orders, section, number(pair, pair->a)) != OUTSIDE ||
            guard(pair->orders, section, number(pair, pair->b)) != OUTSIDE)
            return true;
    return false;
}

static int guarded_at(const struct pair *pair)
{
    return common_lock(pair->orders, number(pair, pair->a), number(pair, pair->b));
}

static enum fp_kind cause(const struct pair *pair)
{
    const struct step *a = pair->a, *b = pair->b;
    if (a->thread.launch != b->thread.launch)
        return FP_KIND_CROSS_STREAM;
    if (a->async || b->async)
        return FP_KIND_ASYNC_WAIT;
    if (is_atomic(a) && is_atomic(b) && a->size == b->size)
        return FP_KIND_ATOMIC_SCOPE;
    if (ordered(pair, ALL_SCOPES_WIDE | (b->strong ? READS_ACQUIRE : 0)))
        return FP_KIND_FENCE_SCOPE;
    if (either_in_section(pair) && guarded_at(pair) == OUTSIDE)
        return FP_KIND_LOCK_DISCIPLINE;
    if (ordered(pair, ALL_SCOPES_WIDE | READS_ACQUIRE | WRITES_RELEASE))
        return FP_KIND_MISSING_FENCE;
    if (is_atomic(a) || is_atomic(b))
        return FP_KIND_MIXED_ATOMIC;
    if (same_warp(a, b))
        return FP_KIND_MISSING_SYNCWARP;
    return distance(a, b) == FP_SCOPE_CTA ? FP_KIND_MISSING_BARRIER : FP_KIND_UNSYNCHRONIZED;
}

/* The thread's latest access or fence before this step. */
static const struct step *last_deed(const struct pair *pair, const struct step *step)
{
    while (step->previous != NO_STEP) {
        step = &pair->steps[step->previous];
        if (is_access(step) || is_op(step, FP_OP_FENCE))
            return step;
    }
    return NULL;
}

static bool has_spinning_read(const struct pair *pair)
{
    FP_EACH (read, pair->orders->run.steps) {
        if (!read->strong || !read->reads || !same_place(read, pair->a))
            continue;
        const struct step *last = last_deed(pair, read);
        if (read->site->polls || (last && last->site == read->site && same_place(last, read)))
            return true;
    }
    return false;
}

static bool is_spun_on(const struct pair *pair)
{
    uint32_t *known = fp_map_slot(&pair->orders->spun_on, pair->a->address, pair->a->memory);
    if (!*known)
        *known = 1 + has_spinning_read(pair);
    return *known - 1;
}

static bool publishes_to(const struct pair *pair, const struct step *write, const struct step *read)
{
    const struct step *last = last_deed(pair, write);
    return !is_op(write, FP_OP_LOAD) && read->reads && last && is_op(last, FP_OP_FENCE);
}

static bool is_flag_use(const struct pair *pair)
{
    const struct step *a = pair->a, *b = pair->b;
    return publishes_to(pair, a, b) || publishes_to(pair, b, a) ||
           (is_op(a, FP_OP_STORE) && is_op(b, FP_OP_STORE) && a->value == b->value) ||
           under_one_seqlock(&pair->orders->run, a, b);
}

static bool in_async_proxy(const struct step *step)
{
    enum fp_op op = step->site->op;
    return op == FP_OP_BULK_READ || op == FP_OP_WGMMA_READ || op == FP_OP_MMA_READ ||
           (op == FP_OP_BULK_WRITE && !(step->site->modifiers & FP_MOD_GENERIC));
}

/* An asynchronous access to a cluster's memory, after one that has no write to make visible. */
static bool needs_no_scope(const struct pair *pair)
{
    const struct step *a = pair->a, *b = pair->b;
    return b->async && b->line->space == FP_SPACE_SHARED && b->clustered && (a->async || !a->writes);
}

static bool lacks_proxy_fence(const struct pair *pair)
{
    const struct step *a = pair->a, *b = pair->b;
    if ((!a->writes && a->line->space != FP_SPACE_SHARED) || a->async || !in_async_proxy(b) ||
        a->thread.launch != b->thread.launch)
        return false;
    unsigned other_space = a->line->space == FP_SPACE_SHARED ? FP_MOD_GLOBAL : FP_MOD_SHARED;
    unsigned scopes = needs_no_scope(pair) ? ALL_SCOPES_WIDE : 0;
    for (const struct step *fence = a; fence < b; fence++)
        if (is_op(fence, FP_OP_PROXY_FENCE) && !(fence->site->modifiers & (other_space | FP_MOD_TENSORMAP)) &&
            precedes(pair->orders, scopes, number(pair, a), number(pair, fence)) &&
            precedes(pair->orders, scopes, number(pair, fence), number(pair, b)))
            return false;
    return true;
}

static bool is_map_fence(const struct step *step, enum fp_order order)
{
    return is_op(step, FP_OP_PROXY_FENCE) && step->site->modifiers & FP_MOD_TENSORMAP && step->site->order == order;
}

static bool lacks_map_fences(const struct pair *pair)
{
    const struct step *a = pair->a, *b = pair->b;
    if (!(b->site->modifiers & FP_MOD_TENSORMAP) || in_async_proxy(a) || a->thread.launch != b->thread.launch)
        return false;
    for (const struct step *release = a; release < b; release++)
        for (const struct step *acquire = release; is_map_fence(release, FP_ORDER_RELEASE) && acquire < b; acquire++)
            if (is_map_fence(acquire, FP_ORDER_ACQUIRE) &&
                precedes(pair->orders, 0, number(pair, a), number(pair, release)) &&
                precedes(pair->orders, 0, number(pair, release), number(pair, acquire)) &&
                precedes(pair->orders, 0, number(pair, acquire), number(pair, b)))
                return false;
    return true;
}

static bool is_elementwise_atomic(const struct step *step)
{
    return is_atomic(step) || (step->async && step->site->rmw);
}

/* Pairs that need no order, although one of them is asynchronous. */
static bool is_safe_in_flight(const struct pair *pair)
{
    const struct step *a = pair->a, *b = pair->b;
    if ((a->async || b->async) && is_elementwise_atomic(a) && is_elementwise_atomic(b))
        return a->site->size == b->site->size && FP_MIN(a->site->scope, b->site->scope) >= distance(a, b);
    if (is_mma(a) && is_mma(b))
        return ordered(pair, DONE_AT_ISSUE);
    return is_op(a, FP_OP_TMEM_READ) && is_op(b, FP_OP_TMEM_WRITE) && same_warp(a, b);
}

static unsigned judge_ordered(const struct pair *pair, bool strong)
{
    const struct step *a = pair->a, *b = pair->b;
    bool strictly = ordered(pair, 0);
    if (strictly && lacks_map_fences(pair))
        return GRADE(FP_ERROR, FP_KIND_MISSING_PROXY_FENCE);
    if (strictly && lacks_proxy_fence(pair))
        return GRADE(a->writes ? FP_ERROR : FP_WARNING, FP_KIND_MISSING_PROXY_FENCE);
    if (strictly && b->site->order == FP_ORDER_READONLY && a->thread.launch == b->thread.launch)
        return GRADE(FP_WARNING, FP_KIND_STALE_READONLY);
    if (either_in_section(pair) && guarded_at(pair) < (int)distance(a, b) && !is_lock(pair->orders, b) &&
        !ordered(pair, NO_LOCK_HANDOVERS | READS_ACQUIRE | pair->doubt) && !(strong && is_flag_use(pair)))
        return GRADE(FP_WARNING, FP_KIND_LOCK_DISCIPLINE);
    return strictly || strong ? NO_RACE : GRADE(FP_NOTE, FP_KIND_MISSING_FENCE);
}

static unsigned judge(struct orders *orders, int first, int second, unsigned doubt)
{
    const struct step *steps = orders->run.steps.at, *a = &steps[first], *b = &steps[second];
    const struct pair *pair = &(struct pair){orders, steps, a, b, doubt};
    if (!a->site || !b->site)
        return ordered(pair, 0) ? NO_RACE : GRADE(FP_ERROR, FP_KIND_CROSS_STREAM);
    if (is_safe_in_flight(pair))
        return NO_RACE;
    bool strong = morally_strong(a, b);
    if (strong && ((is_atomic(a) && is_atomic(b)) || is_lock(orders, a) || is_spun_on(pair)))
        return NO_RACE;
    if (ordered(pair, b->strong ? READS_ACQUIRE : 0))
        return judge_ordered(pair, strong);
    if (needs_no_scope(pair) && ordered(pair, ALL_SCOPES_WIDE))
        return lacks_proxy_fence(pair) ? GRADE(FP_WARNING, FP_KIND_MISSING_PROXY_FENCE) : NO_RACE;
    if (strong)
        return is_flag_use(pair) ? NO_RACE : GRADE(FP_WARNING, cause(pair));
    if (a->line == b->line && a->line->agree == FP_AGREE_YES)
        return NO_RACE;
    if (a->line == b->line ||
        (is_op(a, FP_OP_BULK_WRITE) && a->site == b->site && same_warp(a, b) && !same_thread(a, b)))
        return GRADE(a->line->agree == FP_AGREE_NO || a->async ? FP_WARNING : FP_NOTE, cause(pair));
    if (ordered(pair, COLLECTIVES_SYNC))
        return GRADE(FP_WARNING, FP_KIND_MISSING_SYNCWARP);
    return GRADE(FP_ERROR, cause(pair));
}

bool is_repeated(struct orders *orders, int a, int b)
{
    const struct step *steps = orders->run.steps.at;
    for (int again = a + 1; steps[a].site && again < (int)orders->run.steps.count; again++) {
        int first = FP_MIN(again, b), second = FP_MAX(again, b);
        if (steps[again].site == steps[a].site && same_thread(&steps[again], &steps[a]) && again != b &&
            conflict(&steps[again], &steps[b]) &&
            (!precedes(orders, 0, first, second) || judge(orders, first, second, 0) != NO_RACE))
            return true;
    }
    return false;
}

static bool has_lock_with_two_holders(const struct orders *orders)
{
    const struct step *steps = orders->run.steps.at;
    FP_EACH (first, orders->sections)
        FP_EACH (second, orders->sections)
            if (same_place(&steps[first->take], &steps[second->take]) && first->take < second->take &&
                second->take < first->give)
                return true;
    return false;
}

/* Whether the thread repeats access `a` in a way that gives a finding with `b`: an error or a warning, unless `grade`
 * is only a note. */
static bool is_outdone(struct orders *orders, int a, int b, unsigned grade)
{
    const struct step *steps = orders->run.steps.at;
    for (int again = a + 1; steps[a].site && again < (int)orders->run.steps.count; again++)
        if (steps[again].site == steps[a].site && same_thread(&steps[again], &steps[a]) && again != b &&
            conflict(&steps[again], &steps[b]) &&
            judge(orders, FP_MIN(again, b), FP_MAX(again, b), 0) / FP_KINDS <= FP_MAX(grade / FP_KINDS, FP_WARNING))
            return true;
    return false;
}

/* The grades that the analyzer may give besides `grade`. Neither excuse lets a pair of sites with an error pass: the
 * first is for one warning, and under the second the same pair is reported for the thread's later access. */
static uint64_t excuses(struct orders *orders, int a, int b, unsigned grade)
{
    if (grade == GRADE(FP_WARNING, FP_KIND_LOCK_DISCIPLINE) && has_lock_with_two_holders(orders))
        return 1ULL << NO_RACE | 1ULL << GRADE(FP_NOTE, FP_KIND_MISSING_FENCE);
    return grade != NO_RACE && is_outdone(orders, a, b, grade) ? 1ULL << NO_RACE : 0;
}

static uint32_t site_of(const struct step *step)
{
    return step->site ? step->line->site : FP_HOST_COPY;
}

static unsigned launch_bit(const struct step *step)
{
    return step->site ? 1U << step->thread.launch : 0;
}

static uint64_t grades_in(struct orders *orders, int a, int b)
{
    return 1ULL << judge(orders, a, b, 0) | 1ULL << judge(orders, a, b, MOST_FROM_SECTIONS);
}

/* The execution as it looks if only some launches see one another's global memory. */
struct views {
    const struct execution *execution;
    bool has_dependents; /* which are checked a pair at a time */
    struct orders *of[ALL_LAUNCHES + 1];
    int flag_use[MAX_LAUNCHES]; /* a strong access that conflicts with a launch which may run beside its own */
};

static struct orders *view(struct views *views, unsigned sharing)
{
    if (!views->of[sharing])
        *FP_NEW(views->of[sharing], 1) = orders_of(views->execution, sharing);
    return views->of[sharing];
}

static bool by_streams(struct views *views, int a, int b)
{
    return a < b && precedes(view(views, 0), 0, a, b);
}

static void find_flag_uses(struct views *views, const struct steps *run)
{
    memset(views->flag_use, NO_STEP, sizeof views->flag_use);
    FP_EACH (a, run->steps)
        for (const struct step *b = run->steps.at; a->strong && b < run->steps.at + run->steps.count; b++) {
            int i = (int)(a - run->steps.at), j = (int)(b - run->steps.at);
            if (b->site && a->thread.launch != b->thread.launch && conflict(a, b) &&
                !by_streams(views, FP_MIN(i, j), FP_MAX(i, j)))
                views->flag_use[a->thread.launch] = i;
        }
}

/* A pair's own launches, and those whose flags could order it. What others did to an address, such as poll it, may be
 * taken into account or not. */
static unsigned launches_that_matter(struct views *views, const struct step *steps, int a, int b)
{
    unsigned launches = launch_bit(&steps[a]) | launch_bit(&steps[b]);
    if (views->has_dependents)
        return launches;
    if (launches && launch_bit(&steps[a]) == launch_bit(&steps[b]) &&
        views->flag_use[steps[a].thread.launch] == NO_STEP)
        return launches;
    for (unsigned launch = 0; launch < MAX_LAUNCHES; launch++) {
        int use = views->flag_use[launch];
        if (use != NO_STEP && !by_streams(views, use, a) && !by_streams(views, b, use))
            launches |= 1U << launch;
    }
    return launches;
}

/* Each use of an mbarrier must execute after its init. Flags of other launches do not count for that. */
static void judge_mbarrier(struct views *views, struct orders *all, int init, struct verdicts *verdicts)
{
    const struct step *steps = all->run.steps.at, *a = &steps[init];
    struct orders *orders = view(views, 0);
    for (const struct step *b = a + 1; b < steps + all->run.steps.count; b++) {
        if (!b->site || !uses_mbarrier(b, a) || is_op(b, FP_OP_BULK_READ) ||
            precedes(orders, EXECUTION, init, (int)(b - steps)))
            continue;
        enum fp_kind kind = same_warp(a, b)                  ? FP_KIND_MISSING_SYNCWARP
                            : distance(a, b) == FP_SCOPE_CTA ? FP_KIND_MISSING_BARRIER
                                                             : FP_KIND_UNSYNCHRONIZED;
        add_verdict(verdicts, site_of(a), site_of(b), GRADE(FP_ERROR, kind), 1ULL << GRADE(FP_ERROR, kind));
    }
}

struct verdicts reference_verdicts(const struct execution *execution, struct orders *orders)
{
    struct verdicts verdicts = {0};
    struct views views = {.execution = execution};
    const struct step *steps = orders->run.steps.at;
    unsigned all = (1U << execution->launches.count) - 1;
    FP_EACH (launch, execution->launches)
        views.has_dependents |= launch->dependent;
    find_flag_uses(&views, &orders->run);
    for (int b = 0; b < (int)orders->run.steps.count; b++) {
        if (is_op(&steps[b], FP_OP_MBARRIER_INIT))
            judge_mbarrier(&views, orders, b, &verdicts);
        for (int a = 0; a < b && is_access(&steps[b]); a++) {
            if (!conflict(&steps[a], &steps[b]))
                continue;
            uint64_t possible = grades_in(orders, a, b);
            for (unsigned least = launches_that_matter(&views, steps, a, b), seen = least; seen < all;
                 seen = (seen + 1) | least)
                possible |= grades_in(view(&views, seen), a, b);
            unsigned grade = judge(orders, a, b, 0);
            add_verdict(&verdicts, site_of(&steps[a]), site_of(&steps[b]), grade,
                        possible | excuses(orders, a, b, grade));
        }
    }
    for (unsigned launches = 0; launches <= ALL_LAUNCHES; launches++) {
        if (views.of[launches])
            orders_free(views.of[launches]);
        free(views.of[launches]);
    }
    return verdicts;
}
