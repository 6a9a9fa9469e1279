#include <sys/stat.h>

#include "tests/support/test.h"

#define BYTES(text)            \
    {                          \
        text, sizeof(text) - 1 \
    }

static const struct {
    struct slice content;
    const char *message;
} files[] = {
    {BYTES("NVIDIA Tegra Profiler Report 2024@1"), "`nsys export --type sqlite file`"},
    {BYTES("NVR\0\1"), "Nsight Compute report; no command"},
    {BYTES("\x80\4K\1."), "Python pickle"},
    {BYTES("desc: xtree.produce_report\ncmd: a\ntime_unit: ms\n"), "execution tree"},
    {BYTES("Ftrace!\0\4"), "uftrace dump --chrome"},
    {BYTES("HPCRUN-profile____04.00"), "HPCToolkit"},
    {BYTES("HPCTOOLKITmeta\4\0"), "an HPCToolkit database"},
    {BYTES("\n\x11\x08\1\x12\x0d/device:GPU:0"), "an XPlane profile"},
    {BYTES("\x48\1\n\4\x08\1\x10\2\x32\0\x32\3cpu"), "`pprof -raw file | stackcollapse-go.pl"},
    {BYTES("{\"$schema\": \"https://www.speedscope.app/file-format-schema.json\"}"), "speedscope"},
    {BYTES("<?xml version=\"1.0\"?>\n<cube version=\"3.0\">"), "a Cube profile"},
    {BYTES("__rec=node,id=12,attr=10,data=64,parent=3\n"), "`cali2traceevent.py file trace.json`"},
    {BYTES("3.41\0\0\0\0\x37\x35\x64\0\0\0\0\0"), "a Darshan log"},
    {BYTES("12 templated_functions_MULTI_TIME\n"), "TAU profile"},
    {BYTES("gmon\1\0\0\0\0"), "gprof"},
    {BYTES("\177ELF\2\1"), "a program or library"},
    {BYTES("version https://git-lfs.github.com/spec/v1\n"), "git lfs pull"},
    {BYTES("\3757zXZ\0\0\4"), "`xz -dk file`"},
    {BYTES("BZh91AY&SY\1"), "`bzip2 -dk file`"},
    {BYTES("\x04\x22\x4d\x18\x64"), "`lz4 -dm file`"},
    {BYTES("\xff\xfe{\0"), "`iconv -f UTF-16 -t UTF-8 file`"},
    {BYTES("\xff\xfe\0\0{\0\0\0"), "`iconv -f UTF-32 -t UTF-8 file`"},
    /* These only start as one of the above does. */
    {BYTES("BZh is no magic\n"), "no trace in a format"},
    {BYTES("\n\nDear reader,\n"), "no trace in a format"},
};

TABLE_TEST(says_what_to_do_with, files)
{
    assert_refused(write_bytes("file", files[row].content), files[row].message);
}

TEST(a_trace_inside_an_archive_is_not_read_by_accident)
{
    write_file("log", "\nI  0401000,3\nI  0401003,2\n");
    ck_assert_int_eq(run_program(WORDS("tar", "-czf", "it's.tgz", "log"), slice_of("")).status, 0);
    assert_refused("it's.tgz", "`tar -xf 'it'\\''s.tgz'`");
}

TEST(naming_a_format_does_not_hide_the_advice)
{
    const struct run run = run_program(WORDS(catscope_path(), "--format", "chrome", "-"),
                                       (struct slice)BYTES("\3757zXZ\0\0\4"));
    ck_assert_int_eq(run.status, 1);
    assert_contains(run.err, "`xz -dk FILE`");
}

TEST(a_uftrace_folder_gets_its_command)
{
    ck_assert_int_eq(mkdir("uftrace.data", 0777), 0);
    assert_refused("uftrace.data", "holds no store and no trace archive");
    write_file("uftrace.data/info", "Ftrace!");
    write_file("uftrace.data/task.txt", "");
    assert_refused("uftrace.data", "`uftrace dump --chrome -d uftrace.data >trace.json`");
}

TEST(a_folder_is_named_by_what_it_holds)
{
    ck_assert_int_eq(mkdir("scorep-1", 0777), 0);
    write_file("scorep-1/profile.cubex", "");
    assert_refused("scorep-1", "holds a Cube profile and no trace");
}
