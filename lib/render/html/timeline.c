#include "lib/render/html/timeline.h"

#include "lib/render/phrases.h"
#include "lib/text/safe.h"

/* Between the accesses all that the report has is drawn; outside them, one step. */
enum { INNER_STEPS = 4, OUTER_STEPS = 1, MOST_STEPS = INNER_STEPS + OUTER_STEPS + 1 };
enum { MARGIN = 140, COLUMN = 112, TOP = 58, ROW_GAP = 92, HEIGHT = 2 * TOP + ROW_GAP - 8, BAND = 24, LABEL = 17 };

struct row {
    const struct fp_execution *execution;
    struct fp_nearby_sync steps[MOST_STEPS];
    int count, access; /* the index of the access among the steps */
    int first_column;
    int y, outward; /* labels go on the side that faces away from the other row: -1 is up */
};

static struct row lay_out(const struct fp_execution *access, size_t before, size_t after)
{
    struct row row = {.execution = access};
    for (size_t i = access->before.count - FP_MIN(before, access->before.count); i < access->before.count; i++)
        row.steps[row.count++] = access->before.at[i];
    row.access = row.count;
    row.steps[row.count++] = (struct fp_nearby_sync){.instruction = access->instruction};
    for (size_t i = 0; i < FP_MIN(after, access->after.count); i++)
        row.steps[row.count++] = access->after.at[i];
    return row;
}

static int step_x(const struct row *row, int index)
{
    return MARGIN + (row->first_column + index) * COLUMN + COLUMN / 2;
}

static uint64_t epochs_ended(const struct fp_nearby_sync *step)
{
    return step->instruction->site.traits & FP_ENDS_EPOCH && !step->other_lanes ? FP_MAX(step->times, 1) : 0;
}

static void put_text(FILE *out, const char *class, int x, int y, const char *text)
{
    fprintf(out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", class, x, y);
    fp_put_html(out, text);
    fputs("</text>", out);
}

static void draw_epochs(FILE *out, const struct row *row, int width)
{
    const struct fp_execution *access = row->execution;
    uint64_t epoch = access->epoch;
    for (int i = 0; i < row->access; i++)
        epoch -= FP_MIN(epoch, epochs_ended(&row->steps[i]));
    for (int i = 0, left = MARGIN, band = 0; i <= row->count; i++) {
        if (i < row->count && !epochs_ended(&row->steps[i]))
            continue;
        int right = i < row->count ? step_x(row, i) : width;
        fprintf(out, "<rect class=\"band%d\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>", band++ % 2, left,
                row->y - BAND / 2, right - left, BAND);
        if (access->has_context)
            fprintf(out, "<text class=\"epoch\" x=\"%d\" y=\"%d\">epoch %" PRIu64 "</text>", left + 4,
                    row->y - row->outward * (BAND / 2 + 9) + 3, epoch);
        epoch += i < row->count ? epochs_ended(&row->steps[i]) : 0;
        left = right;
    }
}

static bool is_blamed(const struct fp_finding *race, const struct fp_instruction *instruction)
{
    FP_EACH (blamed, race->blamed)
        if (fp_compare_places(blamed->instruction, instruction) == 0 &&
            strcmp(blamed->instruction->site.opcode, instruction->site.opcode) == 0)
            return true;
    return false;
}

static void draw_step(FILE *out, const struct fp_finding *race, const struct row *row, int index)
{
    const struct fp_nearby_sync *step = &row->steps[index];
    const struct fp_instruction *instruction = step->instruction;
    int x = step_x(row, index), y = row->y;
    char *place = fp_place_name(instruction);
    fprintf(out, "<g class=\"%s%s%s\"><title>", index == row->access ? "access" : "step",
            is_blamed(race, instruction) ? " blamed" : "", step->other_lanes ? " other" : "");
    fp_put_html(out, instruction->site.opcode);
    fputs(" at ", out);
    fp_put_html(out, place);
    fputs(step->other_lanes ? ", by other lanes only</title>" : "</title>", out);
    if (index == row->access)
        fprintf(out, "<circle cx=\"%d\" cy=\"%d\" r=\"8\"/>", x, y);
    else if (epochs_ended(step) || instruction->site.op == FP_OP_FENCE)
        fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"6\" height=\"%d\"/>", x - 3, y - BAND / 2 - 3, BAND + 6);
    else
        fprintf(out, "<path d=\"M%d %dl7 7l-7 7l-7 -7z\"/>", x, y - 7);

    char label[LABEL + 1], where[48];
    const char *scope = instruction->site.scope ? fp_scope_names[instruction->site.scope] : "";
    if (index == row->access)
        snprintf(label, sizeof label, "%s", fp_access_noun(row->execution));
    else
        snprintf(label, sizeof label, "%s%s%s", fp_op_names[instruction->site.op], *scope ? "." : "", scope);
    bool has_line = instruction->line;
    snprintf(where, sizeof where, has_line ? "line %" PRIu32 : "#%" PRIu32,
             has_line ? instruction->line : instruction->number);
    if (step->times > 1)
        snprintf(strchr(where, 0), sizeof where - strlen(where), " \xc3\x97%" PRIu64, step->times);
    int top = y + (row->outward < 0 ? -BAND - 12 : BAND + 6);
    put_text(out, "what", x, top, label);
    if (!instruction->host)
        put_text(out, "where", x, top + 14, where);
    fputs("</g>", out);
    free(place);
}

static void draw_row(FILE *out, const struct fp_finding *race, const struct row *row, int width)
{
    const struct fp_execution *access = row->execution;
    bool device = !access->instruction->host;
    char *upper = device ? fp_format("block " FP_XYZ, FP_OF_XYZ(access->block)) : fp_copy_string("host copy");
    char *lower = device ? fp_format("warp %" PRIu32 ", launch %" PRIu32, access->warp, access->launch)
                         : fp_format("stream %" PRIu64, access->stream);
    put_text(out, "who", 0, row->y - 3, upper);
    put_text(out, "who", 0, row->y + 12, lower);
    draw_epochs(out, row, width);
    for (int i = 0; i < row->count; i++)
        draw_step(out, race, row, i);
    free(lower);
    free(upper);
}

void fp_draw_timeline(FILE *out, const struct fp_finding *race)
{
    struct row first = lay_out(fp_told_access(race, 0), OUTER_STEPS, INNER_STEPS);
    struct row second = lay_out(fp_told_access(race, 1), INNER_STEPS, OUTER_STEPS);
    first.y = TOP;
    first.outward = -1;
    second.y = TOP + ROW_GAP;
    second.outward = 1;
    second.first_column = FP_MAX(first.access + 1, first.count - 1);
    int width = MARGIN + COLUMN * FP_MAX(second.first_column + second.count, first.access + 4);
    fprintf(out,
            "<svg class=\"timeline\" role=\"img\" aria-label=\"The two warps\" width=\"%d\" viewBox=\"0 0 %d %d\">",
            width, width, HEIGHT);
    draw_row(out, race, &first, width);
    draw_row(out, race, &second, width);
    int from = step_x(&first, first.access), to = step_x(&second, second.access), middle = TOP + ROW_GAP / 2;
    fprintf(out, "<path class=\"missing\" marker-end=\"url(#arrow)\" d=\"M%d %dV%dH%dV%d\"/>", from, first.y + 9,
            middle, to, second.y - 11);
    char *label = fp_format("no order: %s", fp_kinds[race->kind].name);
    put_text(out, "missing", from + 8, middle - 5, label);
    free(label);
    fputs("</svg>\n", out);
}
