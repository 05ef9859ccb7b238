#include "lib/emulator/engine/instructions/system_calls.h"

#include "lib/emulator/engine/run/fault.h"
#include "lib/emulator/engine/run/memory.h"
#include "lib/emulator/engine/run/polls.h"

#include <stdio.h>

enum { MOST_ARGUMENTS = 5, MOST_SPECIFICATION = 64 };

/* One lane's call. */
struct caller {
    struct fp_exec *exec;
    const struct fp_uop *uop;
    unsigned lane;
    bool faulted;
    uint64_t arguments[MOST_ARGUMENTS];
};

static uint64_t read_number(struct caller *caller, uint64_t address, unsigned size)
{
    struct fp_access access = {FP_IN_GENERIC, FP_READING, size, size};
    const void *bytes = caller->faulted ? NULL : fp_locate(caller->exec, caller->uop, caller->lane, access, address);
    uint64_t number = 0;
    caller->faulted = !bytes;
    if (bytes)
        memcpy(&number, bytes, size);
    return number;
}

/* The caller frees it. */
static char *read_string(struct caller *caller, uint64_t address)
{
    if (!address)
        return fp_copy_string("(null)");
    FP_VEC(char) text = {0};
    do
        FP_PUSH(text) = (char)read_number(caller, address++, 1);
    while (text.at[text.count - 1]);
    return text.at;
}

struct printing {
    struct caller *caller;
    FILE *out;
    uint64_t next; /* the address of the next value */
    unsigned values;
};

static uint64_t next_value(struct printing *printing, unsigned size)
{
    printing->next = (printing->next + size - 1) / size * size + size;
    printing->values++;
    return read_number(printing->caller, printing->next - size, size);
}

/* Prints what the specification after a percent sign stands for, and returns its end. The host's printf gets one that
 * is built here from checked pieces, with the length that its argument really has. */
static const char *print_value(struct printing *printing, const char *at)
{
    char format[2 * MOST_SPECIFICATION] = "%";
    size_t length = 1;
    for (; *at && strchr("-+ #0123456789.*", *at) && length < MOST_SPECIFICATION; at++)
        length += (size_t)(*at == '*' ? sprintf(format + length, "%d", (int)next_value(printing, 4))
                                      : sprintf(format + length, "%c", *at));
    size_t letters = strspn(at, "hlzjt"), shorts = strspn(at, "h");
    char conversion = at[letters];
    bool is_long = letters > shorts;
    bool is_integer = conversion && strchr("diouxX", conversion);
    snprintf(format + length, sizeof format - length, "%.*s%c",
             !is_integer ? 0
             : is_long   ? 2
                         : (int)FP_MIN(shorts, 2),
             is_long ? "ll" : "hh", conversion);
    if (is_integer && is_long) {
        fprintf(printing->out, format, (long long)next_value(printing, 8));
    } else if (is_integer || conversion == 'c') {
        fprintf(printing->out, format, (int)next_value(printing, 4));
    } else if (conversion && strchr("aAeEfFgG", conversion)) {
        fprintf(printing->out, format, fp_as_double(next_value(printing, 8)));
    } else if (conversion == 'p') {
        fprintf(printing->out, format, (void *)next_value(printing, 8));
    } else if (conversion == 's') {
        char *text = read_string(printing->caller, next_value(printing, 8));
        fprintf(printing->out, format, text);
        free(text);
    } else {
        fputs(conversion == '%' ? "%" : format, printing->out);
    }
    return at + letters + (conversion != 0);
}

static uint64_t call_vprintf(struct caller *caller)
{
    if (!caller->arguments[0])
        return UINT64_MAX;
    char *format = read_string(caller, caller->arguments[0]);
    struct printing printing = {caller, stdout, caller->arguments[1], 0};
    flockfile(stdout);
    for (const char *at = format; *at && !caller->faulted;)
        if (*at++ == '%')
            at = print_value(&printing, at);
        else
            fputc(at[-1], stdout);
    funlockfile(stdout);
    free(format);
    return printing.values;
}

static uint64_t call_assertfail(struct caller *caller)
{
    const struct fp_exec *exec = caller->exec;
    const uint32_t *block = &exec->block->words[FP_CTAID];
    const struct fp_row *thread = &exec->grid->thread_indexes[3 * exec->warp->index];
    char *condition = read_string(caller, caller->arguments[0]), *file = read_string(caller, caller->arguments[1]);
    char *function = read_string(caller, caller->arguments[3]);
    fprintf(stderr, "%s:%u: %s: block: [%u,%u,%u], thread: [%u,%u,%u] Assertion `%s` failed.\n", file,
            (uint32_t)caller->arguments[2], function, block[0], block[1], block[2], thread[0].lane[caller->lane],
            thread[1].lane[caller->lane], thread[2].lane[caller->lane], condition);
    fp_fault(caller->exec, caller->uop, caller->lane, FP_GRID_ASSERTED, "fails the assertion `%s`", condition);
    free(condition);
    free(file);
    free(function);
    return 0;
}

static uint64_t call_malloc(struct caller *caller)
{
    const struct fp_engine_options *options = &caller->exec->engine->options;
    return (uintptr_t)options->allocate(options->context, caller->arguments[0], FP_VARIABLE_HEAP);
}

static uint64_t call_free(struct caller *caller)
{
    const struct fp_engine_options *options = &caller->exec->engine->options;
    if (caller->arguments[0])
        options->release(options->context, (void *)caller->arguments[0], FP_VARIABLE_HEAP);
    return 0;
}

static const struct system_call {
    const char *name;
    uint64_t (*call)(struct caller *);
    unsigned argument_count;
} system_calls[] = {{"vprintf", call_vprintf, 2},
                    {"__assertfail", call_assertfail, 5},
                    {"malloc", call_malloc, 1},
                    {"free", call_free, 1}};

/* refs[0] is the top of the stack, which the call has checked. `mode` is the first argument's offset, and `number` the
 * size of a slot. */
static const struct fp_uop *call_system(struct fp_exec *exec, const struct fp_uop *uop, uint32_t mask)
{
    const struct system_call *function = uop->detail;
    bool held_lock = exec->holds_lock;
    exec->changed = true;
    fp_lock_device(exec);
    FP_EACH_LANE (lane, mask) {
        struct caller caller = {.exec = exec, .uop = uop, .lane = lane};
        char *slots = exec->warp->local + (size_t)lane * exec->grid->local_bytes + fp_row_at(exec, uop->refs[0])[lane];
        for (unsigned i = 0; i < function->argument_count; i++)
            memcpy(&caller.arguments[i], slots + uop->mode + i * uop->number, sizeof *caller.arguments);
        uint64_t result = function->call(&caller);
        if (uop->mode)
            memcpy(slots, &result, sizeof result);
    }
    if (!held_lock)
        fp_unlock_device(exec);
    return exec->stopped ? NULL : uop + 1;
}

void fp_emit_system_call(struct fp_decoder *decoder, const struct fp_token *name, struct fp_system_slots slots)
{
    for (const struct system_call *function = system_calls; function < system_calls + FP_COUNT(system_calls);
         function++) {
        if (!fp_token_is(name, function->name) ||
            slots.end - slots.first_argument != function->argument_count * slots.size)
            continue;
        struct fp_uop *uop = fp_emit(decoder, call_system);
        uop->refs[0] = decoder->stack_top;
        uop->mode = slots.first_argument;
        uop->number = slots.size;
        uop->detail = function;
        decoder->code->needs_heap |= function->call == call_malloc;
        return;
    }
    fp_refuse_instruction(decoder, "it calls %.*s, which has no PTX", FP_TOKEN_TEXT(name));
}
