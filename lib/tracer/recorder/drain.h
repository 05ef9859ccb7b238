/* Empties one ring into a recording, a batch at a time, on the worker threads. */
#ifndef FP_LIB_TRACER_RECORDER_DRAIN_H
#define FP_LIB_TRACER_RECORDER_DRAIN_H
#include "lib/tracer/recorder/recording.h"

struct fp_drain;

/* `slots` is a power of two, of at least four pages. The caller closes *fd, which maps the ring. NULL on failure.
 * A `direct` one is the emulator's. */
struct fp_drain *fp_drain_new(struct fp_recording *recording, uint32_t number, uint64_t slots, bool direct, int *fd);
/* Also tells the GPU to record no more. */
void fp_drain_free(struct fp_drain *drain);

/* Finds the records that are whole, in about `bytes` of the ring at most, and returns how many bytes they are. Their
 * launches were announced before they were written: the caller adds those to the recording before it goes on. */
uint64_t fp_drain_scan(struct fp_drain *drain, uint64_t bytes);
/* Packs what the scan found, ends the launches that have finished, and gives the slots back to the GPU. */
void fp_drain_pack(struct fp_drain *drain);
/* Whether the ring holds something that no probe wrote. */
bool fp_drain_damaged(const struct fp_drain *drain);

/* Once nothing writes to the ring: packs all that it holds, even after a record that was never finished, and ends the
 * ring's launches. Those that had not finished get `cause` as their error. A `fault` is one that the GPU reported. */
void fp_drain_finish(struct fp_drain *drain, const char *cause, bool fault);

/* Memory that another process can map through *fd. NULL on failure. */
void *fp_shared_memory(size_t size, int *fd);

#endif
