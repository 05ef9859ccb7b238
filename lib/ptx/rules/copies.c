/* The rules for asynchronous copies. */
#include "lib/ptx/rules/planner.h"
#include "lib/ptx/tensor_map.h"

enum { RESPONSE_BYTES = 16, ALL_BLOCKS = 0xffff };

bool fp_plan_copy_wait_all(struct fp_planner *planner)
{
    fp_planner_add(planner, FP_OP_COPY_COMMIT, FP_FORM_BARE);
    return fp_plan_wait(planner);
}

/* A fourth operand says how many of the bytes are read, or is a predicate that none are. The rest become zeros. */
static void plan_source_size(struct fp_planner *planner, struct fp_probe *read)
{
    struct fp_span operand = fp_planner_operand(planner, 3);
    const struct fp_local *local = fp_local_of(planner->body, &planner->body->tokens.at[operand.end - 1]);
    read->site.form = FP_FORM_PARTIAL;
    read->b = fp_planner_value(planner, 3, 32);
    if (local && local->bits == 1)
        read->b = (struct fp_origin){.kind = FP_FROM_UNLESS, .operand = operand, .bits = read->site.size};
    fp_planner_add_pieces(planner);
}

bool fp_plan_copy(struct fp_planner *planner)
{
    uint64_t size = fp_token_number(fp_planner_token(planner, 2));
    if (size != 4 && size != 8 && size != 16)
        return false;
    struct fp_probe *read = fp_planner_add_addressed(planner, FP_OP_COPY_READ, 1, 1);
    read->site.size = (uint16_t)size;
    if (planner->statement->operand_count > 3U + fp_planner_has(planner, FP_HAS_CACHE_HINT))
        plan_source_size(planner, read);
    fp_planner_add_addressed(planner, FP_OP_COPY_WRITE, 0, 0)->site.size = (uint16_t)size;
    return true;
}

/* The mask of a multicast is the last operand, but for a cache policy. */
static void plan_completion(const struct fp_planner *planner, struct fp_probe *probe, uint32_t mbarrier)
{
    if (!fp_planner_has(planner, FP_HAS_MBARRIER))
        return;
    probe->c = (struct fp_origin){FP_FROM_ADDRESS, fp_planner_operand(planner, mbarrier), .space = FP_SPACE_SHARED};
    probe->site.shape.paired = fp_planner_has(planner, FP_HAS_PAIR);
    probe->site.shape.multicast = fp_planner_has(planner, FP_HAS_MULTICAST);
    uint32_t last = planner->statement->operand_count - 1 - fp_planner_has(planner, FP_HAS_CACHE_HINT);
    if (probe->site.shape.multicast)
        probe->blocks = last > mbarrier ? fp_planner_value(planner, last, 16) : fp_number_origin(ALL_BLOCKS);
}

/* A reduction writes each element atomically. The element of a tensor is known only from its map. */
static void plan_reduction(const struct fp_planner *planner, struct fp_ptx_site *write, enum fp_scope scope)
{
    if (!planner->opcode->rmw)
        return;
    write->rmw = planner->opcode->rmw;
    write->size = planner->opcode->bits / 8;
    fp_planner_semantics(planner, write, FP_ORDER_RELAXED, scope);
}

/* `end` is 0 for the destination and 1 for the source. */
static struct fp_probe *add_bulk_end(struct fp_planner *planner, uint32_t end, struct fp_origin bytes,
                                     uint32_t mbarrier)
{
    struct fp_probe *probe = fp_planner_add_addressed(planner, end ? FP_OP_BULK_READ : FP_OP_BULK_WRITE, end, end);
    probe->site.form = FP_FORM_BULK;
    probe->b = bytes;
    plan_completion(planner, probe, mbarrier);
    return probe;
}

/* The operands are the destination, the source, the bytes, and any mbarrier. A masked copy's write has holes. */
bool fp_plan_bulk_copy(struct fp_planner *planner)
{
    add_bulk_end(planner, 1, fp_planner_value(planner, 2, 32), 3);
    if (fp_planner_has(planner, FP_HAS_BYTE_MASK))
        return false;
    plan_reduction(planner, &add_bulk_end(planner, 0, fp_planner_value(planner, 2, 32), 3)->site, FP_SCOPE_GPU);
    return true;
}

/* st.async and red.async. Those for global memory have no mbarrier, and are ordinary releases. */
bool fp_plan_async_store(struct fp_planner *planner)
{
    const struct fp_ptx_opcode *opcode = planner->opcode;
    if (!fp_planner_has(planner, FP_HAS_MBARRIER))
        return opcode->order == FP_ORDER_RELEASE &&
               (opcode->row->op == FP_OP_STORE ? fp_plan_store(planner) : fp_plan_atomic(planner));
    struct fp_probe *write = add_bulk_end(planner, 0, fp_number_origin(opcode->bits / 8U * opcode->vector), 2);
    write->site.modifiers |= FP_MOD_GENERIC;
    plan_reduction(planner, &write->site, FP_SCOPE_CLUSTER);
    return true;
}

bool fp_plan_try_cancel(struct fp_planner *planner)
{
    add_bulk_end(planner, 0, fp_number_origin(RESPONSE_BYTES), 1);
    return true;
}

