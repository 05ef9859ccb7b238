#include "lib/ptx/opcode.h"

#include "lib/support/memory.h"

enum { MAX_PARTS = 24 };

static const struct fp_instruction_row no_row = {.rule = FP_RULE_nothing};
const struct fp_ptx_opcode fp_no_opcode = {.row = &no_row};

/* The parts after the first that mean the same in any instruction. */
static const struct qualifier {
    const char *words;
    uint32_t flags;
    uint16_t modifiers;
    uint8_t space, bits;
} qualifiers[] = {
    {"global", .space = FP_IN_GLOBAL},
    {"shared shared::cta", .space = FP_IN_SHARED},
    {"shared::cluster", .space = FP_IN_CLUSTER},
    {"const", .space = FP_IN_CONSTANT},
    {"param param::entry param::func", .space = FP_IN_PARAMETER},
    {"local", .space = FP_IN_LOCAL},
    {"arrive_drop", .modifiers = FP_MOD_DROP},
    {"read wait::ld", .modifiers = FP_MOD_READS},
    {"mbarrier_init sync_restrict::shared::cta sync_restrict::shared::cluster", .modifiers = FP_MOD_RESTRICTED},
    {"alias", .modifiers = FP_MOD_ALIAS},
    {"tensormap::generic", .modifiers = FP_MOD_TENSORMAP},
    {"sync", .flags = FP_HAS_SYNC},
    {"aligned", .flags = FP_HAS_ALIGNED},
    {"nc", .flags = FP_HAS_NC},
    {"red", .flags = FP_HAS_RED},
    {"async async::generic", .flags = FP_HAS_ASYNC},
    {"parity", .flags = FP_HAS_PARITY},
    {"noinc", .flags = FP_HAS_NOINC},
    {"L2::cache_hint", .flags = FP_HAS_CACHE_HINT},
    {"mbarrier::complete_tx::bytes", .flags = FP_HAS_MBARRIER},
    {"multicast::cluster multicast::cluster::all", .flags = FP_HAS_MULTICAST},
    {"cta_group::2", .flags = FP_HAS_PAIR},
    {"cp_mask", .flags = FP_HAS_BYTE_MASK},
    {"im2col im2col_no_offs", .flags = FP_HAS_IM2COL},
    {"tile::gather4 tile::scatter4", .flags = FP_HAS_FOUR_ROWS},
    {"sp", .flags = FP_HAS_SPARSE},
    {"ws", .flags = FP_HAS_STATIONARY},
    {"block_scale", .flags = FP_HAS_BLOCK_SCALE},
    {"pack::16b unpack::16b", .flags = FP_HAS_PACKING},
    {"ashift", .flags = FP_HAS_SHIFT},
    {"col", .flags = FP_HAS_COLUMN_MAJOR},
    {"a", .flags = FP_HAS_A},
    {"b", .flags = FP_HAS_B},
    {"level", .flags = FP_HAS_LEVEL},
    {"grad", .flags = FP_HAS_GRADIENT},
    {"im2col::w im2col::w::128 cube acube 2dms a2dms", .flags = FP_HAS_UNTRACEABLE},
    {"b1", .bits = 1},
    {"s4 u4", .bits = 4},
    {"kind::i8 kind::f8f6f4 kind::mxf8f6f4 kind::mxf4 kind::mxf4nvf4", .bits = 8},
    {"kind::f16", .bits = 16},
    {"tf32 kind::tf32", .bits = 32},
};

struct fp_token fp_take_opcode_part(struct fp_token *text)
{
    const char *at = text->at, *end = at + text->size;
    while (at < end && (*at == '.' || (unsigned char)*at <= ' '))
        at++;
    const char *start = at;
    while (at < end && *at != '.' && (unsigned char)*at > ' ')
        at++;
    *text = (struct fp_token){.at = at, .size = (uint32_t)(end - at)};
    return (struct fp_token){.at = start, .size = (uint32_t)(at - start), .kind = FP_TOKEN_WORD};
}

static bool are_same(const struct fp_token *a, const struct fp_token *b)
{
    return a->size == b->size && memcmp(a->at, b->at, a->size) == 0;
}

