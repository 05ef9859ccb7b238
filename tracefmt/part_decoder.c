#include "tracefmt/part_decoder.h"

#include "tracefmt/frame.h"
#include "tracefmt/layout.h"
#include "tracefmt/operand_codec.h"
#include "tracefmt/rules.h"

/* What the steps of one site and shape have in common, and the last address among them. */
struct column {
    struct fp_step step;
    bool listed, ranged;
};

struct decoder {
    const struct fp_run *run;
    struct fp_arena *arena;
    struct fp_cursor in;
    uint32_t lanes[FP_MAX_WARPS];
    size_t steps_allowed;
    FP_VEC(struct column) columns;
    FP_VEC(uint32_t) slot_sites, turn_steps;
    uint64_t last_base, last_turn;
};

static const char *const malformed = "a launch's records cannot be decoded";

static const char *define_column(struct decoder *decoder)
{
    uint64_t index = fp_get_varint(&decoder->in);
    unsigned shape = (unsigned)fp_get_fixed(&decoder->in, 1);
    if (index >= decoder->run->trace->sites.count)
        return "a record names a site that is not defined";
    const struct fp_site *site = &decoder->run->trace->sites.at[index];
    struct fp_step step = {.site = (uint32_t)index,
                           .space = shape & FP_SHAPE_SPACE,
                           .agree = shape >> FP_SHAPE_AGREE_SHIFT & 3,
                           .turn = shape & FP_SHAPE_TURN,
                           .has_values = shape & FP_SHAPE_VALUES,
                           .has_result = shape & FP_SHAPE_RESULT};
    bool ranged = site->traits & FP_RANGED;
    if (step.turn != fp_is_turn(site->traits, step.turn) || step.agree > FP_AGREE_NO || (ranged && !step.has_values))
        return malformed;
    if (step.space == FP_SPACE_GLOBAL) {
        step.slot = (uint32_t)decoder->slot_sites.count;
        FP_PUSH(decoder->slot_sites) = step.site;
    }
    FP_PUSH(decoder->columns) = (struct column){step, shape & FP_SHAPE_LISTED, ranged};
    return fp_check_space(site->traits, step.space);
}

static inline uint32_t get_mask(struct fp_cursor *in, unsigned form, uint32_t previous)
{
    if (form == FP_MASK_ALL_LANES)
        return UINT32_MAX;
    if (form == FP_MASK_REPEATED)
        return previous;
    if (form == FP_MASK_ONE_LANE)
        return 1U << fp_get_fixed(in, 1) % 32;
    return form == FP_MASK_EXPLICIT ? (uint32_t)fp_get_fixed(in, sizeof(uint32_t)) : 0;
}

static inline void get_address(struct fp_cursor *in, struct column *column, struct fp_step *step)
{
    step->address = column->step.address += fp_unzigzag(fp_get_varint(in));
    if (column->listed) {
        struct fp_operand list;
        fp_get_list(in, step->mask, &list);
        step->list = list.list;
        step->width = list.width;
        step->shift = list.shift;
    } else {
        step->stride = (int32_t)fp_unzigzag(fp_get_varint(in));
    }
}

static inline const char *check_values(struct fp_cursor *in, uint32_t mask, bool ranged)
{
    struct fp_values values;
    fp_get_values(in, mask, &values);
    if (in->overran)
        return malformed;
    return ranged ? fp_check_range(&values, mask) : NULL;
}

static const char *decode_steps(struct decoder *decoder, const uint8_t *start, struct fp_step *steps, uint32_t count)
{
    struct fp_cursor in = decoder->in;
    const char *cause = NULL;
    uint32_t mask = 0, warp = 0;
    for (uint32_t i = 0; i < count && !cause; i++) {
        uint64_t number = fp_get_varint(&in);
        if (!number) {
            decoder->in = in;
            if ((cause = define_column(decoder)))
                return cause;
            in = decoder->in;
            number = decoder->columns.count;
        }
        unsigned lanes = (unsigned)fp_get_fixed(&in, 1);
        if (number > decoder->columns.count || lanes % FP_MAX_WARPS < warp)
            return malformed;
        warp = lanes % FP_MAX_WARPS;
        mask = get_mask(&in, lanes >> FP_WARP_BITS, mask);
        if (!mask || mask & ~decoder->lanes[warp])
            return "a record's lanes are outside its block";
        struct column *column = &decoder->columns.at[number - 1];
        struct fp_step *step = &steps[i];
        *step = column->step;
        step->warp = (uint8_t)warp;
        step->mask = mask;
        if (column->step.space != FP_SPACE_NONE)
            get_address(&in, column, step);
        if (column->step.turn) {
            step->values = (uint32_t)decoder->turn_steps.count;
            FP_PUSH(decoder->turn_steps) = i;
        } else if (column->step.has_values) {
            step->values = (uint32_t)(in.at - start);
            cause = check_values(&in, mask, column->ranged);
        }
    }
    decoder->in = in;
    return in.overran ? malformed : cause;
}

