#include "lib/stats/overlap.h"

#include "lib/support/memory.h"
#include "lib/support/sort.h"

/* A stream's state in the sweep. */
struct running {
    size_t launches;
    uint64_t since, overlapped_before;
};

static void extend(struct fp_busy *busy, uint64_t time)
{
    busy->start = busy->known ? busy->start : time;
    busy->end = time;
    busy->known = true;
}

struct fp_busy fp_measure_overlap(const struct fp_interval *intervals, size_t count, struct fp_busy *streams,
                                  size_t stream_count)
{
    struct fp_keyed *edges = fp_alloc(2 * count, sizeof *edges);
    for (size_t i = 0; i < count; i++) {
        edges[i] = (struct fp_keyed){intervals[i].start, i};
        edges[count + i] = (struct fp_keyed){intervals[i].end, count + i};
    }
    fp_sort_keyed(edges, 2 * count);
    struct running *running = fp_alloc(stream_count, sizeof *running);
    struct fp_busy all = {0};
    size_t busy_streams = 0;
    for (const struct fp_keyed *edge = edges; edge < edges + 2 * count; edge++) {
        bool starts = edge->value < count;
        uint32_t index = intervals[starts ? edge->value : edge->value - count].stream;
        struct running *stream = &running[index];
        all.busy += busy_streams > 0 ? edge->key - all.end : 0;
        all.overlapped += busy_streams > 1 ? edge->key - all.end : 0;
        extend(&all, edge->key);
        extend(&streams[index], edge->key);
        if (starts && stream->launches++ == 0) {
            *stream = (struct running){1, edge->key, all.overlapped};
            busy_streams++;
        } else if (!starts && --stream->launches == 0) {
            streams[index].busy += edge->key - stream->since;
            streams[index].overlapped += all.overlapped - stream->overlapped_before;
            busy_streams--;
        }
    }
    free(running);
    free(edges);
    return all;
}
