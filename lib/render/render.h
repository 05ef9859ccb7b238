/* Writes finished reports, and the documents beside them, for people and for code-scanning services. */
#ifndef FP_LIB_RENDER_RENDER_H
#define FP_LIB_RENDER_RENDER_H
#include "lib/render/source.h"
#include "lib/report/diff.h"
#include "lib/report/query.h"
#include "lib/text/json.h"
#include "tracefmt/trace.h"

struct fp_page {
    FILE *out;
    struct fp_sources *sources;
    bool color;
    uint64_t print_limit;  /* how many findings text shows in full; 0 for all */
    bool temporary_traces; /* they will be gone when the report is read */

    /* The functions below set these. */
    const struct fp_markup *markup;
    bool whole_names;            /* there is room for kernels' template arguments */
    struct fp_frame last_quoted; /* in the item at hand */
};

void fp_render_text(struct fp_page *page, const struct fp_report *report);
void fp_render_sarif(struct fp_page *page, const struct fp_report *report);

/* The statistics of each trace, already drawn, since those of many would be too large to hold. All zeros is none. */
struct fp_html_statistics {
    FP_VEC(char *) sections;
};

/* `statistics` is from fp_stats. If it is NULL, `failure` says why. */
void fp_html_add_statistics(struct fp_html_statistics *all, const char *trace, const cJSON *statistics,
                            const char *failure);
void fp_html_statistics_free(struct fp_html_statistics *all);
/* `statistics` may be NULL. */
void fp_render_html(struct fp_page *page, const struct fp_report *report, const struct fp_html_statistics *statistics);

void fp_render_diff(struct fp_page *page, const struct fp_diff *diff);

/* `unrecorded` is from fp_draft_inventory. */
void fp_render_inventory(struct fp_page *page, const struct fp_trace *trace, const fp_unchecked_list *unrecorded);
void fp_render_inventory_json(FILE *out, const struct fp_trace *trace, const fp_unchecked_list *unrecorded);

/* Shows what each warp ran, as far as `reach` fences and barriers on each side of its access. `item` is from the report
 * of that trace alone. */
bool fp_render_explanation(struct fp_page *page, const struct fp_trace *trace, struct fp_report_item item,
                           uint64_t reach, struct fp_error *err);

#endif
