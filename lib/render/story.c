#include "lib/render/story.h"

#include "lib/render/phrases.h"
#include "lib/report/fix.h"
#include "lib/report/terms.h"
#include "lib/text/safe.h"

#include <stdarg.h>

enum { CONTEXT_LINES = 2, CALLERS_SHOWN = 6 };

void fp_remark(struct fp_page *page, const char *label, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = fp_vformat(format, arguments);
    va_end(arguments);
    page->markup->remark(page, label, text);
    free(text);
}

/* Frees `phrase`. */
static void remark_phrase(struct fp_page *page, const char *label, char *phrase)
{
    page->markup->remark(page, label, phrase);
    free(phrase);
}

static void quote(struct fp_page *page, const cJSON *site)
{
    uint64_t line = fp_json_count(site, "line");
    const struct fp_source_file *source = line ? fp_source_find(page->sources, fp_json_text(site, "file")) : NULL;
    if (!source || line > source->lines.count)
        return;
    for (uint64_t number = line - FP_MIN(line - 1, CONTEXT_LINES); number <= line + CONTEXT_LINES; number++) {
        char *text = fp_source_line(source, number);
        if (text)
            page->markup->source_line(page, number, text, number == line);
        free(text);
    }
}

static bool in_toolkit(const cJSON *frame)
{
    return fp_frame_in_toolkit(&(struct fp_frame){.file = fp_json_text(frame, "file")});
}

/* The frames outside the one that is shown, less the toolkit's unless the whole kernel is the toolkit's. */
static void tell_callers(struct fp_page *page, const cJSON *site)
{
    size_t callers = 0;
    bool outside = false;
    FP_JSON_EACH (frame, fp_json_get(site, "stack")) {
        if (in_toolkit(frame) && !in_toolkit(site))
            continue;
        if (outside && (++callers < CALLERS_SHOWN || !frame->next))
            remark_phrase(page, callers > CALLERS_SHOWN ? "... called from" : "called from", fp_place_name(frame));
        outside = true;
    }
}

enum excerpt { QUOTED, QUOTED_ALREADY };

/* A note at a site, with its source and its callers. Frees `text`. */
static void tell_site(struct fp_page *page, const cJSON *site, enum excerpt excerpt, char *text)
{
    char *place = fp_place_name(site);
    page->markup->note(page, place, text);
    if (excerpt == QUOTED)
        quote(page, site);
    tell_callers(page, site);
    free(place);
    free(text);
}

/* `previous` is the access told just before, or NULL. */
static void tell_access(struct fp_page *page, const cJSON *access, const cJSON *previous)
{
    bool again = fp_json_count(access, "line") == fp_json_count(previous, "line") &&
                 fp_json_is(access, "file", fp_json_text(previous, "file"));
    tell_site(page, access, again ? QUOTED_ALREADY : QUOTED, fp_phrase_access(access));
}

void fp_tell_title(struct fp_page *page, const cJSON *finding)
{
    char *place = fp_place_name(fp_first_place(finding));
    const char *level = fp_json_text(finding, "severity");
    if (fp_is_advice(finding))
        level = fp_json_flag(finding, "speculative") ? "speculative advice" : "advice";
    page->markup->title(page, place, level, fp_json_text(finding, "message"), fp_json_text(finding, "kind"));
    free(place);
}

