/* Statistics for the HTML report. */
#include "lib/render/stats/sheets.h"
#include "lib/support/map.h"
#include "lib/text/safe.h"

#include <inttypes.h>

/* In pixels. */
enum { ROW = 18, LABEL = 120, BAR = 230, PLOT = 450, CELL = 12, TRACK = 760 };

static void put_sheet(FILE *out, struct fp_sheet sheet)
{
    if (sheet.columns && sheet.rows > 1) {
        fprintf(out, "<h3>%s</h3>\n<div class=\"stats-scroll\"><table class=\"stats-table\">\n", sheet.title);
        for (size_t i = 0; i < sheet.columns * sheet.rows; i++) {
            size_t column = i % sheet.columns;
            const char *tag = i < sheet.columns ? "th" : "td";
            fprintf(out, "%s<%s%s>", column ? "" : "<tr>", tag, sheet.is_text[column] ? " class=\"stats-text\"" : "");
            fp_put_html(out, sheet.text[i]);
            fprintf(out, "</%s>%s", tag, column + 1 < sheet.columns ? "" : "</tr>\n");
        }
        fputs("</table></div>\n", out);
    }
    if (sheet.left_out)
        fprintf(out, "<p class=\"stats-note\">And %zu with fewer instructions.</p>\n", sheet.left_out);
    fp_sheet_free(&sheet);
}

static void begin_plot(FILE *out, const char *title, int width, int height)
{
    fprintf(out,
            "<div><h3>%s</h3>\n<svg class=\"stats-plot\" role=\"img\" aria-label=\"%s\" width=\"%d\" "
            "viewBox=\"0 0 %d %d\">\n",
            title, title, width, width, height);
}

static void put_label(FILE *out, int row, const char *label)
{
    fprintf(out, "<text class=\"stats-label\" x=\"%d\" y=\"%d\">", LABEL - 6, row * ROW + 13);
    fp_put_html(out, label);
    fputs("</text>\n", out);
}

static void put_bar(FILE *out, int row, const char *label, uint64_t count, uint64_t largest)
{
    double length = count ? 1 + (double)count / (double)largest * BAR : 0;
    put_label(out, row, label);
    fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"%.1f\" height=\"%d\"/><text x=\"%.1f\" y=\"%d\">%" PRIu64 "</text>\n",
            LABEL, row * ROW + 2, length, ROW - 4, LABEL + length + 5, row * ROW + 13, count);
}

static void put_histogram(FILE *out, struct fp_plot plot)
{
    if (!fp_json_first(plot.buckets))
        return;
    begin_plot(out, plot.title, PLOT, cJSON_GetArraySize(plot.buckets) * ROW);
    int row = 0;
    FP_JSON_EACH (bucket, plot.buckets) {
        char *label = fp_bucket_label(bucket);
        put_bar(out, row++, label, fp_json_count(bucket, "count"), fp_largest(plot.buckets, "count"));
        free(label);
    }
    fputs("</svg></div>\n", out);
}

static void put_sharing(FILE *out, const cJSON *sharing)
{
    static const char *const classes[][2] = {
        {"private", "private_bytes"}, {"read-only", "read_only_bytes"}, {"shared", "shared_bytes"}};
    uint64_t largest = fp_largest(sharing, NULL);
    if (!largest)
        return;
    begin_plot(out, "Global bytes by how blocks share them", PLOT, FP_COUNT(classes) * ROW);
    for (int i = 0; i < (int)FP_COUNT(classes); i++)
        put_bar(out, i, classes[i][0], fp_json_count(sharing, classes[i][1]), largest);
    fputs("</svg></div>\n", out);
}

