/* The runtime is a guest: a program does under it what it does alone, which is the oracle here. */
#include <signal.h>
#include <stdio.h>

#include "tests/support/programs.h"

/* A hang would otherwise last until the test's own limit. */
#define PATIENTLY "timeout", "--signal=KILL", "20"

static void assert_runs_as_alone(void)
{
    const char *alone = output_of(command("./app"));
    ck_assert_str_ne(alone, "");
    ck_assert_str_eq(
        output_of(command(PATIENTLY, catscope_path(), "record", "--logs", "logs", "./app")), alone);
}

/* The kernel refuses each of these to a process with a second thread. They give 0 on success. */
static const char *const lonely_calls[] = {
    "return unshare(CLONE_NEWUSER);",
    "return unshare(CLONE_VM);",
    "return unshare(CLONE_NEWUSER | CLONE_NEWNS) ||\n"
    "       setns(open(\"/proc/self/ns/mnt\", O_RDONLY), 0);",
    /* In children, whose threads have only just started. */
    "int failures = 0, status;\n"
    "for (int i = 0; i < 100; i++, wait(&status), failures += status != 0)\n"
    "    if (fork() == 0) free(malloc(1)), _exit(unshare(CLONE_NEWUSER));\n"
    "return failures;",
    /* In children that have no thread of ours, but the memory that tells of one. */
    "int status; if (vfork() == 0) _exit(unshare(CLONE_NEWUSER));\n"
    "return wait(&status) < 0 || status;",
    "int status; if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) _exit(unshare(CLONE_NEWUSER));\n"
    "return wait(&status) < 0 || status;",
};

TABLE_TEST(a_change_of_namespace_succeeds_and_the_log_is_still_written_out, lonely_calls)
{
    build_c_app(formatted("#include <sched.h>\n#include <sys/syscall.h>\n"
                          "static int change(void) { %s }\n"
                          "int main(int count, char **words) {\n"
                          "    if (change()) return 1;\n"
                          "    char *note = malloc(777);\n"
                          "    if (count > 1) usleep(600000), raise(SIGKILL); }\n",
                          lonely_calls[row]));
    if (command("./app").status != 0)
        skip("this system allows no namespaces");
    const struct run run =
        command(PATIENTLY, catscope_path(), "record", "--logs", "logs", "./app", "and die");
    ck_assert_int_eq(run.status, 128 + SIGKILL);
    row_with(report("buffers", "logs"), "name", "note", "bytes", "777");
}

/* Only root has any to give up. */
TEST(capabilities_that_are_given_up_are_gone_from_all_threads)
{
    build_c_app("#include <linux/capability.h>\n"
                "int capset(void *, void *);\n"
                "int main(void) {\n"
                "    capset(&(struct __user_cap_header_struct){_LINUX_CAPABILITY_VERSION_3},\n"
                "           (struct __user_cap_data_struct[2]){0});\n"
                "    printf(\"%d\", setgid(getgid() + 1)); }\n");
    assert_runs_as_alone();
}

/* Each runs use() with little room, above a page that must not be touched. */
static const char *const small_stacks[] = {
    "char *pages = mmap(0, 1 << 17, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);\n"
    "mprotect(pages, 1 << 16, PROT_NONE);\n"
    "sigaltstack(&(stack_t){pages + (1 << 16), 0, 1 << 16}, 0); lowest = pages + (1 << 16);\n"
    "sigaction(SIGUSR1, &(struct sigaction){(void *)use, .sa_flags = SA_ONSTACK}, 0);\n"
    "raise(SIGUSR1);",
    "pthread_attr_t small; pthread_t thread;\n"
    "pthread_attr_init(&small); pthread_attr_setstacksize(&small, 1 << 17);\n"
    "pthread_create(&thread, &small, use, 0); pthread_join(thread, 0);",
};

