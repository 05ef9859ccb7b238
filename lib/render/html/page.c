/* A report as one page that needs no other file. */
#include "lib/render/diagnostic.h"
#include "lib/render/embed.h"
#include "lib/render/html/timeline.h"
#include "lib/render/phrases.h"
#include "lib/render/stats/stats.h"
#include "lib/text/safe.h"

FP_EMBED(fp_html_style, "lib/render/html/report.css");
FP_EMBED(fp_html_script, "lib/render/html/report.js");

/* Past this many a browser crawls, so findings get their title and fix only. */
enum { MOST_IN_FULL = 1000 };

static void put_between(FILE *out, const char *open, const char *text, const char *close)
{
    fputs(open, out);
    fp_put_html(out, text);
    fputs(close, out);
}

static void title(struct fp_page *page, const char *place, const char *level, const char *text, const char *tag)
{
    put_between(page->out, "<p class=\"title\"><span class=\"level\" data-level=\"", level, "\">");
    put_between(page->out, "", level, "</span> ");
    if (place)
        put_between(page->out, "<code>", place, "</code> ");
    fp_put_html(page->out, text);
    if (tag)
        put_between(page->out, " <span class=\"tag\">", tag, "</span>");
    fputs("</p>\n", page->out);
}

static void note(struct fp_page *page, const char *place, const char *text)
{
    put_between(page->out, "<p class=\"note\"><code>", place, "</code> ");
    put_between(page->out, "", text, "</p>\n");
}

static void remark(struct fp_page *page, const char *label, const char *text)
{
    fprintf(page->out, "<p class=\"%s\">", strcmp(label, "fix") == 0 ? "fix" : "remark");
    put_between(page->out, "<span class=\"label\">", label, ":</span> ");
    put_between(page->out, "", text, "</p>\n");
}

static void source_line(struct fp_page *page, uint64_t number, const char *text, bool marked)
{
    fprintf(page->out, "<div class=\"source%s\" data-line=\"%" PRIu64 "\">", marked ? " marked" : "", number);
    put_between(page->out, "", text, "</div>\n");
}

static const struct fp_markup html_markup = {title, note, remark, source_line};

static void put_head(FILE *out, const struct fp_report *report)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
            "script-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>fencepost report</title>\n<style>\n%s</style>\n"
            "<svg width=\"0\" height=\"0\" aria-hidden=\"true\"><marker id=\"arrow\" markerWidth=\"7\" "
            "markerHeight=\"6\" refX=\"5\" refY=\"3\" orient=\"auto\"><path d=\"M0 0L6 3L0 6z\"/></marker></svg>\n"
            "<h1>fencepost report</h1>\n",
            fp_html_style);
    char *findings = fp_phrase_findings(report), *coverage = fp_phrase_coverage(report);
    put_between(out, "<p id=\"summary\"><b>", findings, "</b> ");
    put_between(out, "", coverage, "</p>\n");
    free(findings);
    free(coverage);
    FP_EACH (trace, report->traces) {
        put_between(out, "<p class=\"label\"><code>", trace->name, "</code> ");
        put_between(out, "", trace->device ? trace->device : "", "</p>\n");
    }
}

static void put_finding(struct fp_page *page, const struct fp_finding *finding, bool in_full)
{
    bool advice = finding->advice;
    put_between(page->out, "<article data-level=\"", advice ? "advice" : fp_severity_names[finding->severity], "\"");
    put_between(page->out, " data-kind=\"", fp_kinds[finding->kind].name, "\">\n");
    if (in_full) {
        fp_tell_finding(page, finding);
    } else {
        fp_tell_title(page, finding);
        remark(page, "fix", finding->fix);
        remark(page, "fingerprint", finding->identity.fingerprint);
    }
    if (finding->baseline)
        remark(page, "against the baseline", finding->baseline == FP_BASELINE_NEW ? "new" : "unchanged");
    if (in_full && !advice)
        fp_draw_timeline(page->out, finding);
    fputs("</article>\n", page->out);
}

static void put_findings(struct fp_page *page, const fp_finding_list *findings)
{
    fputs("<section id=\"findings\">\n<h2>Findings</h2>\n<div id=\"filters\" hidden>"
          "<select id=\"level\" aria-label=\"Severity\"><option value=\"\">any severity</option></select>"
          "<select id=\"kind\" aria-label=\"Kind\"><option value=\"\">any kind</option></select>"
          "<input id=\"search\" type=\"search\" aria-label=\"Search\" placeholder=\"kernel, file, source text\">"
          "<span id=\"shown\"></span></div>\n",
          page->out);
    size_t count = 0;
    FP_EACH (finding, *findings)
        put_finding(page, *finding, count++ < MOST_IN_FULL);
    if (count > MOST_IN_FULL)
        fprintf(page->out, "<p>Only the first %d are shown in full.</p>\n", MOST_IN_FULL);
    fputs(count ? "</section>\n" : "<p>None.</p></section>\n", page->out);
}

/* `tell` is a statement about `item`. */
#define PUT_CARDS(page, open, items, tell, close)         \
    do {                                                  \
        fputs((items).count ? (open) : "", (page)->out);  \
        FP_EACH (item, items) {                           \
            fputs("<article>", (page)->out);              \
            tell;                                         \
            fputs("</article>\n", (page)->out);           \
        }                                                 \
        fputs((items).count ? (close) : "", (page)->out); \
    } while (0)

void fp_render_html(struct fp_page *page, const struct fp_report *report, const cJSON *statistics)
{
    page->markup = &html_markup;
    put_head(page->out, report);
    fp_tell_unchecked(page, "unchecked", &report->unchecked);
    fp_tell_unused_suppressions(page, report);
    PUT_CARDS(page, "<section id=\"postmortems\"><h2>Launches that did not finish</h2>\n", report->postmortems,
              fp_tell_postmortem(page, item), "</section>\n");
    put_findings(page, &report->findings);
    PUT_CARDS(page, "<details id=\"kept\"><summary>Fences and atomics that keep their scope</summary>\n", report->kept,
              fp_tell_kept(page, item), "</details>\n");
    PUT_CARDS(page, "<details id=\"suppressed\"><summary>Suppressed findings</summary>\n", report->suppressed,
              fp_tell_title(page, *item), "</details>\n");
    if (statistics) {
        fputs("<section id=\"statistics\">\n", page->out);
        FP_JSON_EACH (entry, statistics) {
            put_between(page->out, "<h2>Statistics of ", fp_json_text(entry, "trace"), "</h2>\n");
            fp_render_stats_html(page->out, fp_json_get(entry, "statistics"));
        }
        fputs("</section>\n", page->out);
    }
    fprintf(page->out, "<script>\n%s</script>\n</html>\n", fp_html_script);
}
