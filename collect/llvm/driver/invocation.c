#include "collect/llvm/driver/invocation.h"

#include <ctype.h>
#include <stdarg.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/file.h"

enum {
    DEEPEST_RESPONSE_FILE = 16,
    LARGEST_RESPONSE_FILE = 1 << 28
};

/* Lists of options, with a space on each side. One that ends in '*' is a prefix. */
static const char takes_value[] =
    " -o -x -I -D -U -L -l -B -F -T -u -z -e -A -J -MF -MT -MQ -MJ -include -include-pch -imacros "
    "-isystem -isystem-after -cxx-isystem -idirafter -iquote -iprefix -iwithprefix "
    "-iwithprefixbefore -isysroot -ivfsoverlay -Xclang -Xflang -Xlinker -Xassembler -Xpreprocessor "
    "-Xanalyzer -Xopenmp-target* -Xarch_* -Xcuda-* -mllvm -mmlir -target -arch -rpath --param "
    "--sysroot --config -resource-dir -module-dir -fintrinsic-modules-path -dumpdir "
    "--serialize-diagnostics --output --language --include --include-directory --define-macro ";
static const char for_reading[] =
    " -M* -Wp,* -Xpreprocessor -include* --include* -imacros -I* -D* -U* -J* -module-dir -cpp "
    "--serialize-diagnostics -save-temps* --save-temps* ";
static const char for_linking[] =
    " -l* -L* -Wl,* -Xlinker -T* -u -z -e -rpath -shared -shared-* -static -static-* -rdynamic "
    "-pie -no-pie -nostdlib -nostartfiles -nodefaultlibs -fuse-ld=* -s -r ";
static const char makes_no_code[] =
    " -E -M -MM -fsyntax-only -### --version --help -help -print-* --print-* -dumpversion "
    "-dumpmachine --analyze --precompile -emit-ast -cc1 -cc1as -fc1 ";

static bool is_among(const char *word, const char *list)
{
    for (struct slice rest = slice_of(list); rest.length;) {
        const struct slice entry = slice_take_until(&rest, ' ');
        if (slice_ends_with(entry, "*") ? strncmp(word, entry.data, entry.length - 1) == 0
                                        : entry.length && slice_is(entry, word))
            return true;
    }
    return false;
}

static const char *keep(struct invocation *invocation, struct slice text)
{
    return intern_key(&invocation->texts, intern_add(&invocation->texts, text)).data;
}

const char *invocation_text(struct invocation *invocation, const char *format, ...)
{
    char *text = NULL;
    va_list arguments;
    va_start(arguments, format);
    if (vasprintf(&text, format, arguments) < 0)
        fatal("out of memory");
    va_end(arguments);
    const char *kept = keep(invocation, slice_of(text));
    free(text);
    return kept;
}

/* Takes a word of a response file, which has a shell's quotes and backslashes. */
static const char *take_word(struct invocation *invocation, struct slice *rest)
{
    struct bytes word = {0};
    char quote = '\0';
    for (; rest->length && (quote || !isspace((unsigned char)rest->data[0]));
         *rest = slice_after(*rest, 1)) {
        const char next = rest->data[0];
        if (next == '\\' && rest->length > 1) {
            *rest = slice_after(*rest, 1);
            bytes_append_byte(&word, rest->data[0]);
        } else if (quote ? next == quote : next == '"' || next == '\'') {
            quote = quote ? '\0' : next;
        } else {
            bytes_append_byte(&word, next);
        }
    }
    const char *text = keep(invocation, slice_of(bytes_string(&word)));
    bytes_free(&word);
    return text;
}

/* Expands response files. An unreadable one stays an argument, for the compiler to report. */
static void expand_response_files(struct invocation *invocation, ir_words *words, const char *word,
                                  int depth)
{
    struct bytes content = {0};
    if (word[0] == '@' && depth < DEEPEST_RESPONSE_FILE &&
        file_read_whole(word + 1, LARGEST_RESPONSE_FILE, &content))
        for (struct slice rest = slice_trim(bytes_slice(&content)); rest.length;
             rest = slice_trim(rest))
            expand_response_files(invocation, words, take_word(invocation, &rest), depth + 1);
    else
        vec_push(words, word);
    bytes_free(&content);
}

