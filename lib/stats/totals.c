#include "lib/stats/totals.h"

static void widen_epochs(struct fp_totals *totals, uint64_t fewest, uint64_t most)
{
    totals->fewest_epochs = totals->warps ? FP_MIN(totals->fewest_epochs, fewest) : fewest;
    totals->most_epochs = FP_MAX(totals->most_epochs, most);
}

void fp_totals_count_warp(struct fp_totals *totals, uint64_t epochs)
{
    widen_epochs(totals, epochs, epochs);
    totals->warps++;
    totals->epochs += epochs;
    fp_histogram_count(&totals->warp_epochs, epochs, 1);
}

void fp_totals_count(struct fp_totals *totals, const char *counter, uint64_t value)
{
    uint32_t index = fp_intern(&totals->counter_names, counter, strlen(counter));
    if (index == totals->counters.count)
        FP_PUSH(totals->counters) = 0;
    totals->counters.at[index] += value;
}

void fp_totals_add_numbers(struct fp_totals *to, const struct fp_totals *from)
{
    if (from->warps)
        widen_epochs(to, from->fewest_epochs, from->most_epochs);
    to->launches += from->launches;
    to->blocks += from->blocks;
    to->warps += from->warps;
    to->copies += from->copies;
    to->copied_bytes += from->copied_bytes;
    to->epochs += from->epochs;
    to->private_words += from->private_words;
    to->read_only_words += from->read_only_words;
    to->shared_words += from->shared_words;
    to->row_activations += from->row_activations;
    fp_tally_add(&to->tally, &from->tally);
    fp_histogram_add(&to->warp_epochs, &from->warp_epochs);
    while (to->bank_accesses.count < from->bank_accesses.count)
        FP_PUSH(to->bank_accesses) = 0;
    fp_add_counts(to->bank_accesses.at, from->bank_accesses.at, from->bank_accesses.count);
    for (size_t i = 0; i < from->counters.count; i++)
        fp_totals_count(to, from->counter_names.items.at[i].bytes, from->counters.at[i]);
}

void fp_totals_add(struct fp_totals *to, const struct fp_totals *from)
{
    fp_totals_add_numbers(to, from);
    fp_footprint_add(&to->footprint, &from->footprint);
    fp_contention_add(&to->contention, &from->contention);
}

void fp_totals_take(struct fp_totals *to, struct fp_totals *from)
{
    fp_totals_add_numbers(to, from);
    fp_footprint_take(&to->footprint, &from->footprint);
    fp_contention_take(&to->contention, &from->contention);
    fp_interner_free(&from->counter_names);
    struct fp_totals empty = {.tally.operations = from->tally.operations,
                              .footprint = from->footprint,
                              .bank_accesses = from->bank_accesses,
                              .counters = from->counters};
    empty.tally.operations.count = empty.bank_accesses.count = empty.counters.count = 0;
    *from = empty;
}

void fp_totals_summarize(struct fp_totals *totals)
{
    totals->size = fp_footprint_size(&totals->footprint);
    totals->contended = fp_contention_top(&totals->contention);
}

void fp_totals_free(struct fp_totals *totals)
{
    free(totals->tally.operations.at);
    fp_footprint_free(&totals->footprint);
    fp_contention_free(&totals->contention);
    free(totals->bank_accesses.at);
    fp_interner_free(&totals->counter_names);
    free(totals->counters.at);
    *totals = (struct fp_totals){0};
}
