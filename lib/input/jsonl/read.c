#include "lib/input/jsonl/jsonl.h"
#include "lib/input/jsonl/parse_event.h"
#include "lib/input/jsonl/scan.h"

#include <inttypes.h>
#include <strings.h>

struct reader {
    struct fp_writer *writer;
    struct fp_map sites, launches; /* from an id to its index plus 1 */
    uint64_t version;
    bool started, stops_mid_line;
    /* The end event is held back until the file is known to be whole. */
    bool ended;
    char *abnormal;
};

static bool define(struct fp_map *ids, const char *what, uint64_t id, struct fp_error *err)
{
    uint32_t *index = fp_map_slot(ids, id, 0);
    if (*index)
        return fp_fail(err, "%s %" PRIu64 " is defined twice", what, id);
    *index = (uint32_t)ids->count;
    return true;
}

static bool take_event(struct reader *reader, const struct fp_event *event, struct fp_error *err)
{
    reader->started = true;
    if (event->type == FP_EVENT_END) {
        reader->ended = true;
        reader->abnormal = event->end.abnormal ? fp_copy_string(event->end.abnormal) : NULL;
        return true;
    }
    if (event->type == FP_EVENT_SITE && !define(&reader->sites, "site", event->site.id, err))
        return false;
    if (event->type == FP_EVENT_LAUNCH && !define(&reader->launches, "launch", event->launch.id, err))
        return false;
    return fp_writer_event(reader->writer, event, err);
}

static bool fail_without_header(struct fp_error *err)
{
    return fp_fail(err, "not a trace: JSON Lines traces start with {\"type\":\"header\",\"format\":\"fencepost\",...}, "
                        "all on one line");
}

static bool take_object(struct reader *reader, const struct fp_line *line, const cJSON *object, struct fp_error *err)
{
    const cJSON *type = fp_json_get(object, "type");
    if (!reader->started && strcasecmp(fp_json_as_text(type), fp_event_names[FP_EVENT_HEADER]) != 0)
        return fail_without_header(err);
    struct fp_arena arena = {0};
    struct fp_event event;
    struct fp_scanned_record bad_record;
    bool ok = type && !cJSON_IsNull(type)
                  ? fp_parse_event(line, object, &reader->launches, &reader->version, &arena, &event, err) &&
                        take_event(reader, &event, err)
                  : fp_scan_record(line, &bad_record, &arena, err);
    fp_arena_free(&arena);
    return ok;
}

static bool take_other_line(struct reader *reader, const struct fp_line *line, struct fp_error *err)
{
    bool more_follows;
    if (!fp_scan_object(line, &more_follows, err)) {
        if (!reader->started && !more_follows)
            return line->unterminated ? fp_fail(err, "the file stops in its first line, or is not a trace")
                                      : fp_fail(err, "not a trace in JSON Lines: %s", err->message);
        reader->stops_mid_line = line->unterminated && !more_follows;
        return reader->stops_mid_line;
    }
    cJSON *object = cJSON_ParseWithLength(line->text, (size_t)(line->end - line->text));
    bool ok = object ? take_object(reader, line, object, err)
                     : fp_fail(err, "a string holds half of a UTF-16 surrogate pair, or a number is too long");
    cJSON_Delete(object);
    return ok;
}

static bool parse_line(const struct fp_line *line, void *item, struct fp_arena *lists)
{
    return fp_scan_record(line, item, lists, NULL);
}

static bool take_line(void *context, const struct fp_line *line, void *item, struct fp_error *err)
{
    struct reader *reader = context;
    struct fp_scanned_record *scanned = item;
    if (reader->ended)
        return fp_fail(err, "the trace goes on after its \"end\" line; keep each trace in a file of its own");
    if (!scanned)
        return take_other_line(reader, line, err);
    if (!reader->started)
        return fail_without_header(err);
    return fp_find_defined(&reader->launches, "launch", scanned->launch_id, &scanned->record.launch, err) &&
           fp_find_defined(&reader->sites, "site", scanned->site_id, &scanned->record.site, err) &&
           fp_writer_record(reader->writer, &scanned->record, err);
}

static bool finish(struct reader *reader, const struct fp_source *source, uint64_t lines, char **cut_short,
                   struct fp_error *err)
{
    if (!reader->started)
        return fp_fail(err, "%s: holds only blank lines", source->name);
    if (reader->ended && !source->truncated) {
        struct fp_event end = {FP_EVENT_END, .end = {reader->abnormal}};
        return fp_writer_event(reader->writer, &end, err) ||
               fp_fail(err, "%s:%" PRIu64 ": %s", source->name, lines, err->message);
    }
    *cut_short = fp_format("the %s stops %s line %" PRIu64 "%s", source->truncated ? "compressed data" : "text",
                           reader->stops_mid_line ? "in the middle of" : "after", lines,
                           source->truncated ? "" : ", with no \"end\" line");
    return fp_writer_flush(reader->writer, FP_FLUSH_ALL, err);
}

bool fp_jsonl_read(struct fp_source *source, struct fp_writer *writer, char **cut_short, struct fp_error *err)
{
    static const struct fp_line_reader stages = {sizeof(struct fp_scanned_record), parse_line, take_line};
    struct reader reader = {.writer = writer};
    uint64_t lines;
    bool ok = fp_read_lines(source, &stages, &reader, &lines, err) && finish(&reader, source, lines, cut_short, err);
    fp_map_free(&reader.sites);
    fp_map_free(&reader.launches);
    free(reader.abnormal);
    return ok;
}
