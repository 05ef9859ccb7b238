/* The random choices from which idioms are made: threads, addresses, accesses, fences and barriers. */
#ifndef FP_TESTS_MODEL_AUTHOR_H
#define FP_TESTS_MODEL_AUTHOR_H
#include "tests/model/plan.h"
#include "tests/model/random.h"

/* What the idioms of one case have in common. */
struct author {
    struct random random;
    unsigned kernels, blocks, cluster, warps; /* of the running launches */
    uint32_t live[MAX_WARPS];
    unsigned flaws;    /* the percentage of fences, barriers and scopes that are left out or too narrow */
    unsigned crowding; /* the percentage of addresses that are drawn from the few that all idioms use */
    unsigned delays;   /* the percentage of strong accesses that others may overtake */
    unsigned lines, places;
    struct plan *plan; /* where the moves go */
};

#define CHANCE(percent) chance(&author->random, percent)
#define BELOW(limit) below(&author->random, limit)
#define ANY(...) ONE_OF(&author->random, __VA_ARGS__)
#define FLAWED CHANCE(author->flaws)

struct team thread_in(struct author *author, struct team team);
struct team any_thread(struct author *author);
struct team cluster_mate(struct author *author, struct team team);
struct team with_friends(struct author *author, struct team team);
/* `kind` is FLAGS_AT, LOCKS_AT or DATA_AT. */
struct place any_place(struct author *author, unsigned kind, struct team near, bool shared);
/* The rest append moves to the plan. One that is returned is valid until the next is added. */
struct move *add(struct author *author, struct team team, enum fp_op op);
struct move *repeat(struct author *author, struct move move, struct team team);
void fence(struct author *author, struct team team);
struct move *strong(struct author *author, struct team team, struct place place, enum fp_op op);
struct move *touch(struct author *author, struct team team, struct place place, unsigned writes);
void block_barrier(struct author *author, struct team team);
/* A barrier of some kind that holds both, if they are near enough for that. */
void meet(struct author *author, struct team from, struct team to);

#endif
