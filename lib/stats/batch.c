#include "lib/stats/batch.h"

void fp_measure_batch(struct fp_launch_batch *batch, const struct fp_trace *trace,
                      const struct fp_stats_options *options)
{
    struct fp_meter meter;
    struct fp_map sum_numbers = {0};
    fp_meter_init(&meter, options);
    batch->ok = true;
    for (const struct fp_chosen_launch *launch = batch->launches; launch < batch->launches + batch->count; launch++) {
        const struct fp_launch_entry *entry = &trace->launches.at[launch->index];
        batch->ok = fp_measure_launch(&meter, trace, launch->index, &batch->err);
        if (!batch->ok)
            break;
        fp_site_tallies_take(&batch->sites, &meter.sites);
        uint32_t own = 0,
                 *number = launch->listed ? &own : fp_map_slot(&sum_numbers, entry->launch->stream, entry->kernel);
        if (!*number) {
            FP_PUSH(batch->sums) = (struct fp_launch_sum){.first = *launch};
            *number = (uint32_t)batch->sums.count;
        }
        fp_totals_take(&batch->sums.at[*number - 1].totals, &meter.totals);
    }
    fp_map_free(&sum_numbers);
    fp_meter_free(&meter);
}

void fp_launch_batch_free(struct fp_launch_batch *batch)
{
    FP_EACH (sum, batch->sums)
        fp_totals_free(&sum->totals);
    free(batch->sums.at);
    fp_site_tallies_free(&batch->sites);
}
