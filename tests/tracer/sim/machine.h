/* A slow GPU for the tests: it interprets PTX lane by lane, so that rewritten kernels and the probe really run.
 * Memory is sequentially consistent and copies end at once. Tensor cores compute nothing. */
#ifndef FP_TESTS_TRACER_SIM_MACHINE_H
#define FP_TESTS_TRACER_SIM_MACHINE_H
#include "lib/image/image.h"
#include "lib/ptx/body.h"

#include <stdatomic.h>

// clang-format off
#define SIM_OPCODES(X) \
    X(mov) X(add) X(sub) X(mul) X(mad) X(fma) X(div) X(rem) X(min) X(max) X(neg) X(abs) X(and) X(or) X(xor) X(not) \
    X(shl) X(shr) X(bfe) X(bfi) X(bmsk) X(popc) X(clz) X(brev) X(bfind) X(prmt) X(shf) X(ex2) X(selp) X(setp) X(cvt) X(cvta) \
    X(isspacep) X(mapa) X(ld) X(st) X(atom) X(red) X(cp) X(mbarrier) X(bra) X(call) X(ret) X(exit) X(trap) \
    X(nanosleep) X(activemask) X(shfl) X(vote) X(match) X(redux) X(elect) X(bar) X(barrier)
#define SIM_MODIFIERS(X) \
    X(eq) X(ne) X(lt) X(le) X(gt) X(ge) X(lo) X(hi) X(wide) X(and) X(or) X(xor) X(add) X(inc) X(dec) X(min) X(max) \
    X(cas) X(exch) X(to) X(param) X(local) X(global) X(shared) X(idx) X(up) X(down) X(bfly) X(any) X(all) X(ballot) \
    X(warp) X(cluster) X(arrive) X(wait) X(init) X(inval) X(expect_tx) X(test_wait) X(try_wait) X(parity) X(bulk) \
    X(tensor) X(commit_group) X(wait_group) X(wait_all) X(mbarrier) X(noinc) X(red) X(popc) X(shiftamt) X(multicast) \
    X(arrive_drop) X(l)
#define SIM_SPECIALS(X) \
    X(tid) X(ntid) X(ctaid) X(nctaid) X(cluster_ctaid) X(cluster_nctaid) X(cluster_ctarank) X(cluster_nctarank) \
    X(laneid) X(lanemask_lt) X(lanemask_le) X(lanemask_ge) X(globaltimer) X(clock64) X(clock) X(envreg1) X(envreg2) \
    X(reserved_smem_offset_1)
// clang-format on

#define SIM_OPCODE(name) OP_##name,
#define SIM_MODIFIER(name) MOD_##name,
#define SIM_SPECIAL(name) SPECIAL_##name,
enum opcode { SIM_OPCODES(SIM_OPCODE) OP_nothing };
enum modifier { SIM_MODIFIERS(SIM_MODIFIER) MODIFIERS };
enum special { SIM_SPECIALS(SIM_SPECIAL) SPECIALS };
#define HAS(instruction, name) ((instruction)->modifiers >> MOD_##name & 1)

/* Generic addresses in these windows are not global. */
#define SHARED_WINDOW (1ULL << 56)
#define LOCAL_WINDOW (2ULL << 56)
enum { FIRST_SHARED = 0x400, MAX_TERMS = 16, LANES = 32 };
/* As the driver numbers them. */
enum fault { NO_FAULT, ILLEGAL_ADDRESS = 700, DEADLOCK = 702, TRAPPED = 719, STOPPED = 999 };

struct term {
    enum { NUMBER, REGISTER, IN_FRAME, IN_SHARED, IN_DYNAMIC_SHARED, SPECIAL, FUNCTION } kind;
    unsigned axis; /* of a special register; the bytes of a variable in the frame */
    uint64_t value;
};

struct operand {
    struct term *terms; /* several for a vector, a pair or a list */
    unsigned count;
    bool negated;
    int64_t offset;
};

struct type {
    char kind; /* b, u, s, f, or p for a predicate */
    unsigned bits;
};

struct instruction {
    enum opcode opcode;
    uint64_t modifiers;
    bool shared_first; /* of a copy: its destination is shared */
    struct type type, from;
    struct operand guard, operands[6];
    unsigned operand_count;
};

struct function {
    const struct fp_symbol *symbol;
    struct module *module;
    struct instruction *code; /* one for each statement, and a last ret. NULL until it first runs. */
    size_t frame_bytes;
    FP_VEC(struct term) parameters;
    struct term result;
    int attributes[16];
};

struct module {
    fp_texts texts;
    struct fp_program program;
    struct function *functions; /* these three by symbol */
    uint64_t *addresses, *sizes;
    uint64_t shared_bytes;
    bool is_rewritten;
};

struct launch {
    struct function *kernel;
    unsigned grid[3], block[3], cluster[3], dynamic_shared;
    uint8_t *frame; /* the kernel's first, with its parameters */
    uint32_t *grid_barrier;
};

struct frame {
    const struct function *function;
    const struct instruction *next;
    uint8_t *memory; /* the registers come first */
};

struct thread {
    struct block *block;
    unsigned index, depth;
    struct frame frames[24];
    uint8_t *stack;
    enum { RUNS, AT_COLLECTIVE, AT_BARRIER, AT_CLUSTER_BARRIER, EXITED } state;
    unsigned waits_for, cluster_phase;
    bool yielded;
};

struct block {
    const struct launch *launch;
    struct cluster *cluster;
    unsigned at[3], rank, size, alive, arrived[16];
    uint8_t *shared;
    size_t shared_bytes;
    struct thread *threads;
};

struct cluster {
    struct block *blocks;
    unsigned size, alive, arrived, phase;
};

/* decode.c. A module's variables are allocated when it is loaded, and its functions decoded when they first run. */
bool sim_load(struct module *module, struct fp_error *err);
void sim_decode(struct function *function);

/* operands.c */
uint64_t sim_read(const struct thread *thread, const struct operand *operand, unsigned element);
void sim_write(struct thread *thread, const struct operand *operand, unsigned element, uint64_t value);
/* Cuts a value to its type, and extends its sign if it has one. */
uint64_t sim_fit(uint64_t value, struct type type);

/* arithmetic.c and memory.c run one instruction in one thread. */
void sim_compute(struct thread *thread, const struct instruction *instruction);
uint64_t sim_combine(const struct instruction *instruction, uint64_t old, uint64_t value);
enum fault sim_access(struct thread *thread, const struct instruction *instruction);

/* The memory that kernels may touch. */
enum sim_kind { SIM_UNKNOWN, SIM_HOST, SIM_DEVICE, SIM_MANAGED };
void sim_map(const void *memory, size_t size, enum sim_kind kind);
void sim_unmap(const void *memory);
void *sim_allocate(size_t size, enum sim_kind kind);
enum sim_kind sim_kind_at(uint64_t address, size_t size);

/* schedule.c */
enum fault sim_run(const struct launch *launch, const atomic_bool *stop);

/* A setting in the environment, as a number; 0 if it is not set. */
static inline unsigned long sim_setting(const char *name)
{
    const char *value = getenv(name);
    return value ? strtoul(value, NULL, 0) : 0;
}

#endif
