/* `catscope extract` on Fortran's arrays. The expected sizes follow from the sources. */
#include "tests/support/programs.h"

#define extract(...) catscope("extract", "-o", RUN, __VA_ARGS__)

TEST(each_way_to_allocate_an_array_has_its_size)
{
    const struct run run = extract(program_source("arrays.f90"), "--set", "n=30");
    require_tool("flang", !strstr(run.err, "needs flang") && !strstr(run.err, "install flang"));
    output_of(run);
    static const struct {
        const char *name;
        int elements;
    } arrays[] = {{"plain", 900}, {"assigned", 900}, {"copied", 900}, {"checked", 31},
                  {"molded", 31}, {"pointed", 60},   {"idle", 100}};
    yajl_val buffers = report("buffers", RUN);
    for (size_t at = 0; at < COUNT_OF(arrays); at++)
        row_with(buffers, "name", arrays[at].name, "bytes",
                 formatted("%d", 8 * arrays[at].elements));
    ck_assert_int_eq(integer(report("summary", RUN), "peak_bytes"), 8 * (3 * 900 + 100));
    ck_assert_int_eq(repairs(report("summary", RUN), "unresolved_pointer"), 0);
    row_with(report("access", RUN), "buffer", "copied", "function", "row_sum", "stride", "240");
    row_with(report("findings", RUN), "kind", "unused", "buffer", "idle");
    ck_assert(!find_row(report("findings", RUN, "--all"), "kind", "leak"));
}

/* The calls that flang makes, written in C for the builds that have no flang. */
TEST(the_calls_of_flangs_library_are_followed)
{
    output_of(extract(write_file(
        "calls.c",
        "struct array { double *base; long size; int version; char rank, type, attribute, extra;\n"
        "  struct { long lower, extent, stride; } dim[2]; };\n"
        "#define MATRIX {0, 8, 0, 2, 0, 2}\n"
        "struct array grid = MATRIX, twin = MATRIX, spare = MATRIX, last = MATRIX;\n"
        "void _FortranAAllocatableSetBounds(struct array *, int, long, long);\n"
        "void _FortranAAllocatableAllocate(struct array *);\n"
        "void _FortranAAllocatableApplyMold(struct array *, struct array *);\n"
        "void _FortranAAllocatableAllocateSource(struct array *, struct array *);\n"
        "void _FortranAAllocatableDeallocate(struct array *);\n"
        "void _FortranAAssign(struct array *, struct array *);\n"
        "void _FortranAMoveAlloc(struct array *, struct array *);\n"
        "int main(void) {\n"
        "  _FortranAAllocatableSetBounds(&grid, 0, 0, 9);\n"
        "  _FortranAAllocatableSetBounds(&grid, 1, 3, 7);\n"
        "  _FortranAAllocatableAllocate(&grid);\n"
        "  _FortranAAssign(&twin, &grid);\n"
        "  _FortranAAllocatableDeallocate(&twin);\n"
        "  _FortranAAssign(&twin, &grid);\n"
        "  _FortranAAllocatableApplyMold(&spare, &grid);\n"
        "  _FortranAAllocatableAllocateSource(&spare, &twin);\n"
        "  _FortranAMoveAlloc(&last, &spare);\n"
        "  _FortranAAllocatableDeallocate(&last);\n"
        "  _FortranAAllocatableDeallocate(&grid); }\n")));
    yajl_val summary = report("summary", RUN);
    ck_assert_int_eq(integer(summary, "allocations"), 4);
    ck_assert_int_eq(integer(summary, "peak_bytes"), 3 * 400);
    ck_assert_int_eq(integer(summary, "writes"), 3 * 50);
    ck_assert_int_eq(sum_of(report("buffers", RUN, "--at", "end"), "live_bytes", "space", "heap"),
                     400);
    ck_assert_int_eq(repairs(summary, "unresolved_pointer"), 0);
}
