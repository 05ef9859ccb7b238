/* Usage: hostile KIND > FILE
 * Writes a .fpt file whose checksums are right and whose contents are absurd. */
#include "tests/damage/forge.h"
#include "tests/helpers/check.h"
#include "tracefmt/layout.h"

static fp_bytes file;
static struct forged_chunk chunk;
static uint32_t chunks;
static const char *kind;

static bool wanted(const char *name)
{
    return strcmp(kind, name) == 0;
}

static fp_bytes filled(size_t count, int byte)
{
    fp_bytes bytes = {fp_alloc(count + 1, 1), count, count};
    memset(bytes.at, byte, count);
    return bytes;
}

/* Each segment is one block that runs `steps` fences. */
static struct forged_part fences(uint64_t steps, uint64_t segments)
{
    struct forged_part part = {.segments = segments, .records = steps * segments};
    fp_put_varint(&part.raw, 1);
    fp_put_varint(&part.raw, steps);
    fp_put_fixed(&part.raw, 0, 4);
    for (uint64_t i = 1; i < steps; i++)
        fp_put_fixed(&part.raw, 1, 2);
    for (uint64_t i = 0; i < segments; i++) {
        fp_put_varint(&part.raw, fp_zigzag(i > 0));
        fp_put_varint(&part.raw, i ? 2 : 0);
    }
    return part;
}

static void add_long_names(size_t length, unsigned per_chunk, unsigned chunk_count)
{
    char *name = (char *)filled(length, 'a').at;
    for (unsigned i = 0; i < per_chunk * chunk_count; i++) {
        name[0] = (char)('a' + i % per_chunk);
        forge_event(&chunk, (struct fp_event){.type = FP_EVENT_ALLOC, .alloc.name = name});
        if ((i + 1) % per_chunk == 0)
            forge_chunk(&file, chunks++, &chunk);
    }
    free(name);
}

static void add_definitions(void)
{
    static struct fp_frame stack[FP_MAX_FRAMES + 1];
    for (size_t i = 0; i < FP_COUNT(stack); i++)
        stack[i] = (struct fp_frame){.file = "kernel.cu", .line = 1};
    struct fp_site site = {.op = FP_OP_FENCE, .scope = FP_SCOPE_GPU, .opcode = "", .function = "", .stack = stack};
    site.depth = wanted("deep-stack") ? FP_COUNT(stack) : 1;
    struct fp_launch launch = {.kernel = "kernel", .grid = {1U << 31, 1, 1}, .block = {32, 1, 1}, .cluster = {1, 1, 1}};
    launch.grid[1] = wanted("absurd-grid") ? UINT32_MAX : 1;
    forge_event(&chunk, (struct fp_event){.type = FP_EVENT_HEADER});
    forge_event(&chunk, (struct fp_event){.type = FP_EVENT_SITE, .site = site});
    forge_event(&chunk, (struct fp_event){.type = FP_EVENT_LAUNCH, .launch = launch});
    if (wanted("long-name"))
        add_long_names(FP_MAX_STRING_BYTES + 1, 1, 1);
    if (wanted("large-index"))
        add_long_names(FP_MAX_STRING_BYTES, 17, 1);
    if (wanted("index-bomb"))
        add_long_names(FP_MAX_STRING_BYTES, 15, 80);
}

static struct forged_part records(void)
{
    if (wanted("large-part"))
        return (struct forged_part){.segments = 1, .raw = filled(64, 0), .claimed_size = 1ULL << 40};
    if (wanted("understated-part"))
        return (struct forged_part){.segments = 1, .raw = filled(256 << 20, 0), .claimed_size = 64};
    if (wanted("part-bomb"))
        return (struct forged_part){.segments = 1, .raw = filled(FP_MAX_FRAME_BYTES, 0), .repeats = 4095};
    if (wanted("long-pattern"))
        return fences(FP_MAX_PATTERN_STEPS + 1, 1);
    if (wanted("record-bomb"))
        return fences(FP_MAX_PATTERN_STEPS, FP_MAX_PART_SEGMENTS);
    return fences(2, 2);
}

int main(int argc, char **argv)
{
    CHECK(argc == 2);
    kind = argv[1];
    forge_file_header(&file, FP_FORMAT_VERSION + wanted("newer"));
    add_definitions();
    FP_PUSH(chunk.parts) = records();
    forge_event(&chunk, (struct fp_event){.type = FP_EVENT_LAUNCH_END});
    forge_event(&chunk, (struct fp_event){.type = FP_EVENT_END});
    forge_chunk(&file, chunks + wanted("lost-chunk"), &chunk);
    return fwrite(file.at, 1, file.count, stdout) != file.count;
}
