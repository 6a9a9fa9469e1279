/* Finds the call that a frame makes in a statement of C or C++, and what holds the block there. */
#include <ctype.h>

#include "base/symbols/c_routes.h"
#include "base/symbols/c_syntax.h"

enum {
    LONGEST_STATEMENT = 2048 /* tokens */
};

enum call_kind {
    CALL_FUNCTION,
    CALL_METHOD,
    CALL_NEW,
    CALL_DECLARATOR,  /* Vector p(n); */
    CALL_INITIALISER, /* of a constructor: coefs(n) */
    CALL_SUBSCRIPT    /* table[key] */
};

struct c_call {
    enum call_kind kind;
    const struct token *first; /* of a method: of its object, where that is a path */
    const struct token *name;
    const struct token *open; /* its arguments; else its name */
    const struct token *last;
};

static struct c_call read_new(const struct token *name)
{
    const struct token *at = token_is(name + 1, "(") ? token_after(name + 1) : name + 1;
    while (token_is_word(at) || token_is(at, "::", "*", "<", "["))
        at = token_after(at);
    const struct token *last = token_is(at, "(", "{") ? at->match : at - 1;
    return (struct c_call){CALL_NEW, c_qualified_start(name), name, last->match, last};
}

static bool read_call(const struct token *name, struct c_call *call)
{
    if (token_is(name, "new")) {
        *call = read_new(name);
        return true;
    }
    if (!c_is_name(name) || slice_ends_with(name->text, "_cast"))
        return false;
    const struct token *open = token_is(name + 1, "<") ? token_after(name + 1) : name + 1;
    const bool has_arguments = token_is(open, "(", "{");
    *call = (struct c_call){CALL_FUNCTION, c_qualified_start(name), name,
                            has_arguments ? open : name, has_arguments ? open->match : name};
    if (has_arguments && c_initialised_by(name)) {
        call->kind = CALL_INITIALISER;
    } else if (c_is_declared(name)) {
        call->kind = CALL_DECLARATOR;
        return token_is(call->last + 1, ";", ",") &&
               !token_is(name - 1, "*", "&", "struct", "class", "union") &&
               !(name->parent && token_is(name->parent, "("));
    } else if (token_is(open, "[")) {
        *call = (struct c_call){CALL_SUBSCRIPT, c_path_start(name), name, open, open->match};
        return call->first != NULL;
    } else if (token_is(name - 1, ".", "->")) {
        call->kind = CALL_METHOD;
        call->first = c_path_start(name - 2) ? c_path_start(name - 2) : name;
    }
    return has_arguments && !token_is(call->first - 1, "new");
}

static bool grows_container(const struct c_call *call)
{
    return call->kind == CALL_METHOD &&
           slice_starts_with_any(call->name->text,
                                 WORDS("resize", "reserve", "push", "emplace", "insert", "assign",
                                       "append", "try_emplace", "rehash", "shrink_to_fit"));
}

static bool makes_smart_pointer(const struct c_call *call)
{
    return slice_starts_with_any(call->name->text, WORDS("make_unique", "make_shared"));
}

static bool is_macro(const struct token *name)
{
    for (size_t at = 0; at < name->text.length; at++)
        if (islower((unsigned char)name->text.data[at]))
            return false;
    return true;
}

/* Whether the callee may be reached by this call. Macros, typedefs and tail calls hide its name. */
static bool may_reach(const struct naming_question *question, const struct c_call *call)
{
    const enum route route = question->inner->route;
    const bool is_named = slice_equals(call->name->text, question->callee);
    const bool allocates = naming_is_allocator(call->name->text);
    if ((call->kind == CALL_SUBSCRIPT) != slice_is(question->callee, "operator[]"))
        return false;
    if (route == ROUTE_OBJECT || route == ROUTE_ARGUMENT)
        return is_named && call->kind <= CALL_METHOD;
    if (route == ROUTE_RESULT)
        return call->kind <= CALL_METHOD && (is_named || allocates || !is_macro(call->name));
    if (call->kind > CALL_NEW && token_is(call->open + 1, "new"))
        return false; /* that is the call */
    /* Before version 11, gcc places all of a constructor's initialisers at the last one's end. */
    if (call->kind == CALL_INITIALISER)
        return question->at == call->name || question->at == call->first ||
               (token_is(call->first - 1, ":") && token_is(call->last + 1, "{"));
    if (call->kind > CALL_METHOD || grows_container(call) || makes_smart_pointer(call))
        return true;
    if (route == ROUTE_CONSTRUCTED)
        return is_named;
    return token_is(call->name, "vector", "valarray", "string") ||
           (allocates && naming_is_allocator(question->callee));
}

/* How many commas of the statement that begins at `start` come before `at`. */
static size_t clause_of(const struct token *start, const struct token *at)
{
    size_t commas = 0;
    for (; start < at; start = token_after(start))
        commas += token_is(start, ",");
    return commas;
}

/* Compilers place a call at its start, its name or a bracket, or at the cast or "=" before it. */
static unsigned rate(const struct naming_question *question, const struct token *start,
                     const struct c_call *call)
{
    enum {
        ON_LINE = 1,
        AROUND = 2,
        AT_CALL = 3,
        NAMED = 4
    };
    const struct token *at = question->at;
    const unsigned named = slice_equals(call->name->text, question->callee) ? NAMED : 0;
    if (!question->frame->column)
        return named + (call->first->line <= at->line + 1 && at->line <= call->last->line);
    if ((at >= call->first && at <= call->open) || at == call->last)
        return named + AT_CALL;
    if (at >= call->first && at <= call->last)
        return named + AROUND;
    return named + (clause_of(start, at) == clause_of(start, call->name) ? ON_LINE : 0);
}

