/* Writes a .fpt stream: see docs/format.md. It checks what it is given, so that every producer is held to the same
 * rules. A message about bad input names the cause only: the caller knows the place. */
#ifndef FP_TRACEFMT_WRITER_H
#define FP_TRACEFMT_WRITER_H
#include "lib/support/error.h"
#include "tracefmt/event.h"
#include "tracefmt/record.h"

struct fp_writer;

/* Borrows `fd`, which need not be seekable. `name` is copied, for messages about it. Records go through `packers`
 * independent queues, 1 or more, so that as many threads can add them. */
struct fp_writer *fp_writer_open(int fd, const char *name, unsigned packers);
/* For a trace that is read once and thrown away. */
void fp_writer_skip_compression(struct fp_writer *writer);

/* The first event is the header. An end event flushes everything, and nothing may follow it. Not while another
 * thread is in the writer. */
bool fp_writer_event(struct fp_writer *writer, const struct fp_event *event, struct fp_error *err);

/* For a producer with one thread: records come in the order of execution, and chunks are written as they fill.
 * In an unordered trace an `atomic` has one record, and the warps of a block must still be interleaved so that none
 * passes a block barrier before the others have reached it. */
bool fp_writer_record(struct fp_writer *writer, const struct fp_record *record, struct fp_error *err);

/* For a producer with several. Threads may call this at once, each with its own `packer`. All records of a block go
 * to one packer, in order, and `sequence` ascends with the order of execution over the whole trace. */
bool fp_writer_pack(struct fp_writer *writer, unsigned packer, const struct fp_record *record, uint64_t sequence,
                    struct fp_error *err);

/* An access with a stride and no values, as most records are. The fields are those of struct fp_record. */
struct fp_strided_access {
    uint64_t address;
    int32_t stride;
    uint32_t launch, block, site, mask, warp, space, agree;
};

/* A shortcut for fp_writer_pack. If it returns false it has done nothing, and the record must go the long way. */
bool fp_writer_try_access(struct fp_writer *writer, unsigned packer, const struct fp_strided_access *access);

/* Whether enough has been packed that fp_writer_flush is due. */
bool fp_writer_full(const struct fp_writer *writer);

enum fp_flush {
    FP_FLUSH_SETTLED, /* may hold back a block's last plain accesses, which pack better with the rest of their phase */
    FP_FLUSH_ALL,
};

/* Compresses on the worker threads and writes one chunk. Every record up to some point of the execution must have
 * been packed, and none after it: that makes a file cut at a chunk a true prefix of the run. */
bool fp_writer_flush(struct fp_writer *writer, enum fp_flush what, struct fp_error *err);
uint64_t fp_writer_bytes(const struct fp_writer *writer);

/* Frees it, and writes nothing. Accepts NULL. */
void fp_writer_close(struct fp_writer *writer);

#endif
