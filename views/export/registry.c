/* The list of export formats. */
#include "base/alloc.h"
#include "views/export/export.h"

#define FORMATS(X)   \
    X(cats_export)   \
    X(chrome_export) \
    X(folded_export) \
    X(dot_export)    \
    X(svg_export)    \
    X(din_export)

#define DECLARE(name) extern const struct export_format name;
#define ADDRESS(name) &(name),

FORMATS(DECLARE)
static const struct export_format *const formats[] = {FORMATS(ADDRESS)};

const struct export_format *export_format_at(size_t index)
{
    return index < COUNT_OF(formats) ? formats[index] : NULL;
}

const struct export_format *export_format_named(const char *name)
{
    for (size_t at = 0; at < COUNT_OF(formats); at++)
        if (strcmp(formats[at]->name, name) == 0)
            return formats[at];
    return NULL;
}
