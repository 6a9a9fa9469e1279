/* Time and bytes by file. The expected bytes are the sizes of the files that the programs leave. */
#include <sys/stat.h>
#include <unistd.h>

#include "collect/formats/usage_log.h"
#include "tests/support/forged_log.h"
#include "tests/support/programs.h"

static yajl_val file_row(yajl_val files, const char *name)
{
    return row_with(files, "path", formatted("%s/%s", (char *)keep(getcwd(NULL, 0)), name));
}

static int64_t size_of(const char *name)
{
    return (int64_t)read_file(name).length;
}

static const char *const c_flags[] = {"-O0", "-D_FORTIFY_SOURCE=2", "-D_FILE_OFFSET_BITS=64"};

TABLE_TEST(every_way_to_use_a_file_counts_for_it, c_flags)
{
    build_app("cc", "-O2", c_flags[row], program_source("files.c"));
    const char *printed = output_of(record("./app"));
    yajl_val files = report("io", RUN);

    yajl_val raw = file_row(files, "raw");
    ck_assert_int_eq(integer(raw, "written_bytes"), size_of("raw"));
    ck_assert_int_eq(integer(raw, "read_bytes"), size_of("copy"));
    ck_assert_int_eq(integer(raw, "opens"), 1);
    ck_assert_int_eq(integer(raw, "stats"), 2);
    ck_assert_int_eq(integer(file_row(files, "copy"), "written_bytes"), size_of("copy"));

    yajl_val text = file_row(files, "text");
    ck_assert_int_eq(integer(text, "written_bytes"), size_of("text"));
    ck_assert_int_eq(integer(text, "read_bytes"), size_of("text"));
    ck_assert_int_eq(integer(text, "opens"), 2);
    ck_assert_int_gt(integer(text, "library_time"), 0);
    ck_assert_int_gt(integer(text, "time"), integer(text, "library_time"));
    assert_contains(string(text, "file"), "files.c");

    ck_assert_int_eq(integer(file_row(files, "missing"), "calls"), 2);
    ck_assert_int_eq(integer(file_row(files, "unclosed"), "written_bytes"), size_of("unclosed"));
    row_with(files, "path", "(pipes and events)", "written_bytes", "4", "read_bytes", "4");
    ck_assert_str_eq(printed, "199990000\n");
}

#ifdef __x86_64__
/* The word above the return address is where a wrapper's seventh argument would be. */
TEST(the_stat_of_older_programs_counts_and_leaves_the_stack_alone)
{
    build_app(
        "cc",
        write_file(
            "app.c",
            "__asm__(\".symver old_stat, __xstat@GLIBC_2.2.5\\n\"\n"
            "        \"guarded: push $42\\n call old_stat@PLT\\n pop %rax\\n ret\");\n"
            "int guarded(int version, const char *path, char *status);\n"
            "int main(void) { char status[256]; return guarded(1, \"app\", status) != 42; }\n"));
    output_of(record("./app"));
    ck_assert_int_eq(integer(file_row(report("io", RUN), "app"), "stats"), 1);
}
#endif

TEST(fortran_units_count_for_their_files)
{
    build_app("gfortran", "-O1",
              write_file("app.f90", "character(20) text\n"
                                    "open(newunit=n, file='table')\n"
                                    "do i = 1, 5000\n"
                                    "  write(text, '(i8)') i\n"
                                    "  write(n, '(a, e14.6)') text, 1.5 * i\n"
                                    "  write(12, *) i\n"
                                    "end do\n"
                                    "end\n"));
    output_of(record("./app"));
    yajl_val files = report("io", RUN);
    ck_assert_int_eq(integer(file_row(files, "table"), "written_bytes"), size_of("table"));
    ck_assert_int_gt(integer(file_row(files, "table"), "library_time"), 0);
    ck_assert_int_eq(integer(file_row(files, "fort.12"), "written_bytes"), size_of("fort.12"));
}

TEST(the_sums_stay_exact_with_more_files_than_the_log_can_name)
{
    build_c_app("#include <fcntl.h>\n"
                "int main(void) {\n"
                "    char name[32];\n"
                "    for (int step = 0; step < 3000; step++) {\n"
                "        sprintf(name, \"step%d.dat\", step);\n"
                "        int out = creat(name, 0600);\n"
                "        write(out, name, 7);\n"
                "        close(out);\n"
                "        unlink(name);\n"
                "    }\n"
                "}\n");
    output_of(catscope("record", "--logs", "logs", "--log-limit", "256K", "./app"));
    yajl_val files = report("io", "logs");
    ck_assert_int_eq(sum_of(files, "written_bytes", NULL), 3000 * 7);
    ck_assert_int_eq(sum_of(files, "calls", NULL), 3000 * 4);
    ck_assert_int_eq(integer(file_row(files, "step0.dat"), "opens"), 1);
    ck_assert_int_gt(integer(file_row(files, "step*.dat"), "opens"), 2900);
    ck_assert_int_eq(
        integer(file_row(report("io", "logs", "--by", "pattern"), "step*.dat"), "opens"), 3000);
}

