/* What was checked and what was not. Every count is made by exactly one shard, so that a merge can add them up. */
#include "lib/describe/sites.h"
#include "lib/describe/subject.h"
#include "lib/report/fold.h"

#include <inttypes.h>

struct kernel_tally {
    uint64_t launches, checked;
    unsigned doubts; /* bit D: enum fp_doubt D */
};

struct coverage {
    struct fp_subject *subject;
    cJSON *unchecked;
    struct fp_index entries;
    struct kernel_tally *kernels;
    bool first_shard; /* which counts whatever no shard analyzes */
};

static bool skipped(const struct fp_subject *subject, uint32_t launch)
{
    return subject->options->skip && subject->options->skip[launch];
}

static bool stopped_before(const struct fp_subject *subject, uint32_t launch)
{
    const struct fp_launch_result *result = &subject->result->launches[launch];
    return !result->analyzed && !result->other_shard && !skipped(subject, launch) &&
           !subject->trace->launches.at[launch].launch->untraced;
}

static const char *abnormal_end(const struct fp_trace *trace)
{
    return trace->cut_short ? trace->cut_short : trace->events.at[trace->events.count - 1].end.abnormal;
}

bool fp_has_unseen_work(const struct fp_subject *subject)
{
    const struct fp_trace *trace = subject->trace;
    for (uint32_t i = 0; i < trace->launches.count; i++) {
        const struct fp_launch_entry *entry = &trace->launches.at[i];
        if (skipped(subject, i) || stopped_before(subject, i) || entry->launch->untraced || !entry->end ||
            entry->end->error)
            return true;
    }
    FP_EACH (event, trace->events)
        if (event->type == FP_EVENT_GAP)
            return true;
    return false;
}

/* `kernel` may be NULL, and `count` 0 for a reason that has none. */
static void add_unchecked(struct coverage *coverage, const char *reason, const char *kernel, const char *detail,
                          uint64_t count)
{
    char *key = fp_format("%s\1%s\1%s", reason, kernel ? kernel : "", detail);
    cJSON **entry = fp_index_slot(&coverage->entries, key);
    free(key);
    if (*entry) {
        if (count)
            cJSON_SetNumberHelper(fp_json_get(*entry, "count"), (double)(fp_json_count(*entry, "count") + count));
        return;
    }
    *entry = fp_json_append(coverage->unchecked, cJSON_CreateObject());
    fp_json_add_text(*entry, "reason", reason);
    if (count)
        fp_json_add_count(*entry, "count", count);
    if (kernel)
        fp_json_add_text(*entry, "kernel", kernel);
    fp_json_add_text(*entry, "detail", detail);
}

static bool counts_launch(const struct coverage *coverage, uint32_t launch)
{
    const struct fp_subject *subject = coverage->subject;
    bool dealt = !skipped(subject, launch) && !subject->trace->launches.at[launch].launch->untraced;
    return dealt ? !subject->result->launches[launch].other_shard : coverage->first_shard;
}

/* `detail` is NULL for what the user asked to leave out, which is not reported as unchecked. */
static void doubt_launch(struct coverage *coverage, uint32_t launch, enum fp_doubt doubt, const char *detail)
{
    struct fp_subject *subject = coverage->subject;
    coverage->kernels[subject->trace->launches.at[launch].kernel].doubts |= 1U << doubt;
    if (detail && !skipped(subject, launch) && counts_launch(coverage, launch))
        add_unchecked(coverage, fp_doubts[doubt].name, fp_kernel_of(&subject->places, launch), detail, 1);
}

static void cover_launch(struct coverage *coverage, uint32_t index)
{
    const struct fp_subject *subject = coverage->subject;
    const struct fp_launch_entry *entry = &subject->trace->launches.at[index];
    const struct fp_launch *launch = entry->launch;
    coverage->kernels[entry->kernel].launches += counts_launch(coverage, index);
    coverage->kernels[entry->kernel].checked += subject->result->launches[index].analyzed;
    if (skipped(subject, index) || (launch->untraced && launch->excluded))
        doubt_launch(coverage, index, FP_DOUBT_LEFT_OUT, NULL);
    else if (launch->untraced)
        doubt_launch(coverage, index, FP_DOUBT_UNTRACED, launch->untraced);
    else if (stopped_before(subject, index))
        doubt_launch(coverage, index, FP_DOUBT_LEFT_OUT, "--first stopped the analysis at an earlier race");
    if (entry->end && entry->end->error)
        doubt_launch(coverage, index, FP_DOUBT_DIED, entry->end->error);
    if (!entry->end && !launch->untraced)
        doubt_launch(coverage, index, FP_DOUBT_UNFINISHED, "the launch has no end in the trace");
    if (launch->sampled)
        doubt_launch(coverage, index, FP_DOUBT_SAMPLED, "some plain accesses were not recorded");
}

/* Returns the doubts that fall on every kernel. */
static unsigned cover_whole_trace(struct coverage *coverage)
{
    const struct fp_trace *trace = coverage->subject->trace;
    unsigned doubts = trace->header.unordered ? 1U << FP_DOUBT_UNORDERED : 0;
    if (abnormal_end(trace)) {
        doubts |= 1U << FP_DOUBT_CUT_SHORT;
        if (coverage->first_shard)
            add_unchecked(coverage, fp_doubts[FP_DOUBT_CUT_SHORT].name, NULL, abnormal_end(trace), 1);
    }
    FP_EACH (event, trace->events) {
        if (event->type != FP_EVENT_GAP)
            continue;
        if (event->gap.launch != FP_NO_LAUNCH) {
            doubt_launch(coverage, event->gap.launch, FP_DOUBT_GAP, event->gap.reason);
            continue;
        }
        doubts |= 1U << FP_DOUBT_GAP;
        if (coverage->first_shard)
            add_unchecked(coverage, fp_doubts[FP_DOUBT_GAP].name, NULL, event->gap.reason, 1);
    }
    return doubts;
}

