#include "lib/input/jsonl/scan.h"

#include "lib/input/jsonl/tokens.h"

/* In the order in which writers put them, since that is the order in which they are tried. */
enum key { LAUNCH, BLOCK, WARP, SITE, MASK, GLOBAL, SHARED, LOCAL, STRIDE, VALUE, VALUE2, RESULT, AGREE, TYPE, KEYS };
enum { REQUIRED = (1 << GLOBAL) - 1, ADDRESSES = 1 << GLOBAL | 1 << SHARED | 1 << LOCAL };

static const char key_names[KEYS][8] = {"launch", "block",  "warp",  "site",   "mask",   "global", "shared",
                                        "local",  "stride", "value", "value2", "result", "agree",  "type"};

struct scan {
    struct fp_scanned_record *out;
    struct fp_arena *lists;
    uint64_t numbers[MASK + 1], stride;
    unsigned seen, listed; /* bit sets of keys */
    uint8_t lengths[KEYS]; /* of the lists */
};

#define REFUSE(err, ...) ((err) && fp_fail(err, __VA_ARGS__))

/* KEYS stands for an unknown key. */
static const char *scan_key(const char *at, enum key *key)
{
    char word[FP_JSON_WORD];
    if (!(at = fp_json_mark(fp_json_word(at, word), ':')))
        return NULL;
    for (*key = 0; *key < KEYS && strcmp(word, key_names[*key]) != 0;)
        ++*key;
    return at;
}

static inline const char *scan_usual_key(const char *at, enum key *key)
{
#define TRY(name, number)                                   \
    if (memcmp(at + 1, name "\":", sizeof name + 1) == 0) { \
        *key = number;                                      \
        return fp_skip_blanks(at + sizeof name + 2);        \
    }
    if (*at != '"')
        return NULL;
    TRY("global", GLOBAL)
    TRY("shared", SHARED)
    TRY("stride", STRIDE)
    TRY("value", VALUE)
    TRY("result", RESULT)
    TRY("value2", VALUE2)
#undef TRY
    return scan_key(at, key);
}

static const char *scan_operand(struct scan *scan, const char *at, enum key key, struct fp_operand *operand)
{
    if (*at != '[') {
        *operand = fp_strided(0, 0);
        return fp_json_unsigned(at, &operand->base);
    }
    uint64_t items[33];
    unsigned count = 0;
    at = fp_skip_blanks(at + 1);
    for (bool more = *at != ']'; more;) {
        if (!(at = fp_json_unsigned(at, &items[FP_MIN(count, 32)])))
            return NULL;
        count += count <= 32;
        if ((more = *at == ','))
            at = fp_skip_blanks(at + 1);
    }
    scan->listed |= 1U << key;
    scan->lengths[key] = (uint8_t)count;
    *operand = fp_listed(fp_arena_copy(scan->lists, items, count * sizeof *items));
    return fp_json_mark(at, ']');
}

static const char *scan_value(struct scan *scan, const char *at, enum key key)
{
    struct fp_record *record = &scan->out->record;
    bool negative = false;
    switch (key) {
    case GLOBAL:
    case SHARED:
    case LOCAL:
        record->space = (uint8_t)(FP_SPACE_GLOBAL + key - GLOBAL);
        return scan_operand(scan, at, key, &record->address);
    case VALUE:
        return scan_operand(scan, at, key, &record->values.value);
    case VALUE2:
        return scan_operand(scan, at, key, &record->values.value2);
    case RESULT:
        return scan_operand(scan, at, key, &record->values.result);
    case STRIDE:
        if (fp_is_digit(at[0]) && at[1] == '}') {
            scan->stride = (uint64_t)(at[0] - '0');
            return at + 1;
        }
        at = fp_json_integer(at, &scan->stride, &negative);
        scan->stride = negative ? -scan->stride : scan->stride;
        return at;
    case AGREE:
        record->agree = *at == 't' ? FP_AGREE_YES : FP_AGREE_NO;
        return fp_json_literal(at, *at == 't' ? "true" : "false");
    case TYPE:
        return NULL;
    default:
        return fp_json_unsigned(at, &scan->numbers[key]);
    }
}

static const char *expected(enum key key)
{
    if (key == AGREE)
        return "true or false";
    if (key == STRIDE)
        return "an integer";
    return key <= MASK ? "an unsigned 64-bit integer" : "an unsigned 64-bit integer or a list of them";
}

/* Nearly every line starts with the five required keys in one spelling. Returns where that stops. */
static inline const char *scan_usual_start(struct scan *scan, const char *at)
{
    const char *next = at;
#define TRY(text, key)                                                                           \
    if (memcmp(next, text, sizeof text - 1) != 0 ||                                              \
        !(next = fp_json_unsigned(fp_skip_blanks(next + sizeof text - 1), &scan->numbers[key]))) \
        return at;                                                                               \
    scan->seen |= 1U << key;                                                                     \
    at = next;                                                                                   \
    if (*at != ',')                                                                              \
        return at;                                                                               \
    next = fp_skip_blanks(at + 1);
    TRY("{\"launch\":", LAUNCH)
    TRY("\"block\":", BLOCK)
    TRY("\"warp\":", WARP)
    TRY("\"site\":", SITE)
    TRY("\"mask\":", MASK)
#undef TRY
    return at;
}

