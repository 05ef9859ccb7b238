#include "lib/input/accelsim/instruction.h"

#include "lib/io/digits.h"

/* The longest start is 11 numbers of place, the multiprocessor and its slot, a source line, PC, mask and a count. */
enum { MOST_LEADING = 17, MOST_NUMBERS = 34, ZERO_REGISTER = 255 };

/* Where the next token starts, or NULL if `at` is NULL or is not the end of a token. */
static inline const char *next_token(const char *at)
{
    return at && (unsigned char)*at <= ' ' ? fp_skip_blanks(at) : NULL;
}

static inline const char *token_end(const char *at)
{
    while ((unsigned char)*at > ' ')
        at++;
    return at;
}

static inline const char *scan_small(const char *at, bool hex, uint32_t *value)
{
    uint64_t wide = 0;
    at = next_token(hex ? fp_scan_hex(at, &wide) : fp_scan_decimal(at, &wide));
    *value = (uint32_t)wide;
    return wide <= UINT32_MAX ? at : NULL;
}

static inline const char *scan_register(const char *at, uint32_t *number)
{
    at += *at == 'U';
    return *at == 'R' ? scan_small(at + 1, false, number) : NULL;
}

static const char *scan_signed(const char *at, uint64_t *value)
{
    bool negative = *at == '-';
    at = next_token(fp_scan_integer(at + negative, value));
    if (at && negative)
        *value = -*value;
    return at;
}

/* What stands before the PC is [place] [multiprocessor slot] [source line], and no two choices have one length. */
static const char *parse_prefix(const char *const *tokens, unsigned count, struct fp_sass_instruction *out)
{
    unsigned place = count >= 11 ? 11 : count >= 4 ? 4 : 0;
    uint32_t numbers[MOST_LEADING];
    if (count - place > 3)
        return "the numbers before the PC fit no known layout";
    for (unsigned i = 0; i < count; i++)
        if (!scan_small(tokens[i], false, &numbers[i]))
            return "the numbers before the PC must be decimal";
    out->placed = place;
    if (place) {
        memcpy(out->block, numbers, sizeof out->block);
        out->warp = numbers[3];
        out->rank = place == 11 ? numbers[10] : 0;
    }
    out->source_line = (count - place) % 2 ? numbers[count - 1] : 0;
    return NULL;
}

static inline bool is_number(const char *token, const char *end)
{
    uint64_t mask;
    return *token < 'A' || *token > 'Z' || (end - token == 8 && fp_scan_hex(token, &mask) == end);
}

/* Reads up to the opcode, and leaves *at there. */
static const char *parse_start(const char **at, struct fp_sass_instruction *out, uint32_t *destinations)
{
    const char *tokens[MOST_LEADING];
    unsigned count = 0, registers = 0;
    for (const char *end; (end = token_end(*at)) > *at && is_number(*at, end); *at = fp_skip_blanks(end)) {
        if (count == MOST_LEADING)
            return "too many numbers before the opcode";
        tokens[count++] = *at;
    }
    uint32_t number;
    for (const char *next; (next = scan_register(*at, &number)); registers++)
        *at = next;
    if (**at < 'A' || **at > 'Z')
        return "no opcode, which is in capitals";
    if (count < 3 || !scan_small(tokens[count - 3], true, &out->pc) || !scan_small(tokens[count - 2], true, &out->mask))
        return "no hexadecimal PC and mask";
    if (!scan_small(tokens[count - 1], false, destinations) || *destinations != registers)
        return "the count of destination registers is wrong";
    return parse_prefix(tokens, count - 3, out);
}

/* After `Val`, each register has a count and that many values. */
static void parse_values(const char *at, uint32_t destinations, uint32_t sources, struct fp_sass_instruction *out)
{
    if (strncmp(at, "Val", 3) != 0 || sources > FP_COUNT(out->operand_values))
        return;
    at = next_token(at + 3);
    for (uint32_t i = 0; at && i < destinations + sources; i++) {
        uint32_t count, value = 0;
        for (at = scan_small(at, false, &count); at && count; count--)
            at = scan_small(fp_has_hex_prefix(at) ? at + 2 : at, true, &value);
        if (i >= destinations)
            out->operand_values[i - destinations] = value;
    }
    out->has_values = at;
}

static const char *parse_numbers(const char **at, struct fp_sass_instruction *out, struct fp_arena *lists)
{
    uint64_t numbers[MOST_NUMBERS];
    unsigned count = 0, lanes = fp_lane_count(out->mask), needed = 0;
    if (out->mode != FP_SASS_NO_ADDRESS && lanes)
        needed = out->mode == FP_SASS_STRIDED ? 2 : lanes;
    for (const char *next; count < MOST_NUMBERS; count++, *at = next) {
        bool is_address = count < needed && (!count || out->mode == FP_SASS_LISTED);
        if (is_address)
            next = next_token(fp_scan_hex(fp_has_hex_prefix(*at) ? *at + 2 : *at, &numbers[count]));
        else
            next = scan_signed(*at, &numbers[count]);
        if (!next)
            break;
    }
    if (count < needed)
        return "the addresses are malformed, or too few for the mask";
    out->numbers = fp_arena_copy(lists, numbers, count * sizeof *numbers);
    out->number_count = (uint8_t)count;
    return NULL;
}

static const char *parse_operands(const char *at, uint32_t destinations, struct fp_sass_instruction *out,
                                  struct fp_arena *lists)
{
    uint32_t sources = 0, number = 0, width = 0, mode = FP_SASS_NO_ADDRESS;
    at = scan_small(at, false, &sources);
    for (uint32_t i = 0; at && i < sources; i++) {
        at = scan_register(at, &number);
        out->reads_registers |= number != ZERO_REGISTER;
    }
    if (!at)
        return "the source registers do not fit their count";
    /* These have fields of their own from here on, and nothing in them is used. */
    if (out->class == FP_SASS_HIDDEN_ACCESS || out->class == FP_SASS_MARKER || out->class == FP_SASS_UNKNOWN)
        return NULL;
    if (!(at = scan_small(at, false, &width)) || width > FP_MAX_ACCESS_BYTES)
        return "no width from 0 to 256 after the source registers";
    if (width && (!(at = scan_small(at, false, &mode)) || mode >= FP_SASS_NO_ADDRESS))
        return "the address mode is not 0, 1 or 2";
    out->width = (uint16_t)width;
    out->mode = (uint8_t)mode;
    if (!width && (out->class == FP_SASS_COMPUTE || out->class == FP_SASS_BRANCH || out->class == FP_SASS_EXIT))
        return NULL;
    const char *problem = parse_numbers(&at, out, lists);
    if (out->class == FP_SASS_BARRIER)
        parse_values(at, destinations, sources, out);
    return problem;
}

const char *fp_sass_parse(const struct fp_line *line, struct fp_sass_instruction *out, struct fp_arena *lists)
{
    *out = (struct fp_sass_instruction){.opcode = line->text, .mode = FP_SASS_NO_ADDRESS};
    uint32_t destinations;
    const char *problem = parse_start(&out->opcode, out, &destinations);
    if (problem)
        return problem;
    const char *end = token_end(out->opcode);
    if (end - out->opcode > UINT8_MAX)
        return "the opcode is over 255 characters long";
    out->opcode_length = (uint8_t)(end - out->opcode);
    out->class = (uint8_t)fp_sass_family(out->opcode, out->opcode_length)->class;
    return parse_operands(fp_skip_blanks(end), destinations, out, lists);
}
