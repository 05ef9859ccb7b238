/* The layout of a fatbin, and of the wrapper that the runtime puts around it. */
#ifndef FP_LIB_IMAGE_FATBIN_H
#define FP_LIB_IMAGE_FATBIN_H
#include <stdint.h>

#define FP_FATBIN_MAGIC 0xba55ed50U
#define FP_WRAPPER_MAGIC 0x466243b1U
enum { FP_WRAPPER_LINKED = 2 };

struct fp_fatbin_wrapper {
    uint32_t magic, version;
    const void *fatbin;
    const void *const *inputs; /* of a linked one: the fatbins that it was linked from, and a NULL */
};

struct fp_fatbin_header {
    uint32_t magic;
    uint16_t version, header_size;
    uint64_t size; /* of the entries after the header */
};

enum { FP_ENTRY_PTX = 1, FP_ENTRY_CUBIN = 2 };
enum {
    FP_ENTRY_LZ4 = 0x2000,
    FP_ENTRY_ZSTD = 0x8000,
    FP_ENTRY_ONE_ARCHITECTURE = 0x100000,
    FP_ENTRY_ONE_FAMILY = 0x200000
};

struct fp_fatbin_entry {
    uint16_t kind, version;
    uint32_t header_size;
    uint64_t size;
    uint32_t packed_size, unused[2], sm;
    uint32_t name_offset, name_size;
    uint64_t flags, reserved, unpacked_size;
};

#endif
