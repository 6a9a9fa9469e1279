#include "collect/x86/image.h"

#include "base/file.h"

typedef VEC(Elf64_Shdr) section_list;

/* Empty unless all of it is in the file. */
static struct slice file_part(const struct image *image, uint64_t offset, uint64_t size)
{
    const struct bytes *file = &image->file;
    if (offset > file->length || size > file->length - offset)
        return slice_of("");
    return (struct slice){file->data + offset, size};
}

/* Copies a row of a table, which need not be aligned. False past the table's end. */
static bool read_row(struct slice table, size_t index, void *row, size_t size)
{
    if (index >= table.length / size)
        return false;
    memcpy(row, table.data + index * size, size);
    return true;
}

static struct slice section_bytes(const struct image *image, const section_list *sections,
                                  size_t index)
{
    if (index >= sections->count || sections->items[index].sh_type == SHT_NOBITS)
        return slice_of("");
    return file_part(image, sections->items[index].sh_offset, sections->items[index].sh_size);
}

static const char *text_in(struct slice table, uint64_t offset)
{
    return offset < table.length && memchr(table.data + offset, 0, table.length - offset)
               ? table.data + offset
               : "";
}

static void read_functions(struct image *image, struct slice table, struct slice names)
{
    Elf64_Sym symbol;
    for (size_t at = 0; read_row(table, at, &symbol, sizeof symbol); at++)
        if (ELF64_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
            vec_push(&image->functions, (struct image_symbol){text_in(names, symbol.st_name),
                                                              symbol.st_value, symbol.st_size});
}

static void read_relocations(struct image *image, const section_list *sections, size_t index)
{
    const struct slice table = section_bytes(image, sections, index);
    const size_t link = sections->items[index].sh_link;
    const struct slice symbols = section_bytes(image, sections, link);
    const struct slice names =
        symbols.length ? section_bytes(image, sections, sections->items[link].sh_link) : symbols;
    Elf64_Rela relocation;
    for (size_t at = 0; read_row(table, at, &relocation, sizeof relocation); at++) {
        const uint64_t type = ELF64_R_TYPE(relocation.r_info);
        Elf64_Sym symbol;
        if (type == R_X86_64_RELATIVE)
            map_set(&image->pointer_at, relocation.r_offset, (uint64_t)relocation.r_addend);
        if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
            !read_row(symbols, ELF64_R_SYM(relocation.r_info), &symbol, sizeof symbol))
            continue;
        const char *name = text_in(names, symbol.st_name);
        if (*name)
            map_set(&image->import_of_slot, relocation.r_offset,
                    (uint64_t)(name - image->file.data));
    }
}

static bool read_dynamic(struct image *image, struct slice table, struct slice names,
                         const char *path, struct error *error)
{
    Elf64_Dyn entry;
    for (size_t at = 0; read_row(table, at, &entry, sizeof entry); at++) {
        if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
            image->search_path = text_in(names, entry.d_un.d_val);
        if (entry.d_tag == DT_TEXTREL || (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_TEXTREL))
            return error_set(error, "the loader patches the code of %s, so it cannot be moved",
                             path);
    }
    return true;
}

static bool read_sections(struct image *image, const char *path, struct error *error)
{
    const struct slice table =
        file_part(image, image->header.e_shoff, image->header.e_shnum * sizeof(Elf64_Shdr));
    section_list sections = {0};
    Elf64_Shdr section;
    while (read_row(table, sections.count, &section, sizeof section))
        vec_push(&sections, section);
    if (!sections.count)
        error_set(error, "%s has no table of sections: it is packed, or cut short", path);

    const struct slice names = section_bytes(image, &sections, image->header.e_shstrndx);
    for (size_t at = 0; at < sections.count; at++) {
        section = sections.items[at];
        const struct slice content = section_bytes(image, &sections, at);
        const struct slice linked = section_bytes(image, &sections, section.sh_link);
        if (section.sh_type == SHT_SYMTAB || section.sh_type == SHT_DYNSYM)
            read_functions(image, content, linked);
        else if (section.sh_type == SHT_RELA && section.sh_flags & SHF_ALLOC)
            read_relocations(image, &sections, at);
        else if (section.sh_type == SHT_DYNAMIC)
            read_dynamic(image, content, linked, path, error);
        else if (slice_starts_with(slice_of(text_in(names, section.sh_name)), ".plt"))
            vec_push(&image->stubs,
                     (struct address_range){section.sh_addr, section.sh_addr + section.sh_size});
    }
    vec_free(&sections);
    return !error->failed;
}

