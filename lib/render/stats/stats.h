/* The forms other than JSON in which statistics are shown. Each is made from the document that fp_stats gives. */
#ifndef FP_LIB_RENDER_STATS_STATS_H
#define FP_LIB_RENDER_STATS_STATS_H
#include "lib/stats/stats.h"

/* All rows of one grouping, or for FP_STATS_GROUPS an overview with the largest rows of each. */
void fp_render_stats_table(FILE *out, const cJSON *stats, enum fp_stats_group by);
/* A table of some entries of a grouping. */
void fp_render_stats_rows(FILE *out, const cJSON *rows, enum fp_stats_group by);
/* A fragment of a page: tables and inline SVG, with headings from <h3>. The page supplies stats.css. */
void fp_render_stats_html(FILE *out, const cJSON *stats);

#endif
