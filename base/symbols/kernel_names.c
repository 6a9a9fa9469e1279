#include "base/symbols/kernel_names.h"

#include <ctype.h>
#include <inttypes.h>

#include "base/vec.h"

enum {
    LONGEST_ARGUMENTS = 40,
    /* Templates nest no deeper in practice, and the search recurses. */
    DEEPEST = 16
};

/* A type or a value, without its qualifiers: "std::array<char*, 2>" is "array" of "char*, 2". */
struct term {
    struct slice name;
    struct slice arguments;
    struct slice lambdas; /* if it is a lambda of the function `name`: the text from there on */
};

#define NO_TERM ((struct term){{"", 0}, {"", 0}, {"", 0}})

/* Takes the opening bracket, all up to the one that closes it, and that. Returns what they hold. */
static struct slice take_bracketed(struct slice *rest)
{
    size_t end = 1;
    for (int depth = 1; end < rest->length; end++) {
        const char byte = rest->data[end];
        depth += (byte == '<' || byte == '(' || byte == '{' || byte == '[') -
                 (byte == '>' || byte == ')' || byte == '}' || byte == ']');
        if (depth == 0)
            break;
    }
    const struct slice inside = {rest->data + 1, end - 1};
    *rest = slice_after(*rest, MIN(end + 1, rest->length));
    return inside;
}

static struct slice take_word(struct slice *rest)
{
    size_t length = 0;
    while (length < rest->length && (isalnum((unsigned char)rest->data[length]) ||
                                     rest->data[length] == '_' || rest->data[length] == '-'))
        length++;
    const struct slice word = {rest->data, length};
    *rest = slice_after(*rest, length);
    return word;
}

/* GCC's, Nsight's and LLVM's demanglers each have their own spelling. */
static bool starts_lambda(struct slice text)
{
    return slice_starts_with_any(text, WORDS("{lambda", "[lambda", "'lambda"));
}

/* Consumes one term of a list, with its comma. */
static struct term take_term(struct slice *rest)
{
    struct term term = NO_TERM;
    const char *lambdas = NULL;
    while (rest->length && rest->data[0] != ',') {
        if (!lambdas && starts_lambda(*rest))
            lambdas = rest->data;
        const struct slice word = take_word(rest);
        if (word.length) {
            if (!lambdas && !slice_is_any(word, WORDS("const", "operator")))
                term = (struct term){word, {"", 0}, {"", 0}};
        } else if (rest->data[0] == '<' && !lambdas) {
            term.arguments = take_bracketed(rest);
        } else if (rest->data[0] && strchr("<({[", rest->data[0])) {
            take_bracketed(rest);
        } else {
            *rest = slice_after(*rest, 1);
        }
    }
    if (lambdas)
        term.lambdas = (struct slice){lambdas, (size_t)(rest->data - lambdas)};
    slice_take_prefix(rest, ",");
    return term;
}

/* "#3.1" for the first lambda within the third. */
static void append_lambdas(struct slice rest, struct bytes *out)
{
    for (char separator = '#'; rest.length;) {
        if (!starts_lambda(rest)) {
            rest = slice_after(rest, 1);
            continue;
        }
        uint64_t number = 1;
        if (slice_take_prefix(&rest, "'lambda")) {
            number = slice_take_decimal(&rest, &number) ? number + 2 : 1;
        } else {
            struct slice inside = take_bracketed(&rest);
            inside = slice_after_last(slice_after_last(inside, '#'), ' ');
            slice_take_decimal(&inside, &number);
        }
        bytes_printf(out, "%c%" PRIu64, separator, number);
        separator = '.';
    }
}

static bool is_functor(struct slice name)
{
    return slice_find(name, "Functor") || slice_find(name, "functor") ||
           slice_ends_with(name, "Op") || slice_ends_with(name, "Ops") ||
           slice_starts_with(name, "Tag");
}

/* Finds the innermost lambda or functor: the others only wrap that. */
static void find_body(struct slice arguments, int depth, struct term *body)
{
    while (arguments.length && depth < DEEPEST && !body->lambdas.length) {
        const struct term term = take_term(&arguments);
        if (term.lambdas.length || is_functor(term.name))
            *body = term;
        struct term inner = NO_TERM;
        find_body(term.arguments, depth + 1, &inner);
        if (inner.name.length)
            *body = inner;
    }
}

/* The launchers of CUTLASS and Kokkos are named for nothing: their first argument is the kernel. */
static struct term first_argument_of_launcher(struct term kernel)
{
    if (!slice_is_any(kernel.name, WORDS("Kernel", "Kernel2", "device_kernel")) &&
        !slice_find(kernel.name, "_parallel_launch"))
        return NO_TERM;
    struct term first = take_term(&kernel.arguments);
    return slice_starts_with(first.name, "Parallel") ? take_term(&first.arguments) : first;
}

/* The name with its arguments, without their own; or only with the numbers that they start with. */
static void append_term(struct term term, bool only_numbers, struct bytes *out)
{
    bytes_append(out, term.name);
    const size_t start = out->length;
    while (term.arguments.length && out->length - start < LONGEST_ARGUMENTS) {
        const struct slice name = take_term(&term.arguments).name;
        if (!name.length || (only_numbers && !isdigit((unsigned char)name.data[0])))
            break;
        bytes_printf(out, "%c%.*s", out->length == start ? '<' : ',', SLICE_ARGS(name));
    }
    if (out->length > start)
        bytes_append_byte(out, '>');
}

/* The hundreds of parameters of rocBLAS's kernels come down to types, layouts and the tile. */
static bool shorten_tensile(struct slice name, struct bytes *out)
{
    struct slice tile = name;
    if (!slice_starts_with(name, "Cijk_") || !slice_take_past(&tile, "_MT") ||
        !slice_find(tile, "_"))
        return false;
    for (int word = 0; word < 4; word++) {
        bytes_append(out, slice_take_until(&name, '_'));
        bytes_append_byte(out, '_');
    }
    bytes_append_string(out, "MT");
    bytes_append(out, slice_take_until(&tile, '_'));
    return true;
}

bool kernel_short_name(struct slice name, struct bytes *out)
{
    out->length = 0;
    if (shorten_tensile(name, out))
        return true;
    /* Only a template's name has its return type. */
    if (!slice_take_prefix(&name, "void "))
        return false;
    const struct term kernel = take_term(&name);
    if (!kernel.arguments.length)
        return false;

    struct term body = first_argument_of_launcher(kernel);
    find_body(kernel.arguments, 0, &body);
    if (body.lambdas.length) {
        bytes_append(out, body.name);
        append_lambdas(body.lambdas, out);
    } else {
        append_term(body, false, out);
    }
    const bool has_body = out->length > 0;
    if (has_body)
        bytes_append_string(out, " in ");
    append_term(kernel, has_body, out);
    return true;
}
