#include "lib/analysis/base/range.h"

#include "lib/support/search.h"
#include "lib/support/sort.h"

void fp_ranges_normalize(fp_ranges *ranges)
{
    size_t count = ranges->count;
    if (count < 2)
        return;
    struct fp_keyed *sorted = fp_resize(NULL, count, sizeof *sorted);
    for (size_t i = 0; i < count; i++)
        sorted[i] = (struct fp_keyed){ranges->at[i].first, ranges->at[i].last};
    fp_sort_keyed(sorted, count);
    ranges->count = 0;
    for (size_t i = 0; i < count; i++)
        fp_ranges_append(ranges, (struct fp_range){sorted[i].key, sorted[i].value});
    free(sorted);
}

bool fp_ranges_hit(const fp_ranges *ranges, struct fp_range range)
{
    size_t i;
    FP_LOWER_BOUND(i, ranges->count, ranges->at[i].last < range.first);
    return i < ranges->count && fp_ranges_meet(ranges->at[i], range);
}

void fp_lane_bytes(const struct fp_segment *segment, const struct fp_step *step, const struct fp_site *site,
                   struct fp_range bytes[32])
{
    struct fp_operand address = fp_step_address(segment, step);
    uint32_t mask = step->mask, size = site->size;
    if (site->traits & FP_RANGED) {
        struct fp_values values;
        fp_step_values(segment, step, &values);
        FP_EACH_LANE (lane, mask)
            bytes[lane] = fp_range_at(fp_operand_at(&address, mask, lane), fp_operand_at(&values.value, mask, lane));
    } else if (address.list) {
        unsigned n = 0;
        FP_EACH_LANE (lane, mask)
            bytes[lane] = fp_range_at(fp_operand_item(&address, n++), size);
    } else {
        FP_EACH_LANE (lane, mask)
            bytes[lane] = fp_range_at(fp_operand_at(&address, mask, lane), size);
    }
}

void fp_append_lanes(fp_ranges *ranges, const struct fp_segment *segment, const struct fp_step *step,
                     const struct fp_site *site, uint32_t lanes)
{
    struct fp_range bytes[32];
    if (lanes)
        fp_lane_bytes(segment, step, site, bytes);
    FP_EACH_LANE (lane, lanes)
        if (bytes[lane].first <= bytes[lane].last)
            fp_ranges_append(ranges, bytes[lane]);
}
