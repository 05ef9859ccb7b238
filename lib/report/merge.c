#include "lib/report/advice.h"
#include "lib/report/sections.h"
#include "lib/support/assert.h"
#include "lib/text/safe.h"

#include <inttypes.h>

static const char *sole_trace(const struct fp_report *report)
{
    return report->traces.count == 1 ? report->traces.at[0].name : NULL;
}

/* Gives `name` to the items that name no trace, or with NULL takes all names away. */
static void name_trace(struct fp_report *report, const char *name)
{
#define NAME(item) ((item)->trace = name && (item)->trace ? (item)->trace : name)
    FP_EACH (finding, report->findings)
        if (!(*finding)->advice)
            NAME(*finding);
    FP_EACH (finding, report->suppressed)
        if (!(*finding)->advice)
            NAME(*finding);
    FP_EACH (entry, report->unchecked)
        NAME(entry);
    FP_EACH (postmortem, report->postmortems)
        NAME(postmortem);
    FP_EACH (need, report->needs)
        NAME(need);
#undef NAME
}

static bool take_options(struct fp_report *pool, const struct fp_report *part, const char *name, struct fp_error *err)
{
    if (!pool->inputs) {
        pool->filters = part->filters;
        pool->speculative = pool->has_evidence = true;
    }
    if (pool->filters.space != part->filters.space || pool->filters.category != part->filters.category)
        return fp_fail(err, "%s: made with another --%s than the reports before it; analyze all with the same", name,
                       pool->filters.space != part->filters.space ? "space" : "category");
    pool->speculative &= part->speculative;
    pool->has_evidence &= part->has_evidence;
    if (!part->has_evidence && (!pool->filters.category || pool->filters.category == FP_CATEGORY_ADVICE))
        pool->lacks_evidence = fp_store_text(&pool->store, name);
    return true;
}

static void take_findings(struct fp_report *pool, const fp_finding_list *findings)
{
    FP_EACH (finding, *findings) {
        (*finding)->baseline = FP_NO_BASELINE;
        (*finding)->suppressed_by = NULL;
        FP_PUSH(*((*finding)->advice ? &pool->earlier_advice : &pool->findings)) = *finding;
    }
}

/* A merge hides only what all of its inputs agree to hide. */
static void take_suppressions(struct fp_report *pool, const struct fp_report *part)
{
    struct fp_interner rules = {0};
    FP_EACH (suppression, part->suppressions) {
        fp_intern(&rules, suppression->rule, strlen(suppression->rule));
        if (!pool->inputs)
            FP_PUSH(pool->suppressions) = *suppression;
    }
    size_t theirs = rules.items.count, agreed = 0;
    FP_EACH (suppression, pool->suppressions)
        if (fp_intern(&rules, suppression->rule, strlen(suppression->rule)) < theirs)
            pool->suppressions.at[agreed++] = *suppression;
    pool->suppressions.count = agreed;
    fp_interner_free(&rules);
}

#define TAKE_ALL(list)         \
    FP_EACH (item, part->list) \
    FP_PUSH(pool->list) = *item

static void take_lists(struct fp_report *pool, const struct fp_report *part)
{
    take_findings(pool, &part->findings);
    take_findings(pool, &part->suppressed);
    /* These are worked out afresh. */
    FP_EACH (entry, part->unchecked)
        if (entry->reason != FP_DOUBT_NO_KERNEL && entry->reason != FP_DOUBT_MISSING_SHARDS)
            FP_PUSH(pool->unchecked) = *entry;
    take_suppressions(pool, part);
    TAKE_ALL(postmortems);
    TAKE_ALL(kept);
    TAKE_ALL(kernels);
    TAKE_ALL(traces);
    TAKE_ALL(lines);
    TAKE_ALL(needs);
}

bool fp_report_add(struct fp_report *pool, struct fp_report *part, const char *name, struct fp_error *err)
{
    bool ok = take_options(pool, part, name, err);
    if (ok) {
        if (sole_trace(part))
            name_trace(part, sole_trace(part));
        take_lists(pool, part);
        fp_store_absorb(&pool->store, &part->store);
        pool->inputs++;
    }
    fp_report_free(part);
    return ok;
}

static void add_missing_shards(struct fp_report *report, const struct fp_trace_coverage *trace)
{
    enum { MOST_LISTED = 16 };
    struct fp_builder list;
    FILE *out = fp_builder_open(&list);
    for (uint64_t shard = 0, present = 0, listed = 0; shard < trace->shard_count && listed <= MOST_LISTED; shard++) {
        if (present < trace->shards.count && trace->shards.at[present] == shard)
            present++;
        else if (listed++ < MOST_LISTED)
            fprintf(out, " %" PRIu64, shard);
        else
            fputs(" ...", out);
    }
    FP_PUSH(report->unchecked) = (struct fp_unchecked){
        .reason = FP_DOUBT_MISSING_SHARDS,
        .count = trace->shard_count - FP_MIN(trace->shard_count, trace->shards.count),
        .detail = fp_store_format(&report->store, "of %" PRIu64 " shards, these are still to be merged in:%s",
                                  trace->shard_count, fp_builder_close(&list)),
        .trace = trace->name};
    free(list.text);
}

static void add_derived_unchecked(struct fp_report *report)
{
    uint64_t checked = 0;
    FP_EACH (trace, report->traces)
        checked += trace->checked + trace->shard_count;
    FP_EACH (trace, report->traces) {
        if (trace->shard_count)
            add_missing_shards(report, trace);
        else if (checked && !trace->launches)
            FP_PUSH(report->unchecked) = (struct fp_unchecked){
                FP_DOUBT_NO_KERNEL, 1, .detail = "the trace has no kernel launch", .trace = trace->name};
    }
    if (!checked)
        FP_PUSH(report->unchecked) =
            (struct fp_unchecked){FP_DOUBT_NO_KERNEL, 1, .detail = fp_doubts[FP_DOUBT_NO_KERNEL].meaning};
}

/* Advice is chosen afresh from the evidence. A run whose needs are unknown may need any fence, so a report that was
 * stripped of its evidence keeps its own advice only if it stands alone. */
static void settle_advice(struct fp_report *pool)
{
    if (pool->lacks_evidence && pool->inputs == 1) {
        FP_EACH (advice, pool->earlier_advice)
            FP_PUSH(pool->findings) = *advice;
        return;
    }
    pool->kept.count = 0;
    if (pool->has_evidence) {
        fp_fold_evidence(pool);
        fp_advise(pool);
    } else if (pool->lacks_evidence) {
        FP_PUSH(pool->unchecked) = (struct fp_unchecked){
            FP_DOUBT_NO_EVIDENCE,
            .detail = fp_store_format(&pool->store,
                                      "no advice is given: %s has no \"evidence\", so its runs may need any fence",
                                      pool->lacks_evidence)};
    }
}

void fp_report_finish(struct fp_report *pool)
{
    FP_ASSERT(pool->inputs && !pool->suppressed.count);
    fp_fold_traces(pool);
    add_derived_unchecked(pool);
    if (sole_trace(pool))
        name_trace(pool, NULL);
    fp_fold_findings(pool);
    fp_group_cures(pool);
    fp_sort_postmortems(pool);
    fp_fold_kernels(pool);
    settle_advice(pool);
    fp_fold_unchecked(pool);
}
