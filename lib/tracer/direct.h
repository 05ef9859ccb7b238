/* Direct recording: the emulator writes a kernel's records to the ring itself, so nothing is rewritten. Its driver
 * library exports fencepostDirectFunction, which the tracer calls in place of loading a rewritten module. */
#ifndef FP_LIB_TRACER_DIRECT_H
#define FP_LIB_TRACER_DIRECT_H
#include "lib/tracer/ring.h"
#include "lib/tracer/target.h"
#include "tracefmt/event.h"

#include <linux/futex.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

/* Only the emulator's driver exports the functions below. The tracer calls fencepostEmulation once, as it connects. */
typedef void fp_emulation_function(struct fp_emulation *emulation);

/* fencepostWatchMemory calls `note` for all memory that kernels can touch and that no call of the program's allocated:
 * at once, and then whenever there is more. A size of 0 says that some was released. */
typedef void fp_memory_note(uint64_t address, uint64_t size, enum fp_memory memory);
typedef void fp_watch_function(fp_memory_note *note);

/* fencepostFailure says what stopped the current context, or gives NULL. */
typedef const char *fp_failure_function(void);

/* Both sides read the same PTX texts in the same order, so they agree on the indexes of symbols. */
struct fp_direct_plan {
    struct fp_ring *ring;
    _Atomic uint64_t *next_position; /* shared by all that write to this ring */
    uint64_t slot_mask, sample_limit;
    const struct fp_portion *sites_of; /* by symbol */
    const uint8_t *site_flags;         /* by site: enum fp_site_flag. Set only where the kernel can reach. */
    uint32_t symbol_count, site_count;
};

/* Sets *traced to a CUfunction that records, with the parameters of a rewritten kernel. Returns a CUresult. */
typedef int fp_direct_function(void *original, const struct fp_direct_plan *plan, void **traced);

/* Waits until the slots below `end` may be written. Returns false if nothing more is recorded. All slots below those
 * that the caller is waiting for must be written without its help. */
static inline bool fp_ring_await_room(struct fp_ring *ring, uint64_t end)
{
    for (;;) {
        uint64_t limit = atomic_load_explicit(&ring->limit, memory_order_acquire);
        if (end <= limit)
            return limit != FP_RING_STOPPED;
        /* The futex is the lower half of the limit. Whoever stops the ring wakes nobody, hence the time-out. */
        ring->has_waiters = true;
        syscall(SYS_futex, &ring->limit, FUTEX_WAIT, (uint32_t)limit, &(struct timespec){.tv_nsec = 2000000});
    }
}

static inline void fp_ring_give_room(struct fp_ring *ring, uint64_t limit)
{
    ring->limit = limit;
    if (atomic_exchange(&ring->has_waiters, false))
        syscall(SYS_futex, &ring->limit, FUTEX_WAKE, INT32_MAX);
}

/* Where the record that has the slots from `at` up to `end` is to be written, once there is room. */
static inline uint64_t *fp_ring_place(struct fp_ring *ring, uint64_t slot_mask, uint64_t at, uint64_t end)
{
    if ((at ^ end) >> FP_PAGE_SHIFT)
        atomic_store_explicit(&ring->page_starts[(end & slot_mask) >> FP_PAGE_SHIFT], end, memory_order_release);
    return ring->words + (at & slot_mask) * FP_SLOT_WORDS;
}

/* Whether sampling keeps a plain access, as in probe.ptx. For global memory `block` is 0. */
static inline bool fp_sample_keeps(uint64_t sample_limit, uint64_t address, uint32_t block)
{
    return ((address >> 7) + block * 0x20001ULL) * FP_FOLD_FACTOR >> 32 <= sample_limit;
}

#endif
