/* A wait on an mbarrier that names the parity which its thread waited for last time passes at once, on the phase that
 * had already ended. This makes each such wait on a line name the other parity, and so wait for the next phase. */
#include "lib/analysis/repair/edited.h"
#include "lib/support/sort.h"
#include "tracefmt/mbarrier.h"

struct mbarrier {
    struct fp_mbarrier_count count;
    FP_VEC(uint32_t) stale_waits; /* records that are to wait for the end of the current phase */
};

struct follower {
    struct fp_edited *edited;
    const bool *on_line;
    FP_VEC(struct mbarrier) mbarriers;
    struct fp_map numbers;
    struct fp_map phases_seen; /* from a thread and an mbarrier to the phase at its last wait there, plus 1 */
    size_t moved;
};

static void follow_lane(struct follower *follower, uint32_t index, const struct fp_excerpt_block *block, unsigned lane)
{
    struct fp_excerpt_record *records = follower->edited->records.at, *record = &records[index];
    const struct fp_site *site = &follower->edited->sites.at[record->site];
    struct fp_values values;
    uint32_t rank;
    fp_step_values(record->segment, record->step, &values);
    struct fp_operand addresses = fp_mbarrier_addresses(record->segment, record->step, site, &values);
    uint64_t cluster = fp_cluster_of(follower->edited->excerpt->runs.at[block->run].launch, block->index, &rank);
    struct mbarrier *mbarrier =
        FP_ITEM_FOR(follower->mbarriers, &follower->numbers,
                    cluster << 32 ^ fp_operand_at(&addresses, record->mask, lane), block->run, {0});
    uint64_t phase = mbarrier->count.phase;
    if (site->op == FP_OP_MBARRIER_WAIT) {
        uint64_t thread = (uint64_t)(block - follower->edited->blocks.at) << 10 | record->warp * 32U | lane;
        uint32_t *seen = fp_map_slot(&follower->phases_seen, thread, (uint32_t)(mbarrier - follower->mbarriers.at));
        bool stale = *seen == (uint32_t)phase + 1 && values.result.present && follower->on_line[record->site];
        *seen = (uint32_t)phase + 1;
        if (stale && !record->parity_flipped) {
            record->parity_flipped = true;
            FP_PUSH(mbarrier->stale_waits) = index;
        }
        return;
    }
    fp_mbarrier_count(&mbarrier->count, site, &values.value, record->mask, lane);
    if (mbarrier->count.phase == phase)
        return;
    FP_EACH (wait, mbarrier->stale_waits)
        records[*wait].sequence = record->sequence + 1;
    follower->moved += mbarrier->stale_waits.count;
    mbarrier->stale_waits.count = 0;
}

/* What follows a wait in its warp is delayed with it. Returns false if others may have been waiting for that. */
static bool delay_successors(struct fp_edited *edited)
{
    FP_EACH (block, edited->blocks) {
        uint64_t earliest[FP_MAX_WARPS] = {0};
        for (struct fp_excerpt_record *record = edited->records.at + block->first;
             record < edited->records.at + block->end; record++) {
            if (record->sequence < earliest[record->warp] && fp_record_signals(edited, record))
                return false;
            record->sequence = FP_MAX(record->sequence, earliest[record->warp]);
            earliest[record->warp] = record->parity_flipped ? record->sequence : earliest[record->warp];
        }
    }
    return true;
}

bool fp_fix_parity(struct fp_edited *edited, const struct fp_edit *edit)
{
    bool *on_line = fp_sites_on_line(edited->excerpt, edit);
    struct follower follower = {.edited = edited, .on_line = on_line};
    FP_VEC(struct fp_keyed) turns = {0};
    FP_EACH (block, edited->blocks) {
        for (size_t i = block->first; i < block->end; i++) {
            const struct fp_excerpt_record *record = &edited->records.at[i];
            const struct fp_site *site = &edited->sites.at[record->site];
            if (record->step && record->step->turn && (site->traits & FP_ON_MBARRIER || site->op == FP_OP_BULK_WRITE))
                FP_PUSH(turns) = (struct fp_keyed){record->sequence, (uint64_t)(block - edited->blocks.at) << 32 | i};
        }
    }
    fp_sort_keyed(turns.at, turns.count);
    FP_EACH (turn, turns)
        FP_EACH_LANE (lane, edited->records.at[(uint32_t)turn->value].mask)
            follow_lane(&follower, (uint32_t)turn->value, &edited->blocks.at[turn->value >> 32], lane);
    bool all_end = true;
    FP_EACH (mbarrier, follower.mbarriers) {
        all_end &= !mbarrier->stale_waits.count;
        free(mbarrier->stale_waits.at);
    }
    fp_map_free(&follower.numbers);
    fp_map_free(&follower.phases_seen);
    free(follower.mbarriers.at);
    free(turns.at);
    free(on_line);
    return follower.moved && all_end && delay_successors(edited);
}
