#include "lib/input/jsonl/parse_event.h"

#include "lib/input/jsonl/fields.h"
#include "lib/input/jsonl/scan.h"
#include "lib/io/digits.h"
#include "lib/text/safe.h"
#include "tracefmt/version1.h"

#include <inttypes.h>
#include <strings.h>

struct parse {
    const struct fp_line *line;
    const struct fp_map *launches;
    struct fp_arena *arena;
    struct fp_error *err;
};

bool fp_find_defined(const struct fp_map *ids, const char *what, uint64_t id, uint32_t *index, struct fp_error *err)
{
    uint32_t found = fp_map_get(ids, id, 0);
    *index = found - 1;
    return found || fp_fail(err, "unknown %s %" PRIu64 ": no earlier line defines it", what, id);
}

static bool absent(const cJSON *value)
{
    return !value || cJSON_IsNull(value);
}

/* Only what a double holds exactly, or a string. */
static bool as_integer(const cJSON *value, uint64_t most, uint64_t *out)
{
    if (cJSON_IsString(value)) {
        const char *end = fp_scan_integer(value->valuestring, out);
        return end && !*end && *out <= most;
    }
    if (!cJSON_IsNumber(value) || !(value->valuedouble >= 0 && value->valuedouble < 0x1p53))
        return false;
    *out = (uint64_t)value->valuedouble;
    return (double)*out == value->valuedouble && *out <= most;
}

static bool parse_integer(const struct parse *parse, const cJSON *value, uint64_t most, uint64_t *out)
{
    if (as_integer(value, most, out) || (fp_scan_member(parse->line, value->string, out) && *out <= most))
        return true;
    return fp_fail(parse->err, "\"%s\" must be an integer from 0 to %" PRIu64, value->string, most);
}

static bool parse_name(const char *key, const cJSON *value, const char *const *names, size_t count, unsigned *out,
                       struct fp_error *err)
{
    for (*out = 0; *out < count; ++*out) {
        if (names[*out] && strcasecmp(names[*out], fp_json_as_text(value)) == 0)
            return true;
    }
    struct fp_builder known;
    FILE *list = fp_builder_open(&known);
    for (size_t i = 0; i < count; i++) {
        if (names[i])
            fprintf(list, "%s%s", names[i], i + 1 < count ? ", " : "");
    }
    char *text = fp_builder_close(&known);
    fp_fail(err, "unknown \"%s\" \"%.60s\"; this version reads %s", key, fp_json_as_text(value), text);
    free(text);
    return false;
}

static bool parse_names(const struct fp_field *field, const cJSON *value, unsigned *bits, struct fp_error *err)
{
    if (!cJSON_IsArray(value))
        return fp_fail(err, "\"%s\" must be a list", field->key);
    FP_JSON_EACH (item, value) {
        unsigned bit;
        if (!parse_name(field->key, item, field->names, field->name_count, &bit, err))
            return false;
        *bits |= 1U << bit;
    }
    return true;
}

static bool parse_sizes(const cJSON *value, uint32_t sizes[3], struct fp_error *err)
{
    unsigned count = 0;
    bool ok = cJSON_IsArray(value) && value->child;
    for (const cJSON *item = value->child; ok && item; item = item->next) {
        uint64_t size;
        if ((ok = count < 3 && as_integer(item, UINT32_MAX, &size)))
            sizes[count++] = (uint32_t)size;
    }
    return ok || fp_fail(err, "\"%s\" must be a list of up to three 32-bit integers", value->string);
}

static bool parse_stack(const struct parse *parse, const cJSON *value, struct fp_site *site)
{
    if (!cJSON_IsArray(value))
        return fp_fail(parse->err, "\"stack\" must be a list");
    struct fp_frame *frames = fp_arena_take(parse->arena, (size_t)cJSON_GetArraySize(value), sizeof *frames);
    site->stack = frames;
    FP_JSON_EACH (item, value) {
        const cJSON *file = fp_json_get(item, "file");
        const cJSON *hash = fp_json_get(item, "text_hash");
        uint64_t line, text_hash = 0;
        if (!cJSON_IsString(file) || !as_integer(fp_json_get(item, "line"), UINT32_MAX, &line))
            return fp_fail(parse->err, "each frame of \"stack\" needs a \"file\" and a \"line\" number");
        if (!absent(hash) && !as_integer(hash, UINT64_MAX, &text_hash))
            return fp_fail(parse->err, "a frame's \"text_hash\" must be an integer, and a string from 2^53 up");
        frames[site->depth++] = (struct fp_frame){file->valuestring, (uint32_t)line, text_hash,
                                                  cJSON_GetStringValue(fp_json_get(item, "function"))};
    }
    return true;
}

