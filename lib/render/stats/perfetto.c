/* Launches in the Chrome trace format, with a track for each stream. */
#include "lib/render/stats/stats.h"
#include "lib/support/map.h"

/* Launches with no times are kept apart, under a name that says so, one microsecond each in their order. */
enum process { TIMED = 1, UNTIMED };

static cJSON *add_event(cJSON *events, const char *phase, const char *name, enum process process, uint32_t track)
{
    cJSON *event = fp_json_append(events, cJSON_CreateObject());
    fp_json_add_text(event, "ph", phase);
    fp_json_add_text(event, "name", name);
    fp_json_add_count(event, "pid", process);
    fp_json_add_count(event, "tid", track);
    return event;
}

static cJSON *add_arguments(cJSON *event)
{
    return fp_json_add(event, "args", cJSON_CreateObject());
}

/* Tracks are numbered from 1 as they appear, and named then. */
static uint32_t track_of(cJSON *events, struct fp_interner *tracks, enum process process, const char *stream)
{
    size_t known = tracks->items.count;
    uint32_t track = fp_intern(tracks, stream, strlen(stream)) + 1;
    if (!known)
        fp_json_add_text(add_arguments(add_event(events, "M", "process_name", process, 0)), "name",
                         process == TIMED ? "GPU" : "Order of launches (the trace has no times)");
    if (track > known)
        fp_json_add_format(add_arguments(add_event(events, "M", "thread_name", process, track)), "name", "stream %s",
                           stream);
    return track;
}

void fp_render_stats_perfetto(FILE *out, const cJSON *stats)
{
    static const char *const shown[] = {"launch", "stream", "grid",     "block",          "instructions",
                                        "bytes",  "fences", "barriers", "bank_conflicts", "sectors"};
    cJSON *document = cJSON_CreateObject();
    fp_json_add_text(document, "displayTimeUnit", "ns");
    cJSON *events = fp_json_add(document, "traceEvents", cJSON_CreateArray());
    struct fp_interner tracks[UNTIMED + 1] = {0};
    FP_JSON_EACH (launch, fp_json_get(stats, "launches")) {
        const cJSON *time = fp_json_get(launch, "time");
        enum process process = cJSON_IsObject(time) ? TIMED : UNTIMED;
        uint64_t start = process == TIMED ? fp_json_count(time, "start_ns") : 1000 * fp_json_count(launch, "launch");
        uint64_t duration = process == TIMED ? fp_json_count(time, "end_ns") - start : 1000;
        uint32_t track = track_of(events, &tracks[process], process, fp_json_text(launch, "stream"));
        cJSON *event = add_event(events, "X", fp_json_text(launch, "kernel"), process, track);
        fp_json_add(event, "ts", cJSON_CreateNumber((double)start / 1000));
        fp_json_add(event, "dur", cJSON_CreateNumber((double)duration / 1000));
        cJSON *arguments = add_arguments(event);
        for (size_t i = 0; i < FP_COUNT(shown); i++)
            fp_json_add(arguments, shown[i], cJSON_Duplicate(fp_json_get(launch, shown[i]), true));
    }
    fp_json_print(out, document);
    fp_interner_free(&tracks[TIMED]);
    fp_interner_free(&tracks[UNTIMED]);
    cJSON_Delete(document);
}
