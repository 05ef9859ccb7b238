/* Writes the sites of the launched kernels to the trace. */
#include "lib/tracer/recorder/recording.h"

#include "lib/support/assert.h"
static uint32_t add_frames(struct fp_recording *recording, const struct fp_site_table *table, uint32_t number,
                           struct fp_frame *stack, uint32_t depth)
{
    for (; number && depth < FP_MAX_FRAMES; number = table->frames.at[number - 1].caller) {
        const struct fp_ptx_frame *frame = &table->frames.at[number - 1];
        const char *file = table->strings.at + frame->file;
        stack[depth++] = (struct fp_frame){.file = file,
                                           .line = frame->line,
                                           .text_hash = fp_source_line_hash(&recording->sources, file, frame->line)};
    }
    return depth;
}

/* Returns 1 more than its index. `call` may be NULL. */
static uint32_t write_site(struct fp_recording *recording, const struct fp_site_table *table,
                           const struct fp_ptx_site *from, const struct fp_ptx_site *call, bool polls)
{
    struct fp_frame stack[FP_MAX_FRAMES];
    struct fp_site site = {.id = recording->site_count++,
                           .op = from->op,
                           .order = from->order,
                           .scope = from->scope,
                           .rmw = from->rmw,
                           .modifiers = from->modifiers,
                           .used_bytes = from->used_bytes,
                           .size = from->size,
                           .pending = from->pending,
                           .counts = from->counts,
                           .stores_constant = from->stores_constant,
                           .constant = from->constant,
                           .polls = from->polls || polls,
                           .opcode = table->strings.at + from->opcode,
                           .function = table->strings.at + from->function,
                           .stack = stack,
                           .depth = add_frames(recording, table, from->frame, stack, 0)};
    if (call)
        site.depth = add_frames(recording, table, call->frame, stack, site.depth);
    fp_recording_event(recording, &(struct fp_event){FP_EVENT_SITE, .site = site});
    return recording->site_count;
}

static void define_site(struct fp_recording *recording, const struct fp_site_table *table, uint32_t *indexes,
                        size_t number)
{
    FP_ASSERT(number + table->sites.at[number].companions < table->sites.count);
    if (!indexes[number] && table->sites.at[number].form < FP_FORM_START)
        indexes[number] = write_site(recording, table, &table->sites.at[number], NULL, false);
}

static bool is_advisable(const struct fp_ptx_site *site)
{
    return site->scope && site->op != FP_OP_UNSUPPORTED && !(fp_op_traits[site->op] & FP_ASYNC);
}

/* Advice must know of every copy of a fence or an atomic, so those of the module's other kernels are defined too. */
const uint32_t *fp_define_sites(struct fp_recording *recording, const struct fp_known_kernel *kernel)
{
    const struct fp_site_table *table = &kernel->module->table;
    while (recording->site_indexes.count < kernel->module->number)
        FP_PUSH(recording->site_indexes) = NULL;
    uint32_t **indexes = &recording->site_indexes.at[kernel->module->number - 1];
    bool is_new_module = !*indexes;
    if (is_new_module)
        FP_NEW(*indexes, table->sites.count);
    uint32_t *defined = fp_map_slot(&recording->defined_kernels, (uintptr_t)kernel, 0);
    FP_EACH (range, kernel->prepared.sites)
        for (size_t i = 0; i < range->count && !*defined; i++)
            define_site(recording, table, *indexes, range->first + i);
    *defined = 1;
    for (size_t i = 0; i < table->sites.count && is_new_module; i++)
        if (is_advisable(&table->sites.at[i]))
            define_site(recording, table, *indexes, i);
    return *indexes;
}

void fp_define_called_site(struct fp_recording *recording, const struct fp_open_launch *launch, uint64_t fields)
{
    const struct fp_site_table *table = &launch->kernel->module->table;
    uint32_t site = fp_head_field(fields, 0, FP_SITE_BITS),
             caller = fp_head_field(fields, FP_HEAD_CALLER, FP_SITE_BITS);
    uint32_t call_number = caller & ~(uint32_t)FP_CALLER_POLLS;
    if (!launch->site_indexes || site >= table->sites.count || call_number > table->sites.count ||
        !launch->site_indexes[site] || fp_site_index(recording, launch, fields))
        return;
    const struct fp_ptx_site *from = &table->sites.at[site],
                             *call = call_number ? &table->sites.at[call_number - 1] : NULL;
    *fp_map_slot(&recording->called_sites, launch->site_indexes[site], caller) =
        write_site(recording, table, from, call, caller & FP_CALLER_POLLS);
    for (unsigned i = 1; i <= from->companions; i++)
        write_site(recording, table, from + i, call, false);
}
