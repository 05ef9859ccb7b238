#include "lib/stats/tally.h"

void fp_add_counts(uint64_t *restrict to, const uint64_t *restrict from, size_t count)
{
    enum { AT_ONCE = 8 }; /* a loop of a fixed length is one that the compiler vectorizes */
    size_t i = 0;
    for (; i + AT_ONCE <= count; i += AT_ONCE)
#pragma GCC unroll 8
        for (size_t n = 0; n < AT_ONCE; n++)
            to[i + n] += from[i + n];
    for (; i < count; i++)
        to[i] += from[i];
}

void fp_histogram_add(struct fp_histogram *to, const struct fp_histogram *from)
{
    fp_add_counts(to->buckets, from->buckets, FP_BUCKETS);
}

unsigned fp_histogram_length(const struct fp_histogram *histogram)
{
    unsigned length = FP_BUCKETS;
    while (length && !histogram->buckets[length - 1])
        length--;
    return length;
}

static unsigned key_of(const struct fp_op_count *row)
{
    return (unsigned)(row->op << 16 | row->space << 8 | row->scope);
}

struct fp_op_count *fp_tally_operation(struct fp_tally *tally, enum fp_op op, enum fp_space space, enum fp_scope scope)
{
    struct fp_op_count wanted = {.op = (uint8_t)op, .space = (uint8_t)space, .scope = (uint8_t)scope};
    size_t i = 0, count = tally->operations.count;
    while (i < count && key_of(&tally->operations.at[i]) < key_of(&wanted))
        i++;
    if (i == count || key_of(&tally->operations.at[i]) != key_of(&wanted)) {
        FP_PUSH(tally->operations) = wanted;
        memmove(&tally->operations.at[i + 1], &tally->operations.at[i], (count - i) * sizeof wanted);
        tally->operations.at[i] = wanted;
    }
    return &tally->operations.at[i];
}

void fp_tally_add(struct fp_tally *to, const struct fp_tally *from)
{
    FP_EACH (row, from->operations) {
        struct fp_op_count *sum = fp_tally_operation(to, row->op, row->space, row->scope);
        sum->instructions += row->instructions;
        sum->lanes += row->lanes;
        sum->bytes += row->bytes;
    }
    to->global_requests += from->global_requests;
    to->sectors += from->sectors;
    to->shared_requests += from->shared_requests;
    to->bank_conflicts += from->bank_conflicts;
    to->address_sum += from->address_sum;
    to->first_uses += from->first_uses;
    fp_histogram_add(&to->reuse, &from->reuse);
    fp_histogram_add(&to->epoch_length, &from->epoch_length);
    fp_histogram_add(&to->polls, &from->polls);
}
