/* The ELF side: the symbol table and the loaded bytes. */
#include "import/frames/symbols.h"

#include <gelf.h>
#include <sys/stat.h>

#include "base/alloc.h"
#include "base/file.h"
#include "collect/unwind/eh_frame.h"
#include "import/frames/missed_files.h"
#include "import/frames/symbols_state.h"

#define SERVERS_VARIABLE "DEBUGINFOD_URLS"

static size_t leading_underscores(const char *name)
{
    return strspn(name, "_");
}

/* Among aliases for one address, the public name comes first. */
static int compare_symbols(const void *a, const void *b)
{
    const struct symbol *left = a;
    const struct symbol *right = b;
    if (left->address != right->address)
        return COMPARE(left->address, right->address);
    if (leading_underscores(left->name) != leading_underscores(right->name))
        return COMPARE(leading_underscores(left->name), leading_underscores(right->name));
    if (left->is_global != right->is_global)
        return COMPARE(right->is_global, left->is_global);
    /* A name with "@@" is the current version, and one with "@" is kept for old programs. */
    const bool left_outdated = strchr(left->name, '@') && !strstr(left->name, "@@");
    const bool right_outdated = strchr(right->name, '@') && !strstr(right->name, "@@");
    if (left_outdated != right_outdated)
        return COMPARE(left_outdated, right_outdated);
    return strcmp(left->name, right->name);
}

/* libdw searches its table linearly for every address, so we sort a copy. */
static void read_table(struct symbols *symbols)
{
    const int count = dwfl_module_getsymtab(symbols->module);
    for (int index = 1; index < count; index++) {
        GElf_Sym entry;
        GElf_Addr address;
        const char *name =
            dwfl_module_getsym_info(symbols->module, index, &entry, &address, NULL, NULL, NULL);
        if (!name || !*name || entry.st_shndx == SHN_UNDEF || entry.st_size == 0)
            continue;
        const int type = GELF_ST_TYPE(entry.st_info);
        if (type == STT_FUNC || type == STT_GNU_IFUNC || type == STT_OBJECT)
            vec_push(&symbols->table,
                     (struct symbol){name, address, entry.st_size, type != STT_OBJECT,
                                     GELF_ST_BIND(entry.st_info) != STB_LOCAL});
    }
    vec_sort(&symbols->table, compare_symbols);
    size_t kept = 0;
    vec_each (const struct symbol, symbol, &symbols->table)
        if (kept == 0 || symbols->table.items[kept - 1].address != symbol->address)
            symbols->table.items[kept++] = *symbol;
    symbols->table.count = kept;
}

/*
 * Where distributions set DEBUGINFOD_URLS, libdw would send the build ids of the user's programs to
 * that server, wait for it on a node that cannot reach it, and fill the home folder's quota.
 */
static int find_local_debug_file(Dwfl_Module *module, void **user_data, const char *name,
                                 Dwarf_Addr base, const char *file, const char *link,
                                 GElf_Word link_checksum, char **found)
{
    const char *setting = getenv(SERVERS_VARIABLE);
    char *servers = setting ? alloc_string(setting) : NULL;
    if (servers)
        unsetenv(SERVERS_VARIABLE);
    const int descriptor = dwfl_standard_find_debuginfo(module, user_data, name, base, file, link,
                                                        link_checksum, found);
    if (servers)
        setenv(SERVERS_VARIABLE, servers, 1);
    free(servers);
    return descriptor;
}

struct symbols *symbols_open(const char *path, struct error *error)
{
    static const Dwfl_Callbacks callbacks = {
        .find_debuginfo = find_local_debug_file,
        .section_address = dwfl_offline_section_address,
    };
    /* The path may come from a trace, and opening a pipe or a device could hang. */
    struct stat status;
    if (stat(path, &status) != 0) {
        error_set_errno(error, "cannot open %s", path);
        missed_files_note(path);
        return NULL;
    }
    struct symbols *symbols = NEW(struct symbols);
    symbols->session = dwfl_begin(&callbacks);
    if (symbols->session && S_ISREG(status.st_mode)) {
        symbols->module = dwfl_report_elf(symbols->session, path, path, -1, 0, true);
        dwfl_report_end(symbols->session, NULL, NULL);
    }
    Dwarf_Addr bias;
    symbols->elf = symbols->module ? dwfl_module_getelf(symbols->module, &bias) : NULL;
    if (!symbols->elf) {
        error_set(error, "%s is no ELF file that can be read", path);
        symbols_reject(symbols, path);
        return NULL;
    }
    symbols->modified = path_modified(path);
    read_table(symbols);
    return symbols;
}

