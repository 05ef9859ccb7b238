/* Writes events to the trace, until that fails. */
#include "lib/tracer/recorder/recording.h"

void fp_recording_event(struct fp_recording *recording, const struct fp_event *event)
{
    recording->failed = recording->failed || !fp_writer_event(recording->writer, event, &recording->err);
    recording->unflushed = true;
}

void fp_recording_gap(struct fp_recording *recording, uint32_t launch, const char *reason)
{
    size_t known = recording->gaps.items.count;
    if (launch != FP_NO_LAUNCH || fp_intern(&recording->gaps, reason, strlen(reason)) == known)
        fp_recording_event(recording, &(struct fp_event){FP_EVENT_GAP, .gap = {launch, reason}});
}

void fp_recording_flush(struct fp_recording *recording, enum fp_flush what)
{
    recording->failed = recording->failed || !fp_writer_flush(recording->writer, what, &recording->err);
    recording->unflushed = what != FP_FLUSH_ALL;
}
