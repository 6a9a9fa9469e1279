/* Small Chrome traces, written a scope at a time, and what tests read from stacks. */
#ifndef TESTS_CYCLES_TRACES_H
#define TESTS_CYCLES_TRACES_H

#include "tests/support/test.h"

#define US 1000 /* Chrome's times are microseconds, and those of reports nanoseconds. */

struct scope_of_trace {
    int process;
    int thread;
    const char *name;
    int start;
    int end;
};

/* `scopes` ends with one without a name. `more` are further events, each followed by a comma. */
static inline const char *write_scopes(const char *file, const struct scope_of_trace *scopes,
                                       const char *more)
{
    struct bytes text = {0};
    bytes_printf(&text, "[%s", more);
    for (; scopes->name; scopes++)
        bytes_printf(&text, "{'ph':'X','pid':%d,'tid':%d,'name':'%s','ts':%d,'dur':%d},\n",
                     scopes->process, scopes->thread, scopes->name, scopes->start,
                     scopes->end - scopes->start);
    bytes_append_string(&text, "{}]");
    return write_json(file, keep(bytes_release(&text)));
}

#define SCOPES(...) ((const struct scope_of_trace[]){__VA_ARGS__, {0}})

static inline int64_t part(yajl_val stack, const char *name)
{
    return integer(member(stack, "components"), name);
}

static inline double share(yajl_val stack, const char *name)
{
    return (double)part(stack, name) / (double)integer(stack, "total");
}

static inline void assert_stack_adds_up(yajl_val stack)
{
    yajl_val parts = member(stack, "components");
    int64_t sum = 0;
    for (size_t at = 0; at < parts->u.object.len; at++)
        if (!is_null(parts, parts->u.object.keys[at]))
            sum += integer(parts, parts->u.object.keys[at]);
    ck_assert_int_eq(sum, integer(stack, "total"));
}

/* Asserts that the parts of each stack add up, and the rows to the whole. */
static inline yajl_val checked(yajl_val stacks)
{
    int64_t sum = 0;
    for (size_t at = 0; at < count_of(stacks); at++) {
        assert_stack_adds_up(element(stacks, at));
        sum += integer(element(stacks, at), "total");
    }
    assert_stack_adds_up(member(stacks, "all"));
    ck_assert_int_eq(sum, integer(member(stacks, "all"), "total"));
    return stacks;
}

#define stacks_of(...) checked(report("stacks", __VA_ARGS__))

#endif
