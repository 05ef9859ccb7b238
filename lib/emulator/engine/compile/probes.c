#include "lib/emulator/engine/compile/probes.h"

#include "lib/emulator/engine/run/memory.h"
#include "lib/emulator/engine/run/polls.h"
#include "lib/tracer/probes.h"

enum { MOST_ELEMENTS = 8 };

static uint32_t site_of(const struct fp_decoder *decoder, const struct fp_plan *plan, const struct fp_probe *probe)
{
    const struct fp_direct_plan *direct = &decoder->code->plan;
    size_t symbol = (size_t)(plan->body.function - decoder->program->symbols.at);
    return direct->ring ? direct->sites_of[symbol].first + (uint32_t)(probe - plan->probes.at) : 0;
}

static unsigned flags_of(const struct fp_decoder *decoder, const struct fp_plan *plan, const struct fp_probe *probe)
{
    return decoder->code->plan.ring ? decoder->code->plan.site_flags[site_of(decoder, plan, probe)] : 0;
}

/* The upper half of the function's context, ANDed with that of `mask`. */
static fp_ref context_within(struct fp_decoder *decoder, uint64_t mask)
{
    if (decoder->body->function->kind == FP_SYMBOL_KERNEL || !(mask >> 32))
        return FP_ZEROS;
    return fp_with(decoder, decoder->vector->bit_and, fp_linkage(FP_CONTEXT_ROW), (uint32_t)(mask >> 32));
}

static unsigned read_elements(struct fp_decoder *decoder, struct fp_span operand, unsigned bits,
                              struct fp_value *values)
{
    struct fp_type type = fp_integer_type(FP_BITS, FP_MIN(bits, 64));
    unsigned count = FP_MIN(fp_count_elements(decoder, operand), MOST_ELEMENTS);
    fp_read_vector(decoder, operand, type, count, values);
    for (unsigned i = 0; i < count; i++)
        values[i].low = fp_extend(decoder, values[i].low, type);
    return count;
}

/* Emits a uop whose list has the rows of the operand, which may be empty. */
static struct fp_uop *emit_with_rows(struct fp_decoder *decoder, fp_handler *run, struct fp_span operand, unsigned bits)
{
    struct fp_value values[MOST_ELEMENTS];
    unsigned count = operand.end ? read_elements(decoder, operand, bits, values) : 0, words = bits > 32 ? 2 : 1;
    struct fp_uop *uop = fp_emit(decoder, run);
    fp_ref *list = count ? fp_add_list(decoder, uop, count * words) : NULL;
    for (unsigned i = 0; i < count * words; i++)
        list[i] = i % words ? values[i / words].high : values[i / words].low;
    return uop;
}

/* A probe must not fail the launch: the instruction after it will. */
static const struct fp_uop *peek_word(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    FP_EACH_LANE (lane, mask) {
        uint64_t address = fp_wide_at(exec, uop->refs + 2, lane), word = 0;
        struct fp_window window = fp_window_at(exec, FP_IN_GENERIC, address);
        if (fp_window_holds(&window, address, sizeof word))
            memcpy(&word, window.memory + (address - window.start) + (size_t)lane * window.lane_stride, sizeof word);
        fp_set_wide(exec, uop->refs, lane, word);
    }
    return uop + 1;
}

static struct fp_address address_of(struct fp_decoder *decoder, const struct fp_origin *origin)
{
    enum fp_state_space space = origin->space == FP_SPACE_SHARED ? FP_IN_CLUSTER : FP_IN_GENERIC;
    struct fp_address address = fp_read_address(decoder, origin->operand, space);
    if (address.space == space && address.offset == (int32_t)address.offset)
        return address;
    return (struct fp_address){fp_address_in(decoder, address, space), 0, space};
}

