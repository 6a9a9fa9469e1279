/* The source's loops, seen through the optimiser. Strides and operations follow from the source. */
#include "tests/skeleton/oracle.h"
#include "tests/support/programs.h"

static const struct {
    const char *flags;
    int row_length;
} builds[] = {
    {"-O1", 102},
    {"-O2 -funroll-loops", 102},
    {"-O3", 103},
    {"-O3 -march=native -funroll-loops", 30},
    {"-O3 -march=native -funroll-loops", 102},
    {"-O3 -march=native -funroll-loops", 403},
};

static void assert_walks(yajl_val access, const char *function, const char *class_name,
                         int64_t stride)
{
    const int64_t all = sum_of(access, "count", "function", function);
    const int64_t right = sum_of(access, "count", "function", function, "class", class_name,
                                 "stride", formatted("%d", (int)stride));
    ck_assert_msg(all > 0 && right >= all * 98 / 100, "%s: %d of %d", function, (int)right,
                  (int)all);
}

TABLE_TEST(classes_and_strides_are_the_sources, builds)
{
    require_skeletons_with("gfortran");
    const int64_t length = builds[row].row_length;
    build_program(
        formatted("gfortran -g -fno-inline %s $DATA/skeleton/walks.f90", builds[row].flags));
    output_of(record("--mode", "skeleton", "./program", formatted("%d", (int)length)));
    yajl_val access = report("access", RUN);
    assert_walks(access, "copy_", "linear", 8);
    assert_walks(access, "across_", "strided", (length + 4) * 8);
    assert_walks(access, "triangle_", "linear", 8);
}
