#include "lib/input/jsonl/print.h"

#include "lib/input/jsonl/fields.h"
#include "lib/text/json.h"
#include "lib/text/safe.h"

#include <inttypes.h>

/* Four lists of 32 quoted numbers, and the rest. */
enum { LONGEST_RECORD = 4 * 32 * 21 + 512 };

static char *put_hex(char *at, uint64_t value)
{
    int digits = (67 - __builtin_clzll(value | 1)) / 4;
    at = stpcpy(at, "\"0x");
    for (int i = digits; i--; value >>= 4)
        at[i] = "0123456789abcdef"[value & 15];
    at[digits] = '"';
    return at + digits + 1;
}

/* Most JSON readers round numbers from 2^53 up, so those are strings. */
static char *put_number(char *at, uint64_t value)
{
    if (value >> 53)
        return put_hex(at, value);
    char *end = at + 1;
    for (uint64_t rest = value; rest >= 10; rest /= 10)
        end++;
    for (char *digit = end; digit > at; value /= 10)
        *--digit = (char)('0' + value % 10);
    return end;
}

static char *put_key(char *at, const char *key)
{
    return stpcpy(stpcpy(stpcpy(at, ",\""), key), "\":");
}

static char *put_operand(char *at, const char *key, const struct fp_operand *operand, uint32_t mask, bool may_stride)
{
    if (!operand->present)
        return at;
    at = put_key(at, key);
    if (!operand->list && (may_stride || !operand->stride)) {
        at = put_hex(at, operand->base);
        if (!operand->stride)
            return at;
        at = stpcpy(at, operand->stride < 0 ? ",\"stride\":-" : ",\"stride\":");
        return put_number(at, (uint64_t)llabs(operand->stride));
    }
    char separator = '[';
    FP_EACH_LANE (lane, mask) {
        *at++ = separator;
        at = put_hex(at, fp_operand_at(operand, mask, lane));
        separator = ',';
    }
    return stpcpy(at, "]");
}

void fp_print_record(FILE *out, const struct fp_trace *trace, const struct fp_record *record)
{
    char line[LONGEST_RECORD];
    char *at = put_number(stpcpy(line, "{\"launch\":"), trace->launches.at[record->launch].launch->id);
    at = put_number(stpcpy(at, ",\"block\":"), record->block);
    at = put_number(stpcpy(at, ",\"warp\":"), record->warp);
    at = put_number(stpcpy(at, ",\"site\":"), trace->sites.at[record->site].id);
    at = put_hex(stpcpy(at, ",\"mask\":"), record->mask);
    at = put_operand(at, fp_space_names[record->space], &record->address, record->mask, true);
    at = put_operand(at, "value", &record->values.value, record->mask, false);
    at = put_operand(at, "value2", &record->values.value2, record->mask, false);
    at = put_operand(at, "result", &record->values.result, record->mask, false);
    if (record->agree != FP_AGREE_UNKNOWN)
        at = stpcpy(at, record->agree == FP_AGREE_YES ? ",\"agree\":true" : ",\"agree\":false");
    at = stpcpy(at, "}\n");
    fwrite_unlocked(line, 1, (size_t)(at - line), out);
}

static cJSON *json_number(uint64_t value, bool hex)
{
    char text[24];
    *(hex ? put_hex : put_number)(text, value) = '\0';
    return cJSON_CreateRaw(text);
}

static cJSON *json_sizes(const uint32_t sizes[3])
{
    cJSON *list = cJSON_CreateArray();
    for (int i = 0; i < 3; i++)
        fp_json_append(list, json_number(sizes[i], false));
    return list;
}

static cJSON *json_names(const char *const *names, uint32_t bits)
{
    cJSON *list = cJSON_CreateArray();
    FP_EACH_LANE (bit, bits)
        fp_json_append(list, fp_json_string(names[bit]));
    return list;
}

