#include "lib/tracer/preload/graph.h"

#include "lib/tracer/preload/memory.h"
#include "lib/tracer/preload/order.h"
#include "lib/tracer/preload/twin.h"

#include <stdlib.h>
#include <string.h>

static const unsigned kept_attributes[] = {CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
enum { KEPT_ATTRIBUTES = sizeof kept_attributes / sizeof *kept_attributes };

static CUlaunchAttribute attribute_of(CUgraphNode node, unsigned id)
{
    CUlaunchAttribute attribute;
    memset(&attribute, 0, sizeof attribute);
    if (FP_CU(cuGraphKernelNodeGetAttribute, node, id, &attribute.value) == CUDA_SUCCESS)
        attribute.id = id;
    return attribute;
}

static CUresult set_node(const struct fp_node *node, const CUDA_KERNEL_NODE_PARAMS *parameters)
{
    CUresult result = fp_driver.cuGraphKernelNodeSetParams_v2
                          ? fp_driver.cuGraphKernelNodeSetParams_v2(node->handle, parameters)
                          : FP_CU(cuGraphKernelNodeSetParams, node->handle, (const void *)parameters);
    for (const CUlaunchAttribute *kept = node->attributes; kept < node->attributes + KEPT_ATTRIBUTES; kept++) {
        CUlaunchAttribute now = attribute_of(node->handle, kept->id);
        if (kept->id && memcmp(&now.value.clusterDim, &kept->value.clusterDim, sizeof now.value.clusterDim) != 0)
            FP_CU(cuGraphKernelNodeSetAttribute, node->handle, kept->id, &kept->value);
    }
    return result;
}

/* Which replays count is decided when they are launched, so a wanted kernel is always made ready. */
static CUDA_KERNEL_NODE_PARAMS choose_for(struct fp_node *node, CUDA_KERNEL_NODE_PARAMS p)
{
    CUlaunchConfig config = {p.gridDimX,  p.gridDimY,       p.gridDimZ, p.blockDimX,      p.blockDimY,
                             p.blockDimZ, p.sharedMemBytes, NULL,       node->attributes, KEPT_ATTRIBUTES};
    struct fp_launch_request call = {&config, p.func ? p.func : (CUfunction)p.kern, p.kernelParams, .extra = p.extra};
    bool entered = fp_enter(p.func ? NULL : p.ctx);
    fp_choose(&call, fp_is_wanted(fp_kernel_of(call.function)), &node->choice);
    fp_leave(entered);
    node->choice.notice.launch.dependent = node->dependent;
    /* The driver's own copy of the values is gone once the node has been changed. */
    p.kernelParams = node->choice.parameters;
    p.extra = NULL;
    node->original = p;
    p.func = node->choice.function;
    p.kern = NULL;
    return p;
}

static CUresult swap_kernel(struct fp_node *node)
{
    CUDA_KERNEL_NODE_PARAMS p = {0};
    CUresult result = fp_driver.cuGraphKernelNodeGetParams_v2
                          ? fp_driver.cuGraphKernelNodeGetParams_v2(node->handle, &p)
                          : FP_CU(cuGraphKernelNodeGetParams, node->handle, (void *)&p);
    if (result)
        return result;
    for (unsigned i = 0; i < KEPT_ATTRIBUTES; i++)
        node->attributes[i] = attribute_of(node->handle, kept_attributes[i]);
    p = choose_for(node, p);
    if (node->choice.notice.ticket && set_node(node, &p) != CUDA_SUCCESS)
        fp_choose_original(&node->choice);
    return CUDA_SUCCESS;
}

static CUresult read_node(struct fp_node *node)
{
    CUDA_MEMCPY3D copy;
    CUDA_MEMSET_NODE_PARAMS fill;
    CUDA_MEM_ALLOC_NODE_PARAMS allocation;
    CUresult result;
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return swap_kernel(node);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        if (!(result = FP_CU(cuGraphMemcpyNodeGetParams, node->handle, &copy)))
            node->copy = fp_copy_3d(&copy);
        return result;
    case CU_GRAPH_NODE_TYPE_MEMSET:
        if (!(result = FP_CU(cuGraphMemsetNodeGetParams, node->handle, &fill)))
            node->copy = fp_fill(fill.dst, fill.pitch, fill.width * fill.elementSize, fill.height);
        return result;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
        if (!(result = FP_CU(cuGraphMemAllocNodeGetParams, node->handle, &allocation))) {
            node->address = allocation.dptr;
            node->size = allocation.bytesize;
        }
        return result;
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return FP_CU(cuGraphMemFreeNodeGetParams, node->handle, &node->address);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return FP_CU(cuGraphEventWaitNodeGetEvent, node->handle, &node->event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return FP_CU(cuGraphEventRecordNodeGetEvent, node->handle, &node->event);
    default:
        return CUDA_SUCCESS;
    }
}

static void free_plan(struct fp_graph_plan *plan)
{
    if (!plan)
        return;
    free(plan->nodes);
    free(plan->edges);
    free(plan->names);
    free(plan);
}

struct fp_graph_plan *fp_graph_begin(CUgraph graph)
{
    struct fp_graph_plan *plan = graph && fp_session() ? calloc(1, sizeof *plan) : NULL;
    if (plan)
        fp_graph_read(plan, graph);
    if (!plan || plan->failed) {
        free_plan(plan);
        return NULL;
    }
    for (struct fp_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        if (read_node(node) != CUDA_SUCCESS)
            node->type = FP_NODE_UNKNOWN;
    return plan;
}

bool fp_graph_restore(struct fp_graph_plan *plan, CUresult result)
{
    bool swapped = false;
    for (size_t i = 0; plan && i < plan->node_count; i++) {
        struct fp_node *node = &plan->nodes[i];
        if (node->choice.notice.ticket) {
            swapped = true;
            set_node(node, &node->original);
            if (result)
                fp_choose_original(&node->choice);
        }
        free(node->choice.parameters);
        node->choice.parameters = NULL;
    }
    return swapped && result;
}

/* After an update, the program still names nodes by their handles in the graph that it first instantiated. */
void fp_graph_end(struct fp_graph_plan *plan, CUgraphExec exec)
{
    if (!exec) {
        free_plan(plan);
        return;
    }
    struct fp_graph_plan *old = fp_table_get(FP_KEY_GRAPH, exec, NULL);
    if (old && plan && old->node_count == plan->node_count) {
        memcpy(plan->names, old->names, old->node_count * sizeof *old->names);
        for (size_t i = 0; i < old->node_count; i++)
            plan->nodes[i].disabled = old->nodes[i].disabled;
    }
    fp_table_set(FP_KEY_GRAPH, exec, NULL, plan);
    free_plan(old);
}

void fp_graph_forget(CUgraphExec exec)
{
    fp_graph_end(NULL, exec);
}

struct fp_node *fp_graph_node(CUgraphExec exec, CUgraphNode node)
{
    static _Thread_local struct fp_node unused;
    struct fp_graph_plan *plan = fp_table_get(FP_KEY_GRAPH, exec, NULL);
    const struct fp_node_name *name =
        plan ? bsearch(&node, plan->names, plan->node_count, sizeof *name, fp_compare_node_names) : NULL;
    unused = (struct fp_node){.type = FP_NODE_UNKNOWN};
    return name ? &plan->nodes[name->index] : &unused;
}

void fp_graph_lose(CUgraphExec exec, CUgraphNode node)
{
    struct fp_node *lost = fp_graph_node(exec, node);
    if (lost->type == CU_GRAPH_NODE_TYPE_GRAPH)
        fp_graph_forget(exec);
    else
        lost->type = FP_NODE_UNKNOWN;
}

static CUresult set_exec_node(CUgraphExec exec, CUgraphNode node, const void *parameters, bool second_version)
{
    return second_version ? FP_CU(cuGraphExecKernelNodeSetParams_v2, exec, node, parameters)
                          : FP_CU(cuGraphExecKernelNodeSetParams, exec, node, parameters);
}

CUresult fp_graph_set_kernel(CUgraphExec exec, CUgraphNode node, const void *parameters, bool second_version)
{
    struct fp_node *known = fp_graph_node(exec, node), changed = *known;
    if (!parameters || known->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return set_exec_node(exec, node, parameters, second_version);
    CUDA_KERNEL_NODE_PARAMS p = {0};
    memcpy(&p, parameters, second_version ? sizeof p : offsetof(CUDA_KERNEL_NODE_PARAMS, kern));
    p = choose_for(&changed, p);
    if (changed.choice.notice.ticket && set_exec_node(exec, node, &p, second_version) != CUDA_SUCCESS)
        fp_choose_original(&changed.choice);
    free(changed.choice.parameters);
    changed.choice.parameters = NULL;
    CUresult result =
        changed.choice.notice.ticket ? CUDA_SUCCESS : set_exec_node(exec, node, parameters, second_version);
    if (result == CUDA_SUCCESS)
        *known = changed;
    return result;
}

static bool is_kernel(const struct fp_node *node)
{
    return node->type == CU_GRAPH_NODE_TYPE_KERNEL && !node->disabled;
}

/* Returns whether the replay has anything to record. */
static bool take_turns(struct fp_graph_plan *plan)
{
    bool records = false;
    for (struct fp_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        node->left_out = is_kernel(node) && !(fp_is_wanted(node->choice.kernel) && fp_take_turn());
        records |= is_kernel(node) && !node->left_out && node->choice.notice.ticket;
    }
    return records;
}

static void tell_kernel(const struct fp_node *node, uint64_t stream, bool by_twin)
{
    struct fp_choice choice = node->choice;
    choice.notice.launch.stream = stream;
    choice.notice.launch.in_graph = true;
    choice.notice.launch.excluded |= node->left_out;
    choice.notice.ticket = by_twin ? 0 : choice.notice.ticket;
    fp_announce(&choice);
}

static void tell_work(const struct fp_node *node, uint64_t stream, bool by_twin)
{
    struct fp_copy_call copy = {.rows = node->copy.rows};
    copy.rows.in_graph = true;
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        tell_kernel(node, stream, by_twin);
        break;
    case CU_GRAPH_NODE_TYPE_MEMCPY:
    case CU_GRAPH_NODE_TYPE_MEMSET:
        fp_note_copy(stream, copy, false);
        break;
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        fp_note_pooled(stream, node->address, node->size);
        break;
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        fp_note_sync(node->type == CU_GRAPH_NODE_TYPE_WAIT_EVENT ? FP_EVENT_WAIT : FP_EVENT_RECORD, stream,
                     node->event);
        break;
    case CU_GRAPH_NODE_TYPE_HOST:
    case CU_GRAPH_NODE_TYPE_GRAPH:
    case CU_GRAPH_NODE_TYPE_EMPTY:
        break;
    default:
        fp_note_gap("a graph has a node whose work is not recorded, such as a conditional one");
    }
}

static const void *event_of(const struct fp_node *node, enum fp_port port)
{
    return (const char *)node + port * sizeof(void *);
}

/* Replays of one graph never overlap: each waits for an event, named by `exec`, that the one before recorded. */
static void tell_replay(const struct fp_graph_plan *plan, CUgraphExec exec, uint64_t launched_on, bool by_twin)
{
    fp_note_sync(FP_EVENT_WAIT, launched_on, exec);
    for (const struct fp_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++) {
        uint64_t stream = node->stream == FP_NO_STREAM ? launched_on : node->stream;
        for (size_t i = node->first_edge; i < node->first_edge + node->edge_count; i++)
            if (plan->nodes[plan->edges[i].from].stream != node->stream)
                fp_note_sync(FP_EVENT_WAIT, stream, event_of(&plan->nodes[plan->edges[i].from], plan->edges[i].port));
        if (node->signals & 1U << FP_PORT_START)
            fp_note_sync(FP_EVENT_RECORD, stream, event_of(node, FP_PORT_START));
        if (!node->disabled)
            tell_work(node, stream, by_twin);
        if (node->signals & 1U << FP_PORT_TRIGGER)
            fp_note_trigger_event(stream, event_of(node, FP_PORT_TRIGGER));
        if (node->signals & 1U << FP_PORT_END || node->type == CU_GRAPH_NODE_TYPE_HOST)
            fp_note_sync(FP_EVENT_RECORD, stream, node);
    }
    fp_note_sync(FP_EVENT_RECORD, launched_on, exec);
    /* A host node may tell the program that what it waited for has ended. */
    for (const struct fp_node *node = plan->nodes; node < plan->nodes + plan->node_count; node++)
        if (node->type == CU_GRAPH_NODE_TYPE_HOST)
            fp_note_sync(FP_EVENT_SYNC, 0, node);
}

CUresult fp_graph_launch(__typeof__(fp_driver.cuGraphLaunch) real, CUgraphExec exec, CUstream stream, bool per_thread)
{
    struct fp_graph_plan *plan = fp_table_get(FP_KEY_GRAPH, exec, NULL);
    uint64_t id = fp_stream_of(stream, per_thread);
    if (id == FP_NO_STREAM)
        return fp_twin_launch(real, exec, false, stream, per_thread);
    bool by_twin = plan && !take_turns(plan) && fp_twin_of(exec);
    if (plan)
        tell_replay(plan, exec, id, by_twin);
    CUresult result = fp_twin_launch(real, exec, by_twin, stream, per_thread);
    if (!plan && result == CUDA_SUCCESS)
        fp_note_unseen("a graph was launched whose nodes are not known");
    for (size_t i = 0; plan && result && !by_twin && i < plan->node_count; i++)
        if (is_kernel(&plan->nodes[i]) && plan->nodes[i].choice.notice.ticket)
            fp_say((struct fp_message){FP_SAY_FAILED, .ticket = plan->nodes[i].choice.notice.ticket}, NULL, NULL);
    return result;
}
