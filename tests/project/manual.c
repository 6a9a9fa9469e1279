/* The manual names all that the program offers. The lists come from the program's own tables. */
#include <glob.h>

#include "import/formats/format.h"
#include "tests/support/test.h"
#include "tui/commands/options.h"
#include "tui/commands/record/mode.h"
#include "views/export/export.h"
#include "views/reports/report.h"

/* The pages that match, with each line ended by a space, so that a word always is too. */
static const char *pages(const char *pattern)
{
    glob_t found;
    ck_assert_int_eq(glob(project_file(pattern), 0, NULL, &found), 0);
    struct bytes text = {0};
    for (size_t at = 0; at < found.gl_pathc; at++)
        for (struct slice rest = read_file(found.gl_pathv[at]); rest.length;) {
            bytes_append(&text, slice_take_until(&rest, '\n'));
            bytes_append_string(&text, " \n");
        }
    globfree(&found);
    return keep(bytes_release(&text));
}

static void assert_named(const char *manual, const char *macro, const char *name)
{
    ck_assert_msg(strstr(manual, formatted("%s %s ", macro, name)), "the manual lacks \"%s %s\"",
                  macro, name);
}

TEST(every_command_is_in_the_synopsis)
{
    const char *manual = pages("man/catscope.1");
    size_t commands = 0;
    for (struct slice rest = slice_of(output_of(catscope("--help"))); rest.length;) {
        struct slice line = slice_take_until(&rest, '\n');
        if (!slice_take_prefix(&line, "catscope ") || line.data[0] < 'a')
            continue;
        const struct slice name = slice_take_until(&line, ' ');
        assert_named(manual, ".Nm \n.Cm", formatted("%.*s", SLICE_ARGS(name)));
        commands++;
    }
    ck_assert_uint_gt(commands, 0);
}

TEST(every_option_view_mode_and_export_is_described)
{
    const char *manual = pages("man/*.1");
    for (enum option option = 0; option < OPTION_COUNT; option++)
        assert_named(manual, "Fl", formatted("-%s", option_name(option)));
    for (size_t at = 0; report_at(at); at++)
        assert_named(manual, ".It Cm", report_at(at)->name);
    for (size_t at = 0; export_format_at(at); at++)
        assert_named(manual, ".It Cm", export_format_at(at)->name);
    for (size_t at = 0; record_mode_at(at); at++)
        assert_named(pages("man/catscope-record.1"), ".Ss", record_mode_at(at)->name);
}

TEST(every_format_is_described)
{
    const char *manual = pages("man/catscope-formats.7");
    for (size_t at = 0; format_at(at); at++)
        assert_contains(manual, format_at(at)->name);
}
