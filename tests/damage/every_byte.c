/* Cuts random traces of many chunks at every byte, and flips each of their bits. */
#include "lib/analysis/analysis.h"
#include "tests/helpers/memory_file.h"
#include "tests/helpers/results.h"
#include "tests/model/plan.h"
#include "tests/model/store.h"
#include "tracefmt/layout.h"

enum { TRACES_CUT = 150, TRACES_FLIPPED = 4 };

struct sample {
    uint8_t *bytes;
    size_t size;
    FP_VEC(size_t) chunk_ends; /* the first is the end of the file's header */
};

struct outcome {
    struct fp_error err;
    bool read, partial;
    struct fp_result result;
};

static struct sample sample_of(uint64_t seed)
{
    struct plan plan = generate(seed);
    struct execution execution = simulate(&plan);
    struct fp_trace *trace = store(&execution, (struct storage){.packers = 1, .flushes = 15, .random = {seed}});
    struct sample sample = {fp_alloc(trace->file_bytes, 1), trace->file_bytes, {0}};
    CHECK(pread(trace->fd, sample.bytes, sample.size, 0) == (ssize_t)sample.size);
    for (size_t end = sizeof(struct fp_file_header); (FP_PUSH(sample.chunk_ends) = end) < sample.size;) {
        struct fp_chunk_header header;
        memcpy(&header, sample.bytes + end, sizeof header);
        end += sizeof header + header.index_size + header.parts_size;
    }
    fp_trace_close(trace);
    execution_free(&execution);
    free(plan.moves.at);
    return sample;
}

static struct outcome analyze(const uint8_t *bytes, size_t size)
{
    struct outcome outcome = {0};
    struct fp_trace *trace;
    if (!fp_trace_open(memory_file_of(bytes, size).fd, "sample", &trace, &outcome.err))
        return outcome;
    outcome.partial = trace->cut_short;
    outcome.read = fp_analyze(trace, &(struct fp_analysis_options){0}, &outcome.result, &outcome.err);
    fp_trace_close(trace);
    return outcome;
}

static bool has_error_between(const struct fp_result *result, const struct fp_access accesses[2])
{
    FP_EACH (race, result->races)
        for (unsigned first = 0; first < 2; first++)
            if (race->severity == FP_ERROR && race->accesses[first].site == accesses[0].site &&
                race->accesses[!first].site == accesses[1].site)
                return true;
    return false;
}

/* Returns the errors found in whole chunks short of the last. */
static size_t cut_everywhere(const struct sample *sample, size_t stride)
{
    size_t errors = 0;
    struct outcome whole = analyze(sample->bytes, sample->size);
    CHECK(whole.read && !whole.partial);
    for (size_t chunk = 0; chunk + 1 < sample->chunk_ends.count; chunk++) {
        size_t boundary = sample->chunk_ends.at[chunk];
        struct outcome kept = analyze(sample->bytes, boundary);
        CHECK(kept.read && kept.partial);
        FP_EACH (race, kept.result.races) {
            CHECK(race->severity != FP_ERROR || has_error_between(&whole.result, race->accesses));
            errors += race->severity == FP_ERROR;
        }
        for (size_t size = chunk ? boundary + 1 : 1; size < sample->chunk_ends.at[chunk + 1]; size += stride) {
            struct outcome cut = analyze(sample->bytes, size);
            CHECK(cut.read && cut.partial && same_races(&cut.result, &kept.result));
            fp_result_free(&cut.result);
        }
        fp_result_free(&kept.result);
    }
    fp_result_free(&whole.result);
    return errors;
}

static void flip_every_bit(const struct sample *sample)
{
    size_t chunk_start = 0, chunk = 0;
    for (size_t at = 0; at < sample->size; at++) {
        if (at == sample->chunk_ends.at[chunk])
            chunk_start = sample->chunk_ends.at[chunk++];
        for (unsigned bit = 0; bit < 8; bit++) {
            sample->bytes[at] ^= 1U << bit;
            struct outcome outcome = analyze(sample->bytes, sample->size);
            sample->bytes[at] ^= 1U << bit;
            CHECK(!outcome.read);
            const char *named = strstr(outcome.err.message, at < FP_MAGIC_SIZE ? "signature" : "damaged at byte ");
            CHECK_OK(named, outcome.err);
            size_t place = at < FP_MAGIC_SIZE ? 0 : strtoull(named + strlen("damaged at byte "), NULL, 10);
            CHECK(chunk_start <= place && place <= at);
        }
    }
}

int main(void)
{
    size_t errors = 0;
    for (uint64_t seed = 0; seed < TRACES_CUT; seed++) {
        struct sample sample = sample_of(seed);
        errors += cut_everywhere(&sample, seed < TRACES_FLIPPED ? 1 : 61);
        if (seed < TRACES_FLIPPED)
            flip_every_bit(&sample);
        free(sample.bytes);
        free(sample.chunk_ends.at);
    }
    CHECK(errors > TRACES_CUT);
    return 0;
}