TABLE_TEST(a_small_stack_does_not_overflow, small_stacks)
{
    build_c_app(formatted("static char *lowest;\n"
                          "static void *use(void *unused) {\n"
                          "    pthread_attr_t own; size_t size; write(1, \"\", 0);\n"
                          "    if (!lowest) pthread_getattr_np(pthread_self(), &own),\n"
                          "        pthread_attr_getstack(&own, (void **)&lowest, &size);\n"
                          "    volatile char taken[(char *)&size - lowest - 2048];\n"
                          "    write(1, \"ran\", 3); return 0; }\n"
                          "int main(void) { %s }\n",
                          small_stacks[row]));
    assert_runs_as_alone();
    row_with(report("profile", "logs"), "name", "write", "calls", "2");
}

TEST(a_large_limit_on_the_stack_costs_no_address_space)
{
    build_c_app("int main(void) { return !malloc(1000 << 20); }");
    if (command("sh", "-c", "ulimit -s 1000000").status != 0)
        skip("the hard limit on the stack is lower");
    output_of(catscope("record", "--logs", "logs", "--", "sh", "-c",
                       "ulimit -s 1000000; ulimit -v 1500000; exec ./app"));
}

TEST(a_child_that_passes_by_fork_leaves_its_parents_log_alone)
{
    build_c_app("#include <sys/syscall.h>\n"
                "int main(void) {\n"
                "    char *before = malloc(100);\n"
                "    if (syscall(SYS_clone, SIGCHLD, 0, 0, 0, 0) == 0) {\n"
                "        for (int i = 0; i < 50000; i++) free(malloc(9));\n"
                "        _exit(0); }\n"
                "    wait(0);\n"
                "    char *after = malloc(200); }\n");
    output_of(record("./app"));
    yajl_val summary = report("summary", RUN);
    ck_assert_int_eq(integer(summary, "allocations"), 2);
    ck_assert(!boolean(summary, "cut"));
}

TEST(execl_passes_on_any_number_of_words)
{
    struct bytes words = {0};
    for (int at = 0; at < 1500; at++)
        bytes_append_string(&words, "\"x\", ");
    build_c_app(formatted("int main(int count, char **words) {\n"
                          "    if (count == 1) execl(\"./app\", %s NULL);\n"
                          "    printf(\"%%d\", count); }\n",
                          (char *)keep(bytes_release(&words))));
    assert_runs_as_alone();
}

/* Each is the first call of a function that the runtime stands in for. */
static const char *const first_calls[] = {"write(1, \":\", 1)", "fflush(stdout)", "munmap(0, 0)",
                                          "valloc(1)"};

TABLE_TEST(the_loaders_message_outlasts_a_wrapped_call, first_calls)
{
    build_c_app(formatted("#include <dlfcn.h>\n"
                          "int main(void) {\n"
                          "    dlopen(\"./absent.so\", RTLD_NOW);\n"
                          "    %s;\n"
                          "    printf(\"%%s.\", dlerror()); }\n",
                          first_calls[row]));
    assert_runs_as_alone();
}

static void build_library(const char *compiler, const char *name, const char *source,
                          const char *flag)
{
    output_of(command(compiler, "-O2", "-shared", "-fPIC", "-o", name, source, flag));
}

/* Builds a C program whose statements load() libraries and run() them. */
static void build_host(const char *statements)
{
    build_c_app(formatted("#include <dlfcn.h>\n"
                          "static void *load(const char *path, int flags) {\n"
                          "    return dlopen(path, RTLD_NOW | flags); }\n"
                          "static void *run(void *library) {\n"
                          "    printf(\"%%d \", ((int (*)(void))dlsym(library, \"run\"))());\n"
                          "    return library; }\n"
                          "int main(void) { %s }\n",
                          statements));
}

/* The loader holds its lock while constructors run. */
static const char *const threads_in_constructors[] = {
    "#include <pthread.h>\n#include <unistd.h>\n"
    "static void *work(void *unused) { fsync(-1); return unused; }\n"
    "__attribute__((constructor)) static void start(void) {\n"
    "    pthread_t thread; pthread_create(&thread, 0, work, 0); pthread_join(thread, 0); }\n"
    "int run(void) { return 1; }\n",
    "static int sum;\n"
    "__attribute__((constructor)) static void start(void) {\n"
    "#pragma omp parallel num_threads(3)\n"
    "#pragma omp critical\n"
    "    sum++; }\n"
    "int run(void) { return sum; }\n",
};

