/* An x86-64 ELF program or library, read into memory. Addresses exclude the load bias. */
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

/* Its strings are valid until image_close(). */
struct image {
    struct bytes file;
    struct Elf *elf; /* libelf's view of `file` */
    Elf64_Ehdr header;
    VEC(Elf64_Phdr) segments;
    struct address_range loaded;
    VEC(struct image_symbol) functions;
    VEC(struct address_range) stubs; /* the PLT sections */
    struct map import_of_slot;       /* the symbol name of each GOT slot */
    struct map pointer_at;           /* what the loader relocates a word to */
    const char *search_path;         /* its RUNPATH or RPATH, or NULL */
};

/* The error explains why a file cannot be traced. Call image_close() even if this fails. */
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
