#include "lib/report/faults.h"

#include "lib/text/safe.h"

#include <inttypes.h>

struct wording {
    FILE *message, *fix;
    const struct fp_finding *finding;
    const struct fp_fault *fault;
    const struct fp_execution *access;
    const char *noun, *place;
    uint32_t other_block[3];
};

struct digits {
    char text[32];
};

/* "4,000" */
static struct digits grouped(uint64_t number)
{
    char plain[24];
    struct digits digits = {{0}};
    for (int i = 0, length = snprintf(plain, sizeof plain, "%" PRIu64, number), used = 0; i < length; i++) {
        if (i && (length - i) % 3 == 0)
            digits.text[used++] = ',';
        digits.text[used++] = plain[i];
    }
    return digits;
}

static void put_bytes(FILE *out, uint64_t count)
{
    fprintf(out, "%s byte%s", grouped(count).text, count == 1 ? "" : "s");
}

static void put_access(const struct wording *words)
{
    if (words->fault->size)
        fprintf(words->message, "%s-byte ", grouped(words->fault->size).text);
    fprintf(words->message, "%s ", words->noun);
}

static void put_region(const struct wording *words)
{
    const struct fp_alloc *allocation = words->finding->target.allocation;
    struct digits size = grouped(words->fault->region_size);
    if (words->fault->space != FP_SPACE_GLOBAL) {
        fprintf(words->message, "the block's %s bytes of %s memory", size.text, fp_space_word(words->fault->space));
    } else if (allocation && allocation->name && *allocation->name) {
        char *name = fp_demangle(allocation->name);
        fprintf(words->message, "the %s-byte variable %s", size.text, name);
        free(name);
    } else {
        size_t leading = strcspn(size.text, ",");
        bool vowel = *size.text == '8' || (leading == 2 && *size.text == '1' && strchr("18", size.text[1]));
        fprintf(words->message, "%s %s-byte allocation", vowel ? "an" : "a", size.text);
    }
}

static void word_out_of_bounds(const struct wording *words)
{
    const struct fp_fault *fault = words->fault;
    uint64_t offset = fault->address - fault->region_address;
    put_access(words);
    if (!fault->region_size) {
        fprintf(words->message, "at 0x%" PRIx64 " is outside %s", fault->address,
                fault->space == FP_SPACE_GLOBAL ? "every allocation" : "the shared memory of its block and cluster");
        fprintf(words->fix, "Check where the pointer at %s comes from, and its index.", words->place);
        return;
    }
    if (fault->address < fault->region_address) {
        fputs("is ", words->message);
        put_bytes(words->message, fault->region_address - fault->address);
        fputs(" before the start of ", words->message);
    } else {
        fputs(offset < fault->region_size ? "runs " : "is ", words->message);
        put_bytes(words->message, offset + (offset < fault->region_size ? fault->size : 0) - fault->region_size);
        fputs(" past the end of ", words->message);
    }
    put_region(words);
    fprintf(words->fix, "Keep the index at %s in bounds, or %s.", words->place,
            fault->space == FP_SPACE_GLOBAL ? "allocate more" : "give the launch more shared memory");
}

static void word_use_after_free(const struct wording *words)
{
    put_access(words);
    fputs("of ", words->message);
    put_region(words);
    if (!words->fault->unordered) {
        fputs(" comes after its free", words->message);
        fprintf(words->fix, "Free the allocation only after the launch that uses it at %s, or stop using the pointer.",
                words->place);
        return;
    }
    uint64_t freeing = words->finding->accesses.at[words->finding->accesses.count - 1].stream;
    fprintf(words->message, " is not ordered before its free in stream %" PRIu64, freeing);
    fprintf(words->fix,
            "Free the allocation in stream %" PRIu64 ", or first make stream %" PRIu64
            " wait for the launch with cudaEventRecord and cudaStreamWaitEvent.",
            words->access->stream, freeing);
}

