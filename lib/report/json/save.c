#include "lib/report/json/json.h"
#include "lib/report/json/members.h"
#include "lib/text/safe.h"

#define WRITE_LIST(writer, key, vec, members) \
    write_list(writer, key, (vec).at, (vec).count, sizeof(__typeof__(*(vec).at)), members)

static void write_list(struct fp_json_writer *writer, const char *key, void *items, size_t count, size_t size,
                       fp_code_members *members)
{
    fp_code_list(&(struct fp_codec){.writer = writer}, key, &items, &count, size, members);
}

static void code_listed_finding(const struct fp_codec *codec, void *item)
{
    fp_code_finding(codec, *(struct fp_finding **)item);
}

void fp_write_unchecked(struct fp_json_writer *writer, const char *key, const fp_unchecked_list *unchecked)
{
    WRITE_LIST(writer, key, *unchecked, fp_code_unchecked);
}

cJSON *fp_unchecked_tree(const fp_unchecked_list *unchecked)
{
    struct fp_builder text;
    fp_write_unchecked(&(struct fp_json_writer){.out = fp_builder_open(&text)}, NULL, unchecked);
    cJSON *tree = cJSON_Parse(fp_builder_close(&text));
    free(text.text);
    return tree;
}

void fp_write_summary(struct fp_json_writer *writer, const char *key, const struct fp_report *report)
{
    struct fp_summary summary = fp_report_summary(report);
    fp_code_object(&(struct fp_codec){.writer = writer}, key, &summary, fp_code_summary);
}

static void write_findings(struct fp_json_writer *writer, const char *key, const struct fp_report *report, bool further)
{
    fp_finding_list chosen = {0};
    FP_EACH (finding, report->findings)
        if (fp_is_further_advice((*finding)->advice) == further)
            FP_PUSH(chosen) = *finding;
    WRITE_LIST(writer, key, chosen, code_listed_finding);
    free(chosen.at);
}

void fp_report_save(FILE *out, const struct fp_report *report)
{
    struct fp_json_writer writer = {.out = out};
    fp_write_object(&writer, NULL);
    fp_write_text(&writer, "format", FP_REPORT_FORMAT);
    fp_write_count(&writer, "version", FP_REPORT_VERSION);
    fp_write_summary(&writer, "summary", report);
    write_findings(&writer, "findings", report, false);
    write_findings(&writer, "further_advice", report, true);
    fp_write_unchecked(&writer, "unchecked", &report->unchecked);
    WRITE_LIST(&writer, "postmortems", report->postmortems, fp_code_postmortem);
    WRITE_LIST(&writer, "suppressed", report->suppressed, code_listed_finding);
    WRITE_LIST(&writer, "suppressions", report->suppressions, fp_code_suppression);
    WRITE_LIST(&writer, "kept", report->kept, fp_code_kept);
    WRITE_LIST(&writer, "kernels", report->kernels, fp_code_kernel);
    WRITE_LIST(&writer, "traces", report->traces, fp_code_trace);
    fp_code_object(&(struct fp_codec){.writer = &writer}, "options", (void *)report, fp_code_options);
    if (report->has_evidence) {
        fp_write_object(&writer, "evidence");
        WRITE_LIST(&writer, "lines", report->lines, fp_code_line_evidence);
        WRITE_LIST(&writer, "needs", report->needs, fp_code_need_with_lines);
        fp_write_end(&writer);
    }
    fp_write_end(&writer);
}

void fp_diff_save(FILE *out, const struct fp_diff *diff)
{
    struct fp_json_writer writer = {.out = out};
    fp_write_object(&writer, NULL);
    fp_write_text(&writer, "verdict", fp_verdict_names[diff->verdict]);
    fp_write_flag(&writer, "emulated", fp_report_summary(diff->new).emulated);
    for (enum fp_change change = 0; change < FP_CHANGES; change++)
        WRITE_LIST(&writer, fp_change_names[change], diff->findings[change], code_listed_finding);
    fp_write_unchecked(&writer, "unchecked", &diff->new->unchecked);
    fp_write_end(&writer);
}
