/* What the collectors' own tools, or separate scripts, found in the real traces. */
#ifndef TESTS_IMPORT_EXPECTED_H
#define TESTS_IMPORT_EXPECTED_H

#include "tests/support/test.h"

/* `trace` is a name for corpus(). */
static inline yajl_val expected_for(const char *trace)
{
    yajl_val found = NULL;
    for (const char *const *kind = WORDS("timed", "memory", "cats"); *kind && !found; kind++) {
        yajl_val all = parse_json(read_file(corpus(formatted("expected-%s.json", *kind))).data);
        found = member(strcmp(*kind, "cats") == 0 ? member(all, "traces") : all, trace);
    }
    ck_assert_msg(found, "nothing is expected of %s", trace);
    return found;
}

#endif
