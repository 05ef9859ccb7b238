/* The ring through which a GPU hands records to `record`. probe.ptx writes it and recorder/drain.c reads it.
 *
 * Positions count 32-byte slots and never wrap. A warp reserves a record's slots with one atomic addition, which also
 * gives the order of execution, and waits until they lie below `limit`. Free words hold FP_RING_FREE, so that each
 * written word shows by itself and the GPU needs no fence. A record that starts near the end runs on into spare slots
 * instead of wrapping. */
#ifndef FP_LIB_TRACER_RING_H
#define FP_LIB_TRACER_RING_H
#include "lib/ptx/target.h"

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FP_RING_FREE 0x5c91e6d3a84f7b26ULL
/* As the limit: nobody reads the ring any more, so record nothing and never wait. */
#define FP_RING_STOPPED UINT64_MAX

enum {
    FP_SLOT_WORDS = 4,
    FP_MAX_RECORD_SLOTS = 1 + 3 * 32 / FP_SLOT_WORDS,
    FP_PAGE_SHIFT = 10,
    FP_PAGE_SLOTS = 1 << FP_PAGE_SHIFT,
    FP_MAX_RING_PAGES = 1 << 15,
};

struct fp_ring {
    _Alignas(4096) _Atomic uint64_t limit;
    _Alignas(64) atomic_bool has_waiters; /* only the emulator can be woken: see direct.h */
    /* The position of the first record that starts in each page, from the warp whose record reaches the page. It lets
     * threads read pages side by side. */
    _Alignas(4096) _Atomic uint64_t page_starts[FP_MAX_RING_PAGES];
    uint64_t words[];
};

static inline size_t fp_ring_bytes(uint64_t slots)
{
    return sizeof(struct fp_ring) + (slots + FP_PAGE_SLOTS) * FP_SLOT_WORDS * sizeof(uint64_t);
}

/* A record's first slot. Then come, in whole words: A for each lane if it is listed; B, once or for each lane; C. */
struct fp_ring_head {
    uint64_t fields;
    uint32_t mask, ticket; /* the ticket names the launch */
    uint32_t block;
    int32_t stride; /* of A, unless it is listed */
    uint64_t base;
};

/* Where each field starts in `fields`. The rewriter sets those up to FP_HEAD_MILESTONE, and the probe the rest. */
enum {
    FP_SITE_BITS = 22,
    FP_HEAD_CALLER = FP_SITE_BITS, /* 1 + the site of the call that left the user's code, or 0; and FP_CALLER_POLLS */
    FP_CALLER_POLLS = 1 << (FP_SITE_BITS - 1), /* a caller's loop waits for the result */
    FP_HEAD_SPACE = 44,                        /* 2 bits: an enum fp_space, or FP_SPACE_GENERIC */
    FP_HEAD_EXTRAS = 46,                       /* 2 bits: how many of B and C there are */
    FP_HEAD_AFTER = 48,                        /* recorded after the instruction: B is its result */
    FP_HEAD_PLAIN = 49,                        /* subject to sampling */
    FP_HEAD_COMPARE = 50,                      /* B is not recorded, but decides FP_HEAD_AGREE */
    FP_HEAD_MILESTONE = 51, /* the launch's start or an exit, whose A is the time; or a cancellation */
    FP_HEAD_LISTED = 52,    /* 3 bits: A, B, C */
    FP_HEAD_AGREE = 55,     /* 2 bits: an enum fp_agree */
    FP_HEAD_WARP = 57,      /* 5 bits */
    FP_HEAD_MARK = 62,      /* 2 bits, which hold FP_MARK */
    FP_MARK = 2,
};

#define FP_HEAD_CALLER_MASK (((1ULL << FP_SITE_BITS) - 1) << FP_HEAD_CALLER)

/* What rewritten functions hand one another and the probe: the launch's ticket, and above it the caller field. */
#define FP_CONTEXT_TICKET 0xffffffffULL
#define FP_CONTEXT_CALLER ((FP_CALLER_POLLS - 1ULL) << 32)
#define FP_CONTEXT_POLLS ((0ULL + FP_CALLER_POLLS) << 32)

static inline uint32_t fp_head_field(uint64_t fields, unsigned shift, unsigned bits)
{
    return (uint32_t)(fields >> shift) & ((1U << bits) - 1);
}

/* How many words follow the head. */
static inline unsigned fp_head_words(const struct fp_ring_head *head)
{
    unsigned listed = fp_head_field(head->fields, FP_HEAD_LISTED, 3);
    unsigned words = fp_head_field(head->fields, FP_HEAD_EXTRAS, 2);
    if (listed)
        words +=
            (unsigned)(__builtin_popcount(listed) * __builtin_popcount(head->mask) - __builtin_popcount(listed & 6));
    return words;
}

static inline unsigned fp_record_slots(unsigned words)
{
    return 1 + (words + FP_SLOT_WORDS - 1) / FP_SLOT_WORDS;
}

static inline void fp_clear_slots(uint64_t *words, uint64_t slots)
{
    for (uint64_t *end = words + slots * FP_SLOT_WORDS; words < end; words += FP_SLOT_WORDS)
        words[0] = words[1] = words[2] = words[3] = FP_RING_FREE;
}

static inline bool fp_words_are_written(const uint64_t *words, unsigned count)
{
#pragma GCC unroll 4
    for (unsigned i = 0; i < count; i++)
        if (__atomic_load_n(&words[i], __ATOMIC_ACQUIRE) == FP_RING_FREE)
            return false;
    return true;
}

/* The slots of the record at `words`, or 0 if it is not whole. */
static inline unsigned fp_whole_record_slots(const uint64_t *words)
{
    if (!fp_words_are_written(words, FP_SLOT_WORDS))
        return 0;
    unsigned count = fp_head_words((const struct fp_ring_head *)words);
    return fp_words_are_written(words + FP_SLOT_WORDS, count) ? fp_record_slots(count) : 0;
}

/* The constant block FP_CONTROL_NAME of a rewritten kernel. Addresses are the device's. */
struct fp_control {
    uint64_t counters; /* in device memory: the next position, and at FP_LIMIT_COPY the last limit that a warp saw */
    uint64_t ring;
    uint64_t slot_mask;
    uint64_t sample_limit; /* plain accesses are kept if a 32-bit hash of their address is at most this */
    uint64_t variables[];  /* where the program's own module keeps those that the kernel uses */
};

#define FP_CONTROL_NAME "__fp_control"
enum { FP_LIMIT_COPY = 128, FP_COUNTERS_BYTES = 256 };

/* Several words are hashed into one by multiplying by this and adding the next. */
#define FP_FOLD_FACTOR 0x9e3779b97f4a7c15ULL

#endif
