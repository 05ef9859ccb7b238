/* SARIF 2.1.0, for code-scanning services. */
#include "lib/render/phrases.h"
#include "lib/render/render.h"
#include "lib/report/json/json.h"
#include "lib/text/safe.h"

#include <ctype.h>

/* GitHub refuses a whole file that has more results, a result with no file, or a run that did not succeed. */
enum { MOST_RESULTS = 25000 };

struct log {
    struct fp_json_writer writer;
    struct fp_sources *sources;
    const struct fp_report *report;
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

static void write_physical_location(struct log *log, struct fp_frame frame)
{
    const char *path = fp_source_name(log->sources, &frame);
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
    fp_write_object(&log->writer, "region");
    fp_write_count(&log->writer, "startLine", FP_MAX(frame.line, 1));
    fp_write_end(&log->writer);
    fp_write_end(&log->writer);
    free(uri.text);
}

/* Frees `message`. `function` may be NULL or empty, and so may `message`. An `id` of 0 is left out. */
static void write_location(struct log *log, struct fp_frame frame, const char *function, char *message, uint64_t id)
{
    fp_write_object(&log->writer, NULL);
    write_physical_location(log, frame);
    if (function && *function) {
        fp_write_array(&log->writer, "logicalLocations");
        fp_write_object(&log->writer, NULL);
        fp_write_text(&log->writer, "fullyQualifiedName", function);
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

static struct fp_frame frame_or(struct fp_frame frame, struct fp_frame fallback)
{
    return frame.file && *frame.file ? frame : fallback;
}

/* What has no line of its own is shown at the finding's other access, or failing that at the trace. */
static void write_locations(struct log *log, const struct fp_finding *finding)
{
    const char *trace = finding->trace || !log->report->traces.count ? finding->trace : log->report->traces.at[0].name;
    struct fp_frame home = {.file = trace && *trace ? trace : "trace"};
    FP_EACH (access, finding->accesses)
        home = frame_or(fp_access_frame(access), home);
    home = frame_or(fp_finding_frame(finding), home);
    const struct fp_execution *first = finding->accesses.at;
    fp_write_array(&log->writer, "locations");
    write_location(log, home, fp_finding_instruction(finding)->site.function, first ? fp_phrase_access(first) : NULL,
                   0);
    fp_write_end(&log->writer);
    if (!first)
        return;
    fp_write_array(&log->writer, "relatedLocations");
    uint64_t id = 1;
    if (finding->accesses.count == 2)
        write_location(log, frame_or(fp_access_frame(&first[1]), home), first[1].instruction->site.function,
                       fp_phrase_access(&first[1]), id++);
    FP_EACH (access, finding->accesses)
        if (access->caller)
            write_location(log, frame_or(fp_instruction_frame(access->instruction), home), NULL,
                           fp_format("the %s itself", fp_access_noun(access)), id++);
    FP_EACH (blamed, finding->blamed)
        write_location(log, frame_or(fp_instruction_frame(blamed->instruction), home), NULL,
                       fp_format("needs %s scope", fp_scope_word(blamed->needs)), id++);
    fp_write_end(&log->writer);
}

static void write_fingerprints(struct log *log, const struct fp_finding *finding)
{
    const struct fp_identity *identity = &finding->identity;
    fp_write_object(&log->writer, "partialFingerprints");
    if (finding->category != FP_CATEGORY_FAULT)
        fp_write_text(&log->writer, "fencepost/v1", identity->v1 ? identity->v1 : identity->fingerprint);
    if (identity->by_position)
        fp_write_text(&log->writer, "fencepost/v2", identity->fingerprint);
    fp_write_end(&log->writer);
}

static void write_result(struct log *log, const struct fp_finding *finding)
{
    fp_write_object(&log->writer, NULL);
    fp_write_text(&log->writer, "ruleId", fp_kinds[finding->kind].name);
    if (finding->kind != FP_KIND_UNKNOWN)
        fp_write_count(&log->writer, "ruleIndex", finding->kind);
    fp_write_text(&log->writer, "level", fp_severity_names[finding->severity]);
    char *kernels = fp_phrase_kernels(&finding->kernels);
    bool speculative = fp_is_speculative(finding);
    write_message(log, fp_format("In %s, %s. %s%s%s", *kernels ? kernels : "the host's calls", finding->message,
                                 finding->fix, speculative ? " Speculative: " : "",
                                 speculative ? fp_bases[finding->advice->basis].meaning : ""));
    free(kernels);
    write_locations(log, finding);
    write_fingerprints(log, finding);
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
    fp_write_text(&log->writer, NULL, kind < FP_KINDS || kind >= FP_KIND_FIRST_FAULT ? "correctness" : "performance");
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
    fp_write_flag(&log->writer, "executionSuccessful", true);
    fp_write_array(&log->writer, "toolExecutionNotifications");
    FP_EACH (entry, report->unchecked)
        write_notification(log, "error", fp_phrase_unchecked(entry));
    if (report->findings.count > MOST_RESULTS)
        write_notification(log, "warning",
                           fp_format("Only %d of %zu findings are listed.", MOST_RESULTS, report->findings.count));
    char *emulation = fp_phrase_emulation(report);
    if (emulation)
        write_notification(log, "note", emulation);
    fp_write_end(&log->writer);
    fp_write_end(&log->writer);
    fp_write_end(&log->writer);
}

/* Suppressed findings are left out, as some services would raise alerts for them all the same. If there are too many,
 * those in the baseline give way first. */
static void write_results(struct log *log)
{
    const fp_finding_list *findings = &log->report->findings;
    size_t unknown = findings->count - fp_report_summary(log->report).in_baseline;
    size_t room = MOST_RESULTS, room_for_known = MOST_RESULTS - FP_MIN(unknown, MOST_RESULTS);
    fp_write_array(&log->writer, "results");
    FP_EACH (finding, *findings) {
        if (fp_is_further_advice((*finding)->advice))
            continue;
        size_t *left = (*finding)->baseline == FP_BASELINE_UNCHANGED ? &room_for_known : &room;
        if (*left) {
            write_result(log, *finding);
            --*left;
        }
    }
    fp_write_end(&log->writer);
}

void fp_render_sarif(struct fp_page *page, const struct fp_report *report)
{
    struct log log = {.writer = {.out = page->out}, .sources = page->sources, .report = report};
    fp_write_object(&log.writer, NULL);
    fp_write_text(&log.writer, "$schema", "https://json.schemastore.org/sarif-2.1.0.json");
    fp_write_text(&log.writer, "version", "2.1.0");
    fp_write_array(&log.writer, "runs");
    fp_write_object(&log.writer, NULL);
    fp_write_summary(&log.writer, "properties", report);
    write_tool(&log);
    write_invocation(&log, report);
    write_results(&log);
    fp_write_end(&log.writer);
    fp_write_end(&log.writer);
    fp_write_end(&log.writer);
}
