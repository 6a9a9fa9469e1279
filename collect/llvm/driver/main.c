/*
 * catscope-cc, catscope-c++ and catscope-fc wrap clang, clang++ and flang.
 *
 *   source ─▶ compiler ─▶ bitcode ─▶ instrumentation ─▶ compiler ─▶ object ─▶ link
 *
 * Nothing is added to the link: instrumented code finds the preloaded runtime, or does without.
 */
#include <errno.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "collect/llvm/driver/instrument.h"
#include "collect/llvm/driver/steps.h"

enum {
    STATUS_FAILED = 1,
    STATUS_WRONG_USAGE = 2,
    /* Linux takes at least 128 KiB of arguments and environment. */
    LONGEST_COMMAND = 100 * 1000
};

/* Named before any is made, so that a signal handler can remove them. */
static struct {
    char folder[PATH_MAX];
    const char *bitcode;
    const char *response_file;
    ir_words objects; /* one for each source */
} scratch;

static void remove_scratch(void)
{
    if (!scratch.bitcode)
        return;
    unlink(scratch.bitcode);
    unlink(scratch.response_file);
    vec_each (const char *, object, &scratch.objects)
        unlink(*object);
    rmdir(scratch.folder);
}

static void end_by_signal(int number)
{
    remove_scratch();
    raise(number);
}

static bool make_scratch(struct invocation *invocation, struct error *error)
{
    snprintf(scratch.folder, sizeof scratch.folder, "%s/catscope-cc-XXXXXX", path_scratch_folder());
    if (!mkdtemp(scratch.folder))
        return error_set_errno(error, "cannot make a folder in %s", path_scratch_folder());
    for (size_t at = 0; at < invocation->source_count; at++)
        vec_push(&scratch.objects, invocation_text(invocation, "%s/%zu.o", scratch.folder, at));
    scratch.response_file = invocation_text(invocation, "%s/words", scratch.folder);
    scratch.bitcode = invocation_text(invocation, "%s/module.bc", scratch.folder);

    fatal_set_cleanup(remove_scratch);
    static const int endings[] = {SIGHUP, SIGINT, SIGTERM};
    for (size_t at = 0; at < COUNT_OF(endings); at++) {
        struct sigaction action;
        if (sigaction(endings[at], NULL, &action) != 0 || action.sa_handler == SIG_IGN)
            continue;
        action = (struct sigaction){.sa_handler = end_by_signal, .sa_flags = (int)SA_RESETHAND};
        sigaction(endings[at], &action, NULL);
    }
    return true;
}

/* Moves the arguments to a response file if they are too long, as those from one may be. */
static void shorten(struct invocation *invocation, ir_words *words)
{
    struct bytes text = {0};
    for (size_t at = 1; at < words->count; at++) {
        for (const char *next = words->items[at]; *next; next++)
            bytes_printf(&text, strchr(" \t\r\n\\\"'", *next) ? "\\%c" : "%c", *next);
        bytes_append_byte(&text, '\n');
    }
    FILE *file = text.length > LONGEST_COMMAND ? fopen(scratch.response_file, "w") : NULL;
    if (file) {
        const bool written = fputs(bytes_string(&text), file) >= 0;
        if (fclose(file) == 0 && written) {
            words->count = 1;
            vec_push(words, invocation_text(invocation, "@%s", scratch.response_file));
        }
    }
    bytes_free(&text);
}

/* Returns the command's exit status, and frees its words. */
static int run(struct invocation *invocation, ir_words words, struct error *error)
{
    shorten(invocation, &words);
    const int process = ir_start(&words, NULL, error);
    vec_free(&words);
    return process < 0 ? STATUS_FAILED : ir_wait(process);
}

/* As with clang, the C++ driver compiles a .c file as C++, and so does the C driver a .cpp file. */
static const char *compiler_for(const struct invocation *invocation, const struct word *source,
                                struct error *error)
{
    const bool is_fortran = source->language == IR_FORTRAN || invocation->language == IR_FORTRAN;
    return ir_compiler(is_fortran ? source->language : invocation->language, error);
}

static enum ir_language language_of_link(const struct invocation *invocation)
{
    vec_each (const struct word, word, &invocation->words)
        if (word->language == IR_FORTRAN)
            return IR_FORTRAN;
    return invocation->language;
}

static int compile(struct invocation *invocation, const struct word *source, const char *product,
                   struct error *error)
{
    const char *compiler = compiler_for(invocation, source, error);
    if (!compiler)
        return STATUS_FAILED;
    const int status =
        run(invocation, steps_read(invocation, compiler, source, scratch.bitcode), error);
    if (status != 0)
        return status;
    instrument(invocation, source->text, scratch.bitcode, error);
    if (error->failed)
        return STATUS_FAILED;
    return run(invocation, steps_generate(invocation, compiler, scratch.bitcode, product), error);
}

static int build_instrumented(struct invocation *invocation, const char *linker,
                              struct error *error)
{
    const bool links = invocation->goal == GOAL_PROGRAM;
    const char *const *object = scratch.objects.items;
    int status = 0;
    vec_each (const struct word, word, &invocation->words) {
        if (word->role != ROLE_SOURCE || error->failed)
            continue;
        const int own =
            compile(invocation, word, links ? *object++ : steps_product(invocation, word), error);
        status = status ? status : own;
    }
    if (status != 0 || (!links && invocation->source_count == invocation->file_count))
        return status;
    return run(invocation, steps_finish(invocation, linker, links ? scratch.objects.items : NULL),
               error);
}

/* `catscope record --mode calls` patches the NOPs that these leave at each function's entry. */
static void add_flags_for_calls(ir_words *words)
{
    vec_push(words, "-g");
#ifdef __x86_64__
    vec_push(words, "-fpatchable-function-entry=14");
    vec_push(words, "-fno-optimize-sibling-calls");
    vec_push(words, "-fasynchronous-unwind-tables");
#else
    vec_push(words, "-finstrument-functions-after-inlining");
#endif
}

static int build(struct invocation *invocation, struct error *error)
{
    const enum ir_language language = language_of_link(invocation);
    const char *compiler = ir_compiler(language, error);
    if (!compiler || !make_scratch(invocation, error))
        return STATUS_FAILED;
    /* Let the compiler refuse one output for several files. */
    const bool is_refused =
        invocation->goal != GOAL_PROGRAM && invocation->output && invocation->source_count > 1;
    const bool compiles = invocation->source_count && invocation->goal != GOAL_NO_CODE;
    const bool takes_flags =
        invocation->instrumentation == INSTRUMENT_CALLS && language != IR_FORTRAN;
    if (compiles && !is_refused && !takes_flags)
        return build_instrumented(invocation, compiler, error);
    ir_words words = steps_unchanged(invocation, compiler);
    if (compiles && takes_flags)
        add_flags_for_calls(&words);
    return run(invocation, words, error);
}

int main(int count, char **arguments)
{
    struct error error = {0};
    struct invocation invocation = {0};
    const int status = invocation_parse(&invocation, count, arguments, &error)
                           ? build(&invocation, &error)
                           : STATUS_WRONG_USAGE;
    if (error.failed)
        fprintf(stderr, "%s: error: %s\n", program_invocation_short_name, error.message);
    remove_scratch();
    scratch.bitcode = NULL;
    vec_free(&scratch.objects);
    invocation_free(&invocation);
    return status;
}
