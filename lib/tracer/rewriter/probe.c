#include "lib/tracer/rewriter/probe.h"

#include "lib/ptx/lexer.h"
#include "lib/support/memory.h"
#include "lib/tracer/ring.h"
#include "tracefmt/record.h"

#include <inttypes.h>

__asm__(".pushsection .rodata\n"
        ".globl fp_probe_text\n"
        "fp_probe_text: .incbin \"" FP_PROBE_PATH "\"\n"
        ".byte 0\n"
        ".popsection");
extern const char fp_probe_text[];

// clang-format off
#define SAME(name) {#name, name}
// clang-format on

static const struct {
    const char *name;
    uint64_t value;
} constants[] = {
    SAME(FP_RING_FREE),
    SAME(FP_RING_STOPPED),
    SAME(FP_PAGE_SHIFT),
    SAME(FP_HEAD_CALLER),
    SAME(FP_HEAD_SPACE),
    SAME(FP_HEAD_EXTRAS),
    SAME(FP_HEAD_PLAIN),
    SAME(FP_HEAD_COMPARE),
    SAME(FP_HEAD_LISTED),
    SAME(FP_HEAD_AGREE),
    SAME(FP_HEAD_WARP),
    SAME(FP_MARK),
    SAME(FP_SPACE_GLOBAL),
    SAME(FP_SPACE_SHARED),
    SAME(FP_SPACE_GENERIC),
    SAME(FP_AGREE_YES),
    SAME(FP_AGREE_NO),
    SAME(FP_LIMIT_COPY),
    SAME(FP_FOLD_FACTOR),
    {"FP_RING_PAGE_STARTS", offsetof(struct fp_ring, page_starts)},
    {"FP_RING_WORDS", offsetof(struct fp_ring, words)},
    {"FP_CONTROL_COUNTERS", offsetof(struct fp_control, counters)},
    {"FP_CONTROL_RING", offsetof(struct fp_control, ring)},
    {"FP_CONTROL_SLOT_MASK", offsetof(struct fp_control, slot_mask)},
    {"FP_CONTROL_SAMPLE_LIMIT", offsetof(struct fp_control, sample_limit)},
};

static void put_word(FILE *out, const struct fp_token *token, const char *shared)
{
    for (size_t i = 0; i < FP_COUNT(constants); i++)
        if (fp_token_is(token, constants[i].name)) {
            fprintf(out, "0x%" PRIx64, constants[i].value);
            return;
        }
    if (fp_token_is(token, "FP_IS_SHARED"))
        fprintf(out, "isspacep.%s", shared);
    else if (fp_token_is(token, "FP_TO_SHARED"))
        fprintf(out, "cvta.to.%s.u64", shared);
    else
        fwrite(token->at, 1, token->size, out);
}

void fp_put_probe(FILE *out, bool clusters)
{
    const char *next = fp_probe_text, *end = next;
    for (struct fp_token token; (token = fp_next_token(&next)).kind != FP_TOKEN_END; end = next) {
        if (token.at != end)
            fputc(memchr(end, '\n', (size_t)(token.at - end)) ? '\n' : ' ', out);
        put_word(out, &token, clusters ? "shared::cluster" : "shared");
    }
    fputc('\n', out);
}