static void word_misaligned(const struct wording *words)
{
    put_access(words);
    fprintf(words->message, "at 0x%" PRIx64 " is not aligned to %" PRIu32 " bytes", words->fault->address,
            words->fault->alignment);
    fprintf(words->fix, "Align the address at %s to %" PRIu32 " bytes, or use a narrower type.", words->place,
            words->fault->alignment);
}

static void word_absent_block(const struct wording *words)
{
    bool exited = words->fault->kind == FP_FAULT_BLOCK_EXITED;
    const uint32_t *block = words->other_block;
    fprintf(words->message, "%s reaches the shared memory of block (%" PRIu32 ",%" PRIu32 ",%" PRIu32 "), which may %s",
            words->noun, block[0], block[1], block[2], exited ? "have exited" : "not have started");
    fprintf(words->fix, "Put cluster.sync() %s the %s at %s%s.", exited ? "after" : "before", words->noun, words->place,
            exited ? ", so that no block of the cluster exits before it is done" : ", in every block of the cluster");
}

static void word_copy_outlives_block(const struct wording *words)
{
    fprintf(words->message, "a block may exit while this %s of its shared memory is in flight", words->noun);
    fprintf(words->fix, "Before the block exits, wait for the copy at %s: %s.", words->place,
            words->access->writes ? "on its mbarrier, or with its wait_group"
                                  : "cp.async.bulk.commit_group, then cp.async.bulk.wait_group.read 0");
}

static void word_mask_omits_caller(const struct wording *words)
{
    fprintf(words->message, "a lane runs a warp %s whose mask, 0x%08" PRIx32 ", leaves it out",
            words->access->instruction->site.op == FP_OP_WARP_SYNC ? "barrier" : "shuffle or vote", words->fault->mask);
    fprintf(words->fix, "Name every lane that reaches %s in its mask, or keep the other lanes from reaching it.",
            words->place);
}

static void word_divergent_barrier(const struct wording *words)
{
    char *other = fp_short_access_place(&words->finding->accesses.at[words->finding->accesses.count - 1]);
    fprintf(words->message, "%s meet at a block barrier through two different instructions",
            words->fault->severity == FP_NOTE ? "warps of a block" : "lanes of one warp");
    fprintf(words->fix, "Replace the barriers at %s and %s by one that is outside the branch.", words->place, other);
    free(other);
}

static void word_uninitialized_shared(const struct wording *words)
{
    put_access(words);
    fputs("of shared memory that nothing has written", words->message);
    fprintf(words->fix, "If the value read at %s is used, write that memory first. Padding needs no change.",
            words->place);
}

static void (*const wordings[FP_FAULT_KINDS])(const struct wording *) = {
    [FP_FAULT_OUT_OF_BOUNDS] = word_out_of_bounds,
    [FP_FAULT_USE_AFTER_FREE] = word_use_after_free,
    [FP_FAULT_MISALIGNED] = word_misaligned,
    [FP_FAULT_BLOCK_NOT_STARTED] = word_absent_block,
    [FP_FAULT_BLOCK_EXITED] = word_absent_block,
    [FP_FAULT_COPY_OUTLIVES_BLOCK] = word_copy_outlives_block,
    [FP_FAULT_MASK_OMITS_CALLER] = word_mask_omits_caller,
    [FP_FAULT_DIVERGENT_BARRIER] = word_divergent_barrier,
    [FP_FAULT_UNINITIALIZED_SHARED] = word_uninitialized_shared,
};

void fp_word_fault(struct fp_store *store, struct fp_finding *finding, const struct fp_fault *fault,
                   const struct fp_launch *launch)
{
    struct fp_builder message, fix;
    const struct fp_execution *access = finding->accesses.at;
    char *place = fp_short_access_place(access);
    struct wording words = {fp_builder_open(&message), fp_builder_open(&fix), finding, fault, access,
                            fp_access_noun(access),    .place = place};
    fp_coordinates(launch->grid, fault->other_block, words.other_block);
    wordings[fault->kind](&words);
    finding->message = fp_store_text(store, fp_builder_close(&message));
    finding->fix = fp_store_unique_text(store, fp_builder_close(&fix));
    free(message.text);
    free(fix.text);
    free(place);
}
