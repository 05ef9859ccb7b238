#include "lib/tracer/recorder/expand/expansion.h"

#include "lib/support/assert.h"
static uint64_t item_or_zero(const struct fp_operand *operand, uint32_t mask, unsigned lane)
{
    return operand->present ? fp_operand_at(operand, mask, lane) : 0;
}

struct fp_lane_operands fp_operands_of(const struct fp_expansion *expansion, unsigned lane)
{
    const struct fp_record *record = &expansion->record;
    return (struct fp_lane_operands){item_or_zero(&record->address, record->mask, lane),
                                     item_or_zero(&record->values.value, record->mask, lane),
                                     item_or_zero(&record->values.value2, record->mask, lane)};
}

uint32_t fp_own_rank(const struct fp_expansion *expansion)
{
    uint32_t rank;
    fp_cluster_of(&expansion->launch->notice.launch, expansion->record.block, &rank);
    return rank;
}

void fp_lanes_start(struct fp_lanes *lanes, struct fp_expansion *expansion, unsigned companion, enum fp_space space,
                    unsigned values)
{
    FP_ASSERT(companion <= expansion->site->companions && values <= 2);
    lanes->expansion = expansion;
    lanes->site = expansion->record.site + companion;
    lanes->space = space;
    lanes->values = values;
    lanes->mask = 0;
}

void fp_lanes_end(struct fp_lanes *lanes)
{
    if (!lanes->mask)
        return;
    struct fp_record record = lanes->expansion->record;
    record.site = lanes->site;
    record.space = (uint8_t)lanes->space;
    record.mask = lanes->mask;
    record.address = fp_listed(lanes->address);
    record.values = (struct fp_values){0};
    if (lanes->values > 0)
        record.values.value = fp_listed(lanes->value);
    if (lanes->values > 1)
        record.values.value2 = fp_listed(lanes->value2);
    fp_pack(lanes->expansion, &record);
    lanes->mask = 0;
}

void fp_lanes_add(struct fp_lanes *lanes, unsigned lane, uint64_t address, uint64_t value, uint64_t value2)
{
    if (lanes->mask >> lane)
        fp_lanes_end(lanes);
    unsigned index = fp_lane_count(lanes->mask);
    lanes->mask |= 1U << lane;
    lanes->address[index] = address;
    lanes->value[index] = value;
    lanes->value2[index] = value2;
}

void fp_lanes_deal(struct fp_lanes *lanes, uint64_t address, uint64_t value)
{
    uint32_t all = lanes->expansion->record.mask, left = all & ~lanes->mask;
    fp_lanes_add(lanes, (unsigned)__builtin_ctz(left ? left : all), address, value, 0);
}
