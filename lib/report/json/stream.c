/* This file only finds where each value ends. cJSON parses it. */
#include "lib/report/json/stream.h"

#include "lib/io/source.h"
#include "lib/support/memory.h"

enum { STEP = 256 << 10, END = -1 };

struct scanner {
    struct fp_source source;
    FP_VEC(char) text; /* what has been read and not yet dropped */
    size_t at;         /* the first byte that is still needed */
    size_t lines_dropped;
    bool ended, unreadable;
    struct fp_error *err;
};

static size_t count_lines(const char *text, size_t size)
{
    size_t lines = 0;
    for (const char *end = text + size; (text = memchr(text, '\n', (size_t)(end - text))); text++)
        lines++;
    return lines;
}

static bool read_more(struct scanner *scanner)
{
    if (scanner->ended)
        return false;
    FP_RESERVE(scanner->text, scanner->text.count + STEP);
    scanner->lines_dropped += count_lines(scanner->text.at, scanner->at);
    scanner->text.count -= scanner->at;
    memmove(scanner->text.at, scanner->text.at + scanner->at, scanner->text.count);
    scanner->at = 0;
    char *room = scanner->text.at + scanner->text.count;
    size_t got = 0;
    scanner->unreadable = !fp_source_read(&scanner->source, room, STEP, &got, scanner->err) ||
                          !fp_source_check_text(&scanner->source, room, got, scanner->err);
    if (!scanner->unreadable && scanner->source.truncated)
        scanner->unreadable = !fp_fail(scanner->err, "%s: its compressed data is cut short", scanner->source.name);
    scanner->ended = scanner->unreadable || got < STEP;
    scanner->text.count += scanner->unreadable ? 0 : got;
    return got && !scanner->unreadable;
}

/* The byte so far ahead, or END. */
static inline int peek(struct scanner *scanner, size_t ahead)
{
    if (scanner->at + ahead >= scanner->text.count && !read_more(scanner))
        return END;
    return (unsigned char)scanner->text.at[scanner->at + ahead];
}

static int skip_space(struct scanner *scanner)
{
    int next;
    while ((next = peek(scanner, 0)) == ' ' || next == '\t' || next == '\r' || next == '\n')
        scanner->at++;
    return next;
}

static bool accept(struct scanner *scanner, char wanted)
{
    bool found = skip_space(scanner) == wanted;
    scanner->at += found;
    return found;
}

static size_t line_number(const struct scanner *scanner)
{
    return 1 + scanner->lines_dropped + count_lines(scanner->text.at, scanner->at);
}

/* The bytes that can open or end something. */
static const bool is_structure[256] = {
    ['"'] = true, ['\\'] = true, ['{'] = true, ['}'] = true, ['['] = true, [']'] = true, [','] = true, [':'] = true};

/* Enough bytes to hold the next value, if it is valid. */
static size_t measure_value(struct scanner *scanner)
{
    size_t size = 0, depth = 0;
    bool in_string = false;
    for (int next;;) {
        const unsigned char *text = (const unsigned char *)scanner->text.at + scanner->at;
        for (size_t held = scanner->text.count - scanner->at; size < held && !is_structure[text[size]];)
            size++;
        if ((next = peek(scanner, size)) == END)
            return size;
        size++;
        if (in_string && next == '\\')
            size += peek(scanner, size) != END;
        else if (next == '"')
            in_string = !in_string;
        else if (!in_string && (next == '{' || next == '['))
            depth++;
        else if (!in_string && (next == '}' || next == ']' ? depth-- <= 1 : !depth && (next == ',' || next == ':')))
            return size;
    }
}

/* NULL if it is not valid; the scanner then stands at the fault. */
static cJSON *parse_value(struct scanner *scanner)
{
    if (skip_space(scanner) == END)
        return NULL;
    size_t size = measure_value(scanner);
    const char *start = scanner->text.at + scanner->at, *end = start;
    cJSON *value = cJSON_ParseWithLengthOpts(start, size, &end, false);
    scanner->at += (size_t)(end - start);
    return value;
}

/* An item is hundreds of small blocks that end together, and malloc would take as long over them as the parser does.
 * The hooks of cJSON have no context, so this is global. */
static struct {
    char *room;
    size_t used;
    struct fp_arena overflow;
} scratch;

static void *take_scratch(size_t size)
{
    size_t rounded = (size + _Alignof(cJSON) - 1) & ~(_Alignof(cJSON) - 1);
    if (rounded > STEP - scratch.used)
        return fp_arena_take(&scratch.overflow, size, 1);
    scratch.used += rounded;
    return scratch.room + scratch.used - rounded;
}

static void keep_scratch(void *memory)
{
    (void)memory;
}

static bool stream_items(struct scanner *scanner, const char *array, fp_take_item *take, void *context)
{
    if (accept(scanner, ']'))
        return true;
    scratch.room = fp_alloc(STEP, 1);
    cJSON_InitHooks(&(cJSON_Hooks){take_scratch, keep_scratch});
    bool valid = true;
    for (size_t index = 0; valid && (!index || accept(scanner, ',')); index++) {
        const cJSON *item = parse_value(scanner);
        valid = item;
        if (valid)
            take(context, array, index, item);
        scratch.used = 0;
        fp_arena_free(&scratch.overflow);
    }
    fp_json_init();
    free(scratch.room);
    return valid && accept(scanner, ']');
}

static bool stream_member(struct scanner *scanner, cJSON *rest, fp_take_item *take, void *context)
{
    cJSON *key = parse_value(scanner), *value = NULL;
    if (cJSON_IsString(key) && accept(scanner, ':')) {
        if (!accept(scanner, '['))
            value = parse_value(scanner);
        else if (stream_items(scanner, key->valuestring, take, context))
            value = cJSON_CreateArray();
    }
    if (value)
        cJSON_AddItemToObject(rest, key->valuestring, value);
    cJSON_Delete(key);
    return value;
}

static bool stream_document(struct scanner *scanner, cJSON **rest, fp_take_item *take, void *context)
{
    if (!accept(scanner, '{'))
        return skip_space(scanner) == END || (*rest = parse_value(scanner));
    *rest = cJSON_CreateObject();
    if (accept(scanner, '}'))
        return true;
    do {
        if (!stream_member(scanner, *rest, take, context))
            return false;
    } while (accept(scanner, ','));
    return accept(scanner, '}');
}

bool fp_json_stream(const char *path, fp_take_item *take, void *context, struct fp_streamed *result,
                    struct fp_error *err)
{
    *result = (struct fp_streamed){0};
    int fd = fp_open_path(path, err);
    if (fd < 0)
        return false;
    struct scanner scanner = {.err = err};
    FP_RESERVE(scanner.text, STEP);
    scanner.unreadable = !fp_source_open(&scanner.source, fd, fp_path_name(path), err);
    bool valid = !scanner.unreadable && stream_document(&scanner, &result->rest, take, context);
    if (valid && skip_space(&scanner) != END)
        result->extra_line = line_number(&scanner);
    if (!valid && !scanner.unreadable)
        fp_fail(err, "%s: line %zu: not valid JSON, or cut off; give the JSON that 'fencepost analyze' writes", path,
                line_number(&scanner));
    fp_source_close(&scanner.source);
    free(scanner.text.at);
    return valid && !scanner.unreadable;
}
