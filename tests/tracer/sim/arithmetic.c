#include "tests/tracer/sim/machine.h"

#include <math.h>

static double to_real(uint64_t bits, struct type type)
{
    float narrow;
    double wide;
    memcpy(&narrow, &bits, sizeof narrow);
    memcpy(&wide, &bits, sizeof wide);
    return type.kind == 'f'   ? (type.bits == 64 ? wide : narrow)
           : type.kind == 's' ? (double)(int64_t)bits
                              : (double)bits;
}

static uint64_t from_real(double real, struct type type)
{
    uint64_t bits = 0;
    if (type.kind != 'f')
        return (uint64_t)(int64_t)real;
    if (type.bits == 64)
        memcpy(&bits, &real, sizeof real);
    else
        memcpy(&bits, &(float){(float)real}, sizeof(float));
    return bits;
}

static bool is_less(uint64_t a, uint64_t b, struct type type)
{
    return type.kind == 'f' ? to_real(a, type) < to_real(b, type) : type.kind == 's' ? (int64_t)a < (int64_t)b : a < b;
}

uint64_t sim_combine(const struct instruction *instruction, uint64_t old, uint64_t value)
{
    struct type type = instruction->type;
    if (HAS(instruction, add))
        return type.kind == 'f' ? from_real(to_real(old, type) + to_real(value, type), type) : old + value;
    if (HAS(instruction, min) || HAS(instruction, max))
        return is_less(old, value, type) == HAS(instruction, min) ? old : value;
    if (HAS(instruction, inc))
        return old >= value ? 0 : old + 1;
    if (HAS(instruction, dec))
        return !old || old > value ? value : old - 1;
    return HAS(instruction, and)   ? old & value
           : HAS(instruction, or)  ? old | value
           : HAS(instruction, xor) ? old ^ value
                                   : value;
}

static double compute_real(enum opcode opcode, double a, double b, double c)
{
    const double results[OP_nothing] = {
        [OP_add] = a + b,     [OP_sub] = a - b,   [OP_mul] = a * b,      [OP_mad] = a * b + c,
        [OP_fma] = a * b + c, [OP_div] = a / b,   [OP_min] = fmin(a, b), [OP_max] = fmax(a, b),
        [OP_neg] = -a,        [OP_abs] = fabs(a), [OP_ex2] = exp2(a)};
    return results[opcode];
}

static uint64_t low_bits(uint64_t count)
{
    return count >= 64 ? UINT64_MAX : (1ULL << count) - 1;
}

static uint64_t compute_bits(const struct instruction *instruction, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
    unsigned bits = instruction->type.bits, length = a ? 64 - (unsigned)__builtin_clzll(a) : 0;
    uint64_t result = 0;
    switch (instruction->opcode) {
    case OP_bfe:
        return c ? sim_fit(a >> b, (struct type){instruction->type.kind, (unsigned)c}) : 0;
    case OP_bfi:
        return (b & ~(low_bits(d) << c)) | (a & low_bits(d)) << c;
    case OP_bmsk:
        return low_bits(b) << a;
    case OP_shf:
        return HAS(instruction, l) ? (b << 32 | a) << c % 32 >> 32 : (b << 32 | a) >> c % 32;
    case OP_popc:
        return (uint64_t)__builtin_popcountll(a);
    case OP_clz:
        return bits - length;
    case OP_bfind:
        return !a ? UINT32_MAX : HAS(instruction, shiftamt) ? bits - length : length - 1;
    case OP_brev:
        for (unsigned i = 0; i < bits; i++)
            result |= (a >> i & 1) << (bits - 1 - i);
        return result;
    default:
        for (unsigned i = 0; i < 4; i++)
            result |= ((b << 32 | a) >> 8 * (c >> 4 * i & 7) & 0xff) << 8 * i;
        return result;
    }
}

static uint64_t multiply(const struct instruction *instruction, uint64_t a, uint64_t b)
{
    __int128 product =
        instruction->type.kind == 's' ? (__int128)(int64_t)a * (int64_t)b : (__int128)((unsigned __int128)a * b);
    return (uint64_t)(HAS(instruction, hi) ? product >> instruction->type.bits : product);
}

