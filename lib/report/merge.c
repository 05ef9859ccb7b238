#include "lib/report/advice.h"
#include "lib/report/fold.h"
#include "lib/report/report.h"
#include "lib/report/sections.h"
#include "lib/text/safe.h"

#include <inttypes.h>

#define NO_KERNEL "no-kernel"

/* In the order in which a report has them. */
static const char *const lists[] = {"findings",     "unchecked", "postmortems", "suppressed",
                                    "suppressions", "kept",      "kernels",     "traces"};

static cJSON *empty_report(void)
{
    cJSON *report = cJSON_CreateObject();
    fp_json_add_text(report, "format", FP_REPORT_FORMAT);
    fp_json_add_count(report, "version", FP_REPORT_VERSION);
    fp_json_add(report, "summary", cJSON_CreateObject());
    for (size_t i = 0; i < FP_COUNT(lists); i++)
        fp_json_add(report, lists[i], cJSON_CreateArray());
    fp_json_add(report, "options", cJSON_CreateObject());
    cJSON *evidence = fp_json_add(report, "evidence", cJSON_CreateObject());
    fp_json_add(evidence, "lines", cJSON_CreateArray());
    fp_json_add(evidence, "needs", cJSON_CreateArray());
    return report;
}

/* Whatever a merge works out afresh. */
static bool is_derived(const cJSON *item)
{
    return fp_is_advice(item) || fp_json_is(item, "reason", NO_KERNEL) ||
           fp_json_is(item, "reason", fp_doubts[FP_DOUBT_MISSING_SHARDS].name);
}

/* Items name their trace only in a report of several. `trace` is the name to give those that do not, or NULL. */
static void take_items(cJSON *to, cJSON *from, const char *trace)
{
    while (cJSON_IsArray(from) && from->child) {
        cJSON *item = cJSON_DetachItemViaPointer(from, from->child);
        if (!cJSON_IsObject(item) || is_derived(item)) {
            cJSON_Delete(item);
            continue;
        }
        fp_json_remove(item, "baseline");
        fp_json_remove(item, "suppressed_by");
        if (trace && !fp_json_get(item, "trace"))
            fp_json_add_text(item, "trace", trace);
        fp_json_append(to, item);
    }
}

static const char *sole_trace(const cJSON *report)
{
    const cJSON *first = fp_json_first(fp_json_get(report, "traces"));
    return first && !first->next ? fp_json_text(first, "name") : NULL;
}

static bool take_options(struct fp_merger *merger, const cJSON *report, const char *name, struct fp_error *err)
{
    static const char *const filters[] = {"space", "category"};
    const cJSON *theirs = fp_json_get(report, "options");
    cJSON *ours = fp_json_get(merger->pool, "options");
    for (size_t i = 0; i < FP_COUNT(filters); i++) {
        const char *value = fp_json_text(theirs, filters[i]);
        if (!merger->inputs)
            fp_json_add_text(ours, filters[i], *value ? value : NULL);
        else if (!fp_json_is(ours, filters[i], value))
            return fp_fail(err, "%s: made with another --%s than the reports before it; analyze all with the same",
                           name, filters[i]);
    }
    bool speculative = fp_json_flag(theirs, "speculative") && (!merger->inputs || fp_json_flag(ours, "speculative"));
    fp_json_set(ours, "speculative", cJSON_CreateBool(speculative));
    return true;
}

/* A merge hides only what all of its inputs agree to hide. */
static void take_suppressions(struct fp_merger *merger, cJSON *report)
{
    cJSON *theirs = fp_json_get(report, "suppressions"), *ours = fp_json_get(merger->pool, "suppressions");
    if (!merger->inputs) {
        take_items(ours, theirs, NULL);
        return;
    }
    struct fp_index rules = {0};
    fp_index_items(&rules, theirs, "rule");
    for (cJSON *rule = ours->child, *next; rule; rule = next) {
        next = rule->next;
        if (!*fp_index_slot(&rules, fp_json_text(rule, "rule")))
            cJSON_Delete(cJSON_DetachItemViaPointer(ours, rule));
    }
    fp_index_free(&rules);
}

/* A run whose needs are unknown may need any fence. */
static void take_evidence(cJSON *pool, cJSON *report, const char *trace)
{
    cJSON *theirs = fp_json_get(report, "evidence"), *ours = fp_json_get(pool, "evidence");
    if (!cJSON_IsArray(fp_json_get(theirs, "lines")) || !cJSON_IsArray(fp_json_get(theirs, "needs"))) {
        fp_json_remove(pool, "evidence");
    } else if (ours) {
        take_items(fp_json_get(ours, "lines"), fp_json_get(theirs, "lines"), NULL);
        take_items(fp_json_get(ours, "needs"), fp_json_get(theirs, "needs"), trace);
    }
}

