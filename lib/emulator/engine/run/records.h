/* A worker gathers records in its buffer, in the form that they have in the ring, and hands them over in batches. */
#ifndef FP_LIB_EMULATOR_ENGINE_RUN_RECORDS_H
#define FP_LIB_EMULATOR_ENGINE_RUN_RECORDS_H
#include "lib/emulator/engine/run/state.h"

/* Waits while the ring is full. */
void fp_flush_records(struct fp_exec *exec);

/* Afterwards so many records of any size fit. */
static inline void fp_make_room(struct fp_exec *exec, unsigned records)
{
    if (exec->next_word > exec->records + FP_RECORD_BUFFER_WORDS - records * FP_MAX_RECORD_SLOTS * FP_SLOT_WORDS)
        fp_flush_records(exec);
}

#endif