static uint64_t compute_integer(const struct instruction *instruction, uint64_t a, uint64_t b, uint64_t c)
{
    bool is_signed = instruction->type.kind == 's';
    switch (instruction->opcode) {
    case OP_add:
        return a + b;
    case OP_sub:
        return a - b;
    case OP_mul:
    case OP_mad:
        return multiply(instruction, a, b) + c;
    case OP_div:
        return !b ? 0 : is_signed ? (uint64_t)((int64_t)a / (int64_t)b) : a / b;
    case OP_rem:
        return !b ? 0 : is_signed ? (uint64_t)((int64_t)a % (int64_t)b) : a % b;
    case OP_min:
    case OP_max:
        return is_less(a, b, instruction->type) == (instruction->opcode == OP_min) ? a : b;
    case OP_neg:
        return 0 - a;
    case OP_abs:
        return (int64_t)a < 0 ? 0 - a : a;
    case OP_and:
        return a & b;
    case OP_or:
        return a | b;
    case OP_xor:
        return a ^ b;
    case OP_not:
        return ~a;
    case OP_shl:
        return (uint32_t)b < 64 ? a << b : 0;
    default:
        return is_signed ? (uint64_t)((int64_t)a >> FP_MIN((uint32_t)b, 63)) : (uint32_t)b < 64 ? a >> b : 0;
    }
}

static bool compare(const struct instruction *instruction, uint64_t a, uint64_t b)
{
    bool less = is_less(a, b, instruction->type), more = is_less(b, a, instruction->type);
    if (HAS(instruction, eq) || HAS(instruction, ne))
        return (less || more) == HAS(instruction, ne);
    return HAS(instruction, lt) || HAS(instruction, lo) ? less
           : HAS(instruction, le)                       ? !more
           : HAS(instruction, ge)                       ? !less
                                                        : more;
}

/* Either side may be a vector, whose elements share the bits. */
static void move(struct thread *thread, const struct instruction *instruction)
{
    const struct operand *to = &instruction->operands[0], *from = &instruction->operands[1];
    unsigned bits = instruction->type.bits;
    uint64_t value = 0;
    for (unsigned i = 0; i < from->count; i++)
        value |= (sim_read(thread, from, i) & low_bits(bits / from->count)) << i * bits / from->count;
    for (unsigned i = 0; i < to->count; i++)
        sim_write(thread, to, i, value >> i * bits / to->count & low_bits(bits / to->count));
}

static uint64_t convert_address(const struct instruction *instruction, uint64_t a, uint64_t rank)
{
    uint64_t window = HAS(instruction, shared) ? SHARED_WINDOW : HAS(instruction, local) ? LOCAL_WINDOW : 0;
    if (instruction->opcode == OP_isspacep)
        return a >> 56 == window >> 56;
    if (instruction->opcode == OP_mapa)
        return (a & ~(0xffULL << 24)) | rank << 24;
    return HAS(instruction, to) ? a - window : a + window;
}

static uint64_t convert(const struct instruction *instruction, uint64_t value)
{
    value = sim_fit(value, instruction->from);
    bool is_real = instruction->type.kind == 'f' || instruction->from.kind == 'f';
    return is_real ? from_real(to_real(value, instruction->from), instruction->type) : value;
}

void sim_compute(struct thread *thread, const struct instruction *instruction)
{
    const struct operand *operands = instruction->operands;
    struct type type = instruction->type;
    enum opcode opcode = instruction->opcode;
    if (opcode == OP_mov) {
        move(thread, instruction);
        return;
    }
    uint64_t raw = sim_read(thread, &operands[1], 0), a = sim_fit(raw, type), result;
    uint64_t b = sim_fit(sim_read(thread, &operands[2], 0), type), c = sim_read(thread, &operands[3], 0);
    if (opcode == OP_setp) {
        result = compare(instruction, a, b);
        result = instruction->operand_count > 3 ? sim_combine(instruction, result, c & 1) : result;
        type.kind = 'p';
    } else if (opcode == OP_selp) {
        result = c & 1 ? a : b;
    } else if (opcode == OP_cvt) {
        result = convert(instruction, raw);
    } else if (opcode >= OP_cvta) {
        result = convert_address(instruction, a, b);
    } else if (type.kind == 'f') {
        result = from_real(compute_real(opcode, to_real(a, type), to_real(b, type), to_real(c, type)), type);
    } else if (opcode >= OP_bfe) {
        result = compute_bits(instruction, a, b, (uint32_t)c, (uint32_t)sim_read(thread, &operands[4], 0));
    } else {
        result = compute_integer(instruction, a, b, c);
    }
    type.bits <<= HAS(instruction, wide);
    type.kind = opcode == OP_cvt ? type.kind : 'b';
    sim_write(thread, &operands[0], 0, sim_fit(result, type));
}
