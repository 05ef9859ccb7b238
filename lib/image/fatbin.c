#include "lib/image/fatbin.h"

#include "lib/image/image.h"

#include <elf.h>
#include <fcntl.h>
#include <gelf.h>
#include <lz4.h>
#include <unistd.h>
#include <zstd.h>

/* The most that each method can expand. */
enum { LZ4_RATIO = 256, ZSTD_RATIO = 1 << 15 };

struct choice {
    struct fp_fatbin_entry entry;
    const uint8_t *payload;
    int rank;
};

void fp_texts_free(fp_texts *texts)
{
    FP_EACH (text, *texts)
        free(*text);
    free(texts->at);
    *texts = (fp_texts){0};
}

/* The whole fatbin that `bytes` start with, or an empty image. */
static struct fp_image leading_fatbin(struct fp_image bytes, struct fp_fatbin_header *header)
{
    if (bytes.size < sizeof *header)
        return (struct fp_image){0};
    memcpy(header, bytes.bytes, sizeof *header);
    bool whole = header->magic == FP_FATBIN_MAGIC && header->header_size >= sizeof *header &&
                 header->header_size <= bytes.size && header->size <= bytes.size - header->header_size;
    return (struct fp_image){bytes.bytes, whole ? header->header_size + header->size : 0};
}

/* 0 for an entry of no use. As in the driver, code for this very GPU wins over code for any. */
static int rank_of(const struct fp_fatbin_entry *entry, struct fp_gpu_target target)
{
    bool special = entry->flags & (FP_ENTRY_ONE_ARCHITECTURE | FP_ENTRY_ONE_FAMILY);
    bool runs = entry->flags & FP_ENTRY_ONE_ARCHITECTURE ? entry->sm == target.sm
                                                         : !special || entry->sm / 10 == target.sm / 10;
    if (entry->kind == FP_ENTRY_PTX)
        return entry->sm == target.virtual_sm && runs ? 1 + special : 0;
    return entry->kind == FP_ENTRY_CUBIN && entry->sm / 10 == target.sm / 10 && entry->sm <= target.sm && runs
               ? (int)(1 + 2 * (entry->sm % 10) + special)
               : 0;
}

/* The result has a NUL after its *size bytes. */
static char *unpack(const struct choice *choice, size_t *size, struct fp_error *err)
{
    const struct fp_fatbin_entry *entry = &choice->entry;
    bool zstd = entry->flags & FP_ENTRY_ZSTD, packed = zstd || entry->flags & FP_ENTRY_LZ4;
    *size = packed ? entry->unpacked_size : entry->size;
    if (*size > FP_MAX_PTX_BYTES) {
        fp_fail(err, "an entry of the fatbin is over the limit of 1 GiB");
        return NULL;
    }
    bool ok = !packed || (entry->packed_size <= FP_MIN(entry->size, FP_MAX_PTX_BYTES) &&
                          *size / (zstd ? ZSTD_RATIO : LZ4_RATIO) <= entry->packed_size);
    char *bytes = fp_alloc(ok ? *size + 1 : 1, 1);
    if (!packed)
        memcpy(bytes, choice->payload, *size);
    else if (zstd)
        ok = ok && ZSTD_decompress(bytes, *size, choice->payload, entry->packed_size) == *size;
    else
        ok = ok && LZ4_decompress_safe((const char *)choice->payload, bytes, (int)entry->packed_size, (int)*size) ==
                       (int)*size;
    if (ok)
        return bytes;
    free(bytes);
    fp_fail(err, "an entry of the fatbin does not decompress");
    return NULL;
}

