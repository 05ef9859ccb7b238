#include "lib/emulator/engine/decode/decoder.h"
#include "lib/emulator/engine/run/memory.h"

/* What follows a base: nothing, or a sign and a constant. */
static int64_t offset_after_base(struct fp_decoder *decoder, struct fp_span span)
{
    span.first++;
    return span.first < span.end ? (int64_t)fp_read_number(decoder, span, FP_B64) : 0;
}

static bool find_local(struct fp_decoder *decoder, const struct fp_token *name, struct fp_address *address)
{
    enum fp_local_kind kind = fp_local_of(decoder->body, name)->kind;
    const struct fp_home *home = &decoder->homes[name->local - 1];
    if (kind == FP_LOCAL_REGISTER || kind == FP_LOCAL_LABEL)
        return false;
    if (kind == FP_LOCAL_STATIC)
        fp_refuse_instruction(decoder, "the emulator has no global variables inside functions");
    *address = (struct fp_address){FP_NOTHING, home->first, home->space};
    if (home->space == FP_IN_LOCAL)
        address->base.low = home->is_argument ? fp_linkage(FP_ARGUMENTS_ROW) : decoder->locals;
    return true;
}

static bool find_symbol(struct fp_decoder *decoder, const struct fp_token *name, struct fp_address *address)
{
    const struct fp_symbol *symbol = fp_program_find(decoder->program, decoder->body->function->unit, name);
    if (!symbol)
        return false;
    uint64_t value = decoder->addresses[symbol - decoder->program->symbols.at];
    if (symbol->kind == FP_SYMBOL_OTHER)
        fp_refuse_instruction(decoder, "the emulator has no texture or surface references, such as %.*s",
                              FP_TOKEN_TEXT(name));
    else if (symbol->kind != FP_SYMBOL_SHARED && !value)
        fp_refuse_instruction(decoder, "no PTX defines %.*s", FP_TOKEN_TEXT(name));
    if (symbol->kind == FP_SYMBOL_SHARED)
        *address = (struct fp_address){FP_NOTHING, (int64_t)value, FP_IN_SHARED};
    else
        *address = (struct fp_address){fp_wide_constant(decoder, value), 0, FP_IN_GLOBAL};
    return true;
}

bool fp_read_name(struct fp_decoder *decoder, struct fp_span span, struct fp_address *address)
{
    const struct fp_token *name = fp_first_token(decoder->body, span);
    if (name->kind != FP_TOKEN_WORD || !(name->local ? find_local : find_symbol)(decoder, name, address))
        return false;
    address->offset += offset_after_base(decoder, span);
    return true;
}

struct fp_address fp_read_address(struct fp_decoder *decoder, struct fp_span span, enum fp_state_space space)
{
    struct fp_span items[4];
    struct fp_address address = {FP_NOTHING, 0, space};
    if (!fp_split_list(decoder, span, items, FP_COUNT(items))) {
        fp_refuse_instruction(decoder, "an instruction lacks an address");
        return address;
    }
    if (fp_read_name(decoder, items[0], &address))
        return address;
    const struct fp_local *base = fp_local_of(decoder->body, fp_first_token(decoder->body, items[0]));
    if (!base) {
        address.base = fp_read_span(decoder, items[0], FP_B64);
        return address;
    }
    address.base = fp_read_span(decoder, (struct fp_span){items[0].first, items[0].first + 1}, FP_B64);
    address.offset = offset_after_base(decoder, items[0]);
    if (space == FP_IN_PARAMETER && base->bits == 64)
        address.space = FP_IN_GENERIC;
    else if (space > FP_IN_GLOBAL)
        address.base.high = FP_ZEROS;
    return address;
}

struct fp_value fp_address_value(struct fp_decoder *decoder, struct fp_address address)
{
    if (!address.offset)
        return address.base;
    struct fp_value offset = fp_wide_constant(decoder, (uint64_t)address.offset);
    if (address.space <= FP_IN_GLOBAL)
        return fp_apply(decoder, decoder->vector->add_wide, 64, address.base, offset, FP_NOTHING);
    if (address.base.low == FP_ZEROS)
        return fp_word(offset.low);
    return fp_word(fp_compute(decoder, decoder->vector->add, address.base.low, offset.low, FP_ZEROS));
}

struct fp_value fp_address_in(struct fp_decoder *decoder, struct fp_address address, enum fp_state_space space)
{
    if (address.space == FP_IN_SHARED && address.base.low == FP_ZEROS)
        address.base.low = fp_block_word(decoder, FP_SHARED_BASE);
    struct fp_value value = fp_address_value(decoder, address);
    if (space == FP_IN_GENERIC && address.space > FP_IN_GLOBAL)
        value.high = fp_constant(decoder, fp_window_of(address.space));
    return value;
}

struct fp_value fp_read_whole_address(struct fp_decoder *decoder, unsigned index, enum fp_state_space space)
{
    struct fp_address address = fp_read_address(decoder, fp_take_operand(decoder, index), space);
    return fp_address_in(decoder, address, space);
}

struct fp_uop *fp_emit_access(struct fp_decoder *decoder, fp_handler *run, struct fp_address address, unsigned size)
{
    struct fp_uop *uop = fp_emit(decoder, run);
    uop->refs[0] = address.base.low;
    uop->refs[1] = address.base.high;
    uop->number = (uint64_t)address.offset;
    uop->mode = size | address.space << FP_MODE_SPACE_SHIFT;
    return uop;
}
