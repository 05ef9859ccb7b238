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
    uint64_t statement;     /* 0 unless errors are known */
    uint32_t newest_unkept; /* of its footprints that have no rival yet, as a position in `by_op` plus 1 */
};

struct sifter {
    const fp_footprints *footprints;
    struct fp_host_order *order;
    const struct fp_known_errors *known;
    struct fp_map statement_numbers; /* by site and kernel */
    FP_VEC(uint64_t) statements;
    bool *kept;
    /* The run's footprints in the order of their operations. Once one is in a queue, its key is the unkept one before
     * it. */
    FP_VEC(struct fp_keyed) by_op;
    FP_VEC(struct queue) queues[2]; /* of reads, and of writes */
    struct fp_map queue_numbers;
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

static void meet_queue(struct sifter *sifter, struct queue *queue, size_t index, uint64_t statement)
{
    const struct fp_footprint_range *footprints = sifter->footprints->at;
    uint32_t op = footprints[index].op;
    if ((statement && fp_is_known_error(sifter->known, statement, queue->statement, FP_SPACE_GLOBAL)) ||
        !concurrent(sifter, queue->last_op, op))
        return;
    sifter->kept[index] = true;
    while (queue->newest_unkept) {
        struct fp_keyed unkept = sifter->by_op.at[queue->newest_unkept - 1];
        if (!concurrent(sifter, footprints[unkept.value].op, op))
            break;
        sifter->kept[unkept.value] = true;
        queue->newest_unkept = (uint32_t)unkept.key;
    }
}

static void meet_queues(struct sifter *sifter, struct fp_keyed *item)
{
    const struct fp_footprint_range *footprint = &sifter->footprints->at[item->value];
    uint32_t stream = sifter->order->ops.at[footprint->op].stream;
    uint64_t statement = statement_of(sifter, footprint);
    for (int writes = !footprint->writes; writes < 2; writes++)
        FP_EACH (queue, sifter->queues[writes])
            if (queue->stream != stream && (queue->newest_unkept || !sifter->kept[item->value]))
                meet_queue(sifter, queue, item->value, statement);
    struct queue *own = FP_ITEM_FOR(sifter->queues[footprint->writes], &sifter->queue_numbers, statement,
                                    2 * stream + footprint->writes, {.stream = stream, .statement = statement});
    own->last_op = footprint->op;
    if (!sifter->kept[item->value]) {
        item->key = own->newest_unkept;
        own->newest_unkept = (uint32_t)(item - sifter->by_op.at) + 1;
    }
}

/* Takes all footprints of a run to meet one another. */
static void keep_rivals(struct sifter *sifter, size_t first, size_t end)
{
    sifter->by_op.count = sifter->queues[0].count = sifter->queues[1].count = 0;
    fp_map_clear(&sifter->queue_numbers);
    for (size_t i = first; i < end; i++)
        FP_PUSH(sifter->by_op) = (struct fp_keyed){sifter->footprints->at[i].op, i};
    fp_sort_keyed(sifter->by_op.at, sifter->by_op.count);
    FP_EACH (item, sifter->by_op)
        meet_queues(sifter, item);
}

static void sort_footprints(fp_footprints *footprints)
{
    bool is_sorted = true;
    for (size_t i = 1; i < footprints->count && is_sorted; i++)
        is_sorted = footprints->at[i - 1].bytes.first <= footprints->at[i].bytes.first;
    if (is_sorted)
        return;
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

/* Whether a footprint conflicts with one of its run that may be concurrent. What is ordered with an operation of a
 * stream is ordered with those further away in it too. */
static bool has_rival(struct sifter *sifter, size_t first, size_t end, const struct fp_footprint_range *own)
{
    fp_map_clear(&sifter->queue_numbers);
    for (const struct fp_footprint_range *other = sifter->footprints->at + first; other < sifter->footprints->at + end;
         other++) {
        bool is_later = other->op > own->op;
        uint32_t distance = is_later ? other->op - own->op : own->op - other->op;
        if (!distance || !(own->writes || other->writes))
            continue;
        uint32_t *nearest = fp_map_slot(&sifter->queue_numbers, sifter->order->ops.at[other->op].stream, is_later);
        if (*nearest && *nearest <= distance)
            continue;
        *nearest = distance;
        if (concurrent(sifter, own->op, other->op))
            return true;
    }
    return false;
}

static bool may_conflict(const struct sifter *sifter, size_t first, size_t end)
{
    const struct fp_footprint_range *footprints = sifter->footprints->at;
    const struct fp_host_op *ops = sifter->order->ops.at;
    bool any_write = false, one_stream = true;
    for (size_t i = first; i < end && (one_stream || !any_write); i++) {
        any_write |= footprints[i].writes;
        one_stream = one_stream && ops[footprints[i].op].stream == ops[footprints[first].op].stream;
    }
    return any_write && !one_stream;
}

static uint64_t width_of(const struct fp_footprint_range *footprint)
{
    return footprint->bytes.last - footprint->bytes.first;
}

/* If a long run has a footprint that is far wider than its last and has no rival, keeps all but that and returns true.
 */
static bool drop_widest(struct sifter *sifter, size_t first, size_t end)
{
    enum { LONG_RUN = 1024 };
    const struct fp_footprint_range *footprints = sifter->footprints->at, *widest = &footprints[first];
    if (end - first < LONG_RUN)
        return false;
    for (size_t i = first; i < end; i++)
        if (width_of(&footprints[i]) > width_of(widest))
            widest = &footprints[i];
    if (width_of(widest) / 2 <= width_of(&footprints[end - 1]) || has_rival(sifter, first, end, widest))
        return false;
    for (size_t i = first; i < end; i++)
        sifter->kept[i] = &footprints[i] != widest;
    return true;
}

/* Moves the footprints that are kept to the front of the range, and returns where they end. A wide one that is dropped,
 * such as a first memset, lets its run fall apart into smaller ones, which are sifted again. */
static size_t sift_range(struct sifter *sifter, size_t first, size_t end, unsigned rounds_left)
{
    struct fp_footprint_range *footprints = sifter->footprints->at;
    size_t kept = first;
    for (size_t run_end; first < end; first = run_end) {
        run_end = fp_footprints_run_end(&(fp_footprints){footprints, end, end}, first);
        if (!may_conflict(sifter, first, run_end))
            continue;
        memset(sifter->kept + first, 0, (run_end - first) * sizeof *sifter->kept);
        bool is_sifted = !(rounds_left && drop_widest(sifter, first, run_end));
        if (is_sifted)
            keep_rivals(sifter, first, run_end);
        size_t start = kept;
        for (size_t i = first; i < run_end; i++)
            if (sifter->kept[i])
                footprints[kept++] = footprints[i];
        if (rounds_left && start < kept &&
            (!is_sifted || fp_footprints_run_end(&(fp_footprints){footprints, kept, kept}, start) < kept))
            kept = sift_range(sifter, start, kept, rounds_left - 1);
    }
    return kept;
}

void fp_footprints_sift(fp_footprints *footprints, struct fp_host_order *order, const struct fp_known_errors *known)
{
    enum { ROUNDS = 5 };
    struct sifter sifter = {.footprints = footprints, .order = order, .known = known};
    sort_footprints(footprints);
    sifter.kept = fp_resize(NULL, footprints->count, sizeof *sifter.kept);
    footprints->count = sift_range(&sifter, 0, footprints->count, ROUNDS);
    free(sifter.kept);
    free(sifter.queues[0].at);
    free(sifter.queues[1].at);
    fp_map_free(&sifter.queue_numbers);
    free(sifter.by_op.at);
    free(sifter.statements.at);
    fp_map_free(&sifter.statement_numbers);
}
