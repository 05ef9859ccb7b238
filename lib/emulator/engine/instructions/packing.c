#include "lib/emulator/engine/instructions/packing.h"

struct fp_data_shape fp_take_data_shape(struct fp_decoder *decoder, const char *types)
{
    struct fp_data_shape shape = {fp_take_type(decoder, types), fp_take_vector(decoder)};
    if (shape.type.bits == 128)
        shape = (struct fp_data_shape){FP_B64, 2 * shape.count};
    if (fp_data_words(shape) <= FP_MOST_DATA_WORDS)
        return shape;
    fp_refuse_instruction(decoder, "a vector is over 32 bytes long");
    return (struct fp_data_shape){FP_B32, 1};
}

void fp_read_words(struct fp_decoder *decoder, struct fp_span span, struct fp_data_shape shape, fp_ref *words)
{
    struct fp_value elements[FP_MOST_DATA_WORDS];
    unsigned bits = shape.type.bits;
    fp_read_vector(decoder, span, shape.type, shape.count, elements);
    for (unsigned i = 0; i < shape.count; i++) {
        fp_ref *word = &words[i * bits / 32];
        unsigned shift = i * bits % 32;
        if (!shift)
            *word = elements[i].low;
        else if (shift == 16)
            *word = fp_compute(decoder, decoder->vector->pack_halves, *word, elements[i].low, FP_ZEROS);
        else
            *word = fp_compute(decoder, decoder->vector->permute_bytes, *word, elements[i].low,
                               fp_constant(decoder, shift == 8 ? 0x40 : 0x4210));
        if (bits == 64)
            word[1] = elements[i].high;
    }
}

void fp_write_words(struct fp_decoder *decoder, struct fp_span span, struct fp_data_shape shape, const fp_ref *words)
{
    struct fp_value elements[FP_MOST_DATA_WORDS];
    unsigned bits = shape.type.bits;
    for (unsigned i = 0; i < shape.count; i++) {
        const fp_ref *word = &words[i * bits / 32];
        unsigned shift = i * bits % 32;
        elements[i].low = shift ? fp_with(decoder, decoder->vector->shift_right, *word, shift) : *word;
        elements[i].high = bits == 64 ? word[1] : FP_ZEROS;
    }
    fp_write_vector(decoder, span, shape.type, shape.count, elements);
}
