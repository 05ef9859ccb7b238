#include "lib/render/stats/sheets.h"

#include "lib/support/sort.h"

#include <inttypes.h>

/* A SUM is over an object's members, and a PLACE is the source line that the row itself names. */
enum kind { COUNT, SUM, RATIO, PERCENT, MICROSECONDS, TEXT, PLACE };

struct column {
    const char *title; /* NULL ends a list */
    enum kind kind;
    const char *key, *inner;
};

// clang-format off
#define WORK_COLUMNS \
    {"instructions", COUNT, "instructions", NULL}, {"bytes", COUNT, "bytes", NULL}, \
    {"sectors/req", RATIO, "sectors_per_request", NULL}, {"conflicts", COUNT, "bank_conflicts", NULL}, \
    {"fences", SUM, "fences", NULL}, {"barriers", SUM, "barriers", NULL}
#define MEMORY_COLUMNS {"footprint", COUNT, "footprint", "bytes"}, {"shared", PERCENT, "sharing", "shared"}
#define COLUMNS(...) (const struct column[]){__VA_ARGS__, {0}}

static const struct grouping {
    const char *title, *key;
    const struct column *columns;
} groupings[FP_STATS_GROUPS] = {
    [FP_BY_STREAM] = {"Streams", "streams", COLUMNS(
        {"stream", TEXT, "stream", NULL}, {"launches", COUNT, "launches", NULL}, {"copies", COUNT, "copies", NULL},
        {"busy us", MICROSECONDS, "time", "busy_ns"}, {"overlap us", MICROSECONDS, "time", "overlap_ns"},
        WORK_COLUMNS, MEMORY_COLUMNS)},
    [FP_BY_KERNEL] = {"Kernels", "kernels", COLUMNS(
        {"launches", COUNT, "launches", NULL}, WORK_COLUMNS, MEMORY_COLUMNS, {"kernel", TEXT, "kernel", NULL})},
    [FP_BY_LAUNCH] = {"Launches", "launches", COLUMNS(
        {"launch", COUNT, "launch", NULL}, {"stream", TEXT, "stream", NULL},
        {"start us", MICROSECONDS, "time", "start_ns"}, {"end us", MICROSECONDS, "time", "end_ns"},
        WORK_COLUMNS, MEMORY_COLUMNS, {"kernel", TEXT, "kernel", NULL})},
    [FP_BY_LINE] = {"Source lines", "lines", COLUMNS(WORK_COLUMNS, {"line", PLACE, NULL, NULL})},
};

static const struct column *const operation_columns = COLUMNS(
    {"operation", TEXT, "op", NULL}, {"space", TEXT, "space", NULL}, {"scope", TEXT, "scope", NULL},
    {"instructions", COUNT, "instructions", NULL}, {"lanes", COUNT, "lanes", NULL}, {"bytes", COUNT, "bytes", NULL});

static const struct column *const contended_columns = COLUMNS(
    {"address", TEXT, "address", NULL}, {"space", TEXT, "space", NULL}, {"accesses", COUNT, "accesses", NULL},
    {"blocks", COUNT, "blocks", NULL}, {"line", PLACE, NULL, NULL});

static const struct column *const summary_rows = COLUMNS(
    {"launches", COUNT, "launches", NULL},
    {"warps", COUNT, "warps", NULL},
    {"instructions recorded", COUNT, "instructions", NULL},
    {"instructions of every kind", COUNT, "counters", "lines"},
    {"bytes accessed", COUNT, "bytes", NULL},
    {"sectors per global request", RATIO, "sectors_per_request", NULL},
    {"shared-memory bank conflicts", COUNT, "bank_conflicts", NULL},
    {"global footprint in bytes", COUNT, "footprint", "bytes"},
    {"private to one block", PERCENT, "sharing", "private"},
    {"read-only, in several blocks", PERCENT, "sharing", "read_only"},
    {"written, and in several blocks", PERCENT, "sharing", "shared"},
    {"epochs per warp", RATIO, "epochs_per_warp", "mean"},
    {"microseconds busy", MICROSECONDS, "time", "busy_ns"},
    {"microseconds with streams overlapping", MICROSECONDS, "time", "overlap_ns"},
    {"DRAM accesses per row activation (model)", RATIO, "dram", "row_locality"});
// clang-format on

static char *place_text(const cJSON *row)
{
    if (fp_json_get(row, "opcode"))
        return fp_format("%s in %s", fp_json_text(row, "opcode"), fp_json_text(row, "function"));
    return fp_format("%s:%" PRIu64, fp_json_text(row, "file"), fp_json_count(row, "line"));
}

static const cJSON *value_of(const cJSON *row, const struct column *column)
{
    const cJSON *value = column->key ? fp_json_get(row, column->key) : row;
    value = column->inner ? fp_json_get(value, column->inner) : value;
    return cJSON_IsNull(value) ? NULL : value;
}

static char *cell_text(const cJSON *row, const struct column *column)
{
    const cJSON *value = value_of(row, column);
    uint64_t sum = 0;
    if (!value)
        return fp_copy_string("-");
    switch (column->kind) {
    case COUNT:
        return fp_format("%" PRIu64, fp_json_as_count(value));
    case SUM:
        FP_JSON_EACH (part, value)
            sum += fp_json_as_count(part);
        return fp_format("%" PRIu64, sum);
    case RATIO:
        return fp_format("%.2f", value->valuedouble);
    case PERCENT:
        return fp_format("%.1f%%", 100 * value->valuedouble);
    case MICROSECONDS:
        return fp_format("%.1f", value->valuedouble / 1000);
    case TEXT:
        return fp_copy_string(fp_json_as_text(value));
    default:
        return place_text(row);
    }
}

