/* The cache: how large it grows, who may read it, and what happens where it cannot be used. */
#include <errno.h>
#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "store/folder.h"
#include "tests/faults/faults.h"

static const char *only_path(const char *pattern)
{
    glob_t found;
    ck_assert(glob(pattern, 0, NULL, &found) == 0 && found.gl_pathc == 1);
    const char *path = formatted("%s", found.gl_pathv[0]);
    globfree(&found);
    return path;
}

static const char *slot_of(const char *trace)
{
    return only_path(formatted(".cache/catscope/%s-*.catsdb", trace));
}

static void import_long_ago(const char *name, time_t when)
{
    output_of(catscope(write_bytes(name, read_file(GEMM))));
    const struct timespec times[] = {{.tv_sec = when}, {.tv_sec = when}};
    ck_assert(utimensat(AT_FDCWD, slot_of(name), times, 0) == 0);
}

TEST(the_store_that_was_used_longest_ago_makes_room)
{
    import_long_ago("a", 1000);
    import_long_ago("b", 2000);
    import_long_ago("c", 3000);
    output_of(catscope("import", "-o", ".cache/catscope/mine.catsdb", GEMM));
    const uint64_t room_for_three = folder_size(slot_of("a")) * 7 / 2;
    setenv("CATSCOPE_CACHE_LIMIT", formatted("%dK", (int)(room_for_three / 1024)), 1);

    ck_assert_str_eq(catscope("a").err, "");
    assert_contains(catscope(write_bytes("d", read_file(GEMM))).err, "removed 1 older store");
    ck_assert_uint_eq(count_paths(".cache/catscope/[acd]-*"), 3);
    ck_assert_uint_eq(count_paths(".cache/catscope/b-*"), 0);

    setenv("CATSCOPE_CACHE_LIMIT", "1", 1);
    assert_contains(catscope("b").err, "removed 3 older stores");
    ck_assert_str_eq(catscope("b").err, "");
    ck_assert_uint_eq(events_in(".cache/catscope/mine.catsdb"), GEMM_EVENTS);
}

static const struct {
    const char *setting;
    const char *said;
} limits[] = {
    {"", "at most 2.0 GiB"},       {"500M", "at most 500.0 MiB"}, {"3TiB", "at most 3.0 TiB"},
    {"lots", "takes a size such"}, {"1,5G", "takes a size such"}, {"G", "takes a size such"},
};

TABLE_TEST(the_limit_is_a_size, limits)
{
    setenv("CATSCOPE_CACHE_LIMIT", limits[row].setting, 1);
    assert_contains(catscope("cache", "list").err, limits[row].said);
}

static mode_t mode_of(const char *path)
{
    struct stat status;
    ck_assert_msg(stat(path, &status) == 0, "there is no %s", path);
    return status.st_mode & 0777;
}

static const char *open_to_others(const char *folder)
{
    return output_of(
        run_program(WORDS("find", folder, "-mindepth", "1", "-perm", "/077"), slice_of("")));
}

TEST(the_cache_is_private_and_a_named_store_follows_the_umask)
{
    umask(0002);
    output_of(catscope("export", "--to", "chrome", "-o", "exported", GEMM));
    ck_assert_uint_eq(mode_of(formatted("%s/data.mdb", slot_of("gemm.cats"))), 0600);
    ck_assert_str_eq(open_to_others(".cache"), "");
    ck_assert_uint_eq(mode_of("exported"), 0664);

    output_of(catscope("import", "-o", "store", GEMM));
    ck_assert_uint_eq(mode_of("store"), 0775);
    static const char *const files[] = {"store/manifest", "store/data.mdb", "store/events.pack"};
    for (size_t at = 0; at < COUNT_OF(files); at++)
        ck_assert_uint_eq(mode_of(files[at]), 0664);
}

TEST(temporary_files_are_private_at_every_step)
{
    umask(0);
    setenv("CATSCOPE_CACHE", formatted("%s/cache", write_file("plain-file", "")), 1);
    struct run run;
    at_each_step ("run find tmp -mindepth 1 -printf '%m\\n' >>modes", &run, GEMM)
        output_of(run);
    ck_assert_str_eq(output_of(run_program(WORDS("sort", "-u", "modes"), slice_of(""))),
                     "600\n700\n");
}

