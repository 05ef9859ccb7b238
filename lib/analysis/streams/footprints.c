#include "lib/analysis/streams/footprints.h"

#include "lib/analysis/base/source.h"
#include "lib/support/map.h"
#include "lib/support/sort.h"

void fp_add_copy_footprints(fp_footprints *footprints, const struct fp_copy *copy, uint32_t op)
{
    if (copy->dst && copy->size)
        FP_PUSH(*footprints) = (struct fp_footprint_range){fp_range_at(copy->dst, copy->size), op, FP_HOST_COPY, true};
    if (copy->src && copy->size)
        FP_PUSH(*footprints) = (struct fp_footprint_range){fp_range_at(copy->src, copy->size), op, FP_HOST_COPY, false};
}

static void add_footprint(fp_footprints *footprints, const struct fp_site *sites, uint32_t op, uint32_t site,
                          struct fp_range bytes)
{
    if (bytes.first <= bytes.last)
        FP_PUSH(*footprints) = (struct fp_footprint_range){bytes, op, site, sites[site].traits & FP_WRITES};
}

void fp_add_hull_footprints(fp_footprints *footprints, const struct fp_loaded_launch *loaded)
{
    FP_EACH (site, loaded->global_sites)
        add_footprint(footprints, loaded->sites, 0, site->site, site->hull);
}

/* One site's bytes so far. They are normalized each time that they double, to stay in proportion to the footprint. */
struct site_bytes {
    uint32_t site;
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

/* The bytes of each site of one launch. */
struct reading {
    const fp_ranges *wanted; /* NULL for their hulls */
    FP_VEC(struct site_bytes) sites;
    struct fp_map numbers;
};

static struct site_bytes *bytes_of(struct reading *reading, uint32_t site)
{
    return FP_ITEM_FOR(reading->sites, &reading->numbers, site, 0, {.site = site});
}

static void read_hulls(void *reading, const struct fp_loaded_launch *stretch)
{
    FP_EACH (site, stretch->global_sites) {
        fp_ranges *hull = &bytes_of(reading, site->site)->ranges;
        if (!hull->count)
            FP_PUSH(*hull) = FP_NO_BYTES;
        *hull->at = fp_range_hull(*hull->at, site->hull);
    }
}

static void read_exactly(void *context, const struct fp_loaded_launch *stretch)
{
    struct reading *reading = context;
    for (const struct fp_segment *segment = stretch->run.segments;
         segment < stretch->run.segments + stretch->run.segment_count; segment++) {
        const struct fp_extent *extents = fp_digest_of(stretch, segment)->extents;
        bool any = false;
        for (uint32_t slot = 0; slot < segment->pattern->slot_count && !any; slot++)
            any = fp_ranges_hit(reading->wanted, fp_slot_bytes(&extents[slot], segment->bases[slot]));
        if (!any)
            continue;
        FP_EACH_GLOBAL_ACCESS (step, stretch, segment)
            add_step(bytes_of(reading, step->site), segment, step, &stretch->sites[step->site], reading->wanted);
    }
}

static void end_reading(struct reading *reading, fp_footprints *footprints, const struct fp_site *sites, uint32_t op)
{
    FP_EACH (site, reading->sites) {
        fp_ranges_normalize(&site->ranges);
        FP_EACH (range, site->ranges)
            add_footprint(footprints, sites, op, site->site, *range);
        free(site->ranges.at);
    }
    free(reading->sites.at);
    fp_map_free(&reading->numbers);
}

void fp_add_exact_footprints(fp_footprints *footprints, const struct fp_loaded_launch *loaded, uint32_t op,
                             const fp_ranges *wanted)
{
    struct reading reading = {.wanted = wanted};
    read_exactly(&reading, loaded);
    end_reading(&reading, footprints, loaded->sites, op);
}

bool fp_read_hull_footprints(fp_footprints *footprints, const struct fp_trace *trace, uint32_t launch,
                             struct fp_error *err)
{
    struct reading reading = {0};
    bool ok = fp_read_launch(trace, launch, read_hulls, &reading, err);
    end_reading(&reading, footprints, trace->sites.at, 0);
    return ok;
}

bool fp_read_exact_footprints(fp_footprints *footprints, const struct fp_trace *trace, uint32_t launch, uint32_t op,
                              const fp_ranges *wanted, struct fp_error *err)
{
    struct reading reading = {.wanted = wanted};
    bool ok = fp_read_launch(trace, launch, read_exactly, &reading, err);
    end_reading(&reading, footprints, trace->sites.at, op);
    return ok;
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
    uint64_t statement;    /* 0 unless errors are known */
    FP_VEC(size_t) unkept; /* its footprints that have no rival yet, oldest first */
};

struct sifter {
    const fp_footprints *footprints;
    struct fp_host_order *order;
    const struct fp_known_errors *known;
    struct fp_map statement_numbers; /* by site and kernel */
    FP_VEC(uint64_t) statements;
    bool *kept;
    FP_VEC(struct fp_keyed) by_op;
    FP_VEC(struct queue) queues;
    size_t queues_made; /* their lists are reused */
};

static bool concurrent(const struct sifter *sifter, uint32_t a, uint32_t b)
{
    return !fp_host_ordered(sifter->order, sifter->order->ops.at[a].event, sifter->order->ops.at[b].event);
}

static uint64_t statement_of(struct sifter *sifter, const struct fp_footprint_range *footprint)
{
    if (!fp_knows_errors_in(sifter->known, FP_SPACE_GLOBAL) || footprint->site == FP_HOST_COPY)
        return 0;
    const struct fp_trace *trace = sifter->known->trace;
    uint32_t launch = sifter->order->ops.at[footprint->op].launch;
    return *FP_ITEM_FOR(sifter->statements, &sifter->statement_numbers, footprint->site,
                        trace->launches.at[launch].kernel, fp_statement_of(trace, footprint->site, launch));
}

static void meet_queues(struct sifter *sifter, size_t index)
{
    const struct fp_footprint_range *footprints = sifter->footprints->at, *footprint = &footprints[index];
    uint32_t stream = sifter->order->ops.at[footprint->op].stream;
    uint64_t statement = statement_of(sifter, footprint);
    struct queue *own = NULL;
    FP_EACH (queue, sifter->queues) {
        if (queue->stream == stream && queue->writes == footprint->writes && queue->statement == statement)
            own = queue;
        if (queue->stream == stream || !(queue->writes || footprint->writes) ||
            (sifter->kept[index] && !queue->unkept.count) ||
            (statement && fp_is_known_error(sifter->known, statement, queue->statement, FP_SPACE_GLOBAL)) ||
            !concurrent(sifter, queue->last_op, footprint->op))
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
        own->statement = statement;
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

void fp_footprints_sift(fp_footprints *footprints, struct fp_host_order *order, const struct fp_known_errors *known)
{
    /* A wide footprint that is dropped, such as a first memset, lets its run fall apart into smaller ones. */
    enum { ROUNDS = 4 };
    struct sifter sifter = {.footprints = footprints, .order = order, .known = known};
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
    free(sifter.statements.at);
    fp_map_free(&sifter.statement_numbers);
}
