#include "tests/model/store.h"

#include "lib/input/jsonl/print.h"
#include "tests/helpers/memory_file.h"
#include "tracefmt/writer.h"

static const struct fp_event header = {.type = FP_EVENT_HEADER, .header = {.device = "simulated", .sm = 90}};
static const struct fp_event end = {.type = FP_EVENT_END};

/* The record borrows `room`. */
static struct fp_record record_of(const struct line *line, uint64_t room[4][32])
{
    const struct lanes *lanes[4] = {&line->address, &line->value, &line->value2, &line->result};
    struct fp_operand operands[4] = {0};
    for (unsigned i = 0; i < 4; i++) {
        unsigned count = 0;
        FP_EACH_LANE (lane, line->mask)
            room[i][count++] = lanes[i]->at[lane];
        if (lanes[i]->present)
            operands[i] = fp_listed(room[i]);
    }
    return (struct fp_record){.launch = line->launch,
                              .site = line->site,
                              .block = line->block,
                              .mask = line->mask,
                              .warp = (uint8_t)line->warp,
                              .space = line->space,
                              .agree = line->agree,
                              .address = operands[0],
                              .values = {operands[1], operands[2], operands[3]}};
}

static bool write_event(struct fp_writer *writer, struct fp_event event, unsigned copies, struct fp_error *err)
{
    if (event.type == FP_EVENT_LAUNCH)
        event.launch.grid[event.launch.grid[1] > 1] *= copies;
    return fp_writer_event(writer, &event, err);
}

static bool write_line(struct fp_writer *writer, const struct execution *execution, size_t index,
                       const struct storage *storage, struct fp_error *err)
{
    const struct line *line = &execution->lines.at[index];
    unsigned copies = storage->clones + 1;
    if (!line->mask)
        return write_event(writer, line->event, copies, err);
    uint64_t room[4][32], size = storage->clones ? execution->launches.at[line->launch].cluster[0] : 1;
    struct fp_record record = record_of(line, room);
    bool ok = true;
    for (uint64_t copy = 0; ok && copy < copies; copy++) {
        record.block = (line->block / size * copies + copy) * size + line->block % size;
        record.address.base = line->space == FP_SPACE_GLOBAL ? copy * MEMORY_BYTES : 0;
        ok = storage->packers == 1
                 ? fp_writer_record(writer, &record, err)
                 : fp_writer_pack(writer, record.block % storage->packers, &record, index * copies + copy, err);
    }
    return ok;
}

bool write_execution(const struct execution *execution, struct storage storage, int fd, struct fp_error *err)
{
    struct fp_writer *writer = fp_writer_open(fd, "case", storage.packers);
    struct fp_event first = header;
    first.header.unordered = storage.unordered;
    bool ok = fp_writer_event(writer, &first, err);
    FP_EACH (site, execution->sites)
        ok = ok && fp_writer_event(writer, &(struct fp_event){.type = FP_EVENT_SITE, .site = *site}, err);
    for (size_t i = 0; ok && i < execution->lines.count; i++) {
        ok = write_line(writer, execution, i, &storage, err);
        if (ok && chance(&storage.random, storage.flushes))
            ok = fp_writer_flush(writer, chance(&storage.random, 50) ? FP_FLUSH_ALL : FP_FLUSH_SETTLED, err);
    }
    ok = ok && (storage.cut ? fp_writer_flush(writer, FP_FLUSH_ALL, err) : fp_writer_event(writer, &end, err));
    fp_writer_close(writer);
    return ok;
}

struct fp_trace *store(const struct execution *execution, struct storage storage)
{
    struct fp_error err;
    struct fp_trace *trace;
    int fd = memory_file_of(NULL, 0).fd;
    CHECK_OK(write_execution(execution, storage, fd, &err), err);
    CHECK_OK(fp_trace_open(fd, "case", &trace, &err), err);
    return trace;
}

void print_execution(const struct execution *execution, const struct fp_trace *trace, FILE *out)
{
    fp_print_event(out, trace, &header);
    FP_EACH (site, trace->sites)
        fp_print_event(out, trace, &(struct fp_event){.type = FP_EVENT_SITE, .site = *site});
    FP_EACH (line, execution->lines) {
        uint64_t room[4][32];
        struct fp_record record = record_of(line, room);
        if (line->mask)
            fp_print_record(out, trace, &record);
        else
            fp_print_event(out, trace, &line->event);
    }
    fp_print_event(out, trace, &end);
}
