#include "lib/analysis/prefilter/risks.h"

#include "lib/analysis/prefilter/owners.h"
#include "lib/support/sort.h"

/* Past this many pairs of sites that meet, all sites count as risky. */
enum { MOST_PAIRS = 1 << 22, DENSE_WORDS_FOR_A_RECORD = 8192 };

static bool is_device_strong(const struct fp_site *site)
{
    return site->traits & FP_STRONG && site->scope >= FP_SCOPE_GPU;
}

/* A polled address is a flag, on which morally strong accesses are meant to be unordered. */
static bool never_race(const struct fp_site *a, const struct fp_site *b)
{
    return !((a->traits | b->traits) & FP_WRITES) ||
           (is_device_strong(a) && is_device_strong(b) && a->size == b->size &&
            ((fp_is_atomic(a) && fp_is_atomic(b)) || a->polls || b->polls));
}

struct meetings {
    bool risky, mixed_sizes;
};

struct pairing {
    const struct fp_loaded_launch *launch;
    const struct fp_global_site *sites;
    const struct fp_known_errors *known;
    enum fp_space space;
    uint64_t *statements; /* NULL if no error is known */
    struct meetings *of_site;
};

static void meet(const struct pairing *job, size_t a, size_t b)
{
    const struct fp_site *first = &job->launch->sites[job->sites[a].site],
                         *second = &job->launch->sites[job->sites[b].site];
    if (first->traits & second->traits & FP_STRONG && first->size != second->size)
        job->of_site[a].mixed_sizes = job->of_site[b].mixed_sizes = true;
    if (!never_race(first, second) &&
        !(job->statements && fp_is_known_error(job->known, job->statements[a], job->statements[b], job->space)))
        job->of_site[a].risky = job->of_site[b].risky = true;
}

/* The caller frees the result. */
static struct meetings *pair_sites(struct pairing job, size_t count)
{
    const struct fp_run *run = &job.launch->run;
    struct fp_keyed *order = fp_resize(NULL, count, sizeof *order);
    FP_NEW(job.of_site, count);
    job.statements = fp_knows_errors_in(job.known, job.space) ? fp_alloc(count, sizeof(uint64_t)) : NULL;
    for (size_t i = 0; i < count; i++) {
        order[i] = (struct fp_keyed){job.sites[i].hull.first, i};
        if (job.statements)
            job.statements[i] = fp_statement_of(run->trace, job.sites[i].site, run->index);
    }
    fp_sort_keyed(order, count);
    size_t pairs = 0;
    for (size_t i = 0; i < count && pairs < MOST_PAIRS; i++)
        for (size_t j = i; j < count && order[j].key <= job.sites[order[i].value].hull.last; j++, pairs++)
            meet(&job, order[i].value, order[j].value);
    for (size_t i = 0; i < count && pairs >= MOST_PAIRS; i++)
        job.of_site[i] = (struct meetings){true, true};
    free(job.statements);
    free(order);
    return job.of_site;
}

static unsigned risk_of(const struct fp_site *site, struct meetings meetings)
{
    unsigned risk = FP_RISKY | (site->traits & FP_WRITES ? FP_RISK_WRITES : 0);
    if (site->traits & FP_ASYNC || site->modifiers & FP_MOD_TENSORMAP)
        return risk | FP_RISK_STRAY;
    if (site->order == FP_ORDER_READONLY)
        return risk | FP_RISK_READONLY;
    if (is_device_strong(site) && !meetings.mixed_sizes)
        risk |= (fp_is_atomic(site) ? FP_RISK_ATOMIC : FP_RISK_VOLATILE) | (site->polls ? FP_RISK_POLLS : 0);
    return risk;
}

struct fp_risks fp_find_risks(const struct fp_loaded_launch *launch, const struct fp_known_errors *known)
{
    const struct fp_global_site *sites = launch->global_sites.at;
    size_t count = launch->global_sites.count;
    struct meetings *meetings =
        pair_sites((struct pairing){.launch = launch, .sites = sites, .known = known, .space = FP_SPACE_GLOBAL}, count);
    struct fp_risks risks = {0};
    uint32_t sizes = 0;
    uint64_t widest = 0;
    for (size_t i = 0; i < count; i++) {
        const struct fp_site *site = &launch->sites[sites[i].site];
        /* A poll of a flag races with nothing, but tells the later sieves that the address is one. */
        if (!meetings[i].risky && !(site->polls && site->order == FP_ORDER_VOLATILE))
            continue;
        unsigned risk = *fp_map_slot(&risks.of_site, sites[i].site, 0) = risk_of(site, meetings[i]);
        risks.all |= risk;
        sizes |= risk & FP_RISK_WRITES ? site->size : 0;
        widest = FP_MAX(widest, sites[i].hull.last - sites[i].hull.first);
    }
    risks.shift = fp_word_shift(sizes);
    risks.dense =
        (widest >> risks.shift) / DENSE_WORDS_FOR_A_RECORD < launch->run.trace->launches.at[launch->run.index].records;
    free(meetings);
    return risks;
}

bool fp_same_risks(const struct fp_risks *a, const struct fp_risks *b)
{
    bool same = a->shift == b->shift && a->of_site.count == b->of_site.count;
    for (size_t i = 0; same && i < a->of_site.capacity; i++) {
        const struct fp_map_entry *entry = &a->of_site.entries[i];
        same = !entry->value || fp_map_get(&b->of_site, entry->key, 0) == entry->value;
    }
    return same;
}

uint8_t *fp_risks_in(const struct fp_risks *risks, const struct fp_loaded_launch *loaded)
{
    uint8_t *each = fp_resize(NULL, loaded->global_sites.count, 1);
    for (size_t i = 0; i < loaded->global_sites.count; i++)
        each[i] = (uint8_t)fp_map_get(&risks->of_site, loaded->global_sites.at[i].site, 0);
    return each;
}

bool *fp_find_harmless_shared_sites(const struct fp_loaded_launch *loaded, const struct fp_known_errors *known)
{
    if (!fp_knows_errors_in(known, FP_SPACE_SHARED))
        return NULL;
    FP_VEC(struct fp_global_site) sites = {0};
    struct fp_map numbers = {0};
    for (size_t i = 0; i < loaded->run.pattern_count; i++) {
        const struct fp_pattern *pattern = loaded->run.patterns[i];
        for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
            const struct fp_site *site = &loaded->sites[step->site];
            if (step->space != FP_SPACE_SHARED || !fp_is_access(step, site))
                continue;
            struct fp_range *hull = &FP_ITEM_FOR(sites, &numbers, step->site, 0, {step->site, FP_NO_BYTES, 0})->hull;
            *hull = fp_range_hull(*hull, fp_shared_hull(pattern, step, site));
        }
    }
    struct meetings *meetings = pair_sites(
        (struct pairing){.launch = loaded, .sites = sites.at, .known = known, .space = FP_SPACE_SHARED}, sites.count);
    bool *harmless = FP_NEW(harmless, loaded->run.trace->sites.count);
    /* Copies are followed from their issue to their wait, and so are left in. */
    for (size_t i = 0; i < sites.count; i++)
        harmless[sites.at[i].site] = !meetings[i].risky && !(loaded->sites[sites.at[i].site].traits & FP_ASYNC);
    free(meetings);
    free(sites.at);
    fp_map_free(&numbers);
    return harmless;
}
