/* What each warp ran around the accesses of one finding, or of the need that keeps a fence. An epoch is the stretch
 * between two of a thread's fences and barriers. */
#include "lib/render/diagnostic.h"
#include "lib/render/phrases.h"
#include "lib/report/draft/drafting.h"
#include "lib/report/draft/warp.h"
#include "lib/text/safe.h"
#include "tracefmt/pieces.h"

/* A site's runs in one stretch of an epoch: either those with the thread, or those without it. */
struct entry {
    uint32_t site, lanes;
    uint64_t times, address;
    bool addressed; /* by the thread itself: `address` is its first */
    bool marked;
};

struct listing {
    struct fp_page *page;
    struct fp_drafting *drafting;
    unsigned lane;
    FP_VEC(struct entry) entries;
    struct fp_map numbers;
};

static uint64_t linear_index(const uint32_t xyz[3], const uint32_t dims[3])
{
    uint64_t index = 0;
    for (int axis = 2; axis >= 0; axis--)
        index = index * dims[axis] + xyz[axis];
    return index;
}

static void print_entry(struct listing *listing, const struct entry *entry)
{
    FILE *out = listing->page->out;
    const struct fp_instruction *instruction = fp_draft_instruction(listing->drafting, entry->site);
    char *raw = fp_short_place_name(instruction), *place = fp_terminal_text(raw);
    char *opcode = fp_terminal_text(instruction->site.opcode);
    fprintf(out, "    %c %-32s %-26s lanes %08x", entry->marked ? '>' : ' ', place, opcode, entry->lanes);
    if (entry->addressed)
        fprintf(out, "  0x%" PRIx64, entry->address);
    if (entry->times > 1)
        fprintf(out, "  %" PRIu64 " times", entry->times);
    fputs(entry->lanes >> listing->lane & 1 ? "\n" : "  (not this thread)\n", out);
    free(opcode);
    free(place);
    free(raw);
}

static void flush(struct listing *listing)
{
    FP_EACH (entry, listing->entries)
        print_entry(listing, entry);
    listing->entries.count = 0;
    fp_map_free(&listing->numbers);
}

static struct entry *add_step(struct listing *listing, const struct fp_warp_cursor *cursor)
{
    const struct fp_step *step = cursor->step;
    struct entry *entry = FP_ITEM_FOR(listing->entries, &listing->numbers, step->site, step->mask >> listing->lane & 1,
                                      {.site = step->site});
    entry->lanes |= step->mask;
    entry->times++;
    struct fp_operand address = fp_step_address(cursor->segment, step);
    if (!entry->addressed && address.present && step->mask >> listing->lane & 1) {
        entry->addressed = true;
        entry->address = fp_operand_at(&address, step->mask, listing->lane);
    }
    return entry;
}

/* `start` stands before the warp's first step. */
static void list_epochs(struct listing *listing, const struct fp_warp_cursor *start, uint64_t position, uint64_t reach)
{
    struct fp_warp_cursor cursor = *start;
    uint64_t target = 0, centre = 0, shown = UINT64_MAX;
    while (fp_warp_next(&cursor) && cursor.position <= position) {
        target = fp_warp_at_second_half(&cursor) ? target : cursor.position;
        centre = cursor.epochs[listing->lane];
    }
    for (cursor = *start; fp_warp_next(&cursor) && cursor.epochs[listing->lane] <= centre + reach;) {
        uint64_t epoch = cursor.epochs[listing->lane];
        if (epoch + reach < centre || fp_warp_at_second_half(&cursor))
            continue;
        if (epoch != shown || cursor.position == target)
            flush(listing);
        if (epoch != shown)
            fprintf(listing->page->out, "  after %" PRIu64 " %s\n", epoch,
                    epoch == 1 ? "fence or barrier" : "fences and barriers");
        shown = epoch;
        if ((add_step(listing, &cursor)->marked = cursor.position == target))
            flush(listing);
    }
    flush(listing);
}

static bool explain_access(struct fp_page *page, struct fp_drafting *drafting, const struct fp_execution *access,
                           uint64_t reach, struct fp_error *err)
{
    const struct fp_trace *trace = drafting->trace;
    if (access->launch >= trace->launches.count)
        return fp_fail(err, "%s: it has no launch %" PRIu32 ", so the report is of another trace", trace->name,
                       access->launch);
    const struct fp_launch *launch = trace->launches.at[access->launch].launch;
    uint64_t thread = linear_index(access->thread, launch->block), block = linear_index(access->block, launch->grid);
    struct fp_run run;
    if (!fp_run_load_blocks(trace, access->launch, &(struct fp_block_range){block, block}, 1, &run, err))
        return false;
    char *phrase = fp_phrase_access(access);
    fprintf(page->out, "\nWarp %" PRIu64 ", lane %" PRIu64 ", around the ", thread / 32, thread % 32);
    fp_put_terminal(page->out, phrase);
    fputs(":\n", page->out);
    free(phrase);
    struct listing listing = {.page = page, .drafting = drafting, .lane = thread % 32};
    struct fp_warp_cursor start = fp_warp_start(&run, fp_run_block(&run, block), (unsigned)(thread / 32));
    list_epochs(&listing, &start, access->position, reach);
    free(listing.entries.at);
    fp_run_free(&run);
    return true;
}

/* Tells of the item, and gives the accesses to show. Returns how many. */
static size_t tell_item(struct fp_page *page, struct fp_report_item item, const struct fp_execution *accesses[2])
{
    const struct fp_finding *finding = item.finding;
    if (finding) {
        fp_tell_title(page, finding);
        fp_tell_finding(page, finding);
    } else {
        fp_tell_kept_title(page, item.kept);
        fp_tell_kept(page, item.kept);
    }
    const struct fp_scope_need *need = !finding ? item.kept->need : finding->advice ? finding->advice->need : NULL;
    size_t count = need ? need->accesses.count : finding ? finding->accesses.count : 0;
    for (size_t i = 0; i < FP_MIN(count, 2); i++)
        accesses[i] = need ? &need->accesses.at[i] : fp_told_access(finding, i);
    return FP_MIN(count, 2);
}

bool fp_render_explanation(struct fp_page *page, const struct fp_trace *trace, struct fp_report_item item,
                           uint64_t reach, struct fp_error *err)
{
    page->markup = &fp_text_markup;
    const struct fp_execution *accesses[2];
    size_t count = tell_item(page, item, accesses);
    struct fp_report scratch;
    struct fp_drafting drafting;
    fp_drafting_start(&drafting, trace, NULL, NULL, &scratch);
    bool ok = true;
    for (size_t i = 0; ok && i < count; i++)
        ok = accesses[i]->instruction->host || explain_access(page, &drafting, accesses[i], reach, err);
    fp_drafting_end(&drafting);
    fp_report_free(&scratch);
    return ok;
}