static bool choose_entries(struct fp_image image, struct fp_gpu_target target, struct choice *ptx, struct choice *cubin)
{
    struct fp_fatbin_header header;
    image = leading_fatbin(image, &header);
    if (!image.size)
        return false;
    for (size_t at = header.header_size; at < image.size;) {
        struct choice next;
        if (image.size - at < sizeof next.entry)
            return false;
        memcpy(&next.entry, image.bytes + at, sizeof next.entry);
        if (next.entry.header_size < sizeof next.entry || next.entry.header_size > image.size - at ||
            next.entry.size > image.size - at - next.entry.header_size)
            return false;
        next.payload = image.bytes + at + next.entry.header_size;
        next.rank = rank_of(&next.entry, target);
        struct choice *best = next.entry.kind == FP_ENTRY_PTX ? ptx : cubin;
        if (next.rank > best->rank)
            *best = next;
        at += next.entry.header_size + next.entry.size;
    }
    return true;
}

static bool add_cubin(const struct choice *cubin, fp_texts *texts, struct fp_error *err)
{
    size_t size;
    char *bytes = unpack(cubin, &size, err);
    bool ok = bytes && fp_cubin_ptx((struct fp_image){(uint8_t *)bytes, size}, texts, err);
    free(bytes);
    return ok;
}

static bool fatbin_ptx(struct fp_image image, struct fp_gpu_target target, fp_texts *texts, struct fp_error *err)
{
    struct choice ptx = {0}, cubin = {0};
    if (!choose_entries(image, target, &ptx, &cubin))
        return fp_fail(err, "the fatbin is damaged");
    /* Code for sm_90a reports the same architecture as code for sm_90, but the PTX of that would not do. */
    uint64_t special = FP_ENTRY_ONE_ARCHITECTURE | FP_ENTRY_ONE_FAMILY;
    if (!ptx.rank || (cubin.entry.flags & special && !(ptx.entry.flags & special)))
        return !cubin.rank || add_cubin(&cubin, texts, err);
    size_t size;
    char *text = unpack(&ptx, &size, err);
    if (text)
        FP_PUSH(*texts) = text;
    return text;
}

bool fp_image_ptx(struct fp_image image, struct fp_gpu_target target, fp_texts *texts, struct fp_error *err)
{
    uint32_t magic = 0;
    if (image.size >= sizeof magic)
        memcpy(&magic, image.bytes, sizeof magic);
    if (magic == FP_FATBIN_MAGIC)
        return fatbin_ptx(image, target, texts, err);
    if (memcmp(&magic, ELFMAG, SELFMAG) == 0)
        return fp_cubin_ptx(image, texts, err);
    if (image.size && image.size <= FP_MAX_PTX_BYTES && memmem(image.bytes, image.size, ".version", strlen(".version")))
        FP_PUSH(*texts) = fp_format("%.*s", (int)image.size, (const char *)image.bytes);
    return true;
}

static void each_in_section(const Elf_Data *data, void (*visit)(void *, struct fp_image), void *context)
{
    for (size_t at = 0; data && data->d_buf && at < data->d_size;) {
        struct fp_fatbin_header header;
        struct fp_image fatbin =
            leading_fatbin((struct fp_image){(uint8_t *)data->d_buf + at, data->d_size - at}, &header);
        if (fatbin.size)
            visit(context, fatbin);
        at += fatbin.size ? (fatbin.size + 7) / 8 * 8 : 8;
    }
}

void fp_each_fatbin(const char *path, const char *section, void (*visit)(void *, struct fp_image), void *context)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return;
    elf_version(EV_CURRENT);
    Elf *elf = elf_begin(fd, ELF_C_READ_MMAP, NULL);
    size_t names;
    for (Elf_Scn *scn = NULL; elf && elf_getshdrstrndx(elf, &names) == 0 && (scn = elf_nextscn(elf, scn));) {
        GElf_Shdr header;
        const char *name = gelf_getshdr(scn, &header) ? elf_strptr(elf, names, header.sh_name) : NULL;
        if (name && strcmp(name, section) == 0)
            each_in_section(elf_rawdata(scn, NULL), visit, context);
    }
    elf_end(elf);
    close(fd);
}
