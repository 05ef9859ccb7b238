/* Folds what several traces or shards show of the same fences and atomics. */
#include "lib/report/fold.h"
#include "lib/report/sections.h"
#include "lib/text/safe.h"

#include <inttypes.h>

/* One header may be reached by several paths. Taking two lines for one can only cost advice, never make it wrong. */
static void line_keys(struct fp_grouping *grouping, const void *item)
{
    const struct fp_line_evidence *line = item;
    char *place = fp_place_name(line->use.instruction);
    fp_group_by_text(grouping, fp_base_name(place));
    free(place);
    fp_group_by_text(grouping, line->identity.fingerprint);
    FP_EACH (other, line->identity.also_at)
        fp_group_by_text(grouping, fp_base_name(*other));
}

static int compare_instructions(const struct fp_instruction *a, const struct fp_instruction *b)
{
    FP_ORDER_BY(fp_compare_places(a, b));
    FP_ORDER_BY(strcmp(fp_op_names[a->site.op], fp_op_names[b->site.op]));
    return strcmp(a->site.opcode, b->site.opcode);
}

/* A line is shown as the widest instruction that ran there. */
static int prefer_line(const void *left, const void *right)
{
    const struct fp_line_evidence *a = left, *b = right;
    FP_ORDER_BY(FP_COMPARE(b->use.scope, a->use.scope));
    return compare_instructions(a->use.instruction, b->use.instruction);
}

static void absorb_line(struct fp_store *store, void *best, const void *item)
{
    struct fp_line_evidence *line = best;
    const struct fp_line_evidence *other = item;
    line->use.executions += other->use.executions;
    line->use.launches += other->use.launches;
    fp_strings_unite(store, &line->kernels, &other->kernels);
    fp_strings_unite(store, &line->copies, &other->copies);
    fp_strings_unite(store, &line->ran, &other->ran);
    fp_strings_unite(store, &line->reached, &other->reached);
    if (line->form.kind != other->form.kind || line->form.has_sc_fence != other->form.has_sc_fence ||
        line->form.order != other->form.order)
        line->form = (struct fp_line_form){0};
    line->doubts |= other->doubts;
    line->only_fences &= other->only_fences;
    line->speculated |= other->speculated;
    line->this_run = FP_MAX(line->this_run, other->this_run);
    line->plain_reader = FP_MAX(line->plain_reader, other->plain_reader);
    char *place = fp_place_name(line->use.instruction), *other_place = fp_place_name(other->use.instruction);
    fp_absorb_identity(store, &line->identity, place, &other->identity, other_place);
    free(other_place);
    free(place);
}

static int order_lines(const void *left, const void *right)
{
    const struct fp_line_evidence *a = left, *b = right;
    return fp_compare_places(a->use.instruction, b->use.instruction);
}

/* Leads from a line's fingerprint before the fold to its place, which the line that absorbs it lists in also_at. */
struct renaming {
    struct fp_interner fingerprints, places;
    FP_VEC(uint32_t) place_of; /* by fingerprint */
};

static uint32_t number_place(struct renaming *renaming, const char *place)
{
    return fp_intern(&renaming->places, place, strlen(place));
}

static uint32_t number_line(struct renaming *renaming, const struct fp_line_evidence *line)
{
    char *place = fp_place_name(line->use.instruction);
    uint32_t number = number_place(renaming, place);
    free(place);
    return number;
}

static void note_old_names(struct renaming *renaming, const struct fp_report *report)
{
    FP_EACH (line, report->lines) {
        const char *fingerprint = line->identity.fingerprint;
        if (fp_intern(&renaming->fingerprints, fingerprint, strlen(fingerprint)) == renaming->place_of.count)
            FP_PUSH(renaming->place_of) = number_line(renaming, line);
    }
}

