/* Every route from a stack frame to a site agrees on whose code it is. */
#include "base/symbols/frames.h"

#include "base/symbols/paths.h"
#include "store/activity.h"
#include "tests/support/programs.h"
#include "tests/support/record.h"
#include "tests/support/stores.h"

#ifdef HAVE_SQLITE3
#include <sqlite3.h>
#endif

/* A NULL file or module stands for that of the program. Only compiled routes use `symbol`. */
static const struct frame {
    const char *name;
    bool runtime;
    const char *symbol;
    const char *file;
    const char *module;
} frames[] = {
    {"solve", false, .symbol = "solve"},
    {"frame_dummy", .runtime = true},
    {"std::sort()", true, .symbol = "_ZSt4sortv"},
    {"int* std::copy<int>()", true, .symbol = "_ZSt4copyIiEPiv"},
    {"std::grid make<int>()", false, .symbol = "_Z4makeIiESt4gridv"},
    {"in_header", true, "in_header", .file = "/usr/include/a.h"},
    {"in_intrinsic", true, "in_intrinsic", .file = "/opt/llvm/lib/clang/19/include/a.h"},
    {"in_project", false, "in_project", .file = "/home/a/libmpi_tools/a.c"},
    {"in_libc", true, .module = "/opt/glibc/libc.so.6"},
    {"in_kernel", true, .module = "[ext4]"},
    {"in_plugin", false, .module = "/home/a/libplugin.so"},
};

#define each_frame(frame) \
    for (const struct frame *frame = frames; frame < frames + COUNT_OF(frames); frame++)

static const char *file_of(const struct frame *frame)
{
    return frame->file ? frame->file : "/srv/app.c";
}

static const char *module_of(const struct frame *frame)
{
    return frame->module ? frame->module : "/srv/app";
}

/* Each writes a trace in which main() calls every frame. */

static const char *heaptrack(void)
{
    const char *text = "v 10400 3\ns 8 /srv/app\ns 4 main\ni 1 1 2\nt 1 0\n";
    each_frame(frame)
    {
        const size_t at = (size_t)(frame - frames);
        for (const char *const *word = WORDS(module_of(frame), frame->name, file_of(frame)); *word;
             word++)
            text = formatted("%ss %zx %s\n", text, strlen(*word), *word);
        text = formatted("%si %zx %zx %zx %zx 1\nt %zx 1\na 8 %zx\n+ %zx\n", text, at + 2,
                         3 * at + 3, 3 * at + 4, 3 * at + 5, at + 2, at + 2, at);
    }
    return write_file("trace", text);
}

static const char *valgrind_frame(const struct frame *frame)
{
    return frame->module ? formatted("0x109100: %s (in %s)", frame->name, frame->module)
                         : formatted("0x109100: %s (%s:1)", frame->name, file_of(frame));
}

static const char *massif(void)
{
    const char *text = formatted("desc: (none)\ncmd: ./app\ntime_unit: i\nsnapshot=0\ntime=1\n"
                                 "mem_heap_B=%zu\nmem_heap_extra_B=0\nmem_stacks_B=0\n"
                                 "heap_tree=peak\nn%zu: %zu (heap allocation functions)\n",
                                 COUNT_OF(frames), COUNT_OF(frames), COUNT_OF(frames));
    each_frame(frame) text =
        formatted("%s n1: 1 %s\n  n0: 1 0x109300: main (app.c:5)\n", text, valgrind_frame(frame));
    return write_file("trace", text);
}

static const char *dhat(void)
{
    const char *points = "";
    const char *table = "'[root]','0x109300: main (app.c:5)'";
    each_frame(frame)
    {
        points = formatted("%s%s{'tb':8,'tbk':1,'gb':8,'eb':0,'fs':[%td,1]}", points,
                           *points ? "," : "", frame - frames + 2);
        table = formatted("%s,'%s'", table, valgrind_frame(frame));
    }
    return write_json(
        "trace",
        formatted("{'dhatFileVersion':2,'mode':'heap','pps':[%s],'ftbl':[%s]}", points, table));
}

static const char *perf(void)
{
    const char *text = "";
    each_frame(frame) text =
        formatted("%sapp 7 1.000000: cycles: \n\t            1358 %s+0x8 (%s)\n"
                  "\t            1458 main+0x8 (/srv/app)\n\n",
                  text, frame->name, module_of(frame));
    return write_file("trace", text);
}

static const char *folded_stacks(void)
{
    const char *text = "";
    each_frame(frame) text = formatted("%smain;%s 1\n", text, frame->name);
    return write_file("trace", text);
}

static const char *nsys(void)
{
#ifdef HAVE_SQLITE3
    const char *sql =
        "PRAGMA synchronous = OFF; CREATE TABLE StringIds(id INTEGER PRIMARY KEY, value);"
        "CREATE TABLE COMPOSITE_EVENTS(id, start, globalTid, cpuCycles);"
        "CREATE TABLE SAMPLING_CALLCHAINS(id, symbol, module, unresolved, stackDepth);";
    each_frame(frame)
    {
        const int id = 2 * (int)(frame - frames) + 1;
        sql = formatted("%sINSERT INTO StringIds VALUES (%d, '%s'), (%d, '%s');"
                        "INSERT INTO COMPOSITE_EVENTS VALUES (%d, 1, 1 << 24 | 5, 1);"
                        "INSERT INTO SAMPLING_CALLCHAINS VALUES (%d, %d, %d, 0, 0);",
                        sql, id, frame->name, id + 1, module_of(frame), id, id, id, id + 1);
    }
    sqlite3 *database;
    ck_assert_int_eq(sqlite3_open("trace", &database), SQLITE_OK);
    ck_assert_int_eq(sqlite3_exec(database, sql, NULL, NULL, NULL), SQLITE_OK);
    sqlite3_close(database);
    return "trace";
#else
    skip("built without SQLite");
#endif
}