static void tell_race(struct fp_page *page, const cJSON *race)
{
    const cJSON *sides[2];
    fp_race_sides(race, sides);
    for (int i = 0; i < 2; i++) {
        tell_access(page, sides[i], i ? sides[0] : NULL);
        const cJSON *moments = fp_json_get(sides[i], i ? "before" : "after");
        if (moments && !fp_json_flag(race, "same_instruction"))
            remark_phrase(page, i ? "before it, its warp ran" : "after it, its warp ran", fp_phrase_moments(moments));
    }
    FP_JSON_EACH (site, fp_json_get(race, "blamed"))
        tell_site(page, site, QUOTED,
                  fp_format("%s has %s scope, and needs %s", fp_json_text(site, "opcode"), fp_json_text(site, "scope"),
                            fp_json_text(site, "needs")));
    remark_phrase(page, "address", fp_phrase_address(race));
    char *kernels = fp_phrase_list(fp_json_get(race, "kernels"));
    fp_remark(page, "seen", FP_COUNTED " in %s", FP_OF(fp_json_count(race, "count"), "time"), kernels);
    free(kernels);
    if (cJSON_GetArraySize(fp_json_get(race, "kinds")) > 1)
        remark_phrase(page, "all kinds here", fp_phrase_list(fp_json_get(race, "kinds")));
    if (fp_json_flag(race, "volatile_data"))
        fp_remark(page, "volatile", "PTX allows this, but volatile accesses order nothing");
}

static void tell_need(struct fp_page *page, const cJSON *need)
{
    fp_remark(page, "needs", "%s scope: %s", fp_json_text(need, "scope"),
              fp_term_meaning(fp_reasons, FP_REASONS, fp_json_text(need, "reason")));
}

static void tell_support(struct fp_page *page, const cJSON *item)
{
    char *kernels = fp_phrase_list(fp_json_get(item, "kernels"));
    fp_remark(page, "ran", FP_COUNTED " in " FP_COUNTED " of %s", FP_OF(fp_json_count(item, "executions"), "time"),
              FP_OF_LAUNCHES(fp_json_count(item, "launches")), kernels);
    free(kernels);
}

static void tell_origin(struct fp_page *page, const cJSON *item)
{
    if (fp_json_first(fp_json_get(item, "also_at")))
        remark_phrase(page, "also at", fp_phrase_list(fp_json_get(item, "also_at")));
    if (fp_json_get(item, "trace"))
        fp_remark(page, "trace", "%s", fp_json_text(item, "trace"));
    fp_remark(page, "fingerprint", "%s", fp_json_text(item, "fingerprint"));
}

void fp_tell_finding(struct fp_page *page, const cJSON *finding)
{
    fp_tell_title(page, finding);
    if (fp_is_advice(finding)) {
        quote(page, fp_first_place(finding));
        tell_support(page, finding);
    } else {
        tell_race(page, finding);
    }
    if (fp_json_get(finding, "need"))
        tell_need(page, fp_json_get(finding, "need"));
    if (fp_json_flag(finding, "speculative"))
        fp_remark(page, "speculative", "%s", fp_json_text(finding, "reason"));
    fp_remark(page, "fix", "%s", fp_json_text(finding, "fix"));
    tell_origin(page, finding);
}

void fp_tell_kept(struct fp_page *page, const cJSON *kept)
{
    const cJSON *site = fp_first_place(kept), *need = fp_json_get(kept, "need");
    char *place = fp_place_name(site);
    char *text = fp_format("%s stays at %s scope", fp_json_text(site, "opcode"), fp_json_text(kept, "scope"));
    page->markup->title(page, place, "kept", text, NULL);
    free(text);
    free(place);
    quote(page, site);
    tell_support(page, kept);
    FP_JSON_EACH (doubt, fp_json_get(kept, "withheld"))
        fp_remark(page, "no advice, because", "%s", fp_term_meaning(fp_doubts, FP_DOUBTS, fp_json_as_text(doubt)));
    if (need)
        tell_need(page, need);
    else if (!fp_json_first(fp_json_get(kept, "withheld")))
        fp_remark(page, "needs", "cta scope: an atomic has none narrower");
    if (fp_json_get(need, "address"))
        remark_phrase(page, "address", fp_phrase_address(need));
    FP_JSON_EACH (access, fp_json_get(need, "accesses")) {
        tell_access(page, access, site);
        site = access;
    }
    tell_origin(page, kept);
}

