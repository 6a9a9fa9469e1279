#include "base/symbols/naming.h"

#include "base/symbols/frames.h"

/* "resize" of "void std::vector<int>::resize(unsigned long) [clone .isra.0]". */
static struct label bare_name(const char *function)
{
    struct slice name = {function, 0};
    int depth = 0;
    for (struct slice rest = slice_of(function); rest.length;) {
        if (depth == 0 && slice_starts_with(rest, "operator new"))
            return label_printf("new");
        if (depth == 0 && slice_starts_with(rest, "operator"))
            return label_printf("%.*s", (int)strcspn(rest.data, "("), rest.data);
        if (slice_take_prefix(&rest, "(anonymous namespace)"))
            continue;
        const char letter = *rest.data;
        rest = slice_after(rest, 1);
        if (depth == 0 && strchr("(.[@", letter))
            break;
        depth += (letter == '<') - (letter == '>');
        if (depth == 0 && (letter == ':' || letter == ' '))
            name = (struct slice){rest.data, 0};
        else if (depth == 0 && letter != '>')
            name.length++;
    }
    return label_printf("%.*s", SLICE_ARGS(name));
}

static bool has_any(struct slice name, const char *const *parts)
{
    for (; name.length; name = slice_after(name, 1))
        if (slice_starts_with_any_caseless(name, parts))
            return true;
    return false;
}

bool naming_is_allocator(struct slice function)
{
    return has_any(function, WORDS("alloc", "memalign", "strdup", "strndup", "mmap")) ||
           slice_is_any(function, WORDS("new", ""));
}

bool naming_is_result(const struct naming *naming)
{
    return naming->holder.route <= ROUTE_RESULT && !naming->holder.steps.text[0];
}

void naming_take_holder(struct naming *naming, const struct holder *holder, const char *function)
{
    const struct label inner_root = naming->holder.root;
    const struct label name = bare_name(function);
    naming->holder = *holder;
    if (!holder->root.text[0] && holder->route == ROUTE_RESULT)
        naming->holder.root = inner_root;
    /* A recursion would give each depth a name of its own, and an OpenMP body has no caller. */
    if ((name.text[0] && strcmp(name.text, naming->callee.text) == 0 && !naming_is_result(naming) &&
         holder->route == ROUTE_RESULT) ||
        function_outlined_suffix(function))
        naming->holder.route = ROUTE_NONE;
    naming->callee = name;
}

/* A library passes on what its user's allocator returns, and the objects that it constructs. */
static bool pass_library(struct naming *naming, const char *function)
{
    if (naming->holder.route == ROUTE_OBJECT || naming->holder.route >= ROUTE_ARGUMENT)
        return false;
    naming->holder.route = ROUTE_LIBRARY;
    naming->callee = bare_name(function);
    return true;
}

/* Without lines, the name is that of the first function that has a symbol and is no wrapper. */
static bool take_bare_function(struct naming *naming, const char *function)
{
    if (!naming_is_result(naming))
        return false;
    if (!*function || strstr(function, "+0x") || slice_starts_with(slice_of(function), "0x") ||
        has_any(slice_of(bare_name(function).text),
                WORDS("malloc", "calloc", "realloc", "memalign", "aligned_alloc", "strdup")))
        return pass_library(naming, function);
    const char *suffix = function_outlined_suffix(function);
    if (!naming->holder.root.text[0])
        naming->holder.root = label_printf(
            "%.*s", (int)(suffix ? (size_t)(suffix - function) : strcspn(function + 1, "(") + 1),
            function);
    naming->holder.route = ROUTE_NONE;
    return true;
}

static bool read_source(const struct naming *naming, struct source_files *files,
                        const struct naming_frame *frame, struct holder *holder)
{
    const struct source_file *file = source_files_get(files, frame->path);
    const struct naming_question question = {files,
                                             file,
                                             token_at(file, frame->line, frame->column),
                                             frame,
                                             &naming->holder,
                                             slice_of(naming->callee.text)};
    return question.at && file->modified <= frame->built &&
           naming->holder.route != ROUTE_REGISTER &&
           (file->is_fortran ? naming_read_fortran : naming_read_c)(&question, holder);
}

bool naming_take_frame(struct naming *naming, struct source_files *files,
                       const struct naming_frame *frame)
{
    if (frame->in_runtime)
        return pass_library(naming, frame->function);
    if (!*frame->path)
        return take_bare_function(naming, frame->function);
    struct holder holder = {0};
    if (!read_source(naming, files, frame, &holder)) {
        if (!naming_is_result(naming) || (!frame->returns && !*frame->receiver))
            return false;
        holder = (struct holder){.route = frame->returns ? ROUTE_RESULT : ROUTE_NONE,
                                 .root = label_printf("%s", frame->returns ? "" : frame->receiver)};
    }
    naming_take_holder(naming, &holder, frame->function);
    return true;
}
