/* An x86-64 ELF program or library, read into memory. Addresses are the file's own. */
#ifndef COLLECT_X86_IMAGE_H
#define COLLECT_X86_IMAGE_H

#include <elf.h>

#include "base/bytes.h"
#include "base/map.h"
#include "base/vec.h"

struct image_symbol {
    const char *name;
    uint64_t address;
    uint64_t size;
};

struct address_range {
    uint64_t start;
    uint64_t end;
};

/* Texts point into `file`. */
struct image {
    struct bytes file;
    Elf64_Ehdr header;
    VEC(Elf64_Phdr) segments;
    struct address_range loaded;
    VEC(struct image_symbol) functions;
    VEC(struct address_range) stubs; /* the procedure linkage tables */
    struct map import_of_slot;       /* the offset in `file` of the name that a GOT slot is for */
    struct map pointer_at;           /* what the loader relocates a word to */
    const char *search_path;         /* its RUNPATH or RPATH, or NULL */
};

/* Says in the user's terms why a file cannot be traced. Call image_close() even if this fails. */
bool image_open(struct image *image, const char *path, struct error *error);

void image_close(struct image *image);

/* The first segment of that type, or NULL. */
const Elf64_Phdr *image_segment(const struct image *image, uint32_t type);

/* The bytes from `address` to the end of their segment; empty if the file has none there. */
struct slice image_bytes(const struct image *image, uint64_t address);

bool image_is_code(const struct image *image, uint64_t address);

/* The symbol that the loader puts into the GOT slot at `address`, or NULL. */
const char *image_import(const struct image *image, uint64_t address);

#endif