TEST(mpi_io_counts_for_its_file_and_the_start_of_mpi_for_none)
{
    build_app("mpicc",
              write_file("app.c",
                         "#include <mpi.h>\n"
                         "int main(void) {\n"
                         "    static char data[5000];\n"
                         "    int rank;\n"
                         "    MPI_File file;\n"
                         "    MPI_Init(0, 0);\n"
                         "    MPI_Comm_rank(MPI_COMM_WORLD, &rank);\n"
                         "    MPI_File_open(MPI_COMM_WORLD, \"shared\",\n"
                         "        MPI_MODE_CREATE | MPI_MODE_WRONLY, MPI_INFO_NULL, &file);\n"
                         "    MPI_File_write_at_all(file, 5000 * rank, data, 5000, MPI_CHAR,\n"
                         "        MPI_STATUS_IGNORE);\n"
                         "    MPI_File_close(&file);\n"
                         "    MPI_Finalize();\n"
                         "}\n"));
    output_of(command(MPIRUN("2"), catscope_path(), "record", "--logs", "logs", "./app"));
    yajl_val files = report("io", "logs");
    yajl_val shared = file_row(files, "shared");
    ck_assert_int_eq(integer(shared, "written_bytes"), size_of("shared"));
    ck_assert_int_eq(integer(shared, "ranks"), 2);
    ck_assert_int_gt(integer(shared, "library_time"), 0);
    ck_assert(!find_row(files, "path", "(sockets)"));
}

#define SECOND UINT64_C(1000000000)

/* Each rank writes 1,000 bytes in its second second, and 3,000 in its ninth. */
static void forge_writer(uint64_t rank)
{
    struct forged_log log = forge_rank(rank, "node7");
    forge_record(&log, 0,
                 (struct log_record){(enum log_kind)LOG_FILE, 0, LOG_FIELDS(1),
                                     slice_of(formatted("/scratch/out.%d", (int)rank))});
    for (uint64_t late = 0; late < 2; late++) {
        const uint64_t fields[LOG_FILE_FIELD_COUNT] = {[LOG_FILE_ID] = 1,
                                                       [LOG_FILE_CALLS] = 1 + late,
                                                       [LOG_FILE_WRITTEN_BYTES] =
                                                           1000 + 3000 * late,
                                                       [LOG_FILE_SYSTEM_TIME] = (1 + late) * SECOND,
                                                       [LOG_FILE_FIRST_AGO] = SECOND};
        forge_record(&log, 0,
                     (struct log_record){(enum log_kind)LOG_FILE_TOTAL,
                                         1000 + (2 + 7 * late) * SECOND, LOG_FILE_FIELD_COUNT,
                                         .fields = fields});
    }
    forge_record(&log, 1, (struct log_record){.kind = LOG_THREAD_END, .time = 1000 + 10 * SECOND});
    forge_record(&log, 0,
                 (struct log_record){LOG_END, 1000 + 10 * SECOND, LOG_FIELDS(LOG_ENDING_EXIT)});
    forge_save(&log, rank);
}

TEST(a_range_a_rank_a_slice_and_the_pane_take_their_parts)
{
    forge_writer(0);
    forge_writer(1);
    ck_assert_int_eq(sum_of(report("io", "logs", "--jobs", "2"), "written_bytes", NULL), 8000);
    ck_assert_int_eq(sum_of(report("io", "logs", "--to", "5s"), "written_bytes", NULL), 2000);
    yajl_val late = report("io", "logs", "--from", "8.5s", "--track", "rank:1");
    ck_assert_uint_eq(count_of(late), 1);
    row_with(late, "path", "/scratch/out.1", "written_bytes", "1500", "time", "500000000");

    output_of(catscope("export", "--to", "store", "--from", "5s", "-o", "late.catsdb", "logs"));
    ck_assert_int_eq(sum_of(report("io", "late.catsdb"), "written_bytes", NULL), 6000);

    assert_contains(line_with(screen("I", "logs"), "/scratch/out.0"), "2.00 s");
    assert_contains(line_with(screen("Ib", "logs"), "/scratch/out.*"), "4.00 s");
}
