/* Reports as a compiler would print them. */
#include "lib/render/diagnostic.h"
#include "lib/render/phrases.h"
#include "lib/text/safe.h"

#define BOLD "1"

/* Details are given for so many findings of one kind that start at one line, and for so many post-mortems. */
enum { MOST_REPEATS = 3, MOST_POSTMORTEMS = 3, MOST_UNCHECKED = 20, MOST_KEPT_NAMED = 3 };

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
    if (strcmp(level, "error") == 0 || strcmp(level, "post-mortem") == 0 || strcmp(level, "failed") == 0)
        return BOLD ";31";
    if (strcmp(level, "clean") == 0)
        return BOLD ";32";
    return strcmp(level, "warning") == 0 || strcmp(level, "unchecked") == 0 || strcmp(level, "incomplete") == 0
               ? BOLD ";35"
               : BOLD ";36";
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
    put_styled(page,
               strcmp(label, "fix") == 0     ? BOLD ";32"
               : strcmp(label, "cause") == 0 ? BOLD ";31"
                                             : "2",
               label, ": ");
    fp_put_terminal(page->out, text);
    fputc('\n', page->out);
}

static void source_line(struct fp_page *page, uint64_t number, const char *text, bool marked)
{
    fprintf(page->out, "    %c%5" PRIu64 " |%s", marked ? '>' : ' ', number, *text ? " " : "");
    put_styled(page, marked ? BOLD : "", text, "\n");
}

const struct fp_markup fp_text_markup = {title, note, remark, source_line};

/* Frees `phrase`, which may be NULL. */
static void put_line(struct fp_page *page, char *phrase)
{
    if (phrase) {
        fp_put_terminal(page->out, phrase);
        fputc('\n', page->out);
    }
    free(phrase);
}

static bool within_limit(const struct fp_page *page, size_t count, size_t limit)
{
    return !page->print_limit || count < limit;
}

/* Every finding has its title, for an editor to jump to. */
/* Whether a finding that was told earlier has the same cure. */
static bool repeats_cure(struct fp_map *told, const struct fp_finding *finding)
{
    return finding->cure && (*fp_map_slot(told, fp_hash(finding->fix, strlen(finding->fix)), 0))++;
}

static void tell_findings(struct fp_page *page, const fp_finding_list *findings)
{
    struct fp_map repeats = {0}, cures = {0};
    fp_finding_list brief = {0};
    size_t in_full = 0;
    FP_EACH (finding, *findings) {
        if ((*finding)->baseline == FP_BASELINE_UNCHANGED)
            continue;
        struct fp_frame frame = fp_finding_frame(*finding);
        uint64_t line = frame.file ? fp_hash(frame.file, strlen(frame.file)) + frame.line : (uintptr_t)*finding;
        uint32_t earlier = (*fp_map_slot(&repeats, line, (*finding)->kind))++;
        /* Nearly every __threadfence() could be acq_rel, which saves little. */
        bool is_slight = (*finding)->advice && (*finding)->advice->to_order && !(*finding)->advice->saving;
        if (!within_limit(page, is_slight || repeats_cure(&cures, *finding), 1) ||
            !within_limit(page, earlier, MOST_REPEATS) || !within_limit(page, in_full, page->print_limit)) {
            FP_PUSH(brief) = *finding;
            continue;
        }
        fp_tell_title(page, *finding);
        fp_tell_finding(page, *finding);
        fputc('\n', page->out);
        in_full++;
    }
    if (brief.count)
        fprintf(page->out, "%zu%s in brief; --print-limit 0 shows all in full:\n", brief.count,
                in_full ? " more," : "");
    FP_EACH (finding, brief)
        fp_tell_brief(page, *finding);
    fputs(brief.count ? "\n" : "", page->out);
    free(brief.at);
    fp_map_free(&repeats);
    fp_map_free(&cures);
}

static void tell_all_unchecked(struct fp_page *page, const fp_unchecked_list *unchecked)
{
    size_t shown = 0;
    for (; shown < unchecked->count && within_limit(page, shown, MOST_UNCHECKED); shown++)
        fp_tell_unchecked(page, "unchecked", &unchecked->at[shown]);
    if (shown < unchecked->count)
        fprintf(page->out, "%zu more went unchecked; --print-limit 0 lists all.\n", unchecked->count - shown);
}

static bool must_stay(const struct fp_kept *kept)
{
    return kept->need && !kept->withheld && kept->use.instruction->site.op == FP_OP_FENCE;
}

