#include "keymaps/keymap.h"

#include <sys/stat.h>

#include "keymaps/shipped.h"
#include "tests/support/test.h"

#define GEMM project_file("tests/data/gemm.cats")

TEST(every_shipped_keymap_is_sound_and_reaches_every_action)
{
    for (const struct shipped_keymap *shipped = shipped_keymaps; shipped->name; shipped++) {
        struct keymap keymap = {0};
        ck_assert(keymap_load(&keymap, shipped->name, &(struct error){0}));
        ck_assert_str_eq(bytes_string(&keymap.warnings), "");
        for (enum action action = ACTION_NONE + 1; action < ACTION_COUNT; action++)
            ck_assert_msg(keymap_keys(&keymap, ACTION_NONE, action, 1).text[0], "%s lacks %s",
                          shipped->name, action_name(action));
        keymap_free(&keymap);
    }
}

TEST(a_panes_binding_comes_before_the_global_one)
{
    struct keymap keymap = {0};
    keymap_parse(&keymap, "test",
                 slice_of("bind global x up\r\nbind access x sort # why\nbind global <M-Lt> first\n"
                          "bind global < down\nbind global y up\nbind global y none\n"));
    ck_assert_int_eq(keymap_action(&keymap, ACTION_TIMELINE, 'x'), ACTION_UP);
    ck_assert_int_eq(keymap_action(&keymap, ACTION_ACCESS, 'x'), ACTION_SORT);
    ck_assert_int_eq(keymap_action(&keymap, ACTION_ACCESS, PRESS_META | '<'), ACTION_FIRST);
    ck_assert_int_eq(keymap_action(&keymap, ACTION_ACCESS, '<'), ACTION_DOWN);
    ck_assert_str_eq(keymap_keys(&keymap, ACTION_ACCESS, ACTION_UP, 4).text, "");
    keymap_free(&keymap);
}

TEST(a_bad_line_is_a_warning_and_the_rest_is_loaded)
{
    ck_assert(mkdir(".config", 0777) == 0 && mkdir(".config/catscope", 0777) == 0);
    write_file(".config/catscope/keymap", "# mine\nbind global x jump\nbind nowhere x up\nbind "
                                          "global <Hyper> up\nmap x\nbind global D dataflow\n");
    const struct run run = catscope("--screen", "80x24", "--keys", "D", GEMM);
    assert_contains(output_of(run), "[D Dataflow]");
    for (int line = 2; line <= 5; line++)
        assert_contains(run.err, formatted("keymap:%d: ", line));
}

TEST(a_line_may_end_in_a_carriage_return)
{
    struct keymap keymap = {0};
    keymap_parse(&keymap, "test", slice_of("# mine\rbind global w zoom-in\r\nwrong\r"));
    ck_assert_int_eq(keymap_action(&keymap, ACTION_NONE, 'w'), ACTION_ZOOM_IN);
    assert_contains(bytes_string(&keymap.warnings), "test:3: ");
    keymap_free(&keymap);
}

TEST(a_key_has_one_alt_at_most)
{
    struct keymap keymap = {0};
    keymap_parse(&keymap, "test", slice_of("bind global <M-C-x> up\nbind global <M-M-x> up\n"));
    ck_assert_int_eq(keymap_action(&keymap, ACTION_NONE, PRESS_META | PRESS_CONTROL('x')),
                     ACTION_UP);
    assert_contains(bytes_string(&keymap.warnings), "test:2: the key must be");
    keymap_free(&keymap);
}

TEST(the_help_and_the_key_bar_follow_the_keymap)
{
    assert_contains(line_with(output_of(catscope("--screen", "80x100", "--keys", "?", GEMM,
                                                 "--keymap", "emacs")),
                              "move down"),
                    "C-n j Down");
    assert_contains(screen("", GEMM, "--keymap", "wasd"), "w s zoom");
    ck_assert_int_eq(catscope("--screen", "80x24", "--keymap", "vim", GEMM).status, 1);
}
