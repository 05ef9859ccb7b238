/* A cubin built with line information holds its PTX, less the .loc directives. Two line tables map its machine code to
 * lines of that text and of the source, which is enough to put them back. */
#include "lib/image/image.h"
#include "lib/support/map.h"
#include "lib/support/search.h"
#include "lib/text/safe.h"

#include <elfutils/libdw.h>
#include <gelf.h>

#define TEXT_SECTION ".nv_debug_ptx_txt"
enum { MAX_INLINING = 64 };

/* A line table, read from a private copy of the cubin. */
struct table {
    char *copy;
    Elf *elf;
    Dwarf *dwarf;
    Dwarf_Lines *lines;
    size_t count;
};

static const char *name_of(Elf *elf, Elf_Scn *scn, GElf_Shdr *header)
{
    size_t names;
    const char *name = gelf_getshdr(scn, header) && elf_getshdrstrndx(elf, &names) == 0
                           ? elf_strptr(elf, names, header->sh_name)
                           : NULL;
    return name ? name : "";
}

static Elf_Scn *find_section(Elf *elf, const char *name, GElf_Shdr *header)
{
    Elf_Scn *scn = NULL;
    while ((scn = elf_nextscn(elf, scn)) && strcmp(name_of(elf, scn, header), name) != 0)
        continue;
    return scn;
}

/* Every function's addresses start at 0. This keeps them apart, by adding its section's number above them. */
static void relocate(Elf *elf, Elf_Scn *relocations, const GElf_Shdr *header, Elf_Data *lines)
{
    Elf_Data *entries = elf_getdata(relocations, NULL), *symbols = elf_getdata(elf_getscn(elf, header->sh_link), NULL);
    for (int i = 0; entries && symbols; i++) {
        GElf_Rela entry = {0};
        GElf_Rel plain;
        GElf_Sym symbol;
        if (header->sh_type == SHT_REL && gelf_getrel(entries, i, &plain))
            entry = (GElf_Rela){plain.r_offset, plain.r_info, 0};
        else if (header->sh_type == SHT_REL || !gelf_getrela(entries, i, &entry))
            return;
        if (!gelf_getsym(symbols, (int)GELF_R_SYM(entry.r_info), &symbol) || lines->d_size < sizeof(uint64_t) ||
            entry.r_offset > lines->d_size - sizeof(uint64_t))
            continue;
        uint64_t address = ((uint64_t)symbol.st_shndx << 32) + symbol.st_value + (uint64_t)entry.r_addend;
        memcpy((char *)lines->d_buf + entry.r_offset, &address, sizeof address);
    }
}

/* libdw reads only the section called .debug_line, so `section` is given that name. */
static void open_table(struct fp_image cubin, const char *section, struct table *table)
{
    table->copy = memcpy(fp_alloc(cubin.size, 1), cubin.bytes, cubin.size);
    Elf *elf = table->elf = elf_memory(table->copy, cubin.size);
    GElf_Shdr standard_header, wanted_header, header;
    Elf_Scn *standard = find_section(elf, ".debug_line", &standard_header);
    Elf_Scn *wanted = find_section(elf, section, &wanted_header);
    Elf_Data *data = standard && wanted ? elf_getdata(wanted, NULL) : NULL;
    if (!data || !data->d_buf)
        return;
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));)
        if (gelf_getshdr(scn, &header) && (header.sh_type == SHT_REL || header.sh_type == SHT_RELA) &&
            header.sh_info == elf_ndxscn(wanted))
            relocate(elf, scn, &header, data);
    wanted_header.sh_name = standard_header.sh_name;
    standard_header.sh_name = 0;
    gelf_update_shdr(standard, &standard_header);
    gelf_update_shdr(wanted, &wanted_header);
    table->dwarf = dwarf_begin_elf(elf, DWARF_C_READ, NULL);
    Dwarf_Off next;
    Dwarf_CU *unit = NULL;
    if (!table->dwarf || dwarf_next_lines(table->dwarf, 0, &next, &unit, NULL, NULL, &table->lines, &table->count) != 0)
        table->count = 0;
}

static void close_table(struct table *table)
{
    dwarf_end(table->dwarf);
    elf_end(table->elf);
    free(table->copy);
}

static Dwarf_Addr address_of(const struct table *table, size_t row)
{
    Dwarf_Addr address = 0;
    dwarf_lineaddr(dwarf_onesrcline(table->lines, row), &address);
    return address;
}

static uint32_t line_of(Dwarf_Line *row)
{
    int line = 0;
    bool ends = false;
    dwarf_lineno(row, &line);
    dwarf_lineendsequence(row, &ends);
    return ends ? 0 : (uint32_t)line;
}

/* The row of the call that a row was inlined at, or NULL. libdw counts that from the start of the table, but the
 * compiler from the start of the function's rows. */
