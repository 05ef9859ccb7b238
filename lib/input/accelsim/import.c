#include "lib/input/accelsim/import.h"

#include "tracefmt/version1.h"

#include <stdarg.h>
#include <stdio.h>

bool fp_sass_start(struct fp_sass_import *import, uint32_t sm, struct fp_error *err)
{
    if (import->started)
        return true;
    import->started = true;
    struct fp_event header = {FP_EVENT_HEADER, .header = {.device = "Accel-Sim trace", .sm = sm, .unordered = true}};
    bool ok = fp_writer_event(import->writer, &header, err);
    FP_EACH (event, import->waiting)
        ok = ok && fp_writer_event(import->writer, event, err);
    return ok;
}

bool fp_sass_event(struct fp_sass_import *import, const struct fp_event *event, struct fp_error *err)
{
    if (import->started)
        return fp_writer_event(import->writer, event, err);
    FP_PUSH(import->waiting) = *event;
    return true;
}

bool fp_sass_gap(struct fp_sass_import *import, uint32_t launch, struct fp_error *err, const char *format, ...)
{
    char reason[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);
    const char *kept = import->started ? reason : fp_arena_copy(&import->reasons, reason, strlen(reason) + 1);
    return fp_sass_event(import, &(struct fp_event){FP_EVENT_GAP, .gap = {launch, kept}}, err);
}

bool fp_sass_site(struct fp_sass_import *import, const struct fp_sass_site *site, uint32_t *index, struct fp_error *err)
{
    size_t known = import->sites.items.count;
    *index = fp_intern(&import->sites, site, sizeof *site);
    if (*index < known)
        return true;
    const char *kernel = import->names.items.at[site->kernel].bytes, *name = import->names.items.at[site->opcode].bytes;
    char *opcode = site->pc == FP_SASS_NO_PC ? fp_copy_string(name) : fp_format("%s at pc 0x%04x", name, site->pc);
    /* The format has line numbers but no file names: the kernel's name keeps two kernels' lines apart. */
    struct fp_frame frame = {.file = kernel, .line = site->line};
    struct fp_event event = {FP_EVENT_SITE, .site = {.id = *index,
                                                     .op = site->op,
                                                     .order = site->order,
                                                     .scope = site->scope,
                                                     .rmw = site->rmw,
                                                     .modifiers = fp_version1_modifiers(site->op, name),
                                                     .size = site->size,
                                                     .pending = site->pending,
                                                     .opcode = opcode,
                                                     .function = kernel,
                                                     .stack = &frame,
                                                     .depth = site->line != 0}};
    bool ok = fp_writer_event(import->writer, &event, err);
    free(opcode);
    return ok;
}

static bool fail_without_kernel(const struct fp_sass_import *import, const char *name, struct fp_error *err)
{
    FP_EACH (event, import->waiting)
        if (event->type == FP_EVENT_GAP)
            return fp_fail(err, "%s; no kernel could be read", event->gap.reason);
    return fp_fail(err, "%s: names no kernel file", name);
}

bool fp_sass_finish(struct fp_sass_import *import, bool ok, const char *name, struct fp_error *err)
{
    if (ok)
        ok = import->started ? fp_writer_event(import->writer, &(struct fp_event){.type = FP_EVENT_END}, err)
                             : fail_without_kernel(import, name, err);
    free(import->waiting.at);
    fp_arena_free(&import->reasons);
    fp_interner_free(&import->names);
    fp_interner_free(&import->sites);
    fp_interner_free(&import->first_files);
    fp_interner_free(&import->covered);
    fp_interner_free(&import->contexts);
    return ok;
}
