#include "lib/render/diagnostic.h"

#include "lib/render/phrases.h"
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

void fp_remark_phrase(struct fp_page *page, const char *label, char *phrase)
{
    page->markup->remark(page, label, phrase);
    free(phrase);
}

char *fp_show_place(struct fp_page *page, struct fp_frame frame, const struct fp_instruction *instruction)
{
    if (!frame.file)
        return fp_place_name(instruction);
    return fp_format("%s:%" PRIu32, fp_source_name(page->sources, &frame), frame.line);
}

/* With so many lines on each side. It does not repeat the line that it quoted last. */
static void quote(struct fp_page *page, struct fp_frame frame, uint64_t context)
{
    if (!frame.file ||
        (frame.line == page->last_quoted.line && fp_compare_text(frame.file, page->last_quoted.file) == 0))
        return;
    page->last_quoted = frame;
    const struct fp_source_file *source = fp_source_for(page->sources, &frame);
    const char *excuse = source ? NULL : fp_source_excuse(page->sources, &frame);
    if (excuse)
        page->markup->remark(page, "not quoted", excuse);
    for (uint64_t number = frame.line - FP_MIN(frame.line - 1, context); source && number <= frame.line + context;
         number++) {
        char *text = fp_source_line(source, number);
        if (text)
            page->markup->source_line(page, number, text, number == frame.line);
        free(text);
    }
}

static void note_at(struct fp_page *page, struct fp_frame frame, const struct fp_instruction *instruction, char *text)
{
    char *place = fp_show_place(page, frame, instruction);
    page->markup->note(page, place, text);
    quote(page, frame, CONTEXT_LINES);
    free(place);
    free(text);
}

static bool same_line(const struct fp_frame *a, const struct fp_frame *b)
{
    return a->line == b->line && fp_compare_text(a->file, b->file) == 0;
}

/* The frames outside `shown`, less the toolkit's. */
static void tell_callers(struct fp_page *page, const struct fp_instruction *instruction, const struct fp_frame *shown)
{
    const struct fp_site *site = &instruction->site;
    size_t callers = 0;
    bool outside = false;
    for (uint32_t i = 0; i < site->depth; i++) {
        if (outside && fp_frame_counts(site, &site->stack[i]) && (++callers < CALLERS_SHOWN || i + 1 == site->depth))
            fp_remark_phrase(page, callers > CALLERS_SHOWN ? "... called from" : "called from",
                             fp_show_place(page, site->stack[i], instruction));
        outside |= same_line(&site->stack[i], shown);
    }
}

void fp_tell_instruction(struct fp_page *page, const struct fp_instruction *instruction, const struct fp_frame *caller,
                         char *text)
{
    struct fp_frame own = fp_instruction_frame(instruction);
    note_at(page, caller ? *caller : own, instruction, text);
    if (caller) {
        fp_remark_phrase(page, "the instruction itself", fp_show_place(page, own, instruction));
        quote(page, own, 0);
    }
    tell_callers(page, instruction, caller ? caller : &own);
}

/* Of an instruction whose callers a saved report does not keep. */
static void tell_line(struct fp_page *page, const struct fp_instruction *instruction, char *text)
{
    note_at(page, fp_instruction_frame(instruction), instruction, text);
}

static void tell_title(struct fp_page *page, const struct fp_finding *finding, const char *text)
{
    char *place = fp_show_place(page, fp_finding_frame(finding), fp_finding_instruction(finding));
    const char *level = fp_severity_names[finding->severity];
    if (finding->advice)
        level = fp_is_speculative(finding)            ? "speculative advice"
                : finding->advice->for_instantiations ? "partial advice"
                                                      : "advice";
    page->markup->title(page, place, level, text, fp_kinds[finding->kind].name);
    free(place);
}

void fp_tell_title(struct fp_page *page, const struct fp_finding *finding)
{
    tell_title(page, finding, finding->message);
}

