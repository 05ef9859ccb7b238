#include "lib/report/draft/drafting.h"

#include "lib/support/assert.h"

#include <inttypes.h>
#include <stdio.h>

void fp_drafting_start(struct fp_drafting *drafting, const struct fp_trace *trace,
                       const struct fp_analysis_options *options, const struct fp_result *result,
                       struct fp_report *draft)
{
    *draft = (struct fp_report){0};
    *drafting = (struct fp_drafting){trace,
                                     options,
                                     result,
                                     draft,
                                     &draft->store,
                                     .names = {.trace = trace},
                                     .anchors = {.names = &drafting->names},
                                     .paths = {.anchors = &drafting->anchors}};
}

void fp_drafting_end(struct fp_drafting *drafting)
{
    fp_call_paths_free(&drafting->paths);
    fp_anchors_free(&drafting->anchors);
    fp_names_free(&drafting->names);
    fp_repairer_free(drafting->repairer);
    free(drafting->instructions);
    free(drafting->kernels);
}

static const char *demangled(struct fp_drafting *drafting, const char *symbol)
{
    return symbol ? fp_store_text(drafting->store, fp_names_demangle(&drafting->names, symbol)) : NULL;
}

static const struct fp_instruction *copy_site(struct fp_drafting *drafting, uint32_t index)
{
    struct fp_store *store = drafting->store;
    const struct fp_site *site = &drafting->trace->sites.at[index];
    struct fp_frame *stack = fp_arena_zeroed(&store->arena, site->depth, sizeof *stack);
    for (uint32_t i = 0; i < site->depth; i++) {
        stack[i] = site->stack[i];
        stack[i].file = fp_store_text(store, stack[i].file);
        stack[i].function = demangled(drafting, stack[i].function);
    }
    struct fp_instruction *instruction = FP_STORE_NEW(store, struct fp_instruction);
    instruction->site = *site;
    instruction->site.opcode = fp_store_text(store, site->opcode);
    instruction->site.function = demangled(drafting, site->function);
    instruction->site.stack = stack;
    const struct fp_frame *frame = fp_site_frame(&instruction->site);
    instruction->file = frame ? frame->file : NULL;
    instruction->line = frame ? frame->line : 0;
    instruction->text_hash = frame ? frame->text_hash : 0;
    instruction->number = frame ? 0 : fp_anchored(&drafting->anchors, index)->instruction;
    return instruction;
}

const struct fp_instruction *fp_draft_instruction(struct fp_drafting *drafting, uint32_t site)
{
    if (site == FP_HOST_COPY)
        return &fp_copy_by_host;
    FP_ASSERT(site < drafting->trace->sites.count);
    if (!drafting->instructions)
        FP_NEW(drafting->instructions, drafting->trace->sites.count);
    if (!drafting->instructions[site])
        drafting->instructions[site] = copy_site(drafting, site);
    return drafting->instructions[site];
}

struct fp_execution fp_draft_execution(struct fp_drafting *drafting, const struct fp_access *access)
{
    struct fp_execution execution = {.instruction = fp_draft_instruction(drafting, access->site),
                                     .writes = access->writes};
    if (access->site == FP_HOST_COPY) {
        const struct fp_event *event = &drafting->trace->events.at[access->position];
        bool frees = event->type == FP_EVENT_FREE;
        FP_ASSERT(frees || event->type == FP_EVENT_COPY);
        execution.instruction = frees ? &fp_free_by_host : &fp_copy_by_host;
        execution.stream = frees ? event->free.stream : event->copy.stream;
        execution.size = frees ? 0 : event->copy.size;
        return execution;
    }
    const struct fp_launch *launch = drafting->trace->launches.at[access->launch].launch;
    execution.launch = access->launch;
    execution.stream = launch->stream;
    fp_coordinates(launch->grid, access->block, execution.block);
    fp_coordinates(launch->block, access->thread, execution.thread);
    execution.warp = access->thread / 32U;
    execution.lane = access->thread % 32U;
    execution.position = access->position;
    return execution;
}

const struct fp_frame *fp_draft_caller(struct fp_drafting *drafting, uint32_t index, uint32_t other)
{
    struct fp_call_paths *paths = &drafting->paths;
    uint32_t steps = fp_frames_to_caller(paths, fp_call_path_of(paths, index),
                                         other == FP_HOST_COPY ? NULL : fp_call_path_of(paths, other));
    const struct fp_site *site = &fp_draft_instruction(drafting, index)->site;
    for (uint32_t i = 0, passed = 0; steps && i < site->depth; i++)
        if (fp_frame_counts(site, &site->stack[i]) && passed++ == steps)
            return &site->stack[i];
    return NULL;
}

const char *fp_draft_kernel(struct fp_drafting *drafting, uint32_t kernel)
{
    if (!drafting->kernels)
        FP_NEW(drafting->kernels, drafting->trace->kernels.count);
    if (!drafting->kernels[kernel])
        drafting->kernels[kernel] = demangled(drafting, drafting->trace->kernels.at[kernel]);
    return drafting->kernels[kernel];
}

const char *fp_draft_kernel_of(struct fp_drafting *drafting, uint32_t launch)
{
    return fp_draft_kernel(drafting, drafting->trace->launches.at[launch].kernel);
}

const char *fp_draft_fingerprint(struct fp_drafting *drafting, uint64_t first, uint64_t second)
{
    char digits[17];
    snprintf(digits, sizeof digits, "%016" PRIx64, fp_hash_number(FP_MIN(first, second), FP_MAX(first, second)));
    return fp_store_unique_text(drafting->store, digits);
}

bool fp_draft_wants(const struct fp_drafting *drafting, enum fp_category category, enum fp_space space)
{
    const struct fp_filters *filters = &drafting->draft->filters;
    return (!filters->space || filters->space == space) && (!filters->category || filters->category == category);
}
