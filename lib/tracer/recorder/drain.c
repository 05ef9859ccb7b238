#include "lib/tracer/recorder/drain.h"

#include "lib/support/assert.h"
#include "lib/support/parallel.h"
#include "lib/tracer/direct.h"
#include "lib/tracer/recorder/expand/expand.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum {
    SLOT_BYTES = FP_SLOT_WORDS * sizeof(uint64_t),
    /* Fewer pages are not worth starting threads for. */
    PARALLEL_PAGES = 8,
    BATCH_PAGES = 8, /* for each packer: they stay in its cache from the scan until they are cleared */
    FIRST_SLOTS = 2 * FP_PAGE_SLOTS,
    PREFETCH_AHEAD = 8,
    SCAN_AHEAD = 64,
    /* Warps that have room write at once, but the driver may stop them only a little after their process has gone. */
    SETTLING_NS = 50 * 1000 * 1000,
};

/* A record that one thread must see before any is packed: a milestone, or one whose site may be new. */
#define NOTABLE (1ULL << FP_HEAD_MILESTONE | FP_HEAD_CALLER_MASK)

/* The records that start in one page. Offsets count slots from `start`. */
struct page {
    uint64_t start, stop;
    bool damaged;
    uint16_t notable_count;
    uint16_t bounds[FP_MAX_WORKERS + 1]; /* of each packer's part of `offsets` */
    uint16_t offsets[FP_PAGE_SLOTS];
    uint16_t notables[FP_PAGE_SLOTS];
};

struct fp_drain {
    struct fp_recording *recording;
    struct fp_ring *ring;
    uint32_t number;
    uint64_t slots, tail;
    uint64_t limit; /* as last given to the GPU: the program could change the copy in the ring */
    struct page *pages;
    size_t page_count;
    bool direct, damaged, salvaging;
    FP_VEC(uint32_t) finished; /* tickets, in this batch */
    /* The last launch to finish, if none has begun since. A bad store can stop it after its last record. */
    struct fp_open_launch *held;
    bool began_since;
    struct fp_expander expanders[FP_MAX_WORKERS];
};

void *fp_shared_memory(size_t size, int *fd)
{
    *fd = memfd_create("fencepost", MFD_CLOEXEC);
    void *memory = *fd >= 0 && ftruncate(*fd, (off_t)size) == 0
                       ? mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, *fd, 0)
                       : MAP_FAILED;
    if (memory != MAP_FAILED)
        return memory;
    int cause = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = cause;
    return NULL;
}

static uint64_t *words_at(const struct fp_drain *drain, uint64_t position)
{
    return drain->ring->words + (position & (drain->slots - 1)) * FP_SLOT_WORDS;
}

/* The GPU fills the rest of the ring meanwhile. */
static size_t most_pages(const struct fp_drain *drain)
{
    return FP_MIN(drain->slots / FP_PAGE_SLOTS / 4, BATCH_PAGES * drain->recording->packers);
}

/* Makes the ring ready up to a limit. Its memory takes longer to get than a small emulated run does, so at first the
 * emulator has only the start. */
static void open_slots(struct fp_drain *drain, uint64_t limit)
{
    uint64_t from = drain->limit ? drain->limit + FP_PAGE_SLOTS : 0, count = limit + FP_PAGE_SLOTS - from;
    uint64_t *words = drain->ring->words + from * FP_SLOT_WORDS;
#ifdef MADV_POPULATE_WRITE
    madvise(words, count * SLOT_BYTES, MADV_POPULATE_WRITE);
#endif
    fp_clear_slots(words, count);
    fp_ring_give_room(drain->ring, drain->limit = limit);
}

struct fp_drain *fp_drain_new(struct fp_recording *recording, uint32_t number, uint64_t slots, bool direct, int *fd)
{
    FP_ASSERT(slots >= 4 * FP_PAGE_SLOTS && !(slots & (slots - 1)));
    struct fp_ring *ring = fp_shared_memory(fp_ring_bytes(slots), fd);
    if (!ring)
        return NULL;
    struct fp_drain *drain = FP_NEW(drain, 1);
    *drain =
        (struct fp_drain){.recording = recording, .ring = ring, .number = number, .slots = slots, .direct = direct};
    open_slots(drain, direct ? FIRST_SLOTS : slots);
    FP_NEW(drain->pages, most_pages(drain));
    for (unsigned i = 0; i < recording->packers; i++)
        drain->expanders[i] = (struct fp_expander){.recording = recording, .packer = i};
    return drain;
}

static void release_held(struct fp_drain *drain, const char *error)
{
    if (drain->held)
        fp_launch_end(drain->recording, drain->held, error);
    drain->held = NULL;
}