/* Two findings may differ only in these. */
static void put_outer_callers(FILE *out, const struct fp_execution *access)
{
    enum { MOST_NAMED = 2 };
    const struct fp_site *site = &access->instruction->site;
    struct fp_frame shown = fp_access_frame(access);
    bool outside = false;
    for (uint32_t i = 0, named = 0; i < site->depth && named < MOST_NAMED; i++) {
        const struct fp_frame *frame = &site->stack[i];
        if (outside && fp_frame_counts(site, frame))
            fprintf(out, "%s %s:%" PRIu32, named++ ? "," : "; called from", fp_base_name(frame->file), frame->line);
        outside |= same_line(frame, &shown);
    }
}

void fp_tell_brief(struct fp_page *page, const struct fp_finding *finding)
{
    struct fp_builder text;
    FILE *out = fp_builder_open(&text);
    fputs(finding->message, out);
    FP_EACH (access, finding->accesses) {
        char *place = fp_short_access_place(access), *own = fp_short_place_name(access->instruction);
        if (access > finding->accesses.at)
            fprintf(out, "; with %s", place);
        if (access->caller)
            fprintf(out, access > finding->accesses.at ? ", in %s" : "; in %s", own);
        free(own);
        free(place);
    }
    if (finding->accesses.count)
        put_outer_callers(out, finding->accesses.at);
    for (size_t i = 0; finding->cure && i < finding->cure->edits.count; i++)
        fprintf(out, "; %s%s", i ? "" : "fix: ", finding->cure->edits.at[i].text);
    tell_title(page, finding, fp_builder_close(&text));
    free(text.text);
}

static char *phrase_kernels(const struct fp_page *page, const struct fp_strings *kernels)
{
    return page->whole_names ? fp_phrase_list(kernels) : fp_phrase_kernels(kernels);
}

static void tell_accesses(struct fp_page *page, const struct fp_finding *finding)
{
    bool needs_order = finding->category == FP_CATEGORY_RACE && !finding->same_instruction;
    for (size_t i = 0; i < finding->accesses.count; i++) {
        const struct fp_execution *access = fp_told_access(finding, i);
        fp_tell_instruction(page, access->instruction, access->caller, fp_phrase_access(access));
        if (access->has_context && needs_order)
            fp_remark_phrase(page, i ? "before it, its warp ran" : "after it, its warp ran",
                             fp_phrase_syncs(i ? &access->before : &access->after));
    }
}

static void tell_race_or_fault(struct fp_page *page, const struct fp_finding *finding)
{
    tell_accesses(page, finding);
    FP_EACH (blamed, finding->blamed)
        tell_line(page, blamed->instruction,
                  fp_format("%s has %s scope, and needs %s", blamed->instruction->site.opcode,
                            fp_scope_word(blamed->instruction->site.scope), fp_scope_word(blamed->needs)));
    if (finding->target.space)
        fp_remark_phrase(page, "address", fp_phrase_target(&finding->target));
    char *kernels = phrase_kernels(page, &finding->kernels);
    fp_remark(page, "seen", "%s" FP_COUNTED "%s%s", finding->partly_counted ? "at least " : "",
              FP_OF(finding->count, "time"), *kernels ? " in " : "", kernels);
    free(kernels);
    if (finding->kinds & (finding->kinds - 1))
        fp_remark_phrase(page, "all kinds here", fp_phrase_kinds(finding->kinds));
    if (finding->volatile_data)
        fp_remark(page, "volatile", "PTX allows this, but volatile accesses order nothing");
}

static void tell_need(struct fp_page *page, const struct fp_scope_need *need)
{
    fp_remark(page, "needs", "%s scope: %s", fp_scope_word(need->scope), fp_reasons[need->reason].meaning);
}

static void tell_use(struct fp_page *page, const struct fp_line_use *use, const struct fp_strings *kernels)
{
    quote(page, fp_instruction_frame(use->instruction), CONTEXT_LINES);
    char *names = phrase_kernels(page, kernels);
    fp_remark(page, "ran", FP_COUNTED " in " FP_COUNTED " of %s", FP_OF(use->executions, "time"),
              FP_OF_LAUNCHES(use->launches), names);
    free(names);
}

