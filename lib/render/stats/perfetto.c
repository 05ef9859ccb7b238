#include "lib/render/stats/perfetto.h"

#include "lib/text/json.h"

/* Launches with no times are kept apart, under a name that says so, one microsecond each in their order. */
enum process { TIMED = 1, UNTIMED };

static void begin_event(struct fp_json_writer *writer, const char *phase, const char *name, enum process process,
                        uint32_t track)
{
    fp_write_object(writer, NULL);
    fp_write_text(writer, "ph", phase);
    fp_write_text(writer, "name", name);
    fp_write_count(writer, "pid", process);
    fp_write_count(writer, "tid", track);
}

static void write_name(struct fp_json_writer *writer, const char *what, enum process process, uint32_t track,
                       const char *name)
{
    begin_event(writer, "M", what, process, track);
    fp_write_object(writer, "args");
    fp_write_text(writer, "name", name);
    fp_write_end(writer);
    fp_write_end(writer);
}

/* Tracks are numbered from 1 as they appear, and named then. */
static uint32_t track_of(struct fp_json_writer *writer, struct fp_interner *tracks, enum process process,
                         const char *stream)
{
    size_t known = tracks->items.count;
    uint32_t track = fp_intern(tracks, stream, strlen(stream)) + 1;
    if (!known)
        write_name(writer, "process_name", process, 0,
                   process == TIMED ? "GPU" : "Order of launches (the trace has no times)");
    if (track > known) {
        char *name = fp_format("stream %s", stream);
        write_name(writer, "thread_name", process, track, name);
        free(name);
    }
    return track;
}

void fp_write_perfetto_launch(struct fp_json_writer *writer, struct fp_perfetto_tracks *tracks, const cJSON *launch)
{
    static const char *const shown[] = {"launch", "stream", "grid",     "block",          "instructions",
                                        "bytes",  "fences", "barriers", "bank_conflicts", "sectors"};
    const cJSON *time = fp_json_get(launch, "time");
    enum process process = cJSON_IsObject(time) ? TIMED : UNTIMED;
    uint64_t start = process == TIMED ? fp_json_count(time, "start_ns") : 1000 * fp_json_count(launch, "launch");
    uint64_t duration = process == TIMED ? fp_json_count(time, "end_ns") - start : 1000;
    uint32_t track =
        track_of(writer, process == TIMED ? &tracks->timed : &tracks->untimed, process, fp_json_text(launch, "stream"));
    begin_event(writer, "X", fp_json_text(launch, "kernel"), process, track);
    fp_write_number(writer, "ts", (double)start / 1000);
    fp_write_number(writer, "dur", (double)duration / 1000);
    fp_write_object(writer, "args");
    for (size_t i = 0; i < FP_COUNT(shown); i++)
        fp_write_tree(writer, shown[i], fp_json_get(launch, shown[i]));
    fp_write_end(writer);
    fp_write_end(writer);
}

void fp_perfetto_tracks_free(struct fp_perfetto_tracks *tracks)
{
    fp_interner_free(&tracks->timed);
    fp_interner_free(&tracks->untimed);
}
