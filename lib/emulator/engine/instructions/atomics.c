/* atom and red. Among the engine's workers the device's lock makes them atomic: see run/polls.h. */
#include "lib/emulator/engine/instructions/atomics.h"

#include "lib/emulator/engine/instructions/packing.h"
#include "lib/emulator/engine/run/memory.h"

#include <math.h>

enum fp_rmw fp_take_rmw(struct fp_decoder *decoder)
{
    fp_take(decoder, "noftz");
    return FP_RMW_CAS + fp_take_one(decoder, "cas exch add inc dec min max and or xor");
}

static double flushed(double value)
{
    return fabs(value) < 0x1p-126 ? copysign(0, value) : value;
}

static uint64_t combine_floats(const struct fp_reduction *reduction, uint64_t old, uint64_t operand)
{
    enum fp_float_format format = reduction->type.format;
    if (format == FP_F32 && reduction->rmw == FP_RMW_ADD) {
        float a = fp_as_float((uint32_t)old), b = fp_as_float((uint32_t)operand);
        return fp_canonical_bits(reduction->flushes ? (float)flushed((float)flushed(a) + (float)flushed(b)) : a + b);
    }
    double a = fp_float_value(format, old), b = fp_float_value(format, operand), result = a + b;
    if (reduction->rmw != FP_RMW_ADD)
        result = a == b ? (!signbit(a) == (reduction->rmw == FP_RMW_MAX) ? a : b)
                        : (reduction->rmw == FP_RMW_MAX ? fmax : fmin)(a, b);
    return format == FP_F64 ? fp_double_bits(result) : fp_round_float(format, result, FP_TO_NEAREST, FP_TO_INFINITY);
}

static uint64_t combine(const struct fp_reduction *reduction, uint64_t old, uint64_t operand)
{
    struct fp_type type = reduction->type;
    if (reduction->rmw <= FP_RMW_EXCH)
        return operand;
    if (type.kind == FP_FLOAT)
        return combine_floats(reduction, old, operand);
    uint64_t sign = type.kind == FP_SIGNED ? 1ULL << (type.bits - 1) : 0;
    switch (reduction->rmw) {
    case FP_RMW_ADD:
        return old + operand;
    case FP_RMW_INC:
        return old >= operand ? 0 : old + 1;
    case FP_RMW_DEC:
        return !old || old > operand ? operand : old - 1;
    case FP_RMW_MIN:
        return FP_MIN(old ^ sign, operand ^ sign) ^ sign;
    case FP_RMW_MAX:
        return FP_MAX(old ^ sign, operand ^ sign) ^ sign;
    case FP_RMW_AND:
        return old & operand;
    case FP_RMW_OR:
        return old | operand;
    default:
        return old ^ operand;
    }
}

/* Inlined with a constant size, the copies are single moves. */
static inline void reduce_element(const struct fp_reduction *reduction, char *target, const char *operand, size_t size)
{
    uint64_t old = 0, other = 0;
    memcpy(&old, target, size);
    memcpy(&other, operand, size);
    old = combine(reduction, old, other);
    memcpy(target, &old, size);
}

void fp_reduce_bytes(const struct fp_reduction *reduction, void *target, const void *operand, size_t size)
{
    size_t step = reduction->type.bits / reduction->type.elements / 8U;
    for (size_t at = 0; at < size; at += step)
        if (step == sizeof(uint32_t))
            reduce_element(reduction, (char *)target + at, (const char *)operand + at, sizeof(uint32_t));
        else
            reduce_element(reduction, (char *)target + at, (const char *)operand + at, step);
}

/* The host may use the same word meanwhile, with atomics of its own. Returns false if it did. */
static bool replace_shared_with_host(void *memory, const void *old, const void *new, size_t size)
{
    uint64_t expected = 0, desired = 0;
    memcpy(&expected, old, FP_MIN(size, sizeof expected));
    memcpy(&desired, new, FP_MIN(size, sizeof desired));
    if (size == sizeof(uint32_t))
        return __sync_bool_compare_and_swap((uint32_t *)memory, (uint32_t)expected, (uint32_t)desired);
    if (size == sizeof(uint64_t))
        return __sync_bool_compare_and_swap((uint64_t *)memory, expected, desired);
    memcpy(memory, new, size);
    return true;
}

