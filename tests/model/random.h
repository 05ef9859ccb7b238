/* Random choices that depend on the seed alone. */
#ifndef FP_TESTS_MODEL_RANDOM_H
#define FP_TESTS_MODEL_RANDOM_H
#include <stdbool.h>
#include <stdint.h>

struct random {
    uint64_t state;
};

/* SplitMix64, so that neighbouring seeds give unrelated choices. */
static inline unsigned below(struct random *random, uint64_t limit)
{
    uint64_t z = random->state += 0x9e3779b97f4a7c15ULL;
    z = (z ^ z >> 30) * 0xbf58476d1ce4e5b9ULL;
    z = (z ^ z >> 27) * 0x94d049bb133111ebULL;
    return (unsigned)((z ^ z >> 31) % limit);
}

static inline bool chance(struct random *random, unsigned percent)
{
    return below(random, 100) < percent;
}

#define ONE_OF(random, ...) ((const int[]){__VA_ARGS__}[below(random, sizeof((int[]){__VA_ARGS__}) / sizeof(int))])

#endif
