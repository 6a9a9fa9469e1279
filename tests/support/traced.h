/* Programs that a test builds with catscope-cc. */
#ifndef TESTS_SUPPORT_TRACED_H
#define TESTS_SUPPORT_TRACED_H

#include <stdlib.h>

#include "base/file.h"
#include "tests/support/programs.h"

#define TRACED_CC built("catscope-cc")
#define TRACED_CXX built("catscope-c++")

/* Builds C source with catscope-cc, and records a run of it into RUN. */
static inline struct run trace_c(const char *source)
{
    build_app(TRACED_CC, "-O2", "-pthread", with_headers(source));
    return record("./app");
}

static inline void assert_no_repairs(const char *store)
{
    ck_assert_msg(member(report("summary", store), "repairs")->u.object.len == 0, "%s",
                  output_of(catscope("report", "summary", "--json", store)));
}

#endif
