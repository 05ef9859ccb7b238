/* Follows CUDA graphs. While one is instantiated or updated, its kernel nodes briefly hold the rewritten kernels. Each
 * launch of it is then told as launches and copies on several streams, with events for the edges between those. */
#ifndef FP_LIB_TRACER_PRELOAD_GRAPH_H
#define FP_LIB_TRACER_PRELOAD_GRAPH_H
#include "lib/tracer/preload/choice.h"
#include "lib/tracer/preload/copies.h"

enum { FP_NODE_UNKNOWN = -1 };

/* What of a node another one waits for. Each is an event of its own. */
enum fp_port { FP_PORT_END, FP_PORT_TRIGGER, FP_PORT_START };

struct fp_edge {
    size_t from;
    enum fp_port port;
};

struct fp_node {
    CUgraphNode handle;
    int type; /* the driver's, or FP_NODE_UNKNOWN */
    size_t first_edge, edge_count;
    uint64_t stream;  /* FP_NO_STREAM for the one that the graph is launched on */
    bool continued;   /* a later node has taken over its stream */
    unsigned signals; /* a bit for each port at which a node on another stream waits */
    bool dependent;   /* on the launch before it in its stream */
    bool disabled;
    bool left_out; /* of the replay at hand */
    struct fp_choice choice;
    CUDA_KERNEL_NODE_PARAMS original;
    CUlaunchAttribute attributes[2];
    struct fp_copy_call copy;
    CUevent event;
    CUdeviceptr address;
    size_t size;
};

/* Nodes are in an order in which they could run. Those of child graphs are among them. */
struct fp_graph_plan {
    struct fp_node *nodes;
    struct fp_edge *edges; /* those that reach each node, together */
    size_t node_count, edge_count;
    struct fp_node_name {
        CUgraphNode handle;
        size_t index;
    } * names; /* sorted */
    bool failed;
};

/* NULL if nothing is being recorded, or the graph cannot be read. The functions below accept that. */
struct fp_graph_plan *fp_graph_begin(CUgraph graph);
/* Gives the nodes their own kernels back. Returns whether the call that failed should be made again with those. */
bool fp_graph_restore(struct fp_graph_plan *plan, CUresult result);
/* Keeps the plan for `exec`, or with NULL frees it. */
void fp_graph_end(struct fp_graph_plan *plan, CUgraphExec exec);
void fp_graph_forget(CUgraphExec exec);

CUresult fp_graph_launch(__typeof__(fp_driver.cuGraphLaunch) real, CUgraphExec exec, CUstream stream, bool per_thread);
/* For a node that is not known, one that is never used. */
struct fp_node *fp_graph_node(CUgraphExec exec, CUgraphNode node);
CUresult fp_graph_set_kernel(CUgraphExec exec, CUgraphNode node, const void *parameters, bool second_version);
/* The node has been changed in a way that is not followed. */
void fp_graph_lose(CUgraphExec exec, CUgraphNode node);

/* graph_shape.c: adds the graph's nodes to an empty plan, with their types, edges and streams. */
void fp_graph_read(struct fp_graph_plan *plan, CUgraph graph);
int fp_compare_node_names(const void *a, const void *b);

#endif