static void cover_unsupported(struct coverage *coverage, const struct fp_use *use)
{
    struct fp_places *places = &coverage->subject->places;
    cJSON *site = fp_describe_site(places, use->site);
    char *place = fp_place_name(site);
    char *detail = fp_format("the trace does not show what %s at %s does", fp_json_text(site, "opcode"), place);
    coverage->kernels[use->kernel].doubts |= 1U << FP_DOUBT_UNSUPPORTED;
    add_unchecked(coverage, fp_doubts[FP_DOUBT_UNSUPPORTED].name, fp_kernel_named(places, use->kernel), detail,
                  use->executions);
    free(detail);
    free(place);
    cJSON_Delete(site);
}

static void cover_race(struct coverage *coverage, const struct fp_race *race)
{
    struct fp_subject *subject = coverage->subject;
    const char *kernel = NULL;
    for (int i = 0; i < 2; i++) {
        const struct fp_access *access = &race->accesses[i];
        if (access->site == FP_HOST_COPY)
            continue;
        kernel = fp_kernel_of(&subject->places, access->launch);
        if (race->severity == FP_ERROR)
            doubt_launch(coverage, access->launch, FP_DOUBT_ERROR, NULL);
    }
    /* With no count: how many of a pair's conflicts are undecided is not known. */
    bool undecided = race->kind == FP_KIND_UNDECIDED || race->kinds & 1U << FP_KIND_UNDECIDED;
    if (undecided && fp_race_wanted(subject, race))
        add_unchecked(coverage, fp_kinds[FP_KIND_UNDECIDED].name, kernel,
                      "the trace cannot show whether some conflicts are ordered", 0);
}

static void add_kernels(const struct coverage *coverage, unsigned common_doubts, cJSON *list)
{
    for (uint32_t i = 0; i < coverage->subject->trace->kernels.count; i++) {
        cJSON *kernel = fp_json_append(list, cJSON_CreateObject());
        fp_json_add_text(kernel, "name", fp_kernel_named(&coverage->subject->places, i));
        fp_json_add_count(kernel, "launches", coverage->kernels[i].launches);
        fp_json_add_count(kernel, "checked", coverage->kernels[i].checked);
        fp_make_set(fp_json_add(kernel, "doubts", fp_doubt_names(common_doubts | coverage->kernels[i].doubts)), NULL);
    }
}

/* Tells shards of this analysis from those of another recording, or another choice of launches. */
static uint64_t trace_id(const struct fp_subject *subject)
{
    const struct fp_trace *trace = subject->trace;
    uint64_t id = fp_hash_number(fp_hash_number(trace->events.count, trace->sites.count), trace->file_bytes);
    for (uint32_t i = 0; i < trace->launches.count; i++) {
        id = fp_hash_number(id, skipped(subject, i));
        for (const struct fp_part *part = trace->launches.at[i].parts; part; part = part->next)
            id = fp_hash_number(id, part->checksum);
    }
    return id;
}

static void add_trace(const struct coverage *coverage, cJSON *list)
{
    const struct fp_subject *subject = coverage->subject;
    struct kernel_tally all = {0};
    for (size_t i = 0; i < subject->trace->kernels.count; i++) {
        all.launches += coverage->kernels[i].launches;
        all.checked += coverage->kernels[i].checked;
    }
    cJSON *trace = fp_json_append(list, cJSON_CreateObject());
    fp_json_add_text(trace, "name", subject->trace->name);
    fp_json_add_format(trace, "id", "%016" PRIx64, trace_id(subject));
    fp_json_add_text(trace, "device", subject->trace->header.device);
    fp_json_add_count(trace, "launches", all.launches);
    fp_json_add_count(trace, "checked", all.checked);
    fp_json_add_count(trace, "records", subject->result->records);
    if (subject->options->shards) {
        fp_json_add_count(trace, "shard_count", subject->options->shards);
        fp_json_add(trace, "shards", cJSON_CreateDoubleArray((double[]){subject->options->shard}, 1));
    }
}

void fp_describe_coverage(struct fp_subject *subject, cJSON *draft)
{
    struct coverage coverage = {.subject = subject,
                                .unchecked = fp_json_add(draft, "unchecked", cJSON_CreateArray()),
                                .first_shard = subject->options->shard == 0};
    FP_NEW(coverage.kernels, subject->trace->kernels.count);
    unsigned common_doubts = cover_whole_trace(&coverage);
    for (uint32_t i = 0; i < subject->trace->launches.count; i++)
        cover_launch(&coverage, i);
    FP_EACH (use, subject->result->unsupported)
        cover_unsupported(&coverage, use);
    FP_EACH (race, subject->result->races)
        cover_race(&coverage, race);
    add_kernels(&coverage, common_doubts, fp_json_add(draft, "kernels", cJSON_CreateArray()));
    add_trace(&coverage, fp_json_add(draft, "traces", cJSON_CreateArray()));
    fp_index_free(&coverage.entries);
    free(coverage.kernels);
}