void symbols_close(struct symbols *symbols)
{
    if (!symbols)
        return;
    dwfl_end(symbols->session);
    vec_free(&symbols->table);
    vec_each (struct unit, unit, &symbols->units)
        vec_free(&unit->functions);
    vec_free(&symbols->units);
    vec_free(&symbols->unit_ranges);
    vec_free(&symbols->frames);
    vec_free(&symbols->globals);
    vec_free(&symbols->scopes);
    vec_free(&symbols->inner_scopes);
    map_free(&symbols->inner_scopes_of);
    free(symbols);
}

void symbols_reject(struct symbols *symbols, const char *path)
{
    if (symbols)
        missed_files_note(path);
    symbols_close(symbols);
}

const struct symbol *symbols_all(const struct symbols *symbols, size_t *count)
{
    *count = symbols->table.count;
    return symbols->table.items;
}

static int compare_to_symbol(const void *key, const void *element)
{
    const uint64_t address = *(const uint64_t *)key;
    const struct symbol *symbol = element;
    if (address < symbol->address)
        return -1;
    return address - symbol->address >= symbol->size;
}

const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address)
{
    if (symbols->table.count == 0)
        return NULL;
    return bsearch(&address, symbols->table.items, symbols->table.count, sizeof(struct symbol),
                   compare_to_symbol);
}

struct slice symbols_build_id(const struct symbols *symbols)
{
    const unsigned char *bits = NULL;
    GElf_Addr address;
    const int length = dwfl_module_build_id(symbols->module, &bits, &address);
    return length > 0 ? (struct slice){(const char *)bits, (size_t)length} : slice_of("");
}

int64_t symbols_modified(const struct symbols *symbols)
{
    return symbols->modified;
}

bool symbols_are_x86_64(const struct symbols *symbols)
{
    GElf_Ehdr header;
    return gelf_getehdr(symbols->elf, &header) && header.e_machine == EM_X86_64;
}

uint64_t symbols_end(const struct symbols *symbols)
{
    uint64_t end = 0;
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(symbols->elf, index, &segment); index++)
        if (segment.p_type == PT_LOAD)
            end = MAX(end, segment.p_vaddr + segment.p_memsz);
    return end;
}

uint64_t symbols_data_size(const struct symbols *symbols)
{
    uint64_t size = 0;
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(symbols->elf, index, &segment); index++)
        if (segment.p_type == PT_LOAD)
            size = segment.p_flags & PF_W ? size + segment.p_memsz : 0;
    return size;
}

uint64_t symbols_function_start(const struct symbols *symbols, uint64_t address)
{
    GElf_Phdr segment;
    for (int index = 0; gelf_getphdr(symbols->elf, index, &segment); index++) {
        if (segment.p_type != PT_GNU_EH_FRAME)
            continue;
        const struct slice bytes = symbols_bytes(symbols, segment.p_vaddr);
        const struct eh_cursor cursor = {bytes, segment.p_vaddr + bytes.length, false};
        const uint64_t start = eh_search_index(cursor, address).start;
        return start ? start : address;
    }
    return address;
}

bool symbols_is_in_plt(const struct symbols *symbols, uint64_t address)
{
    size_t names = 0;
    elf_getshdrstrndx(symbols->elf, &names);
    for (Elf_Scn *section = NULL; (section = elf_nextscn(symbols->elf, section));) {
        GElf_Shdr header;
        if (!gelf_getshdr(section, &header) || !(header.sh_flags & SHF_EXECINSTR) ||
            address - header.sh_addr >= header.sh_size)
            continue;
        const char *name = elf_strptr(symbols->elf, names, header.sh_name);
        return name && slice_starts_with(slice_of(name), ".plt");
    }
    return false;
}

uint64_t symbols_entry(const struct symbols *symbols)
{
    GElf_Ehdr header;
    return gelf_getehdr(symbols->elf, &header) ? header.e_entry : 0;
}

struct slice symbols_bytes(const struct symbols *symbols, uint64_t address)
{
    size_t file_size;
    const char *file = elf_rawfile(symbols->elf, &file_size);
    GElf_Phdr segment;
    for (int index = 0; file && gelf_getphdr(symbols->elf, index, &segment); index++) {
        const bool in_file =
            segment.p_offset <= file_size && segment.p_filesz <= file_size - segment.p_offset;
        if (segment.p_type == PT_LOAD && in_file && address - segment.p_vaddr < segment.p_filesz)
            return slice_after((struct slice){file + segment.p_offset, segment.p_filesz},
                               address - segment.p_vaddr);
    }
    return slice_of("");
}
