/* cJSON's own printer holds the whole text, stops at 2 GB, lets invalid UTF-8 through, and checks each number by
 * parsing it back. */
#include "lib/text/json_writer.h"

#include "lib/support/assert.h"
#include "lib/text/json.h"
#include "lib/text/safe.h"

#include <inttypes.h>
#include <math.h>

enum { FLUSH_BYTES = 1 << 15, MOST_DIGITS = 24 };

#define APPEND(vec, bytes, size)                       \
    do {                                               \
        FP_RESERVE(vec, (vec).count + (size));         \
        memcpy((vec).at + (vec).count, (bytes), size); \
        (vec).count += (size);                         \
    } while (0)

static void put(struct fp_json_writer *writer, const char *bytes, size_t size)
{
    if (writer->pending.count)
        APPEND(writer->pending, bytes, size);
    else
        APPEND(writer->text, bytes, size);
}

static void put_break(struct fp_json_writer *writer, size_t depth)
{
    FP_RESERVE(writer->text, writer->text.count + depth + 1);
    writer->text.at[writer->text.count] = '\n';
    memset(writer->text.at + writer->text.count + 1, '\t', depth);
    writer->text.count += depth + 1;
}

/* Lays the pending members out, each on a line at `depth`, or for a depth of 0 all on one line. */
static void settle(struct fp_json_writer *writer, size_t depth)
{
    for (size_t start = 0, size; start < writer->pending.count; start += size + 1) {
        const char *member = writer->pending.at + start + 1;
        size_t left = writer->pending.count - start - 1;
        const char *end = memchr(member, '\n', left);
        size = end ? (size_t)(end - member) : left;
        if (start)
            APPEND(writer->text, ", ", depth ? 1 : 2);
        if (depth)
            put_break(writer, depth);
        APPEND(writer->text, member, size);
    }
    writer->pending.count = 0;
}

static void flush(struct fp_json_writer *writer)
{
    fwrite(writer->text.at, 1, writer->text.count, writer->out);
    writer->text.count = 0;
}

/* Controls that JSON would allow are escaped too: it may be printed on a terminal. */
static void put_escaped(struct fp_json_writer *writer, const char *text)
{
    char *valid = fp_valid_utf8(text), escape[8];
    for (const unsigned char *at = (const unsigned char *)valid; *at; at++) {
        bool upper_control = at[0] == 0xc2 && at[1] < 0xa0;
        if (*at < ' ' || *at == 0x7f || upper_control) {
            at += upper_control;
            put(writer, escape, (size_t)snprintf(escape, sizeof escape, "\\u%04x", *at));
            continue;
        }
        if (*at == '"' || *at == '\\')
            put(writer, "\\", 1);
        put(writer, (const char *)at, 1);
    }
    free(valid);
}

static void put_string(struct fp_json_writer *writer, const char *text)
{
    const char *unusual = text;
    while (*unusual >= ' ' && *unusual <= '~' && *unusual != '"' && *unusual != '\\')
        unusual++;
    put(writer, "\"", 1);
    put(writer, text, (size_t)(unusual - text));
    if (*unusual)
        put_escaped(writer, unusual);
    put(writer, "\"", 1);
}

static void begin_member(struct fp_json_writer *writer, const char *key)
{
    size_t depth = writer->levels.count;
    if (!depth)
        return;
    struct fp_json_level *level = &writer->levels.at[depth - 1];
    FP_ASSERT(!key == (level->closer == ']'));
    if (!level->has_members && depth > 1 && !level[-1].multiline) {
        settle(writer, depth - 1);
        level[-1].multiline = true;
    }
    level->has_members = true;
    if (writer->text.count > FLUSH_BYTES)
        flush(writer);
    if (level->multiline) {
        put(writer, ",", 1);
        put_break(writer, depth);
    } else {
        FP_PUSH(writer->pending) = '\n';
    }
    if (key) {
        put_string(writer, key);
        put(writer, ": ", 2);
    }
}

static void begin_container(struct fp_json_writer *writer, const char *key, const char brackets[2])
{
    begin_member(writer, key);
    put(writer, brackets, 1);
    FP_PUSH(writer->levels) = (struct fp_json_level){.closer = brackets[1]};
}