void fp_drain_free(struct fp_drain *drain)
{
    release_held(drain, NULL);
    drain->ring->limit = FP_RING_STOPPED;
    munmap(drain->ring, fp_ring_bytes(drain->slots));
    for (unsigned i = 0; i < FP_MAX_WORKERS; i++)
        free(drain->expanders[i].begun.at);
    free(drain->pages);
    free(drain->finished.at);
    free(drain);
}

static void run(struct fp_drain *drain, size_t count, void (*task)(void *, size_t, unsigned))
{
    bool in_parallel = drain->page_count >= PARALLEL_PAGES && drain->recording->packers > 1;
    if (in_parallel)
        fp_parallel(count, task, drain);
    for (size_t i = 0; i < count && !in_parallel; i++)
        task(drain, i, 0);
}

/* The slots of the record at `words`, or 0 if it is not whole. */
static unsigned measure(const struct fp_drain *drain, const uint64_t *words, bool *damaged)
{
    const struct fp_ring_head *head = (const struct fp_ring_head *)words;
    if (!fp_words_are_written(words, FP_SLOT_WORDS))
        return 0;
    /* Among the remains, what looks like a head may be another record's operands. */
    if (head->fields >> FP_HEAD_MARK != FP_MARK || !head->mask ||
        (drain->salvaging && !fp_launch_find(drain->recording, head->ticket))) {
        *damaged = !drain->salvaging;
        return 0;
    }
    /* A branch lets the processor run ahead to the next record. */
    if (__builtin_expect(!(head->fields & (7ULL << FP_HEAD_LISTED | 3ULL << FP_HEAD_EXTRAS)), 1))
        return 1;
    unsigned count = fp_head_words(head);
    return fp_words_are_written(words + FP_SLOT_WORDS, count) ? fp_record_slots(count) : 0;
}

/* Deals the page's records out to the packers by their blocks, in order. */
static void deal(struct page *page, const uint64_t *words, unsigned count, unsigned packers)
{
    uint16_t offsets[FP_PAGE_SLOTS], next[FP_MAX_WORKERS + 1] = {0};
    uint8_t owners[FP_PAGE_SLOTS];
    memcpy(offsets, page->offsets, count * sizeof *offsets);
    for (unsigned i = 0; i < count; i++) {
        const struct fp_ring_head *head = (const struct fp_ring_head *)(words + offsets[i] * FP_SLOT_WORDS);
        owners[i] = (uint8_t)((uint64_t)(uint32_t)((head->block + head->ticket) * 0x9e3779b1U) * packers >> 32);
        next[owners[i] + 1]++;
    }
    for (unsigned packer = 0; packer < packers; packer++)
        next[packer + 1] += next[packer];
    memcpy(page->bounds, next, sizeof next);
    for (unsigned i = 0; i < count; i++)
        page->offsets[next[owners[i]]++] = offsets[i];
}

static void scan_page(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct fp_drain *drain = context;
    struct page *page = &drain->pages[index];
    const uint64_t *words = words_at(drain, page->start);
    unsigned end = FP_PAGE_SLOTS - page->start % FP_PAGE_SLOTS, count = 0, offset = 0;
    page->notable_count = page->damaged = 0;
    while (offset < end) {
        const uint64_t *record = words + offset * FP_SLOT_WORDS;
        __builtin_prefetch(record + SCAN_AHEAD * FP_SLOT_WORDS, 1);
        unsigned slots = measure(drain, record, &page->damaged);
        if (slots) {
            page->notables[page->notable_count] = (uint16_t)offset;
            page->notable_count += !!(*record & NOTABLE);
            page->offsets[count++] = (uint16_t)offset;
        } else if (!drain->salvaging) {
            break;
        }
        offset += FP_MAX(slots, 1);
    }
    page->stop = page->start + offset;
    page->bounds[0] = 0;
    page->bounds[1] = (uint16_t)count;
    if (drain->recording->packers > 1)
        deal(page, words, count, drain->recording->packers);
}

static void find_pages(struct fp_drain *drain, size_t most)
{
    uint64_t first = drain->tail / FP_PAGE_SLOTS, end = drain->limit / FP_PAGE_SLOTS;
    drain->pages[0].start = drain->tail;
    for (drain->page_count = 1; drain->page_count < most && first + drain->page_count <= end; drain->page_count++) {
        uint64_t page = first + drain->page_count;
        uint64_t start = drain->ring->page_starts[page & (drain->slots / FP_PAGE_SLOTS - 1)];
        if (start / FP_PAGE_SLOTS != page && !drain->salvaging)
            return;
        drain->pages[drain->page_count].start = start / FP_PAGE_SLOTS == page ? start : page * FP_PAGE_SLOTS;
    }
}

