/* Programs that look for MPI or OpenMP. The oracle is what they find unrecorded. */
#include "tests/support/programs.h"

/* It prints the library in which each way of looking finds each function. */
static const char prober[] =
    "#define _GNU_SOURCE\n"
    "#include <dlfcn.h>\n"
    "#include <stdio.h>\n"
    "__attribute__((weak)) int MPI_Init(), MPI_Send_c(), GOMP_parallel();\n"
    "static void show(void *function) {\n"
    "    const char *error = dlerror();\n"
    "    Dl_info place = {\"none\"};\n"
    "    if (function) dladdr(function, &place);\n"
    "    printf(\"%s%s \", place.dli_fname, error ? \" (error)\" : \"\");\n"
    "}\n"
    "static void look_for(const char *name, void *weak) {\n"
    "    show(weak);\n"
    "    show(dlsym(RTLD_DEFAULT, name));\n"
    "    show(dlsym(RTLD_NEXT, name));\n"
    "    show(dlsym(dlopen(NULL, RTLD_LAZY), name));\n"
    "    puts(name);\n"
    "}\n"
    "__attribute__((constructor)) static void probe(void) {\n"
    "    static void *volatile in_data = MPI_Send_c;\n"
    "    look_for(\"MPI_Init\", MPI_Init);\n"
    "    look_for(\"MPI_Send_c\", in_data);\n"
    "    look_for(\"GOMP_parallel\", GOMP_parallel);\n"
    "    look_for(\"read\", NULL);\n"
    "}\n";

/* An MPI without large counts, which calls itself MPICH but has another ABI. */
static void build_mpi(void)
{
    output_of(command(
        "cc", "-shared", "-fPIC", "-o", "libodd.so",
        write_file("mpi.c", "#include <string.h>\n"
                            "int PMPI_Get_library_version(char *text) { return !strcpy(text, "
                            "\"MPICH, Open MPI\"); }\n"
                            "int MPI_Init(void) { return 0; }\n"
                            "int MPI_Barrier(long world) { return world != 0x123456789abc; }\n")));
}

static const char *assert_finds_the_same(const char *const *words)
{
    const char *alone = output_of(run_program(words, slice_of("")));
    ck_assert_str_eq(output_of(catscope("record", "--logs", "logs", "--", words[0], words[1],
                                        words[2], words[3])),
                     alone);
    return alone;
}

TEST(a_program_finds_only_what_it_is_linked_to)
{
    build_mpi();
    write_file("app.c", formatted("%sint main(void) {}\n", prober));
    build_app("cc", "-fPIE", "-pie", "app.c", "-ldl");
    assert_lacks(assert_finds_the_same(WORDS("./app", "", "", "")), "libodd");
    build_app("cc", "-fPIE", "-pie", "app.c", "-Wl,-z,now,--no-as-needed", "./libodd.so", "-ldl");
    assert_contains(assert_finds_the_same(WORDS("./app", "", "", "")), "./libodd.so MPI_Init");
}

/* As Python opens its modules: privately. */
TEST(a_plugin_finds_only_what_it_was_opened_with)
{
    build_mpi();
    output_of(
        command("cc", "-shared", "-fPIC", "-o", "alone.so", write_file("probe.c", prober), "-ldl"));
    output_of(command("cp", "alone.so", "needed.so"));
    output_of(command("cc", "-shared", "-o", "root.so", "-Wl,--no-as-needed", "./needed.so",
                      "./libodd.so"));
    build_app("cc",
              write_file("app.c", "#include <dlfcn.h>\n"
                                  "int main(int count, char **words) {\n"
                                  "    dlopen(words[1], RTLD_NOW);\n"
                                  "    dlclose(dlopen(words[2], RTLD_LAZY));\n"
                                  "    dlopen(words[3], RTLD_NOW);\n"
                                  "}\n"),
              "-ldl");
    const char *found =
        assert_finds_the_same(WORDS("./app", "./root.so", "./alone.so", "./alone.so"));
    assert_contains(found, "./libodd.so ./libodd.so ./libodd.so none (error) MPI_Init");
    assert_contains(found, "none none (error) none (error) none (error) MPI_Init");
}

TEST(calls_through_a_handle_are_timed_and_no_layer_is_misled)
{
    build_mpi();
    build_app(
        "cc",
        write_file("app.c",
                   "#include <dlfcn.h>\n"
                   "int main(void) {\n"
                   "    void *mpi = dlopen(\"./libodd.so\", RTLD_NOW);\n"
                   "    int (*init)(void) = dlsym(mpi, \"MPI_Init\"), (*barrier)(long) = "
                   "dlsym(mpi, \"MPI_Barrier\");\n"
                   "    return dlsym(mpi, \"MPI_Send\") || init() || barrier(0x123456789abc);\n"
                   "}\n"),
        "-ldl");
    const struct run run = record("./app");
    output_of(run);
    assert_contains(run.err, "not built for this MPI (MPICH)");
    row_with(report("profile", RUN), "name", "MPI_Barrier", "calls", "1");
}

TEST(our_lookups_free_the_programs_last_error_in_plain_sight)
{
    write_file("app.c",
               "#define _GNU_SOURCE\n#include <dlfcn.h>\n"
               "int main(void) { for (int i = 0; i < 9; i++) {\n"
               "  dlsym(RTLD_DEFAULT, \"missing\"); dlsym(RTLD_DEFAULT, \"MPI_Init\"); } }\n");
    build_app("cc", "app.c", "-ldl");
    output_of(catscope("record", "--logs", "logs", "--", "./app"));
    ck_assert_int_eq(repairs(report("summary", "logs"), "alloc_on_live_id"), 0);
}
