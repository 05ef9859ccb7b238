/* Folds what a report says of its traces, kernels and launches. */
#include "lib/report/fold.h"
#include "lib/report/sections.h"

#include <inttypes.h>

static const char *or_empty(const char *text)
{
    return text ? text : "";
}

static void unchecked_keys(struct fp_grouping *grouping, const void *item)
{
    const struct fp_unchecked *entry = item;
    char *key =
        fp_format("%s\1%d\1%s\1%s", or_empty(entry->trace), entry->reason, or_empty(entry->kernel), entry->detail);
    fp_group_by_text(grouping, key);
    free(key);
}

static void absorb_unchecked(struct fp_store *store, void *best, const void *other)
{
    (void)store;
    ((struct fp_unchecked *)best)->count += ((const struct fp_unchecked *)other)->count;
}

static int order_unchecked(const void *left, const void *right)
{
    const struct fp_unchecked *a = left, *b = right;
    FP_ORDER_BY(fp_compare_text(a->trace, b->trace));
    FP_ORDER_BY(strcmp(fp_doubts[a->reason].name, fp_doubts[b->reason].name));
    FP_ORDER_BY(fp_compare_text(a->kernel, b->kernel));
    return strcmp(a->detail, b->detail);
}

void fp_fold_unchecked(struct fp_report *report)
{
    FP_FOLD(&report->store, report->unchecked, unchecked_keys, NULL, absorb_unchecked, order_unchecked);
}

static int order_postmortems(const void *left, const void *right)
{
    const struct fp_postmortem *a = left, *b = right;
    FP_ORDER_BY(fp_compare_text(a->trace, b->trace));
    return FP_COMPARE(a->launch, b->launch);
}

void fp_sort_postmortems(struct fp_report *report)
{
    FP_SORT_STABLY(report->postmortems, order_postmortems);
}

static void kernel_keys(struct fp_grouping *grouping, const void *item)
{
    fp_group_by_text(grouping, ((const struct fp_kernel_coverage *)item)->name);
}

static void absorb_kernel(struct fp_store *store, void *best, const void *item)
{
    struct fp_kernel_coverage *kernel = best;
    const struct fp_kernel_coverage *other = item;
    kernel->launches += other->launches;
    kernel->checked += other->checked;
    kernel->doubts |= other->doubts;
    kernel->race_scope = FP_MAX(kernel->race_scope, other->race_scope);
    fp_strings_unite(store, &kernel->files, &other->files);
}

static int order_kernels(const void *left, const void *right)
{
    return strcmp(((const struct fp_kernel_coverage *)left)->name, ((const struct fp_kernel_coverage *)right)->name);
}

void fp_fold_kernels(struct fp_report *report)
{
    FP_FOLD(&report->store, report->kernels, kernel_keys, NULL, absorb_kernel, order_kernels);
}

/* Each node of a cluster may hold its copy of the trace in another folder. */
static void trace_keys(struct fp_grouping *grouping, const void *item)
{
    const struct fp_trace_coverage *trace = item;
    char *key = fp_format("%s\1%s\1%" PRIu64, fp_base_name(trace->name), trace->id, trace->shard_count);
    fp_group_by_text(grouping, key);
    free(key);
}

static void absorb_trace(struct fp_store *store, void *best, const void *item)
{
    struct fp_trace_coverage *trace = best;
    const struct fp_trace_coverage *other = item;
    trace->launches += other->launches;
    trace->checked += other->checked;
    trace->records += other->records;
    const uint32_t *ours = trace->shards.at, *theirs = other->shards.at;
    size_t our_count = trace->shards.count, their_count = other->shards.count, count = 0;
    FP_LIST_NEW(store, trace->shards, our_count + their_count);
    for (size_t i = 0, j = 0; i < our_count || j < their_count;) {
        uint32_t next = j == their_count || (i < our_count && ours[i] < theirs[j]) ? ours[i] : theirs[j];
        i += i < our_count && ours[i] == next;
        j += j < their_count && theirs[j] == next;
        trace->shards.at[count++] = next;
    }
    trace->shards.count = count;
}

static int order_traces(const void *left, const void *right)
{
    const struct fp_trace_coverage *a = left, *b = right;
    FP_ORDER_BY(strcmp(a->name, b->name));
    return strcmp(a->id, b->id);
}

void fp_fold_traces(struct fp_report *report)
{
    FP_FOLD(&report->store, report->traces, trace_keys, order_traces, absorb_trace, order_traces);
    FP_EACH (trace, report->traces) {
        uint64_t next = 0;
        FP_EACH (shard, trace->shards)
            next += *shard == next;
        if (next >= trace->shard_count)
            trace->shard_count = trace->shards.count = 0;
    }
}
