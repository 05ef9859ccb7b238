/* A worker gathers records in its buffer, in the form that they have in the ring, and hands them over in batches. */
#ifndef FP_LIB_EMULATOR_ENGINE_RUN_RECORDS_H
#define FP_LIB_EMULATOR_ENGINE_RUN_RECORDS_H
#include "lib/emulator/engine/run/state.h"

/* Puts the buffer into the ring, and waits while that is full. If the worker holds the device's lock, this releases it,
 * but only once the records have their place in the order. */
void fp_flush_records(struct fp_exec *exec);

/* Whether so many records of any size fit. */
static inline bool fp_has_room(const struct fp_exec *exec, unsigned records)
{
    return exec->next_word <= exec->records + FP_RECORD_BUFFER_WORDS - records * FP_MAX_RECORD_SLOTS * FP_SLOT_WORDS;
}

static inline void fp_make_room(struct fp_exec *exec, unsigned records)
{
    if (!fp_has_room(exec, records))
        fp_flush_records(exec);
}

#endif
