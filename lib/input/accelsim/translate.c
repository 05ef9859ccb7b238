#include "lib/input/accelsim/translate.h"

#include <inttypes.h>

enum { WINDOW = 1 << FP_RANK_SHIFT, MOST_CLUSTER_BLOCKS = 16, MOST_UNKNOWN_OPCODES = 16, MOST_BARRIERS = 16 };

/* One instruction on its way. */
struct work {
    struct fp_sass_translator *translator;
    const struct fp_sass_place *place;
    const struct fp_sass_instruction *instruction;
    const struct fp_sass_opcode *does;
    struct fp_sass_site site; /* its place and opcode only */
    struct fp_error *err;
};

static bool add(struct fp_sass_translator *translator, const struct fp_sass_place *place,
                const struct fp_sass_site *site, struct fp_sass_step *step, struct fp_error *err)
{
    step->op = site->op;
    return fp_sass_site(translator->out.import, site, &step->site, err) &&
           fp_sass_block_add(&translator->out, place->block, place->warp, step, err);
}

bool fp_sass_release(struct fp_sass_translator *translator, const struct fp_sass_place *place, struct fp_error *err)
{
    struct fp_sass_warp *state = place->state;
    bool held = state->holds;
    state->holds = false;
    return !held || add(translator, place, &state->held_site, &state->held, err);
}

static bool put(const struct work *work, const struct fp_sass_site *site, struct fp_sass_step *step)
{
    return fp_sass_release(work->translator, work->place, work->err) &&
           add(work->translator, work->place, site, step, work->err);
}

static bool hold(const struct work *work, const struct fp_sass_site *site, const struct fp_sass_step *step)
{
    struct fp_sass_warp *state = work->place->state;
    if (!fp_sass_release(work->translator, work->place, work->err))
        return false;
    state->holds = true;
    state->held_site = *site;
    state->held = *step;
    return true;
}

static struct fp_sass_site site_of(const struct work *work, enum fp_op op, enum fp_order order, enum fp_scope scope)
{
    struct fp_sass_site site = work->site;
    site.op = (uint8_t)op;
    site.order = (uint8_t)order;
    site.scope = (uint8_t)scope;
    return site;
}

/* A step with no operand. An `unsupported` one with a scope stands for synchronization. */
static bool put_bare(const struct work *work, enum fp_op op, enum fp_scope scope)
{
    struct fp_sass_site site = site_of(work, op, scope ? FP_ORDER_ACQ_REL : FP_ORDER_NONE, scope);
    return put(work, &site, &(struct fp_sass_step){.mask = work->instruction->mask});
}

static bool decode_addresses(const struct work *work, struct fp_sass_step *step, bool *lost)
{
    struct fp_sass_translator *translator = work->translator;
    const struct fp_sass_warp *state = work->place->state;
    enum fp_sass_certainty certainty =
        fp_sass_addresses(&translator->header, work->instruction, state->live, state->executing, step);
    *lost = certainty == FP_SASS_LOST;
    if (certainty != FP_SASS_INFERRED || translator->has_inferred)
        return true;
    translator->has_inferred = true;
    return fp_sass_gap(translator->out.import, translator->out.index, work->err,
                       "%s:%" PRIu64 ": a tracer from before November 2020 did not say which lanes its addresses "
                       "belong to; they were inferred from nearby lines, and may be wrong",
                       translator->file, translator->line);
}

static uint64_t first_address(const struct fp_sass_step *step)
{
    return step->listed ? step->addresses[0] : step->base;
}

/* A compare-and-swap loop starts with a plain load of its address, and checks that value: the load is part of it. */
static void join_loop_load(struct fp_sass_warp *state, const struct fp_sass_site *site, const struct fp_sass_step *step)
{
    if (site->rmw != FP_RMW_CAS || !state->holds || state->held_site.op != FP_OP_LOAD || state->held_site.scope ||
        state->held.space != step->space || step->mask & ~state->held.mask)
        return;
    FP_EACH_LANE (lane, step->mask)
        if (fp_sass_address_of(step, lane) != fp_sass_address_of(&state->held, lane))
            return;
    state->held_site.order = FP_ORDER_RELAXED;
    state->held_site.scope = site->scope;
}

