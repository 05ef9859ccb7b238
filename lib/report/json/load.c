/* Reads a saved report. Only what decides an exit status is checked: the rest may have been trimmed, as by jq. */
#include "lib/report/json/json.h"
#include "lib/report/json/members.h"
#include "lib/report/json/stream.h"
#include "lib/report/sections.h"

#include <inttypes.h>

struct loading {
    struct fp_report *report;
    /* The first bad finding. It is told only if the file proves to be a report of a version that we read. */
    bool has_flaw;
    struct fp_error flaw;
};

#define READ_ITEM(report, vec, value, members)                                \
    members(&(struct fp_codec){.object = (value), .store = &(report)->store}, \
            memset(&FP_PUSH((report)->vec), 0, sizeof(__typeof__(*(report)->vec.at))))

static void read_finding(struct loading *loading, fp_finding_list *findings, const char *array, size_t index,
                         const cJSON *item)
{
    struct fp_store *store = &loading->report->store;
    struct fp_finding *finding = FP_PUSH(*findings) = FP_STORE_NEW(store, struct fp_finding);
    fp_code_finding(&(struct fp_codec){.object = item, .store = store}, finding);
    const char *lack = !*finding->identity.fingerprint      ? "fingerprint"
                       : finding->severity == FP_SEVERITIES ? "severity of error, warning or note"
                       : !finding->category                 ? "category of race, fault or advice"
                                                            : NULL;
    if (lack && !loading->has_flaw)
        loading->has_flaw = !fp_fail(&loading->flaw, ".%s[%zu] has no %s", array, index, lack);
}

static void read_item(void *context, const char *array, size_t index, const cJSON *item)
{
    struct loading *loading = context;
    struct fp_report *report = loading->report;
    if (strcmp(array, "findings") == 0 || strcmp(array, "further_advice") == 0)
        read_finding(loading, &report->findings, array, index, item);
    else if (strcmp(array, "suppressed") == 0)
        read_finding(loading, &report->suppressed, array, index, item);
    else if (strcmp(array, "unchecked") == 0)
        READ_ITEM(report, unchecked, item, fp_code_unchecked);
    else if (strcmp(array, "postmortems") == 0)
        READ_ITEM(report, postmortems, item, fp_code_postmortem);
    else if (strcmp(array, "suppressions") == 0)
        READ_ITEM(report, suppressions, item, fp_code_suppression);
    else if (strcmp(array, "kept") == 0)
        READ_ITEM(report, kept, item, fp_code_kept);
    else if (strcmp(array, "kernels") == 0)
        READ_ITEM(report, kernels, item, fp_code_kernel);
    else if (strcmp(array, "traces") == 0)
        READ_ITEM(report, traces, item, fp_code_trace);
}

static void read_rest(struct fp_report *report, const cJSON *rest)
{
    fp_code_object(&(struct fp_codec){.object = rest, .store = &report->store}, "options", report, fp_code_options);
    const cJSON *evidence = fp_json_get(rest, "evidence");
    const cJSON *lines = fp_json_get(evidence, "lines"), *needs = fp_json_get(evidence, "needs");
    report->has_evidence = cJSON_IsArray(lines) && cJSON_IsArray(needs);
    FP_JSON_EACH (line, report->has_evidence ? lines : NULL)
        READ_ITEM(report, lines, line, fp_code_line_evidence);
    FP_JSON_EACH (need, report->has_evidence ? needs : NULL)
        READ_ITEM(report, needs, need, fp_code_need_with_lines);
    fp_fold_kernels(report);
    if (!report->unchecked.count && cJSON_IsFalse(fp_json_get(fp_json_get(rest, "summary"), "complete")))
        FP_PUSH(report->unchecked) = (struct fp_unchecked){
            FP_DOUBT_GAP,
            .detail = "the report says that it is incomplete, and what went unchecked was taken out of it"};
}

static bool check_report(const struct loading *loading, const struct fp_streamed *streamed, struct fp_error *err)
{
    const cJSON *rest = streamed->rest;
    if (!rest)
        return fp_fail(err, "empty, where a report was expected");
    bool ours = fp_json_is(rest, "format", FP_REPORT_FORMAT);
    if (ours && fp_json_count(rest, "version") > FP_REPORT_VERSION)
        return fp_fail(err, "report version %" PRIu64 ", and this build reads %d; upgrade fencepost",
                       fp_json_count(rest, "version"), FP_REPORT_VERSION);
    if (!cJSON_IsArray(fp_json_get(rest, "findings")) || (!ours && fp_json_get(rest, "format")))
        return fp_fail(err, "not a report: give the JSON that 'fencepost analyze' writes");
    if (loading->has_flaw)
        return fp_fail(err, "%s", loading->flaw.message);
    return !streamed->extra_line ||
           fp_fail(err, "line %zu: text after the report's end; 'fencepost merge' joins reports", streamed->extra_line);
}

bool fp_report_load(const char *path, struct fp_report *report, struct fp_error *err)
{
    *report = (struct fp_report){0};
    struct loading loading = {.report = report};
    struct fp_streamed streamed;
    bool ok = fp_json_stream(path, read_item, &loading, &streamed, err) &&
              (check_report(&loading, &streamed, err) || fp_fail(err, "%s: %s", path, err->message));
    if (ok)
        read_rest(report, streamed.rest);
    cJSON_Delete(streamed.rest);
    return ok;
}
