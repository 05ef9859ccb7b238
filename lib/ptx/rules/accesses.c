/* The rules for a thread's own loads, stores and atomics. */
#include "lib/ptx/rules/planner.h"

enum { FILL_BYTES = 8, LINE_BYTES = 128, LARGEST_TEXEL = 16 };

/* Constant data that the compiler made is never written. */
static bool reads_literal(const struct fp_planner *planner, struct fp_span address)
{
    const struct fp_token *base = fp_first_token(planner->body, (struct fp_span){address.first + 1, address.end});
    const struct fp_symbol *symbol =
        base->local ? NULL : fp_program_find(planner->program, planner->body->function->unit, base);
    return planner->opcode->spaces[0] == FP_IN_CONSTANT && symbol && symbol->literal;
}

/* Sets *added to NULL if no other thread can write those bytes. Returns false if the instruction makes no sense. */
static bool add_access(struct fp_planner *planner, enum fp_op op, uint32_t operand, struct fp_probe **added)
{
    const struct fp_ptx_opcode *opcode = planner->opcode;
    struct fp_origin address = fp_planner_address(planner, operand, 0);
    unsigned size = opcode->bits / 8U * opcode->vector;
    *added = NULL;
    if (!address.space || reads_literal(planner, address.operand))
        return true;
    if (!size || size > FP_MAX_ACCESS_BYTES || !fp_token_is(fp_planner_token(planner, operand), "["))
        return false;
    struct fp_probe *probe = *added = fp_planner_add(planner, op, FP_FORM_ADDRESSED);
    probe->a = address;
    probe->site.size = (uint16_t)size;
    fp_planner_semantics(planner, &probe->site, FP_ORDER_WEAK, FP_SCOPE_SYS);
    if (probe->site.order < FP_ORDER_VOLATILE)
        probe->site.scope = FP_SCOPE_NONE;
    return true;
}

/* The compiler may widen a load to a whole vector. A pragma just before it then says which bytes the program uses. */
static uint32_t used_bytes(const struct fp_planner *planner, unsigned size)
{
    const struct fp_token *text = planner->statement == planner->body->statements.at
                                      ? NULL
                                      : fp_pragma_text(planner->body, planner->statement - 1);
    if (!text || !fp_token_starts(text, FP_USED_BYTES_PRAGMA) || size > 32)
        return 0;
    return (uint32_t)(strtoull(text->at + strlen(FP_USED_BYTES_PRAGMA), NULL, 0) & ((1ULL << size) - 1));
}

bool fp_plan_load(struct fp_planner *planner)
{
    struct fp_probe *probe;
    bool ok = add_access(planner, FP_OP_LOAD, 1, &probe);
    if (!probe)
        return ok;
    const struct fp_ptx_opcode *opcode = planner->opcode;
    probe->site.used_bytes = used_bytes(planner, probe->site.size);
    if (probe->site.order >= FP_ORDER_VOLATILE) {
        probe->timing = FP_AFTER;
        probe->b = fp_planner_value(planner, 0, opcode->bits);
        probe->site.polls = planner->statement->polls;
    } else if (opcode->row->traits & FP_READ_ONLY || opcode->flags & FP_HAS_NC || opcode->spaces[0] == FP_IN_CONSTANT) {
        probe->site.order = FP_ORDER_READONLY;
    }
    return true;
}

/* Whether the operand is an integer or the bits of a float, or a register that is only ever set to one. */
static bool read_constant(const struct fp_body *body, struct fp_span operand, uint64_t *value)
{
    const struct fp_local *local = fp_local_of(body, fp_first_token(body, operand));
    if (local && local->kind == FP_LOCAL_REGISTER && local->writes == 1 &&
        fp_statement_is(&body->statements.at[local->statement], FP_MOVES) &&
        fp_local_of(body, fp_first_token(body, fp_operand_of(body, &body->statements.at[local->statement], 0))) ==
            local)
        operand = fp_operand_of(body, &body->statements.at[local->statement], 1);
    bool negative = fp_token_is(fp_first_token(body, operand), "-");
    const struct fp_token *number = fp_first_token(body, (struct fp_span){operand.first + negative, operand.end});
    if (operand.end - operand.first != 1U + negative || number->kind != FP_TOKEN_NUMBER ||
        memchr(number->at, '.', number->size))
        return false;
    bool is_float = number->size > 2 && strchr("fFdD", number->at[1]);
    *value = is_float   ? strtoull(number->at + 2, NULL, 16)
             : negative ? -fp_token_number(number)
                        : fp_token_number(number);
    return !(is_float && negative);
}

bool fp_plan_store(struct fp_planner *planner)
{
    struct fp_probe *probe;
    bool ok = add_access(planner, FP_OP_STORE, 0, &probe);
    if (!probe)
        return ok;
    probe->b = fp_planner_value(planner, 1, planner->opcode->bits);
    if (probe->site.order >= FP_ORDER_VOLATILE)
        return true;
    uint64_t value;
    probe->b.kind = FP_FROM_ALL;
    probe->site.stores_constant = planner->opcode->vector == 1 && probe->site.size <= sizeof value &&
                                  read_constant(planner->body, probe->b.operand, &value);
    probe->site.constant = probe->site.stores_constant ? value & UINT64_MAX >> (64 - planner->opcode->bits) : 0;
    return true;
}

