/* Usage: bench_drain [THREADS]
 * Measures the host's side of recording: from a full ring to a compressed trace in a temporary file. The ring is filled
 * between the timed steps, with the records that three of the workloads make when 264 blocks run side by side. */
#include "lib/support/parallel.h"
#include "lib/tracer/recorder/drain.h"
#include "tests/helpers/check.h"

#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

enum { SLOTS = 2 << 20, RESIDENT = 264, RECORDS = 10 * 1000 * 1000 };
enum site { LOAD, STORE, SHARED_LOAD, SHARED_STORE, BARRIER, EXIT, SITES };
#define ARRAY(n) (0x7f0000000000ULL + ((uint64_t)(n) << 32))

struct step {
    enum site site;
    uint64_t base;
    int32_t stride; /* -1 for random addresses */
};

static struct step gemm(uint32_t block, uint32_t warp, uint32_t step)
{
    enum { STEPS = 70, SIDE = 4096 };
    uint64_t turn = step / STEPS, row = block / 128 * 32 + warp, column = block % 128 * 32;
    step %= STEPS;
    if (turn == 8)
        return step ? (struct step){EXIT, 0, 0} : (struct step){STORE, ARRAY(2) + 4 * (row * SIDE + column), 4};
    if (step == 0 || step == 2)
        return (struct step){
            LOAD, ARRAY(step / 2) + 4 * (step ? (turn * 32 + warp) * SIDE + column : row * SIDE + turn * 32), 4};
    if (step < 4)
        return (struct step){SHARED_STORE, 1024 + step / 2 * 4096 + warp * 128, 4};
    if (step == 4 || step == STEPS - 1)
        return (struct step){BARRIER, 0, 0};
    return step % 2 ? (struct step){SHARED_LOAD, 1024 + warp * 128 + (step - 5) * 2, 0}
                    : (struct step){SHARED_LOAD, 5120 + (step - 6) * 64, 4};
}

static struct step stencil(uint32_t block, uint32_t warp, uint32_t step)
{
    static const int offsets[] = {-1, 1, -2048, 2048, 0, 0, 0};
    uint64_t at = 4 * (uint64_t)((block / 64 * 8 + warp + 1) * 2048 + block % 64 * 32 + offsets[step]);
    return (struct step){step < 5    ? LOAD
                         : step == 5 ? STORE
                                     : EXIT,
                         step < 6 ? ARRAY(step == 5) + at : 0, step < 6 ? 4 : 0};
}

static struct step gather(uint32_t block, uint32_t warp, uint32_t step)
{
    return (struct step){step < 2    ? LOAD
                         : step == 2 ? STORE
                                     : EXIT,
                         ARRAY(step) + (step == 1 ? 0 : (block * 8 + warp) * 128ULL),
                         step == 1   ? -1
                         : step == 3 ? 0
                                     : 4};
}

static const struct workload {
    const char *name;
    uint32_t warps, steps;
    struct step (*step)(uint32_t block, uint32_t warp, uint32_t step);
} workloads[] = {{"gemm", 32, 8 * 70 + 2, gemm}, {"stencil", 8, 7, stencil}, {"gather", 8, 4, gather}};

static uint64_t put_record(struct fp_ring *ring, uint64_t at, uint32_t block, uint32_t warp, struct step step)
{
    static uint64_t random = 1;
    uint64_t space = step.site <= STORE ? FP_SPACE_GLOBAL : step.site <= SHARED_STORE ? FP_SPACE_SHARED : FP_SPACE_NONE;
    struct fp_ring_head head = {step.site | space << FP_HEAD_SPACE | (uint64_t)(step.site < BARRIER) << FP_HEAD_PLAIN |
                                    (uint64_t)(step.site == EXIT) << FP_HEAD_MILESTONE |
                                    (uint64_t)(step.stride < 0) << FP_HEAD_LISTED | (uint64_t)warp << FP_HEAD_WARP |
                                    (uint64_t)FP_MARK << FP_HEAD_MARK,
                                UINT32_MAX,
                                1,
                                block,
                                step.stride,
                                step.base};
    uint64_t *words = memcpy(ring->words + at % SLOTS * FP_SLOT_WORDS, &head, sizeof head);
    for (unsigned lane = 0; lane < fp_head_words(&head); lane++)
        words[FP_SLOT_WORDS + lane] = step.base + ((random = random * 6364136223846793005ULL + 1) >> 42) * 4;
    uint64_t end = at + fp_record_slots(fp_head_words(&head));
    if (end / FP_PAGE_SLOTS != at / FP_PAGE_SLOTS)
        ring->page_starts[end % SLOTS / FP_PAGE_SLOTS] = end;
    return end;
}

