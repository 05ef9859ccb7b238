#include "lib/stats/stats.h"

#include "lib/stats/batch.h"
#include "lib/stats/members.h"
#include "lib/support/attempt.h"
#include "lib/support/parallel.h"
#include "lib/support/sort.h"

#include <inttypes.h>

enum { STATS_VERSION = 1 };
/* Batches of small launches are measured side by side, a wave at a time, and then folded in order. */
enum { BATCH_LAUNCHES = 1024, BATCH_LISTED = 32, BATCH_RECORDS = 2 * FP_SMALL_LAUNCH, WAVE_BATCHES_PER_WORKER = 16 };

struct stream {
    uint64_t id;
    bool unknown; /* an unordered trace does not say which stream a copy was on */
    struct fp_totals totals;
};

struct gatherer {
    const struct fp_trace *trace;
    const struct fp_stats_options *options;
    struct fp_names names;
    FP_VEC(struct fp_chosen_launch) chosen;
    FP_VEC(struct fp_launch_batch) wave;
    FP_VEC(struct stream) streams;
    struct fp_map stream_positions;
    FP_VEC(struct fp_interval) intervals;
    uint64_t origin, records, records_done, unlisted;
    struct fp_totals **kernels;
    uint32_t *launches_left;      /* of each kernel */
    struct fp_site_tallies lines; /* by line, not by site */
    struct fp_map first_sites;    /* of each line that ran, plus 1 */
    cJSON *launches;
};

static uint32_t stream_position(struct gatherer *gatherer, uint64_t id, bool unknown)
{
    uint32_t *position = fp_map_slot(&gatherer->stream_positions, id, unknown);
    if (!*position) {
        FP_PUSH(gatherer->streams) = (struct stream){.id = id, .unknown = unknown};
        *position = (uint32_t)gatherer->streams.count;
    }
    return *position - 1;
}

static bool has_times(const struct fp_launch_entry *entry)
{
    return entry->end && entry->end->end_ns && entry->end->start_ns <= entry->end->end_ns;
}

static void choose_launches(struct gatherer *gatherer)
{
    const struct fp_stats_options *options = gatherer->options;
    gatherer->origin = UINT64_MAX;
    for (uint32_t i = 0; i < gatherer->trace->launches.count; i++) {
        const struct fp_launch_entry *entry = &gatherer->trace->launches.at[i];
        if (has_times(entry))
            gatherer->origin = FP_MIN(gatherer->origin, entry->end->start_ns);
        if ((options->skip && options->skip[i]) || (options->stream && *options->stream != entry->launch->stream))
            continue;
        FP_PUSH(gatherer->chosen) = (struct fp_chosen_launch){i, true};
        gatherer->launches_left[entry->kernel]++;
        gatherer->records += entry->records;
        uint32_t stream = stream_position(gatherer, entry->launch->stream, false);
        if (has_times(entry))
            FP_PUSH(gatherer->intervals) = (struct fp_interval){entry->end->start_ns, entry->end->end_ns, stream};
    }
}

static void list_only_largest(struct gatherer *gatherer)
{
    size_t count = gatherer->chosen.count;
    struct fp_keyed *order = fp_resize(NULL, count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct fp_keyed){~gatherer->trace->launches.at[gatherer->chosen.at[i].index].records, i};
    fp_sort_keyed(order, count);
    for (size_t i = FP_LARGEST_LAUNCHES; i < count; i++)
        gatherer->chosen.at[order[i].value].listed = false;
    gatherer->unlisted = count - FP_LARGEST_LAUNCHES;
    free(order);
}

static void count_copies(struct gatherer *gatherer)
{
    const uint64_t *only = gatherer->options->stream;
    bool unknown = gatherer->trace->header.unordered;
    FP_EACH (event, gatherer->trace->events) {
        if (event->type != FP_EVENT_COPY || gatherer->options->skip || gatherer->options->sites ||
            (only && (unknown || *only != event->copy.stream)))
            continue;
        uint32_t position = stream_position(gatherer, event->copy.stream, unknown);
        gatherer->streams.at[position].totals.copies++;
        gatherer->streams.at[position].totals.copied_bytes += event->copy.size;
    }
}