bool fp_merger_add(struct fp_merger *merger, cJSON *report, const char *name, struct fp_error *err)
{
    if (!merger->pool)
        merger->pool = empty_report();
    cJSON *pool = merger->pool;
    bool ok = take_options(merger, report, name, err);
    if (ok) {
        const char *trace = sole_trace(report);
        take_items(fp_json_get(pool, "findings"), fp_json_get(report, "findings"), trace);
        take_items(fp_json_get(pool, "findings"), fp_json_get(report, "suppressed"), trace);
        take_items(fp_json_get(pool, "unchecked"), fp_json_get(report, "unchecked"), trace);
        take_items(fp_json_get(pool, "postmortems"), fp_json_get(report, "postmortems"), trace);
        take_evidence(pool, report, trace);
        take_suppressions(merger, report);
        take_items(fp_json_get(pool, "kernels"), fp_json_get(report, "kernels"), NULL);
        take_items(fp_json_get(pool, "traces"), fp_json_get(report, "traces"), NULL);
        merger->inputs++;
    }
    cJSON_Delete(report);
    return ok;
}

static cJSON *add_unchecked(cJSON *report, const char *reason, uint64_t count)
{
    cJSON *entry = fp_json_append(fp_json_get(report, "unchecked"), cJSON_CreateObject());
    fp_json_add_text(entry, "reason", reason);
    fp_json_add_count(entry, "count", count);
    return entry;
}

static void add_missing_shards(cJSON *report, const cJSON *trace)
{
    enum { MOST_LISTED = 16 };
    uint64_t count = fp_json_count(trace, "shard_count"), listed = 0;
    const cJSON *shards = fp_json_get(trace, "shards"), *present = fp_json_first(shards);
    struct fp_builder list;
    FILE *out = fp_builder_open(&list);
    for (uint64_t shard = 0; shard < count && listed <= MOST_LISTED; shard++) {
        if (present && fp_json_as_count(present) == shard)
            present = present->next;
        else if (listed++ < MOST_LISTED)
            fprintf(out, " %" PRIu64, shard);
        else
            fputs(" ...", out);
    }
    uint64_t missing = count - FP_MIN(count, (uint64_t)cJSON_GetArraySize(shards));
    cJSON *entry = add_unchecked(report, fp_doubts[FP_DOUBT_MISSING_SHARDS].name, missing);
    fp_json_add_format(entry, "detail", "of %" PRIu64 " shards, these are still to be merged in:%s", count,
                       fp_builder_close(&list));
    fp_json_add_text(entry, "trace", fp_json_text(trace, "name"));
    free(list.text);
}

static void add_derived_unchecked(cJSON *report)
{
    bool checked = false;
    FP_JSON_EACH (trace, fp_json_get(report, "traces")) {
        checked |= fp_json_count(trace, "checked") > 0;
        if (fp_json_get(trace, "shard_count"))
            add_missing_shards(report, trace);
    }
    if (!checked && !fp_report_is_sharded(report))
        fp_json_add_text(add_unchecked(report, NO_KERNEL, 1), "detail", "no kernel launch was checked");
}

static void drop_trace_names(const cJSON *items)
{
    FP_JSON_EACH (item, items)
        fp_json_remove(item, "trace");
}

cJSON *fp_merger_finish(struct fp_merger *merger)
{
    cJSON *report = merger->pool, *evidence = fp_json_get(report, "evidence");
    *merger = (struct fp_merger){0};
    fp_fold_traces(fp_json_get(report, "traces"));
    add_derived_unchecked(report);
    if (sole_trace(report)) {
        drop_trace_names(fp_json_get(report, "findings"));
        drop_trace_names(fp_json_get(report, "unchecked"));
        drop_trace_names(fp_json_get(report, "postmortems"));
        drop_trace_names(fp_json_get(evidence, "needs"));
    }
    fp_fold_races(fp_json_get(report, "findings"));
    fp_fold_unchecked(fp_json_get(report, "unchecked"));
    fp_fold_postmortems(fp_json_get(report, "postmortems"));
    fp_fold_kernels(fp_json_get(report, "kernels"));
    if (evidence) {
        fp_fold_evidence(fp_json_get(evidence, "lines"), fp_json_get(evidence, "needs"));
        fp_advise(report);
    }
    return report;
}

void fp_merger_free(struct fp_merger *merger)
{
    cJSON_Delete(merger->pool);
    *merger = (struct fp_merger){0};
}
