#include "lib/input/accelsim/kernel.h"

#include "lib/input/accelsim/backlog.h"
#include "lib/input/accelsim/translate.h"

#include <inttypes.h>
#include <strings.h>

/* More than any GPU runs at once. Only a raw file with its exits left out has more, and then all are ended. */
enum { MOST_OPEN_BLOCKS = 8192 };

static const char *const counter_names[FP_SASS_COUNTERS] = {"blocks",
                                                            "warps",
                                                            "lines",
                                                            "lanes",
                                                            "zero_mask_lines",
                                                            "zero_mask_memory_lines",
                                                            "listed_addresses",
                                                            "strided_addresses",
                                                            "delta_addresses",
                                                            "compiler_fences",
                                                            "compiler_fence_lanes"};

struct open_block {
    struct fp_sass_block out;
    uint32_t rank;
    uint32_t started, unfinished; /* sets of warps */
    struct fp_sass_warp warps[];
};

struct kernel {
    struct fp_sass_translator translator;
    bool launched, stops_mid_line, has_miscounted;
    unsigned warp_count;
    uint64_t finished_blocks;
    FP_VEC(struct open_block *) open;
    struct fp_map positions; /* from a block's index to its place in `open`, plus 1; some are out of date */
    /* In a grouped file. */
    bool in_block, in_warp;
    uint32_t warp, declared_warps;
    uint64_t warp_line, lines_declared, lines_seen;
};

static bool begin_launch(struct kernel *kernel, bool grouped, struct fp_error *err)
{
    const struct fp_sass_header *header = &kernel->translator.header;
    struct fp_sass_launch *out = &kernel->translator.out;
    struct fp_sass_import *import = out->import;
    if (!fp_sass_header_check(header, err) || !fp_sass_start(import, header->sm, err))
        return false;
    import->last_launch_id = FP_MAX(header->id, import->last_launch_id + 1);
    out->launch = (struct fp_launch){.id = import->last_launch_id,
                                     .kernel = header->kernel,
                                     .stream = header->stream ? header->stream : import->default_stream,
                                     .cluster = {1, 1, 1}};
    memcpy(out->launch.grid, header->grid, sizeof header->grid);
    memcpy(out->launch.block, header->block, sizeof header->block);
    out->index = import->launches++;
    out->kernel = fp_intern(&import->names, header->kernel, strlen(header->kernel));
    out->backlog = grouped ? fp_sass_backlog_new() : NULL;
    kernel->warp_count = (unsigned)(fp_volume(header->block) + 31) / 32;
    kernel->launched = true;
    return fp_sass_event(import, &(struct fp_event){FP_EVENT_LAUNCH, .launch = out->launch}, err);
}

static struct fp_sass_place place_of(struct open_block *block, unsigned warp)
{
    return (struct fp_sass_place){&block->out, &block->warps[warp], warp, block->rank};
}

static bool close_block(struct kernel *kernel, size_t position, struct fp_error *err)
{
    struct open_block *block = kernel->open.at[position], *last = kernel->open.at[--kernel->open.count];
    bool ok = true;
    FP_EACH_LANE (warp, block->started) {
        struct fp_sass_place place = place_of(block, warp);
        ok = ok && fp_sass_release(&kernel->translator, &place, err);
    }
    ok = ok && fp_sass_block_end(&kernel->translator.out, &block->out, err);
    kernel->finished_blocks += !block->unfinished;
    kernel->translator.counters[FP_SASS_BLOCKS] += block->started != 0;
    kernel->translator.counters[FP_SASS_WARPS] += fp_lane_count(block->started);
    kernel->open.at[position] = last;
    *fp_map_slot(&kernel->positions, last->out.index, 0) = (uint32_t)position + 1;
    free(block);
    return ok;
}

static bool close_all(struct kernel *kernel, struct fp_error *err)
{
    while (kernel->open.count)
        if (!close_block(kernel, kernel->open.count - 1, err))
            return false;
    return true;
}

