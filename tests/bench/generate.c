/* Writes a seeded synthetic trace to standard output, for the benchmark. */
#include "lib/support/memory.h"
#include "tests/bench/emit.h"

#include <stdio.h>
#include <unistd.h>

static const struct {
    const char *name;
    shape *write;
} shapes[] = {
    {"tiled-blocks", shape_tiled_blocks},
    {"tiled-loops", shape_tiled_loops},
    {"tiled-launches", shape_tiled_launches},
    {"in-place", shape_in_place},
    {"pipeline", shape_pipeline},
    {"scatter", shape_scatter},
    {"all-racing", shape_racing},
    {"streams", shape_streams},
    {"racing-streams", shape_racing_streams},
    {"many-findings", shape_many_findings},
    {"ticket", shape_ticket},
    {"look-back", shape_look_back},
    {"locks", shape_locks},
    {"one-lock", shape_one_lock},
    {"lock-queues", shape_lock_queues},
    {"grid-barrier", shape_grid_barrier},
    {"levels", shape_levels},
    {"halo", shape_halo},
    {"split-k", shape_split_k},
    {"radix", shape_radix},
};

int main(int argc, char **argv)
{
    for (size_t i = 0; (argc == 3 || argc == 4) && i < FP_COUNT(shapes); i++) {
        if (strcmp(argv[1], shapes[i].name) != 0)
            continue;
        struct emitter out = {.writer = fp_writer_open(STDOUT_FILENO, "standard output", 1),
                              .random = argc == 4 ? strtoull(argv[3], NULL, 10) : 1};
        emit_event(&out, (struct fp_event){.type = FP_EVENT_HEADER, .header = {.device = "synthetic", .sm = 90}});
        shapes[i].write(&out, strtoull(argv[2], NULL, 10));
        emit_event(&out, (struct fp_event){.type = FP_EVENT_END});
        fp_writer_close(out.writer);
        return 0;
    }
    fputs("usage: fencepost_generate SHAPE RECORDS [SEED] > TRACE.fpt\nshapes:", stderr);
    for (size_t i = 0; i < FP_COUNT(shapes); i++)
        fprintf(stderr, " %s", shapes[i].name);
    fputc('\n', stderr);
    return 2;
}
