/* Stands in for symbols*.c in a build without libdw. No file opens, so the rest is never called. */
#include "import/frames/symbols.h"

struct symbols *symbols_open(const char *path, struct error *error)
{
    error_set(error, "cannot read %s: this catscope was built without libdw (elfutils)", path);
    return NULL;
}

void symbols_reject(struct symbols *symbols, const char *path)
{
    (void)symbols;
    (void)path;
}

void symbols_close(struct symbols *symbols)
{
    (void)symbols;
}

const struct symbol *symbols_all(const struct symbols *symbols, size_t *count)
{
    *count = 0;
    return symbols_at(symbols, 0);
}

const struct symbol *symbols_at(const struct symbols *symbols, uint64_t address)
{
    (void)symbols, (void)address;
    return NULL;
}

struct slice symbols_build_id(const struct symbols *symbols)
{
    return symbols_bytes(symbols, 0);
}

bool symbols_are_x86_64(const struct symbols *symbols)
{
    (void)symbols;
    return false;
}

uint64_t symbols_function_start(const struct symbols *symbols, uint64_t address)
{
    (void)symbols;
    return address;
}

bool symbols_is_in_plt(const struct symbols *symbols, uint64_t address)
{
    (void)symbols, (void)address;
    return false;
}

uint64_t symbols_entry(const struct symbols *symbols)
{
    return symbols_end(symbols);
}

uint64_t symbols_end(const struct symbols *symbols)
{
    (void)symbols;
    return 0;
}

uint64_t symbols_data_size(const struct symbols *symbols)
{
    return symbols_end(symbols);
}

struct slice symbols_bytes(const struct symbols *symbols, uint64_t address)
{
    (void)symbols, (void)address;
    return slice_of("");
}

const struct source_frame *symbols_frames(struct symbols *symbols, uint64_t address, size_t *count)
{
    (void)symbols, (void)address;
    *count = 0;
    return NULL;
}

struct source_line symbols_line(struct symbols *symbols, uint64_t address)
{
    (void)symbols, (void)address;
    return (struct source_line){0};
}

struct source_line symbols_function_line(struct symbols *symbols, uint64_t address)
{
    return symbols_line(symbols, address);
}

const char *symbols_variable_of_line(struct symbols *symbols, uint64_t address, uint32_t line)
{
    (void)line;
    return symbols_build_folder(symbols, address);
}

struct wrapping symbols_wrapping(struct symbols *symbols, uint64_t address)
{
    return (struct wrapping){.caller = symbols_line(symbols, address)};
}

bool symbols_loop_may_reduce(struct symbols *symbols, uint64_t address, uint32_t line)
{
    (void)symbols, (void)address, (void)line;
    return true;
}

const char *symbols_build_folder(struct symbols *symbols, uint64_t address)
{
    return symbols_line(symbols, address).file;
}

int64_t symbols_modified(const struct symbols *symbols)
{
    return (int64_t)symbols_end(symbols);
}

bool symbols_holder(struct symbols *symbols, uint64_t address, const struct naming *naming,
                    struct holder *holder)
{
    (void)symbols, (void)address, (void)naming, (void)holder;
    return false;
}

void symbols_count_siblings(struct symbols *symbols, uint64_t address, struct naming_frame *frame)
{
    (void)symbols, (void)address, (void)frame;
}

bool symbols_variable_before(struct symbols *symbols, const struct symbol *symbol, uint64_t end,
                             struct static_variable *variable)
{
    (void)symbols, (void)symbol, (void)end, (void)variable;
    return false;
}