static bool read_segments(struct image *image, const char *path, struct error *error)
{
    const struct slice table =
        file_part(image, image->header.e_phoff, image->header.e_phnum * sizeof(Elf64_Phdr));
    image->loaded.start = UINT64_MAX;
    Elf64_Phdr segment;
    while (read_row(table, image->segments.count, &segment, sizeof segment)) {
        vec_push(&image->segments, segment);
        if (segment.p_type != PT_LOAD)
            continue;
        if (file_part(image, segment.p_offset, segment.p_filesz).length != segment.p_filesz)
            return error_set(error, "%s is cut short", path);
        image->loaded.start = MIN(image->loaded.start, segment.p_vaddr);
        image->loaded.end = MAX(image->loaded.end, segment.p_vaddr + segment.p_memsz);
    }
    return image_segment(image, PT_LOAD) || error_set(error, "%s has no code to load", path);
}

static const char *machine_name(const Elf64_Ehdr *header)
{
    const bool swapped = header->e_ident[EI_DATA] != ELFDATA2LSB;
    switch (swapped ? __builtin_bswap16(header->e_machine) : header->e_machine) {
    case EM_AARCH64:
        return "AArch64";
    case EM_PPC64:
        return "POWER";
    case EM_RISCV:
        return "RISC-V";
    case EM_386:
    case EM_X86_64:
        return "32-bit x86";
    default:
        return "another processor";
    }
}

bool image_open(struct image *image, const char *path, struct error *error)
{
    *image = (struct image){0};
    if (!file_read_whole(path, SIZE_MAX / 2, &image->file))
        return error_set_errno(error, "cannot read %s", path);
    const struct slice file = bytes_slice(&image->file);
    if (slice_starts_with(file, "#!"))
        return error_set(error, "%s is a script; record the program that it starts", path);
    if (!slice_starts_with(file, ELFMAG) ||
        !read_row(file, 0, &image->header, sizeof image->header))
        return error_set(error, "%s is not an ELF program", path);
    if (image->header.e_machine != EM_X86_64 || image->header.e_ident[EI_CLASS] != ELFCLASS64)
        return error_set(error, "%s is for %s, and skeletons need x86-64", path,
                         machine_name(&image->header));
    return read_segments(image, path, error) && read_sections(image, path, error);
}

void image_close(struct image *image)
{
    bytes_free(&image->file);
    vec_free(&image->segments);
    vec_free(&image->functions);
    vec_free(&image->stubs);
    map_free(&image->import_of_slot);
    map_free(&image->pointer_at);
}

const Elf64_Phdr *image_segment(const struct image *image, uint32_t type)
{
    vec_each (const Elf64_Phdr, segment, &image->segments)
        if (segment->p_type == type)
            return segment;
    return NULL;
}

static const Elf64_Phdr *segment_at(const struct image *image, uint64_t address)
{
    vec_each (const Elf64_Phdr, segment, &image->segments)
        if (segment->p_type == PT_LOAD && address - segment->p_vaddr < segment->p_filesz)
            return segment;
    return NULL;
}

struct slice image_bytes(const struct image *image, uint64_t address)
{
    const Elf64_Phdr *segment = segment_at(image, address);
    if (!segment)
        return slice_of("");
    return slice_after(file_part(image, segment->p_offset, segment->p_filesz),
                       address - segment->p_vaddr);
}

bool image_is_code(const struct image *image, uint64_t address)
{
    const Elf64_Phdr *segment = segment_at(image, address);
    return segment && segment->p_flags & PF_X;
}

const char *image_import(const struct image *image, uint64_t address)
{
    const uint64_t offset = map_get(&image->import_of_slot, address);
    return offset ? image->file.data + offset : NULL;
}
