#include "lib/ptx/tensor_map.h"
#include "tests/tracer/sim/machine.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static FP_VEC(struct mapping {
    uint64_t start;
    size_t size;
    enum sim_kind kind;
}) mappings;

void sim_map(const void *memory, size_t size, enum sim_kind kind)
{
    pthread_mutex_lock(&lock);
    FP_PUSH(mappings) = (struct mapping){(uintptr_t)memory, size, kind};
    pthread_mutex_unlock(&lock);
}

void sim_unmap(const void *memory)
{
    pthread_mutex_lock(&lock);
    FP_EACH (mapping, mappings)
        if (mapping->start == (uintptr_t)memory)
            mapping->size = 0;
    pthread_mutex_unlock(&lock);
}

/* Addresses are never used again, as tests look for them in traces. */
void *sim_allocate(size_t size, enum sim_kind kind)
{
    char *memory = fp_alloc(size + 512, 1);
    memory += 256 - (uintptr_t)memory % 256;
    sim_map(memory, size, kind);
    return memory;
}

enum sim_kind sim_kind_at(uint64_t address, size_t size)
{
    enum sim_kind kind = SIM_UNKNOWN;
    pthread_mutex_lock(&lock);
    for (size_t i = mappings.count; i-- && !kind;)
        if (address >= mappings.at[i].start && address + size <= mappings.at[i].start + mappings.at[i].size)
            kind = mappings.at[i].kind;
    pthread_mutex_unlock(&lock);
    return kind;
}

static uint8_t *in_shared(const struct thread *thread, uint32_t address, size_t size)
{
    const struct cluster *cluster = thread->block->cluster;
    uint32_t rank = address >> 24, offset = address & 0xffffff;
    return rank < cluster->size && offset + size <= thread->block->shared_bytes ? cluster->blocks[rank].shared + offset
                                                                                : NULL;
}

/* NULL for an illegal address. */
static uint8_t *locate(const struct thread *thread, uint64_t address, size_t size, bool shared)
{
    if (shared || address >> 56 == SHARED_WINDOW >> 56)
        return in_shared(thread, (uint32_t)address, size);
    address &= ~LOCAL_WINDOW;
    const struct frame *top = &thread->frames[thread->depth];
    bool is_own =
        address >= (uintptr_t)thread->stack && address + size <= (uintptr_t)top->memory + top->function->frame_bytes;
    return is_own || sim_kind_at(address, size) ? (uint8_t *)address : NULL;
}

static uint8_t *operand_memory(const struct thread *thread, const struct instruction *instruction, unsigned index,
                               size_t size)
{
    return locate(thread, sim_read(thread, &instruction->operands[index], 0), size, HAS(instruction, shared));
}

/* The host reads the ring while this writes it, so whole words go at once. */
static uint64_t load(const uint8_t *from, size_t bytes)
{
    uint64_t value = 0;
    if (bytes == sizeof value)
        return __atomic_load_n((const uint64_t *)from, __ATOMIC_ACQUIRE);
    memcpy(&value, from, bytes);
    return value;
}

static void store(uint8_t *to, uint64_t value, size_t bytes)
{
    if (bytes == sizeof value)
        __atomic_store_n((uint64_t *)to, value, __ATOMIC_RELEASE);
    else
        memcpy(to, &value, bytes);
}

static bool load_or_store(struct thread *thread, const struct instruction *instruction)
{
    bool loads = instruction->opcode == OP_ld;
    const struct operand *values = &instruction->operands[!loads];
    size_t bytes = instruction->type.bits / 8;
    uint8_t *memory = operand_memory(thread, instruction, loads, bytes * values->count);
    for (unsigned i = 0; memory && i < values->count; i++)
        if (loads)
            sim_write(thread, values, i, sim_fit(load(memory + i * bytes, bytes), instruction->type));
        else
            store(memory + i * bytes, sim_read(thread, values, i), bytes);
    return memory;
}

static bool update(struct thread *thread, const struct instruction *instruction)
{
    unsigned at = instruction->opcode == OP_atom;
    size_t bytes = instruction->type.bits / 8;
    uint8_t *memory = operand_memory(thread, instruction, at, bytes);
    if (!memory)
        return false;
    uint64_t old = sim_fit(load(memory, bytes), instruction->type);
    uint64_t value = sim_fit(sim_read(thread, &instruction->operands[at + 1], 0), instruction->type);
    if (HAS(instruction, cas))
        value = old == value ? sim_read(thread, &instruction->operands[at + 2], 0) : old;
    store(memory, sim_combine(instruction, old, value), bytes);
    if (at)
        sim_write(thread, &instruction->operands[0], 0, old);
    return true;
}

