/* The .fpt reader and all that follows it. Inputs are real .fpt files: the mutator unpacks one, changes what its frames
 * hold, and packs it again with the right checksums. */
#include "tests/damage/forge.h"
#include "tests/fuzz/harness.h"
#include "tests/fuzz/read_trace.h"
#include "tests/model/random.h"
#include "tracefmt/frame.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t most) __attribute__((weak));
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    read_trace(memory_file_of(data, size).fd);
    return 0;
}

static void unpack(struct fp_trace *trace, struct forged_chunk *chunk)
{
    FP_EACH (event, trace->events) {
        forge_event(chunk, *event);
        for (size_t i = 0; event->type == FP_EVENT_HEADER && i < trace->sites.count; i++)
            forge_event(chunk, (struct fp_event){.type = FP_EVENT_SITE, .site = trace->sites.at[i]});
    }
    FP_EACH (entry, trace->launches) {
        for (const struct fp_part *part = entry->parts; part; part = part->next) {
            struct fp_error err;
            struct fp_cursor raw = {0};
            struct forged_part unpacked = {.launch = (uint64_t)(entry - trace->launches.at),
                                           .segments = part->segments,
                                           .records = part->records,
                                           .first_turn = entry->first_turn,
                                           .turn_span = entry->last_turn - entry->first_turn + 1};
            fp_put_bytes(&unpacked.raw, raw.at, 0);
            if (fp_frame_read(trace, part, &trace->arena, &raw, &err))
                fp_put_bytes(&unpacked.raw, raw.at, fp_left(&raw));
            FP_PUSH(chunk->parts) = unpacked;
        }
    }
}

/* A change of length seldom decodes, so most changes keep it. */
static void mutate_bytes(fp_bytes *bytes, struct random *random)
{
    if (bytes->count && chance(random, 70)) {
        size_t at = below(random, bytes->count);
        bytes->at[at] = chance(random, 70) ? bytes->at[at] ^ 1U << below(random, 7) : below(random, 256);
        return;
    }
    FP_RESERVE(*bytes, bytes->count + 16);
    bytes->count = LLVMFuzzerMutate(bytes->at, bytes->count, bytes->count + 16);
}

static void mutate(struct forged_chunk *chunk, struct random *random)
{
    if (!chunk->parts.count || chance(random, 40)) {
        mutate_bytes(&chunk->events.bytes, random);
        chunk->event_count += chance(random, 5) ? ONE_OF(random, -1, 1) : 0;
        return;
    }
    struct forged_part *part = &chunk->parts.at[below(random, chunk->parts.count)];
    uint64_t *numbers[] = {&part->launch, &part->segments, &part->records, &part->first_turn, &part->turn_span};
    if (chance(random, 10))
        *numbers[below(random, FP_COUNT(numbers))] += ONE_OF(random, -1, 1, 100, -100);
    else if (chance(random, 2))
        part->repeats = 1;
    else
        mutate_bytes(&part->raw, random);
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t most, unsigned seed)
{
    struct random random = {seed};
    struct fp_error err;
    struct fp_trace *trace;
    if (chance(&random, 3) || !fp_trace_open(memory_file_of(data, size).fd, "input", &trace, &err))
        return LLVMFuzzerMutate(data, size, most);
    struct forged_chunk chunk = {0};
    fp_bytes file = {0};
    unpack(trace, &chunk);
    fp_trace_close(trace);
    mutate(&chunk, &random);
    forge_file_header(&file, FP_FORMAT_VERSION);
    forge_chunk(&file, 0, &chunk);
    size = FP_MIN(file.count, most);
    memcpy(data, file.at, size);
    free(file.at);
    return size;
}
