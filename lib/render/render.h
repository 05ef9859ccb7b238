/* Writes finished reports, and the documents beside them, in each format. */
#ifndef FP_LIB_RENDER_RENDER_H
#define FP_LIB_RENDER_RENDER_H
#include "lib/render/source.h"
#include "lib/text/json.h"
#include "tracefmt/trace.h"

struct fp_page {
    FILE *out;
    struct fp_sources *sources;
    bool color;
    const struct fp_markup *markup; /* the functions below set it */
};

void fp_render_text(struct fp_page *page, const cJSON *report);
void fp_render_sarif(struct fp_page *page, const cJSON *report);
/* `statistics` is NULL, or an array of objects that each have a "trace" and its "statistics". */
void fp_render_html(struct fp_page *page, const cJSON *report, const cJSON *statistics);

void fp_render_diff(struct fp_page *page, const cJSON *diff);
void fp_render_inventory(struct fp_page *page, const cJSON *inventory);

/* `item` is a finding or a kept line from the report of `trace` alone. It shows `reach` epochs on each side of an
 * access. Fails only if the trace is damaged. */
bool fp_render_explanation(struct fp_page *page, const struct fp_trace *trace, const cJSON *item, uint64_t reach,
                           struct fp_error *err);

#endif
