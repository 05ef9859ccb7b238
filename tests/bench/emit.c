#include "tests/bench/emit.h"

#include <stdio.h>
#include <stdlib.h>

static void fail(const struct fp_error *err)
{
    fprintf(stderr, "fencepost_generate: %s\n", err->message);
    exit(2);
}

uint64_t next_random(struct emitter *out)
{
    out->random = out->random * 6364136223846793005ULL + 1442695040888963407ULL;
    return out->random >> 32;
}

void emit_event(struct emitter *out, struct fp_event event)
{
    struct fp_error err;
    if (!fp_writer_event(out->writer, &event, &err))
        fail(&err);
}

uint32_t define_site(struct emitter *out, struct fp_site site)
{
    struct fp_frame frame = {.file = "shape.cu", .line = out->sites + 1};
    site.id = out->sites;
    site.opcode = fp_op_names[site.op];
    site.function = "shape";
    site.stack = &frame;
    site.depth = 1;
    if (!site.size && fp_site_traits(&site) & FP_ACCESS)
        site.size = 4;
    emit_event(out, (struct fp_event){.type = FP_EVENT_SITE, .site = site});
    return out->sites++;
}

uint32_t plain_site(struct emitter *out, enum fp_op op)
{
    return define_site(out, (struct fp_site){.op = op, .order = op <= FP_OP_STORE ? FP_ORDER_WEAK : FP_ORDER_NONE});
}

uint32_t strong_site(struct emitter *out, enum fp_op op, enum fp_rmw rmw)
{
    return define_site(out, (struct fp_site){.op = op, .order = FP_ORDER_RELAXED, .scope = FP_SCOPE_GPU, .rmw = rmw});
}

uint32_t fence_site(struct emitter *out)
{
    return define_site(out, (struct fp_site){.op = FP_OP_FENCE, .order = FP_ORDER_SC, .scope = FP_SCOPE_GPU});
}

void begin_launch(struct emitter *out, uint64_t blocks, uint32_t threads, uint64_t stream)
{
    struct fp_launch launch = {.id = ++out->launches,
                               .kernel = "shape",
                               .stream = stream,
                               .grid = {(uint32_t)blocks, 1, 1},
                               .block = {threads, 1, 1},
                               .cluster = {1, 1, 1}};
    emit_event(out, (struct fp_event){.type = FP_EVENT_LAUNCH, .launch = launch});
    out->block = out->warp = 0;
}

void end_launch(struct emitter *out)
{
    emit_event(out, (struct fp_event){.type = FP_EVENT_LAUNCH_END, .launch_end.launch = out->launches - 1});
}

void emit(struct emitter *out, uint32_t site, uint32_t mask, enum fp_space space, struct fp_operand address,
          struct fp_values values)
{
    struct fp_error err;
    struct fp_record record = {.launch = out->launches - 1,
                               .site = site,
                               .block = out->block,
                               .mask = mask,
                               .warp = (uint8_t)out->warp,
                               .space = (uint8_t)space,
                               .address = address,
                               .values = values};
    if (!fp_writer_record(out->writer, &record, &err))
        fail(&err);
}

void emit_bare(struct emitter *out, uint32_t site, uint32_t mask)
{
    emit(out, site, mask, FP_SPACE_NONE, (struct fp_operand){0}, (struct fp_values){0});
}

void emit_global(struct emitter *out, uint32_t site, uint32_t mask, uint64_t address)
{
    emit(out, site, mask, FP_SPACE_GLOBAL, fp_strided(address, 4), (struct fp_values){0});
}

void emit_shared(struct emitter *out, uint32_t site, uint64_t address, int32_t stride)
{
    emit(out, site, ALL, FP_SPACE_SHARED, fp_strided(address, stride), (struct fp_values){0});
}

void emit_write(struct emitter *out, uint32_t site, uint64_t address, uint64_t value)
{
    emit(out, site, 1, FP_SPACE_GLOBAL, fp_strided(address, 0), (struct fp_values){.value = fp_strided(value, 0)});
}

void emit_result(struct emitter *out, uint32_t site, uint64_t address, uint64_t result)
{
    emit(out, site, 1, FP_SPACE_GLOBAL, fp_strided(address, 0), (struct fp_values){.result = fp_strided(result, 0)});
}

void emit_all(struct emitter *out, uint32_t site, unsigned warps)
{
    for (out->warp = 0; out->warp < warps; out->warp++)
        emit_bare(out, site, ALL);
    out->warp = 0;
}
