#include "lib/analysis/streams/claims.h"

#include "lib/analysis/result.h"
#include "lib/support/map.h"
#include "lib/support/sort.h"

void fp_claim_copy(fp_claims *claims, const struct fp_copy *copy, uint32_t op)
{
    if (copy->dst && copy->size)
        FP_PUSH(*claims) = (struct fp_claim){fp_range_at(copy->dst, copy->size), op, FP_HOST_COPY, true};
    if (copy->src && copy->size)
        FP_PUSH(*claims) = (struct fp_claim){fp_range_at(copy->src, copy->size), op, FP_HOST_COPY, false};
}

static void claim(fp_claims *claims, const struct fp_subject *subject, uint32_t op, uint32_t site,
                  struct fp_range bytes)
{
    if (bytes.first <= bytes.last)
        FP_PUSH(*claims) = (struct fp_claim){bytes, op, site, subject->sites[site].traits & FP_WRITES};
}

void fp_claim_hulls(fp_claims *claims, const struct fp_subject *subject)
{
    FP_EACH (site, subject->global_sites)
        claim(claims, subject, 0, site->site, site->hull);
}

/* One site's bytes so far. They are normalized each time that they double, to stay in proportion to the footprint. */
struct footprint {
    fp_ranges ranges;
    size_t normalized;
};

static void add_step(struct footprint *footprint, const struct fp_segment *segment, const struct fp_step *step,
                     const struct fp_site *site, const fp_ranges *wanted)
{
    struct fp_range bytes[32];
    uint32_t lanes = 1;
    if (!fp_step_is_dense(segment, step, site, bytes)) {
        fp_lane_bytes(segment, step, site, bytes);
        lanes = step->mask;
    }
    FP_EACH_LANE (lane, lanes)
        if (fp_ranges_hit(wanted, bytes[lane]))
            fp_ranges_append(&footprint->ranges, bytes[lane]);
    if (footprint->ranges.count > 2 * footprint->normalized + 4096) {
        fp_ranges_normalize(&footprint->ranges);
        footprint->normalized = footprint->ranges.count;
    }
}

void fp_claim_exactly(fp_claims *claims, const struct fp_subject *subject, uint32_t op, const fp_ranges *wanted)
{
    struct footprint *footprints = FP_NEW(footprints, subject->global_sites.count);
    for (size_t i = 0; i < subject->run.segment_count; i++) {
        const struct fp_segment *segment = &subject->run.segments[i];
        FP_EACH_GLOBAL_ACCESS (step, subject, segment)
            add_step(&footprints[fp_digest_of(subject, segment)->extents[step->slot].site], segment, step,
                     &subject->sites[step->site], wanted);
    }
    for (size_t i = 0; i < subject->global_sites.count; i++) {
        fp_ranges_normalize(&footprints[i].ranges);
        FP_EACH (range, footprints[i].ranges)
            claim(claims, subject, op, subject->global_sites.at[i].site, *range);
        free(footprints[i].ranges.at);
    }
    free(footprints);
}

size_t fp_claims_run_end(const fp_claims *claims, size_t first)
{
    size_t end = first + 1;
    for (uint64_t last = claims->at[first].bytes.last; end < claims->count && claims->at[end].bytes.first <= last;
         end++)
        last = FP_MAX(last, claims->at[end].bytes.last);
    return end;
}

/* One stream's reads, or its writes, in a run of claims. */
struct queue {
    uint32_t stream, last_op;
    bool writes;
    FP_VEC(size_t) unkept; /* its claims that have no rival yet, oldest first */
};

struct sifter {
    const fp_claims *claims;
    struct fp_host_order *order;
    bool *kept;
    FP_VEC(struct fp_keyed) by_op;
    FP_VEC(struct queue) queues;
    size_t queues_made; /* their lists are reused */
};

static bool concurrent(const struct sifter *sifter, uint32_t a, uint32_t b)
{
    return !fp_host_ordered(sifter->order, sifter->order->ops.at[a].event, sifter->order->ops.at[b].event);
}

static void meet_queues(struct sifter *sifter, size_t index)
{
    const struct fp_claim *claims = sifter->claims->at, *claim = &claims[index];
    uint32_t stream = sifter->order->ops.at[claim->op].stream;
    struct queue *own = NULL;
    FP_EACH (queue, sifter->queues) {
        if (queue->stream == stream && queue->writes == claim->writes)
            own = queue;
        if (queue->stream == stream || !(queue->writes || claim->writes) ||
            (sifter->kept[index] && !queue->unkept.count) || !concurrent(sifter, queue->last_op, claim->op))
            continue;
        sifter->kept[index] = true;
        while (queue->unkept.count &&
               concurrent(sifter, claims[queue->unkept.at[queue->unkept.count - 1]].op, claim->op))
            sifter->kept[queue->unkept.at[--queue->unkept.count]] = true;
    }
    if (!own) {
        own = &FP_PUSH(sifter->queues);
        if (sifter->queues.count > sifter->queues_made) {
            *own = (struct queue){0};
            sifter->queues_made++;
        }
        own->stream = stream;
        own->writes = claim->writes;
        own->unkept.count = 0;
    }
    own->last_op = claim->op;
    if (!sifter->kept[index])
        FP_PUSH(own->unkept) = index;
}

/* Takes all claims of a run to meet one another. */
static void sift_run(struct sifter *sifter, size_t first, size_t end)
{
    bool any_write = false;
    sifter->by_op.count = sifter->queues.count = 0;
    for (size_t i = first; i < end; i++) {
        FP_PUSH(sifter->by_op) = (struct fp_keyed){sifter->claims->at[i].op, i};
        any_write |= sifter->claims->at[i].writes;
    }
    if (!any_write || end - first < 2)
        return;
    fp_sort_keyed(sifter->by_op.at, sifter->by_op.count);
    FP_EACH (item, sifter->by_op)
        meet_queues(sifter, item->value);
}

static void sort_claims(fp_claims *claims)
{
    struct fp_keyed *order = fp_resize(NULL, claims->count, sizeof *order);
    struct fp_claim *sorted = fp_resize(NULL, claims->count, sizeof *sorted);
    for (size_t i = 0; i < claims->count; i++)
        order[i] = (struct fp_keyed){claims->at[i].bytes.first, i};
    fp_sort_keyed(order, claims->count);
    for (size_t i = 0; i < claims->count; i++)
        sorted[i] = claims->at[order[i].value];
    free(claims->at);
    free(order);
    *claims = (fp_claims){sorted, claims->count, claims->count};
}

void fp_claims_sift(fp_claims *claims, struct fp_host_order *order)
{
    /* A wide claim that is dropped, such as a first memset, lets its run fall apart into smaller ones. */
    enum { ROUNDS = 4 };
    struct sifter sifter = {.claims = claims, .order = order};
    sort_claims(claims);
    size_t before = SIZE_MAX;
    for (int round = 0; round < ROUNDS && claims->count < before; round++) {
        before = claims->count;
        FP_NEW(sifter.kept, before);
        for (size_t first = 0, end; first < before; first = end)
            sift_run(&sifter, first, end = fp_claims_run_end(claims, first));
        claims->count = 0;
        for (size_t i = 0; i < before; i++)
            if (sifter.kept[i])
                claims->at[claims->count++] = claims->at[i];
        free(sifter.kept);
    }
    for (size_t i = 0; i < sifter.queues_made; i++)
        free(sifter.queues.at[i].unkept.at);
    free(sifter.queues.at);
    free(sifter.by_op.at);
}
