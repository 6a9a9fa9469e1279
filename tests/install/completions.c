/* Completion through bash's script, against what the help says. */
#include "tests/support/test.h"

/* What bash offers for the last of some words, with a space before and after each choice. */
static const char *offered(const char *words)
{
    static const char script[] =
        "source \"$0\"; eval \"COMP_WORDS=(catscope $2)\"; COMP_CWORD=$((${#COMP_WORDS[@]} - 1));"
        "_catscope \"$1\" \"${COMP_WORDS[-1]}\"; echo -n \" ${COMPREPLY[*]} \"";
    return output_of(
        run_program(WORDS("bash", "-c", script, project_file("tui/completions/catscope.bash"),
                          catscope_path(), words),
                    slice_of("")));
}

/* Asserts that the first word of each line under `heading` is offered, and nothing else. */
static void assert_offers_section(const char *choices, const char *help, const char *heading)
{
    assert_contains(help, heading);
    struct slice rest = slice_of(strchr(strstr(help, heading) + 1, '\n') + 1);
    size_t length = 1;
    while (slice_starts_with(rest, "  ")) {
        struct slice line = slice_trim(slice_take_until(&rest, '\n'));
        struct slice word = slice_take_until(&line, ' ');
        if (slice_ends_with(word, ","))
            word = slice_take_until(&line, ' ');
        assert_contains(choices, formatted(" %.*s ", SLICE_ARGS(word)));
        length += word.length + 1;
    }
    ck_assert_uint_eq(strlen(choices), length);
}

TEST(every_command_is_offered_with_its_own_options)
{
    const char *commands = offered("''");
    struct slice help = slice_of(output_of(catscope("--help")));
    assert_offers_section(offered("-"), help.data, "\noptions:");
    slice_take_until(&help, '\n');
    int count = 0;
    for (; slice_take_prefix(&help, "catscope "); count++) {
        struct slice line = slice_take_until(&help, '\n');
        const struct slice word = slice_take_until(&line, ' ');
        const char *name = formatted("%.*s", SLICE_ARGS(word));
        assert_contains(commands, formatted(" %s ", name));
        assert_offers_section(offered(formatted("%s --", name)),
                              output_of(catscope(name, "--help")), "\noptions:");
    }
    ck_assert_int_gt(count, 5);
}

static const struct {
    const char *words;
    const char *command;
    const char *option;
    const char *heading;
} lists[] = {
    {"report --json ''", "report", "--help", "\nviews"},
    {"export --to ''", "export", "--help", "\nformats"},
    {"record --mode ''", "record", "--help", "\nmodes"},
    {"import -o store --format = ''", "import", "--version", "\nformats"},
};

TABLE_TEST(every_view_format_and_mode_is_offered, lists)
{
    assert_offers_section(offered(lists[row].words),
                          output_of(catscope(lists[row].command, lists[row].option)),
                          lists[row].heading);
}

TEST(choices_follow_what_was_typed)
{
    write_file("verified run.json", "");
    ck_assert_str_eq(offered("ver"), " verify verified run.json ");
    ck_assert_str_eq(offered("--exe cache cache c"), " clear ");
    ck_assert_str_eq(offered("report summary su"), "  ");
    ck_assert_str_eq(offered("report memory --by h"), " host ");
    assert_contains(offered("record -- bas"), " bash ");
    ck_assert_str_eq(offered("record -- program --f"), "  ");
}
