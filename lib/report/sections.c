#include "lib/report/sections.h"

#include "lib/report/fold.h"
#include "lib/report/terms.h"
#include "lib/text/safe.h"

#include <inttypes.h>

/* Fields of a key end in \1, which sorts before any text, and numbers have one width. */
#define TEXT "%s\1"
#define NUMBER "%020" PRIu64

static char *one_place_key(const cJSON *place)
{
    if (cJSON_IsNumber(fp_json_get(place, "line")))
        return fp_format("0" TEXT NUMBER, fp_json_text(place, "file"), fp_json_count(place, "line"));
    return fp_format("1" TEXT NUMBER, fp_json_text(place, "function"), fp_json_count(place, "instruction"));
}

char *fp_place_key(const cJSON *item)
{
    char *first = one_place_key(fp_first_place(item)), *second = one_place_key(fp_second_place(item));
    char *key = fp_format("%s%s", first, second);
    free(first);
    free(second);
    return key;
}

/* An imported trace numbers instructions as they first run, so without lines only the fingerprint can be trusted. */
static char *race_places(const cJSON *race)
{
    const cJSON *place = fp_first_place(race);
    if (!place || fp_json_get(place, "instruction") || fp_json_get(fp_second_place(race), "instruction"))
        return fp_copy_string("");
    char *first = fp_place_name(fp_first_place(race)), *second = fp_place_name(fp_second_place(race));
    char *key = fp_format("%s and %s", first, second);
    free(first);
    free(second);
    return key;
}

/* Within a trace this agrees with fp_race_compare on any two examples that different shards can hold. */
static char *race_example(const cJSON *race)
{
    const cJSON *launches = fp_json_get(race, "precedence");
    return fp_format("%d%02u" TEXT NUMBER NUMBER "%s", fp_severity_of(race),
                     fp_term_index(fp_kinds, FP_KINDS, fp_json_text(race, "kind")), fp_json_text(race, "trace"),
                     fp_json_as_count(cJSON_GetArrayItem(launches, 0)),
                     fp_json_as_count(cJSON_GetArrayItem(launches, 1)), fp_json_text(race, "address"));
}

static char *race_order(const cJSON *race)
{
    char *places = fp_place_key(race), *key = fp_format("%d%s", fp_severity_of(race), places);
    free(places);
    return key;
}

void fp_fold_races(cJSON *races)
{
    static const struct fp_fold_rule rules[] = {{"count", FP_SUM}, {"kinds", FP_UNION}, {"kernels", FP_UNION}, {0}};
    fp_fold(races, &(struct fp_fold){race_places, race_example, rules, .located = true}, NULL);
    fp_sort_items(races, race_order);
}

static char *unchecked_key(const cJSON *entry)
{
    return fp_format(TEXT TEXT TEXT TEXT, fp_json_text(entry, "trace"), fp_json_text(entry, "reason"),
                     fp_json_text(entry, "kernel"), fp_json_text(entry, "detail"));
}

void fp_fold_unchecked(cJSON *unchecked)
{
    static const struct fp_fold_rule rules[] = {{"count", FP_SUM}, {0}};
    fp_fold(unchecked, &(struct fp_fold){.same = unchecked_key, .rules = rules}, NULL);
    fp_sort_items(unchecked, unchecked_key);
}

static char *postmortem_key(const cJSON *entry)
{
    return fp_format(TEXT NUMBER, fp_json_text(entry, "trace"), fp_json_count(entry, "launch"));
}

void fp_fold_postmortems(cJSON *postmortems)
{
    fp_sort_items(postmortems, postmortem_key);
}

static char *name_key(const cJSON *entry)
{
    return fp_format(TEXT TEXT, fp_json_text(entry, "name"), fp_json_text(entry, "id"));
}

void fp_fold_kernels(cJSON *kernels)
{
    static const struct fp_fold_rule rules[] = {{"launches", FP_SUM}, {"checked", FP_SUM}, {"doubts", FP_UNION}, {0}};
    fp_fold(kernels, &(struct fp_fold){.same = name_key, .rules = rules}, NULL);
    fp_sort_items(kernels, name_key);
}

