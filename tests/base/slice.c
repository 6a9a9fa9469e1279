#include "tests/support/test.h"

static const struct {
    struct slice text;
    bool is_one;
    bool starts_with_one;
    bool starts_with_one_caseless;
} against_send_and_recv[] = {
    {{"send", 4}, true, true, true},     {{"recv_init", 9}, false, true, true},
    {{"RECV", 4}, false, false, true},   {{"recv", 3}, false, false, false},
    {{"isend", 5}, false, false, false}, {{NULL, 0}, false, false, false},
};

TABLE_TEST(a_slice_is_matched_with_each_word_and_only_to_its_end, against_send_and_recv)
{
    const char *const *words = WORDS("send", "recv");
    const struct slice text = against_send_and_recv[row].text;
    ck_assert(slice_is_any(text, words) == against_send_and_recv[row].is_one);
    ck_assert(slice_starts_with_any(text, words) == against_send_and_recv[row].starts_with_one);
    ck_assert(slice_starts_with_any_caseless(text, words) ==
              against_send_and_recv[row].starts_with_one_caseless);
}

TEST(taking_past_a_word_moves_only_if_it_is_there)
{
    struct slice rest = slice_of("a=1, b=2, b=3");
    ck_assert(!slice_take_past(&rest, "c="));
    ck_assert(slice_take_past(&rest, "b="));
    ck_assert(slice_equals(rest, slice_of("2, b=3")));
    ck_assert(!slice_equals(rest, slice_of("2, b=")) && !slice_equals(rest, slice_of("2, b=4")));
    ck_assert(slice_equals((struct slice){NULL, 0}, slice_of("")));
}
