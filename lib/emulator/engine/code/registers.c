#include "lib/emulator/engine/code/registers.h"

struct virtual_register {
    uint32_t first, last; /* the uops that it must live through */
    uint32_t writes, writer;
    uint32_t slot;
    uint32_t next; /* 1 + another register that starts at the same uop, or later one that ends at it */
    fp_ref alias;
    bool mentioned, is_predicate, has_alias;
    bool in_one_block; /* it is written first, and then used, within one basic block */
    bool counts;       /* a loop adds to it */
    bool steers;       /* a loop reads it for anything else */
};

/* What surrounds a uop. */
struct position {
    uint32_t block;
    uint32_t loop_first, loop_last; /* of the outermost loop; both the uop itself if there is none */
    uint32_t first_ending;          /* 1 + a register that ends here */
};

struct allocator {
    fp_uops *uops;
    struct virtual_register *registers;
    struct position *positions;
    uint32_t register_count, first_temporary;
};

static struct virtual_register *register_of(const struct allocator *allocator, fp_ref ref)
{
    return fp_is_virtual(ref) ? &allocator->registers[ref >> FP_VIRTUAL_SHIFT] : NULL;
}

static bool in_loop(const struct allocator *allocator, uint32_t index)
{
    return allocator->positions[index].loop_first < allocator->positions[index].loop_last;
}

static void find_positions(struct allocator *allocator)
{
    const fp_uops *uops = allocator->uops;
    struct position *positions = allocator->positions;
    memset(positions, 0, (uops->count + 1) * sizeof *positions);
    for (uint32_t i = 0; i < uops->count; i++) {
        if (uops->at[i].kind != FP_UOP_JUMP)
            continue;
        struct position *target = &positions[(int32_t)i + uops->at[i].target];
        target->block = positions[i + 1].block = 1;
        target->loop_last = FP_MAX(target->loop_last, i);
    }
    for (uint32_t first = 0, last, block = 0; first < uops->count; first = last + 1) {
        last = first;
        for (uint32_t i = first; i <= last; i++)
            last = FP_MAX(last, positions[i].loop_last);
        for (uint32_t i = first; i <= last; i++)
            positions[i] = (struct position){block += positions[i].block, first, last, 0};
    }
}

static void count_writes(struct allocator *allocator)
{
    FP_EACH (uop, *allocator->uops)
        for (unsigned i = 0; i < fp_ref_count(uop); i++) {
            fp_ref ref = *fp_ref_at(uop, i);
            if (fp_is_virtual(ref) && ref & FP_WRITTEN) {
                register_of(allocator, ref)->writes++;
                register_of(allocator, ref)->writer = (uint32_t)(uop - allocator->uops->at);
            }
        }
}

static fp_ref resolve(const struct allocator *allocator, fp_ref ref)
{
    while (fp_is_virtual(ref) && register_of(allocator, ref)->has_alias)
        ref = register_of(allocator, ref)->alias;
    return ref;
}

/* A register that only ever gets a copy of something that never changes can be replaced by that. */
static bool becomes_alias(struct allocator *allocator, const struct fp_uop *uop, uint32_t index)
{
    if (uop->kind != FP_UOP_MOVE || register_of(allocator, uop->refs[0])->writes != 1)
        return false;
    fp_ref source = resolve(allocator, uop->refs[2]);
    const struct virtual_register *from = register_of(allocator, source);
    if (from && (from->writes != 1 || from->writer >= index || in_loop(allocator, from->writer)))
        return false;
    register_of(allocator, uop->refs[0])->has_alias = true;
    register_of(allocator, uop->refs[0])->alias = source;
    return true;
}

static void drop_moves(struct allocator *allocator)
{
    fp_uops *uops = allocator->uops;
    uint32_t *new_index = FP_NEW(new_index, uops->count + 1);
    for (uint32_t i = 0; i < uops->count; i++)
        new_index[i + 1] = new_index[i] + !becomes_alias(allocator, &uops->at[i], i);
    for (uint32_t i = 0; i < uops->count; i++) {
        if (new_index[i + 1] == new_index[i])
            continue;
        struct fp_uop uop = uops->at[i];
        for (unsigned n = 0; n < fp_ref_count(&uop); n++)
            *fp_ref_at(&uop, n) = resolve(allocator, *fp_ref_at(&uop, n));
        if (uop.kind == FP_UOP_JUMP)
            uop.target = (int32_t)new_index[(int32_t)i + uop.target] - (int32_t)new_index[i];
        uops->at[new_index[i]] = uop;
    }
    uops->count = new_index[uops->count];
    free(new_index);
}

static bool writes(const struct fp_uop *uop, fp_ref ref)
{
    return uop->refs[0] == (ref | FP_WRITTEN) || uop->refs[1] == (ref | FP_WRITTEN);
}