struct mbarrier {
    int32_t bytes : 24;
    uint32_t parity : 8;
    uint16_t expected, pending;
};

static void arrive(struct mbarrier *mbarrier, uint64_t arrivals, int64_t bytes)
{
    mbarrier->pending -= arrivals;
    mbarrier->bytes += (int32_t)bytes;
    if (!mbarrier->pending && !mbarrier->bytes) {
        mbarrier->parity ^= 1;
        mbarrier->pending = mbarrier->expected;
    }
}

static bool use_mbarrier(struct thread *thread, const struct instruction *instruction)
{
    bool waits = HAS(instruction, test_wait) || HAS(instruction, try_wait);
    unsigned at = waits || HAS(instruction, arrive) || HAS(instruction, arrive_drop);
    struct mbarrier *mbarrier = (struct mbarrier *)operand_memory(thread, instruction, at, sizeof *mbarrier);
    uint64_t value = instruction->operand_count > at + 1 ? sim_read(thread, &instruction->operands[at + 1], 0) : 1;
    if (!mbarrier || HAS(instruction, inval))
        return mbarrier;
    if (at)
        sim_write(thread, &instruction->operands[0], 0, waits ? mbarrier->parity != (value & 1) : mbarrier->parity);
    mbarrier->expected -= HAS(instruction, arrive_drop) ? value : 0;
    if (HAS(instruction, init))
        *mbarrier = (struct mbarrier){0, 0, (uint16_t)value, (uint16_t)value};
    else if (!waits)
        arrive(mbarrier, HAS(instruction, expect_tx) ? at : value, HAS(instruction, expect_tx) ? (int64_t)value : 0);
    return true;
}

static bool complete(const struct thread *thread, uint64_t address, uint64_t arrivals, uint64_t bytes)
{
    struct mbarrier *mbarrier = (struct mbarrier *)locate(thread, address, sizeof *mbarrier, address < SHARED_WINDOW);
    if (mbarrier)
        arrive(mbarrier, arrivals, -(int64_t)bytes);
    return mbarrier;
}

/* A tensor copy moves nothing. */
static bool copy_tensor(struct thread *thread, const struct instruction *instruction)
{
    const struct operand *operands = instruction->operands;
    const uint8_t *map = locate(thread, sim_read(thread, &operands[instruction->shared_first], 0), 8, false);
    struct fp_tensor_map decoded;
    struct fp_tensor_box box;
    return map && fp_tensor_map_decode(map, &decoded) && fp_tensor_box(&decoded, FP_TENSOR_TILE, &box) &&
           (!instruction->shared_first ||
            complete(thread, sim_read(thread, &operands[2], 0), 0, box.rows * box.row_bytes));
}

static bool copy(struct thread *thread, const struct instruction *instruction)
{
    uint64_t v[5];
    for (unsigned i = 0; i < FP_COUNT(v); i++)
        v[i] = sim_read(thread, &instruction->operands[i], 0);
    if (HAS(instruction, commit_group) || HAS(instruction, wait_group) || HAS(instruction, wait_all))
        return true;
    if (HAS(instruction, arrive))
        return !HAS(instruction, noinc) || complete(thread, v[0], 1, 0);
    if (HAS(instruction, tensor))
        return copy_tensor(thread, instruction);
    size_t size = (uint32_t)v[2],
           read = !HAS(instruction, bulk) && instruction->operand_count > 3 ? (uint32_t)v[3] : size;
    const uint8_t *from = locate(thread, v[1], read, !(instruction->shared_first && HAS(instruction, global)));
    bool ok = from || !read;
    for (uint64_t rank = 0; ok && rank < (HAS(instruction, multicast) ? 16 : 1); rank++) {
        uint64_t moved = HAS(instruction, multicast) ? (rank - thread->block->rank) << 24 : 0;
        if (HAS(instruction, multicast) && !(v[4] >> rank & 1))
            continue;
        uint8_t *to = locate(thread, v[0] + moved, size, instruction->shared_first);
        if (to && memset(to, 0, size) && read)
            memcpy(to, from, read);
        ok = to && (!HAS(instruction, mbarrier) || complete(thread, v[3] + moved, 0, size));
    }
    return ok;
}

enum fault sim_access(struct thread *thread, const struct instruction *instruction)
{
    enum opcode opcode = instruction->opcode;
    bool ok = opcode <= OP_st    ? load_or_store(thread, instruction)
              : opcode <= OP_red ? update(thread, instruction)
              : opcode == OP_cp  ? copy(thread, instruction)
                                 : use_mbarrier(thread, instruction);
    return ok ? NO_FAULT : ILLEGAL_ADDRESS;
}
