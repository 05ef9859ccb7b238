#include "lib/analysis/streams/roles.h"

bool fp_sift_hulls(struct fp_region_state *region)
{
    for (size_t op = region->ops.first; op < region->ops.end; op++) {
        uint32_t launch = fp_op_at(region, op)->launch;
        if (launch == FP_NO_LAUNCH) {
            fp_add_copy_footprints(&region->footprints, &region->trace->events.at[fp_op_at(region, op)->event].copy,
                                   (uint32_t)op);
            continue;
        }
        fp_footprints *hulls = &region->launches[launch].hulls;
        if (!hulls->at && region->trace->launches.at[launch].records &&
            !fp_read_hull_footprints(hulls, region->trace, launch, region->err))
            return false;
        FP_EACH (footprint, *hulls) {
            footprint->op = (uint32_t)op;
            FP_PUSH(region->footprints) = *footprint;
        }
        free(hulls->at);
        *hulls = (fp_footprints){0};
    }
    fp_footprints_sift(&region->footprints, region->order, region->known);
    return true;
}

/* Replaces the hulls that are left with the bytes really touched. */
static bool add_exact_footprints(struct fp_region_state *region)
{
    fp_ranges wanted = {0};
    size_t copies = 0;
    FP_EACH (footprint, region->footprints) {
        fp_ranges_append(&wanted, footprint->bytes);
        if (footprint->site == FP_HOST_COPY)
            region->footprints.at[copies++] = *footprint;
        else
            fp_region_op_at(region, footprint->op)->roles = FP_SUSPECT;
    }
    region->footprints.count = copies;
    bool ok = true;
    for (size_t op = region->ops.first; ok && op < region->ops.end; op++)
        ok = !fp_region_op_at(region, op)->roles ||
             fp_read_exact_footprints(&region->footprints, region->trace, fp_op_at(region, op)->launch, (uint32_t)op,
                                      &wanted, region->err);
    free(wanted.at);
    fp_footprints_sift(&region->footprints, region->order, region->known);
    return ok;
}

/* Whether a run of footprints holds nothing but atomics that are morally strong with one another. */
static bool only_atomics(const struct fp_region_state *region, size_t first, size_t end)
{
    const struct fp_footprint_range *footprints = region->footprints.at;
    for (size_t i = first; i < end; i++) {
        const struct fp_site *site = &region->trace->sites.at[footprints[i].site];
        bool one_device = fp_op_at(region, footprints[i].op)->device == fp_op_at(region, footprints[first].op)->device;
        if (!fp_is_atomic(site) || site->scope < FP_SCOPE_GPU || !one_device ||
            site->size != region->trace->sites.at[footprints[first].site].size)
            return false;
    }
    return true;
}

/* Given the launches' footprints alone. */
static void find_launch_overlaps(struct fp_region_state *region)
{
    for (size_t first = 0, end; first < region->footprints.count; first = end) {
        end = fp_footprints_run_end(&region->footprints, first);
        bool candidates = !only_atomics(region, first, end);
        for (const struct fp_footprint_range *footprint = &region->footprints.at[first];
             footprint < region->footprints.at + end; footprint++) {
            bool strong = region->trace->sites.at[footprint->site].traits & FP_STRONG;
            fp_region_op_at(region, footprint->op)->roles |=
                (strong ? FP_COMMUNICATES : 0) | (candidates ? FP_OVERLAPS : 0);
            region->launches[fp_op_at(region, footprint->op)->launch].communicates |=
                strong && !region->trace->header.unordered;
            if (candidates)
                fp_wordset_add(&region->candidates, footprint->bytes, NULL);
        }
    }
}

/* Leaves the launches' footprints alone in the list. */
static void find_collisions(struct fp_region_state *region)
{
    region->collisions = fp_find_collisions(&region->footprints, region->order);
    FP_EACH (collision, region->collisions) {
        fp_region_op_at(region, collision->op)->roles |= FP_COLLIDES;
        fp_wordset_add(&region->collided, collision->bytes, NULL);
    }
    size_t kept = 0;
    FP_EACH (footprint, region->footprints)
        if (footprint->site == FP_HOST_COPY)
            fp_region_op_at(region, footprint->op)->roles |= FP_COLLIDES;
        else
            region->footprints.at[kept++] = *footprint;
    if (kept < region->footprints.count) {
        region->footprints.count = kept;
        fp_footprints_sift(&region->footprints, region->order, region->known);
    }
}

bool fp_assign_roles(struct fp_region_state *region)
{
    if (!add_exact_footprints(region))
        return false;
    find_collisions(region);
    find_launch_overlaps(region);
    return true;
}