static void tell_origin(struct fp_page *page, const struct fp_identity *identity, const char *trace)
{
    if (identity->also_at.count)
        fp_remark_phrase(page, "also at", fp_phrase_list(&identity->also_at));
    if (trace)
        fp_remark(page, "trace", "%s", trace);
    fp_remark(page, "fingerprint", "%s", identity->fingerprint);
}

static void tell_advice(struct fp_page *page, const struct fp_finding *finding)
{
    const struct fp_advice *advice = finding->advice;
    tell_use(page, &advice->use, &finding->kernels);
    if (advice->why)
        fp_remark(page, "why", "%s", advice->why);
    if (advice->saving)
        fp_remark(page, "saves", "about %" PRIu32 " ns each time, by the cost of a fence on an H100", advice->saving);
    else if (advice->why)
        fp_remark(page, "saves", "%s",
                  advice->to_order ? "under 5% of a fence on an H100" : "nothing that has been measured");
    if (advice->need && !advice->to_order)
        tell_need(page, advice->need);
    if (advice->basis)
        fp_remark(page, "speculative", "%s", fp_bases[advice->basis].meaning);
}

void fp_tell_finding(struct fp_page *page, const struct fp_finding *finding)
{
    page->last_quoted = (struct fp_frame){0};
    (finding->advice ? tell_advice : tell_race_or_fault)(page, finding);
    fp_remark(page, "fix", "%s", finding->fix);
    if (finding->cure && finding->cure->group)
        fp_remark(page, "group", "an edit of this fix also serves " FP_COUNTED,
                  FP_OF(finding->cure->group_size - 1, "other finding"));
    if (finding->resembles)
        fp_remark(page, "not hidden", "the earlier fingerprint %s fits it, but may stand for another finding",
                  finding->resembles);
    tell_origin(page, &finding->identity, finding->trace);
}

static void tell_needing_accesses(struct fp_page *page, const struct fp_scope_need *need)
{
    if (need->target.space)
        fp_remark_phrase(page, "address", fp_phrase_target(&need->target));
    FP_EACH (access, need->accesses)
        tell_line(page, access->instruction, fp_phrase_access(access));
}

void fp_tell_kept_title(struct fp_page *page, const struct fp_kept *kept)
{
    const struct fp_instruction *instruction = kept->use.instruction;
    char *place = fp_show_place(page, fp_instruction_frame(instruction), instruction);
    char *text = fp_format("%s stays at %s scope", instruction->site.opcode, fp_scope_word(kept->use.scope));
    page->markup->title(page, place, "kept", text, NULL);
    free(text);
    free(place);
}

void fp_tell_kept(struct fp_page *page, const struct fp_kept *kept)
{
    page->last_quoted = (struct fp_frame){0};
    tell_use(page, &kept->use, &kept->kernels);
    for (enum fp_doubt doubt = 0; doubt < FP_DOUBTS; doubt++)
        if (kept->withheld & FP_TERM(doubt))
            fp_remark(page, "no advice, because", "%s", fp_doubts[doubt].meaning);
    if (kept->need) {
        tell_need(page, kept->need);
        tell_needing_accesses(page, kept->need);
    } else if (!kept->withheld) {
        fp_remark(page, "needs", "cta scope: an atomic has none narrower");
    }
    tell_origin(page, &kept->identity, NULL);
}

void fp_tell_unchecked(struct fp_page *page, const char *level, const struct fp_unchecked *entry)
{
    char *phrase = fp_phrase_unchecked(entry);
    page->markup->title(page, NULL, level, phrase, fp_doubts[entry->reason].name);
    free(phrase);
}

void fp_tell_suppressions(struct fp_page *page, const struct fp_report *report)
{
    FP_EACH (suppression, report->suppressions) {
        const char *level;
        char *phrase = fp_phrase_suppression(suppression, &level);
        char *place = fp_format("%s:%" PRIu64, suppression->file, suppression->line);
        if (phrase)
            page->markup->title(page, place, level, phrase, NULL);
        free(place);
        free(phrase);
    }
}