static struct fp_value value_of(struct fp_decoder *decoder, const struct fp_origin *origin)
{
    struct fp_value values[MOST_ELEMENTS];
    switch (origin->kind) {
    case FP_FROM_NOTHING:
        return FP_NOTHING;
    case FP_FROM_ADDRESS:
        return fp_address_value(decoder, address_of(decoder, origin));
    case FP_FROM_VALUE:
    case FP_FROM_ALL:
        for (unsigned i = 1, count = read_elements(decoder, origin->operand, origin->bits, values);
             origin->kind == FP_FROM_ALL && i < count; i++)
            values[0] = fp_apply(decoder, decoder->vector->multiply_add_wide, 64, values[0],
                                 fp_wide_constant(decoder, FP_FOLD_FACTOR), values[i]);
        return values[0];
    case FP_FROM_NUMBER:
        return fp_wide_constant(decoder, origin->bits);
    case FP_FROM_MEMORY: {
        struct fp_address address = fp_read_address(decoder, origin->operand, FP_IN_GENERIC);
        address.offset += origin->bits;
        return fp_apply(decoder, peek_word, 64, fp_address_in(decoder, address, FP_IN_GENERIC), FP_NOTHING, FP_NOTHING);
    }
    case FP_FROM_UNLESS:
        return fp_select(decoder, fp_read_span(decoder, origin->operand, FP_PRED).low, 32, FP_NOTHING,
                         fp_wide_constant(decoder, origin->bits));
    case FP_FROM_CLOCK:
        return fp_special(decoder, "%globaltimer");
    }
    return FP_NOTHING;
}

static bool is_strong(const struct fp_probe *probe)
{
    enum fp_op op = probe->site.op;
    return probe->site.scope && (op == FP_OP_LOAD || op == FP_OP_STORE || op == FP_OP_ATOMIC || op == FP_OP_REDUCE);
}

static bool records_after(const struct fp_probe *probe)
{
    return probe->timing != FP_BEFORE && probe->timing != FP_NEVER;
}

static bool b_is_result(const struct fp_probe *probe)
{
    return probe->b.kind && (probe->timing == FP_AFTER || probe->timing == FP_AROUND);
}

static void read_operands(struct fp_decoder *decoder, const struct fp_probe *probe, struct fp_probe_group *group)
{
    struct fp_address address = probe->a.kind == FP_FROM_ADDRESS
                                    ? address_of(decoder, &probe->a)
                                    : (struct fp_address){value_of(decoder, &probe->a), 0, FP_IN_GENERIC};
    bool has_b = probe->b.kind != FP_FROM_ALL && !(probe->timing == FP_AFTER && b_is_result(probe));
    group->a = address.base;
    group->offset = (int32_t)address.offset;
    group->b = has_b ? value_of(decoder, &probe->b) : FP_NOTHING;
    group->c = value_of(decoder, &probe->c);
    if (probe->blocks.kind)
        group->c.high = value_of(decoder, &probe->blocks).low;
}

/* `only` is a predicate that narrows the instruction's lanes, or FP_ONES. */
static void emit_record(struct fp_decoder *decoder, const struct fp_probe_group *group, const struct fp_probe *probe,
                        bool after, fp_ref only)
{
    unsigned flags = flags_of(decoder, group->plan, probe);
    if (!decoder->code->plan.ring || (flags & FP_SITE_LEFT_OUT && fp_probe_is_plain(probe)))
        return;
    if (probe->lanes)
        only = fp_logic(decoder, FP_LOGIC_AND, only, fp_constant(decoder, UINT32_MAX >> (FP_LANES - probe->lanes)));
    fp_ref guard = only == FP_ONES ? FP_ONES : fp_within_guard(decoder, only);
    fp_ref context = context_within(decoder, fp_probe_context_mask(group->plan, probe, flags));
    struct fp_span stored = probe->b.kind == FP_FROM_ALL ? probe->b.operand : (struct fp_span){0, 0};
    struct fp_uop *uop = emit_with_rows(decoder, decoder->vector->record, stored, probe->b.bits);
    fp_ref refs[] = {group->a.low, group->a.high, group->b.low, group->b.high, group->c.low, group->c.high, context};
    memcpy(uop->refs, refs, sizeof refs);
    if (guard != FP_ONES) {
        uop->guard = guard;
        uop->inversion = 0;
    }
    uop->number = fp_probe_fields(probe, site_of(decoder, group->plan, probe), after);
    uop->target = group->offset;
    uop->mode = is_strong(probe)             ? FP_RECORD_OF_STRONG
                : fp_probe_may_repeat(probe) ? FP_RECORD_MAY_REPEAT
                : probe->a.space             ? FP_RECORD_ACCESS
                                             : FP_RECORD_PLAIN;
}

static struct fp_value snapshot(struct fp_decoder *decoder, struct fp_value value)
{
    return (struct fp_value){fp_snapshot(decoder, value.low), fp_snapshot(decoder, value.high)};
}

