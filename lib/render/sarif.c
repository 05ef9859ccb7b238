/* SARIF 2.1.0, for code-scanning services. */
#include "lib/render/phrases.h"
#include "lib/render/render.h"
#include "lib/report/json/json.h"
#include "lib/text/safe.h"

#include <ctype.h>

struct log {
    struct fp_json_writer writer;
    struct fp_sources *sources;
};

/* An object with one member. */
static void write_wrapped(struct log *log, const char *key, const char *inner_key, const char *text)
{
    fp_write_object(&log->writer, key);
    fp_write_text(&log->writer, inner_key, text);
    fp_write_end(&log->writer);
}

/* In a SARIF message brackets make links and braces make placeholders. Frees `text`. */
static void write_message(struct log *log, char *text)
{
    char *escaped = fp_alloc(strlen(text) + 1, 2), *to = escaped;
    for (const char *at = text; *at; at++) {
        if (strchr("[]\\", *at))
            *to++ = '\\';
        if (strchr("{}", *at))
            *to++ = *at;
        *to++ = *at;
    }
    write_wrapped(log, "message", "text", escaped);
    free(escaped);
    free(text);
}

static void write_physical_location(struct log *log, const char *path, uint32_t line)
{
    const char *relative = fp_source_find(log->sources, path)->relative;
    path = relative ? relative : path;
    struct fp_builder uri;
    FILE *out = fp_builder_open(&uri);
    fputs(*path == '/' ? "file://" : "", out);
    for (const unsigned char *at = (const unsigned char *)path; *at; at++)
        fprintf(out, isalnum(*at) || strchr("/-._~", *at) ? "%c" : "%%%02X", *at);
    fp_write_object(&log->writer, "physicalLocation");
    fp_write_object(&log->writer, "artifactLocation");
    fp_write_text(&log->writer, "uri", fp_builder_close(&uri));
    if (*path != '/')
        fp_write_text(&log->writer, "uriBaseId", "%SRCROOT%");
    fp_write_end(&log->writer);
    if (line) {
        fp_write_object(&log->writer, "region");
        fp_write_count(&log->writer, "startLine", line);
        fp_write_end(&log->writer);
    }
    fp_write_end(&log->writer);
    free(uri.text);
}

/* Frees `message`, which may be NULL. An `id` of 0 is left out. */
static void write_location(struct log *log, const struct fp_instruction *instruction, bool with_function, char *message,
                           uint64_t id)
{
    fp_write_object(&log->writer, NULL);
    if (instruction->file && *instruction->file)
        write_physical_location(log, instruction->file, instruction->line);
    if (!instruction->host && (with_function || !instruction->file)) {
        fp_write_array(&log->writer, "logicalLocations");
        fp_write_object(&log->writer, NULL);
        fp_write_text(&log->writer, "fullyQualifiedName", instruction->site.function);
        fp_write_text(&log->writer, "kind", "function");
        fp_write_end(&log->writer);
        fp_write_end(&log->writer);
    }
    if (message)
        write_message(log, message);
    if (id)
        fp_write_count(&log->writer, "id", id);
    fp_write_end(&log->writer);
}

static void write_locations(struct log *log, const struct fp_finding *finding)
{
    const struct fp_execution *accesses = finding->accesses.at;
    fp_write_array(&log->writer, "locations");
    write_location(log, fp_finding_instruction(finding), accesses, accesses ? fp_phrase_access(accesses) : NULL, 0);
    fp_write_end(&log->writer);
    if (finding->accesses.count < 2 || !accesses)
        return;
    fp_write_array(&log->writer, "relatedLocations");
    uint64_t id = 1;
    write_location(log, accesses[1].instruction, true, fp_phrase_access(&accesses[1]), id++);
    FP_EACH (blamed, finding->blamed)
        write_location(log, blamed->instruction, false, fp_format("needs %s scope", fp_scope_word(blamed->needs)),
                       id++);
    fp_write_end(&log->writer);
}

