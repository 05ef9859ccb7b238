#include "lib/report/draft/cures.h"

#include "lib/report/fix.h"
#include "lib/text/kernel.h"

#include <inttypes.h>

bool fp_stores_same_value(const struct fp_trace *trace, const struct fp_race *race)
{
    if (race->accesses[0].site == FP_HOST_COPY || race->accesses[1].site == FP_HOST_COPY)
        return false;
    const struct fp_site *a = &trace->sites.at[race->accesses[0].site], *b = &trace->sites.at[race->accesses[1].site];
    return a->stores_constant && b->stores_constant && a->constant == b->constant && a->size == b->size;
}

static const char *wait_code(const struct fp_edit *edit)
{
    bool reads = edit->modifiers & FP_MOD_READS;
    switch (edit->op) {
    case FP_OP_COPY_COMMIT:
        return "cp.async.commit_group";
    case FP_OP_COPY_WAIT:
        return "cp.async.wait_group 0";
    case FP_OP_BULK_COMMIT:
        return "cp.async.bulk.commit_group";
    case FP_OP_BULK_WAIT:
        return reads ? "cp.async.bulk.wait_group.read 0" : "cp.async.bulk.wait_group 0";
    case FP_OP_WGMMA_COMMIT:
        return "wgmma.commit_group.sync.aligned";
    case FP_OP_WGMMA_WAIT:
        return "wgmma.wait_group.sync.aligned 0";
    case FP_OP_TMEM_WAIT:
        return reads ? "tcgen05.wait::ld.sync.aligned" : "tcgen05.wait::st.sync.aligned";
    default:
        return "cudaGridDependencySynchronize()";
    }
}

static const char *proxy_fence_code(const struct fp_edit *edit)
{
    if (edit->modifiers & FP_MOD_TENSORMAP)
        return edit->order == FP_ORDER_RELEASE ? "fence.proxy.tensormap::generic.release.gpu"
                                               : "fence.proxy.tensormap::generic.acquire.gpu";
    return edit->modifiers & FP_MOD_GLOBAL ? "fence.proxy.async.global" : "fence.proxy.async.shared::cta";
}

static const char *code_of(struct fp_drafting *drafting, const struct fp_edit *edit)
{
    static const char *const barriers[] = {"__syncwarp()", "__syncthreads()",
                                           "cooperative_groups::this_cluster().sync()",
                                           "cooperative_groups::this_grid().sync()"};
    switch (edit->kind) {
    case FP_EDIT_WIDEN_SCOPE:
        return fp_scope_names[edit->scope];
    case FP_EDIT_STRENGTHEN_ORDER:
        return fp_order_names[fp_order_with(drafting->trace->sites.at[edit->site].order, edit->order)];
    case FP_EDIT_WAIT_FOR_MORE:
        return fp_store_format(drafting->store, "%" PRIu32, edit->pending);
    case FP_EDIT_ADD_FENCE:
        return fp_fence_call(edit->scope);
    case FP_EDIT_ADD_PROXY_FENCE:
        return proxy_fence_code(edit);
    case FP_EDIT_ADD_COMMIT:
    case FP_EDIT_ADD_WAIT:
        return wait_code(edit);
    default:
        return fp_edit_adds_barrier(edit->kind) ? barriers[edit->kind - FP_EDIT_ADD_WARP_BARRIER] : NULL;
    }
}

static const char *noun_of(const struct fp_site *site)
{
    if (site->op == FP_OP_FENCE)
        return "fence";
    if (site->op == FP_OP_CLUSTER_ARRIVE)
        return "cluster barrier's arrival";
    if (site->traits & FP_ON_MBARRIER)
        return site->op == FP_OP_MBARRIER_WAIT ? "mbarrier wait" : "mbarrier arrival";
    return site->op == FP_OP_LOAD ? "atomic load" : site->op == FP_OP_STORE ? "atomic store" : "atomic";
}

static char *word_addition(const struct fp_source_edit *edit, const char *place)
{
    static const char *const positions[FP_EDIT_POSITIONS] = {
        "at", "before", "after", "between the reads and the write at", "after the write at"};
    const char *team = edit->kind == FP_EDIT_ADD_WARP_BARRIER    ? "lane of the warp"
                       : edit->kind == FP_EDIT_ADD_BLOCK_BARRIER ? "thread of the block"
                                                                 : "thread of the cluster";
    return fp_format("add %s %s %s%s%s%s%s", edit->code, positions[edit->position], place,
                     edit->outside_branch ? ", at the nearest point that every " : "", edit->outside_branch ? team : "",
                     edit->outside_branch ? " reaches" : "",
                     edit->kind == FP_EDIT_ADD_GRID_BARRIER ? " (with a cooperative launch; or split the kernel there)"
                                                            : "");
}

