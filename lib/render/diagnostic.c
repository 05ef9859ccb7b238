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

/* Frees `phrase`. */
static void remark_phrase(struct fp_page *page, const char *label, char *phrase)
{
    page->markup->remark(page, label, phrase);
    free(phrase);
}

static void quote(struct fp_page *page, const struct fp_instruction *instruction)
{
    uint64_t line = instruction->line;
    const struct fp_source_file *source = line ? fp_source_find(page->sources, instruction->file) : NULL;
    if (!source || line > source->lines.count)
        return;
    for (uint64_t number = line - FP_MIN(line - 1, CONTEXT_LINES); number <= line + CONTEXT_LINES; number++) {
        char *text = fp_source_line(source, number);
        if (text)
            page->markup->source_line(page, number, text, number == line);
        free(text);
    }
}

/* The frames outside the one that is shown, less the toolkit's unless the whole kernel is the toolkit's. */
static void tell_callers(struct fp_page *page, const struct fp_site *site)
{
    size_t callers = 0;
    bool outside = false;
    for (uint32_t i = 0; i < site->depth; i++) {
        const struct fp_frame *frame = &site->stack[i];
        if (fp_frame_in_toolkit(frame) && !fp_frame_in_toolkit(fp_site_frame(site)))
            continue;
        if (outside && (++callers < CALLERS_SHOWN || i + 1 == site->depth))
            fp_remark(page, callers > CALLERS_SHOWN ? "... called from" : "called from", "%s:%" PRIu32, frame->file,
                      frame->line);
        outside = true;
    }
}

enum excerpt { QUOTED, QUOTED_ALREADY };

/* A note at an instruction, with its source. Frees `text`. */
static void tell_line(struct fp_page *page, const struct fp_instruction *instruction, enum excerpt excerpt, char *text)
{
    char *place = fp_place_name(instruction);
    page->markup->note(page, place, text);
    if (excerpt == QUOTED)
        quote(page, instruction);
    free(place);
    free(text);
}

/* The same, with its callers. */
static void tell_instruction(struct fp_page *page, const struct fp_instruction *instruction, enum excerpt excerpt,
                             char *text)
{
    tell_line(page, instruction, excerpt, text);
    tell_callers(page, &instruction->site);
}

/* `previous` was quoted just before, or is NULL. */
static enum excerpt excerpt_after(const struct fp_instruction *previous, const struct fp_instruction *instruction)
{
    return previous && fp_compare_places(previous, instruction) == 0 ? QUOTED_ALREADY : QUOTED;
}

void fp_tell_title(struct fp_page *page, const struct fp_finding *finding)
{
    char *place = fp_place_name(fp_finding_instruction(finding));
    const char *level = fp_severity_names[finding->severity];
    if (finding->advice)
        level = fp_is_speculative(finding) ? "speculative advice" : "advice";
    page->markup->title(page, place, level, finding->message, fp_kinds[finding->kind].name);
    free(place);
}

static void tell_race(struct fp_page *page, const struct fp_finding *race)
{
    for (size_t i = 0; i < 2; i++) {
        const struct fp_execution *access = fp_told_access(race, i);
        tell_instruction(page, access->instruction,
                         excerpt_after(i ? fp_told_access(race, 0)->instruction : NULL, access->instruction),
                         fp_phrase_access(access));
        if (access->has_context && !race->same_instruction)
            remark_phrase(page, i ? "before it, its warp ran" : "after it, its warp ran",
                          fp_phrase_syncs(i ? &access->before : &access->after));
    }
    FP_EACH (blamed, race->blamed)
        tell_line(page, blamed->instruction, QUOTED,
                  fp_format("%s has %s scope, and needs %s", blamed->instruction->site.opcode,
                            fp_scope_word(blamed->instruction->site.scope), fp_scope_word(blamed->needs)));
    remark_phrase(page, "address", fp_phrase_target(&race->target));
    char *kernels = fp_phrase_list(&race->kernels);
    fp_remark(page, "seen", FP_COUNTED " in %s", FP_OF(race->count, "time"), kernels);
    free(kernels);
    if (race->kinds & (race->kinds - 1))
        remark_phrase(page, "all kinds here", fp_phrase_kinds(race->kinds));
    if (race->volatile_data)
        fp_remark(page, "volatile", "PTX allows this, but volatile accesses order nothing");
}

static void tell_need(struct fp_page *page, const struct fp_scope_need *need)
{
    fp_remark(page, "needs", "%s scope: %s", fp_scope_word(need->scope), fp_reasons[need->reason].meaning);
}

static void tell_use(struct fp_page *page, const struct fp_line_use *use, const struct fp_strings *kernels)
{
    quote(page, use->instruction);
    char *names = fp_phrase_list(kernels);
    fp_remark(page, "ran", FP_COUNTED " in " FP_COUNTED " of %s", FP_OF(use->executions, "time"),
              FP_OF_LAUNCHES(use->launches), names);
    free(names);
}

static void tell_origin(struct fp_page *page, const struct fp_identity *identity, const char *trace)
{
    if (identity->also_at.count)
        remark_phrase(page, "also at", fp_phrase_list(&identity->also_at));
    if (trace)
        fp_remark(page, "trace", "%s", trace);
    fp_remark(page, "fingerprint", "%s", identity->fingerprint);
}

