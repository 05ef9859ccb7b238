#include "lib/ptx/locs.h"

enum { MAX_CANDIDATES = 16, MAX_DEPTH = 255 };

static uint64_t key_of(const struct fp_position *position)
{
    return fp_hash(position, sizeof *position);
}

static bool same_position(const struct fp_locs *places, uint32_t place, const struct fp_position *position)
{
    return place && memcmp(&fp_loc_at(places, place)->position, position, sizeof *position) == 0;
}

static uint32_t depth_of(const struct fp_locs *places, uint32_t place)
{
    return place ? fp_loc_at(places, place)->depth : 0;
}

static uint32_t place_under(struct fp_locs *places, uint32_t caller, const struct fp_position *position)
{
    if (depth_of(places, caller) == MAX_DEPTH)
        caller = fp_loc_at(places, caller)->caller;
    uint32_t *known = fp_map_slot(&places->children, key_of(position), caller);
    if (!*known) {
        uint32_t *newest = fp_map_slot(&places->newest, key_of(position), 0), depth = depth_of(places, caller) + 1;
        FP_PUSH(places->all) = (struct fp_loc){*position, caller, depth, *newest};
        *known = *newest = (uint32_t)places->all.count;
    }
    return *known;
}

static uint32_t common_depth(const struct fp_locs *places, uint32_t a, uint32_t b)
{
    while (a != b) {
        uint32_t *deeper = depth_of(places, a) > depth_of(places, b) ? &a : &b;
        *deeper = fp_loc_at(places, *deeper)->caller;
    }
    return depth_of(places, a);
}

/* A .loc names its caller by position alone, and a function inlined twice has each position twice. The copy meant is
 * the one nearest to the code before; among equals, the newest. */
static uint32_t find_caller(struct fp_locs *places, const struct fp_position *position)
{
    for (uint32_t place = places->current; place; place = fp_loc_at(places, place)->caller)
        if (same_position(places, place, position))
            return place;
    uint32_t best = fp_map_get(&places->newest, key_of(position), 0), candidate = best, best_depth = 0;
    for (unsigned i = 0; candidate && i < MAX_CANDIDATES; i++, candidate = fp_loc_at(places, candidate)->earlier) {
        uint32_t depth = common_depth(places, candidate, places->current);
        if (depth > best_depth) {
            best = candidate;
            best_depth = depth;
        }
    }
    return best ? best : place_under(places, 0, position);
}

void fp_locs_move(struct fp_locs *places, const struct fp_position *position, const struct fp_position *inlined_at)
{
    places->current = place_under(places, inlined_at ? find_caller(places, inlined_at) : 0, position);
}

void fp_locs_rejoin(struct fp_locs *places, uint32_t comparison)
{
    if (!comparison || !same_position(places, places->current, &fp_loc_at(places, comparison)->position))
        return;
    uint32_t caller = fp_loc_at(places, comparison)->caller;
    if (caller &&
        same_position(places, fp_loc_at(places, places->current)->caller, &fp_loc_at(places, caller)->position))
        places->current = comparison;
}

void fp_locs_free(struct fp_locs *places)
{
    free(places->all.at);
    fp_map_free(&places->newest);
    fp_map_free(&places->children);
}