/* The threads of a cancelled cluster never run, so its launch must not wait for them to exit. */
bool fp_plan_is_canceled(struct fp_planner *planner)
{
    struct fp_probe *probe = fp_planner_add(planner, FP_OP_UNSUPPORTED, FP_FORM_CANCELLED);
    probe->a = (struct fp_origin){.kind = FP_FROM_ALL, .operand = fp_planner_operand(planner, 1), .bits = 128};
    probe->timing = FP_SUCCESS;
    return true;
}

static void add_operand_probes(struct fp_planner *planner, const struct fp_origin *origins, unsigned count)
{
    for (unsigned first = 0; first < count; first += 3) {
        struct fp_probe *probe = fp_planner_add(planner, FP_OP_UNSUPPORTED, FP_FORM_OPERANDS);
        probe->site.shape.first = (uint16_t)first;
        probe->a = origins[first];
        probe->b = first + 1 < count ? origins[first + 1] : probe->b;
        probe->c = first + 2 < count ? origins[first + 2] : probe->c;
    }
}

/* The operands are the destination and the source, one of which is [map, coordinates]. A load then has its mbarrier,
 * and the offsets of im2col. */
static bool add_tensor_operands(struct fp_planner *planner, bool loads, unsigned coordinates)
{
    struct fp_origin origins[FP_TENSOR_MAP_WORDS + FP_MAX_TENSOR_RANK + FP_MAX_PIXEL_RANK];
    unsigned count = 0;
    for (; count < FP_TENSOR_MAP_WORDS; count++)
        origins[count] = (struct fp_origin){FP_FROM_MEMORY, fp_planner_operand(planner, loads), .bits = 8 * count};
    for (unsigned i = 0; i < coordinates; i++)
        origins[count++] = fp_span_value(fp_element_of(planner->body, fp_planner_coordinates(planner, loads), i), 32);
    bool has_offsets = fp_planner_has(planner, FP_HAS_IM2COL) && fp_token_is(fp_planner_token(planner, 3), "{");
    for (unsigned i = 0; has_offsets && i + 2 < coordinates; i++)
        origins[count++] = fp_span_value(fp_element_of(planner->body, fp_planner_operand(planner, 3), i), 16);
    for (unsigned i = 0; i < count; i++)
        if (!origins[i].kind)
            return false;
    add_operand_probes(planner, origins, count);
    return true;
}

static void add_map_read(struct fp_planner *planner, uint32_t operand)
{
    struct fp_origin address = fp_planner_address(planner, operand, UINT32_MAX);
    if (!address.space)
        return;
    struct fp_probe *probe = fp_planner_add(planner, FP_OP_LOAD, FP_FORM_ADDRESSED);
    probe->a = address;
    probe->site.size = FP_TENSOR_MAP_BYTES;
    probe->site.order = FP_ORDER_WEAK;
    probe->site.modifiers = FP_MOD_TENSORMAP;
}

bool fp_plan_tensor_copy(struct fp_planner *planner)
{
    bool loads = planner->opcode->spaces[0] != FP_IN_GLOBAL;
    enum fp_tensor_mode mode = fp_planner_has(planner, FP_HAS_IM2COL)      ? FP_TENSOR_IM2COL
                               : fp_planner_has(planner, FP_HAS_FOUR_ROWS) ? FP_TENSOR_FOUR_ROWS
                                                                           : FP_TENSOR_TILE;
    unsigned coordinates = mode == FP_TENSOR_FOUR_ROWS ? FP_MAX_TENSOR_RANK : planner->opcode->dimensions;
    if (fp_planner_has(planner, FP_HAS_UNTRACEABLE) || coordinates > FP_MAX_TENSOR_RANK)
        return false;
    add_map_read(planner, loads);
    if (!add_tensor_operands(planner, loads, coordinates))
        return false;
    struct fp_probe *read = fp_planner_add_addressed(planner, FP_OP_BULK_READ, !loads, !loads);
    read->site.form = FP_FORM_TENSOR;
    read->site.companions = 1;
    read->site.shape = (struct fp_site_shape){.dimensions = (uint8_t)coordinates, .mode = mode, .loads = loads};
    read->b = fp_number_origin(0);
    plan_completion(planner, read, 2);
    struct fp_probe *write = fp_planner_add(planner, FP_OP_BULK_WRITE, FP_FORM_BULK);
    write->timing = FP_NEVER;
    plan_reduction(planner, &write->site, FP_SCOPE_GPU);
    return true;
}

/* The warp copies a tensor map from shared to global memory, and releases it. */
bool fp_plan_map_copy(struct fp_planner *planner)
{
    for (uint32_t end = 2; end--;) {
        struct fp_probe *probe = fp_planner_add_addressed(planner, end ? FP_OP_LOAD : FP_OP_STORE, end, end);
        probe->lanes = 1;
        probe->site.size = FP_TENSOR_MAP_BYTES;
        probe->site.order = FP_ORDER_WEAK;
        probe->site.modifiers = FP_MOD_COLLECTIVE | (end ? FP_MOD_SHARED : FP_MOD_GLOBAL);
    }
    return fp_plan_proxy_fence(planner);
}
