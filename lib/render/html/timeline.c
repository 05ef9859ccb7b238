#include "lib/render/html/timeline.h"

#include "lib/render/phrases.h"
#include "lib/text/safe.h"

/* Between the accesses all that the report has is drawn; outside them, one step. */
enum { INNER_STEPS = 4, OUTER_STEPS = 1, MOST_STEPS = INNER_STEPS + OUTER_STEPS + 1 };
/* In pixels. The font has one width for all letters, and LETTER is a little more. */
enum { LETTER = 8, LEAST_COLUMN = 96, TOP = 50, ROW_GAP = 72, HEIGHT = 2 * TOP + ROW_GAP + 4, BAND = 24 };

struct step {
    struct fp_nearby_sync sync;
    char what[64], where[64];
};

struct row {
    struct step steps[MOST_STEPS];
    int count, access; /* the index of the access among the steps */
    char who[2][64];
    int first_column;
    int y, outward; /* labels go on the side that faces away from the other row: -1 is up */
};

struct drawing {
    FILE *out;
    const struct fp_finding *race;
    int margin, column, width;
};

/* `line` may be that of a caller. */
static void add_step(struct row *row, struct fp_nearby_sync sync, uint32_t line)
{
    struct step *step = &row->steps[row->count++];
    const struct fp_instruction *instruction = sync.instruction;
    enum fp_scope scope = instruction->site.scope;
    step->sync = sync;
    snprintf(step->what, sizeof step->what, "%s%s%s", fp_op_names[instruction->site.op], scope ? "." : "",
             scope ? fp_scope_names[scope] : "");
    int used = instruction->host ? 0
                                 : snprintf(step->where, sizeof step->where, line ? "line %" PRIu32 : "#%" PRIu32,
                                            line ? line : instruction->number);
    if (sync.times > 1)
        snprintf(step->where + used, sizeof step->where - (size_t)used, " \xc3\x97%" PRIu64, sync.times);
}

static void name_row(struct row *row, const struct fp_execution *access)
{
    if (access->instruction->host) {
        snprintf(row->who[0], sizeof row->who[0], "the host");
        snprintf(row->who[1], sizeof row->who[1], "stream %" PRIu64, access->stream);
        return;
    }
    snprintf(row->who[0], sizeof row->who[0], "launch %" PRIu32 ", block " FP_XYZ, access->launch,
             FP_OF_XYZ(access->block));
    snprintf(row->who[1], sizeof row->who[1], access->lane < 32 ? "warp %" PRIu32 ", lane %" PRIu32 : "warp %" PRIu32,
             access->warp, access->lane);
}

static struct row lay_out(const struct fp_execution *access, size_t before, size_t after)
{
    struct row row = {0};
    for (size_t i = access->before.count - FP_MIN(before, access->before.count); i < access->before.count; i++)
        add_step(&row, access->before.at[i], access->before.at[i].instruction->line);
    row.access = row.count;
    add_step(&row, (struct fp_nearby_sync){.instruction = access->instruction}, fp_access_frame(access).line);
    snprintf(row.steps[row.access].what, sizeof row.steps->what, "%s", fp_access_noun(access));
    for (size_t i = 0; i < FP_MIN(after, access->after.count); i++)
        add_step(&row, access->after.at[i], access->after.at[i].instruction->line);
    name_row(&row, access);
    return row;
}

static void make_room(struct drawing *drawing, const struct row *row)
{
    for (int i = 0; i < 2; i++)
        drawing->margin = FP_MAX(drawing->margin, LETTER * ((int)strlen(row->who[i]) + 1));
    for (const struct step *step = row->steps; step < row->steps + row->count; step++)
        drawing->column = FP_MAX(drawing->column, LETTER * ((int)FP_MAX(strlen(step->what), strlen(step->where)) + 1));
}

static int step_x(const struct drawing *drawing, const struct row *row, int index)
{
    return drawing->margin + (row->first_column + index) * drawing->column + drawing->column / 2;
}

static bool is_fence_or_barrier(const struct step *step)
{
    return step->sync.instruction->site.traits & FP_ENDS_EPOCH;
}