static void write_result(struct log *log, const struct fp_finding *finding)
{
    fp_write_object(&log->writer, NULL);
    fp_write_text(&log->writer, "ruleId", fp_kinds[finding->kind].name);
    if (finding->kind != FP_KIND_UNKNOWN)
        fp_write_count(&log->writer, "ruleIndex", finding->kind);
    fp_write_text(&log->writer, "level", fp_severity_names[finding->severity]);
    char *kernels = fp_phrase_list(&finding->kernels);
    bool speculative = fp_is_speculative(finding);
    write_message(log, fp_format("In %s, %s. %s%s%s", kernels, finding->message, finding->fix,
                                 speculative ? " Speculative: " : "",
                                 speculative ? fp_bases[finding->advice->basis].meaning : ""));
    free(kernels);
    write_locations(log, finding);
    write_wrapped(log, "partialFingerprints", "fencepost/v1", finding->identity.fingerprint);
    if (finding->count)
        fp_write_count(&log->writer, "occurrenceCount", FP_MIN(finding->count, INT32_MAX));
    if (finding->baseline)
        fp_write_text(&log->writer, "baselineState", finding->baseline == FP_BASELINE_NEW ? "new" : "unchanged");
    fp_write_end(&log->writer);
}

static void write_rule(struct log *log, unsigned kind)
{
    char *sentence = fp_format("%s.", fp_kinds[kind].meaning);
    fp_write_object(&log->writer, NULL);
    fp_write_text(&log->writer, "id", fp_kinds[kind].name);
    write_wrapped(log, "shortDescription", "text", fp_kinds[kind].meaning);
    write_wrapped(log, "fullDescription", "text", sentence);
    write_wrapped(log, "help", "text",
                  "Each result says what to change. 'fencepost explain TRACE FINGERPRINT' shows more.");
    fp_write_object(&log->writer, "properties");
    fp_write_array(&log->writer, "tags");
    fp_write_text(&log->writer, NULL, kind < FP_KINDS ? "correctness" : "performance");
    fp_write_end(&log->writer);
    fp_write_end(&log->writer);
    fp_write_end(&log->writer);
    free(sentence);
}

static void write_tool(struct log *log)
{
    fp_write_object(&log->writer, "tool");
    fp_write_object(&log->writer, "driver");
    fp_write_text(&log->writer, "name", "fencepost");
    fp_write_text(&log->writer, "semanticVersion", FP_VERSION);
    fp_write_array(&log->writer, "rules");
    for (unsigned kind = 0; kind < FP_KIND_UNKNOWN; kind++)
        write_rule(log, kind);
    fp_write_end(&log->writer);
    fp_write_end(&log->writer);
    fp_write_end(&log->writer);
}

/* Frees `text`. */
static void write_notification(struct log *log, const char *level, char *text)
{
    fp_write_object(&log->writer, NULL);
    fp_write_text(&log->writer, "level", level);
    write_message(log, text);
    fp_write_end(&log->writer);
}

static void write_invocation(struct log *log, const struct fp_report *report)
{
    fp_write_array(&log->writer, "invocations");
    fp_write_object(&log->writer, NULL);
    fp_write_flag(&log->writer, "executionSuccessful", !report->unchecked.count);
    fp_write_array(&log->writer, "toolExecutionNotifications");
    FP_EACH (entry, report->unchecked)
        write_notification(log, "warning", fp_phrase_unchecked(entry));
    fp_write_end(&log->writer);
    fp_write_end(&log->writer);
    fp_write_end(&log->writer);
}

void fp_render_sarif(struct fp_page *page, const struct fp_report *report)
{
    struct log log = {.writer = {.out = page->out}, .sources = page->sources};
    fp_write_object(&log.writer, NULL);
    fp_write_text(&log.writer, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    fp_write_text(&log.writer, "version", "2.1.0");
    fp_write_array(&log.writer, "runs");
    fp_write_object(&log.writer, NULL);
    write_tool(&log);
    write_invocation(&log, report);
    /* Suppressed findings are left out, as some services would raise alerts for them all the same. */
    fp_write_array(&log.writer, "results");
    FP_EACH (finding, report->findings)
        write_result(&log, *finding);
    fp_write_end(&log.writer);
    fp_write_summary(&log.writer, "properties", report);
    fp_write_end(&log.writer);
    fp_write_end(&log.writer);
    fp_write_end(&log.writer);
}
