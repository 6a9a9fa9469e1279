#include "base/symbols/c_routes.h"

#include "base/symbols/c_syntax.h"

enum {
    MOST_COPIES = 4 /* of one pointer, that are followed */
};

static const struct token *plain_holder(const struct token *name, struct holder *holder)
{
    *holder = (struct holder){.root = label_printf("%.*s", SLICE_ARGS(name->text))};
    return name;
}

const struct token *c_read_target(const struct token *sign, struct holder *holder)
{
    /* A designated initialiser: {.data = ...} */
    if (token_is(sign - 2, ".") && token_is(sign - 3, "{", ",") && sign->parent) {
        const struct token *root = c_find_receiver(sign->parent, sign->parent->match, holder);
        holder_add_member(holder, '.', sign[-1].text);
        return root;
    }
    const struct token *first = c_path_start(sign - 1);
    const struct token *root = first ? c_read_path(first, sign - 1, holder) : NULL;
    if (!root)
        return NULL;
    if (c_is_declared(root))
        return plain_holder(root, holder);
    while (token_is(first - 1, "*"))
        first--;
    return c_read_path(first, sign - 1, holder);
}

/* Whether the value in these brackets is also the value of the expression that they end. */
static bool passes_value(const struct token *open)
{
    const struct token *name = c_name_before(open);
    if (!c_is_name(name))
        return token_is(open, "(") && !token_is(name, "if", "while", "sizeof", "switch", "]");
    return slice_ends_with(name->text, "_cast") || slice_ends_with(name->text, "assume_aligned") ||
           token_is(name, "move", "unique_ptr", "shared_ptr");
}

static bool is_cast(const struct token *close)
{
    return token_is(close, ")") && close->match < close && passes_value(close->match);
}

/* What takes over its only argument: p.reset(...), `std::unique_ptr<T> p(...)`, or `: p(...)`. */
static const struct token *find_owner(const struct token *open, struct holder *holder)
{
    const struct token *name = open - 1;
    if (token_is(name, "reset") && token_is(name - 1, ".")) {
        const struct token *first = c_path_start(name - 2);
        return first ? c_read_path(first, name - 2, holder) : NULL;
    }
    return c_is_name(name) && (c_is_declared(name) || c_initialised_by(name))
               ? plain_holder(name, holder)
               : NULL;
}

const struct token *c_find_receiver(const struct token *first, const struct token *last,
                                    struct holder *holder)
{
    for (;;) {
        const struct token *before = first - 1;
        if (is_cast(before)) {
            first = before->match;
        } else if (token_is(before, "(", "{") && before->match == last + 1) {
            if (!passes_value(before))
                return find_owner(before, holder);
            const struct token *name = c_name_before(before);
            first = c_is_name(name) ? c_qualified_start(name) : before;
            last++;
        } else {
            break;
        }
    }
    if (!token_is(last + 1, ";", ",", ")", "}", ":", "+"))
        return NULL;
    const struct token *before = first - 1;
    if (token_is(before, "?", ":"))
        while (!token_is(before, "=", "return", ";", ",", "(", "{", "}"))
            before = token_before(before);
    if (token_is(before, "return")) {
        *holder = (struct holder){0};
        return before;
    }
    return token_is(before, "=") ? c_read_target(before, holder) : NULL;
}

/* The "=" or `return` that takes this use of a pointer, if it is only cast, offset or aligned. */
static const struct token *taker_of(const struct token *use)
{
    const bool is_element = token_is(use + 1, "[") && token_is(token_after(use + 1), ";");
    if (token_is(use - 1, "&") ? !is_element
                               : token_is(use - 1, ".", "->", "*", "!", "==", "!=", "-") ||
                                     !token_is(use + 1, ";", ")", "+", "&"))
        return NULL;
    const struct token *at = use;
    while (!token_is(at, "=", "return")) {
        if (token_is(at, ";", "{", "}", "[", ",") || (token_is(at, "(") && !passes_value(at)))
            return NULL;
        at = token_before(at);
    }
    return at;
}

/* Whether it begins a statement that gives the variable another value, whatever happens. */
static bool overwrites(const struct token *use, const struct token *block)
{
    if (use->parent != block || !token_is(use - 1, ";", "}") || !token_is(use + 1, "="))
        return false;
    for (const struct token *at = c_statement_end(use); at > use; at--)
        if (slice_equals(at->text, use->text))
            return false;
    return true;
}

/* The declaration of a parameter, or of a local variable up to `use`. */
static const struct token *declaration_of(const struct c_function *function,
                                          const struct token *use)
{
    for (const struct token *at = use; at > function->parameters; at--) {
        const bool in_scope = function->body || at < function->parameters->match;
        if (in_scope && slice_equals(at->text, use->text) && c_is_declared(at) &&
            (at > function->parameters->match || at->parent == function->parameters))
            return at;
    }
    return NULL;
}

/* Wrappers return such pointers, and the names that they give them say nothing. */
static bool returns_plain_memory(const struct c_function *function)
{
    const struct token *type = c_qualified_start(function->name) - 1;
    while (token_is(type, "*"))
        type--;
    return token_is(type, "void", "char", "int", "long", "float", "double");
}