static char *word_change(const struct fp_source_edit *edit, const struct fp_edit *found, const struct fp_site *site,
                         const char *place)
{
    switch (edit->kind) {
    case FP_EDIT_WIDEN_SCOPE:
        return fp_format("widen the %s at %s to %s scope%s%s%s", noun_of(site), place, edit->code,
                         site->op == FP_OP_FENCE ? " (" : "",
                         site->op == FP_OP_FENCE ? fp_fence_call(found->scope) : "",
                         site->op == FP_OP_FENCE ? ")" : "");
    case FP_EDIT_STRENGTHEN_ORDER:
        return fp_format("give the %s at %s %s order", noun_of(site), place, edit->code);
    case FP_EDIT_LOAD_NORMALLY:
        return fp_format("drop __ldg or const __restrict__ from the load at %s", place);
    case FP_EDIT_WAIT_FOR_WRITES:
        return fp_format("drop .read from the wait at %s, so that it waits for the copy's writes too", place);
    case FP_EDIT_WAIT_FOR_MORE:
        return fp_format("let the wait at %s leave %s of the newest groups running, not %" PRIu32, place, edit->code,
                         site->pending);
    default:
        return fp_format(
            "flip the parity of the mbarrier wait at %s each time that it runs: it names the phase that it "
            "had already seen end, and so passes at once",
            place);
    }
}

static char *word_operation(struct fp_drafting *drafting, const struct fp_event *event)
{
    if (event->type == FP_EVENT_COPY)
        return fp_format("the %s", event->copy.fills ? "memset" : "copy");
    char *stem = fp_kernel_stem(fp_names_demangle(&drafting->names, event->launch.kernel));
    char *words = fp_format("the launch of %s", stem);
    free(stem);
    return words;
}

static char *word_stream_order(struct fp_drafting *drafting, const struct fp_edit *edit)
{
    char *operations[2], *text;
    uint64_t streams[2];
    bool in_graph = true;
    for (int i = 0; i < 2; i++) {
        const struct fp_event *event = &drafting->trace->events.at[edit->events[i]];
        operations[i] = word_operation(drafting, event);
        streams[i] = event->type == FP_EVENT_COPY ? event->copy.stream : event->launch.stream;
        in_graph &= event->type == FP_EVENT_COPY ? event->copy.in_graph : event->launch.in_graph;
    }
    if (in_graph)
        text = fp_format("add an edge to the graph, from %s to %s (in a capture: cudaEventRecord after the first, and "
                         "cudaStreamWaitEvent before the second)",
                         operations[0], operations[1]);
    else
        text = fp_format("make %s in stream %" PRIu64 " wait for %s in stream %" PRIu64
                         " (cudaEventRecord after the earlier, and cudaStreamWaitEvent before the later)",
                         operations[1], streams[1], operations[0], streams[0]);
    free(operations[0]);
    free(operations[1]);
    return text;
}

static struct fp_source_edit restate(struct fp_drafting *drafting, const struct fp_edit *found)
{
    struct fp_source_edit edit = {found->kind, found->position, .code = code_of(drafting, found),
                                  .outside_branch = found->outside_branch};
    char *text;
    if (edit.kind == FP_EDIT_ORDER_STREAMS) {
        text = word_stream_order(drafting, found);
    } else {
        const struct fp_instruction *instruction = fp_draft_instruction(drafting, found->site);
        const struct fp_frame *frame = instruction->file ? &instruction->site.stack[found->frame] : NULL;
        char *place = fp_short_access_place(&(struct fp_execution){.instruction = instruction, .caller = frame});
        edit.file = frame ? frame->file : NULL;
        edit.line = frame ? frame->line : 0;
        text = edit.position ? word_addition(&edit, place) : word_change(&edit, found, &instruction->site, place);
        free(place);
    }
    edit.text = fp_store_text(drafting->store, text);
    free(text);
    return edit;
}

static uint32_t place_of(void *context, uint32_t site)
{
    struct fp_call_paths *paths = context;
    const struct fp_call_path *path = fp_call_path_of(paths, site);
    return (uint32_t)(path - paths->all.at);
}

void fp_draft_cure(struct fp_drafting *drafting, const struct fp_race *race, struct fp_finding *finding)
{
    if (!drafting->repairer)
        drafting->repairer =
            fp_repairer_new(drafting->trace, drafting->options->check_lanes, place_of, &drafting->paths);
    struct fp_repair repair = fp_repair(drafting->repairer, race);
    if (repair.edits.count) {
        finding->cure = FP_STORE_NEW(drafting->store, struct fp_cure);
        finding->cure->checked = repair.replayed;
        FP_LIST_NEW(drafting->store, finding->cure->edits, repair.edits.count);
        for (size_t i = 0; i < repair.edits.count; i++)
            finding->cure->edits.at[i] = restate(drafting, &repair.edits.at[i]);
    }
    struct fp_race_setting setting = {
        .searched = repair.replayed, .different_threads = repair.different_threads, .in_graph = true};
    for (int i = 0; i < 2; i++) {
        const struct fp_access *access = &race->accesses[i];
        const struct fp_trace *trace = drafting->trace;
        const struct fp_copy *copy = access->site == FP_HOST_COPY ? &trace->events.at[access->position].copy : NULL;
        setting.in_graph &= copy ? copy->in_graph : trace->launches.at[access->launch].launch->in_graph;
        setting.staged_copy |= copy && copy->staged;
    }
    fp_word_race(drafting->store, finding, &setting);
    free(repair.edits.at);
}