/* Makes each need name its lines by the fingerprints that they have after the fold. */
static void rename_lines(struct renaming *renaming, struct fp_report *report)
{
    size_t places = renaming->places.items.count;
    const char **name_at = fp_alloc(places + 1, sizeof *name_at);
    FP_EACH (line, report->lines) {
        uint32_t place = number_line(renaming, line);
        name_at[FP_MIN(place, places)] = line->identity.fingerprint;
        FP_EACH (other, line->identity.also_at) {
            place = number_place(renaming, *other);
            name_at[FP_MIN(place, places)] = line->identity.fingerprint;
        }
    }
    FP_EACH (need, report->needs) {
        struct fp_strings renamed = {0};
        FP_EACH (name, need->lines) {
            uint32_t number = fp_intern(&renaming->fingerprints, *name, strlen(*name));
            if (number < renaming->place_of.count)
                fp_strings_add(&report->store, &renamed, name_at[renaming->place_of.at[number]]);
        }
        need->lines = renamed;
    }
    free(name_at);
}

static void need_keys(struct fp_grouping *grouping, const void *item)
{
    const struct fp_scope_need *need = item;
    struct fp_builder key;
    FILE *out = fp_builder_open(&key);
    FP_EACH (line, need->lines)
        fputs(*line, out);
    fprintf(out, "\1%d %d", need->scope, need->order);
    fp_group_by_text(grouping, fp_builder_close(&key));
    free(key.text);
}

/* Any fixed order will do to pick one of two equal examples. This is the one in which saved reports picked theirs. */
static char *execution_key(const struct fp_execution *access)
{
    const struct fp_instruction *instruction = access->instruction;
    return fp_format("%s\"%" PRIu32 ",%s\"%s\"%d%" PRIu32 ",%u,%u,%u]%u,%u,%u]%" PRIu64 "}",
                     instruction->file ? instruction->file : instruction->site.function,
                     instruction->line + instruction->number, fp_op_names[instruction->site.op],
                     instruction->site.opcode, access->writes, access->launch, access->block[0], access->block[1],
                     access->block[2], access->thread[0], access->thread[1], access->thread[2], access->position);
}

static int compare_executions(const struct fp_execution *a, const struct fp_execution *b)
{
    char *keys[] = {execution_key(a), execution_key(b)};
    int order = strcmp(keys[0], keys[1]);
    free(keys[0]);
    free(keys[1]);
    return order;
}

static int prefer_need(const void *left, const void *right)
{
    const struct fp_scope_need *a = left, *b = right;
    FP_ORDER_BY(fp_compare_text(a->trace, b->trace));
    FP_ORDER_BY(FP_COMPARE(a->launch, b->launch));
    FP_ORDER_BY(strcmp(fp_reasons[a->reason].name, fp_reasons[b->reason].name));
    FP_ORDER_BY(FP_COMPARE(a->target.address, b->target.address));
    for (size_t i = 0; i < FP_MIN(a->accesses.count, b->accesses.count); i++)
        FP_ORDER_BY(compare_executions(&a->accesses.at[i], &b->accesses.at[i]));
    return FP_COMPARE(b->accesses.count, a->accesses.count);
}

static int order_needs(const void *left, const void *right)
{
    const struct fp_scope_need *a = left, *b = right;
    for (size_t i = 0; i < FP_MIN(a->lines.count, b->lines.count); i++)
        FP_ORDER_BY(strcmp(a->lines.at[i], b->lines.at[i]));
    FP_ORDER_BY(FP_COMPARE(a->lines.count, b->lines.count));
    FP_ORDER_BY(FP_COMPARE(a->scope, b->scope));
    return FP_COMPARE(a->order, b->order);
}

void fp_fold_evidence(struct fp_report *report)
{
    struct renaming renaming = {0};
    note_old_names(&renaming, report);
    FP_FOLD(&report->store, report->lines, line_keys, prefer_line, absorb_line, order_lines);
    rename_lines(&renaming, report);
    FP_FOLD(&report->store, report->needs, need_keys, prefer_need, NULL, order_needs);
    fp_interner_free(&renaming.fingerprints);
    fp_interner_free(&renaming.places);
    free(renaming.place_of.at);
}
