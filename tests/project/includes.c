/* Data moves one way, so each folder may include only some others. docs/design.md has the table. */
#include <ftw.h>

#include "tests/support/test.h"
#include <regex.h>

static const struct {
    const char *folder;
    const char *const *may_include;
} layers[] = {
    {"base/", WORDS("base/")},
    {"store/", WORDS("store/", "base/")},
    {"keymaps/", WORDS("keymaps/", "base/")},
    {"collect/", WORDS("collect/", "base/")},
    {"import/", WORDS("import/", "store/", "base/", "collect/formats/", "collect/unwind/")},
    {"views/", WORDS("views/", "store/", "keymaps/", "base/")},
    {"tui/", WORDS("tui/", "views/", "import/", "store/", "keymaps/", "base/", "collect/formats/")},
};

/* Libraries that stay behind one folder. */
static const struct {
    const char *header;
    const char *const *users;
} confined[] = {
    {"lmdb.h", WORDS("store/")},
    {"curses.h", WORDS("tui/")},
    {"llvm-c/", WORDS("collect/llvm/")},
    {"Zydis/", WORDS("collect/x86/")},
    {"mpi.h", WORDS("collect/runtime/mpi/layer/", "tui/mpi/")},
};

static size_t layer;
static size_t files_read;

static void check_include(const char *file, struct slice line)
{
    if (slice_take_prefix(&line, "#include \""))
        ck_assert_msg(slice_starts_with_any(line, layers[layer].may_include), "%s includes \"%.*s",
                      file, SLICE_ARGS(line));
    if (!slice_take_prefix(&line, "#include <"))
        return;
    for (size_t at = 0; at < COUNT_OF(confined); at++)
        if (slice_starts_with(line, confined[at].header))
            ck_assert_msg(slice_starts_with_any(slice_of(file), confined[at].users),
                          "%s includes <%.*s", file, SLICE_ARGS(line));
}

static int check_file(const char *path, const struct stat *status, int type, struct FTW *place)
{
    (void)status, (void)type, (void)place;
    if (!slice_ends_with(slice_of(path), ".c") && !slice_ends_with(slice_of(path), ".h"))
        return 0;
    files_read++;
    const char *file =
        path + strlen(project_file(layers[layer].folder)) - strlen(layers[layer].folder);
    for (struct slice rest = read_file(path); rest.length;)
        check_include(file, slice_take_until(&rest, '\n'));
    return 0;
}

TABLE_TEST(a_folder_includes_only_what_it_may, layers)
{
    layer = (size_t)row;
    ck_assert_int_eq(nftw(project_file(layers[layer].folder), check_file, 8, FTW_PHYS), 0);
    ck_assert_uint_gt(files_read, 0);
}

static int check_reads_of_source(const char *path, const struct stat *status, int type,
                                 struct FTW *place)
{
    (void)status, (void)type, (void)place;
    if (!slice_ends_with(slice_of(path), ".c") && !slice_ends_with(slice_of(path), ".h"))
        return 0;
    files_read++;
    /* These print the evidence itself: as caveats, or in the summary. */
    static const char *const printers[] = {"views/text/labels.c", "views/findings/rule.c",
                                           "views/reports/summary.c"};
    for (size_t at = 0; at < COUNT_OF(printers); at++)
        if (slice_ends_with(slice_of(path), printers[at]))
            return 0;
    static const char *const reads[] = {"overview.source", "overview->source", "struct source ",
                                        "source.clock",    "CLOCK_NS",         "CLOCK_NONE"};
    const struct slice text = read_file(path);
    for (size_t at = 0; at < COUNT_OF(reads); at++)
        ck_assert_msg(!memmem(text.data, text.length, reads[at], strlen(reads[at])),
                      "%s has \"%s\"; ask a question of store/evidence.h", path, reads[at]);
    return 0;
}

TEST(views_ask_named_questions_about_the_evidence)
{
    ck_assert_int_eq(nftw(project_file("views/"), check_reads_of_source, 8, FTW_PHYS), 0);
    ck_assert_int_eq(nftw(project_file("tui/"), check_reads_of_source, 8, FTW_PHYS), 0);
    ck_assert_uint_gt(files_read, 0);
}

static regex_t use_of_vector;

static int check_reads_of_tables(const char *path, const struct stat *status, int type,
                                 struct FTW *place)
{
    (void)status, (void)place;
    files_read += type == FTW_F;
    ck_assert_msg(type != FTW_F || regexec(&use_of_vector, read_file(path).data, 0, NULL, 0) != 0,
                  "%s takes a table for a vector; use the accessors of store/model.h", path);
    return 0;
}

TEST(views_read_tables_through_accessors)
{
    const char *pattern = "model->strings|model\\)?->[a-z_]+\\.(items|keys)|vec_(each|last)[^;{]*&["
                          "a-z_>.-]*model->[a-z_]+\\)";
    ck_assert_int_eq(regcomp(&use_of_vector, pattern, REG_EXTENDED | REG_NOSUB | REG_NEWLINE), 0);
    ck_assert_int_eq(nftw(project_file("views/"), check_reads_of_tables, 8, FTW_PHYS), 0);
    ck_assert_int_eq(nftw(project_file("tui/"), check_reads_of_tables, 8, FTW_PHYS), 0);
    ck_assert_uint_gt(files_read, 0);
    regfree(&use_of_vector);
}
