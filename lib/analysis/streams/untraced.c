#include "lib/analysis/streams/untraced.h"

static bool precedes(struct fp_host_order *order, size_t a, size_t b)
{
    return a < b && fp_host_ordered(order, a, b);
}

/* Order could leave `from` for an untraced launch, by a stream or by a flag, and reach `to` from one in the same way.
 * Both are events. */
static bool could_order(const struct fp_trace *trace, struct fp_host_order *order, struct fp_concurrent_region region,
                        size_t from, bool sets_flags, size_t to, bool waits_for_flags)
{
    bool leaves = false, arrives = false;
    for (size_t i = region.first; i < region.end && !(leaves && arrives); i++) {
        const struct fp_host_op *op = &order->ops.at[i];
        if (op->launch == FP_NO_LAUNCH || !trace->launches.at[op->launch].launch->untraced ||
            precedes(order, op->event, from) || precedes(order, to, op->event))
            continue;
        leaves |= sets_flags || precedes(order, from, op->event);
        arrives |= waits_for_flags || precedes(order, op->event, to);
    }
    return leaves && arrives;
}

static void make_undecided(struct fp_race *race)
{
    race->severity = FP_NOTE;
    race->kind = FP_KIND_UNDECIDED;
    race->kinds = 1U << FP_KIND_UNDECIDED;
}

void fp_doubt_if_untraced(const struct fp_trace *trace, struct fp_host_order *order, struct fp_concurrent_region region,
                          const struct fp_flag_use uses[2], struct fp_race *race)
{
    size_t events[2];
    for (int i = 0; i < 2; i++) {
        const struct fp_access *access = &race->accesses[i];
        events[i] = access->site == FP_HOST_COPY ? access->position : trace->launches.at[access->launch].event;
    }
    for (int i = 0; i < 2 && events[0] != events[1]; i++)
        if (could_order(trace, order, region, events[i], uses[i].sets, events[!i], uses[!i].waits)) {
            make_undecided(race);
            return;
        }
}

void fp_doubt_if_cut(const struct fp_trace *trace, const struct fp_host_order *order, struct fp_race *race)
{
    if (!trace->cut_short || order->last_region == order->ops.count || race->severity != FP_WARNING ||
        !race->volatile_data || race->space != FP_SPACE_GLOBAL)
        return;
    if (trace->launches.at[race->accesses[0].launch].event >= order->ops.at[order->last_region].event)
        make_undecided(race);
}
