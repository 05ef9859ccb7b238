#include "lib/tracer/recorder/expand/expansion.h"

/* Operands are set field by field: the packer reads them so, and copies of whole ones would have to wait for that. */
static inline void set_operand(struct fp_operand *operand, const uint64_t *list, uint64_t base, int32_t stride)
{
    operand->base = list ? 0 : base;
    operand->list = (const uint8_t *)list;
    operand->stride = list ? 0 : stride;
    operand->width = sizeof *list;
    operand->shift = 0;
    operand->present = true;
}

/* Puts A, B and C where the caller says. */
static inline void read_record(const struct fp_ring_head *head, struct fp_record *record, struct fp_operand *a,
                               struct fp_operand *b, struct fp_operand *c)
{
    const uint64_t *words = (const uint64_t *)(head + 1);
    unsigned listed = fp_head_field(head->fields, FP_HEAD_LISTED, 3), lanes = fp_lane_count(head->mask);
    unsigned extras = fp_head_field(head->fields, FP_HEAD_EXTRAS, 2);
    record->block = head->block;
    record->mask = head->mask;
    record->warp = (uint8_t)fp_head_field(head->fields, FP_HEAD_WARP, 5);
    record->space = (uint8_t)fp_head_field(head->fields, FP_HEAD_SPACE, 2);
    record->agree = (uint8_t)fp_head_field(head->fields, FP_HEAD_AGREE, 2);
    record->values.value.present = record->values.value2.present = record->values.result.present = false;
    set_operand(&record->address, NULL, 0, 0);
    set_operand(a, listed & 1 ? words : NULL, head->base, head->stride);
    words += listed & 1 ? lanes : 0;
    if (extras > 0)
        set_operand(b, listed & 2 ? words : NULL, *words, 0);
    words += listed & 2 ? lanes : 1;
    if (extras > 1)
        set_operand(c, listed & 4 ? words : NULL, *words, 0);
}

static void (*const expansions[FP_FORMS])(struct fp_expansion *) = {
    [FP_FORM_PARTIAL] = fp_expand_partial, [FP_FORM_FILL] = fp_expand_fill,         [FP_FORM_BULK] = fp_expand_bulk,
    [FP_FORM_TENSOR] = fp_expand_tensor,   [FP_FORM_ARRIVAL] = fp_expand_arrival,   [FP_FORM_ROWS] = fp_expand_rows,
    [FP_FORM_MATRIX] = fp_expand_matrix,   [FP_FORM_MMA] = fp_expand_mma,           [FP_FORM_TMEM] = fp_expand_tmem,
    [FP_FORM_TEXEL] = fp_expand_texel,     [FP_FORM_OPERANDS] = fp_expand_operands,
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
    struct fp_record *record = &expansion.record;
    struct fp_operand *a = &record->address, *b = &record->values.value;
    enum fp_form form = expansion.site->form;
    if (form == FP_FORM_VALUES) {
        a = &record->values.value;
        b = &record->values.value2;
    } else if (form == FP_FORM_ALLOCATED) {
        a = &record->values.value2;
    } else if (fp_head_field(head->fields, FP_HEAD_AFTER, 1)) {
        b = &record->values.result;
    }
    read_record(head, record, a, b, &record->values.value2);
    if (expansions[form])
        expansions[form](&expansion);
    else if (index)
        fp_pack(&expansion, record);
}
