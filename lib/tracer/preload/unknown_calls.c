#include "lib/tracer/preload/unknown_calls.h"

#include "lib/tracer/preload/call_kinds.h"
#include "lib/tracer/preload/channel.h"
#include "lib/tracer/preload/driver.h"
#include "lib/tracer/preload/text.h"

#include <link.h>
#include <string.h>
#include <sys/mman.h>

/* A wrapper does not know its function's type. It passes on more words than any takes, and leaves floats alone. */
typedef uintptr_t word;
#define FIVE(type, prefix) type prefix##0, type prefix##1, type prefix##2, type prefix##3, type prefix##4
#define WORDS(type) FIVE(type, a), FIVE(type, b), FIVE(type, c), FIVE(type, d)
typedef CUresult any_function(WORDS(word));

// clang-format off
#define EIGHT(EACH, n) EACH(n##0) EACH(n##1) EACH(n##2) EACH(n##3) EACH(n##4) EACH(n##5) EACH(n##6) EACH(n##7)
/* In octal. */
#define EACH_WRAPPER(EACH) \
    EIGHT(EACH, 00) EIGHT(EACH, 01) EIGHT(EACH, 02) EIGHT(EACH, 03) EIGHT(EACH, 04) EIGHT(EACH, 05) \
    EIGHT(EACH, 06) EIGHT(EACH, 07) EIGHT(EACH, 010) EIGHT(EACH, 011) EIGHT(EACH, 012) EIGHT(EACH, 013) \
    EIGHT(EACH, 014) EIGHT(EACH, 015) EIGHT(EACH, 016) EIGHT(EACH, 017)
// clang-format on
enum { WRAPPERS = 128 };

static struct watched {
    any_function *_Atomic function;
    char *_Atomic reason;
} watched[WRAPPERS];

static CUresult note_call(const struct watched *call, CUresult result)
{
    if (result == CUDA_SUCCESS)
        fp_note_unseen(call->reason);
    return result;
}

#define DEFINE_WRAPPER(n)                                            \
    static CUresult wrapper_##n(WORDS(word))                         \
    {                                                                \
        return note_call(&watched[n], watched[n].function(WORDS())); \
    }
EACH_WRAPPER(DEFINE_WRAPPER)

#define NAME_WRAPPER(n) wrapper_##n,
static any_function *const wrappers[WRAPPERS] = {EACH_WRAPPER(NAME_WRAPPER)};

/* It takes no lock, as the caller may hold the dynamic linker's. */
void *fp_watch_call(const char *name, void *function)
{
    if (fp_kind_of_call(name) == FP_CALL_HARMLESS)
        return function;
    for (unsigned i = 0; i < WRAPPERS; i++) {
        any_function *known = NULL;
        if (!atomic_compare_exchange_strong(&watched[i].function, &known, (any_function *)function) &&
            (void *)known != function)
            continue;
        if (!watched[i].reason)
            watched[i].reason = fp_text("the program called %s, whose effects are not recorded", name);
        return (void *)wrappers[i];
    }
    fp_note_gap("the program looked up more unknown functions of the driver than can be watched");
    return function;
}

/* What the dynamic section of one loaded file says. */
struct imports {
    const struct dl_phdr_info *file;
    const char *strings;
    const ElfW(Sym) * symbols;
    const ElfW(Rela) * relocations[2];
    size_t bytes[2];
    uintptr_t sealed_from, sealed_to; /* made read-only after it was relocated */
};

static void replace_import(const struct imports *imports, uintptr_t slot, void *function)
{
    uintptr_t page_size = (uintptr_t)getpagesize(), page = slot & -page_size;
    bool sealed = page >= (imports->sealed_from & -page_size) && page < (imports->sealed_to & -page_size);
    if (sealed && mprotect((void *)page, page_size, PROT_READ | PROT_WRITE) != 0) {
        fp_note_gap("the program is linked to a function of the driver whose effects are not recorded");
        return;
    }
    __atomic_store_n((void **)slot, function, __ATOMIC_RELAXED);
    if (sealed)
        mprotect((void *)page, page_size, PROT_READ);
}

static void watch_import(const struct imports *imports, const ElfW(Rela) * relocation)
{
    const ElfW(Sym) *symbol = &imports->symbols[ELF64_R_SYM(relocation->r_info)];
    const char *name = imports->strings + symbol->st_name;
    if (symbol->st_shndx != SHN_UNDEF || !fp_may_be_driver_function(name) || fp_kind_of_call(name) == FP_CALL_HARMLESS)
        return;
    /* Where there is a stand-in, that is what the name is bound to. */
    void *function = fp_real_dlsym(fp_driver.library, name);
    if (function && !fp_is_stood_in_for(name))
        replace_import(imports, imports->file->dlpi_addr + relocation->r_offset, fp_watch_call(name, function));
}

static void watch_section(struct imports *imports, const ElfW(Dyn) * section)
{
    for (const ElfW(Dyn) *entry = section; entry->d_tag != DT_NULL; entry++) {
        bool for_calls = entry->d_tag == DT_JMPREL || entry->d_tag == DT_PLTRELSZ;
        if (entry->d_tag == DT_STRTAB)
            imports->strings = (const char *)entry->d_un.d_ptr;
        else if (entry->d_tag == DT_SYMTAB)
            imports->symbols = (const ElfW(Sym) *)entry->d_un.d_ptr;
        else if (entry->d_tag == DT_RELA || entry->d_tag == DT_JMPREL)
            imports->relocations[for_calls] = (const ElfW(Rela) *)entry->d_un.d_ptr;
        else if (entry->d_tag == DT_RELASZ || entry->d_tag == DT_PLTRELSZ)
            imports->bytes[for_calls] = entry->d_un.d_val;
    }
    if (!imports->strings || !imports->symbols)
        return;
    bool needs_driver = false;
    for (const ElfW(Dyn) *entry = section; entry->d_tag != DT_NULL; entry++)
        needs_driver |= entry->d_tag == DT_NEEDED && strcmp(imports->strings + entry->d_un.d_val, FP_DRIVER_FILE) == 0;
    for (unsigned list = 0; list < 2 && needs_driver; list++)
        for (size_t i = 0; imports->relocations[list] && i < imports->bytes[list] / sizeof(ElfW(Rela)); i++)
            watch_import(imports, &imports->relocations[list][i]);
}

static int watch_file(struct dl_phdr_info *file, size_t size, void *loads_seen)
{
    (void)size;
    if (file->dlpi_adds == *(unsigned long long *)loads_seen)
        return 1;
    ((unsigned long long *)loads_seen)[1] = file->dlpi_adds;
    struct imports imports = {.file = file};
    const ElfW(Dyn) *section = NULL;
    for (const ElfW(Phdr) *segment = file->dlpi_phdr; segment < file->dlpi_phdr + file->dlpi_phnum; segment++) {
        /* The dynamic linker turns a section's offsets into addresses only if it can write to it. */
        if (segment->p_type == PT_DYNAMIC && segment->p_flags & PF_W)
            section = (const ElfW(Dyn) *)(file->dlpi_addr + segment->p_vaddr);
        if (segment->p_type == PT_GNU_RELRO) {
            imports.sealed_from = file->dlpi_addr + segment->p_vaddr;
            imports.sealed_to = imports.sealed_from + segment->p_memsz;
        }
    }
    if (section)
        watch_section(&imports, section);
    return 0;
}

void fp_watch_imports(void)
{
    static _Atomic unsigned long long loads_seen;
    unsigned long long before_and_now[2] = {loads_seen, loads_seen};
    dl_iterate_phdr(watch_file, before_and_now);
    loads_seen = before_and_now[1];
}