static void tell_advice(struct fp_page *page, const struct fp_finding *finding)
{
    const struct fp_advice *advice = finding->advice;
    tell_use(page, &advice->use, &finding->kernels);
    if (advice->need)
        tell_need(page, advice->need);
    if (advice->basis)
        fp_remark(page, "speculative", "%s", fp_bases[advice->basis].meaning);
}

void fp_tell_finding(struct fp_page *page, const struct fp_finding *finding)
{
    fp_tell_title(page, finding);
    (finding->advice ? tell_advice : tell_race)(page, finding);
    fp_remark(page, "fix", "%s", finding->fix);
    tell_origin(page, &finding->identity, finding->trace);
}

static void tell_needing_accesses(struct fp_page *page, const struct fp_scope_need *need,
                                  const struct fp_instruction *previous)
{
    if (need->target.space)
        remark_phrase(page, "address", fp_phrase_target(&need->target));
    FP_EACH (access, need->accesses) {
        tell_line(page, access->instruction, excerpt_after(previous, access->instruction), fp_phrase_access(access));
        previous = access->instruction;
    }
}

void fp_tell_kept(struct fp_page *page, const struct fp_kept *kept)
{
    const struct fp_instruction *instruction = kept->use.instruction;
    char *place = fp_place_name(instruction);
    char *text = fp_format("%s stays at %s scope", instruction->site.opcode, fp_scope_word(kept->use.scope));
    page->markup->title(page, place, "kept", text, NULL);
    free(text);
    free(place);
    tell_use(page, &kept->use, &kept->kernels);
    for (enum fp_doubt doubt = 0; doubt < FP_DOUBTS; doubt++)
        if (kept->withheld & FP_TERM(doubt))
            fp_remark(page, "no advice, because", "%s", fp_doubts[doubt].meaning);
    if (kept->need) {
        tell_need(page, kept->need);
        tell_needing_accesses(page, kept->need, instruction);
    } else if (!kept->withheld) {
        fp_remark(page, "needs", "cta scope: an atomic has none narrower");
    }
    tell_origin(page, &kept->identity, NULL);
}

static void tell_unfinished(struct fp_page *page, const struct fp_stopped_threads *group)
{
    static const char *const states[FP_THREAD_STATES] = {"waiting at", "spinning on", "last seen at"};
    tell_instruction(page, group->instruction, QUOTED,
                     fp_format(FP_COUNTED " (" FP_COUNTED ") %s %s", FP_OF(group->warps, "warp"),
                               FP_OF(group->threads, "thread"), states[group->state], group->instruction->site.opcode));
    FP_EACH (example, group->examples) {
        struct fp_builder phrase;
        FILE *out = fp_builder_open(&phrase);
        fprintf(out, "block " FP_XYZ " warp %" PRIu32, FP_OF_XYZ(example->block), example->warp);
        if (example->at_block_barrier)
            fprintf(out, ", at barrier %" PRIu32, example->barrier);
        if (example->space)
            fprintf(out, ", on %s address 0x%" PRIx64, fp_space_names[example->space], example->address);
        remark_phrase(page, "such as", fp_builder_close(&phrase));
    }
}

static void tell_mbarriers(struct fp_page *page, const struct fp_open_mbarriers *group)
{
    tell_instruction(page, group->init, QUOTED,
                     fp_format(FP_COUNTED " initialized here, with %.0f of %.0f arrivals and %.0f bytes still due",
                               FP_OF(group->count, "mbarrier"), group->arrivals_due, group->arrivals,
                               group->bytes_due));
    fp_remark(page, "such as", "block " FP_XYZ ", at shared address 0x%" PRIx64, FP_OF_XYZ(group->block),
              group->address);
}

void fp_tell_postmortem(struct fp_page *page, const struct fp_postmortem *postmortem)
{
    const char *error = postmortem->error ? postmortem->error : "";
    char *text = fp_format("launch %" PRIu32 " of %s %s%s", postmortem->launch, postmortem->kernel,
                           *error ? "died: " : "has no end in the trace", error);
    page->markup->title(page, postmortem->trace, "post-mortem", text, NULL);
    free(text);
    fp_remark(page, "warps", "%" PRIu64 " finished, %" PRIu64 " unfinished, %.0f with no record", postmortem->finished,
              postmortem->started - postmortem->finished, postmortem->warps - (double)postmortem->started);
    FP_EACH (group, postmortem->unfinished)
        tell_unfinished(page, group);
    FP_EACH (group, postmortem->mbarriers)
        tell_mbarriers(page, group);
    FP_EACH (strays, postmortem->strays) {
        tell_instruction(page, strays->example.instruction, QUOTED, fp_phrase_access(&strays->example));
        fp_remark(page, "outside every recorded allocation", "0x%" PRIx64 ", " FP_COUNTED " in all", strays->address,
                  FP_OF(strays->count, "time"));
    }
}

void fp_tell_unchecked(struct fp_page *page, const char *level, const fp_unchecked_list *unchecked)
{
    FP_EACH (entry, *unchecked) {
        char *phrase = fp_phrase_unchecked(entry);
        page->markup->title(page, NULL, level, phrase, fp_doubts[entry->reason].name);
        free(phrase);
    }
}

void fp_tell_unused_suppressions(struct fp_page *page, const struct fp_report *report)
{
    FP_EACH (suppression, report->suppressions) {
        if (suppression->matched)
            continue;
        char *place = fp_format("%s:%" PRIu64, suppression->file, suppression->line);
        page->markup->title(page, place, "unused suppression", suppression->rule, NULL);
        free(place);
    }
}
