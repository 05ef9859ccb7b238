/* The search. More synchronization can only take races away, so it first tries all the candidates together. If those
 * cure the race, it finds by bisection the fewest of the preferred ones that do. */
#include "lib/analysis/repair/candidates.h"
#include "lib/analysis/repair/trials.h"

struct fp_repairer {
    struct fp_trials trials;
    fp_place_of_site *place_of;
    void *context;
};

/* The search for one finding's cure, on one excerpt. */
struct search {
    struct fp_repairer *repairer;
    const struct fp_race *race;
    struct fp_bench *bench;
    const struct fp_race *left; /* after a trial that failed: a race that it did not cure, or NULL */
};

struct places {
    uint32_t low, high;
};

static struct places places_of(const struct search *search, const struct fp_race *race)
{
    uint32_t places[2];
    for (int i = 0; i < 2; i++) {
        uint32_t site = race->accesses[i].site;
        places[i] = site == FP_HOST_COPY ? FP_HOST_COPY : search->repairer->place_of(search->repairer->context, site);
    }
    return (struct places){FP_MIN(places[0], places[1]), FP_MAX(places[0], places[1])};
}

static bool is_of_finding(const struct search *search, const struct fp_race *race)
{
    struct places own = places_of(search, search->race), other = places_of(search, race);
    return own.low == other.low && own.high == other.high;
}

/* The finding's races must go, and so must those of either of its places with itself. A barrier between `v = *sum` and
 * `*sum = v + 1` orders the read with every write, and still loses updates. */
static bool must_go(const struct search *search, const struct fp_race *race)
{
    struct places own = places_of(search, search->race), other = places_of(search, race);
    return is_of_finding(search, race) ||
           (other.low == other.high && (other.low == own.low || other.low == own.high) && other.low != FP_HOST_COPY &&
            race->space == search->race->space && race->severity <= FP_WARNING && !race->same_instruction);
}

static uint64_t key_of(const struct search *search, const struct fp_race *race)
{
    struct places places = places_of(search, race);
    return (uint64_t)places.low << 32 | places.high;
}

/* Whether the outcome has an error or a warning that the unedited excerpt does not. */
static bool does_harm(const struct search *search, const struct fp_result *edited)
{
    const struct fp_result *unedited = &search->bench->unedited->result;
    struct fp_map races = {0}, faults = {0};
    FP_EACH (race, unedited->races)
        for (enum fp_severity severity = race->severity; severity <= FP_WARNING; severity++)
            *fp_map_slot(&races, key_of(search, race), severity) = 1;
    FP_EACH (fault, unedited->faults)
        *fp_map_slot(&faults, fault->accesses[0].site, fault->kind) = 1;
    bool harm = false;
    FP_EACH (race, edited->races)
        harm |= race->severity <= FP_WARNING && !fp_map_get(&races, key_of(search, race), race->severity);
    FP_EACH (fault, edited->faults)
        harm |= fault->severity <= FP_WARNING && !fp_map_get(&faults, fault->accesses[0].site, fault->kind);
    fp_map_free(&races);
    fp_map_free(&faults);
    return harm;
}

static bool cures(struct search *search, const fp_edits *edits)
{
    enum { RACES_FOR_A_RECORD = 16 };
    struct fp_trials *trials = &search->repairer->trials;
    const struct fp_outcome *outcome = fp_try_edits(trials, search->bench, edits);
    search->left = NULL;
    if (!outcome || !outcome->possible ||
        !fp_spend(trials, 1 + search->bench->unedited->result.races.count / RACES_FOR_A_RECORD))
        return false;
    FP_EACH (race, outcome->result.races) {
        if (must_go(search, race)) {
            search->left = race;
            return false;
        }
    }
    return !does_harm(search, &outcome->result);
}

/* Tries the first `count` edits together with those that are marked as needed. */
static bool prefix_cures(struct search *search, const fp_edits *all, size_t count, const bool *needed, fp_edits *tried)
{
    tried->count = 0;
    for (size_t i = 0; i < all->count; i++)
        if (i < count || needed[i])
            FP_PUSH(*tried) = all->at[i];
    return cures(search, tried);
}

/* `all` cure the race, and their first `too_few` do not. The last edit of the shortest prefix that cures it is needed;
 * with that set aside, the same goes for the edits before it. */
static fp_edits minimize(struct search *search, const fp_edits *all, size_t too_few)
{
    fp_edits tried = {0};
    bool *needed = FP_NEW(needed, all->count);
    for (size_t enough = all->count; enough; too_few = 0) {
        /* The preferred edits are the likeliest, so the steps start small. */
        for (size_t step = 1; too_few + 1 < enough; step *= 2) {
            size_t count = FP_MIN(too_few + step, (too_few + enough) / 2);
            *(prefix_cures(search, all, count, needed, &tried) ? &enough : &too_few) = count;
        }
        needed[--enough] = true;
        if (enough && prefix_cures(search, all, 0, needed, &tried))
            break;
    }
    if (!prefix_cures(search, all, 0, needed, &tried))
        tried.count = 0;
    free(needed);
    return tried;
}