static void add_sizes(cJSON *object, const char *key, const uint32_t sizes[3])
{
    fp_json_add(object, key, cJSON_CreateDoubleArray((double[]){sizes[0], sizes[1], sizes[2]}, 3));
}

static void describe_launch(struct gatherer *gatherer, uint32_t index, const struct fp_totals *totals)
{
    const struct fp_launch_entry *entry = &gatherer->trace->launches.at[index];
    cJSON *object = cJSON_CreateObject();
    fp_json_add_count(object, "launch", index);
    fp_json_add_format(object, "id", "%" PRIu64, entry->launch->id);
    fp_json_add_text(object, "kernel", fp_names_demangle(&gatherer->names, gatherer->trace->kernels.at[entry->kernel]));
    fp_json_add_format(object, "stream", "%" PRIu64, entry->launch->stream);
    add_sizes(object, "grid", entry->launch->grid);
    add_sizes(object, "block", entry->launch->block);
    cJSON *time = fp_json_add(object, "time", has_times(entry) ? cJSON_CreateObject() : cJSON_CreateNull());
    if (has_times(entry)) {
        fp_json_add_count(time, "start_ns", entry->end->start_ns - gatherer->origin);
        fp_json_add_count(time, "end_ns", entry->end->end_ns - gatherer->origin);
    }
    fp_add_totals(object, totals, &gatherer->names, gatherer->options->dram, false);
    if (gatherer->options->take_launch)
        gatherer->options->take_launch(gatherer->options->context, object);
    else
        fp_json_append(gatherer->launches, object);
}

/* A kernel's footprint and contention are kept only from its first launch to its last. */
static void fold_into_kernel(struct gatherer *gatherer, uint32_t index, struct fp_totals *launches)
{
    if (!gatherer->kernels[index])
        FP_NEW(gatherer->kernels[index], 1);
    struct fp_totals *kernel = gatherer->kernels[index];
    bool last = (gatherer->launches_left[index] -= (uint32_t)launches->launches) == 0;
    struct fp_totals *whole = last && !kernel->launches ? launches : kernel;
    (whole == kernel ? fp_totals_add : fp_totals_add_numbers)(kernel, launches);
    if (!last)
        return;
    fp_totals_summarize(whole);
    kernel->size = whole->size;
    kernel->contended = whole->contended;
    fp_footprint_free(&kernel->footprint);
    fp_contention_free(&kernel->contention);
}

static void fold_batch(struct gatherer *gatherer, struct fp_launch_batch *batch)
{
    FP_EACH (sum, batch->sums) {
        const struct fp_launch_entry *entry = &gatherer->trace->launches.at[sum->first.index];
        if (sum->first.listed) {
            fp_totals_summarize(&sum->totals);
            describe_launch(gatherer, sum->first.index, &sum->totals);
        }
        fold_into_kernel(gatherer, entry->kernel, &sum->totals);
        uint32_t stream = stream_position(gatherer, entry->launch->stream, false);
        fp_totals_take(&gatherer->streams.at[stream].totals, &sum->totals);
    }
    FP_EACH (item, batch->sites.items) {
        uint32_t line = fp_names_line(&gatherer->names, item->site);
        uint32_t *first = fp_map_slot(&gatherer->first_sites, line, 0);
        *first = *first ? FP_MIN(*first, item->site + 1) : item->site + 1;
        fp_tally_add(fp_tally_of(&gatherer->lines, line), &item->tally);
    }
    for (size_t i = 0; i < batch->count; i++)
        gatherer->records_done += gatherer->trace->launches.at[batch->launches[i].index].records;
}

static void measure_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct gatherer *gatherer = context;
    fp_measure_batch(&gatherer->wave.at[index], gatherer->trace, gatherer->options);
}