static bool put_access(const struct work *work, enum fp_space space, struct fp_sass_step *step)
{
    const struct fp_sass_opcode *does = work->does;
    /* Some tracers of 2022 wrote zeros for addresses. */
    if (space == FP_SPACE_GLOBAL && !first_address(step))
        return put_bare(work, FP_OP_UNSUPPORTED, FP_SCOPE_NONE);
    /* In a cluster an offset holds the block's rank, which the launch, with no clusters, must not see. */
    if (space == FP_SPACE_SHARED && first_address(step) >= WINDOW)
        fp_sass_select(step, step->mask, 0, WINDOW - 1, step);
    struct fp_sass_site site = site_of(work, does->op, does->order, does->scope);
    site.rmw = (uint8_t)does->rmw;
    site.size = does->size ? does->size : work->instruction->width;
    step->space = (uint8_t)space;
    join_loop_load(work->place->state, &site, step);
    return does->op == FP_OP_LOAD || does->op == FP_OP_ATOMIC ? hold(work, &site, step) : put(work, &site, step);
}

/* NONE for the shared memory of another block of the cluster. */
static enum fp_space space_of(const struct work *work, uint64_t address)
{
    const struct fp_sass_header *header = &work->translator->header;
    uint64_t rank = (address - header->shared_base) / WINDOW;
    if (address - header->local_base < WINDOW)
        return FP_SPACE_LOCAL;
    if (rank >= (header->sm >= 90 ? MOST_CLUSTER_BLOCKS : 1))
        return FP_SPACE_GLOBAL;
    return rank == work->place->rank ? FP_SPACE_SHARED : FP_SPACE_NONE;
}

static bool put_generic(const struct work *work, struct fp_sass_step *step)
{
    const struct fp_sass_header *header = &work->translator->header;
    /* With no windows to go by, only what has no global opcode of its own is taken for global. */
    if (!header->shared_base || !header->local_base) {
        bool global = header->sm < 50 || work->does->op == FP_OP_REDUCE || (header->sm < 70 && work->does->rmw);
        return global ? put_access(work, FP_SPACE_GLOBAL, step) : put_bare(work, FP_OP_UNSUPPORTED, FP_SCOPE_NONE);
    }
    uint32_t lanes[FP_SPACES] = {0};
    FP_EACH_LANE (lane, step->mask)
        lanes[space_of(work, fp_sass_address_of(step, lane))] |= 1U << lane;
    if (lanes[FP_SPACE_GLOBAL] == step->mask)
        return put_access(work, FP_SPACE_GLOBAL, step);
    const uint64_t bases[FP_SPACES] = {[FP_SPACE_SHARED] = header->shared_base, [FP_SPACE_LOCAL] = header->local_base};
    for (enum fp_space space = FP_SPACE_GLOBAL; space < FP_SPACES; space++) {
        struct fp_sass_step part;
        fp_sass_select(step, lanes[space], bases[space], UINT64_MAX, &part);
        if (lanes[space] && !put_access(work, space, &part))
            return false;
    }
    return !lanes[FP_SPACE_NONE] || put_bare(work, FP_OP_UNSUPPORTED, work->does->scope);
}

/* One copy is two lines: its shared end, a small offset, and then its global end. Grouping may drop the first. */
static bool put_copy(const struct work *work, struct fp_sass_step *step)
{
    struct fp_sass_warp *state = work->place->state;
    bool has_shared_end =
        state->holds && state->held_site.op == FP_OP_COPY_WRITE && state->held_site.pc == work->site.pc;
    bool is_shared_end = first_address(step) <= UINT32_MAX && !has_shared_end;
    struct fp_sass_site site = site_of(work, is_shared_end ? FP_OP_COPY_WRITE : FP_OP_COPY_READ, 0, 0);
    site.size = work->does->size ? work->does->size : work->instruction->width;
    step->space = is_shared_end ? FP_SPACE_SHARED : FP_SPACE_GLOBAL;
    state->has_copied = true;
    if (is_shared_end) {
        fp_sass_select(step, step->mask, 0, WINDOW - 1, step);
        return hold(work, &site, step);
    }
    if (!has_shared_end)
        return put(work, &site, step) && put_bare(work, FP_OP_UNSUPPORTED, FP_SCOPE_NONE);
    return add(work->translator, work->place, &site, step, work->err) &&
           fp_sass_release(work->translator, work->place, work->err);
}

static bool put_addressed(const struct work *work)
{
    struct fp_sass_step step = {0};
    bool lost;
    if (!decode_addresses(work, &step, &lost))
        return false;
    if (lost)
        return put_bare(work, FP_OP_UNSUPPORTED, work->does->scope);
    if (work->does->class == FP_SASS_COPY)
        return put_copy(work, &step);
    if (step.mask & ~work->does->lanes)
        fp_sass_select(&step, step.mask & work->does->lanes, 0, UINT64_MAX, &step);
    if (!step.mask)
        return true;
    return work->does->space ? put_access(work, work->does->space, &step) : put_generic(work, &step);
}

static unsigned immediate_count(const struct work *work)
{
    return work->instruction->width ? 0 : FP_MIN(work->instruction->number_count, 2U);
}