static void route_as_result(const struct c_function *function, struct holder *holder)
{
    holder->route = ROUTE_RESULT;
    if (returns_plain_memory(function))
        holder->root.text[0] = '\0';
}

static bool route_as_argument(const struct c_function *function, const struct token *declared,
                              struct holder *holder)
{
    if (!declared || declared->parent != function->parameters ||
        (!holder_is_indirect(holder) && !token_is(declared - 1, "&")))
        return false;
    holder->route = ROUTE_ARGUMENT;
    holder->argument = 0;
    for (const struct token *at = function->parameters + 1; at < declared; at = token_after(at))
        holder->argument += token_is(at, ",");
    if (c_declaration_has(declared, WORDS("void")))
        holder->root.text[0] = '\0';
    return true;
}

/* A function that has several arrays and passes this one on computes with it: it is no wrapper. */
static bool works_on(const struct c_function *function, const struct token *name)
{
    size_t pointers = 0;
    bool is_passed = false;
    for (const struct token *at = function->body; at < function->body->match; at++) {
        pointers += token_is(at - 1, "*") && token_is(at + 1, "=", ";") &&
                    !token_is(at->parent, "(") && c_is_declared(at);
        is_passed |= slice_equals(at->text, name->text) && token_is(at - 1, "(", ",") &&
                     token_is(at + 1, ",", ")") && c_is_name(at->parent - 1) &&
                     !slice_starts_with_any(at->parent[-1].text, WORDS("mem", "free", "assert"));
    }
    return pointers > 1 && is_passed;
}

static bool follow_local(const struct c_function *function, const struct token *root,
                         struct holder *holder, int copies);

/* Follows `target = use`, if the target's name says no less: `*out`, `rows[i]`, `made->data`. */
static bool follow_copy(const struct c_function *function, const struct token *use,
                        const struct token *sign, struct holder *holder, int copies)
{
    struct holder copy = {0};
    const struct token *target = c_read_target(sign, &copy);
    const struct token *declared = target ? declaration_of(function, target) : NULL;
    if (!declared || !declaration_of(function, use) || slice_equals(target->text, use->text))
        return false;
    const bool is_plain = !copy.steps.text[0];
    const bool is_untyped =
        c_declaration_has(declaration_of(function, use), WORDS("void", "char", "uintptr_t"));
    if (!is_untyped && !slice_equals(holder_last_name(&copy), target->text) &&
        !slice_equals(holder_last_name(&copy), use->text))
        return false;
    const bool is_routed = route_as_argument(function, declared, &copy);
    holder_add_steps(&copy, holder->steps.text);
    /* Typed pointers are swapped, and then neither is the block's for good. */
    if (!is_routed &&
        ((is_plain && !is_untyped) || !follow_local(function, target, &copy, copies + 1)))
        return false;
    *holder = copy;
    return true;
}

/* Follows a local variable until it is returned, or stored where the caller has it. */
static bool follow_local(const struct c_function *function, const struct token *root,
                         struct holder *holder, int copies)
{
    const struct token *declared = declaration_of(function, root);
    if (copies == MOST_COPIES || c_declaration_has(declared, WORDS("static")))
        return false;
    int tries = 0;
    for (const struct token *at = c_statement_end(root); at < function->body->match; at++) {
        if (!slice_equals(at->text, root->text))
            continue;
        if (overwrites(at, root->parent))
            return false;
        const struct token *taker = taker_of(at);
        if (taker && token_is(taker, "return")) {
            if (!holder->steps.text[0] && returns_plain_memory(function) &&
                !c_declaration_has(declared, WORDS("void")) && works_on(function, root))
                return false;
            route_as_result(function, holder);
            return true;
        }
        if (taker && tries++ < MOST_COPIES && follow_copy(function, at, taker, holder, copies))
            return true;
    }
    return false;
}

void c_find_route(const struct naming_question *question, const struct token *root,
                  struct holder *holder)
{
    struct c_function function;
    holder->route = ROUTE_NONE;
    if (!c_function_around(root, &function))
        return;
    if (token_is(root, "return")) {
        holder->route = ROUTE_RESULT;
        return;
    }
    const struct token *class_name = c_class_of(&function);
    const bool is_initialised = !function.body && c_initialised_by(root);
    const struct token *declared = is_initialised ? NULL : declaration_of(&function, root);
    if (strcmp(holder->root.text, "this") == 0) {
        holder_drop_this(holder);
    } else if (declared) {
        if (!route_as_argument(&function, declared, holder) && function.body)
            follow_local(&function, root, holder, 0);
        return;
    } else if (is_initialised || (class_name && c_has_member(question->files, question->file,
                                                             class_name, root->text))) {
        const struct holder member = *holder;
        *holder = (struct holder){0};
        holder_add_member(holder, '.', root->text);
        holder_add_steps(holder, member.steps.text);
    } else {
        return;
    }
    holder->route = class_name && slice_equals(class_name->text, function.name->text)
                        ? ROUTE_CONSTRUCTED
                        : ROUTE_OBJECT;
}