static void tell_unfinished(struct fp_page *page, const cJSON *group)
{
    const cJSON *site = fp_json_get(group, "site");
    const char *state = fp_json_is(group, "state", "at-barrier") ? "waiting at"
                        : fp_json_is(group, "state", "spinning") ? "spinning on"
                                                                 : "last seen at";
    tell_site(page, site, QUOTED,
              fp_format(FP_COUNTED " (" FP_COUNTED ") %s %s", FP_OF(fp_json_count(group, "warps"), "warp"),
                        FP_OF(fp_json_count(group, "threads"), "thread"), state, fp_json_text(site, "opcode")));
    FP_JSON_EACH (example, fp_json_get(group, "examples")) {
        struct fp_builder phrase;
        FILE *out = fp_builder_open(&phrase);
        char *block = fp_phrase_coordinates(fp_json_get(example, "block"));
        fprintf(out, "block %s warp %" PRIu64, block, fp_json_count(example, "warp"));
        if (fp_json_get(example, "barrier"))
            fprintf(out, ", at barrier %" PRIu64, fp_json_count(example, "barrier"));
        if (fp_json_get(example, "address"))
            fprintf(out, ", on %s address %s", fp_json_text(example, "space"), fp_json_text(example, "address"));
        remark_phrase(page, "such as", fp_builder_close(&phrase));
        free(block);
    }
}

static void tell_mbarriers(struct fp_page *page, const cJSON *group)
{
    tell_site(page, fp_json_get(group, "site"), QUOTED,
              fp_format(FP_COUNTED " initialized here, with %.0f of %.0f arrivals and %.0f bytes still due",
                        FP_OF(fp_json_count(group, "count"), "mbarrier"),
                        cJSON_GetNumberValue(fp_json_get(group, "arrivals_due")),
                        cJSON_GetNumberValue(fp_json_get(group, "arrivals")),
                        cJSON_GetNumberValue(fp_json_get(group, "bytes_due"))));
    char *block = fp_phrase_coordinates(fp_json_get(group, "block"));
    fp_remark(page, "such as", "block %s, at shared address %s", block, fp_json_text(group, "address"));
    free(block);
}

void fp_tell_postmortem(struct fp_page *page, const cJSON *postmortem)
{
    const char *error = fp_json_text(postmortem, "error");
    char *text = fp_format("launch %" PRIu64 " of %s %s%s", fp_json_count(postmortem, "launch"),
                           fp_json_text(postmortem, "kernel"), *error ? "died: " : "has no end in the trace", error);
    page->markup->title(page, fp_json_get(postmortem, "trace") ? fp_json_text(postmortem, "trace") : NULL,
                        "post-mortem", text, NULL);
    free(text);
    uint64_t warps = fp_json_count(postmortem, "warps"), started = fp_json_count(postmortem, "started");
    uint64_t finished = fp_json_count(postmortem, "finished");
    fp_remark(page, "warps", "%" PRIu64 " finished, %" PRIu64 " unfinished, %" PRIu64 " with no record", finished,
              started - finished, warps - started);
    FP_JSON_EACH (group, fp_json_get(postmortem, "unfinished"))
        tell_unfinished(page, group);
    FP_JSON_EACH (group, fp_json_get(postmortem, "mbarriers"))
        tell_mbarriers(page, group);
    FP_JSON_EACH (stray, fp_json_get(postmortem, "outside_allocations")) {
        tell_access(page, fp_json_get(stray, "site"), NULL);
        fp_remark(page, "outside every recorded allocation", "%s, " FP_COUNTED " in all",
                  fp_json_text(stray, "address"), FP_OF(fp_json_count(stray, "count"), "time"));
    }
}

void fp_tell_unchecked(struct fp_page *page, const cJSON *entry)
{
    char *phrase = fp_phrase_unchecked(entry);
    page->markup->title(page, NULL, "unchecked", phrase, fp_json_text(entry, "reason"));
    free(phrase);
}

void fp_tell_unused_suppressions(struct fp_page *page, const cJSON *report)
{
    FP_JSON_EACH (rule, fp_json_get(report, "suppressions")) {
        if (fp_json_count(rule, "matched"))
            continue;
        char *place = fp_place_name(rule);
        page->markup->title(page, place, "unused suppression", fp_json_text(rule, "rule"), NULL);
        free(place);
    }
}
