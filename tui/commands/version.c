#include "tui/commands/version.h"

#include "base/alloc.h"
#include "base/text.h"
#include "import/formats/format.h"
#include "store/manifest.h"
#include "tui/commands/installed.h"

#define VERSION "0.3.0"

/* The build defines HAVE_NAME as 1 for what it has found. Any other name stays as it is. */
#define TEXT_OF(value) #value
#define IS_DEFINED(name) (sizeof TEXT_OF(name) == sizeof "1")

static const struct optional_library {
    bool built_in;
    const char *name;
    const char *gives;
} libraries[] = {
    {IS_DEFINED(HAVE_LIBDW), "libdw", "names and lines for addresses"},
    {IS_DEFINED(HAVE_DEMANGLER), "libstdc++", "readable C++ names"},
    {IS_DEFINED(HAVE_OTF2), "otf2", "the format otf2"},
    {IS_DEFINED(HAVE_SQLITE3), "sqlite3",
     "queries, and the formats that are databases, such as nsys"},
    {IS_DEFINED(HAVE_MINIZIP), "minizip", "zipped drmemtrace files"},
    {IS_DEFINED(HAVE_LIBPROTOBUF_C), "protobuf-c", "the format perfetto"},
    {IS_DEFINED(HAVE_LIBISAL), "isa-l", "faster gzip"},
};

static void print_libraries(const char *heading, bool built_in, FILE *out)
{
    for (size_t at = 0; at < COUNT_OF(libraries); at++) {
        if (libraries[at].built_in != built_in)
            continue;
        fprintf(out, "%s  %-12s %s\n", heading, libraries[at].name, libraries[at].gives);
        heading = "";
    }
}

static void print_installed(FILE *out)
{
    struct bytes names = {0};
    struct bytes safe = {0};
    installed_append_names(&names);
    text_append_safe(&safe, names.length ? bytes_string(&names) : " nothing, so it cannot record",
                     false);
    fprintf(out, "\ninstalled with it:\n %s\n", bytes_string(&safe));
    bytes_free(&safe);
    bytes_free(&names);
}

void version_print(FILE *out)
{
    fprintf(out, "catscope " VERSION " (store format %d)\n\nformats:\n", STORE_FORMAT_VERSION);
    for (size_t at = 0; format_at(at); at++)
        fprintf(out, "  %-12s %s\n", format_at(at)->name, format_at(at)->description);
    print_libraries("\nbuilt with:\n", true, out);
    print_libraries("\nleft out:\n", false, out);
    print_installed(out);
}
