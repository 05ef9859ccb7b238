/* What a thread's recent fences are there for, as a state that each of its steps moves on.
 *
 * A strong write must go on releasing what it did, so one of the fences since the last access that they cover must
 * stay; a strong read likewise needs one of the fences before the next access. Threads that run the same code have
 * the same states, so states are numbered and their transitions remembered: a clause is found once, however often
 * it is met. */
#ifndef FP_LIB_ANALYSIS_ADVICE_FENCE_STATES_H
#define FP_LIB_ANALYSIS_ADVICE_FENCE_STATES_H
#include "lib/analysis/advice/clauses.h"

/* 0 is a thread that has done nothing. */
typedef uint32_t fp_fence_state;

/* All zeros but the first two is ready. */
struct fp_fence_states {
    const struct fp_site *sites;
    struct fp_clauses *clauses;
    struct fp_interner states;
    struct fp_map transitions;
    /* An example of each site of a strong read, for the acquire that comes after it. */
    struct fp_map read_numbers;
    FP_VEC(struct fp_occasion) reads;
};

enum fp_signal_flag {
    FP_SIGNAL_WRITES = 1 << 0,
    FP_SIGNAL_READS = 1 << 1,
    FP_SIGNAL_IDLE = 1 << 2,         /* its write is not meant to release */
    FP_SIGNAL_FAILED = 1 << 3,       /* its read is not meant to acquire */
    FP_SIGNAL_EVERY_SCOPE = 1 << 4,  /* whom it meets is not known: narrower fences are as firm as those of its scope */
    FP_SIGNAL_MARKS_FLAG = 1 << 5,   /* only the fence before it tells this write from one of racy volatile data */
    FP_SIGNAL_SAME_ADDRESS = 1 << 6, /* as all the strong accesses that the thread knows of */
    FP_SIGNAL_COUNTS = 1 << 7,       /* see fp_only_counts */
};

/* A strong access, or an mbarrier or cluster operation that acts as one. */
struct fp_signal {
    uint8_t scope;     /* enum fp_scope: the narrower of its own and that at which its address is shared */
    uint8_t shared_at; /* for store buffering; NONE if that does not apply */
    uint16_t flags;
};

/* Each returns the next state. */
fp_fence_state fp_after_access(struct fp_fence_states *fence_states, fp_fence_state state);
fp_fence_state fp_after_fence(struct fp_fence_states *fence_states, fp_fence_state state, uint32_t site);
fp_fence_state fp_after_signal(struct fp_fence_states *fence_states, fp_fence_state state, struct fp_signal signal,
                               const struct fp_occasion *occasion);
/* At an exit, or an arrival at a barrier: whatever was acquired is put to use. */
fp_fence_state fp_after_leaving(struct fp_fence_states *fence_states, fp_fence_state state);
/* `gathered` is 0, or the state that this returned for the earlier arrivals. */
fp_fence_state fp_gather_fence_state(struct fp_fence_states *fence_states, fp_fence_state gathered,
                                     fp_fence_state arriving);
fp_fence_state fp_after_barrier(struct fp_fence_states *fence_states, fp_fence_state state, fp_fence_state gathered);

void fp_fence_states_free(struct fp_fence_states *fence_states);

#endif
