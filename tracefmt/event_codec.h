/* The stored form of events. One table of fields drives both directions. Internal to tracefmt. */
#ifndef FP_TRACEFMT_EVENT_CODEC_H
#define FP_TRACEFMT_EVENT_CODEC_H
#include "lib/support/map.h"
#include "tracefmt/bytes.h"
#include "tracefmt/event.h"

/* The events of one chunk. A string is spelled out once in a chunk, and numbered after that. */
struct fp_event_encoder {
    fp_bytes bytes;
    struct fp_interner strings;
    bool over_limit; /* a string was too long, and the bytes are of no use */
};

void fp_put_event(struct fp_event_encoder *encoder, const struct fp_event *event);

struct fp_event_decoder {
    struct fp_cursor in;
    FP_VEC(const char *) strings;
    struct fp_arena *arena; /* for stacks and counters; strings point into the input */
    uint32_t version;       /* of the format */
    bool too_new;           /* an event had more fields than this build knows */
};

/* Bad bytes set decoder->in.overran. */
void fp_get_event(struct fp_event_decoder *decoder, struct fp_event *event);

#endif