/* Without its immediate a wait is taken to cover every group, which invents no race but may hide one. */
static bool put_copy_wait(const struct work *work)
{
    struct fp_sass_site site = site_of(work, FP_OP_COPY_WAIT, 0, 0);
    site.pending = immediate_count(work) ? (uint32_t)work->instruction->numbers[0] : 0;
    return put(work, &site, &(struct fp_sass_step){.mask = work->instruction->mask}) &&
           (immediate_count(work) || put_bare(work, FP_OP_UNSUPPORTED, FP_SCOPE_NONE));
}

static void count_compiler_fence(struct fp_sass_translator *translator, uint32_t mask)
{
    translator->counters[FP_SASS_COMPILER_FENCES]++;
    translator->counters[FP_SASS_COMPILER_FENCE_LANES] += fp_lane_count(mask);
}

/* For instructions before which the compiler puts a fence that the user cannot remove. */
static void drop_held_fence(const struct work *work)
{
    struct fp_sass_warp *state = work->place->state;
    if (state->holds && state->held_site.op == FP_OP_FENCE && state->held_site.order == FP_ORDER_ACQ_REL) {
        count_compiler_fence(work->translator, state->held.mask);
        state->holds = false;
    }
}

static bool put_fence(const struct work *work)
{
    const struct fp_sass_opcode *does = work->does;
    if (work->translator->header.sm < 70 && does->scope == FP_SCOPE_CTA &&
        work->place->state->previous == FP_SASS_BARRIER) {
        count_compiler_fence(work->translator, work->instruction->mask);
        return true;
    }
    struct fp_sass_site site = site_of(work, FP_OP_FENCE, does->order, does->scope);
    return hold(work, &site, &(struct fp_sass_step){.mask = work->instruction->mask});
}

/* Invalidating the cache is the acquire of the strong read or the fence before it, or else an acquire fence. */
static bool put_invalidation(const struct work *work)
{
    struct fp_sass_warp *state = work->place->state;
    bool after_strong_read = state->holds && state->held_site.op != FP_OP_FENCE && state->held_site.scope;
    if (after_strong_read)
        state->held_site.order = FP_ORDER_ACQUIRE;
    if (after_strong_read || state->previous == FP_SASS_FENCE || state->previous == FP_SASS_HIDDEN_SYNC)
        return fp_sass_release(work->translator, work->place, work->err);
    struct fp_sass_site site = site_of(work, FP_OP_FENCE, FP_ORDER_ACQUIRE, FP_SCOPE_GPU);
    return put(work, &site, &(struct fp_sass_step){.mask = work->instruction->mask});
}

/* Of a barrier's operands, one below 16 is its number and one from 32 up its thread count. A tracer that keeps one
 * immediate keeps the last, so a count hides the number. */
static bool put_barrier(const struct work *work)
{
    const struct fp_sass_instruction *instruction = work->instruction;
    unsigned immediates = immediate_count(work);
    uint32_t operands[4] = {instruction->operand_values[0], instruction->operand_values[1]};
    for (unsigned i = 0; i < immediates; i++)
        operands[2 + i] = (uint32_t)instruction->numbers[i];
    struct fp_sass_step step = {.mask = instruction->mask};
    for (unsigned i = 0; i < FP_COUNT(operands); i++) {
        uint32_t *operand = operands[i] < MOST_BARRIERS ? &step.value : &step.threads;
        *operand = FP_MAX(*operand, operands[i]);
    }
    bool registers_known = !instruction->reads_registers || instruction->has_values;
    step.unidentified = !registers_known || !immediates || (immediates == 1 && step.threads);
    bool whole_block = registers_known && work->does->op == FP_OP_BARRIER &&
                       (!step.threads || step.threads >= fp_volume(work->translator->header.block));
    struct fp_sass_site site = site_of(work, work->does->op, 0, 0);
    if (step.unidentified)
        step.value = step.threads = 0;
    if (step.unidentified && !whole_block)
        site = site_of(work, FP_OP_UNSUPPORTED, FP_ORDER_ACQ_REL, FP_SCOPE_CTA);
    return put(work, &site, &step);
}

static bool put_warp_sync(const struct work *work)
{
    uint32_t mask = work->instruction->mask;
    uint32_t members = immediate_count(work) ? (uint32_t)work->instruction->numbers[0] & work->place->state->live : 0;
    struct fp_sass_site site = site_of(work, FP_OP_WARP_SYNC, 0, 0);
    return put(work, &site, &(struct fp_sass_step){.mask = mask, .value = mask & ~members ? mask : members});
}

