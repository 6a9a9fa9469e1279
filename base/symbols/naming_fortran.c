/* What holds a block in a Fortran statement: an item of ALLOCATE, an argument, or a result. */
#include <strings.h>

#include "base/symbols/naming.h"

typedef VEC(struct holder) holders;

static bool is_same(struct slice a, struct slice b)
{
    return a.length == b.length && strncasecmp(a.data, b.data, a.length) == 0;
}

/* Reads a%b(i)%c up to `last`, and returns the token after it. */
static const struct token *read_path(const struct token *at, const struct token *last,
                                     struct holder *holder)
{
    *holder = (struct holder){.root = label_printf("%.*s", SLICE_ARGS(at->text))};
    for (at++; at <= last; at = token_after(at)) {
        if (token_is(at, "(", "["))
            holder_add_steps(holder, "[");
        else if (token_is(at, "%") && token_is_word(at + 1))
            holder_add_member(holder, '%', (++at)->text);
        else
            break;
    }
    return at;
}

static void add_path(holders *found, const struct token *first, const struct token *last)
{
    struct holder holder;
    if (token_is_word(first) && read_path(first, last, &holder) > last)
        vec_push(found, holder);
}

static void add_items(holders *found, const struct token *open)
{
    const struct token *first;
    const struct token *last;
    for (unsigned index = 0; token_argument(open, index, &first, &last); index++) {
        for (const struct token *at = first; at < last; at++)
            if (token_is(at, "::") && at->parent == open)
                first = at + 1;
        add_path(found, first, last);
    }
}

/* A generic or type-bound name is usually part of the name of the procedure that it stands for. */
static bool may_call(const struct token *name, struct slice callee)
{
    const size_t length = name->text.length;
    return callee.length >= length &&
           (is_same(name->text, (struct slice){callee.data, length}) ||
            is_same(name->text, slice_after(callee, callee.length - length)));
}

static void add_argument(const struct naming_question *question, holders *found,
                         const struct token *start, const struct token *end)
{
    const struct token *open = token_is(end - 1, ")") ? end[-1].match : end;
    const bool is_bound = token_is(open - 2, "%");
    const unsigned position = question->inner->argument;
    if (!may_call(open - 1, question->callee))
        return;
    if (is_bound && position == 0) {
        add_path(found, start, open - 3);
        return;
    }
    const struct token *first;
    const struct token *last;
    for (unsigned index = 0; token_argument(open, index, &first, &last); index++) {
        const bool has_keyword = token_is(first + 1, "=");
        if (has_keyword ? is_same(first->text, slice_of(question->inner->root.text))
                        : index + is_bound == position)
            add_path(found, has_keyword ? first + 2 : first, last);
    }
}

static void add_receiver(holders *found, struct slice callee, const struct token *start,
                         const struct token *end)
{
    struct holder holder;
    const struct token *sign = read_path(start, end - 1, &holder);
    if (token_is(sign, "=", "=>") && may_call(sign + 1, callee) && token_after(sign + 2) == end)
        vec_push(found, holder);
}

static const struct token *end_of_statement(const struct token *at)
{
    while (!token_is(at, ";"))
        at++;
    return at;
}

static const struct token *start_of_statement(const struct token *at)
{
    while (!token_is(at - 1, ";"))
        at--;
    return at;
}

static void add_holders(const struct naming_question *question, holders *found,
                        const struct token *start, const struct token *end)
{
    if (!token_is_word(start))
        start++; /* a label */
    if (token_is_caseless(start, "if"))
        start = token_after(start + 1);
    if (start >= end)
        return;
    const enum route route = question->inner->route;
    if (route == ROUTE_LIBRARY && token_is_caseless(start, "allocate") &&
        naming_is_allocator(question->callee))
        add_items(found, start + 1);
    else if (route == ROUTE_ARGUMENT && token_is_caseless(start, "call"))
        add_argument(question, found, start + 1, end);
    else if (route == ROUTE_RESULT)
        add_receiver(found, question->callee, start, end);
}

/* The word SUBROUTINE or FUNCTION that begins the procedure around `at`, or NULL. */
static const struct token *procedure_around(const struct token *at)
{
    for (unsigned depth = 0; at->line; at--) {
        const bool is_keyword =
            token_is_caseless(at, "subroutine") || token_is_caseless(at, "function");
        if (token_is_caseless(at, "endsubroutine") || token_is_caseless(at, "endfunction") ||
            (is_keyword && token_is_caseless(at - 1, "end")) ||
            (token_is_caseless(at, "end") && token_is(at - 1, ";") && token_is(at + 1, ";")))
            depth++;
        else if (is_keyword && token_is_word(at + 1) && depth-- == 0)
            return at;
    }
    return NULL;
}

static void find_route(const struct token *at, struct holder *holder)
{
    const struct slice root = slice_of(holder->root.text);
    const struct token *keyword = procedure_around(at);
    holder->route = ROUTE_NONE;
    if (!keyword)
        return;
    const struct token *result = keyword + 1;
    for (const struct token *word = keyword + 2; !token_is(word, ";"); word++)
        if (token_is_caseless(word, "result") && !word->parent)
            result = word + 2;
    if (is_same(result->text, root))
        holder->route = ROUTE_RESULT;
    const struct token *first;
    const struct token *last;
    for (unsigned index = 0; token_argument(keyword + 2, index, &first, &last); index++) {
        if (is_same(first->text, root)) {
            holder->route = ROUTE_ARGUMENT;
            holder->argument = index;
        }
    }
}

static const struct holder *choose(const struct naming_frame *frame, const holders *found,
                                   size_t statements)
{
    const struct holder *chosen = NULL;
    if (!*frame->receiver && found->count && found->count == frame->siblings)
        return &found->items[frame->ordinal];
    /* Further calls may be copies of this one, or another statement's temporaries. */
    if (!*frame->receiver)
        return found->count == 1 && (statements == 1 || frame->siblings == 0) ? found->items : NULL;
    vec_each (const struct holder, holder, found) {
        /* flang's debug information ends at the variable, and has no components. */
        if (!is_same(holder_last_name(holder), slice_of(frame->receiver)) &&
            !is_same(slice_of(holder->root.text), slice_of(frame->receiver)))
            continue;
        if (chosen)
            return NULL;
        chosen = holder;
    }
    return chosen;
}

/* Compilers give a whole statement one place, so every statement of the line is considered. */
bool naming_read_fortran(const struct naming_question *question, struct holder *holder)
{
    const uint32_t line = question->frame->line;
    holders found = {0};
    size_t statements = 0;
    for (const struct token *start = start_of_statement(token_at(question->file, line, 0));
         start->line <= line; start = end_of_statement(start) + 1, statements++)
        add_holders(question, &found, start, end_of_statement(start));
    const struct holder *chosen = choose(question->frame, &found, statements);
    const bool is_known = chosen != NULL;
    if (is_known) {
        *holder = *chosen;
        holder_add_steps(holder, question->inner->steps.text);
        find_route(question->at, holder);
    }
    vec_free(&found);
    return is_known;
}
