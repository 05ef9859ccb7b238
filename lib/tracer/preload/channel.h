/* The process's connection to `record`. */
#ifndef FP_LIB_TRACER_PRELOAD_CHANNEL_H
#define FP_LIB_TRACER_PRELOAD_CHANNEL_H
#include "lib/tracer/protocol.h"

/* Connects at the first call. NULL if nothing is being recorded, or no longer. */
const struct fp_session_page *fp_session(void);
bool fp_is_connected(void);
/* Once connected: whether the driver is the emulator's, and records by itself. */
bool fp_is_direct(void);

/* These do nothing without a session. Either string may be NULL. */
void fp_say(struct fp_message message, const char *first, const char *second);
void fp_say_event(struct fp_event event, const char *text);
void fp_note_gap(const char *reason);
/* A gap that may have ordered something. All earlier work is taken to have ended, so that no race is invented. */
void fp_note_unseen(const char *reason);

/* Another thread calls `act` if `record` goes away. */
void fp_on_losing_record(void (*act)(void));

struct fp_bytes {
    const void *at;
    size_t size;
};

struct fp_answer {
    struct fp_reply reply;
    char *bytes; /* for the caller to free; NULL if the question could not be put */
    int fd;      /* for the caller to close, or -1 */
};

/* `strings` end with a NULL. */
struct fp_answer fp_ask(struct fp_message message, const char *const *strings);
struct fp_answer fp_ask_with_images(struct fp_message message, const char *const *strings,
                                    const struct fp_bytes *images, size_t count);
/* Returns when `record` has acted on all that was said. */
void fp_ask_nothing(void);
/* Maps the answer's descriptor, and closes it. NULL on failure. */
void *fp_map_answer(struct fp_answer *answer, size_t size);

#endif
