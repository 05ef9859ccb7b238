/* What the decoding of an instruction has to work with. An instruction's function takes the modifiers and operands that
 * it understands, and emits uops. Whatever it has not taken refuses the kernel, so nothing is ever passed over.
 *
 * After a refusal all of these still return something harmless, so their callers need not check. */
#ifndef FP_LIB_EMULATOR_ENGINE_DECODE_DECODER_H
#define FP_LIB_EMULATOR_ENGINE_DECODE_DECODER_H
#include "lib/emulator/engine/decode/types.h"
#include "lib/emulator/engine/vector/handlers.h"
#include "lib/ptx/plan.h"

enum { FP_MOST_MODIFIERS = 32 };

/* Up to 64 bits in each lane. A predicate is in `low`. */
struct fp_value {
    fp_ref low, high;
};

#define FP_NOTHING ((struct fp_value){FP_ZEROS, FP_ZEROS})

static inline struct fp_value fp_word(fp_ref row)
{
    return (struct fp_value){row, FP_ZEROS};
}

/* Where a function keeps something that it declares. */
struct fp_home {
    uint32_t first; /* its first virtual register, or its offset in its space */
    enum fp_state_space space;
    bool is_argument; /* in local memory, its offset counts from the arguments and not from the frame */
};

struct fp_decoder {
    /* Of the kernel. */
    struct fp_code *code;
    const struct fp_vector_handlers *vector;
    const struct fp_program *program;
    const uint64_t *addresses;               /* by symbol; of a shared variable, its offset */
    uint64_t constant_start, constant_bytes; /* of the constant state space */
    FP_VEC(uint32_t) constants;
    struct fp_map constant_numbers;
    FP_VEC(const struct fp_row *) constant_rows;
    char *refusal;

    /* Of the function. */
    const struct fp_body *body;
    struct fp_home *homes; /* by local */
    fp_uops uops;
    uint32_t register_count, first_temporary;
    fp_ref carry, locals, stack_top; /* the last two are addresses in local memory */
    uint32_t argument_bytes;         /* the most that it passes to a callee */

    /* Of the instruction. */
    const struct fp_statement *statement;
    unsigned variant; /* from its row of the table */
    struct fp_token modifiers[FP_MOST_MODIFIERS];
    uint32_t modifier_count, taken_modifiers;
    uint64_t taken_operands;
    fp_ref guard;
    uint32_t inversion;
    uint32_t first_uop, first_own_temporary;
    fp_ref callee_context; /* for a call */
};

typedef void fp_decode(struct fp_decoder *decoder);