static const char *program(void)
{
#if !defined(HAVE_LIBDW) || !defined(HAVE_DEMANGLER) || !defined(__x86_64__)
    skip("needs x86-64, libdw and the demangler");
#endif
    const char *text = "#include <stdlib.h>\nvoid *volatile kept;\n";
    const char *calls = "";
    each_frame(frame)
    {
        if (!frame->symbol)
            continue;
        text =
            formatted("%s#line 1 \"%s\"\nvoid %s(void) { kept = malloc(1 << 20); free(kept); }\n",
                      text, file_of(frame), frame->symbol);
        calls = formatted("%s%s();", calls, frame->symbol);
    }
    return formatted("%s#line 1 \"app.c\"\nint main(void) { %s }\n", text, calls);
}

static const char *lackey(void)
{
    require_program("valgrind");
    return record_lackey("app", "-O0", program());
}

static const char *log_of(const char *mode)
{
    build_app("cc", "-finstrument-functions", write_file("app.c", program()));
    output_of(record("--mode", mode, "./app"));
    return RUN;
}

static const char *light_log(void)
{
    return log_of("light");
}

static const char *calls_log(void)
{
    return log_of("calls");
}

static const struct route {
    const char *(*write)(void);
    bool has_files; /* of functions, and not only of the lines that were sampled */
    bool has_modules;
    bool is_compiled;
} routes[] = {
    {heaptrack, .has_files = true, .has_modules = true},
    {massif, .has_files = true, .has_modules = true},
    {dhat, .has_files = true, .has_modules = true},
    {perf, .has_modules = true},
    {nsys, .has_modules = true},
    {.write = folded_stacks},
    {lackey, .has_files = true, .is_compiled = true},
    {light_log, .has_files = true, .is_compiled = true},
    {calls_log, .has_files = true, .is_compiled = true},
};

static const struct site *function_named(const struct model *model, const char *name)
{
    model_each (const struct site, site, &model->sites)
        if (site->kind == SITE_FUNCTION && strcmp(model_string(model, site->name), name) == 0)
            return site;
    ck_abort_msg("no function %s", name);
    return NULL;
}

TABLE_TEST(all_routes_agree_on_what_is_the_runtime, routes)
{
    const struct route *route = &routes[row];
    const char *trace = route->write();
    struct error error = {0};
    struct store *store = strcmp(trace, RUN) == 0 ? store_open(trace, &error) : imported(trace);
    ck_assert_msg(store, "%s", error.message);
    each_frame(frame)
    {
        if ((frame->file && !route->has_files) || (frame->module && !route->has_modules) ||
            (!frame->symbol && route->is_compiled))
            continue;
        ck_assert_msg(function_named(store_model(store), frame->name)->runtime == frame->runtime,
                      "%s should be the %s's", frame->name, frame->runtime ? "runtime" : "user");
    }
    if (strcmp(trace, RUN) == 0)
        store_close(store);
}

static const struct {
    const char *path;
    bool is_system;
} paths[] = {
    {"/usr/lib64/libz.so.1", true},
    {"/lib64/libc-2.28.so", true},
    {"/opt/spack/hdf5-1.14/lib/libhdf5_hl.so.310", true},
    {"/usr/lib/x86_64-linux-gnu/openmpi/lib/openmpi3/mca_btl_vader.so", true},
    {"/usr/lib/x86_64-linux-gnu/openmpi/include/mpi.h", true},
    {"/usr/lib/x86_64-linux-gnu/liblammps.so.0", false},
    {"/usr/lib64/libcp2k.so", false},
    {"/usr/lib/openfoam/bin/icoFoam", false},
    {"/opt/gcc/lib/gcc/x86_64-linux-gnu/12/include/omp.h", true},
    {"/opt/gcc/include/c++/12/vector", true},
    {"../../../src/libgomp/team.c", true},
    {"/opt/openmpi/lib/libmpi_mpifh.so.40", true},
    {"c++/12/iostream", true},
    {"c++/main.cpp", false},
    {"/home/a/libmpi_wrappers.c", false},
    {"/home/a/lib/solver.c", false},
    {"", false},
};

TABLE_TEST(system_paths_leave_out_the_users_sources, paths)
{
    ck_assert(path_is_system(slice_of(paths[row].path)) == paths[row].is_system);
}

static const struct {
    const char *name;
    const char *suffix;
} bodies[] = {
    {"main._omp_fn.0", "._omp_fn.0"},
    {"main.omp_outlined", ".omp_outlined"},
    {".omp_outlined.", ".omp_outlined."},
    {"_QQmain..omp_par", "..omp_par"},
    {"my_omp_parser", NULL},
};

TABLE_TEST(outlined_bodies_of_each_compiler_are_parallel_regions, bodies)
{
    ck_assert_pstr_eq(function_outlined_suffix(bodies[row].name), bodies[row].suffix);

    const struct model *model =
        store_model(imported(write_file("trace", formatted("start;%s 1\n", bodies[row].name))));
    const struct context_activity *activities = keep(context_activities_of(model));
    ck_assert_int_eq(activities[model->contexts.count - 1].awaits,
                     bodies[row].suffix ? AWAITS_TEAM_AFTER : AWAITS_NOBODY);
}