static void put_dram(FILE *out, const cJSON *banks, const cJSON *model)
{
    uint64_t largest = 0;
    FP_JSON_EACH (channel, banks)
        largest = FP_MAX(largest, fp_largest(channel, NULL));
    if (!largest)
        return;
    begin_plot(out, "DRAM accesses by channel (across) and bank (down)", (int)fp_json_count(model, "channels") * CELL,
               (int)fp_json_count(model, "banks") * CELL);
    int x = 0;
    FP_JSON_EACH (channel, banks) {
        int y = 0;
        FP_JSON_EACH (bank, channel) {
            fprintf(out,
                    "<rect x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\" opacity=\"%.2f\"><title>channel %d, bank %d: "
                    "%" PRIu64 "</title></rect>\n",
                    x * CELL, y * CELL, CELL - 1, CELL - 1, 0.06 + 0.94 * bank->valuedouble / (double)largest, x, y,
                    fp_json_as_count(bank));
            y++;
        }
        x++;
    }
    fprintf(out, "</svg><p class=\"stats-note\">The strongest colour is %" PRIu64 " accesses. %s</p></div>\n", largest,
            fp_json_text(model, "description"));
}

static void put_timeline(FILE *out, const cJSON *stats)
{
    const cJSON *span = fp_json_get(fp_json_get(stats, "total"), "time");
    uint64_t origin = fp_json_count(span, "start_ns"), length = fp_json_count(span, "end_ns") - origin;
    if (!length)
        return;
    struct fp_interner rows = {0};
    const cJSON *streams = fp_json_get(stats, "streams"), *launch = fp_json_first(fp_json_get(stats, "launches"));
    begin_plot(out, "Launches by stream", LABEL + TRACK + 1, cJSON_GetArraySize(streams) * ROW);
    FP_JSON_EACH (stream, streams) {
        const char *name = fp_json_text(stream, "stream");
        put_label(out, (int)fp_intern(&rows, name, strlen(name)), name);
    }
    for (unsigned drawn = 0; launch; launch = launch->next) {
        const cJSON *time = fp_json_get(launch, "time");
        const char *name = fp_json_text(launch, "stream");
        if (!cJSON_IsObject(time))
            continue;
        uint64_t start = fp_json_count(time, "start_ns"), duration = fp_json_count(time, "end_ns") - start;
        fprintf(out, "<rect x=\"%.1f\" y=\"%u\" width=\"%.1f\" height=\"%d\" opacity=\"%s\"><title>",
                LABEL + (double)(start - origin) / (double)length * TRACK,
                fp_intern(&rows, name, strlen(name)) * ROW + 2, FP_MAX((double)duration / (double)length * TRACK, 1),
                ROW - 4, drawn++ % 2 ? "0.7" : "1");
        fp_put_html(out, fp_json_text(launch, "kernel"));
        fprintf(out, ": %.1f us</title></rect>\n", (double)duration / 1000);
    }
    fprintf(
        out, "</svg><p class=\"stats-note\">The plot spans %.1f us, as the run went while it was traced.%s</p></div>\n",
        (double)length / 1000, fp_json_get(stats, "launches_left_out") ? " Only the largest launches are drawn." : "");
    fp_interner_free(&rows);
}

void fp_render_stats_html(FILE *out, const cJSON *stats)
{
    const cJSON *total = fp_json_get(stats, "total");
    put_sheet(out, fp_summary_sheet(stats));
    put_timeline(out, stats);
    fputs("<div class=\"stats-plots\">\n", out);
    for (unsigned i = 0; i < FP_PLOTS; i++)
        put_histogram(out, fp_plot_of(stats, i));
    put_sharing(out, fp_json_get(total, "sharing"));
    put_dram(out, fp_json_get(fp_json_get(total, "dram"), "by_bank"), fp_json_get(stats, "dram_model"));
    fputs("</div>\n", out);
    put_sheet(out, fp_operation_sheet(stats));
    for (enum fp_stats_group by = 0; by < FP_STATS_GROUPS; by++)
        put_sheet(out, fp_group_sheet(stats, by, FP_PAGE_ROWS));
    put_sheet(out, fp_contended_sheet(stats));
}
