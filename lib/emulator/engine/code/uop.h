/* The form in which kernels run. Each PTX instruction becomes a few micro-operations (uops), and each of those works on
 * all the active lanes of a warp at once.
 *
 * Data is kept in rows: one 32-bit word for each lane. A 64-bit register is two rows, which need not be neighbours. An
 * 8-bit or 16-bit register is the low bits of a row, whose other bits mean nothing. A predicate is one word, with a bit
 * for each lane. */
#ifndef FP_LIB_EMULATOR_ENGINE_CODE_UOP_H
#define FP_LIB_EMULATOR_ENGINE_CODE_UOP_H
#include "lib/support/memory.h"

#include <stdbool.h>
#include <stdint.h>

enum { FP_LANES = 32, FP_UOP_REFS = 10 };
#define FP_ALL_LANES UINT32_MAX

struct fp_row {
    _Alignas(64) uint32_t lane[FP_LANES];
};

/* Names a row or a predicate: its bank in the low two bits, and above them its offset in bytes. Until registers are
 * allocated, one of the two banks of a frame has a virtual register's number instead, from FP_VIRTUAL_SHIFT up. */
typedef uint32_t fp_ref;
enum fp_bank { FP_BANK_CONSTANTS, FP_BANK_REGISTERS, FP_BANK_PREDICATES, FP_BANK_THREAD_INDEX, FP_BANKS };
enum { FP_BANK_MASK = 3, FP_WRITTEN = 4, FP_VIRTUAL_SHIFT = 3 };

/* The first two constants. They also serve as the predicates false and true. */
enum { FP_ZEROS = 0, FP_ONES = sizeof(struct fp_row) };

/* The rows that a call fills in, at the start of its callee's frame. */
enum fp_linkage_row { FP_RETURN_ROW, FP_CONTEXT_ROW, FP_ARGUMENTS_ROW, FP_LINKAGE_ROWS };

static inline fp_ref fp_linkage(enum fp_linkage_row row)
{
    return (fp_ref)row << FP_VIRTUAL_SHIFT | FP_BANK_REGISTERS;
}

struct fp_exec;
struct fp_uop;

/* Runs a uop for the lanes of `mask`, which is not 0. It reads all its inputs before it writes, since they may be the
 * same rows. Returns the next uop, or NULL once it has left the warp's paths as the scheduler should find them. */
typedef const struct fp_uop *fp_handler(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask);

/* What the passes over a function need to know of a uop. */
enum fp_uop_kind {
    FP_UOP_PLAIN,
    FP_UOP_MOVE, /* of refs[2] to refs[0] */
    FP_UOP_ADD,  /* its results depend on its inputs alone, so it may be part of a counter */
    FP_UOP_JUMP,
    FP_UOP_CALL,
    FP_UOP_END, /* its lanes do not go on to the next */
};

struct fp_uop {
    fp_handler *run;
    fp_ref guard;
    uint32_t inversion; /* XORed with the guard */
    fp_ref refs[FP_UOP_REFS];
    /* The handler gives these their meaning. */
    uint32_t mode;
    int32_t target; /* of a jump: its label, and after layout its distance in uops */
    uint64_t number;
    const void *detail;
    fp_ref *list; /* operands beyond `refs` */
    uint16_t list_count;
    uint8_t kind;
    uint32_t place; /* in its code's `places` */
};

typedef FP_VEC(struct fp_uop) fp_uops;

static inline bool fp_is_guarded(const struct fp_uop *uop)
{
    return uop->guard != FP_ZEROS || !uop->inversion;
}

static inline bool fp_is_virtual(fp_ref ref)
{
    return (ref & FP_BANK_MASK) == FP_BANK_REGISTERS || (ref & FP_BANK_MASK) == FP_BANK_PREDICATES;
}

/* All that a uop names are numbered from 0: its refs, its guard, then its list. */
static inline unsigned fp_ref_count(const struct fp_uop *uop)
{
    return FP_UOP_REFS + 1U + uop->list_count;
}

static inline fp_ref *fp_ref_at(struct fp_uop *uop, unsigned index)
{
    return index < FP_UOP_REFS    ? &uop->refs[index]
           : index == FP_UOP_REFS ? &uop->guard
                                  : &uop->list[index - FP_UOP_REFS - 1];
}

#endif
