/* What the harnesses for text traces share. */
#ifndef FP_TESTS_FUZZ_TEXT_TRACE_H
#define FP_TESTS_FUZZ_TEXT_TRACE_H
#include "lib/input/jsonl/jsonl.h"
#include "lib/input/open.h"
#include "lib/render/stats/launches.h"
#include "lib/render/stats/stats.h"
#include "lib/text/safe.h"
#include "tests/helpers/memory_file.h"

/* NULL if the bytes are refused. */
static inline struct fp_trace *open_bytes(const void *bytes, size_t size, struct fp_error *err)
{
    struct memory_file file = memory_file_of(bytes, size);
    struct fp_trace *trace;
    enum fp_input_kind kind;
    bool ok = fp_input_open_any(file.path, &trace, &kind, err);
    close(file.fd);
    if (ok && kind != FP_INPUT_BINARY)
        return trace;
    fp_trace_close(trace);
    return NULL;
}

static inline void check_stats(const struct fp_trace *trace)
{
    struct fp_error err;
    cJSON *stats;
    struct fp_builder page;
    CHECK(fp_stats(trace, &(struct fp_stats_options){.dram = &(struct fp_dram_model){3, 2, 128, 256}}, &stats, &err));
    FILE *out = fp_builder_open(&page);
    fp_render_stats_table(out, stats, FP_STATS_GROUPS);
    fp_render_stats_html(out, stats);
    struct fp_launch_printer printer = {.out = out, .format = FP_STATS_PERFETTO};
    FP_JSON_EACH (launch, fp_json_get(stats, "launches"))
        fp_print_launch(&printer, cJSON_Duplicate(launch, true));
    fp_launch_printer_end(&printer, stats);
    free(fp_builder_close(&page));
    cJSON_Delete(stats);
}

/* Whatever text is accepted must have statistics, and print as JSON Lines that read back with nothing lost. */
static inline void check_text_trace(const void *bytes, size_t size)
{
    struct fp_error err;
    struct fp_trace *trace = open_bytes(bytes, size, &err);
    if (!trace)
        return;
    check_stats(trace);
    struct fp_builder printed;
    CHECK(fp_jsonl_write(trace, fp_builder_open(&printed), &err));
    char *text = fp_builder_close(&printed);
    struct fp_trace *again = open_bytes(text, strlen(text), &err);
    if (!again)
        fprintf(stderr, "%s\n%s", err.message, text);
    CHECK(again && !again->cut_short == !trace->cut_short && again->events.count == trace->events.count);
    for (size_t i = 0; i < trace->launches.count; i++)
        CHECK(again->launches.at[i].records == trace->launches.at[i].records);
    free(text);
    fp_trace_close(again);
    fp_trace_close(trace);
}

#endif