static void put_text(FILE *out, const char *class, int x, int y, const char *text)
{
    fprintf(out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", class, x, y);
    fp_put_html(out, text);
    fputs("</text>", out);
}

/* The band changes its shade at each fence or barrier of the thread. */
static void draw_band(const struct drawing *drawing, const struct row *row)
{
    for (int i = 0, left = drawing->margin, shade = 0; i <= row->count; i++) {
        if (i < row->count && (!is_fence_or_barrier(&row->steps[i]) || row->steps[i].sync.other_lanes))
            continue;
        int right = i < row->count ? step_x(drawing, row, i) : drawing->width;
        fprintf(drawing->out, "<rect class=\"band%d\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>", shade++ % 2,
                left, row->y - BAND / 2, right - left, BAND);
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

static void draw_step(const struct drawing *drawing, const struct row *row, int index)
{
    FILE *out = drawing->out;
    const struct step *step = &row->steps[index];
    const struct fp_instruction *instruction = step->sync.instruction;
    int x = step_x(drawing, row, index), y = row->y;
    char *place = fp_place_name(instruction), *tip = fp_format("%s at %s", instruction->site.opcode, place);
    fprintf(out, "<g class=\"%s%s%s\"><title>", index == row->access ? "access" : "step",
            is_blamed(drawing->race, instruction) ? " blamed" : "", step->sync.other_lanes ? " other" : "");
    fp_put_html(out, instruction->host ? place : tip);
    fputs("</title>", out);
    if (index == row->access)
        fprintf(out, "<circle cx=\"%d\" cy=\"%d\" r=\"8\"/>", x, y);
    else if (is_fence_or_barrier(step))
        fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"6\" height=\"%d\"/>", x - 3, y - BAND / 2 - 3, BAND + 6);
    else
        fprintf(out, "<path d=\"M%d %dl7 7l-7 7l-7 -7z\"/>", x, y - 7);
    int top = y + (row->outward < 0 ? -BAND - 12 : BAND + 6);
    put_text(out, "what", x, top, step->what);
    put_text(out, "where", x, top + 14, step->where);
    fputs("</g>", out);
    free(tip);
    free(place);
}

static void draw_row(const struct drawing *drawing, const struct row *row)
{
    put_text(drawing->out, "who", 0, row->y - 3, row->who[0]);
    put_text(drawing->out, "who", 0, row->y + 12, row->who[1]);
    draw_band(drawing, row);
    for (int i = 0; i < row->count; i++)
        draw_step(drawing, row, i);
}

static const char key[] = "<p class=\"key\"><span class=\"key-access\">the accesses</span>"
                          "<span class=\"key-missing\">the order that is missing</span>"
                          "<span class=\"key-barrier\">a fence or barrier</span>"
                          "<span class=\"key-blamed\">its scope is too narrow</span>"
                          "<span class=\"key-other\">an atomic, flag access or wait</span>"
                          "<span class=\"key-faint\">run only by other lanes of the warp</span></p>\n";

void fp_draw_timeline(FILE *out, const struct fp_finding *race)
{
    struct row first = lay_out(fp_told_access(race, 0), OUTER_STEPS, INNER_STEPS);
    struct row second = lay_out(fp_told_access(race, 1), INNER_STEPS, OUTER_STEPS);
    first.y = TOP;
    first.outward = -1;
    second.y = TOP + ROW_GAP;
    second.outward = 1;
    second.first_column = FP_MAX(first.access + 1, first.count - 1);
    struct drawing drawing = {out, race, .column = LEAST_COLUMN};
    make_room(&drawing, &first);
    make_room(&drawing, &second);
    int from = step_x(&drawing, &first, first.access), to = step_x(&drawing, &second, second.access);
    char *label = fp_format("no order: %s", fp_kinds[race->kind].name);
    drawing.width = FP_MAX(drawing.margin + drawing.column * (second.first_column + second.count),
                           from + LETTER * ((int)strlen(label) + 2));
    fprintf(out, "<div class=\"timeline\"><svg role=\"img\" aria-label=\"The two threads\" width=\"%d\" height=\"%d\">",
            drawing.width, HEIGHT);
    draw_row(&drawing, &first);
    draw_row(&drawing, &second);
    int middle = TOP + ROW_GAP / 2 + 4;
    fprintf(out, "<path class=\"missing\" marker-end=\"url(#arrow)\" d=\"M%d %dV%dH%dV%d\"/>", from, first.y + 9,
            middle, to, second.y - 11);
    put_text(out, "missing", from + LETTER, middle - 5, label);
    free(label);
    fputs("</svg></div>\n", out);
    fputs(key, out);
}