static Dwarf_Line *caller_of(const struct table *table, Dwarf_Line *row)
{
    Dwarf_Line *counted = dwarf_linecontext(table->lines, row);
    Dwarf_Addr address = 0;
    if (!counted || dwarf_lineaddr(row, &address) != 0)
        return NULL;
    size_t first, number;
    FP_LOWER_BOUND(first, table->count, address_of(table, first) >> 32 < address >> 32);
    FP_LOWER_BOUND(number, table->count, (char *)dwarf_onesrcline(table->lines, number) < (char *)counted);
    return first + number < table->count ? dwarf_onesrcline(table->lines, first + number) : NULL;
}

/* From each line of the PTX to 1 + the row of the source's table for its first machine instruction. */
static void match_rows(const struct table *text, const struct table *source, struct fp_map *rows)
{
    size_t passed = 0;
    for (size_t i = 0; i < text->count; i++) {
        Dwarf_Addr address = address_of(text, i);
        while (passed < source->count && address_of(source, passed) <= address)
            passed++;
        uint32_t line = line_of(dwarf_onesrcline(text->lines, i));
        if (passed && line && !fp_map_get(rows, line, 0))
            *fp_map_slot(rows, line, 0) = (uint32_t)passed;
    }
}

/* Writes the .loc of a row after those of its callers, and returns its position. */
static char *put_loc(FILE *out, const struct table *source, Dwarf_Line *row, struct fp_interner *files, unsigned depth)
{
    Dwarf_Line *caller = depth < MAX_INLINING ? caller_of(source, row) : NULL;
    char *inlined_at = caller ? put_loc(out, source, caller, files, depth + 1) : NULL;
    const char *file = dwarf_linesrc(row, NULL, NULL);
    file = file ? file : "";
    char *position = fp_format("%u %u 0", fp_intern(files, file, strlen(file)) + 1, *file ? line_of(row) : 0);
    fprintf(out, ".loc %s%s%s\n", position, caller ? ", function_name none, inlined_at " : "",
            caller ? inlined_at : "");
    free(inlined_at);
    return position;
}

static void put_files(FILE *out, const struct fp_interner *files)
{
    for (size_t i = 0; i < files->items.count; i++) {
        fprintf(out, ".file %zu \"", i + 1);
        for (const unsigned char *c = files->items.at[i].bytes; *c; c++)
            fprintf(out, *c == '"' || *c == '\\' || *c < ' ' ? "\\%03o" : "%c", *c);
        fputs("\"\n", out);
    }
}

/* The section has a NUL for each line end. A .loc may stand only where a statement could. */
static char *restore_text(const Elf_Data *data, const struct table *source, const struct fp_map *rows)
{
    struct fp_builder builder;
    struct fp_interner files = {0};
    FILE *out = fp_builder_open(&builder);
    uint32_t number = 0;
    size_t depth = 0;
    char last = 0;
    for (const char *line = data->d_buf, *end = line + data->d_size; line < end;) {
        size_t size = strnlen(line, (size_t)(end - line));
        uint32_t row = fp_map_get(rows, ++number, 0);
        if (row && depth && strchr(";{}:", last))
            free(put_loc(out, source, dwarf_onesrcline(source->lines, row - 1), &files, 0));
        fprintf(out, "%.*s\n", (int)size, line);
        for (size_t i = 0; i < size && !(line[i] == '/' && i + 1 < size && line[i + 1] == '/'); i++) {
            depth += (size_t)((line[i] == '{') - (line[i] == '}' && depth));
            if ((unsigned char)line[i] > ' ')
                last = line[i];
        }
        line += FP_MIN(size + 1, (size_t)(end - line));
    }
    put_files(out, &files);
    fp_interner_free(&files);
    return fp_builder_close(&builder);
}

bool fp_cubin_ptx(struct fp_image cubin, fp_texts *texts, struct fp_error *err)
{
    elf_version(EV_CURRENT);
    /* libelf writes to the image only when asked to. */
    Elf *elf = elf_memory((char *)cubin.bytes, cubin.size);
    if (!elf || elf_kind(elf) != ELF_K_ELF) {
        elf_end(elf);
        return fp_fail(err, "the cubin is damaged");
    }
    FP_VEC(const Elf_Data *) found = {0};
    size_t total = 0;
    for (Elf_Scn *scn = NULL; (scn = elf_nextscn(elf, scn));) {
        GElf_Shdr header;
        bool is_text = strncmp(name_of(elf, scn, &header), TEXT_SECTION, strlen(TEXT_SECTION)) == 0;
        const Elf_Data *data = is_text ? elf_rawdata(scn, NULL) : NULL;
        if (data && data->d_buf && (total += data->d_size) <= cubin.size)
            FP_PUSH(found) = data;
    }
    struct table text = {0}, source = {0};
    struct fp_map rows = {0};
    /* A cubin linked from several texts has tables for each, with nothing to say which. */
    if (found.count == 1) {
        open_table(cubin, ".nv_debug_line_sass", &text);
        open_table(cubin, ".debug_line", &source);
        match_rows(&text, &source, &rows);
    }
    FP_EACH (data, found)
        FP_PUSH(*texts) = restore_text(*data, &source, &rows);
    close_table(&text);
    close_table(&source);
    fp_map_free(&rows);
    free(found.at);
    elf_end(elf);
    return true;
}
