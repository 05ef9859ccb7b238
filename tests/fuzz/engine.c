/* PTX text, which the engine decodes and runs for a moment. Whatever that does, it must stay in the memory it is given.
 */
#include "tests/fuzz/harness.h"
#include "tests/helpers/device_heap.h"

enum { MEMORY_BYTES = 1 << 16, MOST_KERNELS = 2, STEPS = 2 };

/* Every word of its parameters points at the memory. */
static void run_kernel(struct fp_engine *engine, struct fp_engine_kernel *kernel, const struct device_heap *heap)
{
    if (!kernel || fp_engine_attributes(kernel)->refusal)
        return;
    size_t count = fp_engine_attributes(kernel)->parameter_bytes / sizeof(uint64_t) + 1;
    uint64_t *parameters = FP_NEW(parameters, count);
    for (size_t i = 0; i < count; i++)
        parameters[i] = (uintptr_t)heap->start;
    struct fp_grid_config config = {
        kernel, {2, 1, 1}, {40, 1, 1}, {2, 1, 1}, .parameters = parameters, .resident_blocks = 2};
    struct fp_grid *grid = fp_engine_start(engine, &config);
    for (unsigned i = 0; i < STEPS && fp_engine_step(engine); i++)
        continue;
    fp_grid_free(grid);
    free(parameters);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char *text = fp_format("%.*s", (int)size, size ? (const char *)data : "");
    struct device_heap heap = {.size = MEMORY_BYTES};
    struct fp_engine *engine =
        engine_on_heap(&heap, (struct fp_engine_options){.sm = 90, .multiprocessors = 2, .seeded = true, .seed = size});
    struct fp_error err;
    struct fp_engine_module *module = fp_engine_load(engine, &text, 1, &err);
    if (module) {
        unsigned left = MOST_KERNELS;
        FP_EACH (symbol, fp_engine_program(module)->symbols) {
            if (symbol->kind != FP_SYMBOL_KERNEL || !left)
                continue;
            left--;
            char *name = fp_format("%.*s", FP_TOKEN_TEXT(&symbol->name));
            run_kernel(engine, fp_engine_kernel(module, name), &heap);
            free(name);
        }
        fp_engine_unload(module);
    }
    fp_engine_free(engine);
    munmap(heap.start, heap.size);
    free(text);
    return 0;
}
