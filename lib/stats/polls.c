#include "lib/stats/polls.h"

#include "lib/support/assert.h"
#include "tracefmt/polling.h"

static void end_waits(struct fp_polls *polls, unsigned warp, uint32_t lanes, struct fp_site_tallies *tallies)
{
    FP_EACH_LANE (lane, lanes & polls->waiting[warp]) {
        const struct fp_poll_wait *wait = &polls->waits[warp * 32 + lane];
        FP_ASSERT(wait->reads > 0);
        fp_histogram_count(&fp_tally_of(tallies, wait->site)->polls, wait->reads - 1, 1);
    }
    polls->waiting[warp] &= ~lanes;
}

static void count_read(struct fp_polls *polls, const struct fp_record *record, unsigned lane,
                       struct fp_site_tallies *tallies)
{
    struct fp_poll_wait *wait = &polls->waits[record->warp * 32 + lane];
    uint64_t address = fp_operand_at(&record->address, record->mask, lane);
    if (wait->site != record->site || wait->address != address)
        end_waits(polls, record->warp, 1U << lane, tallies);
    if (!(polls->waiting[record->warp] >> lane & 1))
        *wait = (struct fp_poll_wait){.address = address, .site = record->site};
    polls->waiting[record->warp] |= 1U << lane;
    wait->reads++;
    if (record->values.value2.present)
        wait->expected = fp_operand_at(&record->values.value2, record->mask, lane);
}

void fp_polls_see(struct fp_polls *polls, const struct fp_trace *trace, const struct fp_record *record,
                  struct fp_site_tallies *tallies)
{
    const struct fp_site *site = &trace->sites.at[record->site];
    if (site->op != FP_OP_LOAD && !fp_may_take_lock(site) && !site->polls) {
        end_waits(polls, record->warp, record->mask, tallies);
        return;
    }
    if (!polls->waits)
        FP_NEW(polls->waits, FP_MAX_BLOCK_THREADS);
    polls->warps |= 1U << record->warp;
    bool is_result = site->op == FP_OP_ATOMIC && record->values.result.present;
    FP_EACH_LANE (lane, record->mask) {
        if (!is_result)
            count_read(polls, record, lane, tallies);
        else if (site->rmw == FP_RMW_CAS && fp_operand_at(&record->values.result, record->mask, lane) ==
                                                polls->waits[record->warp * 32 + lane].expected)
            end_waits(polls, record->warp, 1U << lane, tallies);
    }
}

void fp_polls_end(struct fp_polls *polls, struct fp_site_tallies *tallies)
{
    FP_EACH_LANE (warp, polls->warps)
        end_waits(polls, warp, UINT32_MAX, tallies);
    polls->warps = 0;
}

void fp_polls_confirm(const struct fp_site *site, struct fp_tally *tally)
{
    if (!site->polls && !fp_may_take_lock(site) && fp_histogram_length(&tally->polls) == 1)
        tally->polls.buckets[0] = 0;
}
