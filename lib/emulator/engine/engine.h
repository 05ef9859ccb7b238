/* Runs PTX kernels on the processor. It knows nothing of streams, contexts or CUDA's error codes: the driver decides
 * when a grid may start, and lends the engine a thread by calling fp_engine_step.
 *
 * A global address is the host's address of the same byte. One thread at a time may call these functions. */
#ifndef FP_LIB_EMULATOR_ENGINE_ENGINE_H
#define FP_LIB_EMULATOR_ENGINE_ENGINE_H
#include "lib/ptx/program.h"
#include "lib/tracer/direct.h"

struct fp_engine;
struct fp_engine_module;
struct fp_engine_kernel;
struct fp_grid;

enum fp_variable_kind { FP_VARIABLE_DEVICE, FP_VARIABLE_MANAGED, FP_VARIABLE_HEAP };

struct fp_engine_options {
    uint32_t sm, multiprocessors;
    /* With a seed, the schedule is random and repeats exactly, and one thread runs everything. Without one, it is the
     * fastest, and long launches use all processors. */
    bool seeded;
    uint64_t seed;
    /* For a module's variables, and for `malloc` in a kernel. It returns zeroed memory that is aligned to 256 bytes, or
     * NULL. For the heap these are called in the middle of a step, one at a time, so they must not change what is
     * mapped: `reserve_heap` is called before the first grid that may need it starts. */
    void *(*allocate)(void *context, size_t size, enum fp_variable_kind kind);
    void (*release)(void *context, void *memory, enum fp_variable_kind kind);
    void (*reserve_heap)(void *context);
    void *context;
    unsigned
        vector_levels_to_skip; /* of the widest that the processor has, so that tests can reach the narrower ones */
};

struct fp_engine *fp_engine_new(const struct fp_engine_options *options);
/* Its grids and modules must have been freed. */
void fp_engine_free(struct fp_engine *engine);

/* Who else may write a mapping while a kernel polls it. */
enum fp_writers { FP_ONLY_DEVICE, FP_ALSO_HOST, FP_ALSO_OTHER_PROCESSES };

/* Lets kernels reach these bytes. Any other global address fails the launch. Mappings do not overlap. */
void fp_engine_map(struct fp_engine *engine, void *start, size_t size, enum fp_writers writers, bool writable);
void fp_engine_unmap(struct fp_engine *engine, void *start);

/* Links PTX texts, which must outlive the module, and sets up their variables. NULL on failure. */
struct fp_engine_module *fp_engine_load(struct fp_engine *engine, char *const *texts, size_t count,
                                        struct fp_error *err);
void fp_engine_unload(struct fp_engine_module *module);
/* For listing its symbols. */
const struct fp_program *fp_engine_program(const struct fp_engine_module *module);
/* A .global or .const variable, or NULL. */
void *fp_engine_variable(const struct fp_engine_module *module, const char *name, size_t *size);

struct fp_kernel_attributes {
    const struct fp_portion *parameters; /* the offset and bytes of each */
    uint32_t parameter_count, parameter_bytes;
    uint32_t shared_bytes, local_bytes;
    uint32_t max_threads;       /* from its launch bounds, or 0 */
    uint32_t required_block[3]; /* or zeros */
    uint32_t required_cluster[3];
    uint32_t min_blocks, max_registers; /* or 0 */
    const char *refusal;                /* why it cannot run, naming the instruction and its line; or NULL */
};

/* NULL if the module has no such kernel. It lives as long as the module. The kernel is decoded only when it is first
 * asked about or started. */
struct fp_engine_kernel *fp_engine_kernel(struct fp_engine_module *module, const char *name);
/* The same kernel, but writing records to a ring. It takes one more parameter, the launch's ticket, as a rewritten
 * kernel does. The plan is copied. */
struct fp_engine_kernel *fp_engine_recording_kernel(struct fp_engine_kernel *kernel, const struct fp_direct_plan *plan);
const struct fp_kernel_attributes *fp_engine_attributes(struct fp_engine_kernel *kernel);

struct fp_grid_config {
    struct fp_engine_kernel *kernel;        /* without a refusal */
    uint32_t grid[3], block[3], cluster[3]; /* valid, and none 0 */
    bool explicit_cluster;
    uint32_t dynamic_shared_bytes;
    const void *parameters;   /* laid out as the attributes say; copied */
    uint32_t resident_blocks; /* how many the GPU holds at once */
    uint32_t stack_bytes;     /* for each thread, where recursion leaves the need unknown */
    uint64_t workspace;       /* of a cooperative launch: the address of its grid barrier's mapped, zeroed words */
    bool depends;             /* griddepcontrol.wait holds its threads until fp_grid_release */
};

enum fp_grid_state {
    FP_GRID_RUNNING,
    FP_GRID_DONE,
    FP_GRID_ILLEGAL_ADDRESS,
    FP_GRID_MISALIGNED_ADDRESS,
    FP_GRID_ILLEGAL_INSTRUCTION,
    FP_GRID_STACK_OVERFLOW,
    FP_GRID_TRAPPED,
    FP_GRID_ASSERTED,
    FP_GRID_DEADLOCKED,
    FP_GRID_REFUSED, /* it reached something that the engine cannot compute */
};

struct fp_grid *fp_engine_start(struct fp_engine *engine, const struct fp_grid_config *config);
enum fp_grid_state fp_grid_state(const struct fp_grid *grid);
/* Of a grid that failed: what happened, to which thread and at which line. */
const char *fp_grid_failure(const struct fp_grid *grid);
/* Whether every block has run griddepcontrol.launch_dependents or has exited. */
bool fp_grid_triggered(const struct fp_grid *grid);
/* The grids that it depends on have ended. */
void fp_grid_release(struct fp_grid *grid);
/* It stops the grid if that still runs. */
void fp_grid_free(struct fp_grid *grid);

/* Runs the started grids for about a millisecond, or until one ends or triggers. All that they recorded is then in the
 * ring. Returns false if they seem only to wait. */
bool fp_engine_step(struct fp_engine *engine);
/* For when a step returned false and the driver has nothing more to start. If no thread can ever move again, this ends
 * the running grids as FP_GRID_DEADLOCKED and returns true. Memory is trusted not to change if its writers are at most
 * `stopped`. It runs the grids on to find out, so their states may change either way. */
bool fp_engine_end_deadlock(struct fp_engine *engine, enum fp_writers stopped);
/* The GPU's clock. It follows the work done, so it repeats with the seed. */
uint64_t fp_engine_nanoseconds(const struct fp_engine *engine);

#endif
