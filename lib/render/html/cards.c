#include "lib/render/html/cards.h"

#include "lib/render/html/timeline.h"
#include "lib/render/phrases.h"
#include "lib/text/safe.h"

/* Past the first a browser crawls, so a finding gets its title and fix only. Past the second it is left out. */
enum { MOST_IN_FULL = 1000, MOST_LISTED = 10000 };

void fp_put_between(FILE *out, const char *open, const char *text, const char *close)
{
    fputs(open, out);
    fp_put_html(out, text);
    fputs(close, out);
}

static void title(struct fp_page *page, const char *place, const char *level, const char *text, const char *tag)
{
    fp_put_between(page->out, "<span class=\"title\"><span class=\"level\" data-level=\"", level, "\">");
    fp_put_between(page->out, "", level, "</span> ");
    if (place)
        fp_put_between(page->out, "<code>", place, "</code> ");
    fp_put_html(page->out, text);
    if (tag)
        fp_put_between(page->out, " <span class=\"tag\">", tag, "</span>");
    fputs("</span>\n", page->out);
}

static void note(struct fp_page *page, const char *place, const char *text)
{
    fp_put_between(page->out, "<p class=\"note\"><code>", place, "</code> ");
    fp_put_between(page->out, "", text, "</p>\n");
}

static void remark(struct fp_page *page, const char *label, const char *text)
{
    fprintf(page->out, "<p class=\"%s\">", strcmp(label, "fix") == 0 || strcmp(label, "cause") == 0 ? label : "remark");
    fp_put_between(page->out, "<span class=\"label\">", label, ":</span> ");
    fp_put_between(page->out, "", text, "</p>\n");
}

static void source_line(struct fp_page *page, uint64_t number, const char *text, bool marked)
{
    fprintf(page->out, "<div class=\"source%s\" data-line=\"%" PRIu64 "\">", marked ? " marked" : "", number);
    fp_put_between(page->out, "", text, "</div>\n");
}

const struct fp_markup fp_html_markup = {title, note, remark, source_line};

struct deck {
    struct fp_page *page;
    struct fp_map id_uses; /* two findings in different folders may have one fingerprint */
    size_t findings;
    bool open; /* so few that there is no need of an index */
};

struct card {
    const char *id, *level;
    fp_term_set kinds;
    enum fp_baseline baseline;
};

/* Its title comes next. */
static void begin_card(struct deck *deck, struct card card)
{
    FILE *out = deck->page->out;
    uint32_t use = ++*fp_map_slot(&deck->id_uses, fp_hash(card.id, strlen(card.id)), 0);
    char *id = use > 1 ? fp_format("%s-%" PRIu32, card.id, use) : fp_copy_string(card.id);
    fp_put_between(out, "<details class=\"card\" id=\"", id, "\" data-kinds=\"");
    while (card.kinds)
        fprintf(out, "%s ", fp_kinds[fp_take_first_term(&card.kinds, fp_kinds)].name);
    const char *baseline = card.baseline == FP_BASELINE_NEW ? "new" : card.baseline ? "known" : "";
    fprintf(out, "\" data-level=\"%s\" data-baseline=\"%s\"%s><summary>", card.level, baseline,
            deck->open ? " open" : "");
    fp_put_between(out, "<a class=\"link\" title=\"Link to this\" href=\"#", id, "\">link</a>");
    if (*baseline)
        fprintf(out, "<span class=\"%s\">%s</span> ", baseline, baseline);
    free(id);
}

static void begin_details(const struct deck *deck)
{
    fputs("</summary>\n<div class=\"details\">\n", deck->page->out);
}

static void end_card(const struct deck *deck)
{
    fputs("</div></details>\n", deck->page->out);
}

static void put_finding(struct deck *deck, const struct fp_finding *finding)
{
    struct fp_page *page = deck->page;
    if (deck->findings++ >= MOST_LISTED)
        return;
    const char *level = finding->advice ? "advice" : fp_severity_names[finding->severity];
    begin_card(deck, (struct card){finding->identity.fingerprint, finding->suppressed_by ? "suppressed" : level,
                                   finding->kinds | FP_TERM(finding->kind), finding->baseline});
    fp_tell_brief(page, finding);
    begin_details(deck);
    if (finding->suppressed_by)
        remark(page, "suppressed by", finding->suppressed_by);
    if (deck->findings > MOST_IN_FULL) {
        remark(page, "fix", finding->fix);
        remark(page, "fingerprint", finding->identity.fingerprint);
    } else {
        fp_tell_finding(page, finding);
        if (finding->category == FP_CATEGORY_RACE && !finding->same_instruction)
            fp_draw_timeline(page->out, finding);
    }
    end_card(deck);
}

static void begin_section(const struct deck *deck, const char *id, const char *heading, size_t count)
{
    fprintf(deck->page->out, "<section id=\"%s\" class=\"cards\"%s><h2>%s</h2>\n", id, count ? "" : " hidden", heading);
}

static void end_section(const struct deck *deck)
{
    fputs("</section>\n", deck->page->out);
}

/* What is new against the baseline comes first. */
static void put_findings(struct deck *deck, const char *id, const char *heading, const fp_finding_list *findings)
{
    begin_section(deck, id, heading, findings->count);
    for (int known = 0; known < 2; known++)
        FP_EACH (finding, *findings)
            if (((*finding)->baseline == FP_BASELINE_UNCHANGED) == known)
                put_finding(deck, *finding);
    end_section(deck);
}

static void put_postmortems(struct deck *deck, const struct fp_report *report)
{
    begin_section(deck, "postmortems", "Launches that did not finish", report->postmortems.count);
    FP_EACH (postmortem, report->postmortems) {
        begin_card(deck, (struct card){.id = "post-mortem", .level = "post-mortem"});
        fp_tell_postmortem_title(deck->page, postmortem);
        if (postmortem->unfinished.count && postmortem->unfinished.at[0].cause)
            fp_put_between(deck->page->out, "<b class=\"gist\">", postmortem->unfinished.at[0].cause, "</b>");
        begin_details(deck);
        fp_tell_postmortem(deck->page, postmortem);
        end_card(deck);
    }
    end_section(deck);
}

static void put_kept(struct deck *deck, const struct fp_report *report)
{
    begin_section(deck, "kept", "Fences and atomics that keep their scope", report->kept.count);
    FP_EACH (kept, report->kept) {
        begin_card(deck, (struct card){.id = kept->identity.fingerprint, .level = "kept"});
        fp_tell_kept_title(deck->page, kept);
        begin_details(deck);
        fp_tell_kept(deck->page, kept);
        end_card(deck);
    }
    end_section(deck);
}

void fp_put_cards(struct fp_page *page, const struct fp_report *report)
{
    struct deck deck = {page, .open = report->findings.count + report->postmortems.count == 1};
    put_postmortems(&deck, report);
    put_findings(&deck, "findings", "Findings", &report->findings);
    deck.open = false;
    put_kept(&deck, report);
    put_findings(&deck, "suppressed", "Suppressed findings", &report->suppressed);
    if (deck.findings > MOST_IN_FULL)
        fprintf(page->out,
                "<p class=\"label\">Of %zu findings, %d are shown in full and %zu are listed. JSON has all.</p>\n",
                deck.findings, MOST_IN_FULL, FP_MIN(deck.findings, (size_t)MOST_LISTED));
    fp_map_free(&deck.id_uses);
}
