#include "lib/support/attempt.h"

#include "lib/support/spill.h"

#include <setjmp.h>
#include <stdatomic.h>

struct part {
    uint64_t number;
    jmp_buf way_out;
};

static _Thread_local struct part *current;

uint64_t fp_attempt_number(void)
{
    return current ? current->number : 0;
}

bool fp_attempt_part(uint64_t number, void (*work)(void *context), void *context)
{
    struct part part, *outer = current;
    part.number = number;
    if (setjmp(part.way_out)) {
        current = outer;
        return false;
    }
    current = &part;
    work(context);
    current = outer;
    return true;
}

void fp_attempt_give_up(void)
{
    if (fp_attempt_number())
        longjmp(current->way_out, 1);
}

bool fp_attempt(void (*work)(void *context), void *context)
{
    /* Threads take numbers many at a time, so that they seldom meet at the counter. */
    enum { AT_A_TIME = 1 << 16 };
    static _Atomic uint64_t taken;
    static _Thread_local uint64_t last;
    if (last % AT_A_TIME == 0)
        last = atomic_fetch_add(&taken, AT_A_TIME);
    uint64_t number = ++last;
    if (fp_attempt_part(number, work, context))
        return true;
    fp_spill_free_all(number);
    return false;
}
