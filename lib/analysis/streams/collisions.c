#include "lib/analysis/streams/collisions.h"

#include "lib/analysis/result.h"
#include "lib/support/search.h"

static int compare_collisions(const void *first, const void *second)
{
    const struct fp_collision *a = first, *b = second;
    if (a->op != b->op)
        return FP_COMPARE(a->op, b->op);
    return a->site != b->site ? FP_COMPARE(a->site, b->site) : FP_COMPARE(a->bytes.first, b->bytes.first);
}

/* A copy's footprint, and the last byte of all those up to it. */
struct copy {
    const struct fp_footprint_range *footprint;
    uint64_t reach;
};

typedef FP_VEC(struct copy) copy_list;

static size_t first_reaching(const copy_list *copies, uint64_t address)
{
    size_t i;
    FP_LOWER_BOUND(i, copies->count, copies->at[i].reach < address);
    return i;
}

/* Gives each byte of the footprint to the first copy that races on it. Two copies collide in the footprint of the
 * later. */
static void collide(const struct fp_footprint_range *footprint, const copy_list *copies, struct fp_host_order *order,
                    fp_collisions *found)
{
    struct fp_range left = footprint->bytes;
    bool is_copy = footprint->site == FP_HOST_COPY;
    for (size_t i = first_reaching(copies, left.first);
         i < copies->count && copies->at[i].footprint->bytes.first <= left.last; i++) {
        const struct fp_footprint_range *copy = copies->at[i].footprint;
        size_t event = order->ops.at[copy->op].event;
        if (!(footprint->writes || copy->writes) || (is_copy && copy->op >= footprint->op) ||
            !fp_ranges_meet(left, copy->bytes) || fp_host_ordered(order, event, order->ops.at[footprint->op].event))
            continue;
        struct fp_range bytes = {FP_MAX(left.first, copy->bytes.first), FP_MIN(left.last, copy->bytes.last)};
        FP_PUSH(*found) = (struct fp_collision){bytes, footprint->op, footprint->site, copy->op};
        if (bytes.last == left.last)
            return;
        left.first = bytes.last + 1;
    }
}

fp_collisions fp_find_collisions(const fp_footprints *footprints, struct fp_host_order *order)
{
    fp_collisions found = {0};
    copy_list copies = {0};
    uint64_t reach = 0;
    FP_EACH (footprint, *footprints)
        if (footprint->site == FP_HOST_COPY) {
            reach = FP_MAX(reach, footprint->bytes.last);
            FP_PUSH(copies) = (struct copy){footprint, reach};
        }
    FP_EACH (footprint, *footprints)
        collide(footprint, &copies, order, &found);
    free(copies.at);
    FP_SORT(found, compare_collisions);
    return found;
}

const struct fp_collision *fp_collision_at(const fp_collisions *collisions, uint32_t op, uint32_t site,
                                           struct fp_range bytes)
{
    const struct fp_collision *all = collisions->at;
    size_t i;
    FP_LOWER_BOUND(i, collisions->count,
                   all[i].op != op       ? all[i].op < op
                   : all[i].site != site ? all[i].site < site
                                         : all[i].bytes.last < bytes.first);
    return i < collisions->count && all[i].op == op && all[i].site == site && fp_ranges_meet(all[i].bytes, bytes)
               ? &all[i]
               : NULL;
}
