/* Finds the sites that are to blame for a race of scope: it widens every narrow site that ran between the two accesses,
 * and then spares, line by line, those without which the accesses are still ordered. */
#include "lib/analysis/races/races.h"

struct inquiry {
    const struct fp_schedule *schedule;
    const uint32_t *times, *lanes;
    uint64_t *actions_allowed;
    bool lenient;
    FP_VEC(struct fp_blame) suspects;
};

static const struct fp_site *site_of(const struct inquiry *inquiry, uint32_t site)
{
    return &inquiry->schedule->block_set->sites[site];
}

/* Whether widening the suspects, but those on the line of `spared`, orders the two accesses. */
static bool would_order(const struct inquiry *inquiry, const struct fp_site *spared)
{
    struct fp_map scopes = {0};
    FP_EACH (suspect, inquiry->suspects)
        if (!spared || !fp_sites_share_line(site_of(inquiry, suspect->site), spared))
            *fp_map_slot(&scopes, suspect->site, 0) = suspect->needs + 1;
    struct fp_hb *hb =
        fp_hb_new(inquiry->schedule, &(struct fp_variant_rules){.scopes = &scopes, .free_acquire = inquiry->lenient});
    for (uint32_t time = 1; time < inquiry->times[1]; time++) {
        fp_hb_enter(hb, time);
        fp_hb_perform(hb);
    }
    fp_hb_enter(hb, inquiry->times[1]);
    bool ordered = fp_hb_knows(hb, fp_hb_clock(hb, inquiry->lanes[1]), inquiry->times[0], inquiry->lanes[0]);
    fp_hb_free(hb);
    fp_map_free(&scopes);
    *inquiry->actions_allowed -= FP_MIN(*inquiry->actions_allowed, inquiry->times[1]);
    return ordered;
}

/* The sites narrower than `scope` that ran between the two accesses. */
static void find_suspects(struct inquiry *inquiry, enum fp_scope scope)
{
    struct fp_map known = {0};
    inquiry->suspects.count = 0;
    for (uint32_t time = inquiry->times[0]; time <= inquiry->times[1]; time++) {
        uint32_t site = fp_action_at(inquiry->schedule, time)->step->site;
        enum fp_scope own = fp_sync_scope(site_of(inquiry, site));
        if (own != FP_SCOPE_NONE && own < scope && !fp_map_get(&known, site, 0)) {
            *fp_map_slot(&known, site, 0) = 1;
            FP_PUSH(inquiry->suspects) = (struct fp_blame){site, scope};
        }
    }
    fp_map_free(&known);
}

static void drop_line(struct inquiry *inquiry, const struct fp_site *site, size_t from)
{
    size_t kept = from;
    for (size_t i = from; i < inquiry->suspects.count; i++)
        if (!fp_sites_share_line(site_of(inquiry, inquiry->suspects.at[i].site), site))
            inquiry->suspects.at[kept++] = inquiry->suspects.at[i];
    inquiry->suspects.count = kept;
}

/* Tries the scope that holds both threads before the device's, and a real acquire before a waived one. */
static bool find_remedy(struct inquiry *inquiry, enum fp_scope scope)
{
    for (int lenient = 0; lenient < 2; lenient++)
        for (enum fp_scope wider = FP_MIN(FP_MAX(scope, FP_SCOPE_CLUSTER), FP_SCOPE_GPU); wider <= FP_SCOPE_GPU;
             wider++) {
            inquiry->lenient = lenient;
            find_suspects(inquiry, wider);
            if (*inquiry->actions_allowed && inquiry->suspects.count && would_order(inquiry, NULL))
                return true;
        }
    return false;
}

static void blame_fences(struct inquiry *inquiry, enum fp_scope scope, struct fp_race *race)
{
    if (!find_remedy(inquiry, scope))
        return;
    for (size_t i = 0; i < inquiry->suspects.count;) {
        const struct fp_site *site = site_of(inquiry, inquiry->suspects.at[i].site);
        bool first_of_line = true;
        for (size_t earlier = 0; earlier < i; earlier++)
            first_of_line &= !fp_sites_share_line(site_of(inquiry, inquiry->suspects.at[earlier].site), site);
        if (first_of_line && *inquiry->actions_allowed && would_order(inquiry, site)) {
            drop_line(inquiry, site, i);
            continue;
        }
        if (first_of_line && race->blamed_count < FP_MAX_BLAMED)
            race->blamed[race->blamed_count++] = inquiry->suspects.at[i];
        i++;
    }
}

void fp_blame(const struct fp_schedule *schedule, const uint32_t times[2], const uint32_t lanes[2],
              uint64_t *actions_allowed, struct fp_race *race)
{
    const struct fp_block_set *block_set = schedule->block_set;
    enum fp_scope scope =
        fp_scope_between(block_set, fp_action_at(schedule, times[0])->block, fp_action_at(schedule, times[1])->block);
    for (int i = 0; i < 2 && race->kind == FP_KIND_ATOMIC_SCOPE; i++) {
        uint32_t site = race->accesses[i].site;
        if (block_set->sites[site].scope < scope && (!race->blamed_count || race->blamed[0].site != site))
            race->blamed[race->blamed_count++] = (struct fp_blame){site, scope};
    }
    if (race->kind != FP_KIND_FENCE_SCOPE || block_set->trace->header.unordered)
        return;
    struct inquiry inquiry = {.schedule = schedule, .times = times, .lanes = lanes, .actions_allowed = actions_allowed};
    blame_fences(&inquiry, scope, race);
    free(inquiry.suspects.at);
}