static const char *decode_pattern(struct decoder *decoder, struct fp_pattern *pattern)
{
    const uint8_t *start = decoder->in.at;
    uint64_t count = fp_get_varint(&decoder->in);
    if (count > FP_MAX_PATTERN_STEPS || count > decoder->steps_allowed)
        return "a pattern is over the limit of 65536 steps, or a part over that of 1048576";
    decoder->steps_allowed -= count;
    decoder->columns.count = decoder->slot_sites.count = decoder->turn_steps.count = 0;
    struct fp_step *steps = fp_arena_take(decoder->arena, count, sizeof *steps);
    const char *cause = decode_steps(decoder, start, steps, (uint32_t)count);
    size_t size = (size_t)(decoder->in.at - start), slots = decoder->slot_sites.count,
           turns = decoder->turn_steps.count;
    *pattern = (struct fp_pattern){
        .steps = steps,
        .slot_sites = fp_arena_copy(decoder->arena, decoder->slot_sites.at, slots * sizeof(uint32_t)),
        .turn_steps = fp_arena_copy(decoder->arena, decoder->turn_steps.at, turns * sizeof(uint32_t)),
        .step_count = (uint32_t)count,
        .slot_count = (uint32_t)slots,
        .turn_count = (uint32_t)turns,
        .encoded = start,
        .encoded_size = size,
        .hash = fp_hash(start, size)};
    return cause;
}

static const uint64_t *decode_bases(struct decoder *decoder, const struct fp_pattern *pattern, const uint64_t *last)
{
    uint64_t *bases = fp_arena_take(decoder->arena, pattern->slot_count, sizeof *bases);
    for (uint32_t slot = 0; slot < pattern->slot_count; slot++) {
        bases[slot] = (last ? last[slot] : decoder->last_base) + fp_unzigzag(fp_get_varint(&decoder->in));
        decoder->last_base = bases[slot];
    }
    return bases;
}

static const char *decode_turns(struct decoder *decoder, struct fp_segment *segment)
{
    const struct fp_pattern *pattern = segment->pattern;
    const struct fp_site *sites = decoder->run->trace->sites.at;
    struct fp_turn *turns = fp_arena_take(decoder->arena, pattern->turn_count, sizeof *turns);
    struct fp_cursor in = decoder->in;
    uint64_t sequence = decoder->last_turn;
    for (uint32_t i = 0; i < pattern->turn_count; i++) {
        const struct fp_step *step = &pattern->steps[pattern->turn_steps[i]];
        sequence += fp_unzigzag(fp_get_varint(&in));
        turns[i] = (struct fp_turn){sequence, in.at};
        const char *cause =
            step->has_values ? check_values(&in, step->mask, sites[step->site].traits & FP_RANGED) : NULL;
        if (cause)
            return cause;
    }
    decoder->in = in;
    decoder->last_turn = turns[0].sequence;
    segment->turns = turns;
    return NULL;
}

static const char *decode_segments(struct decoder *decoder, const struct fp_decoded_part *decoded)
{
    const uint64_t **last_bases = fp_arena_zeroed(decoder->arena, decoded->pattern_count, sizeof(uint64_t *));
    uint64_t block = 0, blocks = fp_volume(decoder->run->launch->grid), records = 0, used = 0;
    for (uint32_t i = 0; i < decoded->part->segments; i++) {
        block += fp_unzigzag(fp_get_varint(&decoder->in));
        uint64_t code = fp_get_varint(&decoder->in), number = code >> 1 ? code >> 1 : ++used;
        if (number > used || used > decoded->pattern_count || decoder->in.overran)
            return malformed;
        if (block >= blocks)
            return "a block is outside its grid";
        if (block < decoded->part->blocks.first || block > decoded->part->blocks.last)
            return "a block is outside the range that the index gives for its part";
        struct fp_pattern *pattern = &decoded->patterns[number - 1];
        struct fp_segment *segment = &decoded->segments[i];
        *segment = (struct fp_segment){
            .pattern = pattern, .launch = decoder->run->index, .position = block, .ends_phase = code & 1};
        if (pattern->slot_count)
            segment->bases = last_bases[number - 1] = decode_bases(decoder, pattern, last_bases[number - 1]);
        const char *cause = pattern->turn_count ? decode_turns(decoder, segment) : NULL;
        if (cause)
            return cause;
        pattern->uses++;
        records += pattern->step_count;
    }
    bool whole = !decoder->in.overran && !fp_left(&decoder->in) && used == decoded->pattern_count;
    return whole && records == decoded->part->records ? NULL : malformed;
}

static const char *decode(struct decoder *decoder, struct fp_decoded_part *decoded)
{
    uint64_t count = fp_get_varint(&decoder->in);
    if (count > decoded->part->segments)
        return malformed;
    decoded->pattern_count = count;
    decoded->patterns = fp_arena_take(decoder->arena, count, sizeof *decoded->patterns);
    for (size_t i = 0; i < count; i++) {
        const char *cause = decode_pattern(decoder, &decoded->patterns[i]);
        if (cause)
            return cause;
    }
    return decode_segments(decoder, decoded);
}

bool fp_part_decode(const struct fp_run *run, struct fp_decoded_part *decoded, struct fp_arena *arena,
                    struct fp_error *err)
{
    struct decoder decoder = {.run = run, .arena = arena, .steps_allowed = FP_MAX_PART_STEPS};
    if (!fp_frame_read(run->trace, decoded->part, arena, &decoder.in, err))
        return false;
    for (unsigned warp = 0; warp * 32ULL < fp_volume(run->launch->block); warp++)
        decoder.lanes[warp] = fp_warp_lanes(run->launch, warp);
    const char *cause = decode(&decoder, decoded);
    free(decoder.columns.at);
    free(decoder.slot_sites.at);
    free(decoder.turn_steps.at);
    return !cause || fp_damaged(run->trace, decoded->part->offset, cause, err);
}
