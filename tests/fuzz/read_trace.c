#include "tests/fuzz/read_trace.h"

#include "lib/input/jsonl/jsonl.h"
#include "lib/render/render.h"
#include "lib/render/stats/stats.h"
#include "lib/report/draft/draft.h"
#include "lib/report/json/json.h"
#include "lib/support/parallel.h"

/* A few bytes can stand for millions of records, which would only slow the search. */
enum { MOST_RECORDS = 5000 };

static bool report_on(const struct fp_trace *trace, FILE *out)
{
    struct fp_error err;
    struct fp_result result;
    struct fp_analysis_options options = {.speculative = true};
    if (!fp_analyze(trace, &options, &result, &err))
        return false;
    struct fp_report draft, report = {0};
    bool ok = fp_draft_report(trace, &options, &result, &(struct fp_filters){0}, &draft, &err) &&
              fp_report_add(&report, &draft, "input", &err);
    fp_result_free(&result);
    if (ok) {
        fp_report_finish(&report);
        struct fp_sources none = {0};
        fp_report_save(out, &report);
        fp_render_text(&(struct fp_page){.out = out, .sources = &none}, &report);
        fp_render_html(&(struct fp_page){.out = out, .sources = &none}, &report, NULL);
        fp_sources_close(&none);
    }
    fp_report_free(&draft);
    fp_report_free(&report);
    return ok;
}

static bool count(const struct fp_trace *trace, FILE *out)
{
    struct fp_error err;
    cJSON *stats;
    if (!fp_stats(trace, &(struct fp_stats_options){0}, &stats, &err))
        return false;
    fp_render_stats_table(out, stats, FP_STATS_GROUPS);
    fp_render_stats_html(out, stats);
    cJSON_Delete(stats);
    return true;
}

bool read_trace(int fd)
{
    struct fp_error err;
    struct fp_trace *trace;
    fp_set_workers(1);
    if (!fp_trace_open(fd, "input", &trace, &err))
        return false;
    uint64_t records = 0;
    FP_EACH (entry, trace->launches)
        records += entry->records;
    FILE *out = fopen("/dev/null", "w");
    CHECK(out);
    struct fp_report inventory = {0};
    bool ok =
        records > MOST_RECORDS || (report_on(trace, out) && count(trace, out) &&
                                   fp_draft_inventory(trace, &inventory, &err) && fp_jsonl_write(trace, out, &err));
    fp_report_free(&inventory);
    fclose(out);
    fp_trace_close(trace);
    return ok;
}