static struct fp_sheet new_sheet(const char *title, size_t columns, size_t rows)
{
    struct fp_sheet sheet = {.title = title, .columns = columns, .rows = rows};
    FP_NEW(sheet.text, columns * rows);
    FP_NEW(sheet.is_text, columns);
    return sheet;
}

/* A long table keeps room for the rows with the most bank conflicts and sectors, which may have few instructions. */
static void bring_largest_first(struct fp_keyed *rows, size_t count, size_t most)
{
    static const char *const measures[] = {"instructions", "bank_conflicts", "sectors"};
    for (size_t n = 0; n < (most > FP_OVERVIEW_ROWS ? FP_COUNT(measures) : 1); n++) {
        size_t taken = most * n / FP_COUNT(measures);
        for (size_t i = taken; i < count; i++)
            rows[i].key = ~fp_json_count((const cJSON *)(uintptr_t)rows[i].value, measures[n]);
        fp_sort_keyed(rows + taken, count - taken);
    }
}

static struct fp_sheet sheet_of(const char *title, const cJSON *array, const struct column *columns, size_t most)
{
    FP_VEC(struct fp_keyed) rows = {0};
    FP_JSON_EACH (row, array)
        FP_PUSH(rows) = (struct fp_keyed){0, (uintptr_t)row};
    if (rows.count > most)
        bring_largest_first(rows.at, rows.count, most);
    size_t shown = FP_MIN(rows.count, most);
    FP_VEC(const struct column *) used = {0};
    for (const struct column *column = columns; column->title; column++) {
        size_t i = 0;
        while (i < shown && !value_of((const cJSON *)(uintptr_t)rows.at[i].value, column))
            i++;
        if (i < shown)
            FP_PUSH(used) = column;
    }
    struct fp_sheet sheet = new_sheet(title, used.count, shown + 1);
    sheet.left_out = rows.count - shown;
    for (size_t x = 0; x < used.count; x++) {
        sheet.text[x] = fp_copy_string(used.at[x]->title);
        sheet.is_text[x] = used.at[x]->kind >= TEXT;
        for (size_t y = 0; y < shown; y++)
            sheet.text[(y + 1) * used.count + x] = cell_text((const cJSON *)(uintptr_t)rows.at[y].value, used.at[x]);
    }
    free(used.at);
    free(rows.at);
    return sheet;
}

struct fp_sheet fp_rows_sheet(const cJSON *rows, enum fp_stats_group by, size_t most)
{
    return sheet_of(groupings[by].title, rows, groupings[by].columns, most);
}

struct fp_sheet fp_group_sheet(const cJSON *stats, enum fp_stats_group by, size_t most)
{
    struct fp_sheet sheet = fp_rows_sheet(fp_json_get(stats, groupings[by].key), by, most);
    sheet.left_out += by == FP_BY_LAUNCH ? fp_json_count(stats, "launches_left_out") : 0;
    return sheet;
}

static const cJSON *of_total(const cJSON *stats, const char *key)
{
    return fp_json_get(fp_json_get(stats, "total"), key);
}

struct fp_sheet fp_operation_sheet(const cJSON *stats)
{
    return sheet_of("Operations", of_total(stats, "operations"), operation_columns, SIZE_MAX);
}

struct fp_sheet fp_contended_sheet(const cJSON *stats)
{
    return sheet_of("Most contended addresses", of_total(stats, "contended"), contended_columns, SIZE_MAX);
}

struct fp_sheet fp_summary_sheet(const cJSON *stats)
{
    const cJSON *total = fp_json_get(stats, "total");
    size_t rows = 1;
    for (const struct column *row = summary_rows; row->title; row++)
        rows += value_of(total, row) != NULL;
    struct fp_sheet sheet = new_sheet("Totals", 2, rows);
    char **next = sheet.text;
    sheet.is_text[0] = true;
    *next++ = fp_copy_string("statistic");
    *next++ = fp_copy_string("value");
    for (const struct column *row = summary_rows; row->title; row++) {
        if (value_of(total, row)) {
            *next++ = fp_copy_string(row->title);
            *next++ = cell_text(total, row);
        }
    }
    return sheet;
}

void fp_sheet_free(struct fp_sheet *sheet)
{
    for (size_t i = 0; i < sheet->columns * sheet->rows; i++)
        free(sheet->text[i]);
    free(sheet->text);
    free(sheet->is_text);
}

struct fp_plot fp_plot_of(const cJSON *stats, unsigned index)
{
    const struct fp_plot plots[FP_PLOTS] = {
        {"Reuse distance within a block, in 128-byte lines", of_total(stats, "reuse_distance")},
        {"Epoch length, in accesses", of_total(stats, "epoch_length")},
        {"Epochs per warp", fp_json_get(of_total(stats, "epochs_per_warp"), "histogram")},
        {"Polls before a flag or lock was won", of_total(stats, "polls")},
    };
    return plots[index];
}

char *fp_bucket_label(const cJSON *bucket)
{
    uint64_t from = fp_json_count(bucket, "from"), to = fp_json_count(bucket, "to");
    return from == to ? fp_format("%" PRIu64, from) : fp_format("%" PRIu64 "-%" PRIu64, from, to);
}

uint64_t fp_largest(const cJSON *array, const char *key)
{
    uint64_t largest = 0;
    FP_JSON_EACH (item, array)
        largest = FP_MAX(largest, fp_json_as_count(key ? fp_json_get(item, key) : item));
    return largest;
}
