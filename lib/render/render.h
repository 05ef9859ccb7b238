/* Writes finished reports, and the documents beside them, for people and for code-scanning services. */
#ifndef FP_LIB_RENDER_RENDER_H
#define FP_LIB_RENDER_RENDER_H
#include "lib/render/source.h"
#include "lib/report/diff.h"
#include "lib/text/json.h"
#include "tracefmt/trace.h"

struct fp_page {
    FILE *out;
    struct fp_sources *sources;
    bool color;
    const struct fp_markup *markup; /* the functions below set it */
};

void fp_render_text(struct fp_page *page, const struct fp_report *report);
void fp_render_sarif(struct fp_page *page, const struct fp_report *report);
/* `statistics` is NULL, or an array of objects that each have a "trace" and its "statistics". */
void fp_render_html(struct fp_page *page, const struct fp_report *report, const cJSON *statistics);

void fp_render_diff(struct fp_page *page, const struct fp_diff *diff);

/* `unrecorded` is from fp_draft_inventory. */
void fp_render_inventory(struct fp_page *page, const struct fp_trace *trace, const fp_unchecked_list *unrecorded);
void fp_render_inventory_json(FILE *out, const struct fp_trace *trace, const fp_unchecked_list *unrecorded);

/* Something from the report of one trace alone. One of the two is set. */
struct fp_explained {
    const struct fp_finding *finding;
    const struct fp_kept *kept;
};

/* Shows `reach` epochs on each side of an access. Fails only if the trace is damaged. */
bool fp_render_explanation(struct fp_page *page, const struct fp_trace *trace, struct fp_explained item, uint64_t reach,
                           struct fp_error *err);

#endif
