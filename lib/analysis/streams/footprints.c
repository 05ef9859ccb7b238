#include "lib/analysis/streams/footprints.h"

#include "lib/analysis/result.h"
#include "lib/support/map.h"
#include "lib/support/sort.h"

void fp_add_copy_footprints(fp_footprints *footprints, const struct fp_copy *copy, uint32_t op)
{
    if (copy->dst && copy->size)
        FP_PUSH(*footprints) = (struct fp_footprint_range){fp_range_at(copy->dst, copy->size), op, FP_HOST_COPY, true};
    if (copy->src && copy->size)
        FP_PUSH(*footprints) = (struct fp_footprint_range){fp_range_at(copy->src, copy->size), op, FP_HOST_COPY, false};
}

static void add_footprint(fp_footprints *footprints, const struct fp_loaded_launch *loaded, uint32_t op, uint32_t site,
                          struct fp_range bytes)
{
    if (bytes.first <= bytes.last)
        FP_PUSH(*footprints) = (struct fp_footprint_range){bytes, op, site, loaded->sites[site].traits & FP_WRITES};
}

void fp_add_hull_footprints(fp_footprints *footprints, const struct fp_loaded_launch *loaded)
{
    FP_EACH (site, loaded->global_sites)
        add_footprint(footprints, loaded, 0, site->site, site->hull);
}

/* One site's bytes so far. They are normalized each time that they double, to stay in proportion to the footprint. */
struct site_bytes {
    fp_ranges ranges;
    size_t normalized;
};

static void add_step(struct site_bytes *site_bytes, const struct fp_segment *segment, const struct fp_step *step,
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
            fp_ranges_append(&site_bytes->ranges, bytes[lane]);
    if (site_bytes->ranges.count > 2 * site_bytes->normalized + 4096) {
        fp_ranges_normalize(&site_bytes->ranges);
        site_bytes->normalized = site_bytes->ranges.count;
    }
}

void fp_add_exact_footprints(fp_footprints *footprints, const struct fp_loaded_launch *loaded, uint32_t op,
                             const fp_ranges *wanted)
{
    struct site_bytes *of_sites = FP_NEW(of_sites, loaded->global_sites.count);
    for (size_t i = 0; i < loaded->run.segment_count; i++) {
        const struct fp_segment *segment = &loaded->run.segments[i];
        FP_EACH_GLOBAL_ACCESS (step, loaded, segment)
            add_step(&of_sites[fp_digest_of(loaded, segment)->extents[step->slot].site], segment, step,
                     &loaded->sites[step->site], wanted);
    }
    for (size_t i = 0; i < loaded->global_sites.count; i++) {
        fp_ranges_normalize(&of_sites[i].ranges);
        FP_EACH (range, of_sites[i].ranges)
            add_footprint(footprints, loaded, op, loaded->global_sites.at[i].site, *range);
        free(of_sites[i].ranges.at);
    }
    free(of_sites);
}

size_t fp_footprints_run_end(const fp_footprints *footprints, size_t first)
{
    size_t end = first + 1;
    for (uint64_t last = footprints->at[first].bytes.last;
         end < footprints->count && footprints->at[end].bytes.first <= last; end++)
        last = FP_MAX(last, footprints->at[end].bytes.last);
    return end;
}

/* One stream's reads, or its writes, in a run of footprints. */
struct queue {
    uint32_t stream, last_op;
    bool writes;
    FP_VEC(size_t) unkept; /* its footprints that have no rival yet, oldest first */
};

struct sifter {
    const fp_footprints *footprints;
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
    const struct fp_footprint_range *footprints = sifter->footprints->at, *footprint = &footprints[index];
    uint32_t stream = sifter->order->ops.at[footprint->op].stream;
    struct queue *own = NULL;
    FP_EACH (queue, sifter->queues) {
        if (queue->stream == stream && queue->writes == footprint->writes)
            own = queue;
        if (queue->stream == stream || !(queue->writes || footprint->writes) ||
            (sifter->kept[index] && !queue->unkept.count) || !concurrent(sifter, queue->last_op, footprint->op))
            continue;
        sifter->kept[index] = true;
        while (queue->unkept.count &&
               concurrent(sifter, footprints[queue->unkept.at[queue->unkept.count - 1]].op, footprint->op))
            sifter->kept[queue->unkept.at[--queue->unkept.count]] = true;
    }
    if (!own) {
        own = &FP_PUSH(sifter->queues);
        if (sifter->queues.count > sifter->queues_made) {
            *own = (struct queue){0};
            sifter->queues_made++;
        }
        own->stream = stream;
        own->writes = footprint->writes;
        own->unkept.count = 0;
    }
    own->last_op = footprint->op;
    if (!sifter->kept[index])
        FP_PUSH(own->unkept) = index;
}

/* Takes all footprints of a run to meet one another. */
static void sift_run(struct sifter *sifter, size_t first, size_t end)
{
    bool any_write = false;
    sifter->by_op.count = sifter->queues.count = 0;
    for (size_t i = first; i < end; i++) {
        FP_PUSH(sifter->by_op) = (struct fp_keyed){sifter->footprints->at[i].op, i};
        any_write |= sifter->footprints->at[i].writes;
    }
    if (!any_write || end - first < 2)
        return;
    fp_sort_keyed(sifter->by_op.at, sifter->by_op.count);
    FP_EACH (item, sifter->by_op)
        meet_queues(sifter, item->value);
}

static void sort_footprints(fp_footprints *footprints)
{
    struct fp_keyed *order = fp_resize(NULL, footprints->count, sizeof *order);
    struct fp_footprint_range *sorted = fp_resize(NULL, footprints->count, sizeof *sorted);
    for (size_t i = 0; i < footprints->count; i++)
        order[i] = (struct fp_keyed){footprints->at[i].bytes.first, i};
    fp_sort_keyed(order, footprints->count);
    for (size_t i = 0; i < footprints->count; i++)
        sorted[i] = footprints->at[order[i].value];
    free(footprints->at);
    free(order);
    *footprints = (fp_footprints){sorted, footprints->count, footprints->count};
}

void fp_footprints_sift(fp_footprints *footprints, struct fp_host_order *order)
{
    /* A wide footprint that is dropped, such as a first memset, lets its run fall apart into smaller ones. */
    enum { ROUNDS = 4 };
    struct sifter sifter = {.footprints = footprints, .order = order};
    sort_footprints(footprints);
    size_t before = SIZE_MAX;
    for (int round = 0; round < ROUNDS && footprints->count < before; round++) {
        before = footprints->count;
        FP_NEW(sifter.kept, before);
        for (size_t first = 0, end; first < before; first = end)
            sift_run(&sifter, first, end = fp_footprints_run_end(footprints, first));
        footprints->count = 0;
        for (size_t i = 0; i < before; i++)
            if (sifter.kept[i])
                footprints->at[footprints->count++] = footprints->at[i];
        free(sifter.kept);
    }
    for (size_t i = 0; i < sifter.queues_made; i++)
        free(sifter.queues.at[i].unkept.at);
    free(sifter.queues.at);
    free(sifter.by_op.at);
}
