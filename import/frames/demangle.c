#include "import/frames/demangle.h"

#include <stdlib.h>

#include "base/alloc.h"
#include "base/symbols/function_names.h"

enum {
    /* A truncated name is tried with up to this many nested lists closed. */
    MAX_OPEN_LISTS = 6,
    LONGEST_CUT_NAME = 256
};

#ifdef HAVE_DEMANGLER
/* From the C++ ABI. It has C linkage, but its header is C++. */
/* NOLINTNEXTLINE(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
char *__cxa_demangle(const char *name, char *buffer, size_t *length, int *status);
#endif

/* Demangles `name` followed by `closers` ends of lists. Leaves `out` alone if that fails. */
static bool try_demangle(struct slice name, size_t closers, struct bytes *out)
{
    struct bytes attempt = {0};
    bytes_append(&attempt, name);
    while (closers-- > 0)
        bytes_append_byte(&attempt, 'E');
    char *readable = NULL;
#ifdef HAVE_DEMANGLER
    int status;
    readable = __cxa_demangle(bytes_string(&attempt), NULL, NULL, &status);
#endif
    bytes_free(&attempt);
    if (!readable)
        return false;
    bytes_assign(out, slice_of(readable));
    free(readable);
    return true;
}

/* How compilers join a Fortran module's name to that of its procedure or variable. */
static const struct {
    const char *prefix;
    const char *joint;
    const char *suffix;
} fortran_schemes[] = {
    {"__", "_MOD_", ""}, /* gfortran */
    {"_QM", "P", ""},    /* flang, whose names are otherwise in lower case */
    {"", "_mp_", "_"},   /* Intel */
};

static bool demangle_fortran(struct slice name, struct bytes *out)
{
    for (size_t at = 0; at < COUNT_OF(fortran_schemes); at++) {
        struct slice rest = name;
        if (!slice_take_prefix(&rest, fortran_schemes[at].prefix) ||
            !slice_ends_with(rest, fortran_schemes[at].suffix))
            continue;
        rest.length -= strlen(fortran_schemes[at].suffix);
        const char *joint = slice_find(rest, fortran_schemes[at].joint);
        if (!joint || joint == rest.data)
            continue;
        const struct slice module = {rest.data, (size_t)(joint - rest.data)};
        bytes_assign(out, module);
        bytes_append_string(out, "::");
        bytes_append(out, slice_after(rest, module.length + strlen(fortran_schemes[at].joint)));
        return true;
    }
    return false;
}

void demangle(struct slice name, struct bytes *out)
{
    bytes_assign(out, name);
    if (!slice_starts_with(name, "_Z") && demangle_fortran(name, out))
        return;
    if (!slice_starts_with(name, "_Z") || try_demangle(name, 0, out) ||
        name.length > LONGEST_CUT_NAME)
        return;
    for (struct slice start = name; start.length > strlen("_Z1f"); start.length--) {
        for (size_t closers = 0; closers <= MAX_OPEN_LISTS; closers++) {
            if (try_demangle(start, closers, out)) {
                bytes_append_string(out, "...");
                return;
            }
        }
    }
}

struct slice demangle_symbol(const char *linker_name, struct bytes *out)
{
    struct slice name = slice_of(linker_name);
    demangle(slice_take_until(&name, '@'), out);
    return bytes_slice(out);
}

bool demangle_is_function(const char *linker_name, const char *name)
{
    struct slice symbol = slice_of(linker_name);
    struct bytes full = {0};
    demangle(slice_take_until(&symbol, '.'), &full);
    /* Fortran's external procedures end in an underscore. */
    const struct slice bare = {full.data, full.length - slice_ends_with(bytes_slice(&full), "_")};
    const bool matches = strcmp(linker_name, name) == 0 ||
                         function_is_named(bytes_slice(&full), slice_of(name)) ||
                         function_is_named(bare, slice_of(name));
    bytes_free(&full);
    return matches;
}
