/* The buffers pane. */
#include "tests/support/test.h"

static const char *dhat_profile(void)
{
    return write_json("trace",
                      "{'dhatFileVersion':2,'mode':'heap','cmd':'./app','pps':["
                      "{'tb':400,'tbk':4,'gb':100,'eb':0,'rb':70,'wb':50,'fs':[1,2]},"
                      "{'tb':30,'tbk':1,'gb':30,'eb':30,'rb':0,'wb':900,'fs':[2]}],"
                      "'ftbl':['[root]','0x100: step (app.c:35)','0x200: main (app.c:9)']}");
}

TEST(a_dhat_profile_opens_on_its_figures)
{
    const char *shown = screen("", dhat_profile());
    assert_contains(shown, "[8 Buffers]");
    assert_contains(shown, ">     100B       0B     400B        4      70B      50B  app.c:35");
    assert_contains(shown, "       30B      30B      30B        1       0B     900B  app.c:9");
}

TEST(sorts_by_each_figure_in_turn)
{
    static const char *const first[] = {"app.c:35", "app.c:9", "app.c:35", "app.c:35",
                                        "app.c:35", "app.c:9", "app.c:35"};
    for (size_t presses = 0; presses < COUNT_OF(first); presses++)
        assert_contains(
            line_with(screen(formatted("%.*s", (int)presses, "ssssss"), dhat_profile()), ">"),
            first[presses]);
}

TEST(is_left_out_where_the_access_pane_has_more)
{
    assert_lacks(screen("", project_file("tests/data/gemm.cats")), "Buffers");
}
