/* The manual names all that the program offers. The lists come from the program's own tables. */
#include <glob.h>

#include "import/formats/format.h"
#include "keymaps/keymap.h"
#include "tests/support/test.h"
#include "tui/commands/options.h"
#include "tui/commands/record/mode.h"
#include "views/export/export.h"
#include "views/findings/findings.h"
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

/* The names that the help lists. */
static word_list commands(void)
{
    word_list names = {0};
    for (struct slice rest = slice_of(output_of(catscope("--help"))); rest.length;) {
        struct slice line = slice_take_until(&rest, '\n');
        if (!slice_take_prefix(&line, "catscope ") || line.data[0] < 'a')
            continue;
        const struct slice name = slice_take_until(&line, ' ');
        vec_push(&names, formatted("%.*s", SLICE_ARGS(name)));
    }
    ck_assert_uint_gt(names.count, 0);
    keep(names.items);
    return names;
}

TEST(every_command_is_in_the_synopsis)
{
    const char *manual = pages("man/catscope.1");
    const word_list names = commands();
    vec_each (const char *, name, &names)
        assert_named(manual, ".Nm \n.Cm", *name);
}

TEST(every_option_that_the_manual_names_is_taken)
{
    /* Those of the compiler's driver and of other programs stand in other pages. */
    struct slice rest = slice_of(pages("man/catscope.1"));
    for (const char *flag; (flag = slice_find(rest, "Fl -"));) {
        rest = slice_after(rest, (size_t)(flag - rest.data) + strlen("Fl "));
        const struct slice word = slice_take_until(&rest, ' ');
        ck_assert_msg(word.length == 1 ||
                          option_of_word(formatted("-%.*s", SLICE_ARGS(word))) != OPTION_COUNT,
                      "there is no option -%.*s", SLICE_ARGS(word));
    }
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

/* In a heading, or marked as a word to type: many are common words too. */
TEST(every_format_is_named)
{
    struct bytes marked = {0};
    for (struct slice rest = slice_of(pages("man/catscope-formats.7")); rest.length;) {
        const struct slice line = slice_take_until(&rest, '\n');
        if (slice_starts_with(line, ".Ss ") || slice_find(line, "Cm "))
            bytes_append(&marked, line);
    }
    const char *text = keep(bytes_release(&marked));
    for (size_t at = 0; format_at(at); at++)
        ck_assert_msg(strcasestr(text, formatted(" %s ", format_at(at)->name)),
                      "the manual lacks %s", format_at(at)->name);
}

static const char *const stores[] = {"stencil", "halo", "hydro"};

TABLE_TEST(every_key_of_a_report_is_named, stores)
{
    const char *manual = pages("man/*");
    const char *store = project_file(formatted("tests/data/format-1/%s.catsdb", stores[row]));
    for (size_t at = 0; report_at(at); at++) {
        yajl_val object = report(report_at(at)->name, store);
        if (member(object, "rows") && count_of(object))
            object = element(object, 0);
        for (size_t key = 0; key < object->u.object.len; key++) {
            const char *name = object->u.object.keys[key];
            ck_assert_msg(strstr(manual, formatted(" %s ", name)), "the manual lacks %s of %s",
                          name, report_at(at)->name);
        }
    }
}

TEST(every_kind_of_finding_is_named)
{
    const char *manual = strstr(pages("man/catscope.1"), ".It Cm kind");
    ck_assert(manual != NULL);
    for (enum finding_kind kind = 0; kind < FINDING_KIND_COUNT; kind++)
        assert_contains(manual, formatted(" %s ", finding_kind_name(kind)));
}

TEST(every_action_has_a_row_with_its_default_keys)
{
    const char *manual = pages("man/catscope-keymap.5");
    struct keymap keymap = {0};
    ck_assert(keymap_load(&keymap, NULL, &(struct error){0}));
    for (enum action action = ACTION_NONE; action < ACTION_COUNT; action++) {
        const char *row = line_with(manual, formatted(".It Cm %s Ta ", action_name(action)));
        const struct label keys = keymap_keys(&keymap, ACTION_NONE, action, SIZE_MAX);
        for (struct slice rest = slice_of(keys.text); rest.length;) {
            const struct slice key = slice_take_until(&rest, ' ');
            /* mdoc escapes a backslash as \e, and shields punctuation with \&. */
            const char *name = slice_is(key, "\\") ? "\\e" : formatted("%.*s", SLICE_ARGS(key));
            ck_assert_msg(strstr(row, formatted(" %s ", name)) ||
                              strstr(row, formatted("\\&%s ", name)),
                          "%s is not in: %s", name, row);
        }
    }
    keymap_free(&keymap);
}
