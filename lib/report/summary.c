/* What a report comes to. */
#include "lib/report/report.h"

bool fp_report_complete(const cJSON *report)
{
    return !fp_json_first(fp_json_get(report, "unchecked"));
}

bool fp_report_is_sharded(const cJSON *report)
{
    FP_JSON_EACH (trace, fp_json_get(report, "traces"))
        if (fp_json_get(trace, "shard_count"))
            return true;
    return false;
}

bool fp_severity_reaches(enum fp_severity severity, enum fp_severity threshold)
{
    return threshold != FP_SEVERITIES && severity <= threshold;
}

bool fp_findings_reach(const cJSON *findings, enum fp_severity threshold)
{
    FP_JSON_EACH (finding, findings)
        if (fp_severity_reaches(fp_severity_of(finding), threshold) && !fp_json_is(finding, "baseline", "unchanged"))
            return true;
    return false;
}

void fp_report_summarize(cJSON *report)
{
    uint64_t races[FP_SEVERITIES + 1] = {0}, advice = 0, known = 0, unused = 0;
    FP_JSON_EACH (finding, fp_json_get(report, "findings")) {
        *(fp_is_advice(finding) ? &advice : &races[fp_severity_of(finding)]) += 1;
        known += fp_json_is(finding, "baseline", "unchanged");
    }
    FP_JSON_EACH (rule, fp_json_get(report, "suppressions"))
        unused += !fp_json_count(rule, "matched");
    cJSON *summary = fp_json_set(report, "summary", cJSON_CreateObject());
    fp_json_add(summary, "complete", cJSON_CreateBool(fp_report_complete(report)));
    fp_json_add_count(summary, "errors", races[FP_ERROR]);
    fp_json_add_count(summary, "warnings", races[FP_WARNING]);
    fp_json_add_count(summary, "notes", races[FP_NOTE]);
    fp_json_add_count(summary, "advice", advice);
    fp_json_add_count(summary, "in_baseline", known);
    fp_json_add_count(summary, "suppressed", (uint64_t)cJSON_GetArraySize(fp_json_get(report, "suppressed")));
    fp_json_add_count(summary, "unused_suppressions", unused);
}
