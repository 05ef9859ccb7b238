#include "lib/emulator/engine/instructions/instructions.h"

/* The first row that applies is taken. Each family ends with an empty row. */
/* clang-format off */
#define FAMILIES(X) \
    X(float) X(move) X(integer) X(bit) X(compare) X(convert) X(tensor_copy) X(copy) X(memory) X(collective) \
    X(control) X(call) X(atomic) X(mbarrier) X(video) X(matrix_move) X(mma) X(wmma) X(wgmma) X(tensor_map) \
    X(tensor_memory) X(tensor_queue) X(tensor_mma) X(launch_control) \
    X(texture) X(surface)
/* clang-format on */

#define DECLARE(family) extern const struct fp_instruction fp_##family##_instructions[];
FAMILIES(DECLARE)

static const struct fp_instruction *find_row(const struct fp_decoder *decoder, const struct fp_token *name)
{
#define LIST(family) fp_##family##_instructions,
    static const struct fp_instruction *const families[] = {FAMILIES(LIST) NULL};
    for (size_t i = 0; families[i]; i++)
        for (const struct fp_instruction *row = families[i]; row->name; row++)
            if (*row->name == *name->at && fp_token_is(name, row->name) && (!row->with || fp_has(decoder, row->with)))
                return row;
    return NULL;
}

void fp_decode_instruction(struct fp_decoder *decoder)
{
    struct fp_token name = fp_begin_modifiers(decoder);
    const struct fp_instruction *row = find_row(decoder, &name);
    if (!row) {
        fp_refuse_instruction(decoder, "the emulator does not know this instruction");
        return;
    }
    decoder->variant = row->variant;
    row->decode(decoder);
    fp_end_modifiers(decoder);
}
