/* The tables that the terminal and the HTML page both show, as cells of text. */
#ifndef FP_LIB_RENDER_STATS_SHEETS_H
#define FP_LIB_RENDER_STATS_SHEETS_H
#include "lib/render/stats/stats.h"

struct fp_sheet {
    const char *title;
    size_t columns, rows; /* the first row is the headings */
    size_t left_out;      /* rows */
    char **text;          /* row by row; raw, so it may hold any bytes */
    bool *is_text;        /* for each column: otherwise it has numbers */
};

enum { FP_OVERVIEW_ROWS = 15, FP_PAGE_ROWS = 300 };

/* Of more than `most` rows, these keep the largest; past FP_OVERVIEW_ROWS, by bank conflicts and sectors too. A column
 * that is empty in every row is left out. */
struct fp_sheet fp_group_sheet(const cJSON *stats, enum fp_stats_group by, size_t most);
struct fp_sheet fp_rows_sheet(const cJSON *rows, enum fp_stats_group by, size_t most);
struct fp_sheet fp_operation_sheet(const cJSON *stats);
struct fp_sheet fp_contended_sheet(const cJSON *stats);
/* Labels and values, for the whole. */
struct fp_sheet fp_summary_sheet(const cJSON *stats);
void fp_sheet_free(struct fp_sheet *sheet);

struct fp_plot {
    const char *title;
    const cJSON *buckets;
};

enum { FP_PLOTS = 4 };

/* The histograms of the whole. */
struct fp_plot fp_plot_of(const cJSON *stats, unsigned index);
/* "0", "1", "2-3" and so on. The caller frees it. */
char *fp_bucket_label(const cJSON *bucket);
/* The largest of an array's numbers, or of its items' members `key` if that is not NULL. */
uint64_t fp_largest(const cJSON *array, const char *key);

#endif
