/* The source's loops, seen through the optimiser. Strides and operations follow from the source. */
#include "store/store.h"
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

static const struct {
    const char *flags;
    uint32_t vector_bits;
} widths[] = {{"-O1", 0}, {"-O3", 128}, {"-O3 -ffast-math -funroll-loops", 128}};

TABLE_TEST(a_loop_has_its_operations_and_vector_width, widths)
{
    require_skeletons_with("gcc");
    write_file("axpy.c", "double x[1000], y[1000]; volatile int n = 1000;\n"
                         "__attribute__((noipa)) void axpy(double a, int count) {\n"
                         "  for (int i = 0; i < count; i++) y[i] += a * x[i]; }\n"
                         "int main(void) { for (int t = 0; t < 7; t++) axpy(3, n); }\n");
    build_program(formatted("gcc -g %s axpy.c", widths[row].flags));
    output_of(record("--mode", "skeleton", "./program"));
    struct store *store = store_open(RUN, &(struct error){0});
    const struct model *model = store_model(store);
    uint64_t flops = 0;
    model_each (const struct context, context, &model->contexts) {
        flops += context->flops;
        if (context->flops && model_site(model, context->site)->kind == SITE_LOOP)
            ck_assert_uint_eq(context->vector_bits, widths[row].vector_bits);
    }
    ck_assert_uint_eq(flops, 7 * 1000 * 2);
    store_close(store);
}

TEST(a_vector_body_and_its_remainder_are_one_loop)
{
    require_skeletons_with("clang");
    write_file("add.c", "int x[1000], y[1000]; volatile int n = 999;\n"
                        "__attribute__((noinline)) void add(int count) {\n"
                        "  for (int i = 0; i < count; i++) y[i] += x[i]; }\n"
                        "int main(void) { for (int t = 0; t < 7; t++) add(n); }\n");
    build_program("clang -g -O3 add.c");
    output_of(record("--mode", "skeleton", "./program"));
    yajl_val profile = report("profile", RUN);
    ck_assert_int_eq(integer(row_with(profile, "kind", "loop", "function", "add"), "calls"), 7);
    ck_assert_int_eq(sum_of(profile, "calls", "kind", "loop", "function", "add"), 7);
    assert_walks(report("access", RUN), "add", "linear", 4);
}
