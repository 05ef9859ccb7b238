/* A post-mortem leads with what caused the stop. Threads that merely wait behind that come last, in a line each. */
#include "lib/render/diagnostic.h"
#include "lib/render/phrases.h"
#include "lib/text/safe.h"

enum { MOST_GROUPS = 8, MOST_MBARRIER_GROUPS = 4 };

void fp_tell_postmortem_title(struct fp_page *page, const struct fp_postmortem *postmortem)
{
    const char *error = postmortem->error ? postmortem->error : "";
    char *kernel = fp_phrase_kernel(postmortem->kernel);
    char *text = fp_format("launch %" PRIu32 " of %s %s%s", postmortem->launch, kernel,
                           *error ? "died: " : "did not finish", error);
    page->markup->title(page, postmortem->trace, "post-mortem", text, NULL);
    free(text);
    free(kernel);
}

static char *phrase_group(const struct fp_stopped_threads *group)
{
    static const char *const states[FP_THREAD_STATES] = {
        [FP_AT_BARRIER] = "waiting at",
        [FP_SPINNING] = "spinning on",
        [FP_RUNNING] = "last seen at",
        [FP_AT_MBARRIER] = "most likely waiting at",
    };
    return fp_format(FP_COUNTED " (" FP_COUNTED ") %s %s", FP_OF(group->warps, "warp"), FP_OF(group->threads, "thread"),
                     states[group->state], group->instruction->site.opcode);
}

static void tell_group(struct fp_page *page, const struct fp_stopped_threads *group)
{
    fp_tell_instruction(page, group->instruction, NULL, phrase_group(group));
    FP_EACH (example, group->examples) {
        struct fp_builder phrase;
        FILE *out = fp_builder_open(&phrase);
        fprintf(out, "block " FP_XYZ " warp %" PRIu32, FP_OF_XYZ(example->block), example->warp);
        if (example->at_block_barrier)
            fprintf(out, ", at barrier %" PRIu32, example->barrier);
        if (example->space)
            fprintf(out, ", on %s address 0x%" PRIx64, fp_space_names[example->space], example->address);
        fp_remark_phrase(page, "such as", fp_builder_close(&phrase));
    }
    if (group->writer) {
        char *access = fp_phrase_access(group->writer);
        fp_tell_instruction(page, group->writer->instruction, NULL, fp_format("the last write there: %s", access));
        free(access);
    }
}

static void tell_group_briefly(struct fp_page *page, const struct fp_stopped_threads *group)
{
    char *place = fp_show_place(page, fp_instruction_frame(group->instruction), group->instruction);
    char *phrase = phrase_group(group);
    page->markup->note(page, place, phrase);
    free(phrase);
    free(place);
}

static void tell_mbarriers(struct fp_page *page, const struct fp_open_mbarriers *group)
{
    fp_tell_instruction(page, group->init, NULL,
                        fp_format(FP_COUNTED " initialized here, with %.0f of %.0f arrivals and %.0f bytes still due",
                                  FP_OF(group->count, "mbarrier"), group->arrivals_due, group->arrivals,
                                  group->bytes_due));
    fp_remark(page, "such as", "block " FP_XYZ ", at shared address 0x%" PRIx64, FP_OF_XYZ(group->block),
              group->address);
}

static void tell_strays(struct fp_page *page, const struct fp_stray_accesses *strays)
{
    fp_tell_instruction(page, strays->example.instruction, NULL, fp_phrase_access(&strays->example));
    fp_remark(page, "outside every recorded allocation", "0x%" PRIx64 ", " FP_COUNTED " in all", strays->address,
              FP_OF(strays->count, "time"));
}

void fp_tell_postmortem(struct fp_page *page, const struct fp_postmortem *postmortem)
{
    const struct fp_stopped_threads *groups = postmortem->unfinished.at;
    size_t count = postmortem->unfinished.count, causes = 0;
    page->last_quoted = (struct fp_frame){0};
    FP_EACH (strays, postmortem->strays)
        tell_strays(page, strays);
    for (; causes < count && groups[causes].cause; causes++) {
        fp_remark(page, "cause", "%s", groups[causes].cause);
        tell_group(page, &groups[causes]);
    }
    for (size_t i = 0; i < FP_MIN(postmortem->mbarriers.count, MOST_MBARRIER_GROUPS); i++)
        tell_mbarriers(page, &postmortem->mbarriers.at[i]);
    fp_remark(page, "warps", "%" PRIu64 " finished, %" PRIu64 " unfinished, %.0f with no record", postmortem->finished,
              postmortem->started - postmortem->finished, postmortem->warps - (double)postmortem->started);
    size_t shown = FP_MIN(count, causes + MOST_GROUPS);
    for (size_t i = causes; i < shown; i++)
        (causes || (postmortem->error && postmortem->strays.count) ? tell_group_briefly : tell_group)(page, &groups[i]);
    if (shown < count)
        fp_remark(page, "and", "threads at " FP_COUNTED, FP_OF(count - shown, "more instruction"));
}
