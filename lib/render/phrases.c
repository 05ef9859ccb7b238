#include "lib/render/phrases.h"

#include "lib/report/fix.h"
#include "lib/report/report.h"
#include "lib/text/safe.h"

char *fp_phrase_coordinates(const cJSON *xyz)
{
    return fp_format("(%" PRIu64 ",%" PRIu64 ",%" PRIu64 ")", fp_json_as_count(cJSON_GetArrayItem(xyz, 0)),
                     fp_json_as_count(cJSON_GetArrayItem(xyz, 1)), fp_json_as_count(cJSON_GetArrayItem(xyz, 2)));
}

char *fp_phrase_access(const cJSON *access)
{
    if (fp_json_is(access, "op", "host_copy"))
        return fp_format("%s of " FP_COUNTED " in stream %s", fp_access_noun(access),
                         FP_OF(fp_json_count(access, "size"), "byte"), fp_json_text(access, "stream"));
    char *block = fp_phrase_coordinates(fp_json_get(access, "block"));
    char *thread = fp_phrase_coordinates(fp_json_get(access, "thread"));
    struct fp_builder phrase;
    FILE *out = fp_builder_open(&phrase);
    fprintf(out, "%s (%s) by block %s thread %s of launch %" PRIu64, fp_access_noun(access),
            fp_json_text(access, "opcode"), block, thread, fp_json_count(access, "launch"));
    if (fp_json_get(access, "epoch"))
        fprintf(out, ", in epoch %" PRIu64, fp_json_count(access, "epoch"));
    free(block);
    free(thread);
    return fp_builder_close(&phrase);
}

char *fp_phrase_address(const cJSON *item)
{
    const cJSON *allocation = fp_json_get(item, "allocation");
    const char *address = fp_json_text(item, "address");
    if (!cJSON_IsObject(allocation))
        return fp_format("%s in %s memory", address, fp_json_text(item, "space"));
    if (*fp_json_text(allocation, "name")) {
        char *name = fp_demangle(fp_json_text(allocation, "name"));
        char *phrase = fp_format("%s, at offset %" PRIu64 " in %s", address, fp_json_count(item, "offset"), name);
        free(name);
        return phrase;
    }
    return fp_format("%s, at offset %" PRIu64 " in the %" PRIu64 "-byte %s allocation at %s", address,
                     fp_json_count(item, "offset"), fp_json_count(allocation, "size"),
                     fp_json_text(allocation, "memory"), fp_json_text(allocation, "address"));
}

char *fp_phrase_list(const cJSON *names)
{
    enum { MOST_NAMED = 4 };
    struct fp_builder phrase;
    FILE *out = fp_builder_open(&phrase);
    size_t count = 0;
    FP_JSON_EACH (name, names)
        if (count++ < MOST_NAMED)
            fprintf(out, "%s%s", count > 1 ? ", " : "", fp_json_as_text(name));
    if (count > MOST_NAMED)
        fprintf(out, " and %zu more", count - MOST_NAMED);
    return fp_builder_close(&phrase);
}

char *fp_phrase_moments(const cJSON *moments)
{
    if (!fp_json_first(moments))
        return fp_copy_string("no fence, barrier or atomic");
    struct fp_builder phrase;
    FILE *out = fp_builder_open(&phrase);
    FP_JSON_EACH (moment, moments) {
        char *place = fp_short_place_name(moment);
        fprintf(out, "%s%s at %s", moment == moments->child ? "" : ", ", fp_json_text(moment, "opcode"), place);
        if (fp_json_count(moment, "times") > 1)
            fprintf(out, " (%" PRIu64 " times)", fp_json_count(moment, "times"));
        if (fp_json_flag(moment, "other_lanes"))
            fputs(" (other lanes only)", out);
        free(place);
    }
    return fp_builder_close(&phrase);
}

char *fp_phrase_unchecked(const cJSON *entry)
{
    struct fp_builder phrase;
    FILE *out = fp_builder_open(&phrase);
    if (fp_json_get(entry, "trace"))
        fprintf(out, "%s: ", fp_json_text(entry, "trace"));
    if (fp_json_get(entry, "kernel"))
        fprintf(out, "%s: ", fp_json_text(entry, "kernel"));
    if (fp_json_is(entry, "reason", fp_doubts[FP_DOUBT_DIED].name))
        fputs("the launch died: ", out);
    fputs(fp_json_text(entry, "detail"), out);
    if (fp_json_count(entry, "count") > 1 && fp_json_get(entry, "kernel"))
        fprintf(out, " (%" PRIu64 " times)", fp_json_count(entry, "count"));
    return fp_builder_close(&phrase);
}

char *fp_phrase_findings(const cJSON *report)
{
    const cJSON *summary = fp_json_get(report, "summary");
    struct fp_builder phrase;
    FILE *out = fp_builder_open(&phrase);
    fprintf(out, FP_COUNTED ", " FP_COUNTED ", " FP_COUNTED ", " FP_COUNTED " of advice",
            FP_OF(fp_json_count(summary, "errors"), "error"), FP_OF(fp_json_count(summary, "warnings"), "warning"),
            FP_OF(fp_json_count(summary, "notes"), "note"), FP_OF(fp_json_count(summary, "advice"), "piece"));
    if (fp_json_count(summary, "in_baseline"))
        fprintf(out, "; %" PRIu64 " of these in the baseline", fp_json_count(summary, "in_baseline"));
    if (fp_json_count(summary, "suppressed"))
        fprintf(out, "; %" PRIu64 " more suppressed", fp_json_count(summary, "suppressed"));
    fputc('.', out);
    return fp_builder_close(&phrase);
}

char *fp_phrase_coverage(const cJSON *report)
{
    uint64_t launches = 0, checked = 0, records = 0;
    FP_JSON_EACH (trace, fp_json_get(report, "traces")) {
        launches += fp_json_count(trace, "launches");
        checked += fp_json_count(trace, "checked");
        records += fp_json_count(trace, "records");
    }
    const cJSON *options = fp_json_get(report, "options");
    struct fp_builder phrase;
    FILE *out = fp_builder_open(&phrase);
    fprintf(out, "Checked %" PRIu64 " of " FP_COUNTED ", " FP_COUNTED, checked, FP_OF_LAUNCHES(launches),
            FP_OF(records, "record"));
    if (*fp_json_text(options, "category"))
        fprintf(out, ", for %s only", fp_json_is(options, "category", "race") ? "races" : "advice");
    if (*fp_json_text(options, "space"))
        fprintf(out, ", in %s memory only", fp_json_text(options, "space"));
    fputs(fp_report_complete(report) ? "." : ". The check is incomplete.", out);
    return fp_builder_close(&phrase);
}