static bool run_wave(struct gatherer *gatherer, struct fp_error *err)
{
    bool ok = true;
    fp_parallel(gatherer->wave.count, measure_one, gatherer);
    FP_EACH (batch, gatherer->wave) {
        if (ok && !(ok = batch->ok))
            *err = batch->err;
        if (ok)
            fold_batch(gatherer, batch);
        fp_launch_batch_free(batch);
    }
    gatherer->wave.count = 0;
    if (gatherer->options->progress)
        gatherer->options->progress(gatherer->records_done, gatherer->records);
    return ok;
}

static uint64_t records_of(const struct gatherer *gatherer, size_t chosen)
{
    return gatherer->trace->launches.at[gatherer->chosen.at[chosen].index].records;
}

/* Of a batch that starts with a small launch. */
static size_t batch_end(const struct gatherer *gatherer, size_t first)
{
    size_t end = first, last = FP_MIN(gatherer->chosen.count, first + BATCH_LAUNCHES), listed = 0;
    for (uint64_t records = 0;
         end < last && listed < BATCH_LISTED && records < BATCH_RECORDS && records_of(gatherer, end) < FP_SMALL_LAUNCH;
         end++) {
        records += records_of(gatherer, end);
        listed += gatherer->chosen.at[end].listed;
    }
    return end;
}

/* A large launch is a wave by itself, and so has all the threads. */
static bool measure_launches(struct gatherer *gatherer, struct fp_error *err)
{
    for (size_t first = 0, end; first < gatherer->chosen.count; first = end) {
        bool alone = records_of(gatherer, first) >= FP_SMALL_LAUNCH;
        if ((alone || gatherer->wave.count >= (size_t)WAVE_BATCHES_PER_WORKER * fp_workers()) &&
            !run_wave(gatherer, err))
            return false;
        end = alone ? first + 1 : batch_end(gatherer, first);
        FP_PUSH(gatherer->wave) =
            (struct fp_launch_batch){.launches = &gatherer->chosen.at[first], .count = end - first};
        if (alone && !run_wave(gatherer, err))
            return false;
    }
    return run_wave(gatherer, err);
}

static void describe_streamed(struct gatherer *gatherer, cJSON *object, struct fp_totals *totals,
                              const struct fp_busy *busy)
{
    fp_totals_summarize(totals);
    fp_add_busy(object, busy, gatherer->origin);
    fp_json_add_count(object, "copies", totals->copies);
    fp_json_add_count(object, "copied_bytes", totals->copied_bytes);
    fp_add_totals(object, totals, &gatherer->names, gatherer->options->dram, true);
}

static void describe_streams(struct gatherer *gatherer, cJSON *stats)
{
    cJSON *total = fp_json_add(stats, "total", cJSON_CreateObject());
    cJSON *streams = fp_json_add(stats, "streams", cJSON_CreateArray());
    struct fp_busy *each = fp_alloc(gatherer->streams.count, sizeof *each);
    struct fp_busy all =
        fp_measure_overlap(gatherer->intervals.at, gatherer->intervals.count, each, gatherer->streams.count);
    struct fp_totals sum = {0};
    FP_EACH (stream, gatherer->streams) {
        cJSON *object = fp_json_append(streams, cJSON_CreateObject());
        if (stream->unknown)
            fp_json_add_text(object, "stream", NULL);
        else
            fp_json_add_format(object, "stream", "%" PRIu64, stream->id);
        describe_streamed(gatherer, object, &stream->totals, &each[stream - gatherer->streams.at]);
        fp_totals_take(&sum, &stream->totals);
    }
    describe_streamed(gatherer, total, &sum, &all);
    fp_totals_free(&sum);
    free(each);
}

static void describe_kernels(struct gatherer *gatherer, cJSON *kernels)
{
    for (uint32_t i = 0; i < gatherer->trace->kernels.count; i++) {
        if (!gatherer->kernels[i])
            continue;
        cJSON *object = fp_json_append(kernels, cJSON_CreateObject());
        fp_json_add_text(object, "kernel", fp_names_demangle(&gatherer->names, gatherer->trace->kernels.at[i]));
        fp_add_totals(object, gatherer->kernels[i], &gatherer->names, gatherer->options->dram, true);
    }
}