TABLE_TEST(a_library_may_wait_for_threads_as_it_is_loaded, threads_in_constructors)
{
    build_library("gcc", "plugin.so", write_file("plugin.c", threads_in_constructors[row]),
                  "-fopenmp");
    build_host("run(load(\"./plugin.so\", 0));");
    assert_runs_as_alone();
}

TEST(a_library_that_is_closed_starts_afresh)
{
    build_library("c++", "plugin.so",
                  write_file("plugin.cpp", "static int calls; int *volatile kept;\n"
                                           "extern \"C\" int run() { kept = new int;\n"
                                           "    return ++calls; }\n"),
                  "-g");
    build_host("for (int i = 0; i < 3; i++) dlclose(run(load(\"./plugin.so\", 0)));");
    assert_runs_as_alone();
}

/* Python's packages each bring a libgomp of their own, under a name of its own. */
static const char *const orders_of_loading[] = {
    "run(load(\"./first.so\", 0)); run(load(\"./second.so\", 0)); run(load(\"./first.so\", 0));",
    "void *first = load(\"./first.so\", 0); run(load(\"./second.so\", RTLD_GLOBAL)); run(first);",
    "load(\"./first.so\", RTLD_GLOBAL); run(load(\"./second.so\", 0));",
};

TABLE_TEST(each_library_keeps_its_own_openmp_runtime, orders_of_loading)
{
    const char *source = write_file("sum.c", "int run(void) { int sum = 0;\n"
                                             "#pragma omp parallel for num_threads(3)\n"
                                             "    for (int i = 0; i < 100; i++)\n"
                                             "#pragma omp critical\n"
                                             "        sum += i;\n"
                                             "    return sum; }\n");
    output_of(command("sh", "-c",
                      "LC_ALL=C sed 's/libgomp[.]so[.]1/libtwin.so.1/' "
                      "<\"$(gcc -print-file-name=libgomp.so.1)\" >libtwin.so.1"));
    output_of(command("gcc", "-O2", "-fopenmp", "-fPIC", "-c", source));
    build_library("gcc", "first.so", "sum.o", "-fopenmp");
    output_of(command("gcc", "-shared", "-o", "second.so", "sum.o", "./libtwin.so.1",
                      "-Wl,-rpath,$ORIGIN"));
    build_host(orders_of_loading[row]);
    assert_runs_as_alone();
    row_with(report("profile", "logs"), "name", "omp parallel");
}

/* The first unblocks samples in the unwinder, and the second in the program. */
static const struct {
    int stack_size;
    const char *action;
} handlers[] = {{1 << 16, "write(1, \"\", 0);"}, {1 << 13, "sigprocmask(SIG_SETMASK, &none, 0);"}};

TABLE_TEST(a_sample_that_is_due_in_a_handler_spares_its_stack, handlers)
{
    build_app(
        "cc", "-Wl,-z,now",
        with_headers(formatted(
            "%sstatic sigset_t none;\n"
            "static void handle(int number) {\n"
            "    volatile char kept[3000]; kept[0] = 7; FOR(40); %s\n"
            "    write(1, \"ran\", kept[0] == 7 ? 3 : 0); }\n"
            "int main(void) {\n"
            "    char *pages = mmap(0, 1 << 17, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANON, "
            "-1, 0);\n"
            "    mprotect(pages, 1 << 16, PROT_NONE);\n"
            "    sigaltstack(&(stack_t){pages + (1 << 16), 0, %d}, 0);\n"
            "    sigaction(SIGUSR1, &(struct sigaction){handle, .sa_flags = SA_ONSTACK}, 0);\n"
            "    raise(SIGUSR1); }\n",
            BUSY_LOOP, handlers[row].action, handlers[row].stack_size)));
    assert_runs_as_alone();
}
