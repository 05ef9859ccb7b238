#include "lib/emulator/engine/decode/decoder.h"

struct fp_uop *fp_emit(struct fp_decoder *decoder, fp_handler *run)
{
    struct fp_uop *uop = &FP_PUSH(decoder->uops);
    *uop = (struct fp_uop){.run = run,
                           .guard = decoder->guard,
                           .inversion = decoder->inversion,
                           .place = (uint32_t)decoder->code->places.count - 1};
    return uop;
}

fp_ref *fp_add_list(struct fp_decoder *decoder, struct fp_uop *uop, unsigned count)
{
    uop->list_count = (uint16_t)count;
    return uop->list = fp_arena_zeroed(&decoder->code->arena, count + 1, sizeof *uop->list);
}

const void *fp_keep(struct fp_decoder *decoder, const void *bytes, size_t size)
{
    return fp_arena_copy(&decoder->code->arena, bytes, size);
}

fp_ref fp_new_row(struct fp_decoder *decoder)
{
    return decoder->register_count++ << FP_VIRTUAL_SHIFT | FP_BANK_REGISTERS;
}

fp_ref fp_new_predicate(struct fp_decoder *decoder)
{
    return decoder->register_count++ << FP_VIRTUAL_SHIFT | FP_BANK_PREDICATES;
}

static fp_ref find_constant(struct fp_decoder *decoder, uint32_t word, const struct fp_row *row)
{
    uint32_t *number = fp_map_slot(&decoder->constant_numbers, (uintptr_t)row, word);
    if (!*number) {
        FP_PUSH(decoder->constants) = word;
        FP_PUSH(decoder->constant_rows) = row;
        *number = (uint32_t)decoder->constants.count;
    }
    return (*number - 1) * (fp_ref)sizeof(struct fp_row);
}

fp_ref fp_constant(struct fp_decoder *decoder, uint32_t word)
{
    return find_constant(decoder, word, NULL);
}

struct fp_value fp_wide_constant(struct fp_decoder *decoder, uint64_t bits)
{
    return (struct fp_value){fp_constant(decoder, (uint32_t)bits), fp_constant(decoder, (uint32_t)(bits >> 32))};
}

fp_ref fp_constant_row(struct fp_decoder *decoder, const struct fp_row *row)
{
    return find_constant(decoder, 0, row);
}

static void emit_operation(struct fp_decoder *decoder, fp_handler *run, struct fp_value result, struct fp_value a,
                           struct fp_value b, struct fp_value c)
{
    struct fp_uop *uop = fp_emit(decoder, run);
    fp_ref refs[] = {result.low | FP_WRITTEN,
                     result.high ? result.high | FP_WRITTEN : 0,
                     a.low,
                     a.high,
                     b.low,
                     b.high,
                     c.low,
                     c.high};
    memcpy(uop->refs, refs, sizeof refs);
    if (run == decoder->vector->move)
        uop->kind = FP_UOP_MOVE;
    else if (run == decoder->vector->add || run == decoder->vector->add_wide)
        uop->kind = FP_UOP_ADD;
}

struct fp_value fp_apply(struct fp_decoder *decoder, fp_handler *run, unsigned bits, struct fp_value a,
                         struct fp_value b, struct fp_value c)
{
    struct fp_value result = fp_word(fp_new_row(decoder));
    if (bits == 64)
        result.high = fp_new_row(decoder);
    emit_operation(decoder, run, result, a, b, c);
    return result;
}

fp_ref fp_compute(struct fp_decoder *decoder, fp_handler *run, fp_ref a, fp_ref b, fp_ref c)
{
    return fp_apply(decoder, run, 32, fp_word(a), fp_word(b), fp_word(c)).low;
}

fp_ref fp_with(struct fp_decoder *decoder, fp_handler *run, fp_ref a, uint32_t b)
{
    return fp_compute(decoder, run, a, fp_constant(decoder, b), FP_ZEROS);
}

fp_ref fp_test(struct fp_decoder *decoder, fp_handler *run, struct fp_value a, struct fp_value b)
{
    fp_ref result = fp_new_predicate(decoder);
    emit_operation(decoder, run, fp_word(result), a, b, FP_NOTHING);
    return result;
}

fp_ref fp_logic(struct fp_decoder *decoder, enum fp_logic logic, fp_ref a, fp_ref b)
{
    fp_ref result = fp_test(decoder, decoder->vector->combine_predicates, fp_word(a), fp_word(b));
    fp_last_uop(decoder)->mode = logic;
    return result;
}