/* The list has the words of the operand, of the value that a swap expects, and of the result. */
static inline __attribute__((always_inline)) bool update_lane(struct fp_exec *exec, const struct fp_uop *uop,
                                                              unsigned lane, size_t size)
{
    struct fp_reduction reduction = *(const struct fp_reduction *)uop->detail;
    uint64_t address = fp_wide_at(exec, uop->refs, lane) + uop->number;
    struct fp_access access = fp_access_of(uop, FP_WRITING);
    void *memory = fp_locate(exec, uop, lane, access, address);
    if (!memory)
        return false;
    size_t words = (size + 3) / 4;
    uint32_t operand[FP_MOST_DATA_WORDS], expected[FP_MOST_DATA_WORDS], old[FP_MOST_DATA_WORDS] = {0},
                                                                        new[FP_MOST_DATA_WORDS];
    for (size_t i = 0; i < words; i++) {
        operand[i] = fp_row_at(exec, uop->list[i])[lane];
        expected[i] = fp_row_at(exec, uop->list[words + i])[lane];
    }
    reduction.flushes = fp_resolve_space(access.space, address) == FP_IN_GLOBAL;
    bool host_may_write = reduction.flushes && exec->global.writers != FP_ONLY_DEVICE, changes;
    do {
        memcpy(new, memcpy(old, memory, size), size);
        if (reduction.rmw != FP_RMW_CAS || memcmp(old, expected, size) == 0)
            fp_reduce_bytes(&reduction, new, operand, size);
        changes = memcmp(old, new, size) != 0;
    } while (changes && host_may_write && !replace_shared_with_host(memory, old, new, size));
    if (changes && !host_may_write)
        memcpy(memory, new, size);
    exec->access_changed |= changes;
    for (size_t i = 0; i < words; i++)
        fp_row_at(exec, uop->list[2 * words + i])[lane] = old[i];
    return true;
}

/* The quick way for integers of one word that the host cannot touch. Returns the lanes that are left to do. */
static uint32_t update_words(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct fp_reduction *reduction = uop->detail;
    const uint32_t *low = fp_row_at(exec, uop->refs[0]), *high = fp_row_at(exec, uop->refs[1]);
    const uint32_t *operands = fp_row_at(exec, uop->list[0]), *expected = fp_row_at(exec, uop->list[1]);
    uint32_t *results = fp_row_at(exec, uop->list[2]), changes = 0;
    uint64_t offset = uop->number;
    struct fp_window window = fp_window_at(exec, fp_access_of(uop, FP_WRITING).space,
                                           fp_wide_at(exec, uop->refs, fp_first_lane(mask)) + offset);
    enum fp_rmw rmw = reduction->rmw;
    for (; mask && window.writable && !window.writers && !window.lane_stride; mask &= mask - 1) {
        unsigned lane = fp_first_lane(mask);
        uint64_t address = (low[lane] | (uint64_t)high[lane] << 32) + offset;
        if (address % sizeof(uint32_t) || !fp_window_holds(&window, address, sizeof(uint32_t)))
            break;
        uint32_t *word = (uint32_t *)(window.memory + (address - window.start)), old = *word;
        uint32_t new = rmw == FP_RMW_ADD                           ? old + operands[lane]
                       : rmw == FP_RMW_CAS &&old != expected[lane] ? old
                                                                   : (uint32_t)combine(reduction, old, operands[lane]);
        if (new != old)
            *word = new;
        changes |= new ^ old;
        results[lane] = old;
    }
    exec->access_changed |= changes != 0;
    return mask;
}

static const struct fp_uop *update(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct fp_reduction *reduction = uop->detail;
    size_t size = fp_access_of(uop, FP_WRITING).size;
    bool is_word = size == sizeof(uint32_t);
    FP_EACH_LANE (lane, is_word && reduction->type.kind != FP_FLOAT ? update_words(exec, uop, mask) : mask)
        if (!(is_word ? update_lane(exec, uop, lane, sizeof(uint32_t)) : update_lane(exec, uop, lane, size)))
            return NULL;
    exec->changed |= exec->access_changed;
    return uop + 1;
}

/* The variant is 1 if the first operand is the result. */
static void decode_atomic(struct fp_decoder *decoder)
{
    unsigned first = decoder->variant;
    fp_take_semantics(decoder);
    fp_take_cache_hints(decoder);
    struct fp_address address = fp_read_address(decoder, fp_take_operand(decoder, first), fp_take_space(decoder));
    struct fp_data_shape shape = fp_take_data_shape(decoder, FP_REDUCED_TYPES);
    struct fp_reduction reduction = {fp_take_rmw(decoder), shape.type, false};
    bool swaps = reduction.rmw == FP_RMW_CAS;
    unsigned words = fp_data_words(shape);
    fp_ref operand[FP_MOST_DATA_WORDS], expected[FP_MOST_DATA_WORDS] = {FP_ZEROS}, results[FP_MOST_DATA_WORDS];
    fp_read_words(decoder, fp_take_operand(decoder, first + 1 + swaps), shape, operand);
    if (swaps)
        fp_read_words(decoder, fp_take_operand(decoder, first + 1), shape, expected);
    struct fp_uop *uop = fp_emit_access(decoder, update, address, fp_data_bytes(shape));
    fp_ref *list = fp_add_list(decoder, uop, 3 * words);
    uop->detail = fp_keep(decoder, &reduction, sizeof reduction);
    for (unsigned i = 0; i < words; i++) {
        list[i] = operand[i];
        list[words + i] = expected[i];
        list[2 * words + i] = (results[i] = fp_new_row(decoder)) | FP_WRITTEN;
    }
    if (first)
        fp_write_words(decoder, fp_take_operand(decoder, 0), shape, results);
}

const struct fp_instruction fp_atomic_instructions[] = {
    {"atom", decode_atomic, 1, NULL},
    {"red", decode_atomic, 0, NULL},
    {0},
};