static void add_block(struct kernel *kernel, uint64_t index)
{
    struct open_block *block = fp_alloc(1, sizeof *block + kernel->warp_count * sizeof *block->warps);
    fp_sass_block_start(&kernel->translator.out, &block->out, index);
    for (unsigned warp = 0; warp < kernel->warp_count; warp++)
        block->warps[warp].live = block->out.live[warp];
    block->unfinished = (uint32_t)((1ULL << kernel->warp_count) - 1);
    FP_PUSH(kernel->open) = block;
    if (kernel->positions.count > (size_t)2 * MOST_OPEN_BLOCKS)
        fp_map_free(&kernel->positions);
    for (size_t i = kernel->positions.count ? kernel->open.count - 1 : 0; i < kernel->open.count; i++)
        *fp_map_slot(&kernel->positions, kernel->open.at[i]->out.index, 0) = (uint32_t)i + 1;
}

static bool block_index(const struct kernel *kernel, const uint32_t xyz[3], uint64_t *index, struct fp_error *err)
{
    const uint32_t *grid = kernel->translator.header.grid;
    *index = ((uint64_t)xyz[2] * grid[1] + xyz[1]) * grid[0] + xyz[0];
    return (xyz[0] < grid[0] && xyz[1] < grid[1] && xyz[2] < grid[2]) ||
           fp_fail(err, "block %u,%u,%u is outside the grid of %u x %u x %u", xyz[0], xyz[1], xyz[2], grid[0], grid[1],
                   grid[2]);
}

static bool check_warp(const struct kernel *kernel, uint32_t warp, struct fp_error *err)
{
    return warp < kernel->warp_count ||
           fp_fail(err, "warp %u is outside a block of %u warps", warp, kernel->warp_count);
}

static bool run_instruction(struct kernel *kernel, struct open_block *block, unsigned warp,
                            const struct fp_sass_instruction *instruction, struct fp_error *err)
{
    struct fp_sass_place place = place_of(block, warp);
    const struct fp_launch *launch = &kernel->translator.out.launch;
    if (warp == kernel->warp_count - 1 && instruction->class != FP_SASS_MARKER &&
        instruction->mask & ~fp_warp_lanes(launch, warp))
        return fp_fail(err, "mask %08x of warp %u has lanes outside a block of %" PRIu64 " threads", instruction->mask,
                       warp, fp_volume(launch->block));
    uint32_t bit = 1U << warp % FP_MAX_WARPS;
    block->started |= bit;
    bool ok = fp_sass_translate(&kernel->translator, &place, instruction, err);
    if (!place.state->live)
        block->unfinished &= ~bit;
    return ok;
}

static bool take_raw(struct kernel *kernel, const struct fp_sass_instruction *instruction, struct fp_error *err)
{
    uint64_t index;
    if (!instruction->placed)
        return fp_fail(err, "the instruction has no block and warp before it, and stands in no #BEGIN_TB");
    if (!block_index(kernel, instruction->block, &index, err) || !check_warp(kernel, instruction->warp, err))
        return false;
    size_t position = (size_t)fp_map_get(&kernel->positions, index, 0) - 1;
    if (position >= kernel->open.count || kernel->open.at[position]->out.index != index) {
        if (kernel->open.count == MOST_OPEN_BLOCKS && !close_all(kernel, err))
            return false;
        position = kernel->open.count;
        add_block(kernel, index);
    }
    struct open_block *block = kernel->open.at[position];
    block->rank = instruction->rank;
    return run_instruction(kernel, block, instruction->warp, instruction, err) &&
           (block->unfinished || close_block(kernel, position, err));
}

static bool take_grouped(struct kernel *kernel, const struct fp_sass_instruction *instruction, struct fp_error *err)
{
    if (!kernel->in_warp)
        return fp_fail(err, "the instruction follows no \"warp =\" line");
    kernel->lines_seen++;
    return run_instruction(kernel, kernel->open.at[0], kernel->warp, instruction, err);
}

