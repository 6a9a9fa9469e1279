/* The C library's other names for the calls that are timed. Counts follow from the sources. */
#include "tests/support/programs.h"

TEST(fortified_and_vector_calls_are_io)
{
    build_app(
        "cc", "-O2", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64",
        with_headers(
            "#include <sys/socket.h>\n"
            "#include <sys/uio.h>\n"
            "int main(int one, char **words) {\n"
            "    char text[8] = \"abc\";\n"
            "    struct iovec part = {text, 3};\n"
            "    int file = open(\"data\", O_RDWR | O_CREAT, 0600), ends[2];\n"
            "    socketpair(AF_UNIX, SOCK_STREAM, 0, ends);\n"
            "    long total = pwritev(file, &part, 1, 1) + send(ends[0], text, 2, 0);\n"
            "    total += read(file, text, one) + pread(file, text, one, 2) + preadv2(file, &part, "
            "1, 2, 0);\n"
            "    total += recv(ends[1], text, one, 0) + recvfrom(ends[1], text, one, 0, 0, 0);\n"
            "    printf(\"%ld %d\\n\", total, read(-1, text, one) == -1 && errno == EBADF);\n"
            "}\n"));
    assert_contains(output_of(command("nm", "app")), "__recvfrom_chk");
    ck_assert_str_eq(output_of(record("./app")), "11 1\n");
    yajl_val profile = report("profile", RUN);
    row_with(profile, "name", "read", "calls", "2");
    for (const char *const *name = WORDS("pwritev", "pread", "preadv", "recv", "recvfrom"); *name;
         name++)
        row_with(profile, "name", *name, "calls", "1");
}

TEST(waits_with_a_deadline_time_out_and_are_logged)
{
    build_c_app("#include <threads.h>\n"
                "static pthread_rwlock_t shared = PTHREAD_RWLOCK_INITIALIZER;\n"
                "static const struct timespec past;\n"
                "static void *linger(void *unused) {\n"
                "    printf(\"%d\", pthread_rwlock_timedrdlock(&shared, &past) == ETIMEDOUT);\n"
                "    return unused; }\n"
                "int main(void) {\n"
                "    pthread_t thread; mtx_t guard; cnd_t changed;\n"
                "    pthread_rwlock_timedwrlock(&shared, &past);\n"
                "    pthread_create(&thread, 0, linger, 0);\n"
                "    pthread_timedjoin_np(thread, 0, &(struct timespec){time(0) + 1000});\n"
                "    mtx_init(&guard, mtx_timed), cnd_init(&changed), mtx_lock(&guard);\n"
                "    printf(\"%d\", mtx_timedlock(&guard, &past) == thrd_timedout);\n"
                "    printf(\"%d\", cnd_timedwait(&changed, &guard, &past) == thrd_timedout);\n"
                "}\n");
    ck_assert_str_eq(output_of(record("./app")), "111");
    yajl_val profile = report("profile", RUN);
    for (const char *const *name = WORDS("pthread_rwlock_timedrdlock", "pthread_timedjoin_np",
                                         "mtx_timedlock", "cnd_timedwait");
         *name; name++)
        row_with(profile, "name", *name, "calls", "1", "kind", "sync");
    ck_assert(!find_row(profile, "name", "pthread_rwlock_timedwrlock"));
}

#ifdef __x86_64__
/* The first version has only a pointer where the current one has 48 bytes. */
TEST(the_first_version_of_condition_variables_gets_its_own_wait)
{
    build_c_app(
        "__asm__(\".symver pthread_cond_timedwait,pthread_cond_timedwait@GLIBC_2.2.5\");\n"
        "int main(void) {\n"
        "    static pthread_mutex_t guard = PTHREAD_MUTEX_INITIALIZER;\n"
        "    static void *old[6], *untouched[5];\n"
        "    pthread_mutex_lock(&guard);\n"
        "    int result = pthread_cond_timedwait((void *)old, &guard, &(struct timespec){0});\n"
        "    return result != ETIMEDOUT || memcmp(old + 1, untouched, sizeof untouched);\n"
        "}\n");
    output_of(record("./app"));
    row_with(report("profile", RUN), "name", "pthread_cond_timedwait", "calls", "1");
}
#endif