uint64_t fp_drain_scan(struct fp_drain *drain, uint64_t bytes)
{
    if (drain->limit < drain->slots && !drain->salvaging &&
        (drain->tail >= FIRST_SLOTS / 2 || drain->ring->has_waiters))
        open_slots(drain, drain->slots);
    find_pages(drain, FP_MIN(most_pages(drain), bytes / SLOT_BYTES / FP_PAGE_SLOTS));
    run(drain, drain->page_count, scan_page);
    size_t whole = 1;
    while (whole < drain->page_count && (drain->salvaging || drain->pages[whole - 1].stop == drain->pages[whole].start))
        whole++;
    drain->page_count = whole;
    drain->damaged |= drain->pages[whole - 1].damaged;
    return (drain->pages[whole - 1].stop - drain->tail) * SLOT_BYTES;
}

bool fp_drain_damaged(const struct fp_drain *drain)
{
    return drain->damaged;
}

/* Many threads may learn of the same one. They have not exited yet, so this never ends the launch. */
static void cancel_cluster(struct fp_open_launch *launch, uint64_t name)
{
    uint32_t *known = fp_map_slot(&launch->cancelled, name, 0);
    uint64_t threads = fp_volume(launch->notice.launch.cluster) * fp_volume(launch->notice.launch.block);
    if (!*known && threads < launch->threads_left)
        launch->threads_left -= threads;
    *known = 1;
}

static void pass_milestone(struct fp_drain *drain, struct fp_open_launch *first, const struct fp_ring_head *record,
                           uint64_t position)
{
    struct fp_open_launch *launch = first->running;
    const struct fp_site_table *table = &launch->kernel->module->table;
    uint32_t site = fp_head_field(record->fields, 0, FP_SITE_BITS);
    if (site < table->sites.count && table->sites.at[site].form == FP_FORM_CANCELLED) {
        cancel_cluster(launch, record->base);
        return;
    }
    drain->began_since |= !launch->began;
    launch->start_ns = launch->began ? FP_MIN(launch->start_ns, record->base) : record->base;
    launch->end_ns = FP_MAX(launch->end_ns, record->base);
    launch->began = true;
    if (!drain->recording->first_ns)
        drain->recording->first_ns = record->base;
    if (site >= table->sites.count || table->sites.at[site].op != FP_OP_EXIT)
        return;
    launch->threads_left -= FP_MIN(launch->threads_left, fp_lane_count(record->mask));
    if (!launch->threads_left) {
        fp_launch_stop_running(drain->recording, launch);
        launch->last_position = position;
        first->running = launch->next;
        FP_PUSH(drain->finished) = record->ticket;
        drain->began_since = false;
    }
}

/* A launch can make records before the call that made it has returned. A timer's say nothing of that call. */
static void confirm_launches(struct fp_drain *drain)
{
    for (size_t i = 0; i < drain->page_count && drain->recording->tentative_count; i++) {
        const struct page *page = &drain->pages[i];
        for (unsigned n = 0; n < page->bounds[drain->recording->packers]; n++) {
            const uint64_t *words = words_at(drain, page->start) + page->offsets[n] * FP_SLOT_WORDS;
            struct fp_open_launch *launch =
                fp_launch_find(drain->recording, ((const struct fp_ring_head *)words)->ticket);
            if (launch && !launch->notice.timed)
                fp_launch_confirm(drain->recording, launch);
        }
    }
}

static void pass_notables(struct fp_drain *drain, const struct page *page)
{
    struct fp_open_launch *first = NULL;
    for (const uint16_t *offset = page->notables; offset < page->notables + page->notable_count; offset++) {
        const struct fp_ring_head *record =
            (const struct fp_ring_head *)(words_at(drain, page->start) + *offset * FP_SLOT_WORDS);
        if (!first || first->notice.ticket != record->ticket)
            first = fp_launch_find(drain->recording, record->ticket);
        if (!first || !first->running)
            continue;
        if (fp_head_field(record->fields, FP_HEAD_MILESTONE, 1))
            pass_milestone(drain, first, record, page->start + *offset);
        else
            fp_define_called_site(drain->recording, first->running, record->fields);
    }
}