static bool end_warp(struct kernel *kernel, struct fp_error *err)
{
    if (!kernel->in_warp)
        return true;
    kernel->in_warp = false;
    struct fp_sass_translator *translator = &kernel->translator;
    struct fp_sass_place place = place_of(kernel->open.at[0], kernel->warp);
    if (!fp_sass_release(translator, &place, err))
        return false;
    if (kernel->lines_seen == kernel->lines_declared || kernel->has_miscounted)
        return true;
    kernel->has_miscounted = true;
    return fp_sass_gap(translator->out.import, translator->out.index, err,
                       "%s:%" PRIu64 ": the warp declares %" PRIu64 " instructions and has %" PRIu64, translator->file,
                       kernel->warp_line, kernel->lines_declared, kernel->lines_seen);
}

static bool begin_warp(struct kernel *kernel, uint32_t warp, struct fp_error *err)
{
    if (!end_warp(kernel, err) || !check_warp(kernel, warp, err))
        return false;
    if (kernel->declared_warps >> warp & 1)
        return fp_fail(err, "warp %u appears twice in its block", warp);
    kernel->declared_warps |= 1U << warp;
    kernel->in_warp = true;
    kernel->warp = warp;
    kernel->warp_line = kernel->translator.line;
    kernel->lines_seen = kernel->lines_declared = 0;
    return true;
}

static bool begin_block(struct kernel *kernel, const uint32_t xyz[3], struct fp_error *err)
{
    uint64_t index;
    if (!kernel->in_block || kernel->open.count)
        return fp_fail(err, "\"thread block =\" must follow #BEGIN_TB");
    if (!block_index(kernel, xyz, &index, err))
        return false;
    add_block(kernel, index);
    kernel->declared_warps = 0;
    return true;
}

static bool is_word(const struct fp_line *line, const char *word)
{
    return (size_t)(line->end - line->text) == strlen(word) && strncasecmp(line->text, word, strlen(word)) == 0;
}

static bool take_comment(struct kernel *kernel, const struct fp_line *line, struct fp_error *err)
{
    bool begins = is_word(line, "#BEGIN_TB");
    if (!begins && !is_word(line, "#END_TB"))
        return true;
    if (!kernel->launched && !begin_launch(kernel, true, err))
        return false;
    if (!kernel->translator.out.backlog)
        return fp_fail(err, "a grouped block follows raw instruction lines");
    if (begins == kernel->in_block)
        return fp_fail(err, begins ? "#BEGIN_TB inside a block that has no #END_TB" : "#END_TB without #BEGIN_TB");
    kernel->in_block = begins;
    return end_warp(kernel, err) && close_all(kernel, err);
}

static bool fail_as_instruction(const struct fp_line *line, struct fp_error *err)
{
    struct fp_arena lists = {0};
    struct fp_sass_instruction instruction;
    const char *problem = fp_sass_parse(line, &instruction, &lists);
    fp_arena_free(&lists);
    int shown = (int)FP_MIN(line->end - line->text, 60);
    return fp_fail(err, "malformed line: %s: \"%.*s\"",
                   memchr(line->text, '=', (size_t)shown) ? "a bad or misplaced setting" : problem, shown, line->text);
}

static bool take_setting(struct kernel *kernel, const struct fp_line *line, struct fp_error *err)
{
    const char *value;
    uint32_t numbers[3];
    if (kernel->in_warp && (value = fp_sass_value(line->text, "insts")) &&
        fp_sass_numbers(value, line->end, numbers, 1)) {
        kernel->lines_declared = numbers[0];
        kernel->warp_line = line->number;
        return true;
    }
    if ((value = fp_sass_value(line->text, "thread block")) && fp_sass_numbers(value, line->end, numbers, 3))
        return begin_block(kernel, numbers, err);
    if (!kernel->in_block || !kernel->open.count)
        return fail_as_instruction(line, err);
    if ((value = fp_sass_value(line->text, "warp")) && fp_sass_numbers(value, line->end, numbers, 1))
        return begin_warp(kernel, numbers[0], err);
    if ((value = fp_sass_value(line->text, "cluster rank")) &&
        fp_sass_numbers(value, line->end, &kernel->open.at[0]->rank, 1))
        return true;
    return fp_sass_value(line->text, "cluster id") || fp_sass_value(line->text, "cluster cta") ||
           fail_as_instruction(line, err);
}

