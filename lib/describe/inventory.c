#include "lib/describe/inventory.h"

#include "lib/describe/subject.h"
#include "tracefmt/run.h"

#include <inttypes.h>

static bool count_unsupported(const struct fp_trace *trace, uint32_t launch, struct fp_result *result,
                              struct fp_error *err)
{
    struct fp_run run;
    if (!fp_run_load(trace, launch, &run, err))
        return false;
    struct fp_map numbers = {0};
    FP_RESERVE(result->unsupported, 1);
    for (size_t i = 0; i < run.pattern_count; i++) {
        const struct fp_pattern *pattern = run.patterns[i];
        for (const struct fp_step *step = pattern->steps; step < pattern->steps + pattern->step_count; step++) {
            if (trace->sites.at[step->site].op != FP_OP_UNSUPPORTED || !pattern->uses)
                continue;
            FP_ITEM_FOR(result->unsupported, &numbers, step->site, 0,
                        {step->site, .kernel = trace->launches.at[launch].kernel})
                ->executions += pattern->uses;
        }
    }
    fp_map_free(&numbers);
    fp_run_free(&run);
    return true;
}

static const char *launch_status(const struct fp_launch_entry *entry)
{
    if (entry->end && entry->end->error)
        return "died";
    if (entry->launch->untraced)
        return entry->launch->excluded ? "excluded" : "untraced";
    if (!entry->end)
        return "unfinished";
    return entry->launch->sampled ? "sampled" : "recorded";
}

static void add_dimensions(cJSON *object, const char *key, const uint32_t dims[3])
{
    fp_json_add(object, key, cJSON_CreateDoubleArray((double[]){dims[0], dims[1], dims[2]}, 3));
}

static cJSON *describe_launch(struct fp_places *places, uint32_t index)
{
    const struct fp_launch_entry *entry = &places->trace->launches.at[index];
    cJSON *object = cJSON_CreateObject();
    fp_json_add_count(object, "launch", index);
    fp_json_add_text(object, "kernel", fp_kernel_of(places, index));
    fp_json_add_format(object, "stream", "%" PRIu64, entry->launch->stream);
    add_dimensions(object, "grid", entry->launch->grid);
    add_dimensions(object, "block", entry->launch->block);
    add_dimensions(object, "cluster", entry->launch->cluster);
    fp_json_add_count(object, "records", entry->records);
    fp_json_add_count(object, "bytes", entry->stored_bytes);
    fp_json_add_text(object, "status", launch_status(entry));
    return object;
}

static cJSON *describe_trace(struct fp_subject *subject)
{
    const struct fp_trace *trace = subject->trace;
    uint64_t records = 0, excluded = 0, without_lines = 0;
    FP_EACH (entry, trace->launches) {
        records += entry->records;
        excluded += entry->launch->untraced && entry->launch->excluded;
    }
    FP_EACH (site, trace->sites)
        without_lines += !site->depth;
    cJSON *object = cJSON_CreateObject();
    fp_json_add_text(object, "trace", trace->name);
    fp_json_add_text(object, "device", trace->header.device);
    fp_json_add_count(object, "sm", trace->header.sm);
    fp_json_add(object, "unordered", cJSON_CreateBool(trace->header.unordered));
    fp_json_add_count(object, "bytes", trace->file_bytes);
    fp_json_add_count(object, "records", records);
    fp_json_add_count(object, "sites", trace->sites.count);
    fp_json_add_count(object, "sites_without_lines", without_lines);
    fp_json_add_count(object, "excluded", excluded);
    cJSON *launches = fp_json_add(object, "launches", cJSON_CreateArray()), *coverage = cJSON_CreateObject();
    for (uint32_t i = 0; i < trace->launches.count; i++)
        fp_json_append(launches, describe_launch(&subject->places, i));
    fp_describe_coverage(subject, coverage);
    fp_json_add(object, "unrecorded", cJSON_DetachItemFromObjectCaseSensitive(coverage, "unchecked"));
    cJSON_Delete(coverage);
    return object;
}

/* What went unrecorded is what an analysis of every launch would call unchecked. */
bool fp_take_inventory(const struct fp_trace *trace, cJSON **inventory, struct fp_error *err)
{
    bool ok = true, has_unsupported = false;
    FP_EACH (site, trace->sites)
        has_unsupported |= site->op == FP_OP_UNSUPPORTED;
    struct fp_result result = {0};
    FP_NEW(result.launches, trace->launches.count);
    for (uint32_t i = 0; ok && i < trace->launches.count; i++) {
        result.launches[i].analyzed = !trace->launches.at[i].launch->untraced;
        ok = !has_unsupported || count_unsupported(trace, i, &result, err);
    }
    struct fp_subject subject = {
        trace, &(struct fp_analysis_options){0}, &result, &(struct fp_filters){0}, {.trace = trace}};
    *inventory = ok ? describe_trace(&subject) : NULL;
    fp_places_free(&subject.places);
    free(result.unsupported.at);
    free(result.launches);
    return ok;
}
