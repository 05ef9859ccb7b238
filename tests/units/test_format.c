/* Random records, written through several packers and chunks, come back whole and in an order that keeps each warp's
 * and that of the turns. */
#include "tests/helpers/memory_file.h"
#include "tests/model/random.h"
#include "tracefmt/walk.h"
#include "tracefmt/writer.h"

enum { RECORDS = 60000, BLOCKS = 37, WARPS = 3, PACKERS = 3 };
enum { PLAIN_SITE, STRONG_SITE };

static struct fp_operand random_operand(struct random *random, uint64_t items[32])
{
    uint64_t base = (uint64_t)below(random, 1 << 30) << below(random, 40);
    unsigned shift = below(random, 50), bits = below(random, 30);
    if (below(random, 2))
        return fp_strided(base, (int32_t)below(random, 300) - 100);
    for (unsigned i = 0; i < 32; i++)
        items[i] = base + ((uint64_t)below(random, 1U << bits) << shift);
    return fp_listed(items);
}

/* Record n of a seed. Its operands borrow from `items`. */
static struct fp_record make_record(uint64_t seed, uint32_t n, uint64_t items[2][32])
{
    struct random random = {seed << 32 | n};
    struct fp_record record = {0};
    record.site = below(&random, 2);
    record.block = (uint64_t)below(&random, BLOCKS) << 25;
    record.warp = (uint8_t)below(&random, WARPS);
    record.space = (uint8_t)(1 + below(&random, 3));
    uint32_t masks[] = {UINT32_MAX, 1U << below(&random, 32), below(&random, 1 << 30) * 4 + 2};
    record.mask = masks[below(&random, 3)];
    record.address = random_operand(&random, items[0]);
    if (record.site == STRONG_SITE)
        record.values.value = random_operand(&random, items[1]);
    return record;
}

static void write_event(struct fp_writer *writer, struct fp_event event)
{
    struct fp_error err;
    CHECK_OK(fp_writer_event(writer, &event, &err), err);
}

static void write_trace(int fd, uint64_t seed)
{
    struct fp_error err;
    struct fp_writer *writer = fp_writer_open(fd, "test", PACKERS);
    struct fp_site store = {.op = FP_OP_STORE, .size = 4, .opcode = "st", .function = "f"};
    write_event(writer, (struct fp_event){.type = FP_EVENT_HEADER});
    write_event(writer, (struct fp_event){.type = FP_EVENT_SITE, .site = store});
    store.scope = FP_SCOPE_GPU;
    write_event(writer, (struct fp_event){.type = FP_EVENT_SITE, .site = store});
    write_event(
        writer,
        (struct fp_event){
            .type = FP_EVENT_LAUNCH,
            .launch = {.kernel = "k", .grid = {1U << 31, 1, 1}, .block = {32, WARPS, 1}, .cluster = {1, 1, 1}}});
    for (uint32_t n = 0; n < RECORDS; n++) {
        uint64_t items[2][32];
        struct fp_record record = make_record(seed, n, items);
        CHECK_OK(fp_writer_pack(writer, record.block % PACKERS, &record, n, &err), err);
        if (n % 17011 == 17010)
            CHECK_OK(fp_writer_flush(writer, FP_FLUSH_SETTLED, &err), err);
    }
    write_event(writer, (struct fp_event){.type = FP_EVENT_END});
    fp_writer_close(writer);
}

struct reading {
    const struct fp_run *run;
    uint64_t seed;
    uint32_t next[BLOCKS][WARPS]; /* the record from which to look for the warp's next */
    uint32_t records, turns_end;
};

static void check_same(const struct fp_operand *a, const struct fp_operand *b, uint32_t mask)
{
    CHECK(a->present == b->present);
    FP_EACH_LANE (lane, mask)
        CHECK(fp_operand_at(a, mask, lane) == fp_operand_at(b, mask, lane));
}

static void read_steps(void *context, size_t index, uint32_t first, uint32_t end)
{
    struct reading *reading = context;
    const struct fp_segment *segment = &reading->run->segments[index];
    for (uint32_t i = first; i < end; i++, reading->records++) {
        struct fp_record read, written;
        uint64_t items[2][32];
        fp_step_record(reading->run, segment, &segment->pattern->steps[i], &read);
        uint32_t *next = &reading->next[read.block >> 25][read.warp];
        do
            written = make_record(reading->seed, (*next)++, items);
        while (written.block != read.block || written.warp != read.warp);
        CHECK(read.site == written.site && read.mask == written.mask && read.space == written.space);
        check_same(&read.address, &written.address, read.mask);
        check_same(&read.values.value, &written.values.value, read.mask);
        if (read.site == STRONG_SITE) {
            CHECK(*next > reading->turns_end);
            reading->turns_end = *next;
        }
    }
}

int main(void)
{
    const uint64_t seed = 1;
    struct fp_error err;
    struct fp_trace *trace;
    struct fp_run run;
    struct memory_file file = memory_file_of(NULL, 0);
    write_trace(file.fd, seed);
    CHECK_OK(fp_trace_open(file.fd, "test", &trace, &err), err);
    CHECK(!trace->cut_short && trace->launches.at[0].part_count > 4 * PACKERS);
    CHECK_OK(fp_run_load(trace, 0, &run, &err), err);
    const struct fp_segment **segments = FP_NEW(segments, run.segment_count);
    for (size_t i = 0; i < run.segment_count; i++)
        segments[i] = &run.segments[i];
    struct reading reading = {.run = &run, .seed = seed};
    fp_walk(segments, run.segment_count, read_steps, &reading);
    CHECK(reading.records == RECORDS && run.block_count == BLOCKS);
    free(segments);
    fp_run_free(&run);
    fp_trace_close(trace);
    return 0;
}