void fp_write_object(struct fp_json_writer *writer, const char *key)
{
    begin_container(writer, key, "{}");
}

void fp_write_array(struct fp_json_writer *writer, const char *key)
{
    begin_container(writer, key, "[]");
}

void fp_write_end(struct fp_json_writer *writer)
{
    FP_ASSERT(writer->levels.count);
    struct fp_json_level level = writer->levels.at[--writer->levels.count];
    if (level.multiline)
        put_break(writer, writer->levels.count);
    else if (level.has_members)
        settle(writer, 0);
    put(writer, &level.closer, 1);
    if (writer->levels.count)
        return;
    put(writer, "\n", 1);
    flush(writer);
    free(writer->levels.at);
    free(writer->text.at);
    free(writer->pending.at);
    *writer = (struct fp_json_writer){.out = writer->out};
}

static void write_literal(struct fp_json_writer *writer, const char *key, const char *literal)
{
    begin_member(writer, key);
    put(writer, literal, strlen(literal));
}

void fp_write_text(struct fp_json_writer *writer, const char *key, const char *text)
{
    if (!text) {
        write_literal(writer, key, "null");
        return;
    }
    begin_member(writer, key);
    put_string(writer, text);
}

static const char *decimal(char digits[MOST_DIGITS], uint64_t number)
{
    char *first = digits + MOST_DIGITS - 1;
    *first = 0;
    for (; number || !*first; number /= 10)
        *--first = (char)('0' + number % 10);
    return first;
}

void fp_write_count(struct fp_json_writer *writer, const char *key, uint64_t count)
{
    char digits[MOST_DIGITS];
    write_literal(writer, key, decimal(digits, count));
}

void fp_write_id(struct fp_json_writer *writer, const char *key, uint64_t id)
{
    char digits[MOST_DIGITS];
    fp_write_text(writer, key, decimal(digits, id));
}

void fp_write_number(struct fp_json_writer *writer, const char *key, double number)
{
    if (number >= 0 && number < 0x1p64 && number == (double)(uint64_t)number) {
        fp_write_count(writer, key, (uint64_t)number);
        return;
    }
    char digits[32];
    snprintf(digits, sizeof digits, isfinite(number) ? "%.15g" : "null", number);
    write_literal(writer, key, digits);
}

void fp_write_flag(struct fp_json_writer *writer, const char *key, bool flag)
{
    write_literal(writer, key, flag ? "true" : "false");
}

void fp_write_address(struct fp_json_writer *writer, const char *key, uint64_t address)
{
    char digits[MOST_DIGITS];
    snprintf(digits, sizeof digits, "0x%" PRIx64, address);
    fp_write_text(writer, key, digits);
}

void fp_write_tree(struct fp_json_writer *writer, const char *key, const cJSON *value)
{
    bool object = value->type & cJSON_Object;
    if (object || value->type & cJSON_Array) {
        begin_container(writer, key, object ? "{}" : "[]");
        FP_JSON_EACH (item, value)
            fp_write_tree(writer, object ? item->string : NULL, item);
        fp_write_end(writer);
    } else if (value->type & cJSON_Number) {
        fp_write_number(writer, key, value->valuedouble);
    } else if (value->type & cJSON_Raw) {
        begin_member(writer, key);
        /* It may hold line breaks of its own, which must not be taken for those between pending members. */
        if (strchr(value->valuestring, '\n') && writer->pending.count) {
            settle(writer, writer->levels.count);
            writer->levels.at[writer->levels.count - 1].multiline = true;
        }
        put(writer, value->valuestring, strlen(value->valuestring));
    } else if (value->type & (cJSON_True | cJSON_False)) {
        fp_write_flag(writer, key, value->type & cJSON_True);
    } else {
        fp_write_text(writer, key, value->type & cJSON_String ? value->valuestring : NULL);
    }
}

void fp_json_print(FILE *out, const cJSON *document)
{
    fp_write_tree(&(struct fp_json_writer){.out = out}, NULL, document);
}
