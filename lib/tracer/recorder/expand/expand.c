#include "lib/tracer/recorder/expand/expansion.h"

static void read_record(const struct fp_ring_head *head, struct fp_record *record)
{
    const uint64_t *words = (const uint64_t *)(head + 1);
    unsigned listed = fp_head_field(head->fields, FP_HEAD_LISTED, 3), lanes = fp_lane_count(head->mask);
    unsigned extras = fp_head_field(head->fields, FP_HEAD_EXTRAS, 2);
    record->block = head->block;
    record->mask = head->mask;
    record->warp = (uint8_t)fp_head_field(head->fields, FP_HEAD_WARP, 5);
    record->space = (uint8_t)fp_head_field(head->fields, FP_HEAD_SPACE, 2);
    record->agree = (uint8_t)fp_head_field(head->fields, FP_HEAD_AGREE, 2);
    record->values.value = record->values.value2 = record->values.result = (struct fp_operand){0};
    record->address = listed & 1 ? fp_listed(words) : fp_strided(head->base, head->stride);
    words += listed & 1 ? lanes : 0;
    if (extras > 0)
        record->values.value = listed & 2 ? fp_listed(words) : fp_strided(*words, 0);
    words += listed & 2 ? lanes : 1;
    if (extras > 1)
        record->values.value2 = listed & 4 ? fp_listed(words) : fp_strided(*words, 0);
}

static void expand_simple(struct fp_expansion *expansion, bool after)
{
    struct fp_record *record = &expansion->record;
    struct fp_values *values = &record->values;
    if (expansion->site->form == FP_FORM_VALUES) {
        values->value2 = values->value;
        values->value = record->address;
    } else if (expansion->site->form == FP_FORM_ALLOCATED) {
        values->value2 = record->address;
    } else if (after) {
        values->result = values->value;
        values->value = (struct fp_operand){0};
    }
    if (expansion->site->form != FP_FORM_ADDRESSED)
        record->address = (struct fp_operand){0};
    fp_pack(expansion, record);
}

static void (*const expansions[FP_FORMS])(struct fp_expansion *) = {
    [FP_FORM_PARTIAL] = fp_expand_partial, [FP_FORM_FILL] = fp_expand_fill, [FP_FORM_BULK] = fp_expand_bulk,
    [FP_FORM_TENSOR] = fp_expand_tensor, [FP_FORM_ARRIVAL] = fp_expand_arrival, [FP_FORM_ROWS] = fp_expand_rows,
    [FP_FORM_MATRIX] = fp_expand_matrix, [FP_FORM_MMA] = fp_expand_mma, [FP_FORM_TMEM] = fp_expand_tmem,
    [FP_FORM_TEXEL] = fp_expand_texel, [FP_FORM_OPERANDS] = fp_expand_operands,
};

void fp_expand(struct fp_expander *expander, const struct fp_open_launch *launch, const struct fp_ring_head *head,
               uint64_t sequence)
{
    const struct fp_site_table *table = &launch->kernel->module->table;
    uint32_t number = fp_head_field(head->fields, 0, FP_SITE_BITS);
    uint32_t index = fp_site_index(expander->recording, launch, head->fields);
    if (!index && (number >= table->sites.count || table->sites.at[number].form < FP_FORM_START)) {
        expander->loss = "the GPU wrote records of an unknown site";
        return;
    }
    /* Set field by field: clearing it as a whole takes as long as the rest of this function. */
    struct fp_expansion expansion;
    expansion.expander = expander;
    expansion.launch = launch;
    expansion.site = &table->sites.at[number];
    expansion.sequence = sequence;
    expansion.record.launch = launch->index;
    expansion.record.site = index - 1;
    read_record(head, &expansion.record);
    if (expansions[expansion.site->form])
        expansions[expansion.site->form](&expansion);
    else if (index)
        expand_simple(&expansion, fp_head_field(head->fields, FP_HEAD_AFTER, 1));
}
