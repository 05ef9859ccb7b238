/* SARIF 2.1.0, for code-scanning services. */
#include "lib/render/phrases.h"
#include "lib/render/render.h"
#include "lib/report/report.h"
#include "lib/text/safe.h"

#include <ctype.h>

static cJSON *add_object(cJSON *parent, const char *key)
{
    return fp_json_add(parent, key, cJSON_CreateObject());
}

static cJSON *append_object(cJSON *array)
{
    return fp_json_append(array, cJSON_CreateObject());
}

/* In a SARIF message brackets make links and braces make placeholders. Frees `text`. */
static void add_message(cJSON *parent, char *text)
{
    char *escaped = fp_alloc(strlen(text) + 1, 2), *to = escaped;
    for (const char *at = text; *at; at++) {
        if (strchr("[]\\", *at))
            *to++ = '\\';
        if (strchr("{}", *at))
            *to++ = *at;
        *to++ = *at;
    }
    fp_json_add_text(add_object(parent, "message"), "text", escaped);
    free(escaped);
    free(text);
}

static void add_artifact(struct fp_page *page, cJSON *physical, const char *path)
{
    const char *relative = fp_source_find(page->sources, path)->relative;
    path = relative ? relative : path;
    struct fp_builder uri;
    FILE *out = fp_builder_open(&uri);
    fputs(*path == '/' ? "file://" : "", out);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        fprintf(out, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    cJSON *artifact = add_object(physical, "artifactLocation");
    fp_json_add_text(artifact, "uri", fp_builder_close(&uri));
    if (*path != '/')
        fp_json_add_text(artifact, "uriBaseId", "%SRCROOT%");
    free(uri.text);
}

/* Frees `message`, which may be NULL. */
static cJSON *add_location(struct fp_page *page, cJSON *list, const cJSON *site, char *message)
{
    cJSON *location = append_object(list);
    if (*fp_json_text(site, "file")) {
        cJSON *physical = add_object(location, "physicalLocation");
        add_artifact(page, physical, fp_json_text(site, "file"));
        if (fp_json_count(site, "line"))
            fp_json_add_count(add_object(physical, "region"), "startLine", fp_json_count(site, "line"));
    }
    if (fp_json_get(site, "function")) {
        cJSON *logical = append_object(fp_json_add(location, "logicalLocations", cJSON_CreateArray()));
        fp_json_add_text(logical, "fullyQualifiedName", fp_json_text(site, "function"));
        fp_json_add_text(logical, "kind", "function");
    }
    if (message)
        add_message(location, message);
    return location;
}

static void add_locations(struct fp_page *page, cJSON *result, const cJSON *finding)
{
    const cJSON *first = fp_first_place(finding), *second = fp_second_place(finding);
    cJSON *locations = fp_json_add(result, "locations", cJSON_CreateArray());
    add_location(page, locations, first, second ? fp_phrase_access(first) : NULL);
    if (!second)
        return;
    cJSON *related = fp_json_add(result, "relatedLocations", cJSON_CreateArray());
    uint64_t id = 1;
    fp_json_add_count(add_location(page, related, second, fp_phrase_access(second)), "id", id++);
    FP_JSON_EACH (site, fp_json_get(finding, "blamed")) {
        char *message = fp_format("needs %s scope", fp_json_text(site, "needs"));
        fp_json_add_count(add_location(page, related, site, message), "id", id++);
    }
}

static void add_result(struct fp_page *page, cJSON *results, const cJSON *finding)
{
    cJSON *result = append_object(results);
    unsigned rule = fp_term_index(fp_kinds, FP_FINDING_KINDS, fp_json_text(finding, "kind"));
    fp_json_add_text(result, "ruleId", fp_json_text(finding, "kind"));
    if (rule < FP_FINDING_KINDS)
        fp_json_add_count(result, "ruleIndex", rule);
    fp_json_add_text(result, "level", fp_json_text(finding, "severity"));
    char *kernels = fp_phrase_list(fp_json_get(finding, "kernels"));
    add_message(result,
                fp_format("In %s, %s. %s%s%s", kernels, fp_json_text(finding, "message"), fp_json_text(finding, "fix"),
                          fp_json_flag(finding, "speculative") ? " Speculative: " : "",
                          fp_json_text(finding, "reason")));
    free(kernels);
    add_locations(page, result, finding);
    fp_json_add_text(add_object(result, "partialFingerprints"), "fencepost/v1", fp_json_text(finding, "fingerprint"));
    if (fp_json_count(finding, "count"))
        fp_json_add_count(result, "occurrenceCount", FP_MIN(fp_json_count(finding, "count"), INT32_MAX));
    if (fp_json_get(finding, "baseline"))
        fp_json_add_text(result, "baselineState", fp_json_text(finding, "baseline"));
}

static void add_driver(cJSON *run)
{
    cJSON *driver = add_object(add_object(run, "tool"), "driver");
    fp_json_add_text(driver, "name", "fencepost");
    fp_json_add_text(driver, "semanticVersion", FP_VERSION);
    cJSON *rules = fp_json_add(driver, "rules", cJSON_CreateArray());
    for (unsigned kind = 0; kind < FP_FINDING_KINDS; kind++) {
        cJSON *rule = append_object(rules);
        fp_json_add_text(rule, "id", fp_kinds[kind].name);
        fp_json_add_text(add_object(rule, "shortDescription"), "text", fp_kinds[kind].meaning);
        fp_json_add_format(add_object(rule, "fullDescription"), "text", "%s.", fp_kinds[kind].meaning);
        fp_json_add_text(add_object(rule, "help"), "text",
                         "Each result says what to change. 'fencepost explain TRACE FINGERPRINT' shows more.");
        const char *tag = kind < FP_KINDS ? "correctness" : "performance";
        fp_json_add(add_object(rule, "properties"), "tags", cJSON_CreateStringArray(&tag, 1));
    }
}

static void add_invocation(cJSON *run, const cJSON *report)
{
    cJSON *invocation = append_object(fp_json_add(run, "invocations", cJSON_CreateArray()));
    fp_json_add(invocation, "executionSuccessful", cJSON_CreateBool(fp_report_complete(report)));
    cJSON *notifications = fp_json_add(invocation, "toolExecutionNotifications", cJSON_CreateArray());
    FP_JSON_EACH (entry, fp_json_get(report, "unchecked")) {
        cJSON *notification = append_object(notifications);
        fp_json_add_text(notification, "level", "warning");
        add_message(notification, fp_phrase_unchecked(entry));
    }
}

void fp_render_sarif(struct fp_page *page, const cJSON *report)
{
    cJSON *log = cJSON_CreateObject();
    fp_json_add_text(log, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    fp_json_add_text(log, "version", "2.1.0");
    cJSON *run = append_object(fp_json_add(log, "runs", cJSON_CreateArray()));
    add_driver(run);
    add_invocation(run, report);
    /* Suppressed findings are left out, as some services would raise alerts for them all the same. */
    cJSON *results = fp_json_add(run, "results", cJSON_CreateArray());
    FP_JSON_EACH (finding, fp_json_get(report, "findings"))
        add_result(page, results, finding);
    fp_json_add(run, "properties", cJSON_Duplicate(fp_json_get(report, "summary"), true));
    fp_json_print(page->out, log);
    fp_json_discard(log);
}