/* Each node of a cluster may hold its copy of the trace in another folder. */
static char *trace_key(const cJSON *trace)
{
    return fp_format(TEXT TEXT NUMBER, fp_base_name(fp_json_text(trace, "name")), fp_json_text(trace, "id"),
                     fp_json_count(trace, "shard_count"));
}

static bool has_all_shards(const cJSON *trace)
{
    uint64_t next = 0;
    FP_JSON_EACH (shard, fp_json_get(trace, "shards"))
        next += fp_json_as_count(shard) == next;
    return next >= fp_json_count(trace, "shard_count");
}

void fp_fold_traces(cJSON *traces)
{
    static const struct fp_fold_rule rules[] = {
        {"launches", FP_SUM}, {"checked", FP_SUM}, {"records", FP_SUM}, {"shards", FP_UNION}, {0}};
    fp_fold(traces, &(struct fp_fold){.same = trace_key, .best = name_key, .rules = rules}, NULL);
    FP_JSON_EACH (trace, traces) {
        if (has_all_shards(trace)) {
            fp_json_remove(trace, "shards");
            fp_json_remove(trace, "shard_count");
        }
    }
    fp_sort_items(traces, name_key);
}

static char *line_place(const cJSON *line)
{
    return fp_place_name(fp_first_place(line));
}

/* A line is shown as the widest instruction that ran there. */
static char *line_example(const cJSON *line)
{
    const cJSON *site = fp_first_place(line);
    char *place = fp_place_key(line);
    char *key = fp_format("%d%s" TEXT TEXT, FP_SCOPES - fp_scope_of(fp_json_get(line, "scope")), place,
                          fp_json_text(site, "op"), fp_json_text(site, "opcode"));
    free(place);
    return key;
}

static char *need_key(const cJSON *need)
{
    struct fp_builder key;
    FILE *out = fp_builder_open(&key);
    FP_JSON_EACH (line, fp_json_get(need, "lines"))
        fputs(fp_json_as_text(line), out);
    fprintf(out, "\1%d", fp_scope_of(fp_json_get(need, "scope")));
    return fp_builder_close(&key);
}

static char *need_example(const cJSON *need)
{
    char *text = cJSON_PrintUnformatted(fp_json_get(need, "accesses"));
    char *key = fp_format(TEXT NUMBER TEXT TEXT "%s", fp_json_text(need, "trace"), fp_json_count(need, "launch"),
                          fp_json_text(need, "reason"), fp_json_text(need, "address"), text ? text : "");
    cJSON_free(text);
    return key;
}

static void rename_lines(cJSON *need, struct fp_index *renames)
{
    cJSON *lines = cJSON_CreateArray();
    FP_JSON_EACH (old, fp_json_get(need, "lines")) {
        const cJSON *line = *fp_index_slot(renames, fp_json_as_text(old));
        if (line)
            fp_json_append(lines, fp_json_string(fp_json_text(line, "fingerprint")));
    }
    fp_make_set(lines, NULL);
    fp_json_set(need, "lines", lines);
}

/* One header may be reached by several paths. Taking two lines for one can only cost advice, never make it wrong. */
void fp_fold_evidence(cJSON *lines, cJSON *needs)
{
    static const struct fp_fold_rule rules[] = {{"scope", FP_WIDEST},
                                                {"only_fences", FP_ALL},
                                                {"executions", FP_SUM},
                                                {"launches", FP_SUM},
                                                {"kernels", FP_UNION},
                                                {"copies", FP_UNION},
                                                {"ran", FP_UNION},
                                                {"doubts", FP_UNION},
                                                {"this_run", FP_WIDEST},
                                                {"plain_reader", FP_WIDEST},
                                                {0}};
    struct fp_index renames = {0};
    fp_fold(lines, &(struct fp_fold){line_place, line_example, rules, .located = true, .ignore_folders = true},
            &renames);
    fp_sort_items(lines, fp_place_key);
    FP_JSON_EACH (need, needs)
        rename_lines(need, &renames);
    fp_index_free(&renames);
    fp_fold(needs, &(struct fp_fold){.same = need_key, .best = need_example}, NULL);
    fp_sort_items(needs, need_key);
}
