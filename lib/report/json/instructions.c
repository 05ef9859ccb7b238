#include "lib/report/json/members.h"

#define HOST_COPY "host_copy"
#define HOST_FREE "host_free"

/* A bare instruction is only named. A brief one may be quoted, and one in full has its callers too. */
enum detail { BARE, BRIEF, IN_FULL };

static void code_text_hash(const struct fp_codec *codec, uint64_t *hash)
{
    if (fp_code_has(codec, "text_hash", *hash))
        fp_code_address(codec, "text_hash", hash);
}

static void code_frame(const struct fp_codec *codec, void *item)
{
    struct fp_frame *frame = item;
    fp_code_text(codec, "file", &frame->file);
    fp_code_index(codec, "line", &frame->line);
    code_text_hash(codec, &frame->text_hash);
}

static void code_stack(const struct fp_codec *codec, struct fp_site *site)
{
    FP_LIST(const struct fp_frame) frames = {site->stack, site->depth};
    FP_CODE_LIST(codec, "stack", frames, code_frame);
    site->stack =
        codec->writer ? frames.at : fp_store_shared(codec->store, frames.at, frames.count * sizeof *frames.at);
    site->depth = (uint32_t)frames.count;
}

static void code_device_instruction(const struct fp_codec *codec, struct fp_instruction *instruction,
                                    enum detail detail)
{
    struct fp_site *site = &instruction->site;
    fp_code_nullable_text(codec, "file", &instruction->file);
    if (fp_code_unless_null(codec, "line", instruction->file) && instruction->file)
        fp_code_index(codec, "line", &instruction->line);
    if (instruction->file && detail != BARE)
        code_text_hash(codec, &instruction->text_hash);
    if (!instruction->file) {
        fp_code_text(codec, "function", &site->function);
        fp_code_index(codec, "instruction", &instruction->number);
    }
    FP_CODE_NAME(codec, "op", &site->op, fp_op_names, FP_OP_UNSUPPORTED);
    fp_code_text(codec, "opcode", &site->opcode);
    FP_CODE_NAME(codec, "scope", &site->scope, fp_scope_names, FP_SCOPE_NONE);
    if (instruction->file && (detail == IN_FULL || !codec->writer))
        fp_code_text(codec, "function", &site->function);
    if (detail == IN_FULL)
        code_stack(codec, site);
}

static const struct fp_instruction *read_instruction(const struct fp_codec *codec, enum detail detail)
{
    if (fp_json_is(codec->object, "op", HOST_COPY))
        return &fp_copy_by_host;
    if (fp_json_is(codec->object, "op", HOST_FREE))
        return &fp_free_by_host;
    /* Equal instructions are shared by their bytes, so those between members must be zero too. */
    struct fp_instruction instruction;
    memset(&instruction, 0, sizeof instruction);
    code_device_instruction(codec, &instruction, detail);
    FP_CODE_NAME(codec, "order", &instruction.site.order, fp_order_names, FP_ORDER_NONE);
    instruction.site.traits = fp_site_traits(&instruction.site);
    return fp_store_shared(codec->store, &instruction, sizeof instruction);
}

static void code_instruction(const struct fp_codec *codec, const struct fp_instruction **shared, enum detail detail)
{
    if (!codec->writer) {
        *shared = read_instruction(codec, detail);
    } else if ((*shared)->host) {
        fp_write_text(codec->writer, "file", NULL);
        fp_write_text(codec->writer, "line", NULL);
        fp_write_text(codec->writer, "op", (*shared)->host == FP_HOST_FREES ? HOST_FREE : HOST_COPY);
    } else {
        struct fp_instruction copy = **shared;
        code_device_instruction(codec, &copy, detail);
    }
}

void fp_code_instruction(const struct fp_codec *codec, void *item)
{
    code_instruction(codec, item, BRIEF);
}

void fp_code_instruction_in_full(const struct fp_codec *codec, void *item)
{
    code_instruction(codec, item, IN_FULL);
}

static void code_nearby_sync(const struct fp_codec *codec, void *item)
{
    struct fp_nearby_sync *sync = item;
    code_instruction(codec, &sync->instruction, BARE);
    if (fp_code_has(codec, "times", sync->times > 1))
        fp_code_count(codec, "times", &sync->times);
    if (fp_code_has(codec, "other_lanes", sync->other_lanes))
        fp_code_flag(codec, "other_lanes", &sync->other_lanes);
}

static void code_execution(const struct fp_codec *codec, struct fp_execution *execution, enum detail detail)
{
    code_instruction(codec, &execution->instruction, detail);
    bool by_host = execution->instruction->host;
    if (codec->writer && !by_host)
        fp_write_text(codec->writer, "order", fp_order_names[execution->instruction->site.order]);
    if (codec->writer)
        fp_write_text(codec->writer, "access", execution->writes ? "write" : "read");
    else
        execution->writes = fp_json_is(codec->object, "access", "write");
    if (!by_host)
        fp_code_index(codec, "launch", &execution->launch);
    fp_code_id(codec, "stream", &execution->stream);
    if (by_host) {
        fp_code_count(codec, "size", &execution->size);
        return;
    }
    fp_code_indexes(codec, "block", execution->block, 3);
    fp_code_indexes(codec, "thread", execution->thread, 3);
    fp_code_index(codec, "warp", &execution->warp);
    if (fp_code_has(codec, "lane", execution->lane < 32))
        fp_code_index(codec, "lane", &execution->lane);
    else
        execution->lane = 32;
    fp_code_count(codec, "position", &execution->position);
    fp_code_optional_text(codec, "kernel", &execution->kernel);
    if (fp_code_has(codec, "caller", execution->caller))
        FP_CODE_POINTER(codec, "caller", execution->caller, code_frame);
    if (!fp_code_has(codec, "epoch", execution->has_context))
        return;
    execution->has_context = true;
    fp_code_count(codec, "epoch", &execution->epoch);
    FP_CODE_LIST(codec, "before", execution->before, code_nearby_sync);
    FP_CODE_LIST(codec, "after", execution->after, code_nearby_sync);
}

void fp_code_execution(const struct fp_codec *codec, void *item)
{
    code_execution(codec, item, BRIEF);
}

void fp_code_execution_in_full(const struct fp_codec *codec, void *item)
{
    code_execution(codec, item, IN_FULL);
}
