/* Graphs: nodes of work, and the edges between them. An executable graph is a private copy of one. */
#ifndef FP_LIB_EMULATOR_DRIVER_GRAPHS_H
#define FP_LIB_EMULATOR_DRIVER_GRAPHS_H
#include "lib/emulator/driver/work.h"

typedef FP_VEC(CUgraphNode) fp_nodes;

struct CUgraphNode_st {
    CUgraph graph;
    size_t index;
    struct fp_work work;
    FP_VEC(struct fp_edge {
        CUgraphNode from;
        CUgraphEdgeData data;
    })
    edges;              /* that reach it */
    CUgraphNode origin; /* that it is a copy of. It may be gone. */
    bool disabled;
};

struct CUgraph_st {
    fp_nodes nodes;
    bool is_child; /* a node owns it */
    bool captured; /* streams are being captured into it */
};

static inline bool fp_edge_overlaps(CUgraphEdgeData data)
{
    return data.type || data.from_port;
}

CUgraph fp_graph_new(void);
CUgraph fp_graph_clone(CUgraph graph);
/* Accepts NULL. */
void fp_graph_free(CUgraph graph);
/* The copy of a node in a clone or in one of its children, or NULL. */
CUgraphNode fp_graph_find(CUgraph clone, CUgraphNode origin);

/* The node takes the work. */
CUgraphNode fp_graph_add(CUgraph graph, struct fp_work work);
void fp_graph_remove(CUgraphNode node);
void fp_node_set_work(CUgraphNode node, struct fp_work work);
/* Checks a node's parameters, and turns them into work. */
CUresult fp_work_of(CUgraphNodeParams *parameters, struct fp_work *work);

/* Gives a node other parameters of its own type. A kernel keeps its attributes. */
CUresult fp_node_change(CUgraphNode node, CUgraphNodeParams *parameters);

/* Whether these are nodes of the graph. */
CUresult fp_check_nodes(CUgraph graph, const CUgraphNode *nodes, size_t count);
/* Adds those that the set lacks. */
void fp_nodes_join(fp_nodes *set, const CUgraphNode *nodes, size_t count);

#endif
