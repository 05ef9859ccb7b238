/* Reachability in random graphs, against their transitive closure. */
#include "lib/analysis/base/graph.h"
#include "tests/helpers/check.h"
#include "tests/model/random.h"

enum { NODES = 3000, THREADS = 700, QUESTIONS = 40 };

/* reaches[to][from] */
static bool reaches[NODES + 1][NODES + 1];

static void learn(fp_node node, fp_node a, fp_node b)
{
    for (fp_node from = 1; from < node; from++)
        reaches[node][from] = reaches[a][from] || reaches[b][from];
    reaches[node][node] = true;
}

static void check_common(struct fp_graph *graph, fp_node a, fp_node b)
{
    fp_node newest = FP_MIN(a, b);
    while (newest && !(reaches[a][newest] && reaches[b][newest]))
        newest--;
    CHECK(fp_graph_common(graph, a, b, NODES) == newest);
}

/* Threads step and join at random, and are asked about as they go. Returns whether real clocks came to be built. */
static bool check_graph(struct random random, uint32_t threads)
{
    struct fp_graph graph = {0};
    fp_node clocks[THREADS] = {0}, newest = 0;
    memset(reaches, 0, sizeof reaches);
    while (newest < NODES) {
        fp_node *own = &clocks[below(&random, threads)], other = clocks[below(&random, threads)];
        bool joins = below(&random, 3);
        fp_node node = joins ? fp_graph_join(&graph, *own, other) : fp_graph_add(&graph, *own, 0);
        if (node > newest)
            learn(newest = node, *own, joins ? other : 0);
        CHECK(!joins || ((!*own || reaches[node][*own]) && (!other || reaches[node][other])));
        *own = node;
        for (int i = 0; newest && i < QUESTIONS; i++) {
            fp_node from = below(&random, newest + 1), to = clocks[below(&random, threads)];
            CHECK(fp_graph_reaches(&graph, from, to) == reaches[to][from]);
        }
        if (newest % 16 == 0)
            check_common(&graph, *own, clocks[below(&random, threads)]);
    }
    bool built = graph.clocks;
    fp_graph_free(&graph);
    return built;
}

int main(void)
{
    unsigned with_clocks = 0;
    for (uint64_t seed = 1; seed <= 12; seed++)
        with_clocks += check_graph((struct random){seed}, (uint32_t)(2 + seed * seed * 4));
    CHECK(with_clocks >= 6);
    return 0;
}