/* Says that some fences must stay, or else that advice was withheld, and how to ask why. */
static void tell_of_kept(struct fp_page *page, const struct fp_report *report)
{
    size_t staying = 0, withheld = 0, named = 0;
    FP_EACH (kept, report->kept) {
        staying += must_stay(kept);
        withheld += kept->withheld && kept->use.instruction->site.op == FP_OP_FENCE;
    }
    if (!staying && !withheld)
        return;
    struct fp_builder text;
    FILE *out = fp_builder_open(&text);
    size_t count = staying ? staying : withheld;
    char *first = NULL;
    fprintf(out, FP_COUNTED " %s%s:", FP_OF(count, "fence"),
            staying      ? "must stay"
            : count == 1 ? "gets no advice"
                         : "get no advice",
            !staying && fp_report_summary(report).further_advice ? " beyond the above" : "");
    FP_EACH (kept, report->kept) {
        const struct fp_instruction *instruction = kept->use.instruction;
        if (!(staying ? must_stay(kept) : kept->withheld && instruction->site.op == FP_OP_FENCE) ||
            named++ >= MOST_KEPT_NAMED)
            continue;
        char *place = fp_show_place(page, fp_instruction_frame(instruction), instruction);
        fprintf(out, "%s %s", first ? "," : "", place);
        first = first ? first : fp_copy_string(instruction->file ? place : kept->identity.fingerprint);
        free(place);
    }
    bool has_trace = report->traces.count == 1 && !page->temporary_traces;
    fprintf(out, "%s. To see why%s: fencepost explain %s %s", named > MOST_KEPT_NAMED ? " and more" : "",
            page->temporary_traces ? ", keep the trace with -o TRACE" : "",
            has_trace ? report->traces.at[0].name : "TRACE", first);
    put_line(page, fp_builder_close(&text));
    free(first);
}

static void tell_verdict(struct fp_page *page, const struct fp_report *report)
{
    char *findings = fp_phrase_findings(report), *coverage = fp_phrase_coverage(report);
    struct fp_summary summary = fp_report_summary(report);
    bool all_known = summary.in_baseline && summary.in_baseline == report->findings.count;
    char *text = fp_format("%s%s %s", all_known ? "nothing new. " : "", findings, coverage);
    title(page, NULL, fp_verdict_names[summary.verdict], text, NULL);
    free(text);
    free(coverage);
    free(findings);
}

/* The verdict comes first. If more than a screen may follow it, it comes last too. */
void fp_render_text(struct fp_page *page, const struct fp_report *report)
{
    page->markup = &fp_text_markup;
    tell_verdict(page, report);
    put_line(page, fp_phrase_emulation(report));
    bool is_long = report->postmortems.count || report->findings.count > fp_report_summary(report).in_baseline;
    fputs(is_long ? "\n" : "", page->out);
    for (size_t i = 0; i < report->postmortems.count; i++) {
        fp_tell_postmortem_title(page, &report->postmortems.at[i]);
        if (within_limit(page, i, MOST_POSTMORTEMS))
            fp_tell_postmortem(page, &report->postmortems.at[i]);
        fputc('\n', page->out);
    }
    tell_findings(page, &report->findings);
    tell_all_unchecked(page, &report->unchecked);
    fp_tell_suppressions(page, report);
    tell_of_kept(page, report);
    if (is_long)
        tell_verdict(page, report);
}

void fp_render_diff(struct fp_page *page, const struct fp_diff *diff)
{
    static const enum fp_change in_brief[] = {FP_FIXED, FP_UNVERIFIED, FP_UNCHANGED};
    const fp_finding_list *lists = diff->findings, *new = &lists[FP_NEW_FINDINGS];
    page->markup = &fp_text_markup;
    char *counts = fp_format("%zu new, %zu fixed, %zu unverified, %zu unchanged.", new->count, lists[FP_FIXED].count,
                             lists[FP_UNVERIFIED].count, lists[FP_UNCHANGED].count);
    title(page, NULL, fp_verdict_names[diff->verdict], counts, NULL);
    free(counts);
    put_line(page, fp_phrase_emulation(diff->new));
    fprintf(page->out, "\n%zu new%s\n", new->count, new->count ? ":" : "\n");
    tell_findings(page, new);
    for (size_t i = 0; i < FP_COUNT(in_brief); i++) {
        const fp_finding_list *findings = &lists[in_brief[i]];
        fprintf(page->out, "%s%zu %s%s\n", i ? "\n" : "", findings->count, fp_change_names[in_brief[i]],
                findings->count ? ":" : "");
        FP_EACH (finding, *findings) {
            fp_tell_brief(page, *finding);
            if ((*finding)->unverified_because)
                remark(page, "because", (*finding)->unverified_because);
        }
    }
    tell_all_unchecked(page, &diff->new->unchecked);
}
