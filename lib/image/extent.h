/* How long the images are that a program hands to the driver by their addresses alone. It needs nothing but libc. */
#ifndef FP_LIB_IMAGE_EXTENT_H
#define FP_LIB_IMAGE_EXTENT_H
#include "lib/image/fatbin.h"

#include <elf.h>
#include <stdbool.h>
#include <string.h>

static inline size_t fp_elf_size(const void *image)
{
    Elf64_Ehdr header;
    memcpy(&header, image, sizeof header);
    size_t size = header.e_shoff + (size_t)header.e_shnum * header.e_shentsize;
    size_t segments_end = header.e_phoff + (size_t)header.e_phnum * header.e_phentsize;
    for (size_t i = 0; i < header.e_shnum; i++) {
        Elf64_Shdr section;
        memcpy(&section, (const char *)image + header.e_shoff + i * header.e_shentsize, sizeof section);
        if (section.sh_type == SHT_PROGBITS && section.sh_offset + section.sh_size > size)
            size = section.sh_offset + section.sh_size;
    }
    return size > segments_end ? size : segments_end;
}

static inline bool fp_image_starts_with(const void *image, uint32_t magic)
{
    return strncmp(image, (const char *)&magic, sizeof magic) == 0;
}

/* Of a fatbin, a cubin or a PTX text, whose own sizes are believed. */
static inline size_t fp_image_size(const void *image)
{
    if (fp_image_starts_with(image, FP_FATBIN_MAGIC)) {
        struct fp_fatbin_header header;
        memcpy(&header, image, sizeof header);
        return header.header_size + header.size;
    }
    return strncmp(image, ELFMAG, SELFMAG) == 0 ? fp_elf_size(image) : strlen(image);
}

/* The fatbins with a wrapper's PTX, by `index` from 0 until this returns NULL. After a device link those are its
 * inputs. */
static inline const void *fp_wrapped_image(const struct fp_fatbin_wrapper *wrapper, size_t index)
{
    bool linked = wrapper->version == FP_WRAPPER_LINKED && wrapper->inputs && *wrapper->inputs;
    return linked ? wrapper->inputs[index] : index ? NULL : wrapper->fatbin;
}

#endif
