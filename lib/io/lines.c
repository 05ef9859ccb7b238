#include "lib/io/lines.h"

#include "lib/support/assert.h"
#include "lib/support/parallel.h"

#include <inttypes.h>

/* Three batches are under way: one is being filled, one parsed, piece by piece, and one taken. */
enum { STAGES = 3, PIECES = 8, BATCH_BYTES = 1 << 20, FIRST_BATCH_BYTES = 128 << 10 };

struct entry {
    uint32_t start, end; /* in the batch */
    uint32_t line;       /* in the piece, from 0 */
    bool parsed;
};

struct piece {
    FP_VEC(struct entry) entries;
    FP_VEC(char) items; /* one for each entry that was parsed */
    struct fp_arena lists;
    uint32_t lines;
} __attribute__((aligned(128)));

struct batch {
    struct piece pieces[PIECES];
    FP_VEC(char) text;
    size_t whole; /* how much of the text is whole lines; the rest starts the next batch */
    bool unterminated;
};

struct pipeline {
    struct batch batches[STAGES];
    struct fp_source *source;
    const struct fp_line_reader *reader;
    void *context;
    size_t round;
    /* Filling and taking run at once, and the compiler reads neighbouring flags as one word: each has its own. */
    bool drained, too_long, read_failed;
    struct fp_error read_error;
    uint64_t lines;
    bool take_failed;
    struct fp_error *err;
};

static struct batch *batch_at(struct pipeline *pipeline, size_t rounds_ago)
{
    return &pipeline->batches[(pipeline->round + STAGES - rounds_ago) % STAGES];
}

/* Reads until the batch holds a newline or the source has no more. */
static void read_batch(struct pipeline *pipeline, struct batch *batch)
{
    size_t step = pipeline->round ? BATCH_BYTES : FIRST_BATCH_BYTES;
    while (!batch->whole && !pipeline->drained) {
        FP_RESERVE(batch->text, batch->text.count + step + 1 + FP_LINE_SLACK);
        char *fresh = batch->text.at + batch->text.count;
        size_t got;
        pipeline->read_failed = !fp_source_read(pipeline->source, fresh, step, &got, &pipeline->read_error);
        const char *first = memchr(fresh, '\n', got);
        batch->text.count += got;
        pipeline->too_long = (size_t)((first ? first : fresh + got) - batch->text.at) > FP_MAX_LINE;
        pipeline->drained = got < step || pipeline->too_long || pipeline->read_failed;
        if (first && !pipeline->too_long)
            batch->whole = (size_t)((char *)memrchr(fresh, '\n', got) + 1 - batch->text.at);
    }
}

static void fill(struct pipeline *pipeline)
{
    struct batch *batch = batch_at(pipeline, 0);
    const struct batch *previous = batch_at(pipeline, 1);
    batch->whole = batch->text.count = 0;
    if (pipeline->drained)
        return;
    batch->text.count = previous->text.count - previous->whole;
    FP_RESERVE(batch->text, batch->text.count);
    if (batch->text.count)
        memcpy(batch->text.at, previous->text.at + previous->whole, batch->text.count);
    read_batch(pipeline, batch);
    batch->unterminated =
        pipeline->drained && !pipeline->too_long && !pipeline->read_failed && batch->whole < batch->text.count;
    if (batch->unterminated) {
        batch->text.at[batch->text.count++] = '\n';
        batch->whole = batch->text.count;
    }
    memset(batch->text.at + batch->text.count, 0, FP_LINE_SLACK);
}

static const char *piece_start(const struct batch *batch, size_t index)
{
    FP_ASSERT(batch->text.at[batch->whole - 1] == '\n');
    size_t offset = batch->whole * index / PIECES;
    return offset ? (char *)rawmemchr(batch->text.at + offset - 1, '\n') + 1 : batch->text.at;
}

