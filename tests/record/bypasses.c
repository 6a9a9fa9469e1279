/* Memory that a program takes or frees without calling malloc() or mapping writable pages. */
#include "tests/support/programs.h"

enum {
    MIB = 1 << 20
};

static void assert_exact(int64_t peak, const char *space, int64_t left)
{
    yajl_val summary = report("summary", RUN);
    ck_assert_int_eq(integer(summary, "peak_bytes") / MIB, peak);
    ck_assert_str_eq(string(summary, "peak_space"), space);
    ck_assert_uint_eq(member(summary, "repairs")->u.object.len, 0);
    ck_assert_int_eq(
        sum_of(report("buffers", RUN, "--at", "end"), "live_bytes", "space", space) / MIB, left);
}

static const struct {
    const char *statements;
    int64_t peak; /* in MiB */
    int64_t left;
} mappings[] = {
    {"char *p = mmap(0, 1024 * M, PROT_NONE, ANON, -1, 0);"
     "mprotect(p, 32 * M, RW); mprotect(p + 16 * M, 48 * M, RW); munmap(p, 1024 * M);",
     64, 0},
    {"char *p = mmap(0, 1024 * M, PROT_NONE, ANON, -1, 0);"
     "mprotect(p, 8 * M, RW); mprotect(p, 6 * M, PROT_NONE);"
     "mprotect(p + 8 * M, 3 * M, RW); mprotect(p + 8 * M, 3 * M, PROT_READ);",
     8, 5},
    {"sbrk(40 * M); sbrk(-10 * M); brk((char *)sbrk(0) + 20 * M); sbrk(-45 * M);", 50, 5},
    {"int file = memfd_create(\"shared\", 0); ftruncate(file, 24 * M);"
     "munmap(mmap(0, 24 * M, RW, MAP_SHARED, file, 0), 4 * M);",
     24, 20},
    {"int id = shmget(IPC_PRIVATE, 12 * M, 0600); void *p = shmat(id, 0, 0);"
     "shmctl(id, IPC_RMID, 0); shmdt(p);",
     12, 0},
    /* Neither a file, nor a stack, nor the allocator's own break counts. */
    {"mmap(0, 2 * M, RW, ANON, -1, 0);"
     "mprotect(mmap(0, 64 * M, PROT_READ, MAP_PRIVATE, open(\"app\", O_RDONLY), 0), 64 * M, RW);"
     "mprotect(mmap(0, 64 * M, PROT_NONE, ANON | MAP_STACK, -1, 0), 64 * M, RW);"
     "for (int i = 0; i < 100; i++) malloc(10000);",
     2, 2},
};

TABLE_TEST(memory_from_the_kernel_is_counted_while_it_is_held, mappings)
{
    build_c_app(formatted("#include <sys/shm.h>\n"
                          "enum { M = 1 << 20, RW = PROT_READ | PROT_WRITE,\n"
                          "       ANON = MAP_PRIVATE | MAP_ANONYMOUS };\n"
                          "int main(void) { %s }\n",
                          mappings[row].statements));
    output_of(record("./app"));
    assert_exact(mappings[row].peak, "mappings", mappings[row].left);
}

static const char plugin[] = "#include <stdlib.h>\n"
                             "void consume(void *block) { free(block); }\n"
                             "void *table(void) { return malloc(64 << 20); }\n";

static void build_host(const char *binding)
{
    build_c_app(formatted("#include <dlfcn.h>\n"
                          "int main(void) {\n"
                          "    void *plugin = dlopen(\"./plugin.so\", %s | RTLD_DEEPBIND);\n"
                          "    void (*consume)(void *) = dlsym(plugin, \"consume\");\n"
                          "    void *(*table)(void) = dlsym(plugin, \"table\");\n"
                          "    if (!getenv(\"OWN_ALLOCATOR\"))\n"
                          "        for (int i = 0; i < 20; i++) consume(malloc(1 << 20));\n"
                          "    consume(table());\n"
                          "}\n",
                          binding));
}

static const struct {
    const char *binding;
    const char *flag;
} deep_bindings[] = {
    {"RTLD_NOW", "-Wl,-z,lazy"}, {"RTLD_LAZY", "-Wl,-z,lazy"}, {"RTLD_LAZY", "-fno-plt"}};

TABLE_TEST(a_deeply_bound_library_is_seen, deep_bindings)
{
    output_of(command("cc", "-shared", "-fPIC", deep_bindings[row].flag, "-o", "plugin.so",
                      write_file("plugin.c", plugin)));
    build_host(deep_bindings[row].binding);
    output_of(record("./app"));
    assert_exact(64, "heap", 0);
}

/* It hands out pages of one mapping, and has some of jemalloc's and tcmalloc's own names. */
static const char allocator[] =
    "#include <stdio.h>\n"
    "#include <string.h>\n"
    "#include <sys/mman.h>\n"
    "static char *next;\n"
    "__attribute__((constructor)) static void begin(void) {\n"
    "    if (!next) next = mmap(0, 1 << 28, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
    "}\n"
    "static void *take(size_t size) {\n"
    "    begin();\n"
    "    if (size == 64 << 20) fputs(\"own table\", stderr);\n"
    "    return (next += size / 16 * 16 + 16) - (size / 16 * 16 + 16);\n"
    "}\n"
    "void *malloc(size_t size) { return take(size); }\n"
    "void *calloc(size_t count, size_t size) { return take(count * size); }\n"
    "void *realloc(void *old, size_t n) { return old ? memmove(take(n), old, n) : take(n); }\n"
    "void free(void *block) {}\n"
    "void tc_free(void *block) __attribute__((alias(\"free\")));\n"
    "void *mallocx(size_t size, int flags) { return take(size); }\n"
    "void *rallocx(void *old, size_t size, int flags) { return take(size); }\n"
    "void sdallocx(void *block, size_t size, int flags) {}\n";

static void build_allocator(void)
{
    output_of(command("cc", "-shared", "-fPIC", "-o", "own.so", write_file("own.c", allocator)));
}

TABLE_TEST(a_deeply_bound_library_keeps_an_allocator_of_its_own, deep_bindings)
{
    build_allocator();
    output_of(command("cc", "-shared", "-fPIC", deep_bindings[row].flag, "-o", "plugin.so",
                      write_file("plugin.c", plugin), "./own.so"));
    build_host(deep_bindings[row].binding);
    const struct run run = record("env", "OWN_ALLOCATOR=1", "./app");
    ck_assert_int_eq(run.status, 0);
    assert_contains(run.err, "own table");
}

TEST(the_c_librarys_own_names_are_counted)
{
    build_c_app("void *__libc_malloc(size_t), __libc_free(void *);\n"
                "int main(void) {\n"
                "    for (int i = 0; i < 20; i++) __libc_free(malloc(1 << 20));\n"
                "    free(__libc_malloc(9 << 20));\n"
                "}\n");
    output_of(record("./app"));
    assert_exact(9, "heap", 0);
}

TEST(another_allocators_own_names_are_counted_and_its_mappings_are_not)
{
    build_allocator();
    build_app(
        "cc",
        with_headers("void *mallocx(size_t, int), *rallocx(void *, size_t, int);\n"
                     "void sdallocx(void *, size_t, int), tc_free(void *);\n"
                     "int main(void) {\n"
                     "    for (int i = 0; i < 20; i++) sdallocx(malloc(1 << 20), 1 << 20, 0);\n"
                     "    tc_free(rallocx(mallocx(5 << 20, 0), 7 << 20, 0));\n"
                     "}\n"),
        "./own.so");
    output_of(record("./app"));
    assert_exact(7, "heap", 0);
}
