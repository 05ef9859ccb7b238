#include "lib/render/stats/launches.h"

#include "lib/render/stats/stats.h"
#include "lib/text/safe.h"

/* A table's columns are as wide as their cells, so a long one comes in sections, each with its own headings. */
enum { SECTION_ROWS = 1000 };

static void start(struct fp_launch_printer *printer)
{
    if (printer->started)
        return;
    printer->started = true;
    printer->writer.out = printer->out;
    if (printer->format == FP_STATS_TABLE) {
        fp_put_terminal(printer->out, printer->trace_name);
        fputc('\n', printer->out);
        return;
    }
    fp_write_object(&printer->writer, NULL);
    if (printer->format == FP_STATS_PERFETTO)
        fp_write_text(&printer->writer, "displayTimeUnit", "ns");
    fp_write_array(&printer->writer, printer->format == FP_STATS_PERFETTO ? "traceEvents" : "launches");
}

static void print_section(struct fp_launch_printer *printer)
{
    fp_render_stats_rows(printer->out, printer->rows, FP_BY_LAUNCH);
    cJSON_Delete(printer->rows);
    printer->rows = NULL;
    printer->row_count = 0;
}

void fp_print_launch(void *printer, cJSON *launch)
{
    struct fp_launch_printer *to = printer;
    start(to);
    if (to->format == FP_STATS_TABLE) {
        to->rows = to->rows ? to->rows : cJSON_CreateArray();
        fp_json_append(to->rows, launch);
        if (++to->row_count == SECTION_ROWS)
            print_section(to);
        return;
    }
    if (to->format == FP_STATS_PERFETTO)
        fp_write_perfetto_launch(&to->writer, &to->tracks, launch);
    else
        fp_write_tree(&to->writer, NULL, launch);
    cJSON_Delete(launch);
}

void fp_launch_printer_end(struct fp_launch_printer *printer, const cJSON *stats)
{
    if (!stats && !printer->started)
        return;
    start(printer);
    if (printer->format == FP_STATS_TABLE) {
        print_section(printer);
        return;
    }
    fp_write_end(&printer->writer);
    FP_JSON_EACH (member, printer->format == FP_STATS_JSON ? stats : NULL)
        fp_write_tree(&printer->writer, member->string, member);
    fp_write_end(&printer->writer);
    fp_perfetto_tracks_free(&printer->tracks);
}