static void describe_lines(struct gatherer *gatherer, cJSON *lines)
{
    size_t count = gatherer->lines.items.count;
    struct fp_keyed *order = fp_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct fp_keyed){fp_map_get(&gatherer->first_sites, gatherer->lines.items.at[i].site, 0) - 1, i};
    fp_sort_keyed(order, count);
    for (size_t i = 0; i < count; i++) {
        cJSON *object = fp_json_append(lines, cJSON_CreateObject());
        fp_add_line_of(object, &gatherer->names, (uint32_t)order[i].key);
        fp_add_tally(object, &gatherer->lines.items.at[order[i].value].tally);
    }
    free(order);
}

static cJSON *describe(struct gatherer *gatherer)
{
    cJSON *stats = cJSON_CreateObject();
    fp_json_add_text(stats, "format", "fencepost-stats");
    fp_json_add_count(stats, "version", STATS_VERSION);
    fp_json_add_text(stats, "trace", gatherer->trace->name);
    fp_json_add_text(stats, "device", gatherer->trace->header.device);
    fp_add_dram_model(stats, gatherer->options->dram);
    describe_streams(gatherer, stats);
    describe_kernels(gatherer, fp_json_add(stats, "kernels", cJSON_CreateArray()));
    if (gatherer->launches)
        fp_json_add(stats, "launches", gatherer->launches);
    gatherer->launches = NULL;
    if (gatherer->unlisted)
        fp_json_add_count(stats, "launches_left_out", gatherer->unlisted);
    describe_lines(gatherer, fp_json_add(stats, "lines", cJSON_CreateArray()));
    return stats;
}

static void free_gatherer(struct gatherer *gatherer)
{
    for (size_t i = 0; i < gatherer->trace->kernels.count; i++) {
        if (gatherer->kernels[i])
            fp_totals_free(gatherer->kernels[i]);
        free(gatherer->kernels[i]);
    }
    FP_EACH (stream, gatherer->streams)
        fp_totals_free(&stream->totals);
    free(gatherer->kernels);
    free(gatherer->launches_left);
    free(gatherer->streams.at);
    free(gatherer->chosen.at);
    free(gatherer->wave.at);
    free(gatherer->intervals.at);
    fp_map_free(&gatherer->stream_positions);
    fp_map_free(&gatherer->first_sites);
    fp_site_tallies_free(&gatherer->lines);
    fp_names_free(&gatherer->names);
    cJSON_Delete(gatherer->launches);
}

struct request {
    const struct fp_trace *trace;
    struct fp_stats_options options;
    cJSON *stats;
    struct fp_error *err;
};

static void gather(void *context)
{
    struct request *request = context;
    const struct fp_trace *trace = request->trace;
    struct gatherer gatherer = {.trace = trace, .options = &request->options, .names = {.trace = trace}};
    FP_NEW(gatherer.kernels, trace->kernels.count);
    FP_NEW(gatherer.launches_left, trace->kernels.count);
    choose_launches(&gatherer);
    if (!request->options.take_launch)
        gatherer.launches = cJSON_CreateArray();
    if (gatherer.launches && gatherer.chosen.count > FP_MOST_LISTED_LAUNCHES)
        list_only_largest(&gatherer);
    count_copies(&gatherer);
    request->stats = measure_launches(&gatherer, request->err) ? describe(&gatherer) : NULL;
    free_gatherer(&gatherer);
}

bool fp_stats(const struct fp_trace *trace, const struct fp_stats_options *options, cJSON **stats, struct fp_error *err)
{
    struct request request = {trace, *options, NULL, err};
    request.options.dram = options->dram ? options->dram : &fp_default_dram;
    if (!fp_attempt(gather, &request))
        fp_fail(err, "%s: its statistics fit neither under the memory limit nor in temporary files", trace->name);
    *stats = request.stats;
    return *stats;
}
