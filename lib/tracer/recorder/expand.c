/* Turns one record of the ring into those of the trace. */
#include "lib/tracer/recorder/matrix.h"
#include "lib/tracer/recorder/recording.h"

enum { LANES = 32, WARPS_IN_GROUP = 4, OFFSET_MASK = (1 << FP_RANK_SHIFT) - 1 };

struct expansion {
    struct fp_expander *expander;
    const struct fp_open_launch *launch;
    const struct fp_ptx_site *site;
    uint64_t sequence;
    struct fp_record record; /* with A as its address, and B and C as its values */
};

/* A record being put together lane by lane. */
struct lanes {
    uint32_t mask;
    unsigned count;
    uint64_t address[LANES], value[LANES], value2[LANES];
};

static void pack(struct expansion *expansion, const struct fp_record *record)
{
    struct fp_expander *expander = expansion->expander;
    struct fp_error err;
    if (fp_writer_pack(expander->recording->writer, expander->packer, record, expansion->sequence, &err))
        expander->records++;
    else
        expander->loss = "the GPU wrote records that do not fit their launch";
}

static void add_lane(struct lanes *lanes, unsigned lane, uint64_t address, uint64_t value, uint64_t value2)
{
    lanes->mask |= 1U << lane;
    lanes->address[lanes->count] = address;
    lanes->value[lanes->count] = value;
    lanes->value2[lanes->count++] = value2;
}

static void pack_lanes(struct expansion *expansion, struct lanes *lanes, uint32_t site, unsigned values)
{
    struct fp_record record = expansion->record;
    record.site = site;
    record.mask = lanes->mask;
    record.address = fp_listed(lanes->address);
    record.values = (struct fp_values){0};
    if (values > 0)
        record.values.value = fp_listed(lanes->value);
    if (values > 1)
        record.values.value2 = fp_listed(lanes->value2);
    if (lanes->mask)
        pack(expansion, &record);
    lanes->mask = lanes->count = 0;
}

/* A site has one size, so a shorter read is made of pieces: one for each bit of its length. */
static void expand_partial(struct expansion *expansion)
{
    const struct fp_record *record = &expansion->record;
    struct lanes lanes;
    lanes.mask = lanes.count = 0;
    for (uint32_t size = expansion->site->size, site = record->site; size; size /= 2, site++) {
        FP_EACH_LANE (lane, record->mask) {
            uint64_t bytes = FP_MIN(fp_operand_at(&record->values.value, record->mask, lane), expansion->site->size);
            if (bytes & size)
                add_lane(&lanes, lane,
                         fp_operand_at(&record->address, record->mask, lane) + (bytes & ~(2ULL * size - 1)), 0, 0);
        }
        pack_lanes(expansion, &lanes, site, 0);
    }
}

static uint64_t in_block(uint64_t address, uint32_t rank)
{
    return (address & OFFSET_MASK) | (uint64_t)rank << FP_RANK_SHIFT;
}

/* For a multicast, the part of it that goes to one block. */
static void expand_bulk(struct expansion *expansion, uint32_t rank)
{
    const struct fp_record *record = &expansion->record;
    bool has_mbarrier = record->values.value2.present;
    struct lanes lanes;
    lanes.mask = lanes.count = 0;
    FP_EACH_LANE (lane, record->mask) {
        uint64_t address = fp_operand_at(&record->address, record->mask, lane);
        uint64_t bytes = fp_operand_at(&record->values.value, record->mask, lane);
        uint64_t mbarrier = has_mbarrier ? fp_operand_at(&record->values.value2, record->mask, lane) : 0;
        if (expansion->site->form == FP_FORM_TENSOR)
            bytes = fp_map_get(&expansion->expander->recording->tensor_bytes, bytes, 0);
        if (!bytes && expansion->site->form == FP_FORM_TENSOR)
            expansion->expander->loss = "a tensor copy has a map that the host did not encode, so its size is unknown";
        else if (!expansion->site->multicast)
            add_lane(&lanes, lane, address, bytes, mbarrier);
        else if (mbarrier >> (32 + rank) & 1)
            add_lane(&lanes, lane, in_block(address, rank), bytes, in_block(mbarrier, rank));
    }
    pack_lanes(expansion, &lanes, record->site, 1 + has_mbarrier);
}

/* Each warp of the four reads its own rows of A, and all of B. The ranges are dealt out to its lanes. */
static void expand_matrix(struct expansion *expansion)
{
    struct fp_record *record = &expansion->record;
    struct fp_portion rows = {0, expansion->site->rows}, ranges[FP_MAX_MATRIX_RANGES];
    if (expansion->site->form == FP_FORM_MATRIX_A) {
        rows.count /= WARPS_IN_GROUP;
        rows.first = record->warp % WARPS_IN_GROUP * rows.count;
    }
    uint64_t descriptor = fp_operand_at(&record->address, record->mask, (unsigned)__builtin_ctz(record->mask));
    unsigned count = fp_matrix_ranges(descriptor, rows, expansion->site->transposed, ranges);
    uint32_t rank;
    fp_cluster_of(&expansion->launch->notice.launch, record->block, &rank);
    record->space = FP_SPACE_SHARED;
    struct lanes lanes;
    lanes.mask = lanes.count = 0;
    for (unsigned next = 0; next < count;) {
        FP_EACH_LANE (lane, record->mask)
            if (next < count) {
                add_lane(&lanes, lane, in_block(ranges[next].first, rank), ranges[next].count, 0);
                next++;
            }
        pack_lanes(expansion, &lanes, record->site, 1);
    }
}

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

static void expand_simple(struct expansion *expansion, bool after)
{
    struct fp_record *record = &expansion->record;
    struct fp_values *values = &record->values;
    if (expansion->site->form == FP_FORM_VALUES) {
        values->value2 = values->value;
        values->value = record->address;
    } else if (after) {
        values->result = values->value;
        values->value = (struct fp_operand){0};
    }
    if (expansion->site->form != FP_FORM_ADDRESSED)
        record->address = (struct fp_operand){0};
    pack(expansion, record);
}

void fp_expand(struct fp_expander *expander, const struct fp_open_launch *launch, const struct fp_ring_head *head,
               uint64_t sequence)
{
    const struct fp_site_table *table = &launch->kernel->module->table;
    uint32_t number = fp_head_field(head->fields, 0, FP_SITE_BITS);
    uint32_t index = fp_site_index(expander->recording, launch, head->fields);
    if (!index) {
        if (number >= table->sites.count || table->sites.at[number].form != FP_FORM_START)
            expander->loss = "the GPU wrote records of an unknown site";
        return;
    }
    /* Set field by field: clearing it as a whole takes as long as the rest of this function. */
    struct expansion expansion;
    expansion.expander = expander;
    expansion.launch = launch;
    expansion.site = &table->sites.at[number];
    expansion.sequence = sequence;
    expansion.record.launch = launch->index;
    expansion.record.site = index - 1;
    read_record(head, &expansion.record);
    switch (expansion.site->form) {
    case FP_FORM_PARTIAL:
        expand_partial(&expansion);
        break;
    case FP_FORM_BULK:
    case FP_FORM_TENSOR:
        for (uint32_t rank = 0; rank < (expansion.site->multicast ? 16 : 1); rank++)
            expand_bulk(&expansion, rank);
        break;
    case FP_FORM_MATRIX_A:
    case FP_FORM_MATRIX_B:
        expand_matrix(&expansion);
        break;
    default:
        expand_simple(&expansion, fp_head_field(head->fields, FP_HEAD_AFTER, 1));
    }
}
