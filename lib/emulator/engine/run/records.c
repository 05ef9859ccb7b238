#include "lib/emulator/engine/run/records.h"

static uint64_t ring_word(uint64_t word)
{
    return word + (word == FP_RING_FREE);
}

void fp_flush_records(struct fp_exec *exec)
{
    const uint64_t *from = exec->records, *end = exec->next_word;
    exec->next_word = exec->records;
    exec->before_access = NULL;
    uint64_t total = (uint64_t)(end - from) / FP_SLOT_WORDS;
    uint64_t position = total ? atomic_fetch_add(exec->plan->next_position, total) : 0;
    if (exec->holds_lock)
        atomic_flag_clear_explicit(&exec->engine->lock, memory_order_release);
    exec->holds_lock = false;
    if (!total)
        return;
    struct fp_ring *ring = exec->plan->ring;
    uint64_t slot_mask = exec->plan->slot_mask;
    exec->found_ring_full |= position + total > ring->limit;
    if (!fp_ring_await_room(ring, position + total))
        return;
    while (from < end) {
        unsigned words = fp_head_words((const struct fp_ring_head *)from), slots = fp_record_slots(words);
        uint64_t *to = fp_ring_place(ring, slot_mask, position, position + slots);
        for (unsigned i = 1; i < FP_SLOT_WORDS; i++)
            to[i] = ring_word(from[i]);
        for (unsigned i = FP_SLOT_WORDS; i < FP_SLOT_WORDS + words; i++)
            to[i] = ring_word(from[i]);
        __atomic_store_n(to, *from, __ATOMIC_RELEASE);
        from += slots * FP_SLOT_WORDS;
        position += slots;
    }
}
