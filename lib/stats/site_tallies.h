/* A tally for each site that has run, out of perhaps very many. All zeros is an empty set. */
#ifndef FP_LIB_STATS_SITE_TALLIES_H
#define FP_LIB_STATS_SITE_TALLIES_H
#include "lib/stats/tally.h"
#include "lib/support/map.h"

struct fp_site_tally {
    uint32_t site;
    struct fp_tally tally;
};

struct fp_site_tallies {
    FP_VEC(struct fp_site_tally) items;
    struct fp_map positions;
};

/* Valid until the next call. */
static inline struct fp_tally *fp_tally_of(struct fp_site_tallies *tallies, uint32_t site)
{
    return &FP_ITEM_FOR(tallies->items, &tallies->positions, site, 0, {.site = site})->tally;
}

/* Leaves `from` empty, with its memory. */
static inline void fp_site_tallies_take(struct fp_site_tallies *to, struct fp_site_tallies *from)
{
    FP_EACH (item, from->items) {
        fp_tally_add(fp_tally_of(to, item->site), &item->tally);
        free(item->tally.operations.at);
    }
    from->items.count = 0;
    fp_map_clear(&from->positions);
}

/* Leaves it empty. */
static inline void fp_site_tallies_free(struct fp_site_tallies *tallies)
{
    FP_EACH (item, tallies->items)
        free(item->tally.operations.at);
    free(tallies->items.at);
    fp_map_free(&tallies->positions);
    *tallies = (struct fp_site_tallies){0};
}

#endif