fp_ref fp_within_guard(struct fp_decoder *decoder, fp_ref predicate)
{
    fp_ref both = fp_logic(decoder, decoder->inversion ? FP_LOGIC_A_NOT_B : FP_LOGIC_AND, predicate, decoder->guard);
    fp_last_uop(decoder)->guard = FP_ZEROS;
    fp_last_uop(decoder)->inversion = FP_ALL_LANES;
    return both;
}

struct fp_value fp_select(struct fp_decoder *decoder, fp_ref predicate, unsigned bits, struct fp_value if_true,
                          struct fp_value if_false)
{
    struct fp_value result =
        fp_word(fp_compute(decoder, decoder->vector->select, if_true.low, if_false.low, predicate));
    if (bits == 64)
        result.high = fp_compute(decoder, decoder->vector->select, if_true.high, if_false.high, predicate);
    return result;
}

fp_ref fp_extend(struct fp_decoder *decoder, fp_ref row, struct fp_type type)
{
    if (type.bits >= 32)
        return row;
    return type.kind == FP_SIGNED ? fp_with(decoder, decoder->vector->extend_sign, row, type.bits)
                                  : fp_with(decoder, decoder->vector->bit_and, row, (1U << type.bits) - 1);
}

struct fp_value fp_widen(struct fp_decoder *decoder, struct fp_value value, struct fp_type type)
{
    if (type.bits >= 64)
        return value;
    fp_ref low = fp_extend(decoder, value.low, type);
    return (struct fp_value){low, type.kind == FP_SIGNED ? fp_with(decoder, decoder->vector->shift_signed, low, 31)
                                                         : FP_ZEROS};
}

static void emit_move(struct fp_decoder *decoder, fp_ref target, fp_ref source)
{
    bool is_predicate = (target & FP_BANK_MASK) == FP_BANK_PREDICATES;
    emit_operation(decoder, is_predicate ? decoder->vector->combine_predicates : decoder->vector->move, fp_word(target),
                   fp_word(source), FP_NOTHING, FP_NOTHING);
    fp_last_uop(decoder)->mode = FP_LOGIC_A;
}

fp_ref fp_snapshot(struct fp_decoder *decoder, fp_ref ref)
{
    if (!fp_is_virtual(ref))
        return ref;
    fp_ref copy = (ref & FP_BANK_MASK) == FP_BANK_PREDICATES ? fp_new_predicate(decoder) : fp_new_row(decoder);
    emit_move(decoder, copy, ref);
    return copy;
}

static bool mentions(struct fp_uop *uop, fp_ref ref)
{
    for (unsigned i = 0; i < fp_ref_count(uop); i++)
        if ((*fp_ref_at(uop, i) & ~(fp_ref)FP_WRITTEN) == ref)
            return true;
    return false;
}

/* Lets the uop that computes a temporary write to the target instead, unless a later one needs the target's old value.
 */
static bool redirect(struct fp_decoder *decoder, fp_ref temporary, fp_ref target)
{
    if (!fp_is_virtual(temporary) || temporary >> FP_VIRTUAL_SHIFT < decoder->first_own_temporary)
        return false;
    struct fp_uop *first = decoder->uops.at + decoder->first_uop, *end = decoder->uops.at + decoder->uops.count;
    while (first < end && !mentions(first, temporary))
        first++;
    for (struct fp_uop *later = first + 1; later < end; later++)
        if (mentions(later, target))
            return false;
    for (struct fp_uop *uop = first; uop < end; uop++)
        for (unsigned i = 0; i < fp_ref_count(uop); i++)
            if ((*fp_ref_at(uop, i) & ~(fp_ref)FP_WRITTEN) == temporary)
                *fp_ref_at(uop, i) = target | (*fp_ref_at(uop, i) & FP_WRITTEN);
    return true;
}

void fp_assign(struct fp_decoder *decoder, const fp_ref *targets, fp_ref *sources, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        for (unsigned later = i + 1; later < count; later++)
            if (sources[later] == targets[i] && targets[later] != targets[i])
                sources[later] = fp_snapshot(decoder, sources[later]);
    for (unsigned i = 0; i < count; i++) {
        fp_ref source = sources[i];
        if (source == targets[i])
            continue;
        if (!redirect(decoder, source, targets[i])) {
            emit_move(decoder, targets[i], source);
            continue;
        }
        for (unsigned later = i + 1; later < count; later++)
            sources[later] = sources[later] == source ? targets[i] : sources[later];
    }
}
