/* The programs in tests/data/planted/. They run on a virtual clock, so their times are exact. */
#ifndef TESTS_CYCLES_PLANTED_H
#define TESTS_CYCLES_PLANTED_H

#include "tests/cycles/traces.h"
#include "tests/support/programs.h"

#define MS 1e6

static inline void build_planted(const char *compiler, const char *name)
{
    require_program(compiler);
    build_app(compiler, "-O0", "-fopenmp", "-pthread", "-rdynamic",
              project_file(formatted("tests/data/planted/%s.c", name)));
}

/* Records three ranks into `logs`. `setup` is shell code, which has the rank in $rank. */
static inline void record_ranks(const char *setup, const char *options, const char *arguments)
{
    build_planted("mpicc", "ranks");
    output_of(command(MPIRUN("3"), "sh", "-c",
                      formatted("rank=$OMPI_COMM_WORLD_RANK; %s\n"
                                "exec \"$0\" record --logs logs %s -- ./app %s",
                                setup, options, arguments),
                      catscope_path()));
}

static inline double imbalance_of(yajl_val stacks, int rank)
{
    return (double)part(row_with(stacks, "rank", formatted("%d", rank)), "imbalance");
}

#endif
