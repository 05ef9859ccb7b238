#include "lib/report/instruction.h"

#include <inttypes.h>

const struct fp_instruction fp_copy_by_host = {.site = {.op = FP_OP_UNSUPPORTED, .opcode = "", .function = ""},
                                               .host = FP_HOST_COPIES};

const struct fp_instruction fp_free_by_host = {.site = {.op = FP_OP_UNSUPPORTED, .opcode = "", .function = ""},
                                               .host = FP_HOST_FREES};

static char *place_name(const struct fp_instruction *instruction, const char *file)
{
    if (instruction->host)
        return fp_copy_string(instruction->host == FP_HOST_FREES ? "host free" : "host copy");
    if (file)
        return fp_format("%s:%" PRIu32, file, instruction->line);
    return fp_format("%s#%" PRIu32, instruction->site.function, instruction->number);
}

char *fp_place_name(const struct fp_instruction *instruction)
{
    return place_name(instruction, instruction->file);
}

char *fp_short_place_name(const struct fp_instruction *instruction)
{
    return place_name(instruction, instruction->file ? fp_base_name(instruction->file) : NULL);
}

struct fp_frame fp_access_frame(const struct fp_execution *access)
{
    return access->caller ? *access->caller : fp_instruction_frame(access->instruction);
}

char *fp_short_access_place(const struct fp_execution *access)
{
    return access->caller ? fp_format("%s:%" PRIu32, fp_base_name(access->caller->file), access->caller->line)
                          : fp_short_place_name(access->instruction);
}

char *fp_short_place_and_caller(const struct fp_instruction *instruction)
{
    const struct fp_site *site = &instruction->site;
    char *place = fp_short_place_name(instruction);
    for (uint32_t i = 0, passed = 0; i < site->depth; i++) {
        if (!fp_frame_counts(site, &site->stack[i]) || !passed++)
            continue;
        char *longer =
            fp_format("%s (called from %s:%" PRIu32 ")", place, fp_base_name(site->stack[i].file), site->stack[i].line);
        free(place);
        return longer;
    }
    return place;
}

int fp_compare_places(const struct fp_instruction *a, const struct fp_instruction *b)
{
    FP_ORDER_BY(FP_COMPARE(!a->file, !b->file));
    FP_ORDER_BY(a->file ? fp_compare_text(a->file, b->file) : fp_compare_text(a->site.function, b->site.function));
    return a->file ? FP_COMPARE(a->line, b->line) : FP_COMPARE(a->number, b->number);
}

const char *fp_base_name(const char *path)
{
    const char *base = strchr(path, 0);
    while (base > path && base[-1] != '/' && base[-1] != '\\')
        base--;
    return base;
}

bool fp_is_asynchronous(const struct fp_execution *access)
{
    return access->instruction->site.traits & FP_ASYNC;
}

bool fp_is_atomic(const struct fp_execution *access)
{
    return access->instruction->site.scope && access->instruction->site.order != FP_ORDER_VOLATILE;
}

const char *fp_access_noun(const struct fp_execution *access)
{
    const struct fp_site *site = &access->instruction->site;
    if (site->op == FP_OP_ATOMIC || site->op == FP_OP_REDUCE)
        return "atomic";
    if (access->instruction->host)
        return access->instruction->host == FP_HOST_FREES ? "free" : access->writes ? "write" : "read";
    if (site->op == FP_OP_MBARRIER_INIT || site->op == FP_OP_MBARRIER_INVAL)
        return site->op == FP_OP_MBARRIER_INIT ? "mbarrier initialization" : "mbarrier invalidation";
    if (site->op == FP_OP_HEAP_FREE)
        return "free";
    if (!(site->traits & FP_ACCESS))
        return site->traits & FP_ON_MBARRIER ? "mbarrier operation" : "barrier";
    if (fp_is_asynchronous(access))
        return access->writes ? "asynchronous write" : "asynchronous read";
    if (site->order == FP_ORDER_VOLATILE)
        return access->writes ? "volatile write" : "volatile read";
    if (fp_is_atomic(access))
        return access->writes ? "atomic write" : "atomic read";
    return access->writes ? "write" : "read";
}
