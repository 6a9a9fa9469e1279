#include "base/text.h"

#include "base/map.h"
#include "base/number.h"
#include "tests/support/test.h"

static const struct {
    const char *text;
    const char *safe;
} unsafe_texts[] = {
    {"a\x1b[31mb", "a?[31mb"},
    {"line\nbreak\r\t\b\x7f", "line?break????"},
    {"c1 \xc2\x9b", "c1 ?"},
    {"override \xe2\x80\xae.\xe2\x80\xac", "override ?.?"},
    {"stray \x9b", "stray \xef\xbf\xbd"},
    {"overlong \xc0\x9b", "overlong \xef\xbf\xbd\xef\xbf\xbd"},
    {"caf\xc3\xa9 \xe6\xbc\xa2", "caf\xc3\xa9 \xe6\xbc\xa2"},
};

TABLE_TEST(control_codes_never_pass, unsafe_texts)
{
    struct bytes out = {0};
    text_append_safe(&out, unsafe_texts[row].text, true);
    ck_assert_str_eq(keep(bytes_release(&out)), unsafe_texts[row].safe);
}

static const struct {
    const char *text;
    int64_t nanoseconds;
} microseconds[] = {
    {"1750000000000000.010", INT64_C(1750000000000000010)},
    {"0.05", 50},
    {"-1.5", -1500},
    {"1e3", 1000000},
    {"1.25E-2", 13},
    {"0.0004999", 0},
    {"1364218017.43799999999999999999", INT64_C(1364218017438)},
};

TABLE_TEST(decimal_times_are_exact, microseconds)
{
    int64_t value;
    ck_assert(number_parse_scaled(slice_of(microseconds[row].text), 3, &value));
    ck_assert_int_eq(value, microseconds[row].nanoseconds);
}

static const char *const not_times[] = {"", "-", "1.2.3", "12x", "1e", "9223372036854776", "NaN"};

TABLE_TEST(other_text_is_no_time, not_times)
{
    int64_t value;
    ck_assert(!number_parse_scaled(slice_of(not_times[row]), 3, &value));
}

TEST(rounding_never_claims_all_or_nothing)
{
    ck_assert_str_eq(number_percent(99.99).text, ">99.9%");
    ck_assert_str_eq(number_percent(0.001).text, "<0.1%");
    ck_assert_str_eq(number_size(1048575).text, "1.0 MiB");
    ck_assert_str_eq(number_duration(999999).text, "1.00 ms");
    ck_assert_str_eq(number_grouped(1234567).text, "1,234,567");
}

TEST(map_agrees_with_an_array_through_removals)
{
    enum {
        KEYS = 500
    };
    uint64_t values[KEYS] = {0};
    struct map map = {0};
    uint64_t state = 1;
    for (int step = 0; step < 50000; step++) {
        const uint64_t key = next_random(&state) % KEYS;
        values[key] = next_random(&state) % 3;
        map_set(&map, key, values[key]);
    }
    for (uint64_t key = 0; key < KEYS; key++)
        ck_assert_uint_eq(map_get(&map, key), values[key]);
    map_free(&map);
}
