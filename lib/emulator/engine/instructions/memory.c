/* Loads, stores, fences, and hints for caches. */
#include "lib/emulator/engine/instructions/memory.h"

#include "lib/emulator/engine/instructions/packing.h"

void fp_emit_load(struct fp_decoder *decoder, struct fp_address address, unsigned bytes, fp_ref *words)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    fp_handler *loads[] = {vector->load_1, vector->load_2,  vector->load_4,
                           vector->load_8, vector->load_16, vector->load_32};
    struct fp_uop *uop = fp_emit_access(decoder, loads[__builtin_ctz(bytes)], address, bytes);
    for (unsigned i = 0; 4 * i < bytes; i++)
        uop->refs[2 + i] = (words[i] = fp_new_row(decoder)) | FP_WRITTEN;
}

void fp_emit_store(struct fp_decoder *decoder, struct fp_address address, unsigned bytes, const fp_ref *words)
{
    const struct fp_vector_handlers *vector = decoder->vector;
    fp_handler *stores[] = {vector->store_1, vector->store_2,  vector->store_4,
                            vector->store_8, vector->store_16, vector->store_32};
    struct fp_uop *uop = fp_emit_access(decoder, stores[__builtin_ctz(bytes)], address, bytes);
    for (unsigned i = 0; 4 * i < bytes; i++)
        uop->refs[2 + i] = words[i];
}

static struct fp_data_shape take_access(struct fp_decoder *decoder, unsigned operand, struct fp_address *address)
{
    fp_take(decoder, "weak volatile mmio");
    fp_take_semantics(decoder);
    fp_take_cache_hints(decoder);
    *address = fp_read_address(decoder, fp_take_operand(decoder, operand), fp_take_space(decoder));
    return fp_take_data_shape(decoder, FP_DATA_TYPES);
}

static bool names_parameter(const struct fp_decoder *decoder, struct fp_address address, unsigned bytes)
{
    return address.space == FP_IN_PARAMETER && address.base.low == FP_ZEROS && address.offset >= 0 &&
           address.offset + bytes <= decoder->code->attributes.parameter_bytes;
}

static void decode_load(struct fp_decoder *decoder)
{
    struct fp_address address;
    struct fp_data_shape shape = take_access(decoder, 1, &address);
    unsigned bytes = fp_data_bytes(shape);
    fp_ref words[FP_MOST_DATA_WORDS];
    fp_take(decoder, "nc");
    if (names_parameter(decoder, address, bytes)) {
        for (unsigned i = 0; i < fp_data_words(shape); i++) {
            words[i] = fp_compute(decoder, decoder->vector->broadcast_parameter, FP_ZEROS, FP_ZEROS, FP_ZEROS);
            fp_last_uop(decoder)->mode = (uint32_t)address.offset + 4 * i;
        }
    } else {
        fp_emit_load(decoder, address, bytes, words);
        /* The load has already filled the word with zeros. */
        if (bytes < 4 && shape.count == 1 && shape.type.kind != FP_SIGNED)
            shape.type = FP_B32;
    }
    fp_write_words(decoder, fp_take_operand(decoder, 0), shape, words);
}

static void decode_store(struct fp_decoder *decoder)
{
    struct fp_address address;
    struct fp_data_shape shape = take_access(decoder, 0, &address);
    struct fp_span data = fp_take_operand(decoder, 1);
    fp_ref words[FP_MOST_DATA_WORDS];
    for (uint32_t i = data.first; i < data.end; i++)
        if (fp_token_is(&decoder->body->tokens.at[i], "_"))
            fp_refuse_instruction(decoder, "the emulator has no stores with holes");
    fp_read_words(decoder, data, shape, words);
    fp_emit_store(decoder, address, fp_data_bytes(shape), words);
}

void fp_ignore_operands(struct fp_decoder *decoder)
{
    for (unsigned i = 0; i < fp_operand_count(decoder); i++)
        fp_take_operand(decoder, i);
}

static void decode_fence(struct fp_decoder *decoder)
{
    fp_take_semantics(decoder);
    while (fp_take(decoder, "gl proxy alias async global shared::cta shared::cluster mbarrier_init tensormap::generic "
                            "async::generic sync_restrict::shared::cta sync_restrict::shared::cluster"))
        continue;
    fp_ignore_operands(decoder);
}

static void decode_hint(struct fp_decoder *decoder)
{
    fp_take_space(decoder);
    fp_take_cache_hints(decoder);
    fp_take(decoder, "L1 L2 tensormap");
    fp_ignore_operands(decoder);
}

/* A policy means nothing here, so any value will do. */
static void decode_create_policy(struct fp_decoder *decoder)
{
    while (fp_take(
        decoder, "fractional range cvt global L2 L2::evict_last L2::evict_normal L2::evict_first L2::evict_unchanged"))
        continue;
    fp_write(decoder, fp_take_type(decoder, "b64"), FP_NOTHING);
    fp_ignore_operands(decoder);
}

const struct fp_instruction fp_memory_instructions[] = {
    {"ld", decode_load, 0, NULL},
    {"ldu", decode_load, 0, NULL},
    {"st", decode_store, 0, NULL},
    {"fence", decode_fence, 0, NULL},
    {"membar", decode_fence, 0, NULL},
    {"prefetch", decode_hint, 0, NULL},
    {"prefetchu", decode_hint, 0, NULL},
    {"applypriority", decode_hint, 0, NULL},
    {"discard", decode_hint, 0, NULL},
    {"createpolicy", decode_create_policy, 0, NULL},
    {0},
};