static void note_mention(struct allocator *allocator, const struct fp_uop *uop, fp_ref ref)
{
    uint32_t index = (uint32_t)(uop - allocator->uops->at);
    struct virtual_register *reg = register_of(allocator, ref);
    if (!reg->mentioned) {
        bool is_temporary = ref >> FP_VIRTUAL_SHIFT >= allocator->first_temporary;
        reg->mentioned = true;
        reg->is_predicate = (ref & FP_BANK_MASK) == FP_BANK_PREDICATES;
        reg->first = index;
        reg->in_one_block = is_temporary || !fp_is_guarded(uop);
    }
    reg->last = index;
    reg->in_one_block &= allocator->positions[index].block == allocator->positions[reg->first].block;
    if (ref & FP_WRITTEN)
        return;
    reg->in_one_block &= index != reg->first;
    if (in_loop(allocator, index))
        *(uop->kind == FP_UOP_ADD && writes(uop, ref) ? &reg->counts : &reg->steers) = true;
}

/* A value that crosses blocks may come round any loop that it touches. */
static void find_lifetimes(struct allocator *allocator)
{
    FP_EACH (uop, *allocator->uops)
        for (unsigned i = 0; i < fp_ref_count(uop); i++)
            if (fp_is_virtual(*fp_ref_at(uop, i)))
                note_mention(allocator, uop, *fp_ref_at(uop, i));
    for (uint32_t i = FP_LINKAGE_ROWS; i < allocator->register_count; i++) {
        struct virtual_register *reg = &allocator->registers[i];
        if (reg->mentioned && !reg->in_one_block) {
            reg->first = allocator->positions[reg->first].loop_first;
            reg->last = allocator->positions[reg->last].loop_last;
        }
    }
}

static bool is_counter(const struct virtual_register *reg)
{
    return reg->counts && !reg->steers;
}

struct pool {
    FP_VEC(uint32_t) unused;
    uint32_t size;
};

static struct fp_frame_layout assign_slots(struct allocator *allocator)
{
    struct virtual_register *registers = allocator->registers;
    size_t uop_count = allocator->uops->count;
    uint32_t *starting = FP_NEW(starting, uop_count);
    for (uint32_t i = 0; i < allocator->register_count; i++) {
        registers[i].slot = i;
        if (i >= FP_LINKAGE_ROWS && registers[i].mentioned && !is_counter(&registers[i])) {
            registers[i].next = starting[registers[i].first];
            starting[registers[i].first] = i + 1;
        }
    }
    struct pool pools[2] = {{.size = FP_LINKAGE_ROWS}, {.size = 0}};
    for (size_t i = 0; i < uop_count; i++) {
        for (uint32_t number = starting[i], next; number; number = next) {
            struct virtual_register *reg = &registers[number - 1];
            struct pool *pool = &pools[reg->is_predicate];
            reg->slot = pool->unused.count ? pool->unused.at[--pool->unused.count] : pool->size++;
            next = reg->next;
            reg->next = allocator->positions[reg->last].first_ending;
            allocator->positions[reg->last].first_ending = number;
        }
        for (uint32_t number = allocator->positions[i].first_ending; number; number = registers[number - 1].next)
            FP_PUSH(pools[registers[number - 1].is_predicate].unused) = registers[number - 1].slot;
    }
    uint32_t rows = FP_MAX(pools[0].size, pools[1].size);
    struct fp_frame_layout frame = {rows, rows};
    for (uint32_t i = FP_LINKAGE_ROWS; i < allocator->register_count; i++)
        if (is_counter(&registers[i]))
            registers[i].slot = frame.rows++;
    free(starting);
    free(pools[0].unused.at);
    free(pools[1].unused.at);
    return frame;
}

struct fp_frame_layout fp_allocate_registers(fp_uops *uops, uint32_t register_count, uint32_t first_temporary)
{
    struct allocator allocator = {.uops = uops, .register_count = register_count, .first_temporary = first_temporary};
    FP_NEW(allocator.registers, register_count);
    FP_NEW(allocator.positions, uops->count + 1);
    find_positions(&allocator);
    count_writes(&allocator);
    drop_moves(&allocator);
    find_positions(&allocator);
    find_lifetimes(&allocator);
    struct fp_frame_layout frame = assign_slots(&allocator);
    FP_EACH (uop, *uops)
        for (unsigned i = 0; i < fp_ref_count(uop); i++) {
            fp_ref *ref = fp_ref_at(uop, i);
            const struct virtual_register *reg = register_of(&allocator, *ref);
            if (reg)
                *ref =
                    reg->slot * (reg->is_predicate ? sizeof(uint32_t) : sizeof(struct fp_row)) | (*ref & FP_BANK_MASK);
        }
    free(allocator.registers);
    free(allocator.positions);
    return frame;
}
