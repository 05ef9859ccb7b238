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

struct survey {
    const struct fp_trace *trace;
    const struct fp_stats_options *options;
    struct fp_places places;
    FP_VEC(uint32_t) chosen; /* launches */
    FP_VEC(struct measured) wave;
    FP_VEC(struct stream) streams;
    struct fp_map stream_positions;
    FP_VEC(struct fp_interval) intervals;
    uint64_t origin, records, records_done;
    struct fp_totals **kernels;
    uint32_t *launches_left;      /* of each kernel */
    struct fp_site_tallies lines; /* by place, not by site */
    struct fp_map first_sites;    /* of each place that ran, plus 1 */
    cJSON *launches;
};

static uint32_t stream_position(struct survey *survey, uint64_t id, bool unknown)
{
    uint32_t *position = fp_map_slot(&survey->stream_positions, id, unknown);
    if (!*position) {
        FP_PUSH(survey->streams) = (struct stream){.id = id, .unknown = unknown};
        *position = (uint32_t)survey->streams.count;
    }
    return *position - 1;
}

static bool has_times(const struct fp_launch_entry *entry)
{
    return entry->end && entry->end->end_ns && entry->end->start_ns <= entry->end->end_ns;
}

static void choose_launches(struct survey *survey)
{
    const struct fp_stats_options *options = survey->options;
    survey->origin = UINT64_MAX;
    for (uint32_t i = 0; i < survey->trace->launches.count; i++) {
        const struct fp_launch_entry *entry = &survey->trace->launches.at[i];
        if (has_times(entry))
            survey->origin = FP_MIN(survey->origin, entry->end->start_ns);
        if ((options->skip && options->skip[i]) || (options->stream && *options->stream != entry->launch->stream))
            continue;
        FP_PUSH(survey->chosen) = i;
        survey->launches_left[entry->kernel]++;
        survey->records += entry->records;
        uint32_t stream = stream_position(survey, entry->launch->stream, false);
        if (has_times(entry))
            FP_PUSH(survey->intervals) = (struct fp_interval){entry->end->start_ns, entry->end->end_ns, stream};
    }
}