static bool fits(const struct fp_instruction_row *row, const struct fp_token *parts, unsigned count)
{
    if (!count || *row->name != *parts->at)
        return false;
    struct fp_token name = {.at = row->name, .size = (uint32_t)strlen(row->name)}, wanted = fp_take_opcode_part(&name);
    bool found = are_same(&wanted, parts);
    while (found && (wanted = fp_take_opcode_part(&name)).size) {
        found = false;
        for (unsigned i = 1; i < count; i++)
            found |= are_same(&wanted, &parts[i]);
    }
    return found;
}

static void read_named(const struct fp_token *part, const char *const *names, unsigned count, uint8_t *field)
{
    for (unsigned i = 1; i < count; i++)
        if (*names[i] == *part->at && fp_token_is(part, names[i]))
            *field = (uint8_t)i;
}

/* In `pattern`, each # stands for a number. Numbers are stored only if all of it matches. */
static bool read_pattern(const struct fp_token *part, const char *pattern, unsigned numbers[3])
{
    const char *at = part->at, *end = at + part->size;
    unsigned found[3] = {0}, count = 0;
    for (; *pattern && at < end; pattern++) {
        const char *start = at;
        for (; *pattern == '#' && at < end && *at >= '0' && *at <= '9' && at - start < 3; at++)
            found[count] = 10 * found[count] + (unsigned)(*at - '0');
        count += *pattern == '#';
        if (*pattern == '#' ? at == start : *at++ != *pattern)
            return false;
    }
    if (*pattern || at < end)
        return false;
    memcpy(numbers, found, sizeof found);
    return true;
}

static void read_shape(const struct fp_token *part, struct fp_ptx_opcode *opcode)
{
    unsigned numbers[3];
    bool halves = read_pattern(part, "#x#bx2", numbers), layers = read_pattern(part, "a#d", numbers);
    opcode->flags |= (halves ? FP_HAS_TWO_HALVES : 0) | (layers ? FP_HAS_LAYERS : 0);
    if (halves || read_pattern(part, "#x#b", numbers) || read_pattern(part, "m#n#k#", numbers) ||
        read_pattern(part, "m#n#", numbers)) {
        opcode->m = (uint16_t)numbers[0];
        opcode->n = (uint16_t)numbers[1];
        opcode->k = (uint16_t)numbers[2];
    } else if (layers || read_pattern(part, "#d", numbers)) {
        opcode->dimensions = (uint8_t)numbers[0];
    } else if (read_pattern(part, "v#", numbers)) {
        opcode->vector = (uint8_t)numbers[0];
    } else if (read_pattern(part, "x#", numbers)) {
        opcode->repeats = (uint8_t)numbers[0];
    }
}

static void read_part(const struct fp_token *part, struct fp_ptx_opcode *opcode)
{
    unsigned bits = fp_type_bits(part);
    if (bits)
        opcode->flags = (opcode->flags & ~(uint32_t)FP_HAS_FLOAT) | (memchr(part->at, 'f', 2) ? FP_HAS_FLOAT : 0);
    for (const struct qualifier *known = qualifiers; !bits && known < qualifiers + FP_COUNT(qualifiers); known++)
        if (fp_token_among(part, known->words)) {
            opcode->flags |= known->flags;
            opcode->modifiers |= known->modifiers;
            bits = known->bits;
            if (known->space)
                opcode->spaces[opcode->spaces[0] != FP_IN_GENERIC] = known->space;
            break;
        }
    opcode->bits = opcode->bits ? opcode->bits : (uint8_t)bits;
    read_named(part, fp_order_names, FP_ORDERS, &opcode->order);
    read_named(part, fp_scope_names, FP_SCOPES, &opcode->scope);
    read_named(part, fp_rmw_names, FP_RMWS, &opcode->rmw);
    read_shape(part, opcode);
}

struct fp_ptx_opcode fp_decode_opcode(const struct fp_token *text)
{
    struct fp_token rest = *text, parts[MAX_PARTS];
    unsigned count = 0;
    while (count < MAX_PARTS && (parts[count] = fp_take_opcode_part(&rest)).size)
        count++;
    struct fp_ptx_opcode opcode = {.row = fp_instruction_table, .vector = 1, .repeats = 1, .dimensions = 1};
    while (opcode.row->name && !fits(opcode.row, parts, rest.size ? 0 : count))
        opcode.row++;
    for (unsigned i = 1; i < count; i++)
        read_part(&parts[i], &opcode);
    /* `bar` is the older name of barrier.aligned. */
    opcode.flags |= count && fp_token_is(parts, "bar") ? FP_HAS_ALIGNED : 0;
    return opcode;
}