TEST(a_missing_cache_is_created_and_a_read_only_one_still_serves)
{
    setenv("CATSCOPE_CACHE", "not/yet/there", 1);
    write_bytes("gemm", read_file(GEMM));
    write_bytes("hpccg", read_file(HPCCG));
    assert_contains(catscope("gemm").err, "imported into not/yet/there/");

    obey_file_modes();
    ck_assert(chmod("not/yet/there", 0500) == 0);
    ck_assert_str_eq(catscope("gemm").err, "");
    const struct run run = catscope("report", "summary", "--json", "hpccg");
    ck_assert_int_eq(integer(json_of_run(run), "events"), HPCCG_EVENTS);
    assert_contains(run.err, "cannot write to the cache not/yet/there: Permission denied");
    ck_assert(chmod("not/yet/there", 0700) == 0);
}

TEST(a_full_cache_says_how_to_move_it_and_a_bad_trace_does_not)
{
    enum {
        STEP_BEFORE_THE_COMMIT = 6
    };
    struct run run;
    ck_assert(
        run_with_fault(formatted("errno %d", EDQUOT), STEP_BEFORE_THE_COMMIT, WORDS(GEMM), &run));
    assert_contains(run.err, "quota exceeded");
    assert_contains(run.err, "CATSCOPE_CACHE moves");
    assert_lacks(catscope(write_file("bad", "no trace")).err, "CATSCOPE_CACHE");
}

TEST(a_store_that_is_closed_to_the_user_says_so)
{
    output_of(catscope("import", "-o", "store", write_bytes("gemm", read_file(GEMM))));
    obey_file_modes();
    ck_assert(chmod("store", 0) == 0);
    assert_contains(catscope("store").err, "Permission denied");
    assert_contains(catscope("import", "--force", "-o", "store", "gemm").err, "Permission denied");
    ck_assert(chmod("store", 0700) == 0);
}

static const char *const cached_files[] = {"manifest", "data.mdb", "events.pack"};

/* A purge of scratch space takes old files one by one. */
TABLE_TEST(a_damaged_or_purged_store_is_imported_again, cached_files)
{
    const char *sound = output_of(catscope("report", "profile", "--from", "1", HPCCG));
    const char *file = formatted("%s/%s", slot_of("hpccg.cats"), cached_files[row]);
    const struct slice content = read_file(file);
    ((char *)content.data)[content.length / 2] ^= 1;
    write_bytes(file, content);
    for (int round = 0; round < 2; round++) {
        const struct run run = catscope("report", "profile", "--from", "1", HPCCG);
        ck_assert_str_eq(output_of(run), sound);
        assert_contains(run.err, "imported into");
        ck_assert(unlink(file) == 0);
    }
}

/* The cache checks only small stores whole, and a file that LMDB's tools leave adds to the size. */
static void damage_as_a_large_store(const char *trace)
{
    wipe_pack(slot_of(trace));
    ck_assert(truncate(write_file(formatted("%s/lock.mdb", slot_of(trace)), ""), 1 << 30) == 0);
}

TEST(a_report_imports_a_large_damaged_store_again)
{
    const char *sound = output_of(catscope("report", "profile", "--from", "1", HPCCG));
    damage_as_a_large_store("hpccg.cats");
    const struct run run = catscope("report", "profile", "--from", "1", HPCCG);
    ck_assert_str_eq(output_of(run), sound);
    assert_contains(run.err, "imported into");
}

static const char *const other_commands[][2] = {
    {"--screen", "80x24"}, {"export", "--to=chrome"}, {"diff", "sound"}};

TABLE_TEST(other_commands_remove_it_and_work_the_next_time, other_commands)
{
    const char *const *words = other_commands[row];
    output_of(catscope("import", "-o", "sound", HPCCG));
    const char *sound = output_of(catscope(words[0], words[1], HPCCG));
    damage_as_a_large_store("hpccg.cats");
    const struct run run = catscope(words[0], words[1], HPCCG);
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "run the same command again");
    ck_assert_str_eq(output_of(catscope(words[0], words[1], HPCCG)), sound);
}

TEST(a_kill_while_clearing_blocks_no_later_import)
{
    output_of(catscope(GEMM));
    struct run run;
    at_each_step (formatted("signal %d", SIGKILL), &run, "cache", "clear") {
        ck_assert_int_eq(integer(report("summary", GEMM), "events"), GEMM_EVENTS);
        ck_assert_uint_eq(count_paths(".cache/catscope/.*.draft-*"), 0);
    }
}
