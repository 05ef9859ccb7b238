/* Vector clocks for a graph's nodes, built on demand. Internal to graph.c.
 *
 * Nodes are threaded into chains, and a clock gives the newest node of each chain that it knows. Clocks are immutable
 * tries that share their unchanged branches, so a join costs what the two differ by, not what they hold. */
#ifndef FP_LIB_ANALYSIS_BASE_CLOCKS_H
#define FP_LIB_ANALYSIS_BASE_CLOCKS_H
#include "lib/analysis/base/graph.h"

bool fp_clocks_built(const struct fp_clocks *clocks, fp_node node);
/* For from < to. Makes *clocks if it is NULL. */
bool fp_clocks_reach(struct fp_clocks **clocks, const struct fp_graph *graph, fp_node from, fp_node to);
/* Accepts NULL. */
void fp_clocks_free(struct fp_clocks *clocks);

#endif
