/* What a trace holds, as a table. */
#include "lib/render/phrases.h"
#include "lib/render/story.h"
#include "lib/text/safe.h"

static void print_launch(FILE *out, const cJSON *launch)
{
    char *grid = fp_phrase_coordinates(fp_json_get(launch, "grid"));
    char *block = fp_phrase_coordinates(fp_json_get(launch, "block"));
    fprintf(out, "%6" PRIu64 " %6s  %-14s %-12s %10" PRIu64 " %10" PRIu64 "  %-10s ", fp_json_count(launch, "launch"),
            fp_json_text(launch, "stream"), grid, block, fp_json_count(launch, "records"),
            fp_json_count(launch, "bytes"), fp_json_text(launch, "status"));
    fp_put_terminal(out, fp_json_text(launch, "kernel"));
    fputc('\n', out);
    free(block);
    free(grid);
}

void fp_render_inventory(struct fp_page *page, const cJSON *inventory)
{
    page->markup = &fp_text_markup;
    const cJSON *launches = fp_json_get(inventory, "launches");
    fp_put_terminal(page->out, fp_json_text(inventory, "trace"));
    fputc('\n', page->out);
    if (*fp_json_text(inventory, "device"))
        fp_remark(page, "device", "%s", fp_json_text(inventory, "device"));
    if (fp_json_count(inventory, "sm"))
        fp_remark(page, "architecture", "sm_%" PRIu64, fp_json_count(inventory, "sm"));
    fp_remark(page, "size", FP_COUNTED " in " FP_COUNTED " as .fpt",
              FP_OF(fp_json_count(inventory, "records"), "record"), FP_OF(fp_json_count(inventory, "bytes"), "byte"));
    fp_remark(page, "sites", "%" PRIu64 ", %" PRIu64 " of them without line information",
              fp_json_count(inventory, "sites"), fp_json_count(inventory, "sites_without_lines"));
    if (fp_json_flag(inventory, "unordered"))
        fp_remark(page, "unordered", "the trace has no values and no order between warps");
    if (launches->child)
        fprintf(page->out, "\n%6s %6s  %-14s %-12s %10s %10s  %-10s %s\n", "launch", "stream", "grid", "block",
                "records", "bytes", "status", "kernel");
    FP_JSON_EACH (launch, launches)
        print_launch(page->out, launch);
    fputs(launches->child ? "\n" : "\nThe trace has no launch.\n", page->out);
    FP_JSON_EACH (entry, fp_json_get(inventory, "unrecorded")) {
        char *phrase = fp_phrase_unchecked(entry);
        page->markup->title(page, NULL, "unrecorded", phrase, fp_json_text(entry, "reason"));
        free(phrase);
    }
    uint64_t excluded = fp_json_count(inventory, "excluded");
    if (excluded)
        fprintf(page->out, "The recorder's options left out " FP_COUNTED ".\n", FP_OF_LAUNCHES(excluded));
    else if (!fp_json_first(fp_json_get(inventory, "unrecorded")))
        fputs("Nothing went unrecorded.\n", page->out);
}
