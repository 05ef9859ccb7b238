#include "lib/stats/stats.h"

#include "lib/stats/measure.h"
#include "lib/stats/members.h"
#include "lib/support/parallel.h"
#include "lib/support/sort.h"
#include "lib/text/safe.h"

#include <inttypes.h>

enum { STATS_VERSION = 1, WAVE_LAUNCHES = 256 };

struct stream {
    uint64_t id;
    bool unknown; /* an unordered trace does not say which stream a copy was on */
    struct fp_totals totals;
};

/* Small launches are measured side by side, in waves, and then folded in order. */
struct measured {
    uint32_t launch;
    bool ok;
    struct fp_totals totals;
    struct fp_site_tallies sites;
    struct fp_error err;
};

struct gatherer {
    const struct fp_trace *trace;
    const struct fp_stats_options *options;
    struct fp_names names;
    FP_VEC(uint32_t) chosen; /* launches */
    FP_VEC(struct measured) wave;
    FP_VEC(struct stream) streams;
    struct fp_map stream_positions;
    FP_VEC(struct fp_interval) intervals;
    uint64_t origin, records, records_done;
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
        FP_PUSH(gatherer->chosen) = i;
        gatherer->launches_left[entry->kernel]++;
        gatherer->records += entry->records;
        uint32_t stream = stream_position(gatherer, entry->launch->stream, false);
        if (has_times(entry))
            FP_PUSH(gatherer->intervals) = (struct fp_interval){entry->end->start_ns, entry->end->end_ns, stream};
    }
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

static cJSON *as_raw_text(cJSON *launch)
{
    struct fp_builder printed, indented;
    fp_json_print(fp_builder_open(&printed), launch);
    cJSON_Delete(launch);
    char *text = fp_builder_close(&printed);
    FILE *out = fp_builder_open(&indented);
    for (char *rest = text, *line; *(line = strsep(&rest, "\n"));) {
        fputs_unlocked(line, out);
        fputs_unlocked(*rest ? "\n\t\t" : "", out);
    }
    free(text);
    text = fp_builder_close(&indented);
    cJSON *raw = cJSON_CreateRaw(text);
    free(text);
    return raw;
}

static cJSON *without_details(cJSON *launch)
{
    static const char *const details[] = {"operations",      "address_sum", "reuse_distance", "epoch_length", "polls",
                                          "epochs_per_warp", "contended",   "dram",           "counters"};
    for (size_t i = 0; i < FP_COUNT(details); i++)
        fp_json_remove(launch, details[i]);
    return launch;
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
    fp_json_append(gatherer->launches, gatherer->options->for_printing ? as_raw_text(object) : without_details(object));
}

/* A kernel's footprint is kept only from its first launch to its last. */
static void fold_into_kernel(struct gatherer *gatherer, uint32_t index, const struct fp_totals *launch)
{
    if (!gatherer->kernels[index])
        FP_NEW(gatherer->kernels[index], 1);
    struct fp_totals *kernel = gatherer->kernels[index];
    fp_totals_add(kernel, launch);
    bool last = --gatherer->launches_left[index] == 0;
    if (last && kernel->launches == 1) {
        kernel->size = launch->size;
        return;
    }
    fp_footprint_add(&kernel->footprint, &launch->footprint);
    if (last) {
        kernel->size = fp_footprint_size(&kernel->footprint);
        fp_footprint_free(&kernel->footprint);
    }
}

static void fold_launch(struct gatherer *gatherer, struct measured *measured)
{
    const struct fp_launch_entry *entry = &gatherer->trace->launches.at[measured->launch];
    describe_launch(gatherer, measured->launch, &measured->totals);
    fold_into_kernel(gatherer, entry->kernel, &measured->totals);
    uint32_t stream = stream_position(gatherer, entry->launch->stream, false);
    fp_totals_add(&gatherer->streams.at[stream].totals, &measured->totals);
    fp_footprint_take(&gatherer->streams.at[stream].totals.footprint, &measured->totals.footprint);
    FP_EACH (item, measured->sites.items) {
        uint32_t line = fp_names_line(&gatherer->names, item->site);
        uint32_t *first = fp_map_slot(&gatherer->first_sites, line, 0);
        *first = *first ? FP_MIN(*first, item->site + 1) : item->site + 1;
        fp_tally_add(fp_tally_of(&gatherer->lines, line), &item->tally);
    }
    gatherer->records_done += entry->records;
}

static void measure_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct gatherer *gatherer = context;
    struct measured *measured = &gatherer->wave.at[index];
    measured->ok = fp_measure_launch(gatherer->trace, measured->launch, gatherer->options, &measured->totals,
                                     &measured->sites, &measured->err);
}

static bool run_wave(struct gatherer *gatherer, struct fp_error *err)
{
    bool ok = true;
    fp_parallel(gatherer->wave.count, measure_one, gatherer);
    FP_EACH (measured, gatherer->wave) {
        if (ok && !(ok = measured->ok))
            *err = measured->err;
        if (ok)
            fold_launch(gatherer, measured);
        fp_totals_free(&measured->totals);
        fp_site_tallies_free(&measured->sites);
    }
    gatherer->wave.count = 0;
    if (gatherer->options->progress)
        gatherer->options->progress(gatherer->records_done, gatherer->records);
    return ok;
}

static bool measure_launches(struct gatherer *gatherer, struct fp_error *err)
{
    FP_EACH (launch, gatherer->chosen) {
        bool alone = gatherer->trace->launches.at[*launch].records >= FP_SMALL_LAUNCH;
        if ((alone || gatherer->wave.count == WAVE_LAUNCHES) && !run_wave(gatherer, err))
            return false;
        FP_PUSH(gatherer->wave) = (struct measured){.launch = *launch};
        if (alone && !run_wave(gatherer, err))
            return false;
    }
    return run_wave(gatherer, err);
}

static void describe_streamed(struct gatherer *gatherer, cJSON *object, struct fp_totals *totals,
                              const struct fp_busy *busy)
{
    totals->size = fp_footprint_size(&totals->footprint);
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
        fp_totals_join(&sum, &stream->totals);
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
    fp_json_add(stats, "launches", gatherer->launches);
    gatherer->launches = NULL;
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

bool fp_stats(const struct fp_trace *trace, const struct fp_stats_options *options, cJSON **stats, struct fp_error *err)
{
    struct fp_stats_options settled = *options;
    settled.dram = options->dram ? options->dram : &fp_default_dram;
    struct gatherer gatherer = {
        .trace = trace, .options = &settled, .names = {.trace = trace}, .launches = cJSON_CreateArray()};
    FP_NEW(gatherer.kernels, trace->kernels.count);
    FP_NEW(gatherer.launches_left, trace->kernels.count);
    choose_launches(&gatherer);
    count_copies(&gatherer);
    *stats = measure_launches(&gatherer, err) ? describe(&gatherer) : NULL;
    free_gatherer(&gatherer);
    return *stats;
}
