#include "tests/support/test.h"

yajl_val parse_json(const char *text)
{
    char cause[256];
    yajl_val value = yajl_tree_parse(text, cause, sizeof cause);
    ck_assert_msg(value, "%s in:\n%.2000s", cause, text);
    return keep(value);
}

yajl_val json_of_run(struct run run)
{
    return parse_json(output_of(run));
}

yajl_val member(yajl_val object, const char *key)
{
    for (size_t at = 0; YAJL_IS_OBJECT(object) && at < object->u.object.len; at++)
        if (strcmp(object->u.object.keys[at], key) == 0)
            return object->u.object.values[at];
    return NULL;
}

int64_t integer(yajl_val object, const char *key)
{
    yajl_val value = member(object, key);
    ck_assert_msg(YAJL_IS_INTEGER(value), "\"%s\" is no integer", key);
    return YAJL_GET_INTEGER(value);
}

double real(yajl_val object, const char *key)
{
    yajl_val value = member(object, key);
    ck_assert_msg(YAJL_IS_DOUBLE(value), "\"%s\" is no number", key);
    return YAJL_GET_DOUBLE(value);
}

const char *string(yajl_val object, const char *key)
{
    yajl_val value = member(object, key);
    ck_assert_msg(YAJL_IS_STRING(value), "\"%s\" is no string", key);
    return value->u.string;
}

bool boolean(yajl_val object, const char *key)
{
    yajl_val value = member(object, key);
    ck_assert_msg(YAJL_IS_TRUE(value) || YAJL_IS_FALSE(value), "\"%s\" is no boolean", key);
    return YAJL_IS_TRUE(value);
}

bool is_null(yajl_val object, const char *key)
{
    yajl_val value = member(object, key);
    ck_assert_msg(value, "there is no \"%s\"", key);
    return YAJL_IS_NULL(value);
}

static yajl_val array_of(yajl_val list)
{
    yajl_val array = YAJL_IS_OBJECT(list) ? member(list, "rows") : list;
    ck_assert_msg(YAJL_IS_ARRAY(array), "this is no list");
    return array;
}

size_t count_of(yajl_val list)
{
    return array_of(list)->u.array.len;
}

yajl_val element(yajl_val list, size_t index)
{
    ck_assert_msg(index < count_of(list), "there is no element %zu", index);
    return array_of(list)->u.array.values[index];
}

static const char *as_text(yajl_val value)
{
    if (YAJL_IS_STRING(value))
        return value->u.string;
    if (YAJL_IS_NUMBER(value))
        return value->u.number.r;
    if (YAJL_IS_TRUE(value) || YAJL_IS_FALSE(value))
        return YAJL_IS_TRUE(value) ? "true" : "false";
    return value ? "null" : "(absent)";
}

static bool row_matches(yajl_val row, const char *const *pairs)
{
    for (; pairs[0]; pairs += 2)
        if (strcmp(as_text(member(row, pairs[0])), pairs[1]) != 0)
            return false;
    return true;
}

yajl_val find_row_with(yajl_val report, const char *const *pairs, bool required)
{
    yajl_val rows = array_of(report);
    for (size_t at = 0; at < rows->u.array.len; at++)
        if (row_matches(rows->u.array.values[at], pairs))
            return rows->u.array.values[at];
    const char *wanted = "";
    for (; pairs[0]; pairs += 2)
        wanted = formatted("%s %s=%s", wanted, pairs[0], pairs[1]);
    ck_assert_msg(!required, "no row has%s", wanted);
    return NULL;
}

int64_t sum_of_rows(yajl_val report, const char *key, const char *const *pairs)
{
    yajl_val rows = array_of(report);
    int64_t sum = 0;
    for (size_t at = 0; at < rows->u.array.len; at++)
        if (row_matches(rows->u.array.values[at], pairs))
            sum += integer(rows->u.array.values[at], key);
    return sum;
}

int64_t repairs(yajl_val summary, const char *reason)
{
    yajl_val all = member(summary, "repairs");
    ck_assert_msg(YAJL_IS_OBJECT(all), "this is no summary");
    return member(all, reason) ? integer(all, reason) : 0;
}
