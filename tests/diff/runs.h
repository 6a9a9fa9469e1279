/* Small runs to compare, written as C.A.T.S. traces. A run's time is its number of accesses. */
#ifndef TESTS_DIFF_RUNS_H
#define TESTS_DIFF_RUNS_H

#include "tests/support/test.h"

#define AT(line) "'filename':'a.c','line':" #line
#define CALL(name, line, body)                                                    \
    "{'type':'scope_entry','scope_type':'func','funcname':'" name "','id':" #line \
    "," AT(line) "}," body "{'type':'scope_exit','id':" #line "},"
#define LOOP(line, body)                                                      \
    "{'type':'scope_entry','scope_type':'loop','funcname':'main','id':" #line \
    "," AT(line) "}," body "{'type':'scope_exit','id':" #line "},"

/* A block's id is its line. The name "malloc" stands for none. */
#define ALLOCATE(name, line, size)                                                         \
    "{'type':'allocation','funcname':'malloc','buffer_name':'" name "','buffer_id':" #line \
    ",'size':" #size "," AT(line) "},"
#define READ(block) "{'type':'access','mode':'r','buffer_id':" #block "},"

#define RUN(file, events) \
    write_json(file, "{'events':[" CALL("main", 1, events) "{'type':'scope_exit','id':0}]}")

#define diff_json(...) json_of_run(catscope("diff", "--json", __VA_ARGS__))

static inline yajl_val total_of(yajl_val diff, const char *name)
{
    return member(member(diff, "totals"), name);
}

#endif