/* Counts the calls that fit best, and sets `best` to one of them. */
static size_t find_call(const struct naming_question *question, const struct token *start,
                        const struct token *end, struct c_call *best)
{
    unsigned best_rating = 1;
    size_t count = 0;
    for (const struct token *at = start; at <= end; at++) {
        struct c_call call;
        const unsigned rating =
            read_call(at, &call) && may_reach(question, &call) ? rate(question, start, &call) : 0;
        if (rating < best_rating)
            continue;
        count = rating > best_rating ? 1 : count + 1;
        best_rating = rating;
        *best = call;
    }
    return count;
}

static const struct token *read_argument(const struct c_call *call, unsigned index,
                                         struct holder *holder)
{
    const struct token *first;
    const struct token *last;
    return token_argument(call->open, index, &first, &last) ? c_read_path(first, last, holder)
                                                            : NULL;
}

static const struct token *read_this(const struct c_call *call, struct holder *holder)
{
    *holder = (struct holder){.root = {"this"}, .steps = {"*"}};
    return call->name;
}

static const struct token *read_object(const struct c_call *call, struct holder *holder)
{
    if (call->kind == CALL_FUNCTION)
        return read_this(call, holder);
    const struct token *root = c_read_path(call->first, call->name - 2, holder);
    holder_add_steps(holder, token_is(call->name - 1, "->") ? "*" : "");
    return root;
}

/* An allocator that takes an address may return a status, so its result tells nothing. */
static const struct token *read_allocator(const struct c_call *call, struct holder *holder)
{
    const struct slice name = call->name->text;
    if (slice_ends_with(name, "posix_memalign") || slice_is(name, "MPI_Alloc_mem") ||
        slice_starts_with_any(name, WORDS("cuda", "hip"))) {
        const struct token *root = read_argument(call, name.data[0] == 'M' ? 2 : 0, holder);
        holder_add_steps(holder, "*");
        return root;
    }
    for (const struct token *at = call->open + 1; at < call->last; at = token_after(at))
        if (token_is(at, "&") && token_is(at - 1, "(", ",", ")"))
            return NULL;
    return c_find_receiver(call->first, call->last, holder);
}

static const struct token *read_holder(const struct naming_question *question,
                                       const struct c_call *call, struct holder *holder)
{
    const enum route route = question->inner->route;
    if (route == ROUTE_ARGUMENT)
        return read_argument(call, question->inner->argument, holder);
    if (route == ROUTE_OBJECT || (route != ROUTE_RESULT && grows_container(call)))
        return read_object(call, holder);
    if (call->kind == CALL_INITIALISER &&
        (call->first < call->name || call->name + 1 < call->open ||
         slice_equals(call->name->text, question->callee)))
        return read_this(call, holder); /* a base class */
    if (call->kind > CALL_NEW)
        return c_read_path(call->kind == CALL_SUBSCRIPT ? call->first : call->name, call->name,
                           holder);
    const bool is_pointer = call->kind == CALL_NEW || makes_smart_pointer(call);
    if (route == ROUTE_LIBRARY && !is_pointer)
        return read_allocator(call, holder);
    const struct token *root = c_find_receiver(call->first, call->last, holder);
    holder_add_steps(holder, is_pointer && question->inner->steps.text[0] ? "*" : "");
    return root;
}

/* The left side of `a = b`, which copies b, and of `a = b + c`. */
static const struct token *read_assigned(const struct naming_question *question,
                                         const struct token *start, const struct token *end,
                                         struct holder *holder)
{
    const bool assigns = slice_is_any(question->callee, WORDS("operator=", "operator+="));
    if (question->inner->route == ROUTE_ARGUMENT || naming_is_allocator(question->callee) ||
        (question->inner->route == ROUTE_OBJECT && !assigns))
        return NULL;
    const struct token *sign = NULL;
    size_t operators = 0;
    for (const struct token *at = start; at <= end; at = token_after(at)) {
        if (token_is(at, "=", "+=") && !sign)
            sign = at;
        else if (token_is(at, "=", ",", ";") || (sign && !assigns && token_is(at, "(", "{")))
            return NULL;
        else if (sign && token_is(at, "+", "-", "*", "/"))
            operators++;
    }
    return sign && (assigns || operators <= 1) ? c_read_target(sign, holder) : NULL;
}

bool naming_read_c(const struct naming_question *question, struct holder *holder)
{
    const struct naming_frame *frame = question->frame;
    const struct token *start = c_statement_start(question->at);
    const struct token *end = c_statement_end(
        frame->column ? question->at : token_at(question->file, frame->line, UINT32_MAX) - 1);
    if (end - start > LONGEST_STATEMENT)
        return false;
    struct c_call call;
    const bool is_operator = slice_starts_with(question->callee, "operator") &&
                             !slice_is_any(question->callee, WORDS("operator[]", "operator"));
    const size_t calls = is_operator ? 0 : find_call(question, start, end, &call);
    const struct token *root = calls == 1   ? read_holder(question, &call, holder)
                               : calls == 0 ? read_assigned(question, start, end, holder)
                                            : NULL;
    const char *inner_steps = question->inner->steps.text;
    if (!root ||
        (*frame->receiver && !*inner_steps && !slice_is(holder_last_name(holder), frame->receiver)))
        return false;
    holder_add_steps(holder, inner_steps);
    c_find_route(question, root, holder);
    return true;
}