static void pack_records(void *context, size_t packer, unsigned worker)
{
    (void)worker;
    struct fp_drain *drain = context;
    const struct fp_recording *recording = drain->recording;
    struct fp_expander *expander = &drain->expanders[packer];
    const struct fp_open_launch *launch = NULL;
    struct fp_writer *writer = recording->writer;
    bool prefetches = recording->packers > 1; /* other threads have scanned most pages */
    uint64_t plain = 0;
    for (const struct page *page = drain->pages; page < drain->pages + drain->page_count; page++) {
        const uint64_t *words = words_at(drain, page->start);
        for (unsigned i = page->bounds[packer], end = page->bounds[packer + 1]; i < end; i++) {
            if (prefetches && i + PREFETCH_AHEAD < end)
                __builtin_prefetch(words + page->offsets[i + PREFETCH_AHEAD] * FP_SLOT_WORDS);
            const struct fp_ring_head *head = (const struct fp_ring_head *)(words + page->offsets[i] * FP_SLOT_WORDS);
            uint64_t position = page->start + page->offsets[i];
            if (!launch || launch->notice.ticket != head->ticket)
                launch = fp_launch_find(recording, head->ticket);
            while (launch && position > launch->last_position)
                launch = launch->next;
            if (!launch)
                expander->loss = "a kernel ran without the host launching it";
            else if (fp_expand_plain(writer, (unsigned)packer, launch, head))
                plain++;
            else if (!launch->notice.launch.untraced)
                fp_expand(expander, launch, head, recording->sequence + position - drain->tail);
        }
    }
    expander->records += plain;
}

static void clear_page(void *context, size_t index, unsigned worker)
{
    (void)worker;
    const struct fp_drain *drain = context;
    const struct page *page = &drain->pages[index];
    fp_clear_slots(words_at(drain, page->start), page->stop - page->start);
}

static void end_finished(struct fp_drain *drain)
{
    FP_EACH (ticket, drain->finished) {
        release_held(drain, NULL);
        drain->held = fp_launch_take(drain->recording, *ticket);
    }
    drain->finished.count = 0;
    if (drain->began_since)
        release_held(drain, NULL);
}

void fp_drain_pack(struct fp_drain *drain)
{
    struct fp_recording *recording = drain->recording;
    uint64_t stop = drain->page_count ? drain->pages[drain->page_count - 1].stop : drain->tail;
    if (stop == drain->tail)
        return;
    FP_ASSERT(stop > drain->tail);
    confirm_launches(drain);
    for (size_t i = 0; i < drain->page_count; i++)
        pass_notables(drain, &drain->pages[i]);
    if (!recording->failed)
        run(drain, recording->packers, pack_records);
    run(drain, drain->page_count, clear_page);
    recording->sequence += stop - drain->tail;
    drain->tail = stop;
    drain->page_count = 0;
    if (!drain->salvaging && drain->limit >= drain->slots)
        fp_ring_give_room(drain->ring, drain->limit = drain->tail + drain->slots);
    for (unsigned i = 0; i < recording->packers; i++) {
        recording->records += drain->expanders[i].records;
        drain->expanders[i].records = 0;
        if (drain->expanders[i].loss)
            fp_recording_gap(recording, FP_NO_LAUNCH, drain->expanders[i].loss);
    }
    recording->unflushed = true;
    end_finished(drain);
    if (fp_writer_full(recording->writer))
        fp_recording_flush(recording, FP_FLUSH_SETTLED);
}

static bool has_open_launches(const struct fp_drain *drain)
{
    FP_EACH (slot, drain->recording->slots)
        if (*slot && (*slot)->notice.ring == drain->number)
            return true;
    return false;
}

/* A warp that stopped in the middle of a record never went on, so leaving that record out leaves a true history. */
static void salvage(struct fp_drain *drain)
{
    if (!drain->direct)
        nanosleep(&(struct timespec){.tv_nsec = SETTLING_NS}, NULL);
    drain->salvaging = true;
    while (drain->tail < drain->limit && !drain->recording->failed) {
        fp_drain_scan(drain, UINT64_MAX);
        fp_drain_pack(drain);
    }
}

void fp_drain_finish(struct fp_drain *drain, const char *cause, bool fault)
{
    struct fp_recording *recording = drain->recording;
    while (!recording->failed && fp_drain_scan(drain, UINT64_MAX))
        fp_drain_pack(drain);
    if (has_open_launches(drain))
        salvage(drain);
    bool blamed =
        fault && drain->held && !drain->held->notice.timed && drain->held->quiet_since == recording->other_work;
    FP_EACH (slot, recording->slots)
        blamed &= !(*slot && (*slot)->notice.ring == drain->number && (*slot)->began);
    release_held(drain, blamed ? cause : NULL);
    char *unstarted = fp_format("it never started: %s", cause);
    FP_EACH (slot, recording->slots)
        while (*slot && (*slot)->notice.ring == drain->number) {
            struct fp_open_launch *launch = fp_launch_take(recording, (*slot)->notice.ticket);
            blamed |= launch->began && launch->index != FP_NO_LAUNCH;
            fp_launch_end(recording, launch, launch->began ? cause : unstarted);
        }
    free(unstarted);
    if (fault && !blamed) {
        char *reason = fp_format("the GPU reported %s outside the recorded launches", cause);
        fp_recording_gap(recording, FP_NO_LAUNCH, reason);
        free(reason);
    }
}
