/* The device's heap. A block that malloc hands out again follows all that came before its free. */
#include "lib/analysis/order/rules.h"

void fp_heap_call(struct fp_hb *hb)
{
    const struct fp_step *step = hb->action->step;
    struct fp_values values;
    fp_step_values(hb->action->segment, step, &values);
    FP_EACH_LANE (lane, step->mask) {
        uint64_t address = fp_operand_at(&values.value, step->mask, lane);
        fp_node released = address && hb->site->op == FP_OP_HEAP_FREE ? fp_hb_release(hb, lane) : 0;
        if (released)
            *fp_map_slot(&hb->heap_frees, address, 0) = released;
        else if (hb->site->op == FP_OP_HEAP_ALLOC)
            fp_hb_acquire(hb, lane, fp_map_get(&hb->heap_frees, address, 0));
    }
}
