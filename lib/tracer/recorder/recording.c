#include "lib/tracer/recorder/recording.h"

void fp_recording_free(struct fp_recording *recording)
{
    /* No more is written, so this only frees the launches. */
    recording->failed = true;
    FP_EACH (slot, recording->slots)
        while (*slot)
            fp_launch_end(recording, fp_launch_take(recording, (*slot)->notice.ticket), NULL);
    FP_EACH (indexes, recording->site_indexes)
        free(*indexes);
    FP_EACH (allocation, recording->allocations)
        free((char *)allocation->alloc.name);
    fp_map_free(&recording->slot_of_ticket);
    fp_map_free(&recording->defined_kernels);
    fp_map_free(&recording->called_sites);
    fp_objects_free(&recording->objects);
    fp_source_lines_free(&recording->sources);
    fp_map_free(&recording->allocation_numbers);
    fp_map_free(&recording->event_numbers);
    fp_interner_free(&recording->untraced);
    fp_interner_free(&recording->gaps);
    free(recording->slots.at);
    free(recording->free_slots.at);
    free(recording->site_indexes.at);
    free(recording->allocations.at);
    free(recording->pool.at);
    fp_writer_close(recording->writer);
    *recording = (struct fp_recording){0};
}