static bool parse_counters(const struct parse *parse, const cJSON *value, struct fp_launch_end *end)
{
    if (!cJSON_IsObject(value))
        return fp_fail(parse->err, "\"counters\" must be an object");
    struct fp_counter *counters = fp_arena_take(parse->arena, (size_t)cJSON_GetArraySize(value), sizeof *counters);
    end->counters = counters;
    FP_JSON_EACH (item, value) {
        struct fp_counter *counter = &counters[end->counter_count++];
        counter->name = item->string;
        if (!as_integer(item, UINT64_MAX, &counter->value))
            return fp_fail(parse->err, "counter \"%.60s\" must be an integer, and a string from 2^53 up", item->string);
    }
    return true;
}

static bool parse_field(const struct parse *parse, const struct fp_field *field, const cJSON *value, void *member)
{
    uint64_t number = 0;
    switch (field->kind) {
    case FP_FIELD_NUMBER:
    case FP_FIELD_ADDRESS:
        return parse_integer(parse, value, UINT64_MAX, member);
    case FP_FIELD_SMALL:
    case FP_FIELD_DEVICES:
        if (!parse_integer(parse, value, UINT32_MAX, &number))
            return false;
        *(uint32_t *)member = (uint32_t)number;
        return true;
    case FP_FIELD_LAUNCH:
        return parse_integer(parse, value, UINT64_MAX, &number) &&
               fp_find_defined(parse->launches, "launch", number, member, parse->err);
    case FP_FIELD_FLAG:
        *(bool *)member = cJSON_IsTrue(value);
        return cJSON_IsBool(value) || fp_fail(parse->err, "\"%s\" must be true or false", field->key);
    case FP_FIELD_TEXT:
        *(const char **)member = value->valuestring;
        return cJSON_IsString(value) || fp_fail(parse->err, "\"%s\" must be a string", field->key);
    case FP_FIELD_NAME:
        return parse_name(field->key, value, field->names, field->name_count, member, parse->err);
    case FP_FIELD_NAMES:
        return parse_names(field, value, member, parse->err);
    case FP_FIELD_SIZES:
        return parse_sizes(value, member, parse->err);
    case FP_FIELD_STACK:
        return parse_stack(parse, value, member);
    default:
        return parse_counters(parse, value, member);
    }
}

static void set_default(const struct fp_field *field, void *member)
{
    _Static_assert(FP_ALL_DEVICES == FP_NO_LAUNCH, "one value stands for both");
    if (field->kind == FP_FIELD_DEVICES || field->kind == FP_FIELD_LAUNCH)
        *(uint32_t *)member = FP_NO_LAUNCH;
    else if (field->kind == FP_FIELD_SIZES)
        memcpy(member, (uint32_t[]){1, 1, 1}, sizeof(uint32_t[3]));
    else if (field->kind == FP_FIELD_TEXT && field->use == FP_FIELD_USUAL)
        *(const char **)member = "";
}

static bool check_format(const cJSON *header, uint64_t *version, struct fp_error *err)
{
    if (!fp_json_is(header, "format", "fencepost"))
        return fp_fail(err, "not a fencepost trace: the header's \"format\" is not \"fencepost\"");
    if (!as_integer(fp_json_get(header, "version"), UINT64_MAX, version) || !*version)
        return fp_fail(err, "the header needs \"version\": %d", FP_JSONL_VERSION);
    return *version <= FP_JSONL_VERSION ||
           fp_fail(err, "the trace has format version %" PRIu64 ", and this build reads %d; upgrade fencepost",
                   *version, FP_JSONL_VERSION);
}

bool fp_parse_event(const struct fp_line *line, const cJSON *object, const struct fp_map *launches, uint64_t *version,
                    struct fp_arena *arena, struct fp_event *event, struct fp_error *err)
{
    const struct parse parse = {line, launches, arena, err};
    memset(event, 0, sizeof *event);
    if (!parse_name("type", fp_json_get(object, "type"), fp_event_names, FP_EVENT_TYPES, &event->type, err) ||
        (event->type == FP_EVENT_HEADER && !check_format(object, version, err)))
        return false;
    for (const struct fp_field *field = fp_event_fields[event->type]; field->key; field++) {
        const cJSON *value = fp_json_get(object, field->key);
        void *member = (char *)event + field->offset;
        set_default(field, member);
        if (absent(value) && field->use == FP_FIELD_REQUIRED)
            return fp_fail(err, "a \"%s\" line needs \"%s\"", fp_event_names[event->type], field->key);
        if (!absent(value) && !parse_field(&parse, field, value, member))
            return false;
    }
    if (event->type == FP_EVENT_SITE && *version == 1)
        event->site.modifiers |= fp_version1_modifiers(event->site.op, event->site.opcode);
    return true;
}