static bool add_candidates(struct search *search, struct fp_candidate_edits *candidates, const struct fp_race *race)
{
    enum { APPLICATIONS_FOR_A_TRIAL = 16 };
    struct fp_trials *trials = &search->repairer->trials;
    if (trials->cut_short)
        return false;
    candidates->tried = 1;
    bool added = fp_add_candidate_edits(candidates, race);
    return fp_spend(trials, search->bench->cost * candidates->tried / APPLICATIONS_FOR_A_TRIAL) && added;
}

/* A rule that recognizes an idiom, such as a sequence lock, may no longer do so among spare fences. */
static fp_edits find_single_cure(struct search *search, const fp_edits *edits)
{
    enum { MOST_COST = 512, MOST_TRIED = 8 };
    for (size_t i = 0; search->bench->cost <= MOST_COST && i < FP_MIN(edits->count, MOST_TRIED); i++) {
        fp_edits single = {0};
        FP_PUSH(single) = edits->at[i];
        if (cures(search, &single))
            return single;
        free(single.at);
    }
    return (fp_edits){0};
}

/* A race that the candidates leave suggests more of them. */
static fp_edits find_cure(struct search *search)
{
    enum { MOST_ROUNDS = 4 };
    struct fp_candidate_edits candidates = {.excerpt = &search->bench->excerpt};
    fp_edits all = {0}, cure = {0};
    bool added = false, cured = false;
    struct places seen = {0};
    for (int self = 0; self < 2; self++) {
        bool any = false;
        FP_EACH (race, search->bench->unedited->result.races) {
            struct places places = places_of(search, race);
            if (must_go(search, race) && is_of_finding(search, race) != self &&
                (!any || memcmp(&seen, &places, sizeof seen) != 0)) {
                added |= add_candidates(search, &candidates, race);
                any = true;
                seen = places;
            }
        }
    }
    for (int round = 0; added && round < MOST_ROUNDS; round++) {
        const struct fp_race *left = NULL;
        size_t too_few = all.count = 0;
        for (enum fp_tier tier = 0; tier < FP_TIERS && !cured; tier++) {
            too_few = all.count;
            FP_EACH (edit, candidates.tiers[tier])
                FP_PUSH(all) = *edit;
            if (all.count == too_few)
                continue;
            cured = cures(search, &all);
            left = search->left ? search->left : left;
            /* The tier's edits cannot stand together, or they do harm. */
            all.count = cured || search->left ? all.count : too_few;
        }
        if (cured)
            cure = minimize(search, &all, too_few);
        added = !cured && left && add_candidates(search, &candidates, left);
    }
    if (!cured && search->race->volatile_data)
        cure = find_single_cure(search, &candidates.tiers[FP_TIER_NEARBY]);
    fp_candidate_edits_free(&candidates);
    free(all.at);
    return cure;
}

static bool shows_finding(const struct search *search)
{
    for (size_t i = 0; search->bench && i < search->bench->unedited->result.races.count; i++)
        if (is_of_finding(search, &search->bench->unedited->result.races.at[i]))
            return true;
    return false;
}

static bool is_within_launch(const struct fp_race *race)
{
    return race->accesses[0].site != FP_HOST_COPY && race->accesses[1].site != FP_HOST_COPY &&
           race->accesses[0].launch == race->accesses[1].launch;
}

struct fp_repair fp_repair(struct fp_repairer *repairer, const struct fp_race *race)
{
    struct fp_trials *trials = &repairer->trials;
    struct fp_repair repair = {0};
    if (race->same_instruction || race->kind == FP_KIND_UNDECIDED)
        return repair;
    trials->cut_short = false;
    struct search narrow = {repairer, race, .bench = fp_narrow_bench(trials, race)};

    struct search *last = &narrow;
    if (shows_finding(&narrow))
        repair.edits = find_cure(&narrow);
    /* Other blocks may race in other ways, and the order may have to pass through their flags. */
    bool by_flags = race->kind == FP_KIND_MISSING_FENCE || race->kind == FP_KIND_FENCE_SCOPE;
    bool is_hopeless = shows_finding(&narrow) && !repair.edits.count && !by_flags;
    struct search wide = {repairer, race, .bench = fp_wide_bench(trials, race, is_hopeless)};
    if (wide.bench != narrow.bench && shows_finding(&wide)) {
        last = &wide;
        if (!repair.edits.count || !cures(&wide, &repair.edits)) {
            free(repair.edits.at);
            repair.edits = find_cure(&wide);
        }
    }
    if (!shows_finding(last))
        return repair;
    if (repair.edits.count || !trials->cut_short)
        repair.replayed = last->bench->extent;
    repair.different_threads = is_within_launch(race) && !fp_one_thread_runs_both(&last->bench->excerpt, race);
    return repair;
}

struct fp_repairer *fp_repairer_new(const struct fp_trace *trace, bool check_lanes, fp_place_of_site *place_of,
                                    void *context)
{
    struct fp_repairer *repairer = FP_NEW(repairer, 1);
    repairer->place_of = place_of;
    repairer->context = context;
    fp_trials_init(&repairer->trials, trace, check_lanes);
    return repairer;
}

void fp_repairer_free(struct fp_repairer *repairer)
{
    if (repairer)
        fp_trials_free(&repairer->trials);
    free(repairer);
}