static uint32_t strong_mode(const struct fp_probe *probe)
{
    return probe->a.space == FP_SPACE_SHARED ? FP_STRONG_SHARED : 0;
}

static void pass_context(struct fp_decoder *decoder, const struct fp_plan *plan, const struct fp_probe *call)
{
    struct fp_context_change change =
        fp_call_context(plan, call, site_of(decoder, plan, call), flags_of(decoder, plan, call));
    decoder->callee_context =
        fp_with(decoder, decoder->vector->bit_or, context_within(decoder, change.keep), (uint32_t)(change.set >> 32));
}

void fp_emit_probes_before(struct fp_decoder *decoder, struct fp_probe_group *group)
{
    decoder->callee_context = FP_ZEROS;
    for (const struct fp_probe *probe = group->first; probe < group->end; probe++) {
        if (probe->site.form == FP_FORM_CALL)
            pass_context(decoder, group->plan, probe);
        bool is_last = probe + 1 == group->end;
        if (probe->timing == FP_NEVER || !(decoder->code->plan.ring || is_strong(probe)))
            continue;
        read_operands(decoder, probe, group);
        if (is_last && is_strong(probe))
            fp_emit(decoder, fp_begin_strong)->mode = strong_mode(probe);
        if (probe->timing == FP_BEFORE || probe->timing == FP_AROUND)
            emit_record(decoder, group, probe, false, FP_ONES);
        if (is_last && records_after(probe)) {
            group->a = snapshot(decoder, group->a);
            group->b = b_is_result(probe) ? FP_NOTHING : snapshot(decoder, group->b);
            group->c = probe->timing == FP_AROUND ? FP_NOTHING : snapshot(decoder, group->c);
        }
    }
}

static void end_strong(struct fp_decoder *decoder, const struct fp_probe_group *group, const struct fp_probe *probe)
{
    bool reads = records_after(probe);
    struct fp_span result = reads ? fp_operand_of(decoder->body, decoder->statement, 0) : (struct fp_span){0, 0};
    bool may_poll = fp_probe_may_poll(group->plan, probe, flags_of(decoder, group->plan, probe));
    struct fp_uop *uop = emit_with_rows(decoder, fp_end_strong, result, probe->b.bits);
    uop->mode = strong_mode(probe) | (!may_poll ? 0 : probe->site.polls ? FP_STRONG_POLLS : FP_STRONG_POLLS_FOR_CALLER);
    if (may_poll) {
        uop->refs[0] = group->a.low;
        uop->refs[1] = group->a.high;
        uop->refs[2] = decoder->body->function->kind == FP_SYMBOL_KERNEL ? FP_ZEROS : fp_linkage(FP_CONTEXT_ROW);
    }
    decoder->code->observes |= reads && !strong_mode(probe);
}

void fp_emit_probes_after(struct fp_decoder *decoder, struct fp_probe_group *group)
{
    if (group->first == group->end)
        return;
    const struct fp_probe *probe = group->end - 1;
    if (records_after(probe) && decoder->code->plan.ring) {
        struct fp_origin result = probe->b;
        result.operand =
            probe->timing == FP_AFTER ? probe->b.operand : fp_operand_of(decoder->body, decoder->statement, 0);
        if (b_is_result(probe))
            group->b = value_of(decoder, &result);
        emit_record(decoder, group, probe, true,
                    probe->timing == FP_SUCCESS ? fp_read_span(decoder, result.operand, FP_PRED).low : FP_ONES);
    }
    if (is_strong(probe))
        end_strong(decoder, group, probe);
}

static const struct fp_uop *find_first_thread(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    fp_set_predicate(exec, uop->refs[0], !exec->block->index && !exec->warp->index, mask);
    return uop + 1;
}

void fp_emit_start_probe(struct fp_decoder *decoder, const struct fp_plan *plan)
{
    if (!decoder->code->plan.ring)
        return;
    fp_ref guard = decoder->guard;
    uint32_t inversion = decoder->inversion;
    decoder->guard = fp_test(decoder, find_first_thread, FP_NOTHING, FP_NOTHING);
    decoder->inversion = 0;
    fp_emit_probes_before(decoder,
                          &(struct fp_probe_group){.plan = plan, .first = plan->probes.at, .end = plan->probes.at + 1});
    decoder->guard = guard;
    decoder->inversion = inversion;
}
