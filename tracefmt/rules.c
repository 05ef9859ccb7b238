#include "tracefmt/rules.h"

#include "tracefmt/layout.h"

static const char *check_site(const struct fp_site *site)
{
    if (site->op >= FP_OPS || site->order >= FP_ORDERS || site->scope >= FP_SCOPES || site->rmw >= FP_RMWS)
        return "a site has an unknown op, order, scope or rmw";
    if (site->modifiers >> FP_MODIFIERS)
        return "a site has an unknown modifier";
    if (site->used_bytes && (site->op != FP_OP_LOAD || site->size > 32 || (uint64_t)site->used_bytes >> site->size))
        return "`used_bytes` must name bytes of a load of at most 32";
    unsigned traits = fp_site_traits(site);
    bool has_order = traits & FP_ACCESS && !(traits & FP_ASYNC) && site->order >= FP_ORDER_VOLATILE;
    bool needs_scope = has_order || site->op == FP_OP_FENCE || site->op == FP_OP_ATOMIC || site->op == FP_OP_REDUCE;
    if (needs_scope && site->scope == FP_SCOPE_NONE)
        return "a fence, an atomic or a strong access has no scope";
    if (traits & FP_ACCESS && !(traits & FP_RANGED) && (site->size < 1 || site->size > FP_MAX_ACCESS_BYTES))
        return "the size of an access must be from 1 to 256";
    if (site->depth > FP_MAX_FRAMES)
        return "a call stack is over the limit of 1024 frames";
    for (uint32_t i = 0; i < site->depth; i++)
        if (!site->stack[i].file)
            return "a frame has no file";
    return site->opcode && site->function ? NULL : "a site has no opcode or no function";
}

static bool within(const uint32_t dims[3], uint32_t most_x, uint32_t most_others)
{
    return dims[0] - 1 < most_x && dims[1] - 1 < most_others && dims[2] - 1 < most_others;
}

static const char *check_launch(const struct fp_launch *launch)
{
    if (!within(launch->grid, 1U << 31, UINT16_MAX))
        return "a grid must be from 1 x 1 x 1 to 2147483648 x 65535 x 65535 blocks";
    if (!within(launch->block, FP_MAX_BLOCK_THREADS, FP_MAX_BLOCK_THREADS) ||
        fp_volume(launch->block) > FP_MAX_BLOCK_THREADS)
        return "a block must have from 1 to 1024 threads";
    if (!within(launch->cluster, FP_MAX_CLUSTER_BLOCKS, FP_MAX_CLUSTER_BLOCKS) ||
        fp_volume(launch->cluster) > FP_MAX_CLUSTER_BLOCKS)
        return "a cluster must have from 1 to 256 blocks";
    return launch->kernel ? NULL : "a launch has no kernel name";
}

static const char *check_fields(const struct fp_event *event, const struct fp_so_far *so_far)
{
    switch (event->type) {
    case FP_EVENT_SITE:
        return so_far->sites < FP_MAX_SITES ? check_site(&event->site) : "over the limit of 16777216 sites";
    case FP_EVENT_LAUNCH:
        return so_far->launches < FP_NO_LAUNCH ? check_launch(&event->launch) : "over the limit of 2^32 launches";
    case FP_EVENT_ALLOC:
        if (event->alloc.address + event->alloc.size < event->alloc.size)
            return "an allocation runs past the end of the address space";
        return event->alloc.memory < FP_MEMORIES ? NULL : "an allocation is of an unknown kind of memory";
    case FP_EVENT_COPY:
        if (FP_MAX(event->copy.dst, event->copy.src) + event->copy.size < event->copy.size)
            return "a copy runs past the end of the address space";
        return NULL;
    case FP_EVENT_LAUNCH_END:
        for (uint32_t i = 0; i < event->launch_end.counter_count; i++)
            if (!event->launch_end.counters[i].name)
                return "a counter has no name";
        return event->launch_end.launch < so_far->launches ? NULL : "the end of a launch that never began";
    case FP_EVENT_GAP:
        if (event->gap.launch != FP_NO_LAUNCH && event->gap.launch >= so_far->launches)
            return "a gap in a launch that never began";
        return event->gap.reason ? NULL : "a gap has no reason";
    default:
        return event->type < FP_EVENT_TYPES ? NULL : "an event of an unknown type";
    }
}

const char *fp_check_event(const struct fp_event *event, struct fp_so_far *so_far)
{
    if (so_far->ended)
        return "something follows the end of the trace";
    if ((event->type == FP_EVENT_HEADER) != (so_far->events == 0))
        return so_far->events ? "a second header" : "the trace does not start with a header";
    const char *cause = check_fields(event, so_far);
    if (cause)
        return cause;
    so_far->events++;
    so_far->sites += event->type == FP_EVENT_SITE;
    so_far->launches += event->type == FP_EVENT_LAUNCH;
    so_far->ended = event->type == FP_EVENT_END;
    return NULL;
}

const char *fp_check_space(unsigned traits, enum fp_space space)
{
    if (!(traits & FP_ADDRESSED))
        return space == FP_SPACE_NONE ? NULL : "an address on an instruction that takes none";
    if (space == FP_SPACE_NONE || space > FP_SPACE_LOCAL)
        return "the instruction needs an address";
    if (traits & FP_SHARED_ONLY && space != FP_SPACE_SHARED)
        return "the address of an mbarrier or of a matrix operand must be shared";
    return NULL;
}

const char *fp_check_range(const struct fp_values *values, uint32_t mask)
{
    if (!values->value.present)
        return "a bulk copy or a wgmma read needs its bytes in `value`";
    FP_EACH_LANE (lane, mask)
        if (fp_operand_at(&values->value, mask, lane) > FP_MAX_RANGE_BYTES)
            return "a bulk copy or a wgmma read is over the limit of 1048576 bytes";
    return NULL;
}
