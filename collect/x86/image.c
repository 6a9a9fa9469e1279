#include "collect/x86/image.h"

#include <gelf.h>

#include "base/file.h"

/* Empty unless all of it is in the file. */
static struct slice file_part(const struct image *image, uint64_t offset, uint64_t size)
{
    const struct bytes *file = &image->file;
    if (offset > file->length || size > file->length - offset)
        return slice_of("");
    return (struct slice){file->data + offset, size};
}

/* "" if the offset is invalid. */
static const char *string_at(const struct image *image, size_t section, uint64_t offset)
{
    const char *string = elf_strptr(image->elf, section, offset);
    return string ? string : "";
}

static void read_functions(struct image *image, Elf_Data *table, size_t names)
{
    GElf_Sym symbol;
    for (int at = 0; gelf_getsym(table, at, &symbol); at++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF)
            vec_push(&image->functions,
                     (struct image_symbol){string_at(image, names, symbol.st_name), symbol.st_value,
                                           symbol.st_size});
}

static void read_relocations(struct image *image, Elf_Data *table, Elf_Scn *symbols)
{
    GElf_Shdr header = {0};
    gelf_getshdr(symbols, &header);
    GElf_Rela relocation;
    for (int at = 0; gelf_getrela(table, at, &relocation); at++) {
        const uint64_t type = GELF_R_TYPE(relocation.r_info);
        GElf_Sym symbol;
        if (type == R_X86_64_RELATIVE)
            map_set(&image->pointer_at, relocation.r_offset, (uint64_t)relocation.r_addend);
        if ((type != R_X86_64_JUMP_SLOT && type != R_X86_64_GLOB_DAT) ||
            !gelf_getsym(elf_getdata(symbols, NULL), (int)GELF_R_SYM(relocation.r_info), &symbol))
            continue;
        const char *name = string_at(image, header.sh_link, symbol.st_name);
        if (*name)
            map_set(&image->import_of_slot, relocation.r_offset, (uintptr_t)name);
    }
}

static bool read_dynamic(struct image *image, Elf_Data *table, size_t names, const char *path,
                         struct error *error)
{
    GElf_Dyn entry;
    for (int at = 0; gelf_getdyn(table, at, &entry); at++) {
        if (entry.d_tag == DT_RUNPATH || entry.d_tag == DT_RPATH)
            image->search_path = string_at(image, names, entry.d_un.d_val);
        if (entry.d_tag == DT_TEXTREL || (entry.d_tag == DT_FLAGS && entry.d_un.d_val & DF_TEXTREL))
            return error_set(error, "the loader patches the code of %s, so it cannot be moved",
                             path);
    }
    return true;
}

static bool read_sections(struct image *image, const char *path, struct error *error)
{
    if (!elf_nextscn(image->elf, NULL))
        return error_set(error, "%s has no table of sections: it is packed, or cut short", path);
    size_t names = SHN_UNDEF;
    elf_getshdrstrndx(image->elf, &names);
    GElf_Shdr header;
    for (Elf_Scn *section = elf_nextscn(image->elf, NULL); gelf_getshdr(section, &header);
         section = elf_nextscn(image->elf, section)) {
        Elf_Data *content = elf_getdata(section, NULL);
        if (header.sh_type == SHT_SYMTAB || header.sh_type == SHT_DYNSYM)
            read_functions(image, content, header.sh_link);
        else if (header.sh_type == SHT_RELA && header.sh_flags & SHF_ALLOC)
            read_relocations(image, content, elf_getscn(image->elf, header.sh_link));
        else if (header.sh_type == SHT_DYNAMIC)
            read_dynamic(image, content, header.sh_link, path, error);
        else if (slice_starts_with(slice_of(string_at(image, names, header.sh_name)), ".plt"))
            vec_push(&image->stubs,
                     (struct address_range){header.sh_addr, header.sh_addr + header.sh_size});
    }
    return !error->failed;
}

static bool read_segments(struct image *image, const char *path, struct error *error)
{
    /* The rewriter overwrites the program headers in place, so all must be in the file. */
    const bool has_table =
        file_part(image, image->header.e_phoff, image->header.e_phnum * sizeof(GElf_Phdr)).length;
    image->loaded.start = UINT64_MAX;
    GElf_Phdr segment;
    for (int at = 0;
         has_table && at < image->header.e_phnum && gelf_getphdr(image->elf, at, &segment); at++) {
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
    switch (header->e_machine) {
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
    if (slice_starts_with(bytes_slice(&image->file), "#!"))
        return error_set(error, "%s is a script; record the program that it starts", path);
    elf_version(EV_CURRENT);
    image->elf = elf_memory(image->file.data, image->file.length);
    if (!gelf_getehdr(image->elf, &image->header))
        return error_set(error, "%s is not an ELF program", path);
    if (image->header.e_machine != EM_X86_64 || gelf_getclass(image->elf) != ELFCLASS64)
        return error_set(error, "%s is for %s, and skeletons need x86-64", path,
                         machine_name(&image->header));
    return read_segments(image, path, error) && read_sections(image, path, error);
}

void image_close(struct image *image)
{
    elf_end(image->elf);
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
    return (const char *)map_get(&image->import_of_slot, address); /* NOLINT(*-int-to-ptr) */
}
