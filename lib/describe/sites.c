#include "lib/describe/sites.h"

#include <inttypes.h>

static void add_frame(cJSON *object, const struct fp_frame *frame)
{
    fp_json_add_text(object, "file", frame ? frame->file : NULL);
    fp_json_add(object, "line", frame ? cJSON_CreateNumber(frame->line) : cJSON_CreateNull());
}

cJSON *fp_describe_site(struct fp_places *places, uint32_t index)
{
    const struct fp_site *site = &places->trace->sites.at[index];
    cJSON *object = cJSON_CreateObject();
    add_frame(object, fp_site_frame(site));
    if (!site->depth) {
        fp_json_add_text(object, "function", fp_function_name(places, index));
        fp_json_add_count(object, "instruction", fp_placed(places, index)->instruction);
    }
    fp_json_add_text(object, "op", fp_op_names[site->op]);
    fp_json_add_text(object, "opcode", site->opcode);
    fp_json_add_text(object, "scope", fp_scope_names[site->scope]);
    return object;
}

cJSON *fp_describe_site_fully(struct fp_places *places, uint32_t index)
{
    const struct fp_site *site = &places->trace->sites.at[index];
    cJSON *object = fp_describe_site(places, index);
    if (site->depth)
        fp_json_add_text(object, "function", fp_function_name(places, index));
    cJSON *stack = fp_json_add(object, "stack", cJSON_CreateArray());
    for (uint32_t i = 0; i < site->depth; i++)
        add_frame(fp_json_append(stack, cJSON_CreateObject()), &site->stack[i]);
    return object;
}

void fp_add_coordinates(cJSON *object, const char *key, const uint32_t dims[3], uint64_t index)
{
    uint32_t xyz[3];
    fp_coordinates(dims, index, xyz);
    fp_json_add(object, key, cJSON_CreateDoubleArray((double[]){xyz[0], xyz[1], xyz[2]}, 3));
}

cJSON *fp_add_accessor(cJSON *site, const struct fp_trace *trace, const struct fp_access *access)
{
    const struct fp_launch *launch = trace->launches.at[access->launch].launch;
    fp_json_add_text(site, "order", fp_order_names[trace->sites.at[access->site].order]);
    fp_json_add_text(site, "access", access->writes ? "write" : "read");
    fp_json_add_count(site, "launch", access->launch);
    fp_json_add_format(site, "stream", "%" PRIu64, launch->stream);
    fp_add_coordinates(site, "block", launch->grid, access->block);
    fp_add_coordinates(site, "thread", launch->block, access->thread);
    fp_json_add_count(site, "warp", access->thread / 32);
    fp_json_add_count(site, "position", access->position);
    return site;
}

cJSON *fp_describe_host_copy(const struct fp_trace *trace, const struct fp_access *access)
{
    const struct fp_copy *copy = &trace->events.at[access->position].copy;
    cJSON *object = cJSON_CreateObject();
    add_frame(object, NULL);
    fp_json_add_text(object, "op", "host_copy");
    fp_json_add_text(object, "access", access->writes ? "write" : "read");
    fp_json_add_format(object, "stream", "%" PRIu64, copy->stream);
    fp_json_add_count(object, "size", copy->size);
    return object;
}
