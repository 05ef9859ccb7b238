#include "lib/tracer/preload/relay.h"

#include "lib/tracer/direct.h"
#include "lib/tracer/preload/threads.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

enum { SHORTEST_NAP_NS = 20 * 1000, LONGEST_NAP_NS = 1000 * 1000 };

struct fp_relay {
    struct fp_ring *from, *to;
    uint64_t slots, position;
    bool paused;
    struct fp_relay *older;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct fp_relay *_Atomic newest;

/* Returns whether there was anything. The GPU gets no more room than `record` has given, so all of it fits. */
static bool copy_records(struct fp_relay *relay)
{
    uint64_t start = relay->position, limit = relay->to->limit;
    for (unsigned slots; relay->position < start + relay->slots; relay->position += slots) {
        uint64_t *from = relay->from->words + relay->position % relay->slots * FP_SLOT_WORDS;
        if (!(slots = fp_whole_record_slots(from)))
            break;
        uint64_t *to = fp_ring_place(relay->to, relay->slots - 1, relay->position, relay->position + slots);
        memcpy(to + 1, from + 1, (slots * FP_SLOT_WORDS - 1) * sizeof *to);
        __atomic_store_n(to, *from, __ATOMIC_RELEASE);
        fp_clear_slots(from, slots);
    }
    relay->from->limit = limit;
    return relay->position != start;
}

static bool copy_all(void)
{
    bool any = false;
    pthread_mutex_lock(&lock);
    for (struct fp_relay *relay = newest; relay; relay = relay->older)
        any |= !relay->paused && copy_records(relay);
    pthread_mutex_unlock(&lock);
    return any;
}

void fp_relays_flush(void)
{
    if (newest)
        copy_all();
}

static void *keep_copying(void *unused)
{
    for (long nap = SHORTEST_NAP_NS;; nap = nap < LONGEST_NAP_NS ? 2 * nap : nap) {
        while (copy_all())
            nap = SHORTEST_NAP_NS;
        nanosleep(&(struct timespec){.tv_nsec = nap}, NULL);
    }
    return unused;
}

static void set_paused(struct fp_relay *relay, bool paused, bool stops)
{
    if (!relay)
        return;
    pthread_mutex_lock(&lock);
    if (!relay->paused)
        copy_records(relay);
    if (!relay->paused && stops)
        relay->from->limit = FP_RING_STOPPED;
    relay->paused = paused;
    pthread_mutex_unlock(&lock);
}

void fp_relay_pause(struct fp_relay *relay)
{
    set_paused(relay, true, false);
}

void fp_relay_resume(struct fp_relay *relay)
{
    set_paused(relay, false, false);
}

void fp_relay_stop(struct fp_relay *relay)
{
    set_paused(relay, true, true);
}

/* The driver frees its memory as the process ends. */
static void stop_all(void)
{
    for (struct fp_relay *relay = newest; relay; relay = relay->older)
        fp_relay_stop(relay);
}

static void leave_to_parent(void)
{
    newest = NULL;
}

struct fp_relay *fp_relay_start(struct fp_ring *from, struct fp_ring *to, uint64_t slots)
{
    struct fp_relay *relay = malloc(sizeof *relay);
    if (!relay || (!newest && (!fp_start_thread(keep_copying, NULL) || atexit(stop_all) != 0 ||
                               pthread_atfork(NULL, NULL, leave_to_parent) != 0))) {
        free(relay);
        return NULL;
    }
    fp_clear_slots(from->words, slots + FP_PAGE_SLOTS);
    from->limit = slots;
    *relay = (struct fp_relay){from, to, slots, .older = newest};
    newest = relay;
    return relay;
}