static bool dispatch(const struct work *work)
{
    switch (work->does->class) {
    case FP_SASS_ACCESS:
    case FP_SASS_MATRIX:
    case FP_SASS_COPY:
        return put_addressed(work);
    case FP_SASS_COPY_COMMIT:
        return put_bare(work, FP_OP_COPY_COMMIT, FP_SCOPE_NONE);
    case FP_SASS_COPY_WAIT:
        return put_copy_wait(work);
    case FP_SASS_COPY_ARRIVE:
        /* The copies end at an mbarrier, which cannot be followed: here is the earliest that could be. */
        return put_bare(work, FP_OP_COPY_COMMIT, FP_SCOPE_NONE) && put_bare(work, FP_OP_COPY_WAIT, FP_SCOPE_NONE) &&
               put_bare(work, FP_OP_UNSUPPORTED, FP_SCOPE_CTA);
    case FP_SASS_FENCE:
        return put_fence(work);
    case FP_SASS_PROXY_FENCE:
        drop_held_fence(work);
        return put_bare(work, FP_OP_PROXY_FENCE, FP_SCOPE_NONE);
    case FP_SASS_CACHE:
        return put_invalidation(work);
    case FP_SASS_BARRIER:
        return put_barrier(work);
    case FP_SASS_WARP_SYNC:
        return put_warp_sync(work);
    case FP_SASS_EXIT:
        work->place->state->live &= ~work->instruction->mask;
        return put_bare(work, FP_OP_EXIT, FP_SCOPE_NONE);
    case FP_SASS_HIDDEN_SYNC:
        drop_held_fence(work);
        return put_bare(work, FP_OP_UNSUPPORTED, work->does->scope);
    default:
        return put_bare(work, FP_OP_UNSUPPORTED, FP_SCOPE_NONE);
    }
}

static const struct fp_sass_known *look_up(struct fp_sass_translator *translator,
                                           const struct fp_sass_instruction *instruction, struct fp_error *err)
{
    uint32_t index = fp_intern(&translator->opcodes, instruction->opcode, instruction->opcode_length);
    if (index < translator->known.count)
        return &translator->known.at[index];
    const char *text = translator->opcodes.items.at[index].bytes;
    struct fp_sass_import *import = translator->out.import;
    FP_PUSH(translator->known) = (struct fp_sass_known){fp_sass_decode(text, translator->header.sm),
                                                        fp_intern(&import->names, text, strlen(text))};
    if (instruction->class == FP_SASS_UNKNOWN && translator->unknown_opcodes++ < MOST_UNKNOWN_OPCODES &&
        !fp_sass_gap(import, translator->out.index, err, "%s:%" PRIu64 ": unknown opcode %s", translator->file,
                     translator->line, text))
        return NULL;
    return &translator->known.at[index];
}

static void count_line(uint64_t *counters, const struct fp_sass_instruction *instruction)
{
    counters[FP_SASS_LINES]++;
    counters[FP_SASS_LANES] += fp_lane_count(instruction->mask);
    counters[FP_SASS_ZERO_MASK_LINES] += !instruction->mask;
    if (instruction->width)
        counters[instruction->mask ? FP_SASS_MODE_LINES + instruction->mode : FP_SASS_ZERO_MASK_MEMORY_LINES]++;
}

/* A mask leaves out lanes that are predicated off. Those that execute are all that were seen since the last branch. */
static void follow_lanes(struct fp_sass_warp *state, const struct fp_sass_instruction *instruction)
{
    uint32_t mask = instruction->mask;
    if (state->branched)
        state->executing = mask & state->branched ? state->branched : state->executing & ~state->branched;
    state->executing = (mask & state->executing ? state->executing & state->live : 0) | mask;
    state->branched = instruction->class == FP_SASS_BRANCH || instruction->class == FP_SASS_EXIT ? mask : 0;
}

bool fp_sass_translate(struct fp_sass_translator *translator, const struct fp_sass_place *place,
                       const struct fp_sass_instruction *instruction, struct fp_error *err)
{
    enum fp_sass_class class = instruction->class;
    count_line(translator->counters, instruction);
    if (!instruction->mask)
        return true;
    follow_lanes(place->state, instruction);
    if (class == FP_SASS_COMPUTE || class == FP_SASS_BRANCH || class == FP_SASS_MARKER)
        return true;
    const struct fp_sass_known *known = look_up(translator, instruction, err);
    if (!known)
        return false;
    /* DEPBAR also waits for ordinary loads. */
    if (known->does.class == FP_SASS_COMPUTE || (class == FP_SASS_COPY_WAIT && !place->state->has_copied))
        return true;
    struct work work = {translator,
                        place,
                        instruction,
                        &known->does,
                        {.kernel = translator->out.kernel,
                         .opcode = known->name,
                         .pc = instruction->pc,
                         .line = instruction->source_line},
                        err};
    bool ok = dispatch(&work);
    place->state->previous = (uint8_t)known->does.class;
    return ok;
}