static bool result_is_used(const struct fp_planner *planner)
{
    struct fp_span result = fp_planner_operand(planner, 0);
    for (uint32_t i = result.first; i < result.end; i++) {
        const struct fp_local *local = fp_local_of(planner->body, &planner->body->tokens.at[i]);
        if (local && local->mentions > 1)
            return true;
    }
    return false;
}

bool fp_plan_atomic(struct fp_planner *planner)
{
    bool has_result = planner->opcode->row->op == FP_OP_ATOMIC;
    struct fp_probe *probe;
    bool ok = add_access(planner, FP_OP_REDUCE, has_result, &probe);
    if (!probe)
        return ok;
    struct fp_ptx_site *site = &probe->site;
    fp_planner_semantics(planner, site, FP_ORDER_RELAXED, FP_SCOPE_GPU);
    site->rmw = planner->opcode->rmw;
    probe->b = fp_planner_value(planner, has_result + 1U + (site->rmw == FP_RMW_CAS), planner->opcode->bits);
    if (site->rmw == FP_RMW_CAS)
        probe->c = fp_planner_value(planner, has_result + 1U, planner->opcode->bits);
    bool acquires = site->order == FP_ORDER_ACQUIRE || site->order == FP_ORDER_ACQ_REL;
    if (has_result && (acquires || result_is_used(planner))) {
        site->op = FP_OP_ATOMIC;
        site->modifiers |= result_is_used(planner) ? 0 : FP_MOD_UNUSED;
        site->polls = planner->statement->polls;
        probe->timing = FP_AROUND;
    }
    return true;
}

static struct fp_probe *add_plain_store(struct fp_planner *planner, uint16_t size)
{
    struct fp_probe *probe = fp_planner_add_addressed(planner, FP_OP_STORE, 0, 0);
    probe->site.size = size;
    probe->site.order = FP_ORDER_WEAK;
    return probe;
}

bool fp_plan_fill(struct fp_planner *planner)
{
    struct fp_probe *probe = add_plain_store(planner, FILL_BYTES);
    probe->site.form = FP_FORM_FILL;
    probe->b = fp_planner_value(planner, 1, 32);
    return true;
}

/* Both `discard` and the edit of a tensor map count as a write of all 128 bytes. */
bool fp_plan_line_store(struct fp_planner *planner)
{
    add_plain_store(planner, LINE_BYTES);
    return true;
}

/* A surface's instruction has the size of its access, and a texture's texels have whichever size the object gives. */
bool fp_plan_texel(struct fp_planner *planner)
{
    const struct fp_ptx_opcode *opcode = planner->opcode;
    bool is_texture = opcode->row->traits & FP_READ_ONLY, layered = fp_planner_has(planner, FP_HAS_LAYERS);
    uint32_t operand = opcode->row->op == FP_OP_LOAD, first = fp_planner_operand(planner, operand).first;
    struct fp_span coordinates = fp_planner_coordinates(planner, operand), object = {first + 1, first + 2};
    /* Any further operand moves the coordinates. */
    uint32_t operands = 2U + fp_planner_has(planner, FP_HAS_LEVEL) + 2U * fp_planner_has(planner, FP_HAS_GRADIENT);
    unsigned count = opcode->dimensions + layered,
             size = is_texture ? LARGEST_TEXEL : opcode->bits / 8U * opcode->vector;
    if (!coordinates.end || !fp_first_token(planner->body, object)->local ||
        planner->statement->operand_count > operands || fp_planner_has(planner, FP_HAS_UNTRACEABLE) || count - 1 > 2 ||
        size - 1 >= FP_MAX_ACCESS_BYTES || !fp_element_of(planner->body, coordinates, count - 1).end)
        return false;
    struct fp_probe *probe = fp_planner_add(planner, opcode->row->op, FP_FORM_TEXEL);
    probe->a = fp_span_value(object, 64);
    struct fp_origin *origins[] = {&probe->b, &probe->c, &probe->blocks};
    /* The layer is written first, and recorded last. */
    for (unsigned i = 0; i < count; i++)
        *origins[i] = fp_span_value(fp_element_of(planner->body, coordinates, (i + layered) % count), 32);
    probe->site.size = (uint16_t)size;
    probe->site.order = is_texture ? FP_ORDER_READONLY : FP_ORDER_WEAK;
    probe->site.shape = (struct fp_site_shape){.dimensions = opcode->dimensions,
                                               .layered = layered,
                                               .float_coordinates = is_texture && fp_planner_has(planner, FP_HAS_FLOAT),
                                               .gathers = opcode->row->rule == FP_RULE_gather};
    if (is_texture)
        fp_planner_add_pieces(planner);
    return true;
}

bool fp_plan_gather(struct fp_planner *planner)
{
    return fp_plan_texel(planner);
}
