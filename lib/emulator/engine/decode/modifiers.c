#include "lib/emulator/engine/decode/decoder.h"
#include "lib/emulator/engine/run/paths.h"

void fp_refuse_instruction(struct fp_decoder *decoder, const char *format, ...)
{
    if (decoder->refusal)
        return;
    va_list arguments;
    va_start(arguments, format);
    char *cause = fp_vformat(format, arguments);
    va_end(arguments);
    char *place = fp_describe_place(&decoder->code->places.at[decoder->code->places.count - 1]);
    decoder->refusal = fp_format("%s: %s", cause, place);
    free(cause);
    free(place);
}

struct fp_token fp_begin_modifiers(struct fp_decoder *decoder)
{
    decoder->modifier_count = decoder->taken_modifiers = 0;
    decoder->taken_operands = 0;
    struct fp_token part;
    while ((part = fp_opcode_part(decoder->body, decoder->statement, decoder->modifier_count + 1)).size) {
        if (decoder->modifier_count == FP_MOST_MODIFIERS) {
            fp_refuse_instruction(decoder, "an instruction has too many modifiers");
            break;
        }
        decoder->modifiers[decoder->modifier_count++] = part;
    }
    return fp_opcode_part(decoder->body, decoder->statement, 0);
}

static int index_in(const struct fp_token *token, const char *list)
{
    for (int index = 0; *list; index++) {
        const char *end = list;
        while (*end && *end != ' ')
            end++;
        if ((size_t)(end - list) == token->size && *list == *token->at && memcmp(list, token->at, token->size) == 0)
            return index;
        list = end + (*end == ' ');
    }
    return -1;
}

/* The position of the first modifier that is in the list and not yet taken, or the count of them all. */
static unsigned find(const struct fp_decoder *decoder, const char *list)
{
    unsigned i = 0;
    while (i < decoder->modifier_count &&
           (decoder->taken_modifiers >> i & 1 || index_in(&decoder->modifiers[i], list) < 0))
        i++;
    return i;
}

bool fp_has(const struct fp_decoder *decoder, const char *list)
{
    return find(decoder, list) < decoder->modifier_count;
}

int fp_take_any(struct fp_decoder *decoder, const char *list)
{
    unsigned i = find(decoder, list);
    if (i == decoder->modifier_count)
        return -1;
    decoder->taken_modifiers |= 1U << i;
    return index_in(&decoder->modifiers[i], list);
}

unsigned fp_take_one(struct fp_decoder *decoder, const char *list)
{
    int index = fp_take_any(decoder, list);
    if (index < 0)
        fp_refuse_instruction(decoder, "the emulator knows this instruction only with one of the modifiers (%s)", list);
    return (unsigned)FP_MAX(index, 0);
}

struct fp_type fp_take_type(struct fp_decoder *decoder, const char *list)
{
    for (unsigned i = 0; i < decoder->modifier_count; i++) {
        struct fp_type type =
            decoder->taken_modifiers >> i & 1 ? (struct fp_type){0} : fp_type_named(&decoder->modifiers[i]);
        if (type.bits && index_in(&decoder->modifiers[i], list) >= 0) {
            decoder->taken_modifiers |= 1U << i;
            return type;
        }
        if (type.bits)
            break;
    }
    fp_refuse_instruction(decoder, "the emulator knows this instruction only with one of the types (%s)", list);
    return fp_type_named(&(struct fp_token){.at = list, .size = (uint32_t)strcspn(list, " ")});
}

enum fp_state_space fp_take_space(struct fp_decoder *decoder)
{
    static const enum fp_state_space spaces[] = {FP_IN_GENERIC,   FP_IN_GLOBAL,   FP_IN_GLOBAL, FP_IN_SHARED,
                                                 FP_IN_SHARED,    FP_IN_CLUSTER,  FP_IN_LOCAL,  FP_IN_PARAMETER,
                                                 FP_IN_PARAMETER, FP_IN_PARAMETER};
    return spaces[1 +
                  fp_take_any(decoder,
                              "global const shared shared::cta shared::cluster local param param::entry param::func")];
}

unsigned fp_take_vector(struct fp_decoder *decoder)
{
    return 1U << (1 + fp_take_any(decoder, "v2 v4 v8"));
}

void fp_take_semantics(struct fp_decoder *decoder)
{
    fp_take(decoder, "relaxed acquire release acq_rel sc");
    fp_take(decoder, "cta cluster gpu sys");
}

void fp_take_cache_hints(struct fp_decoder *decoder)
{
    while (fp_take(decoder,
                   "ca cg cs lu cv wb wt L1::evict_normal L1::evict_unchanged L1::evict_first L1::evict_last "
                   "L1::no_allocate L2::evict_normal L2::evict_first L2::evict_last L2::64B L2::128B L2::256B"))
        continue;
    if (fp_take(decoder, "L2::cache_hint"))
        fp_take_operand(decoder, fp_operand_count(decoder) - 1);
}

void fp_take_aligned(struct fp_decoder *decoder)
{
    fp_take_one(decoder, "sync");
    fp_take(decoder, "aligned");
    fp_emit(decoder, fp_converge);
}

void fp_end_modifiers(struct fp_decoder *decoder)
{
    for (unsigned i = 0; i < decoder->modifier_count; i++)
        if (!(decoder->taken_modifiers >> i & 1))
            fp_refuse_instruction(decoder, "the emulator does not know the modifier .%.*s",
                                  FP_TOKEN_TEXT(&decoder->modifiers[i]));
    for (unsigned i = 0; i < fp_operand_count(decoder); i++)
        if (i >= 64 || !(decoder->taken_operands >> i & 1))
            fp_refuse_instruction(decoder, "the emulator does not know what operand %u means", i + 1);
}
