/* Prints every launch's statistics as they are measured, so that memory does not grow with the number of launches. */
#ifndef FP_LIB_RENDER_STATS_LAUNCHES_H
#define FP_LIB_RENDER_STATS_LAUNCHES_H
#include "lib/render/stats/perfetto.h"

enum fp_stats_format { FP_STATS_JSON, FP_STATS_TABLE, FP_STATS_PERFETTO };

/* Set the first three and zero the rest. */
struct fp_launch_printer {
    FILE *out;
    enum fp_stats_format format;
    const char *trace_name;

    bool started;
    struct fp_json_writer writer;
    struct fp_perfetto_tracks tracks;
    cJSON *rows; /* that the table has yet to print */
    size_t row_count;
};

/* The `take_launch` of fp_stats_options. */
void fp_print_launch(void *printer, cJSON *launch);
/* `stats` is the rest of the document, or NULL if measuring failed. */
void fp_launch_printer_end(struct fp_launch_printer *printer, const cJSON *stats);

#endif