static void count_copies(struct survey *survey)
{
    const uint64_t *only = survey->options->stream;
    bool unknown = survey->trace->header.unordered;
    FP_EACH (event, survey->trace->events) {
        if (event->type != FP_EVENT_COPY || survey->options->skip || survey->options->sites ||
            (only && (unknown || *only != event->copy.stream)))
            continue;
        uint32_t position = stream_position(survey, event->copy.stream, unknown);
        survey->streams.at[position].totals.copies++;
        survey->streams.at[position].totals.copied_bytes += event->copy.size;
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

static void describe_launch(struct survey *survey, uint32_t index, const struct fp_totals *totals)
{
    const struct fp_launch_entry *entry = &survey->trace->launches.at[index];
    cJSON *object = cJSON_CreateObject();
    fp_json_add_count(object, "launch", index);
    fp_json_add_format(object, "id", "%" PRIu64, entry->launch->id);
    fp_json_add_text(object, "kernel", fp_kernel_of(&survey->places, index));
    fp_json_add_format(object, "stream", "%" PRIu64, entry->launch->stream);
    add_sizes(object, "grid", entry->launch->grid);
    add_sizes(object, "block", entry->launch->block);
    cJSON *time = fp_json_add(object, "time", has_times(entry) ? cJSON_CreateObject() : cJSON_CreateNull());
    if (has_times(entry)) {
        fp_json_add_count(time, "start_ns", entry->end->start_ns - survey->origin);
        fp_json_add_count(time, "end_ns", entry->end->end_ns - survey->origin);
    }
    fp_add_totals(object, totals, &survey->places, survey->options->dram, false);
    fp_json_append(survey->launches, survey->options->for_printing ? as_raw_text(object) : without_details(object));
}

/* A kernel's footprint is kept only from its first launch to its last. */
static void fold_into_kernel(struct survey *survey, uint32_t index, const struct fp_totals *launch)
{
    if (!survey->kernels[index])
        FP_NEW(survey->kernels[index], 1);
    struct fp_totals *kernel = survey->kernels[index];
    fp_totals_add(kernel, launch);
    bool last = --survey->launches_left[index] == 0;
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

static void fold_launch(struct survey *survey, struct measured *measured)
{
    const struct fp_launch_entry *entry = &survey->trace->launches.at[measured->launch];
    describe_launch(survey, measured->launch, &measured->totals);
    fold_into_kernel(survey, entry->kernel, &measured->totals);
    uint32_t stream = stream_position(survey, entry->launch->stream, false);
    fp_totals_add(&survey->streams.at[stream].totals, &measured->totals);
    fp_footprint_take(&survey->streams.at[stream].totals.footprint, &measured->totals.footprint);
    FP_EACH (item, measured->sites.items) {
        uint32_t place = fp_placed(&survey->places, item->site)->place;
        uint32_t *first = fp_map_slot(&survey->first_sites, place, 0);
        *first = *first ? FP_MIN(*first, item->site + 1) : item->site + 1;
        fp_tally_add(fp_tally_of(&survey->lines, place), &item->tally);
    }
    survey->records_done += entry->records;
}

static void measure_one(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct survey *survey = context;
    struct measured *measured = &survey->wave.at[index];
    measured->ok = fp_measure_launch(survey->trace, measured->launch, survey->options, &measured->totals,
                                     &measured->sites, &measured->err);
}

static bool run_wave(struct survey *survey, struct fp_error *err)
{
    bool ok = true;
    fp_parallel(survey->wave.count, measure_one, survey);
    FP_EACH (measured, survey->wave) {
        if (ok && !(ok = measured->ok))
            *err = measured->err;
        if (ok)
            fold_launch(survey, measured);
        fp_totals_free(&measured->totals);
        fp_site_tallies_free(&measured->sites);
    }
    survey->wave.count = 0;
    if (survey->options->progress)
        survey->options->progress(survey->records_done, survey->records);
    return ok;
}

static bool measure_launches(struct survey *survey, struct fp_error *err)
{
    FP_EACH (launch, survey->chosen) {
        bool alone = survey->trace->launches.at[*launch].records >= FP_SMALL_LAUNCH;
        if ((alone || survey->wave.count == WAVE_LAUNCHES) && !run_wave(survey, err))
            return false;
        FP_PUSH(survey->wave) = (struct measured){.launch = *launch};
        if (alone && !run_wave(survey, err))
            return false;
    }
    return run_wave(survey, err);
}

static void describe_streamed(struct survey *survey, cJSON *object, struct fp_totals *totals,
                              const struct fp_busy *busy)
{
    totals->size = fp_footprint_size(&totals->footprint);
    fp_add_busy(object, busy, survey->origin);
    fp_json_add_count(object, "copies", totals->copies);
    fp_json_add_count(object, "copied_bytes", totals->copied_bytes);
    fp_add_totals(object, totals, &survey->places, survey->options->dram, true);
}

static void describe_streams(struct survey *survey, cJSON *stats)
{
    cJSON *total = fp_json_add(stats, "total", cJSON_CreateObject());
    cJSON *streams = fp_json_add(stats, "streams", cJSON_CreateArray());
    struct fp_busy *each = fp_alloc(survey->streams.count, sizeof *each);
    struct fp_busy all = fp_measure_overlap(survey->intervals.at, survey->intervals.count, each, survey->streams.count);
    struct fp_totals sum = {0};
    FP_EACH (stream, survey->streams) {
        cJSON *object = fp_json_append(streams, cJSON_CreateObject());
        if (stream->unknown)
            fp_json_add_text(object, "stream", NULL);
        else
            fp_json_add_format(object, "stream", "%" PRIu64, stream->id);
        describe_streamed(survey, object, &stream->totals, &each[stream - survey->streams.at]);
        fp_totals_join(&sum, &stream->totals);
    }
    describe_streamed(survey, total, &sum, &all);
    fp_totals_free(&sum);
    free(each);
}

static void describe_kernels(struct survey *survey, cJSON *kernels)
{
    for (uint32_t i = 0; i < survey->trace->kernels.count; i++) {
        if (!survey->kernels[i])
            continue;
        cJSON *object = fp_json_append(kernels, cJSON_CreateObject());
        fp_json_add_text(object, "kernel", fp_kernel_named(&survey->places, i));
        fp_add_totals(object, survey->kernels[i], &survey->places, survey->options->dram, true);
    }
}

static void describe_lines(struct survey *survey, cJSON *lines)
{
    size_t count = survey->lines.items.count;
    struct fp_keyed *order = fp_alloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = (struct fp_keyed){fp_map_get(&survey->first_sites, survey->lines.items.at[i].site, 0) - 1, i};
    fp_sort_keyed(order, count);
    for (size_t i = 0; i < count; i++) {
        cJSON *object = fp_json_append(lines, cJSON_CreateObject());
        fp_add_line_of(object, &survey->places, (uint32_t)order[i].key);
        fp_add_tally(object, &survey->lines.items.at[order[i].value].tally);
    }
    free(order);
}

static cJSON *describe(struct survey *survey)
{
    cJSON *stats = cJSON_CreateObject();
    fp_json_add_text(stats, "format", "fencepost-stats");
    fp_json_add_count(stats, "version", STATS_VERSION);
    fp_json_add_text(stats, "trace", survey->trace->name);
    fp_json_add_text(stats, "device", survey->trace->header.device);
    fp_add_dram_model(stats, survey->options->dram);
    describe_streams(survey, stats);
    describe_kernels(survey, fp_json_add(stats, "kernels", cJSON_CreateArray()));
    fp_json_add(stats, "launches", survey->launches);
    survey->launches = NULL;
    describe_lines(survey, fp_json_add(stats, "lines", cJSON_CreateArray()));
    return stats;
}

static void free_survey(struct survey *survey)
{
    for (size_t i = 0; i < survey->trace->kernels.count; i++) {
        if (survey->kernels[i])
            fp_totals_free(survey->kernels[i]);
        free(survey->kernels[i]);
    }
    FP_EACH (stream, survey->streams)
        fp_totals_free(&stream->totals);
    free(survey->kernels);
    free(survey->launches_left);
    free(survey->streams.at);
    free(survey->chosen.at);
    free(survey->wave.at);
    free(survey->intervals.at);
    fp_map_free(&survey->stream_positions);
    fp_map_free(&survey->first_sites);
    fp_site_tallies_free(&survey->lines);
    fp_places_free(&survey->places);
    cJSON_Delete(survey->launches);
}

bool fp_stats(const struct fp_trace *trace, const struct fp_stats_options *options, cJSON **stats, struct fp_error *err)
{
    struct fp_stats_options settled = *options;
    settled.dram = options->dram ? options->dram : &fp_default_dram;
    struct survey survey = {
        .trace = trace, .options = &settled, .places = {.trace = trace}, .launches = cJSON_CreateArray()};
    FP_NEW(survey.kernels, trace->kernels.count);
    FP_NEW(survey.launches_left, trace->kernels.count);
    choose_launches(&survey);
    count_copies(&survey);
    *stats = measure_launches(&survey, err) ? describe(&survey) : NULL;
    free_survey(&survey);
    return *stats;
}
