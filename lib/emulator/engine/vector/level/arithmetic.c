/* The handlers that only compute. */
#include "lib/emulator/engine/vector/level/words.h"

#define MAY_BE_UNUSED __attribute__((unused))

/* What an expression does not use, the compiler does not load. */
#define EACH_LANE(...)                                                                     \
    const uint32_t *in[] = {fp_row_at(exec, uop->refs[2]), fp_row_at(exec, uop->refs[3]),  \
                            fp_row_at(exec, uop->refs[4]), fp_row_at(exec, uop->refs[5]),  \
                            fp_row_at(exec, uop->refs[6]), fp_row_at(exec, uop->refs[7])}; \
    MAY_BE_UNUSED uint32_t mode = uop->mode;                                               \
    MAY_BE_UNUSED struct fp_row low, high;                                                 \
    FP_ALL (lane) {                                                                        \
        uint32_t a = in[0][lane], ah = in[1][lane], b = in[2][lane], bh = in[3][lane];     \
        uint32_t c = in[4][lane], ch = in[5][lane];                                        \
        MAY_BE_UNUSED uint64_t wa = a | (uint64_t)ah << 32, wb = b | (uint64_t)bh << 32;   \
        MAY_BE_UNUSED uint64_t wc = c | (uint64_t)ch << 32;                                \
        __VA_ARGS__;                                                                       \
    }

#define WORD(name, expression)                                       \
    FP_HANDLER(name)                                                 \
    {                                                                \
        EACH_LANE(low.lane[lane] = (expression))                     \
        fp_store_row(fp_row_at(exec, uop->refs[0]), low.lane, mask); \
        return uop + 1;                                              \
    }

#define TWO_ROWS(name, ...)                                                              \
    FP_HANDLER(name)                                                                     \
    {                                                                                    \
        EACH_LANE(__VA_ARGS__)                                                           \
        uint32_t *to[] = {fp_row_at(exec, uop->refs[0]), fp_row_at(exec, uop->refs[1])}; \
        fp_store_row(to[0], low.lane, mask);                                             \
        fp_store_row(to[1], high.lane, mask);                                            \
        return uop + 1;                                                                  \
    }

#define PAIR(name, lower, upper) TWO_ROWS(name, low.lane[lane] = (lower), high.lane[lane] = (upper))
#define WIDE(name, expression)                   \
    TWO_ROWS(name, uint64_t wide = (expression); \
             low.lane[lane] = (uint32_t)wide, high.lane[lane] = (uint32_t)(wide >> 32))

#define TEST(name, expression)                                                   \
    FP_HANDLER(name)                                                             \
    {                                                                            \
        EACH_LANE(low.lane[lane] = (expression) ? UINT32_MAX : 0)                \
        fp_set_predicate(exec, uop->refs[0], fp_nonzero(low.lane) ^ mode, mask); \
        return uop + 1;                                                          \
    }

#define OTHER(name)

/* NOLINTBEGIN(clang-analyzer-deadcode.DeadStores) */
#include "lib/emulator/engine/vector/operations.h"
/* NOLINTEND(clang-analyzer-deadcode.DeadStores) */

/* Laid out like a WORD: the first input where the third, a predicate, holds, and otherwise the second. */
FP_HANDLER(select)
{
    struct fp_row row = *(const struct fp_row *)fp_row_at(exec, uop->refs[4]);
    fp_store_row(row.lane, fp_row_at(exec, uop->refs[2]), *fp_predicate_at(exec, uop->refs[6]));
    fp_store_row(fp_row_at(exec, uop->refs[0]), row.lane, mask);
    return uop + 1;
}

/* Laid out like a TEST of two predicates. `mode` is a table for look_up_pair. */
FP_HANDLER(combine_predicates)
{
    uint32_t bits = look_up_pair(*fp_predicate_at(exec, uop->refs[2]), *fp_predicate_at(exec, uop->refs[4]), uop->mode);
    fp_set_predicate(exec, uop->refs[0], bits, mask);
    return uop + 1;
}

/* `mode` is an enum fp_block_word. */
FP_HANDLER(broadcast_block_word)
{
    fp_fill_row(fp_row_at(exec, uop->refs[0]), exec->block->words[uop->mode], mask);
    return uop + 1;
}

/* `mode` is the offset of a word among the kernel's parameters. */
FP_HANDLER(broadcast_parameter)
{
    uint32_t word;
    memcpy(&word, exec->grid->parameters + uop->mode, sizeof word);
    fp_fill_row(fp_row_at(exec, uop->refs[0]), word, mask);
    return uop + 1;
}
