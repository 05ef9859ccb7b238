/* The writer and all that follows it, on runs that no GPU would produce. The input is a seed for a valid execution,
 * and then changes to make to that: a line, what to change, and a number. */
#include "tests/fuzz/harness.h"
#include "tests/fuzz/read_trace.h"
#include "tests/model/plan.h"
#include "tests/model/store.h"

struct change {
    uint8_t line, what, number, shift;
};

static void change_lanes(struct lanes *lanes, uint64_t number, bool negate)
{
    lanes->present = true;
    for (unsigned lane = 0; lane < 32; lane++)
        lanes->at[lane] = negate ? 0 - number : lanes->at[lane] + number;
}

static void change_site(struct fp_site *site, unsigned what, uint64_t number)
{
    if (what == 0)
        site->op = number % FP_OPS;
    else if (what == 1)
        site->order = number % FP_ORDERS;
    else if (what == 2)
        site->scope = number % FP_SCOPES;
    else if (what == 3)
        site->rmw = number % FP_RMWS;
    else if (what == 4)
        site->depth = 0;
    else
        *(what == 5 ? &site->size : &site->pending) = (uint32_t)number;
}

static void change_event(struct fp_event *event, unsigned what, uint64_t number)
{
    struct fp_launch *launch = &event->launch;
    if (event->type == FP_EVENT_LAUNCH && what < 9)
        (what < 3 ? launch->grid : what < 6 ? launch->block : launch->cluster)[what % 3] = (uint32_t)number;
    else if (event->type == FP_EVENT_LAUNCH)
        launch->stream = number;
    else if (event->type == FP_EVENT_ALLOC)
        event->alloc.memory = number % FP_MEMORIES;
    else if (event->type == FP_EVENT_COPY)
        *(what % 2 ? &event->copy.size : &event->copy.dst) += number;
    else
        *event = (struct fp_event){.type = FP_EVENT_COPY + what % 6,
                                   .copy = {.stream = number % 4, .size = number % 3, .dst = GLOBAL_BASE}};
}

static void change_record(struct execution *execution, struct line *line, unsigned what, uint64_t number)
{
    struct lanes *operands[] = {&line->address, &line->value, &line->value2, &line->result};
    uint32_t *fields[] = {&line->launch, &line->site, &line->block, &line->warp};
    if (what < 8)
        change_lanes(operands[what % 4], number, what / 4);
    else if (what < 11)
        operands[what - 7]->present = false;
    else if (what < 15)
        *fields[what - 11] = (uint32_t)number % (what == 12 ? execution->sites.count : 4);
    else if (what == 15)
        line->mask = (uint32_t)number ? (uint32_t)number : UINT32_MAX;
    else if (what == 16)
        line->space = 1 + number % 3;
    else
        change_site(&execution->sites.at[line->site], what - 17, number);
}

static void apply(struct execution *execution, struct change change)
{
    struct line *line = &execution->lines.at[change.line % execution->lines.count], old = *line;
    struct line *other = &execution->lines.at[change.number % execution->lines.count];
    uint64_t number = (uint64_t)change.number << change.shift % 64;
    unsigned what = change.what % 28;
    if (what >= 24) {
        *line = *other;
        *other = what % 2 ? old : *other;
    } else if (line->mask) {
        change_record(execution, line, what, number);
    } else {
        change_event(&line->event, what, number);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size < 3)
        return 0;
    struct plan plan = generate(data[0] | data[1] << 8);
    struct execution execution = simulate(&plan);
    for (size_t at = 3; at + sizeof(struct change) <= size; at += sizeof(struct change))
        apply(&execution, (struct change){data[at], data[at + 1], data[at + 2], data[at + 3]});
    struct fp_error err;
    struct storage storage = {.packers = 1, .flushes = data[2] & 14, .unordered = data[2] & 1};
    int fd = memory_file_of(NULL, 0).fd;
    /* Whatever the writer has written before it refuses something is a trace that was cut short. */
    bool whole = write_execution(&execution, storage, fd, &err);
    CHECK(read_trace(fd) || !whole);
    execution_free(&execution);
    free(plan.moves.at);
    return 0;
}
