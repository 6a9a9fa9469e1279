/* A store on disk: how it is published, what it needs to open, and what damage does. */
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/faults/faults.h"

TEST(only_force_replaces_and_only_a_store)
{
    output_of(catscope("import", "-o", "store", GEMM));
    assert_contains(catscope("import", "-o", "store", HPCCG).err, "give --force");
    ck_assert_int_eq(
        catscope("import", "--force", "-o", "store", write_file("bad", "{\"events\": [1]}")).status,
        1);
    ck_assert_int_eq(integer(report("summary", "store"), "events"), 25);
    output_of(catscope("import", HPCCG, "--force", "-o", "store/"));
    ck_assert_int_eq(integer(report("summary", "store"), "events"), 297);

    write_file("store/notes.txt", "mine");
    write_file("thesis", "mine");
    ck_assert(symlink("tmp", "link") == 0);
    static const char *const others[] = {"store", "thesis", "tmp", "link"};
    for (size_t at = 0; at < COUNT_OF(others); at++)
        ck_assert_int_eq(catscope("import", "--force", "-o", others[at], GEMM).status, 1);
    ck_assert_str_eq(read_file("store/notes.txt").data, "mine");
    ck_assert_str_eq(read_file("thesis").data, "mine");
    ck_assert_uint_eq(count_paths(".*.draft-*"), 0);
}

/* A store of format 1 is migrated elsewhere. */
static const char *const formats[] = {NULL, "tests/data/format-1/stencil.catsdb"};

TABLE_TEST(reading_writes_nothing, formats)
{
    if (formats[row])
        output_of(
            run_program(WORDS("cp", "-r", project_file(formats[row]), "store"), slice_of("")));
    else
        output_of(catscope("import", "-o", "store", GEMM));
    output_of(run_program(WORDS("chmod", "-R", "a-w", "store"), slice_of("")));
    struct stat before;
    struct stat after;
    ck_assert(stat("store/data.mdb", &before) == 0);
    assert_contains(screen("23", "store"), "Access");
    output_of(catscope("verify", "store"));
    /* Root may write anyway, so the mode alone proves nothing. */
    ck_assert(stat("store/data.mdb", &after) == 0 &&
              after.st_mtim.tv_nsec == before.st_mtim.tv_nsec);
    ck_assert_uint_eq(count_paths("store/[!.]*"), 3);
    ck_assert(chmod("store", 0700) == 0);
}

TEST(a_full_disk_leaves_nothing_behind)
{
    const char *log = project_file("tests/data/patterns.lackey.zst");
    struct rlimit limit;
    ck_assert(getrlimit(RLIMIT_FSIZE, &limit) == 0);
    limit.rlim_cur = 100 * 1024;
    ck_assert(setrlimit(RLIMIT_FSIZE, &limit) == 0);
    assert_refused(log, "File too large");
    ck_assert_uint_eq(count_paths("tmp/[!.]*"), 0);
}

TEST(a_killed_imports_draft_is_cleared_by_the_next)
{
    char host[64] = "";
    ck_assert(gethostname(host, sizeof host - 1) == 0);
    const char *dead = formatted(".store.draft-%s-%d", host, INT32_MAX);
    const char *alive = formatted(".store.draft-%s-%d", host, (int)getpid());
    ck_assert(mkdir(dead, 0777) == 0 && mkdir(alive, 0777) == 0);
    write_file(formatted("%s/events.pack", dead), "");
    assert_contains(catscope("report", "summary", dead).err, "is not a complete store");
    output_of(catscope("import", "-o", "store", GEMM));
    ck_assert(access(dead, F_OK) != 0 && access(alive, F_OK) == 0);
}

static const char *const files[] = {"store/data.mdb", "store/events.pack"};

TABLE_TEST(damage_is_an_error_and_never_a_wrong_figure, files)
{
    output_of(catscope("import", "-o", "store", HPCCG));
    const char *sound = output_of(catscope("report", "profile", "--from", "1", "store"));
    const struct slice whole = read_file(files[row]);
    char *damaged = keep(NEW_ARRAY(char, whole.length));
    uint64_t state = 5;
    int noticed = 0;
    for (int round = 0; round < 20; round++) {
        memcpy(damaged, whole.data, whole.length);
        damaged[next_random(&state) % whole.length] ^= 0x21;
        write_bytes(files[row], (struct slice){damaged, whole.length});
        noticed += catscope("verify", "store").status == 1;
        const struct run run = catscope("report", "profile", "--from", "1", "store");
        ck_assert(run.status == 0 ? strcmp(run.out, sound) == 0 : run.status == 1 && !*run.out);
    }
    ck_assert_int_eq(noticed, 20);
    write_bytes(files[row], (struct slice){whole.data, whole.length / 2});
    ck_assert_int_eq(catscope("report", "summary", "store").status, 1);
}

TEST(a_newer_format_is_refused_by_name)
{
    output_of(catscope("import", "-o", "store", GEMM));
    write_file("store/manifest", "catscope store 99\n");
    assert_contains(catscope("store").err, "has store format 99");
}

TEST(the_cache_serves_until_the_trace_changes)
{
    write_bytes("trace", read_file(GEMM));
    assert_contains(catscope("trace").err, "imported into ");
    ck_assert_str_eq(catscope("trace").err, "");
    ck_assert_uint_eq(count_paths(".cache/catscope/trace-*.catsdb"), 1);
    write_bytes("trace", read_file(HPCCG));
    ck_assert_int_eq(integer(report("summary", "trace"), "events"), 297);

    output_of(catscope("import", "-o", ".cache/catscope/mine.catsdb", GEMM));
    assert_contains(output_of(catscope("cache", "list")), "trace-");
    output_of(catscope("cache", "clear"));
    ck_assert_uint_eq(count_paths(".cache/catscope/*.catsdb"), 1);
}

TEST(without_a_cache_an_import_lasts_for_one_command)
{
    setenv("CATSCOPE_CACHE", formatted("%s/cache", write_file("plain-file", "")), 1);
    const struct run run = catscope(GEMM);
    assert_contains(output_of(run), "peak 192.0 KiB");
    assert_contains(run.err, "cannot write to the cache");
    ck_assert_uint_eq(count_paths("tmp/*catscope*"), 0);
}