static cJSON *json_stack(const struct fp_site *site)
{
    cJSON *list = cJSON_CreateArray();
    for (uint32_t i = 0; i < site->depth; i++) {
        cJSON *frame = fp_json_append(list, cJSON_CreateObject());
        fp_json_add_text(frame, "file", site->stack[i].file);
        fp_json_add(frame, "line", json_number(site->stack[i].line, false));
        if (site->stack[i].text_hash)
            fp_json_add(frame, "text_hash", json_number(site->stack[i].text_hash, true));
        if (site->stack[i].function)
            fp_json_add_text(frame, "function", site->stack[i].function);
    }
    return list;
}

static cJSON *json_counters(const struct fp_launch_end *end)
{
    cJSON *object = cJSON_CreateObject();
    for (uint32_t i = 0; i < end->counter_count; i++) {
        char *name = fp_valid_utf8(end->counters[i].name);
        cJSON_AddItemToObject(object, name, json_number(end->counters[i].value, false));
        free(name);
    }
    return object;
}

/* Where 0 is the value that an op's readers look for, it is written all the same. */
static bool always_written(const struct fp_event *event, const struct fp_field *field)
{
    if (field->use != FP_FIELD_OPTIONAL || event->type != FP_EVENT_SITE)
        return field->use != FP_FIELD_OPTIONAL;
    enum fp_op op = event->site.op;
    if (field->offset == offsetof(struct fp_event, site.pending))
        return fp_op_traits[op] & FP_GROUP_WAIT;
    return field->offset == offsetof(struct fp_event, site.counts) && op == FP_OP_COPY_ARRIVE;
}

/* NULL leaves the field out. */
static cJSON *json_field(const struct fp_trace *trace, const struct fp_event *event, const struct fp_field *field)
{
    const void *member = (const char *)event + field->offset;
    const uint64_t *wide = member;
    const uint32_t *small = member;
    bool always = always_written(event, field);
    switch (field->kind) {
    case FP_FIELD_NUMBER:
    case FP_FIELD_ADDRESS:
        return always || *wide ? json_number(*wide, field->kind == FP_FIELD_ADDRESS) : NULL;
    case FP_FIELD_SMALL:
        return always || *small ? json_number(*small, false) : NULL;
    case FP_FIELD_DEVICES:
        return *small != FP_ALL_DEVICES ? json_number(*small, false) : NULL;
    case FP_FIELD_LAUNCH:
        return *small != FP_NO_LAUNCH ? json_number(trace->launches.at[*small].launch->id, false) : NULL;
    case FP_FIELD_FLAG:
        return always || *(const bool *)member ? cJSON_CreateBool(*(const bool *)member) : NULL;
    case FP_FIELD_TEXT:
        return *(const char *const *)member ? fp_json_string(*(const char *const *)member) : NULL;
    case FP_FIELD_NAME:
        return field->names[*small] ? fp_json_string(field->names[*small]) : NULL;
    case FP_FIELD_NAMES:
        return *small ? json_names(field->names, *small) : NULL;
    case FP_FIELD_SIZES:
        return json_sizes(member);
    case FP_FIELD_STACK:
        return json_stack(member);
    default:
        return event->launch_end.counter_count ? json_counters(member) : NULL;
    }
}

void fp_print_event(FILE *out, const struct fp_trace *trace, const struct fp_event *event)
{
    cJSON *object = cJSON_CreateObject();
    fp_json_add_text(object, "type", fp_event_names[event->type]);
    if (event->type == FP_EVENT_HEADER) {
        fp_json_add_text(object, "format", "fencepost");
        fp_json_add_count(object, "version", FP_JSONL_VERSION);
    }
    for (const struct fp_field *field = fp_event_fields[event->type]; field->key; field++) {
        cJSON *value = json_field(trace, event, field);
        if (value)
            fp_json_add(object, field->key, value);
    }
    char *text = cJSON_PrintUnformatted(object);
    if (!text)
        fp_out_of_memory();
    fprintf(out, "%s\n", text);
    free(text);
    cJSON_Delete(object);
}
