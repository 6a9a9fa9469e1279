/* perf.data, with a script in the place of perf, which few test machines are allowed to run. */
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/support/test.h"

#define RECORDING "PERFILE2 and the rest"
#define PRINT_SAMPLE \
    "echo '     app 7/7 1.000000001:        100 cycles:      55dbc7843358 leaf (/srv/app)'"

static void use_only_programs_here(void)
{
    setenv("PATH", keep(getcwd(NULL, 0)), 1);
}

/* `script` runs for `perf script`, whose arguments are left in a file, a line each. */
static void install_perf(const char *sample_type, const char *script)
{
    write_file("perf", formatted("#!/bin/sh\n"
                                 "if [ $1 = evlist ]; then\n"
                                 "  echo 'cycles: size: 128, sample_type: %s, disabled: 1'\n"
                                 "  echo 'dummy:HG: size: 128, sample_type: IP|TID'\n"
                                 "  exit\n"
                                 "fi\n"
                                 "printf '%%s\\n' \"$@\" >arguments\n%s\n",
                                 sample_type, script));
    ck_assert_int_eq(chmod("perf", 0700), 0);
    use_only_programs_here();
}

TEST(the_file_name_reaches_perf_untouched)
{
    install_perf("IP|TID|TIME|PERIOD", PRINT_SAMPLE);
    const char *trace = write_file("a $b; c.data", RECORDING);
    ck_assert_str_eq(string(report("summary", trace), "format"), "perf-data");
    ck_assert_int_eq(integer(row_with(report("profile", trace), "name", "leaf"), "self"), 100);
    assert_contains(read_file("arguments").data, "\n--input=a $b; c.data\n");
    assert_contains(read_file("arguments").data, ",time\n");
}

TEST(addresses_are_asked_for_where_they_were_recorded)
{
    install_perf("IP|TID|ADDR|DATA_SRC", PRINT_SAMPLE);
    report("summary", write_file("perf.data", RECORDING));
    assert_contains(read_file("arguments").data, ",dso,addr,data_src\n");
}

TEST(a_piped_recording_is_copied_for_perf)
{
    install_perf("IP|TID|TIME", "read -r line </dev/stdin; echo \"$line\" >seen; " PRINT_SAMPLE);
    json_of_run(run_program(WORDS(catscope_path(), "report", "summary", "-", "--json"),
                            slice_of(RECORDING "\n")));
    ck_assert_str_eq(read_file("seen").data, RECORDING "\n");
}

TEST(a_missing_perf_is_named)
{
    use_only_programs_here();
    assert_refused(write_file("perf.data", RECORDING), "perf.data: reading it takes perf");
}

TEST(samples_from_a_perf_that_then_fails_are_not_kept)
{
    install_perf("IP|TID|TIME", PRINT_SAMPLE "; printf 'failed to\\nprocess\\n' >&2; exit 3");
    assert_refused(write_file("perf.data", RECORDING), "ended with status 3: failed to process");
}

TEST(a_failure_before_any_sample_gives_the_cause)
{
    install_perf("IP|TID|TIME", "echo 'incompatible file format' >&2; exit 1");
    assert_refused(write_file("perf.data", RECORDING), "incompatible file format");
}

TEST(a_recording_without_samples_is_refused)
{
    install_perf("IP|TID|TIME", "echo 'data size field is 0' >&2");
    assert_refused(write_file("perf.data", RECORDING),
                   "perf.data: perf finds no samples in it: data size field is 0");
}

TEST(a_stream_that_breaks_off_is_marked_as_cut)
{
    install_perf("IP|TID|TIME", PRINT_SAMPLE "; echo 'unexpected end of event stream' >&2");
    ck_assert(boolean(report("summary", write_file("perf.data", RECORDING)), "cut"));
}
