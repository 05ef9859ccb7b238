/* Reports as a compiler would print them. */
#include "lib/render/diagnostic.h"
#include "lib/render/phrases.h"
#include "lib/text/safe.h"

#define BOLD "1"

static void put_styled(struct fp_page *page, const char *style, const char *text, const char *ending)
{
    if (page->color)
        fprintf(page->out, "\033[%sm", style);
    fp_put_terminal(page->out, text);
    fputs(page->color ? "\033[m" : "", page->out);
    fputs(ending, page->out);
}

static const char *level_style(const char *level)
{
    if (strcmp(level, "error") == 0 || strcmp(level, "post-mortem") == 0)
        return BOLD ";31";
    return strcmp(level, "warning") == 0 || strcmp(level, "unchecked") == 0 ? BOLD ";35" : BOLD ";36";
}

static void title(struct fp_page *page, const char *place, const char *level, const char *text, const char *tag)
{
    if (place)
        put_styled(page, BOLD, place, ": ");
    put_styled(page, level_style(level), level, ": ");
    put_styled(page, BOLD, text, tag ? " [" : "\n");
    if (tag)
        put_styled(page, level_style(level), tag, "]\n");
}

static void note(struct fp_page *page, const char *place, const char *text)
{
    fputs("  ", page->out);
    put_styled(page, BOLD, place, ": ");
    fp_put_terminal(page->out, text);
    fputc('\n', page->out);
}

static void remark(struct fp_page *page, const char *label, const char *text)
{
    fputs("    ", page->out);
    put_styled(page, strcmp(label, "fix") == 0 ? BOLD ";32" : "2", label, ": ");
    fp_put_terminal(page->out, text);
    fputc('\n', page->out);
}

static void source_line(struct fp_page *page, uint64_t number, const char *text, bool marked)
{
    fprintf(page->out, "    %c%5" PRIu64 " |%s", marked ? '>' : ' ', number, *text ? " " : "");
    put_styled(page, marked ? BOLD : "", text, "\n");
}

const struct fp_markup fp_text_markup = {title, note, remark, source_line};

void fp_render_text(struct fp_page *page, const struct fp_report *report)
{
    page->markup = &fp_text_markup;
    FP_EACH (finding, report->findings) {
        if ((*finding)->baseline == FP_BASELINE_UNCHANGED)
            continue;
        fp_tell_finding(page, *finding);
        fputc('\n', page->out);
    }
    FP_EACH (postmortem, report->postmortems) {
        fp_tell_postmortem(page, postmortem);
        fputc('\n', page->out);
    }
    fp_tell_unchecked(page, "unchecked", &report->unchecked);
    fp_tell_unused_suppressions(page, report);
    char *findings = fp_phrase_findings(report), *coverage = fp_phrase_coverage(report);
    put_styled(page, BOLD, findings, " ");
    put_styled(page, BOLD, coverage, "\n");
    free(findings);
    free(coverage);
}

void fp_render_diff(struct fp_page *page, const struct fp_diff *diff)
{
    static const enum fp_change order[] = {FP_NEW_FINDINGS, FP_FIXED, FP_UNVERIFIED, FP_UNCHANGED};
    page->markup = &fp_text_markup;
    for (size_t i = 0; i < FP_COUNT(order); i++) {
        const fp_finding_list *findings = &diff->findings[order[i]];
        fprintf(page->out, "%s%zu %s%s\n", i ? "\n" : "", findings->count, fp_change_names[order[i]],
                findings->count ? ":" : "");
        FP_EACH (finding, *findings) {
            (i ? fp_tell_title : fp_tell_finding)(page, *finding);
            if ((*finding)->unverified_because)
                remark(page, "because", (*finding)->unverified_because);
        }
    }
    fp_tell_unchecked(page, "unchecked", diff->unchecked);
}