static bool parse_line(const struct fp_line *line, void *item, struct fp_arena *lists)
{
    return *line->text != '#' && *line->text != '-' && !fp_sass_parse(line, item, lists);
}

static bool take_line(void *context, const struct fp_line *line, void *item, struct fp_error *err)
{
    struct kernel *kernel = context;
    const struct fp_sass_instruction *instruction = item;
    kernel->translator.line = line->number;
    if (!kernel->launched && memchr(line->text, '\r', (size_t)(line->end - line->text)))
        return fp_fail(err, "lines must end with LF or CRLF, not with CR alone");
    /* A whole file ends with an exit or the end of a block. Any other line may have lost digits. */
    if (line->unterminated && (instruction ? instruction->class != FP_SASS_EXIT : *line->text != '#')) {
        kernel->stops_mid_line = true;
        return true;
    }
    if (instruction) {
        if (!kernel->launched && !begin_launch(kernel, false, err))
            return false;
        return (kernel->translator.out.backlog ? take_grouped : take_raw)(kernel, instruction, err);
    }
    if (*line->text == '#')
        return take_comment(kernel, line, err);
    if (*line->text != '-')
        return take_setting(kernel, line, err);
    return kernel->launched ? fp_fail(err, "a header line among the instructions; a file holds one kernel")
                            : fp_sass_header_line(&kernel->translator.header, line, err);
}

static bool end_launch(struct kernel *kernel, bool cut, uint64_t lines, struct fp_error *err)
{
    struct fp_sass_translator *translator = &kernel->translator;
    struct fp_sass_launch *out = &translator->out;
    kernel->has_miscounted |= cut;
    if (!end_warp(kernel, err) || !close_all(kernel, err))
        return false;
    uint64_t blocks = fp_volume(out->launch.grid);
    if ((cut || kernel->finished_blocks != blocks) &&
        !fp_sass_gap(out->import, out->index, err,
                     "%s:%" PRIu64 ": the file is %s: %" PRIu64 " of %" PRIu64 " blocks run to their end",
                     translator->file, lines, cut ? "cut short" : "incomplete", kernel->finished_blocks, blocks))
        return false;
    struct fp_counter counters[FP_SASS_COUNTERS];
    for (unsigned i = 0; i < FP_SASS_COUNTERS; i++)
        counters[i] = (struct fp_counter){counter_names[i], translator->counters[i]};
    struct fp_launch_end end = {.launch = out->index, .counters = counters, .counter_count = FP_SASS_COUNTERS};
    return fp_sass_event(out->import, &(struct fp_event){FP_EVENT_LAUNCH_END, .launch_end = end}, err);
}

bool fp_sass_read_kernel(struct fp_sass_import *import, struct fp_source *source, struct fp_error *err)
{
    static const struct fp_line_reader stages = {sizeof(struct fp_sass_instruction), parse_line, take_line};
    struct kernel kernel = {.translator = {.out.import = import, .file = source->name}};
    uint64_t lines;
    bool ok = fp_read_lines(source, &stages, &kernel, &lines, err);
    if (ok && kernel.launched)
        ok = end_launch(&kernel, source->truncated || kernel.stops_mid_line || kernel.in_block, lines, err);
    else if (ok)
        ok = fp_sass_gap(import, FP_NO_LAUNCH, err, "%s:%" PRIu64 ": the kernel file ends before any instruction",
                         source->name, lines);
    FP_EACH (block, kernel.open)
        free(*block);
    free(kernel.open.at);
    fp_map_free(&kernel.positions);
    fp_sass_backlog_free(kernel.translator.out.backlog);
    fp_interner_free(&kernel.translator.opcodes);
    free(kernel.translator.known.at);
    free(kernel.translator.header.kernel);
    return ok;
}
