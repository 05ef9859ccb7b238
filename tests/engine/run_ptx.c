/* Runs kernels on the engine alone, with no driver and no recording.
 *
 * Usage: run_ptx [-g X,Y,Z] [-b X,Y,Z] [-c X,Y,Z] [-m SHARED] [-r RESIDENT] [-s SEED] [-l LEVELS] PTX DATA KERNEL...
 * The kernels run side by side. Each takes two pointers, to the first and the second half of the file DATA, which they
 * change in place. A failure is printed as the grid's state and its message. -l skips so many levels of vectors. */
#include "tests/helpers/device_heap.h"

#include <fcntl.h>
#include <stdio.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

enum { HEAP_BYTES = 16 << 20, MOST_KERNELS = 4, LOAD_FAILED = 100 };

static char *map_file(const char *path, size_t *size)
{
    struct stat status;
    int fd = open(path, O_RDWR);
    char *memory = fd >= 0 && fstat(fd, &status) == 0
                       ? mmap(NULL, *size = (size_t)status.st_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0)
                       : MAP_FAILED;
    if (memory == MAP_FAILED) {
        perror(path);
        _exit(LOAD_FAILED);
    }
    close(fd);
    return memory;
}

static void read_dimensions(char *text, uint32_t dims[3])
{
    for (unsigned i = 0; i < 3 && *text; i++, text += *text == ',')
        dims[i] = (uint32_t)strtoul(text, &text, 10);
}

static void read_options(int argc, char **argv, struct fp_engine_options *options, struct fp_grid_config *config)
{
    for (int option; (option = getopt(argc, argv, "g:b:c:m:r:s:l:")) != -1;) {
        uint32_t number = (uint32_t)strtoul(optarg, NULL, 10);
        if (strchr("gbc", option))
            read_dimensions(optarg, option == 'g' ? config->grid : option == 'b' ? config->block : config->cluster);
        else if (option == 's')
            options->seeded = true, options->seed = number;
        else
            *(option == 'm'   ? &config->dynamic_shared_bytes
              : option == 'r' ? &config->resident_blocks
                              : &options->vector_levels_to_skip) = number;
    }
}

static int run_grids(struct fp_engine *engine, struct fp_grid **grids, int count)
{
    for (int running = count; running;) {
        if (!fp_engine_step(engine))
            fp_engine_end_deadlock(engine, FP_ALSO_HOST);
        running = 0;
        for (int i = 0; i < count; i++) {
            enum fp_grid_state state = fp_grid_state(grids[i]);
            running += state == FP_GRID_RUNNING;
            if (state > FP_GRID_DONE) {
                fprintf(stderr, "%s\n", fp_grid_failure(grids[i]));
                return (int)state;
            }
        }
    }
    return 0;
}

static int run_kernels(struct fp_engine *engine, struct fp_engine_module *module, struct fp_grid_config config,
                       char **names)
{
    struct fp_grid *grids[MOST_KERNELS];
    int count = 0, status = 0;
    for (; !status && count < MOST_KERNELS && names[count]; count += !status) {
        config.kernel = fp_engine_kernel(module, names[count]);
        const char *refusal = config.kernel ? fp_engine_attributes(config.kernel)->refusal : "there is no such kernel";
        if (refusal)
            fprintf(stderr, "%s\n", refusal), status = FP_GRID_REFUSED;
        else
            grids[count] = fp_engine_start(engine, &config);
    }
    status = status ? status : run_grids(engine, grids, count);
    while (count)
        fp_grid_free(grids[--count]);
    return status;
}

int main(int argc, char **argv)
{
    struct device_heap heap = {.size = HEAP_BYTES};
    struct fp_engine_options options = {.sm = 90, .multiprocessors = 132};
    uint64_t parameters[512] = {0};
    struct fp_grid_config config = {.grid = {1, 1, 1},
                                    .block = {1, 1, 1},
                                    .cluster = {1, 1, 1},
                                    .parameters = parameters,
                                    .resident_blocks = 264,
                                    .stack_bytes = 1024};
    read_options(argc, argv, &options, &config);
    if (argc - optind < 3)
        return LOAD_FAILED;
    size_t size;
    char *text = map_file(argv[optind], &size);
    text = strndup(text, size);
    char *data = map_file(argv[optind + 1], &size);
    parameters[0] = (uintptr_t)data;
    parameters[1] = (uintptr_t)data + size / 2;
    struct fp_engine *engine = engine_on_heap(&heap, options);
    fp_engine_map(engine, data, size, FP_ONLY_DEVICE, true);
    struct fp_error err;
    struct fp_engine_module *module = fp_engine_load(engine, &text, 1, &err);
    int status = module ? run_kernels(engine, module, config, argv + optind + 2) : LOAD_FAILED;
    if (module)
        fp_engine_unload(module);
    else
        fprintf(stderr, "%s\n", err.message);
    fp_engine_free(engine);
    free(text);
    return status;
}
