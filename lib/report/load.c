/* Reads a saved report. Only what decides an exit status is checked: all else is read through lib/text/json.h. */
#include "lib/io/text.h"
#include "lib/report/report.h"

#include <inttypes.h>

enum { BULKY_BYTES = 1 << 20 };

static bool check_findings(const cJSON *report, const char *list, struct fp_error *err)
{
    size_t index = 0;
    FP_JSON_EACH (finding, fp_json_get(report, list)) {
        if (!*fp_json_text(finding, "fingerprint"))
            return fp_fail(err, ".%s[%zu] has no fingerprint", list, index);
        if (fp_severity_of(finding) == FP_SEVERITIES)
            return fp_fail(err, ".%s[%zu] has no severity of error, warning or note", list, index);
        if (!fp_is_advice(finding) && !fp_json_is(finding, "category", "race"))
            return fp_fail(err, ".%s[%zu] has no category of race or advice", list, index);
        index++;
    }
    return true;
}

static bool check_report(const cJSON *report, struct fp_error *err)
{
    bool ours = fp_json_is(report, "format", FP_REPORT_FORMAT);
    if (ours && fp_json_count(report, "version") > FP_REPORT_VERSION)
        return fp_fail(err, "report version %" PRIu64 ", and this build reads %d; upgrade fencepost",
                       fp_json_count(report, "version"), FP_REPORT_VERSION);
    if (!cJSON_IsArray(fp_json_get(report, "findings")) || (!ours && fp_json_get(report, "format")))
        return fp_fail(err, "not a report: give the JSON that 'fencepost analyze' writes");
    return check_findings(report, "findings", err) && check_findings(report, "suppressed", err);
}

static bool parse(const char *text, cJSON **report, struct fp_error *err)
{
    const char *end = text + strspn(text, " \t\r\n");
    if (!*end)
        return fp_fail(err, "empty, where a report was expected");
    *report = cJSON_ParseWithOpts(text, &end, false);
    end += strspn(end, " \t\r\n");
    if (*report && !check_report(*report, err))
        return false;
    if (*report && !*end)
        return true;
    size_t line = 1;
    for (const char *at = text; at < end; at++)
        line += *at == '\n';
    if (*report)
        return fp_fail(err, "line %zu: text after the report's end; 'fencepost merge' joins reports", line);
    return fp_fail(err, "line %zu: not valid JSON, or cut off; give the JSON that 'fencepost analyze' writes", line);
}

bool fp_report_load(const char *path, cJSON **report, struct fp_error *err)
{
    char *text;
    size_t size;
    *report = NULL;
    if (!fp_read_text(path, &text, &size, err))
        return false;
    if (size > BULKY_BYTES)
        fp_json_begin_bulk();
    bool ok = parse(text, report, err);
    fp_json_end_bulk();
    free(text);
    if (ok)
        return true;
    cJSON_Delete(*report);
    *report = NULL;
    return fp_fail(err, "%s: %s", path, err->message);
}