static bool take_own_option(struct invocation *invocation, const char *word, struct error *error)
{
    struct slice value = slice_of(word);
    if (slice_is(value, "--catscope=trace"))
        invocation->instrumentation = INSTRUMENT_TRACE;
    else if (slice_is(value, "--catscope=edges"))
        invocation->instrumentation = INSTRUMENT_EDGES;
    else if (slice_is(value, "--catscope=calls"))
        invocation->instrumentation = INSTRUMENT_CALLS;
    else if (slice_take_prefix(&value, "--catscope-weights="))
        invocation->weights = value.data;
    else if (slice_take_prefix(&value, "--catscope-counters="))
        invocation->counters = value.data;
    else
        return error_set(error,
                         "unknown option %s; there are --catscope=trace|edges|calls, "
                         "--catscope-weights=DIR and --catscope-counters=tree|edges|blocks",
                         word);
    return true;
}

static enum ir_language language_named(const char *name)
{
    if (is_among(name, " c cpp-output "))
        return IR_C;
    if (is_among(name, " c++ c++-cpp-output "))
        return IR_CXX;
    return is_among(name, " f95 f95-cpp-input ") ? IR_FORTRAN : IR_NO_SOURCE;
}

static void add_file(struct invocation *invocation, const char *path, const char *stated)
{
    const enum ir_language language = stated ? language_named(stated) : ir_language_of(path);
    vec_push(&invocation->words,
             (struct word){path, language ? ROLE_SOURCE : ROLE_INPUT, language, stated});
    invocation->source_count += language != IR_NO_SOURCE;
    invocation->file_count++;
}

static enum role role_of(const char *flag)
{
    if (is_among(flag, " -c -S -emit-llvm "))
        return ROLE_GOAL;
    if (is_among(flag, " -o* --output --output=* ") && !is_among(flag, " -object* -objc* "))
        return ROLE_OUTPUT;
    if (is_among(flag, " -x* --language --language=* "))
        return ROLE_LANGUAGE;
    if (is_among(flag, for_reading))
        return ROLE_READING;
    return is_among(flag, for_linking) ? ROLE_LINKING : ROLE_FLAG;
}

static enum goal goal_of(const char *flag)
{
    if (is_among(flag, makes_no_code))
        return GOAL_NO_CODE;
    if (strcmp(flag, "-S") == 0)
        return GOAL_ASSEMBLY;
    return strcmp(flag, "-c") == 0 ? GOAL_OBJECT : GOAL_PROGRAM;
}

/* What follows the letter of -oFILE, or the sign of --output=FILE. */
static const char *joined_value(const char *flag)
{
    return flag[1] == '-' && strchr(flag, '=') ? strchr(flag, '=') + 1 : flag + 2;
}

/* `value` is the next word, if the flag takes it. */
static void add_flag(struct invocation *invocation, const char *flag, const char *value,
                     const char **stated_language)
{
    const enum role role = role_of(flag);
    vec_push(&invocation->words, (struct word){.text = flag, .role = role});
    if (value)
        vec_push(&invocation->words, (struct word){.text = value, .role = role});
    invocation->goal = MAX(invocation->goal, goal_of(flag));
    if (role != ROLE_OUTPUT && role != ROLE_LANGUAGE)
        return;
    const char *named = value ? value : joined_value(flag);
    if (role == ROLE_OUTPUT)
        invocation->output = named;
    else
        *stated_language = strcmp(named, "none") == 0 ? NULL : named;
}

static enum ir_language language_of_program(const char *path)
{
    const char *name = path_base(path);
    return strstr(name, "++")                             ? IR_CXX
           : strstr(name, "-fc") || strstr(name, "flang") ? IR_FORTRAN
                                                          : IR_C;
}

bool invocation_parse(struct invocation *invocation, int count, char *const *arguments,
                      struct error *error)
{
    invocation->language = language_of_program(arguments[0]);
    ir_words words = {0};
    for (int at = 1; at < count; at++)
        expand_response_files(invocation, &words, arguments[at], 0);

    const char *stated_language = NULL;
    for (size_t at = 0; at < words.count; at++) {
        const char *word = words.items[at];
        if (is_among(word, " --catscope* ")) {
            take_own_option(invocation, word, error);
        } else if (word[0] != '-' || word[1] == '\0') {
            add_file(invocation, word, stated_language);
        } else if (!is_among(word, takes_value)) {
            add_flag(invocation, word, NULL, &stated_language);
        } else if (at + 1 < words.count) {
            add_flag(invocation, word, words.items[++at], &stated_language);
        } else {
            /* Let the compiler report the missing value. */
            vec_push(&invocation->words, (struct word){.text = word});
            invocation->goal = GOAL_NO_CODE;
        }
    }
    vec_free(&words);
    return !error->failed;
}

bool invocation_has(const struct invocation *invocation, const char *prefix)
{
    vec_each (const struct word, word, &invocation->words)
        if (slice_starts_with(slice_of(word->text), prefix))
            return true;
    return false;
}

void invocation_free(struct invocation *invocation)
{
    vec_free(&invocation->words);
    intern_free(&invocation->texts);
}
