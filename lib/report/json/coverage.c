#include "lib/report/json/members.h"

void fp_code_summary(const struct fp_codec *codec, void *item)
{
    struct fp_summary *summary = item;
    FP_CODE_NAME(codec, "verdict", &summary->verdict, fp_verdict_names, FP_CLEAN);
    fp_code_flag(codec, "complete", &summary->complete);
    fp_code_flag(codec, "emulated", &summary->emulated);
    fp_code_count(codec, "errors", &summary->defects[FP_ERROR]);
    fp_code_count(codec, "warnings", &summary->defects[FP_WARNING]);
    fp_code_count(codec, "notes", &summary->defects[FP_NOTE]);
    fp_code_count(codec, "advice", &summary->advice);
    fp_code_count(codec, "further_advice", &summary->further_advice);
    fp_code_count(codec, "in_baseline", &summary->in_baseline);
    fp_code_count(codec, "suppressed", &summary->suppressed);
    fp_code_count(codec, "unused_suppressions", &summary->unused_suppressions);
}

void fp_code_unchecked(const struct fp_codec *codec, void *item)
{
    struct fp_unchecked *entry = item;
    FP_CODE_NAME(codec, "reason", &entry->reason, fp_doubts, FP_DOUBT_GAP);
    if (fp_code_has(codec, "count", entry->count))
        fp_code_count(codec, "count", &entry->count);
    fp_code_optional_text(codec, "kernel", &entry->kernel);
    entry->names_launch = fp_code_has(codec, "launch", entry->names_launch);
    if (entry->names_launch)
        fp_code_index(codec, "launch", &entry->launch);
    fp_code_text(codec, "detail", &entry->detail);
    fp_code_optional_text(codec, "trace", &entry->trace);
}

void fp_code_suppression(const struct fp_codec *codec, void *item)
{
    struct fp_suppression *suppression = item;
    fp_code_text(codec, "rule", &suppression->rule);
    fp_code_text(codec, "file", &suppression->file);
    fp_code_count(codec, "line", &suppression->line);
    fp_code_count(codec, "matched", &suppression->matched);
    if (fp_code_has(codec, "fits", suppression->fits))
        fp_code_count(codec, "fits", &suppression->fits);
    fp_code_optional_text(codec, "renamed", &suppression->renamed);
}

void fp_code_kernel(const struct fp_codec *codec, void *item)
{
    struct fp_kernel_coverage *kernel = item;
    fp_code_text(codec, "name", &kernel->name);
    fp_code_count(codec, "launches", &kernel->launches);
    fp_code_count(codec, "checked", &kernel->checked);
    FP_CODE_TERMS(codec, "doubts", &kernel->doubts, fp_doubts, FP_BY_NAME, FP_DOUBT_GAP);
    if (kernel->doubts & FP_TERM(FP_DOUBT_ERROR)) {
        FP_CODE_NAME(codec, "race_scope", &kernel->race_scope, fp_scope_names, FP_SCOPE_SYS);
        kernel->race_scope = kernel->race_scope ? kernel->race_scope : FP_SCOPE_SYS;
    }
    fp_code_strings(codec, "files", &kernel->files);
}

void fp_code_trace(const struct fp_codec *codec, void *item)
{
    struct fp_trace_coverage *trace = item;
    fp_code_text(codec, "name", &trace->name);
    fp_code_text(codec, "id", &trace->id);
    fp_code_nullable_text(codec, "device", &trace->device);
    fp_code_count(codec, "launches", &trace->launches);
    fp_code_count(codec, "checked", &trace->checked);
    fp_code_count(codec, "records", &trace->records);
    if (fp_code_has(codec, "emulated", trace->emulated)) {
        fp_code_flag(codec, "emulated", &trace->emulated);
        fp_code_id(codec, "seed", &trace->seed);
    }
    if (!fp_code_has(codec, "shard_count", trace->shard_count))
        return;
    fp_code_count(codec, "shard_count", &trace->shard_count);
    if (!codec->writer)
        FP_LIST_NEW(codec->store, trace->shards, (size_t)cJSON_GetArraySize(fp_json_get(codec->object, "shards")));
    fp_code_indexes(codec, "shards", trace->shards.at, trace->shards.count);
}

void fp_code_options(const struct fp_codec *codec, void *item)
{
    struct fp_report *report = item;
    FP_CODE_NAME(codec, "space", &report->filters.space, fp_space_names, FP_SPACE_NONE);
    FP_CODE_NAME(codec, "category", &report->filters.category, fp_category_names, FP_CATEGORY_NONE);
    fp_code_flag(codec, "speculative", &report->speculative);
}
