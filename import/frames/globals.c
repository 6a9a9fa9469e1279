#include "import/frames/globals.h"

#include "base/file.h"
#include "base/symbols/paths.h"
#include "import/frames/demangle.h"

enum {
    /* A global up to this size is a scalar, not a buffer that anyone would tune. */
    LARGEST_SCALAR = 16
};

static void add(global_list *list, struct sink_region region, uint64_t end)
{
    region.kind = BUFFER_GLOBAL;
    region.size = end - region.address;
    region.minor |= region.size <= LARGEST_SCALAR;
    vec_push(list, region);
}

/* Its variable if the source has `common /name/ variable`, and else "/name/". */
static struct label name_of_common(const struct static_variable *block)
{
    struct source_files files = {0};
    struct label name = label_printf("/%s/", block->name);
    const struct source_file *file = source_files_get(&files, block->file ? block->file : "");
    for (const struct token *at = token_at(file, block->line, 0); at && at->line == block->line;
         at++)
        if (token_is(at, "/") && token_is_caseless(at + 1, block->name) && token_is(at + 2, "/") &&
            token_is(token_is(at + 4, "(") ? token_after(at + 4) : at + 4, ";"))
            name = label_printf("%.*s", SLICE_ARGS(at[3].text));
    source_files_free(&files);
    return name;
}

/* C++ symbols keep their class and namespace, which DWARF's names lack. */
static void add_symbol(global_list *list, struct sink *sink, struct symbols *symbols,
                       const struct symbol *symbol)
{
    struct bytes text = {0};
    demangle(slice_of(symbol->name), &text);
    /* A versioned name is a library's variable, placed here by a copy relocation. */
    const struct sink_region whole = {.name = sink_string(sink, bytes_slice(&text)),
                                      .minor = strchr(symbol->name, '@') != NULL,
                                      .address = symbol->address};
    bytes_free(&text);
    uint64_t end = symbol->address + symbol->size;
    struct static_variable variable;
    for (; symbol->size > LARGEST_SCALAR && end > symbol->address &&
           symbols_variable_before(symbols, symbol, end, &variable);
         end = variable.address) {
        const struct site place = {
            .kind = SITE_STATEMENT,
            .file =
                sink_string(sink, path_without_dots(slice_of(variable.file ? variable.file : ""))),
            .line = variable.line};
        struct sink_region part = whole;
        part.address = variable.address;
        part.minor |= variable.is_descriptor;
        part.place = place.file ? sink_site(sink, &place, 0) : 0;
        if (!slice_starts_with(slice_of(symbol->name), "_Z"))
            part.name =
                sink_string(sink, slice_of(variable.is_common ? name_of_common(&variable).text
                                                              : variable.name));
        add(list, part, end);
    }
    if (end > symbol->address)
        add(list, whole, end);
}

global_list globals_of(struct sink *sink, struct symbols *symbols, const char *path,
                       uint64_t smallest)
{
    global_list list = {0};
    size_t count;
    const struct symbol *all = symbols_all(symbols, &count);
    uint64_t covered = symbols_end(symbols) - symbols_data_size(symbols);
    for (size_t at = 0; at <= count; at++) {
        const uint64_t next = at < count ? all[at].address : symbols_end(symbols);
        if (next > covered && next - covered >= SINK_LEAST_STATIC_TOTAL) {
            const struct label name = label_printf("(static data of %.64s)", path_base(path));
            add(&list,
                (struct sink_region){.name = sink_string(sink, slice_of(name.text)),
                                     .address = covered},
                next);
        }
        if (at == count || all[at].size > UINT64_MAX - next)
            break;
        covered = MAX(covered, next + all[at].size);
        if (!all[at].is_function && all[at].size >= smallest)
            add_symbol(&list, sink, symbols, &all[at]);
    }
    return list;
}