static void parse_piece(const struct fp_line_reader *reader, struct batch *batch, size_t index)
{
    struct piece *piece = &batch->pieces[index];
    piece->entries.count = piece->items.count = piece->lines = 0;
    fp_arena_free(&piece->lists);
    for (const char *at = piece_start(batch, index), *end = piece_start(batch, index + 1); at < end; piece->lines++) {
        at = fp_skip_blanks(at);
        if (*at == '\n') {
            at++;
            continue;
        }
        struct fp_line line = {.text = at, .end = rawmemchr(at, '\n')};
        at = line.end + 1;
        while (fp_is_blank(line.end[-1]))
            line.end--;
        FP_RESERVE(piece->items, piece->items.count + reader->item_size);
        bool parsed = reader->parse && reader->parse(&line, piece->items.at + piece->items.count, &piece->lists);
        piece->items.count += parsed ? reader->item_size : 0;
        FP_PUSH(piece->entries) = (struct entry){(uint32_t)(line.text - batch->text.at),
                                                 (uint32_t)(line.end - batch->text.at), piece->lines, parsed};
    }
}

static bool take_batch(struct pipeline *pipeline, struct batch *batch)
{
    uint64_t last = pipeline->lines;
    for (size_t i = 0; i < PIECES; i++)
        last += batch->pieces[i].lines;
    for (struct piece *piece = batch->pieces; piece < batch->pieces + PIECES; piece++) {
        char *item = piece->items.at;
        FP_EACH (entry, piece->entries) {
            uint64_t number = pipeline->lines + entry->line + 1;
            struct fp_line line = {batch->text.at + entry->start, batch->text.at + entry->end, number,
                                   batch->unterminated && number == last};
            if (!pipeline->reader->take(pipeline->context, &line, entry->parsed ? item : NULL, pipeline->err))
                return fp_fail(pipeline->err, "%s:%" PRIu64 ": %s", pipeline->source->name, number,
                               pipeline->err->message);
            item += entry->parsed ? pipeline->reader->item_size : 0;
        }
        pipeline->lines += piece->lines;
    }
    return true;
}

/* The two stages that cannot be split start first. */
static void run_stage(void *context, size_t task, unsigned worker)
{
    (void)worker;
    struct pipeline *pipeline = context;
    if (task == 0)
        pipeline->take_failed = batch_at(pipeline, 2)->whole && !take_batch(pipeline, batch_at(pipeline, 2));
    else if (task == 1)
        fill(pipeline);
    else if (batch_at(pipeline, 1)->whole)
        parse_piece(pipeline->reader, batch_at(pipeline, 1), task - 2);
}

static void free_batch(struct batch *batch)
{
    for (struct piece *piece = batch->pieces; piece < batch->pieces + PIECES; piece++) {
        free(piece->entries.at);
        free(piece->items.at);
        fp_arena_free(&piece->lists);
    }
    free(batch->text.at);
}

bool fp_read_lines(struct fp_source *source, const struct fp_line_reader *reader, void *context, uint64_t *lines,
                   struct fp_error *err)
{
    struct pipeline pipeline = {.source = source, .reader = reader, .context = context, .err = err};
    fill(&pipeline);
    bool small = pipeline.drained; /* then threads would cost more than they save */
    while (!pipeline.take_failed && (batch_at(&pipeline, 0)->whole || batch_at(&pipeline, 1)->whole)) {
        pipeline.round++;
        if (!small)
            fp_parallel(2 + PIECES, run_stage, &pipeline);
        for (size_t task = 0; small && task < 2 + PIECES; task++)
            run_stage(&pipeline, task, 0);
    }
    for (size_t i = 0; i < STAGES; i++)
        free_batch(&pipeline.batches[i]);
    *lines = pipeline.lines;
    if (pipeline.take_failed)
        return false;
    if (pipeline.read_failed)
        return fp_fail(err, "%s (after line %" PRIu64 ")", pipeline.read_error.message, pipeline.lines);
    return !pipeline.too_long || fp_fail(err, "%s:%" PRIu64 ": the line is longer than the limit of %d MiB",
                                         source->name, pipeline.lines + 1, FP_MAX_LINE >> 20);
}
