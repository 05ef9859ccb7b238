/* Statistics for a terminal. */
#include "lib/render/stats/sheets.h"
#include "lib/text/safe.h"

#include <inttypes.h>

enum { BAR_WIDTH = 40 };

static void print_rows(FILE *out, const struct fp_sheet *sheet)
{
    int *widths = fp_alloc(sheet->columns, sizeof *widths);
    for (size_t i = 0; i < sheet->columns * sheet->rows; i++)
        widths[i % sheet->columns] = FP_MAX(widths[i % sheet->columns], (int)strlen(sheet->text[i]));
    for (size_t i = 0; i < sheet->columns * sheet->rows; i++) {
        size_t column = i % sheet->columns;
        bool last = column + 1 == sheet->columns;
        char *text = fp_terminal_text(sheet->text[i]);
        int width = !sheet->is_text[column] ? widths[column] : last ? 0 : -widths[column];
        fprintf(out, "  %*s%s", width, text, last ? "\n" : "");
        free(text);
    }
    free(widths);
}

static void print_sheet(FILE *out, struct fp_sheet sheet)
{
    if (sheet.columns && sheet.rows > 1) {
        fprintf(out, "\n%s\n", sheet.title);
        print_rows(out, &sheet);
    }
    if (sheet.left_out)
        fprintf(out, "  and %zu with fewer instructions; --by lists all\n", sheet.left_out);
    fp_sheet_free(&sheet);
}

static void print_bar(FILE *out, const char *label, uint64_t count, uint64_t largest)
{
    int length = count ? 1 + (int)((double)count / (double)largest * (BAR_WIDTH - 1)) : 0;
    fprintf(out, "  %15s %12" PRIu64 "%s", label, count, length ? "  " : "");
    while (length--)
        fputc('#', out);
    fputc('\n', out);
}

static void print_plot(FILE *out, struct fp_plot plot)
{
    if (fp_json_first(plot.buckets))
        fprintf(out, "\n%s\n", plot.title);
    FP_JSON_EACH (bucket, plot.buckets) {
        char *label = fp_bucket_label(bucket);
        print_bar(out, label, fp_json_count(bucket, "count"), fp_largest(plot.buckets, "count"));
        free(label);
    }
}

static void print_dram(FILE *out, const cJSON *stats)
{
    const cJSON *banks = fp_json_get(fp_json_get(fp_json_get(stats, "total"), "dram"), "by_bank");
    if (!fp_json_first(banks))
        return;
    fprintf(out, "\nDRAM accesses by channel (down) and bank (across)\n  %s\n",
            fp_json_text(fp_json_get(stats, "dram_model"), "description"));
    uint64_t largest = 0;
    FP_JSON_EACH (channel, banks)
        largest = FP_MAX(largest, fp_largest(channel, NULL));
    int width = snprintf(NULL, 0, "%" PRIu64, largest), number = 0;
    FP_JSON_EACH (channel, banks) {
        fprintf(out, "  %3d:", number++);
        FP_JSON_EACH (bank, channel)
            fprintf(out, " %*" PRIu64, width, fp_json_as_count(bank));
        fputc('\n', out);
    }
}

void fp_render_stats_rows(FILE *out, const cJSON *rows, enum fp_stats_group by)
{
    print_sheet(out, fp_rows_sheet(rows, by, SIZE_MAX));
}

void fp_render_stats_table(FILE *out, const cJSON *stats, enum fp_stats_group by)
{
    fp_put_terminal(out, fp_json_text(stats, "trace"));
    fputc('\n', out);
    if (by != FP_STATS_GROUPS) {
        print_sheet(out, fp_group_sheet(stats, by, SIZE_MAX));
        return;
    }
    print_sheet(out, fp_summary_sheet(stats));
    print_sheet(out, fp_operation_sheet(stats));
    for (by = 0; by < FP_STATS_GROUPS; by++)
        print_sheet(out, fp_group_sheet(stats, by, FP_OVERVIEW_ROWS));
    for (unsigned i = 0; i < FP_PLOTS; i++)
        print_plot(out, fp_plot_of(stats, i));
    print_sheet(out, fp_contended_sheet(stats));
    print_dram(out, stats);
}
