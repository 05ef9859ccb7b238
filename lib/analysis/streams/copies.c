#include "lib/analysis/streams/copies.h"

#include "lib/analysis/scene/scene.h"
#include "tracefmt/support/search.h"

static int compare_collisions(const void *first, const void *second)
{
    const struct fp_collision *a = first, *b = second;
    if (a->op != b->op)
        return FP_COMPARE(a->op, b->op);
    return a->site != b->site ? FP_COMPARE(a->site, b->site) : FP_COMPARE(a->bytes.first, b->bytes.first);
}

/* A copy's claim, and the last byte of all those up to it. */
struct copy {
    const struct fp_claim *claim;
    uint64_t reach;
};

typedef FP_VEC(struct copy) copy_list;

static size_t first_reaching(const copy_list *copies, uint64_t address)
{
    size_t i;
    FP_LOWER_BOUND(i, copies->count, copies->at[i].reach < address);
    return i;
}

/* Gives each byte of the claim to the first copy that races on it. */
static void collide(const struct fp_claim *claim, const copy_list *copies, struct fp_host_order *order,
                    fp_collisions *found)
{
    struct fp_range left = claim->bytes;
    for (size_t i = first_reaching(copies, left.first);
         i < copies->count && copies->at[i].claim->bytes.first <= left.last; i++) {
        const struct fp_claim *copy = copies->at[i].claim;
        size_t event = order->ops.at[copy->op].event;
        if (!(claim->writes || copy->writes) || !fp_ranges_meet(left, copy->bytes) ||
            fp_host_ordered(order, event, order->ops.at[claim->op].event))
            continue;
        struct fp_range bytes = {FP_MAX(left.first, copy->bytes.first), FP_MIN(left.last, copy->bytes.last)};
        FP_PUSH(*found) = (struct fp_collision){bytes, claim->op, claim->site, event, copy->writes};
        if (bytes.last == left.last)
            return;
        left.first = bytes.last + 1;
    }
}

fp_collisions fp_find_collisions(const fp_claims *claims, struct fp_host_order *order)
{
    fp_collisions found = {0};
    copy_list copies = {0};
    uint64_t reach = 0;
    FP_EACH (claim, *claims)
        if (claim->site == FP_HOST_COPY) {
            reach = FP_MAX(reach, claim->bytes.last);
            FP_PUSH(copies) = (struct copy){claim, reach};
        }
    FP_EACH (claim, *claims)
        if (claim->site != FP_HOST_COPY)
            collide(claim, &copies, order, &found);
    free(copies.at);
    FP_SORT(found, compare_collisions);
    return found;
}

static const struct fp_collision *collision_at(const struct fp_collision *collisions, size_t count, uint32_t site,
                                               struct fp_range bytes)
{
    size_t i;
    FP_LOWER_BOUND(i, count,
                   collisions[i].site < site || (collisions[i].site == site && collisions[i].bytes.last < bytes.first));
    return i < count && collisions[i].site == site && fp_ranges_meet(collisions[i].bytes, bytes) ? &collisions[i]
                                                                                                 : NULL;
}

static void report_step(const struct fp_subject *subject, const struct fp_segment *segment, const struct fp_step *step,
                        const struct fp_collision *collisions, size_t count, struct fp_findings *findings)
{
    bool undecided = subject->run.trace->header.unordered;
    struct fp_race race = {.severity = undecided ? FP_NOTE : FP_ERROR,
                           .kind = undecided ? FP_KIND_UNDECIDED : FP_KIND_CROSS_STREAM,
                           .space = FP_SPACE_GLOBAL};
    struct fp_range bytes[32];
    fp_lane_bytes(segment, step, &subject->sites[step->site], bytes);
    FP_EACH_LANE (lane, step->mask) {
        const struct fp_collision *collision = collision_at(collisions, count, step->site, bytes[lane]);
        if (!collision || race.count++)
            continue;
        race.kinds = 1U << race.kind;
        race.address = FP_MAX(bytes[lane].first, collision->bytes.first);
        race.accesses[0] = fp_access_at(subject, fp_place_of(0, segment, step, lane));
        race.accesses[1] = (struct fp_access){.site = FP_HOST_COPY,
                                              .launch = subject->run.index,
                                              .position = collision->copy,
                                              .writes = collision->copy_writes};
    }
    if (race.count)
        fp_findings_add_race(findings, &race);
}

void fp_report_collisions(const struct fp_subject *subject, const struct fp_collision *collisions, size_t count,
                          struct fp_findings *findings)
{
    for (size_t i = 0; count && i < subject->run.segment_count; i++)
        FP_EACH_GLOBAL_ACCESS (step, subject, &subject->run.segments[i])
            report_step(subject, &subject->run.segments[i], step, collisions, count, findings);
}