static bool scan_members(struct scan *scan, const struct fp_line *line, struct fp_error *err)
{
    const char *at = scan_usual_start(scan, line->text);
    for (char separator = scan->seen ? ',' : '{'; at && *at == separator; separator = ',') {
        enum key key;
        if (!(at = scan_usual_key(fp_skip_blanks(at + 1), &key)))
            break;
        if (key == KEYS || *at == 'n') {
            at = fp_json_skip(at, FP_MAX_JSON_DEPTH - 1);
            continue;
        }
        if (scan->seen & 1U << key)
            return REFUSE(err, "\"%s\" is given twice", key_names[key]);
        scan->seen |= 1U << key;
        if (!(at = scan_value(scan, at, key)))
            return REFUSE(err, "\"%s\" must be %s", key_names[key], expected(key));
    }
    return (at && *at == '}' && at + 1 == line->end) ||
           REFUSE(err, "this is neither a record nor a line with a \"type\"");
}

static void apply_stride(struct scan *scan)
{
    struct fp_record *record = &scan->out->record;
    record->address.stride = (int32_t)scan->stride;
    if (record->address.stride == (int64_t)scan->stride)
        return;
    uint64_t *items = fp_arena_take(scan->lists, 32, sizeof *items), *item = items;
    FP_EACH_LANE (lane, record->mask)
        *item++ = record->address.base + scan->stride * (lane - (unsigned)__builtin_ctz(record->mask));
    record->address = fp_listed(items);
}

static bool check_members(const struct scan *scan, struct fp_error *err)
{
    if (~scan->seen & REQUIRED)
        return REFUSE(err, "a line with no \"type\" is a record, and needs \"%s\"",
                      key_names[__builtin_ctz(~scan->seen)]);
    if (scan->numbers[WARP] >= 32)
        return REFUSE(err, "\"warp\" is %llu, but a block has at most 32", (unsigned long long)scan->numbers[WARP]);
    if (!scan->numbers[MASK] || scan->numbers[MASK] > UINT32_MAX)
        return REFUSE(err, "\"mask\" must name between 1 and 32 lanes");
    if (fp_lane_count(scan->seen & ADDRESSES) > 1)
        return REFUSE(err, "a record has only one of \"global\", \"shared\" and \"local\"");
    if (scan->stride && !(scan->seen & ~scan->listed & ADDRESSES))
        return REFUSE(err, "\"stride\" needs an address that is not a list");
    unsigned lanes = fp_lane_count((uint32_t)scan->numbers[MASK]);
    FP_EACH_LANE (key, scan->listed) {
        if (scan->lengths[key] != lanes)
            return REFUSE(err, "\"%s\" lists %s%u entries, but the mask has %u lanes", key_names[key],
                          scan->lengths[key] > 32 ? "over " : "", FP_MIN(scan->lengths[key], 32U), lanes);
    }
    return true;
}

bool fp_scan_record(const struct fp_line *line, struct fp_scanned_record *out, struct fp_arena *lists,
                    struct fp_error *err)
{
    struct scan scan = {.out = out, .lists = lists};
    struct fp_record *record = &out->record;
    record->space = FP_SPACE_NONE;
    record->agree = FP_AGREE_UNKNOWN;
    record->address = record->values.value = record->values.value2 = record->values.result = (struct fp_operand){0};
    if (!scan_members(&scan, line, err) || !check_members(&scan, err))
        return false;
    out->launch_id = scan.numbers[LAUNCH];
    out->site_id = scan.numbers[SITE];
    record->block = scan.numbers[BLOCK];
    record->warp = (uint8_t)scan.numbers[WARP];
    record->mask = (uint32_t)scan.numbers[MASK];
    apply_stride(&scan);
    return true;
}

bool fp_scan_object(const struct fp_line *line, bool *more_follows, struct fp_error *err)
{
    *more_follows = false;
    if (*line->text != '{')
        return fp_fail(err, "each line must be one JSON object");
    const char *end = fp_json_skip(line->text, FP_MAX_JSON_DEPTH);
    if (!end)
        return fp_fail(err, "the line is not a whole JSON object, or nests more than %d deep", FP_MAX_JSON_DEPTH);
    *more_follows = end < line->end;
    return !*more_follows ||
           fp_fail(err, "more follows the JSON object; put one on each line, and end lines with LF or CRLF");
}

bool fp_scan_member(const struct fp_line *line, const char *key, uint64_t *value)
{
    char word[FP_JSON_WORD];
    for (const char *at = fp_json_mark(line->text, '{'); at && (at = fp_json_mark(fp_json_word(at, word), ':'));) {
        if (strcmp(word, key) == 0)
            return fp_json_unsigned(at, value) != NULL;
        at = fp_json_mark(fp_json_skip(at, FP_MAX_JSON_DEPTH), ',');
    }
    return false;
}