static double seconds(clockid_t clock)
{
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

struct timing {
    double wall, processor;
};

static void empty_ring(struct fp_drain *drain, struct fp_recording *recording, bool is_last, struct timing *timing)
{
    timing->wall -= seconds(CLOCK_MONOTONIC);
    timing->processor -= seconds(CLOCK_PROCESS_CPUTIME_ID);
    while (fp_drain_scan(drain, UINT64_MAX))
        fp_drain_pack(drain);
    if (is_last)
        fp_recording_flush(recording, FP_FLUSH_ALL);
    timing->wall += seconds(CLOCK_MONOTONIC);
    timing->processor += seconds(CLOCK_PROCESS_CPUTIME_ID);
}

static void measure(const struct workload *workload, const struct fp_known_kernel *kernel)
{
    FILE *file = tmpfile();
    struct fp_recording recording = {.writer = fp_writer_open(fileno(file), "the trace", fp_workers()),
                                     .packers = fp_workers()};
    uint32_t waves = RECORDS / (RESIDENT * workload->warps * workload->steps);
    struct fp_launch launch = {.kernel = workload->name,
                               .grid = {waves * RESIDENT, 1, 1},
                               .block = {32 * workload->warps, 1, 1},
                               .cluster = {1, 1, 1}};
    fp_recording_event(&recording, &(struct fp_event){.type = FP_EVENT_HEADER});
    fp_launch_add(&recording, &(struct fp_launch_notice){.launch = launch, .ticket = 1, .ring = 1}, kernel);
    int fd;
    struct fp_drain *drain = fp_drain_new(&recording, 1, SLOTS, false, &fd);
    struct fp_ring *ring = mmap(NULL, fp_ring_bytes(SLOTS), PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    CHECK(drain && ring != MAP_FAILED);
    struct timing timing = {0};
    uint64_t at = 0, records = 0;
    for (uint32_t round = 0; round < waves * workload->steps; round++)
        for (uint32_t i = 0; i < RESIDENT * workload->warps; i++, records++) {
            uint32_t block = round / workload->steps * RESIDENT + i % RESIDENT, warp = i / RESIDENT;
            if (at + FP_MAX_RECORD_SLOTS > ring->limit)
                empty_ring(drain, &recording, false, &timing);
            at = put_record(ring, at, block, warp, workload->step(block, warp, round % workload->steps));
        }
    empty_ring(drain, &recording, true, &timing);
    CHECK(!recording.failed && recording.records == records);
    printf("| %s | %.1f | %.1f | %.2f |\n", workload->name, (double)records / timing.wall / 1e6,
           (double)records / timing.processor / 1e6, (double)fp_writer_bytes(recording.writer) / (double)records);
    fp_drain_free(drain);
    fp_recording_free(&recording);
    munmap(ring, fp_ring_bytes(SLOTS));
    close(fd);
    fclose(file);
}

int main(int argc, char **argv)
{
    fp_memory_tune();
    fp_set_workers(argc > 1 ? (unsigned)strtoul(argv[1], NULL, 10) : 0);
    struct fp_ptx_site sites[SITES] = {
        [BARRIER] = {FP_OP_BARRIER, .form = FP_FORM_VALUES}, [EXIT] = {.op = FP_OP_EXIT}};
    for (enum site site = LOAD; site < BARRIER; site++)
        sites[site] = (struct fp_ptx_site){site % 2 ? FP_OP_STORE : FP_OP_LOAD, FP_ORDER_WEAK,
                                           .form = FP_FORM_ADDRESSED, .size = 4};
    struct fp_known_module module = {.number = 1, .table = {.sites = {sites, SITES, SITES}, .strings = {"", 1, 1}}};
    struct fp_known_kernel kernel = {&module, .prepared.sites = {&(struct fp_portion){0, SITES}, 1, 1}};
    printf("| Records of | M records/s on %u threads | M records/s per core | Bytes per record |\n|---|---|---|---|\n",
           fp_workers());
    for (size_t i = 0; i < FP_COUNT(workloads); i++)
        measure(&workloads[i], &kernel);
    return 0;
}
