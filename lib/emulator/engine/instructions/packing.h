/* Between the elements of a vector and the words that hold them, the first element in the lowest bits. */
#ifndef FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_PACKING_H
#define FP_LIB_EMULATOR_ENGINE_INSTRUCTIONS_PACKING_H
#include "lib/emulator/engine/instructions/instructions.h"

enum { FP_MOST_DATA_WORDS = 8 };

#define FP_DATA_TYPES FP_INTEGER_TYPES " " FP_BIT_TYPES " f32 f64 b8 u8 s8 b128"

/* A type and a vector length. A b128 counts as two b64. */
struct fp_data_shape {
    struct fp_type type;
    unsigned count;
};

struct fp_data_shape fp_take_data_shape(struct fp_decoder *decoder, const char *types);

static inline unsigned fp_data_bytes(struct fp_data_shape shape)
{
    return shape.count * shape.type.bits / 8;
}

static inline unsigned fp_data_words(struct fp_data_shape shape)
{
    return (fp_data_bytes(shape) + 3) / 4;
}

void fp_read_words(struct fp_decoder *decoder, struct fp_span span, struct fp_data_shape shape, fp_ref *words);
void fp_write_words(struct fp_decoder *decoder, struct fp_span span, struct fp_data_shape shape, const fp_ref *words);

#endif
