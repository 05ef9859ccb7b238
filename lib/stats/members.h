/* Adds statistics to JSON objects, under the names in docs/stats.md. */
#ifndef FP_LIB_STATS_MEMBERS_H
#define FP_LIB_STATS_MEMBERS_H
#include "lib/stats/dram.h"
#include "lib/stats/overlap.h"
#include "lib/stats/totals.h"
#include "lib/text/json.h"
#include "lib/text/names.h"

void fp_add_line_of(cJSON *object, struct fp_names *names, uint32_t site);
void fp_add_tally(cJSON *object, const struct fp_tally *tally);
/* With its tally. The table of every bank is large, so it is there only if `by_bank`. */
void fp_add_totals(cJSON *object, const struct fp_totals *totals, struct fp_names *names,
                   const struct fp_dram_model *dram, bool by_bank);
/* Times count from `origin`. */
void fp_add_busy(cJSON *object, const struct fp_busy *busy, uint64_t origin);
void fp_add_dram_model(cJSON *object, const struct fp_dram_model *dram);

#endif
