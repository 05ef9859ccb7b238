#include "lib/report/json/members.h"

static void code_stopped_warp(const struct fp_codec *codec, void *item)
{
    struct fp_stopped_warp *warp = item;
    fp_code_indexes(codec, "block", warp->block, 3);
    fp_code_index(codec, "warp", &warp->warp);
    if (fp_code_has(codec, "space", warp->space)) {
        FP_CODE_NAME(codec, "space", &warp->space, fp_space_names, FP_SPACE_NONE);
        fp_code_address(codec, "address", &warp->address);
    }
    warp->at_block_barrier = fp_code_has(codec, "barrier", warp->at_block_barrier);
    if (warp->at_block_barrier)
        fp_code_index(codec, "barrier", &warp->barrier);
}

static void code_stopped_threads(const struct fp_codec *codec, void *item)
{
    static const char *const states[FP_THREAD_STATES] = {"at-barrier", "spinning", "running", "at-mbarrier"};
    struct fp_stopped_threads *group = item;
    FP_CODE_NAME(codec, "state", &group->state, states, FP_RUNNING);
    fp_code_object(codec, "site", &group->instruction, fp_code_instruction_in_full);
    fp_code_count(codec, "warps", &group->warps);
    fp_code_count(codec, "threads", &group->threads);
    FP_CODE_LIST(codec, "examples", group->examples, code_stopped_warp);
    fp_code_optional_text(codec, "cause", &group->cause);
    if (fp_code_has(codec, "writer", group->writer))
        FP_CODE_POINTER(codec, "writer", group->writer, fp_code_execution_in_full);
}

static void code_strays(const struct fp_codec *codec, void *item)
{
    struct fp_stray_accesses *strays = item;
    fp_code_object(codec, "site", &strays->example, fp_code_execution_in_full);
    fp_code_address(codec, "address", &strays->address);
    fp_code_count(codec, "count", &strays->count);
}

static void code_mbarriers(const struct fp_codec *codec, void *item)
{
    struct fp_open_mbarriers *group = item;
    fp_code_object(codec, "site", &group->init, fp_code_instruction_in_full);
    fp_code_count(codec, "count", &group->count);
    fp_code_count(codec, "phases", &group->phases);
    fp_code_number(codec, "arrivals", &group->arrivals);
    fp_code_number(codec, "arrivals_due", &group->arrivals_due);
    fp_code_number(codec, "bytes_due", &group->bytes_due);
    fp_code_indexes(codec, "block", group->block, 3);
    fp_code_address(codec, "address", &group->address);
}

void fp_code_postmortem(const struct fp_codec *codec, void *item)
{
    struct fp_postmortem *postmortem = item;
    fp_code_index(codec, "launch", &postmortem->launch);
    fp_code_text(codec, "kernel", &postmortem->kernel);
    fp_code_nullable_text(codec, "error", &postmortem->error);
    fp_code_number(codec, "warps", &postmortem->warps);
    fp_code_count(codec, "started", &postmortem->started);
    fp_code_count(codec, "finished", &postmortem->finished);
    FP_CODE_LIST(codec, "unfinished", postmortem->unfinished, code_stopped_threads);
    FP_CODE_LIST(codec, "outside_allocations", postmortem->strays, code_strays);
    FP_CODE_LIST(codec, "mbarriers", postmortem->mbarriers, code_mbarriers);
    fp_code_optional_text(codec, "trace", &postmortem->trace);
}
