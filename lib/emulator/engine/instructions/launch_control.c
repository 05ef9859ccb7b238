/* clusterlaunchcontrol, with which a running cluster takes over the work of one that has not started. */
#include "lib/emulator/engine/instructions/instructions.h"
#include "lib/emulator/engine/instructions/mbarrier.h"
#include "lib/emulator/engine/run/async.h"
#include "lib/emulator/engine/run/grid.h"
#include "lib/emulator/engine/run/memory.h"

struct response {
    uint32_t first_block[3], cancelled;
};

struct delivery {
    struct response response;
    void *to;
    uint64_t *mbarrier;
};

static void deliver(struct fp_exec *exec, const void *data)
{
    const struct delivery *delivery = data;
    memcpy(delivery->to, &delivery->response, sizeof delivery->response);
    fp_advance_mbarrier(exec, delivery->mbarrier, 0, sizeof delivery->response);
}

/* The refs are the addresses of the response and of the mbarrier. `target` says whether all blocks get the response. */
static const struct fp_uop *try_to_cancel(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    struct fp_access access = {FP_IN_CLUSTER, FP_WRITING, sizeof(struct response), sizeof(struct response)};
    uint32_t ranks = uop->target ? (1U << exec->grid->cluster_size) - 1 : 1U << exec->block->words[FP_CLUSTER_CTARANK];
    FP_EACH_LANE (lane, mask) {
        struct delivery delivery = {0};
        delivery.response.cancelled =
            fp_cancel_cluster(exec->grid, exec->block->cluster, delivery.response.first_block);
        FP_EACH_LANE (rank, ranks) {
            uint64_t to = fp_address_in_block(fp_row_at(exec, uop->refs[0])[lane], rank);
            uint64_t mbarrier = fp_address_in_block(fp_row_at(exec, uop->refs[1])[lane], rank);
            if (!(delivery.to = fp_locate(exec, uop, lane, access, to)) ||
                !(delivery.mbarrier = fp_locate_mbarrier(exec, uop, lane, FP_IN_CLUSTER, mbarrier)))
                return NULL;
            fp_issue_async(exec, 1U << lane,
                           &(struct fp_async_work){deliver, &delivery, sizeof delivery, FP_NO_GROUP, false});
        }
    }
    return uop + 1;
}

static void decode_attempt(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "try_cancel");
    fp_take_one(decoder, "async");
    fp_take_one(decoder, "mbarrier::complete_tx::bytes");
    fp_take_one(decoder, "b128");
    enum fp_state_space space = fp_take_space(decoder);
    fp_ref refs[] = {fp_read_whole_address(decoder, 0, space).low, fp_read_whole_address(decoder, 1, space).low};
    struct fp_uop *uop = fp_emit(decoder, try_to_cancel);
    memcpy(uop->refs, refs, sizeof refs);
    uop->target = fp_take(decoder, "multicast::cluster::all");
}

static void decode_query(struct fp_decoder *decoder)
{
    enum { ALL_THREE = 3, IS_CANCELLED };
    fp_take_one(decoder, "query_cancel");
    fp_take_one(decoder, "b128");
    unsigned question =
        fp_take_one(decoder, "get_first_ctaid::x get_first_ctaid::y get_first_ctaid::z get_first_ctaid is_canceled");
    struct fp_value halves[2];
    fp_read_vector(decoder, fp_take_operand(decoder, 1), FP_B64, 2, halves);
    struct fp_value words[] = {fp_word(halves[0].low), fp_word(halves[0].high), fp_word(halves[1].low),
                               fp_word(halves[1].high)};
    if (question == IS_CANCELLED) {
        fp_write(decoder, fp_take_type(decoder, "pred"),
                 fp_word(fp_test(decoder, decoder->vector->below_word, FP_NOTHING, words[3])));
    } else if (question == ALL_THREE) {
        fp_take_one(decoder, "v4");
        fp_write_vector(decoder, fp_take_operand(decoder, 0), fp_take_type(decoder, "b32"), FP_COUNT(words), words);
    } else {
        fp_write(decoder, fp_take_type(decoder, "b32"), words[question]);
    }
}

const struct fp_instruction fp_launch_control_instructions[] = {
    {"clusterlaunchcontrol", decode_query, 0, "query_cancel"},
    {"clusterlaunchcontrol", decode_attempt, 0, NULL},
    {0},
};
