/* A report as one page that needs no other file. */
#include "lib/render/embed.h"
#include "lib/render/html/cards.h"
#include "lib/render/phrases.h"
#include "lib/render/stats/stats.h"
#include "lib/text/safe.h"

FP_EMBED(fp_html_style, "lib/render/html/report.css");
FP_EMBED(fp_html_stats_style, "lib/render/stats/stats.css");
FP_EMBED(fp_html_filter_script, "lib/render/html/filters.js");
FP_EMBED(fp_html_table_script, "lib/render/html/tables.js");

/* More would push the findings off the first screen, so they are folded. */
enum { MOST_UNCHECKED_SHOWN = 3 };

static void put_head(FILE *out, enum fp_verdict verdict)
{
    fprintf(out,
            "<!DOCTYPE html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src 'unsafe-inline'; "
            "script-src 'unsafe-inline'\">\n"
            "<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
            "<title>%s: fencepost report</title>\n<style>\n%s%s</style>\n"
            "<svg id=\"shapes\" aria-hidden=\"true\"><marker id=\"arrow\" markerWidth=\"7\" "
            "markerHeight=\"6\" refX=\"5\" refY=\"3\" orient=\"auto\"><path d=\"M0 0L6 3L0 6z\"/></marker></svg>\n",
            fp_verdict_names[verdict], fp_html_style, fp_html_stats_style);
}

/* Frees `phrase`, which may be NULL. */
static void put_paragraph(FILE *out, char *phrase)
{
    if (phrase)
        fp_put_between(out, "<p>", phrase, "</p>\n");
    free(phrase);
}

static void put_verdict(FILE *out, const struct fp_report *report, const struct fp_summary *summary)
{
    const char *verdict = fp_verdict_names[summary->verdict];
    char *findings = fp_phrase_findings(report);
    fprintf(out, "<header id=\"summary\" data-verdict=\"%s\"><h1><span id=\"verdict\">%s</span> ", verdict, verdict);
    fp_put_between(out, "", findings, "</h1>\n");
    free(findings);
    if (report->findings.count && report->findings.at[0]->baseline)
        fprintf(out, "<p id=\"news\"><a href=\"#baseline=new\">%" PRIu64 " new</a> against the baseline.</p>\n",
                report->findings.count - summary->in_baseline);
    put_paragraph(out, fp_phrase_coverage(report));
    put_paragraph(out, fp_phrase_emulation(report));
    fputs("</header>\n", out);
}

static void put_warnings(struct fp_page *page, const struct fp_report *report)
{
    fputs("<div id=\"warnings\">\n", page->out);
    size_t count = report->unchecked.count;
    for (size_t i = 0; i < count; i++) {
        if (i == MOST_UNCHECKED_SHOWN)
            fprintf(page->out, "<details><summary>%zu more went unchecked</summary>\n", count - i);
        fp_tell_unchecked(page, "unchecked", &report->unchecked.at[i]);
    }
    fputs(count > MOST_UNCHECKED_SHOWN ? "</details>\n" : "", page->out);
    fp_tell_suppressions(page, report);
    fputs("</div>\n", page->out);
}

static const char filters[] =
    "<form id=\"filters\" hidden>"
    "<select name=\"level\" aria-label=\"Severity\"><option value=\"\">any severity</option></select>"
    "<select name=\"kind\" aria-label=\"Kind\"><option value=\"\">any kind</option></select>"
    "<select name=\"baseline\" aria-label=\"Against the baseline\"><option value=\"\">new or known</option></select>"
    "<input name=\"search\" type=\"search\" aria-label=\"Search\" placeholder=\"kernel, file, source text\">"
    "<span id=\"shown\" role=\"status\"></span><button id=\"clear\" type=\"button\">Clear</button>"
    "<button id=\"fold\" type=\"button\">Open all</button></form>\n";

static void put_traces(FILE *out, const struct fp_report *report)
{
    fprintf(out,
            "<section id=\"traces\"><h2>Traces</h2>\n<div class=\"stats-scroll\"><table class=\"stats-table\">\n"
            "<tr><th class=\"stats-text\">trace<th class=\"stats-text\">device<th>launches<th>checked<th>records\n");
    FP_EACH (trace, report->traces) {
        fp_put_between(out, "<tr><td class=\"stats-text\">", trace->name, "<td class=\"stats-text\">");
        fp_put_html(out, trace->device ? trace->device : "");
        if (trace->emulated)
            fprintf(out, trace->seed ? " (emulated, seed %" PRIu64 ")" : " (emulated)", trace->seed);
        fprintf(out, "<td>%" PRIu64 "<td>%" PRIu64 "<td>%" PRIu64 "\n", trace->launches, trace->checked,
                trace->records);
    }
    fputs("</table></div></section>\n", out);
}

void fp_html_add_statistics(struct fp_html_statistics *all, const char *trace, const cJSON *statistics,
                            const char *failure)
{
    struct fp_builder section;
    FILE *out = fp_builder_open(&section);
    fp_put_between(out, "<details class=\"statistics\"><summary><code>", trace, "</code></summary><noscript>\n");
    if (statistics)
        fp_render_stats_html(out, statistics);
    else
        fp_put_between(out, "<p>There are none: ", failure, "</p>\n");
    fputs("</noscript></details>\n", out);
    FP_PUSH(all->sections) = fp_builder_close(&section);
}

void fp_html_statistics_free(struct fp_html_statistics *all)
{
    FP_EACH (section, all->sections)
        free(*section);
    free(all->sections.at);
}

void fp_render_html(struct fp_page *page, const struct fp_report *report, const struct fp_html_statistics *statistics)
{
    struct fp_summary summary = fp_report_summary(report);
    page->markup = &fp_html_markup;
    page->whole_names = true;
    put_head(page->out, summary.verdict);
    put_verdict(page->out, report, &summary);
    put_warnings(page, report);
    fputs("<main id=\"results\">\n", page->out);
    fputs(filters, page->out);
    fp_put_cards(page, report);
    fputs("<p id=\"none\" hidden>Nothing matches the filters.</p></main>\n", page->out);
    put_traces(page->out, report);
    if (statistics) {
        fputs("<section id=\"statistics\"><h2>Statistics</h2>\n", page->out);
        FP_EACH (section, statistics->sections)
            fputs(*section, page->out);
        fputs("</section>\n", page->out);
    }
    fprintf(page->out, "<script>\n%s%s</script>\n</html>\n", fp_html_filter_script, fp_html_table_script);
}
