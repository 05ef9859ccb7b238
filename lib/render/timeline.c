#include "lib/render/timeline.h"

#include "lib/render/phrases.h"
#include "lib/report/fix.h"
#include "lib/report/terms.h"
#include "lib/text/safe.h"

/* Between the accesses all that the report has is drawn; outside them, one step. */
enum { INNER_STEPS = 4, OUTER_STEPS = 1, MOST_STEPS = INNER_STEPS + OUTER_STEPS + 1 };
enum { MARGIN = 140, COLUMN = 112, TOP = 58, ROW_GAP = 92, HEIGHT = 2 * TOP + ROW_GAP - 8, BAND = 24, LABEL = 17 };

struct row {
    const cJSON *steps[MOST_STEPS];
    int count, access; /* the index of the access among the steps */
    int first_column;
    int y, outward; /* labels go on the side that faces away from the other row: -1 is up */
};

static struct row lay_out(const cJSON *access, int before, int after)
{
    struct row row = {0};
    int skip = cJSON_GetArraySize(fp_json_get(access, "before")) - before;
    FP_JSON_EACH (moment, fp_json_get(access, "before"))
        if (skip-- <= 0)
            row.steps[row.count++] = moment;
    row.access = row.count;
    row.steps[row.count++] = access;
    FP_JSON_EACH (moment, fp_json_get(access, "after"))
        if (after-- > 0)
            row.steps[row.count++] = moment;
    return row;
}

static int step_x(const struct row *row, int index)
{
    return MARGIN + (row->first_column + index) * COLUMN + COLUMN / 2;
}

static uint64_t epochs_ended(const cJSON *step)
{
    struct fp_site site = {0};
    while (site.op < FP_OP_UNSUPPORTED && !fp_json_is(step, "op", fp_op_names[site.op]))
        site.op++;
    bool ends = fp_site_traits(&site) & FP_ENDS_EPOCH && !fp_json_flag(step, "other_lanes");
    return ends ? FP_MAX(fp_json_count(step, "times"), 1) : 0;
}

static void put_text(FILE *out, const char *class, int x, int y, const char *text)
{
    fprintf(out, "<text class=\"%s\" x=\"%d\" y=\"%d\">", class, x, y);
    fp_put_html(out, text);
    fputs("</text>", out);
}

static void draw_epochs(FILE *out, const struct row *row, int width)
{
    const cJSON *access = row->steps[row->access];
    uint64_t epoch = fp_json_count(access, "epoch");
    for (int i = 0; i < row->access; i++)
        epoch -= FP_MIN(epoch, epochs_ended(row->steps[i]));
    for (int i = 0, left = MARGIN, band = 0; i <= row->count; i++) {
        if (i < row->count && !epochs_ended(row->steps[i]))
            continue;
        int right = i < row->count ? step_x(row, i) : width;
        fprintf(out, "<rect class=\"band%d\" x=\"%d\" y=\"%d\" width=\"%d\" height=\"%d\"/>", band++ % 2, left,
                row->y - BAND / 2, right - left, BAND);
        if (fp_json_get(access, "epoch"))
            fprintf(out, "<text class=\"epoch\" x=\"%d\" y=\"%d\">epoch %" PRIu64 "</text>", left + 4,
                    row->y - row->outward * (BAND / 2 + 9) + 3, epoch);
        epoch += i < row->count ? epochs_ended(row->steps[i]) : 0;
        left = right;
    }
}

static bool is_blamed(const cJSON *race, const cJSON *step)
{
    FP_JSON_EACH (site, fp_json_get(race, "blamed"))
        if (fp_json_count(site, "line") == fp_json_count(step, "line") &&
            fp_json_is(site, "file", fp_json_text(step, "file")) &&
            fp_json_is(site, "opcode", fp_json_text(step, "opcode")))
            return true;
    return false;
}

static void draw_step(FILE *out, const cJSON *race, const struct row *row, int index)
{
    const cJSON *step = row->steps[index];
    int x = step_x(row, index), y = row->y;
    char *place = fp_place_name(step);
    fprintf(out, "<g class=\"%s%s%s\"><title>", index == row->access ? "access" : "step",
            is_blamed(race, step) ? " blamed" : "", fp_json_flag(step, "other_lanes") ? " other" : "");
    fp_put_html(out, fp_json_text(step, "opcode"));
    fputs(" at ", out);
    fp_put_html(out, place);
    fputs(fp_json_flag(step, "other_lanes") ? ", by other lanes only</title>" : "</title>", out);
    if (index == row->access)
        fprintf(out, "<circle cx=\"%d\" cy=\"%d\" r=\"8\"/>", x, y);
    else if (epochs_ended(step) || fp_json_is(step, "op", "fence"))
        fprintf(out, "<rect x=\"%d\" y=\"%d\" width=\"6\" height=\"%d\"/>", x - 3, y - BAND / 2 - 3, BAND + 6);
    else
        fprintf(out, "<path d=\"M%d %dl7 7l-7 7l-7 -7z\"/>", x, y - 7);

    char label[LABEL + 1], where[48];
    const char *scope = fp_json_text(step, "scope");
    if (index == row->access)
        snprintf(label, sizeof label, "%s", fp_access_noun(step));
    else
        snprintf(label, sizeof label, "%s%s%s", fp_json_text(step, "op"), *scope ? "." : "", scope);
    bool has_line = fp_json_count(step, "line");
    snprintf(where, sizeof where, has_line ? "line %" PRIu64 : "#%" PRIu64,
             fp_json_count(step, has_line ? "line" : "instruction"));
    if (fp_json_count(step, "times") > 1)
        snprintf(strchr(where, 0), sizeof where - strlen(where), " \xc3\x97%" PRIu64, fp_json_count(step, "times"));
    int top = y + (row->outward < 0 ? -BAND - 12 : BAND + 6);
    put_text(out, "what", x, top, label);
    if (fp_json_get(step, "opcode"))
        put_text(out, "where", x, top + 14, where);
    fputs("</g>", out);
    free(place);
}

static void draw_row(FILE *out, const cJSON *race, const struct row *row, int width)
{
    const cJSON *access = row->steps[row->access];
    char *block = fp_phrase_coordinates(fp_json_get(access, "block"));
    bool device = fp_json_get(access, "block");
    char *upper = device ? fp_format("block %s", block) : fp_copy_string("host copy");
    char *lower = device ? fp_format("warp %" PRIu64 ", launch %" PRIu64, fp_json_count(access, "warp"),
                                     fp_json_count(access, "launch"))
                         : fp_format("stream %s", fp_json_text(access, "stream"));
    put_text(out, "who", 0, row->y - 3, upper);
    put_text(out, "who", 0, row->y + 12, lower);
    draw_epochs(out, row, width);
    for (int i = 0; i < row->count; i++)
        draw_step(out, race, row, i);
    free(lower);
    free(upper);
    free(block);
}

void fp_draw_timeline(FILE *out, const cJSON *race)
{
    const cJSON *sides[2];
    fp_race_sides(race, sides);
    struct row first = lay_out(sides[0], OUTER_STEPS, INNER_STEPS),
               second = lay_out(sides[1], INNER_STEPS, OUTER_STEPS);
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
    char *label = fp_format("no order: %s", fp_json_text(race, "kind"));
    put_text(out, "missing", from + 8, middle - 5, label);
    free(label);
    fputs("</svg>\n", out);
}