/* Only the first counts. The text is followed by the instruction's place. */
void fp_refuse_instruction(struct fp_decoder *decoder, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Modifiers: decode/modifiers.c. A list is names without dots, between single spaces. */

/* Splits the statement's opcode, and returns its first part. */
struct fp_token fp_begin_modifiers(struct fp_decoder *decoder);
/* Takes the first modifier that is in the list, and returns its index there; or -1. */
int fp_take_any(struct fp_decoder *decoder, const char *list);
/* The same, but there must be one. */
unsigned fp_take_one(struct fp_decoder *decoder, const char *list);
static inline bool fp_take(struct fp_decoder *decoder, const char *list)
{
    return fp_take_any(decoder, list) >= 0;
}
/* For a list whose first name is the default. */
static inline unsigned fp_take_or_first(struct fp_decoder *decoder, const char *list)
{
    int index = fp_take_any(decoder, list);
    return index < 0 ? 0 : (unsigned)index;
}
/* Without taking it. */
bool fp_has(const struct fp_decoder *decoder, const char *list);
/* Takes the next type, which must be in the list. */
struct fp_type fp_take_type(struct fp_decoder *decoder, const char *list);
/* The next state space, or FP_IN_GENERIC. */
enum fp_state_space fp_take_space(struct fp_decoder *decoder);
/* The count of .v2, .v4 or .v8, or 1. */
unsigned fp_take_vector(struct fp_decoder *decoder);
/* Takes any order and scope. The engine runs every access and fence as sequentially consistent. */
void fp_take_semantics(struct fp_decoder *decoder);
/* Takes any hints for caches, and the operand at the end that goes with .L2::cache_hint. */
void fp_take_cache_hints(struct fp_decoder *decoder);
/* Takes .sync and .aligned, and makes the lanes of the warp wait for one another. */
void fp_take_aligned(struct fp_decoder *decoder);
/* Refuses a modifier or an operand that was not taken. */
void fp_end_modifiers(struct fp_decoder *decoder);

/* Emitting: decode/emit.c. */

/* With the instruction's guard. It is valid until the next is emitted. */
struct fp_uop *fp_emit(struct fp_decoder *decoder, fp_handler *run);
static inline struct fp_uop *fp_last_uop(struct fp_decoder *decoder)
{
    return &decoder->uops.at[decoder->uops.count - 1];
}
/* Gives the uop a list, for the caller to fill. */
fp_ref *fp_add_list(struct fp_decoder *decoder, struct fp_uop *uop, unsigned count);
/* A copy that lives as long as the code, for a uop's `detail`. */
const void *fp_keep(struct fp_decoder *decoder, const void *bytes, size_t size);

/* These live until the end of the instruction. A ref that a uop writes must have FP_WRITTEN added there. */
fp_ref fp_new_row(struct fp_decoder *decoder);
fp_ref fp_new_predicate(struct fp_decoder *decoder);
fp_ref fp_constant(struct fp_decoder *decoder, uint32_t word);
struct fp_value fp_wide_constant(struct fp_decoder *decoder, uint64_t bits);
/* A different word in each lane. The row must be static. */
fp_ref fp_constant_row(struct fp_decoder *decoder, const struct fp_row *row);

/* Each emits a uop that is laid out as vector/operations.h says, and returns its result. */
fp_ref fp_compute(struct fp_decoder *decoder, fp_handler *run, fp_ref a, fp_ref b, fp_ref c);
/* The result has an upper row only if `bits` is 64. */
struct fp_value fp_apply(struct fp_decoder *decoder, fp_handler *run, unsigned bits, struct fp_value a,
                         struct fp_value b, struct fp_value c);
fp_ref fp_test(struct fp_decoder *decoder, fp_handler *run, struct fp_value a, struct fp_value b);
/* fp_compute on a row and a constant. */
fp_ref fp_with(struct fp_decoder *decoder, fp_handler *run, fp_ref a, uint32_t b);

/* Truth tables: bit 2a + b is the result for a and b. */
enum fp_logic {
    FP_LOGIC_NOT_A = 3,
    FP_LOGIC_A_NOT_B = 4,
    FP_LOGIC_XOR = 6,
    FP_LOGIC_AND = 8,
    FP_LOGIC_A = 12,
    FP_LOGIC_OR = 14
};
fp_ref fp_logic(struct fp_decoder *decoder, enum fp_logic logic, fp_ref a, fp_ref b);
/* A predicate that holds where both this one and the instruction's guard do, and is false in the other active lanes. */
fp_ref fp_within_guard(struct fp_decoder *decoder, fp_ref predicate);
struct fp_value fp_select(struct fp_decoder *decoder, fp_ref predicate, unsigned bits, struct fp_value if_true,
                          struct fp_value if_false);
/* Fills an integer's word with its sign or with zeros. */
fp_ref fp_extend(struct fp_decoder *decoder, fp_ref row, struct fp_type type);
/* The same up to 64 bits. */
struct fp_value fp_widen(struct fp_decoder *decoder, struct fp_value value, struct fp_type type);
/* A temporary that keeps what the row or predicate has now. */
fp_ref fp_snapshot(struct fp_decoder *decoder, fp_ref ref);
/* Sets several rows or predicates at once. The sources must not be used afterwards. */
void fp_assign(struct fp_decoder *decoder, const fp_ref *targets, fp_ref *sources, unsigned count);

/* Operands: decode/operands.c. */

static inline unsigned fp_operand_count(const struct fp_decoder *decoder)
{
    return decoder->statement->operand_count;
}

/* Takes it. It must exist. */
struct fp_span fp_take_operand(struct fp_decoder *decoder, unsigned index);
static inline bool fp_span_starts(const struct fp_decoder *decoder, struct fp_span span, const char *text)
{
    return fp_token_is(fp_first_token(decoder->body, span), text);
}
/* Cuts what stands inside braces, brackets or parentheses at its commas. Anything else is a list of one. Returns the
 * number of items, which may not be over `most`. */
unsigned fp_split_list(struct fp_decoder *decoder, struct fp_span span, struct fp_span *items, unsigned most);
/* Cuts `d|p` at the bar. Without one, *second is empty. */
struct fp_span fp_split_pair(const struct fp_decoder *decoder, struct fp_span span, struct fp_span *second);

struct fp_value fp_read_span(struct fp_decoder *decoder, struct fp_span span, struct fp_type type);
/* An integer is extended to a wider register. Writing to `_` or to an empty span does nothing. */
void fp_write_span(struct fp_decoder *decoder, struct fp_span span, struct fp_type type, struct fp_value value);
/* Of a list in braces or a vector register; otherwise 1. */
unsigned fp_count_elements(struct fp_decoder *decoder, struct fp_span span);
/* A list in braces, a vector register, or for a count of 1 a scalar. A 128-bit register is a vector of two. */
void fp_read_vector(struct fp_decoder *decoder, struct fp_span span, struct fp_type type, unsigned count,
                    struct fp_value *values);
void fp_write_vector(struct fp_decoder *decoder, struct fp_span span, struct fp_type type, unsigned count,
                     const struct fp_value *values);

static inline struct fp_value fp_read(struct fp_decoder *decoder, unsigned index, struct fp_type type)
{
    return fp_read_span(decoder, fp_take_operand(decoder, index), type);
}

/* To the first operand. */
static inline void fp_write(struct fp_decoder *decoder, struct fp_type type, struct fp_value value)
{
    fp_write_span(decoder, fp_take_operand(decoder, 0), type, value);
}

/* An operand that must be a constant. */
uint64_t fp_read_number(struct fp_decoder *decoder, struct fp_span span, struct fp_type type);

/* Addresses: decode/addresses.c. */

struct fp_address {
    struct fp_value base;
    int64_t offset;
    enum fp_state_space space;
};

/* Of `[base]` or `[base + offset]`, and of the first item of `[base, ...]`. A variable's name decides the space. */
struct fp_address fp_read_address(struct fp_decoder *decoder, struct fp_span span, enum fp_state_space space);
/* The address of a variable or a function, perhaps with an offset. Returns false if the span starts with no such name.
 */
bool fp_read_name(struct fp_decoder *decoder, struct fp_span span, struct fp_address *address);
/* Base and offset, added up. */
struct fp_value fp_address_value(struct fp_decoder *decoder, struct fp_address address);
/* The same for an instruction that names `space`: a shared variable gets its block's rank, and its window if generic.
 */
struct fp_value fp_address_in(struct fp_decoder *decoder, struct fp_address address, enum fp_state_space space);
/* Takes an operand, and gives fp_address_in of it. */
struct fp_value fp_read_whole_address(struct fp_decoder *decoder, unsigned index, enum fp_state_space space);
/* A uop with this address and size, as run/memory.h lays it out. */
struct fp_uop *fp_emit_access(struct fp_decoder *decoder, fp_handler *run, struct fp_address address, unsigned size);

/* decode/special.c. Returns false if the name is no special register that the engine has. */
bool fp_read_special(struct fp_decoder *decoder, const struct fp_token *name, struct fp_value *value);
/* One that it has. */
struct fp_value fp_special(struct fp_decoder *decoder, const char *name);
fp_ref fp_block_word(struct fp_decoder *decoder, enum fp_block_word word);

#endif
