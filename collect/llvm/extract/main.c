/*
 * catscope-extract is what `catscope extract` starts, so that catscope itself needs no LLVM:
 *
 *     catscope-extract PLAN TRACE
 *
 * The plan is a file of NUL-terminated strings that each begin with one of these:
 *
 *     set=NAME=VALUE   entry=FUNCTION   flag=FLAG   folder=FOLDER   file=FILE
 *
 * A file is compiled with the flags, and in the folder, that were given since the file before it.
 * Its bitcode is left beside the plan. On failure, TRACE holds the reason instead.
 */
#include <sched.h>

#include "base/alloc.h"
#include "base/file.h"
#include "collect/llvm/analysis/compiler.h"
#include "collect/llvm/extract/interpreter.h"

enum {
    MOST_COMPILERS = 4, /* at once, since a login node is shared */
    EXIT_USAGE = 2,
};

struct unit {
    const char *file;
    const char *folder;
    ir_words flags;
    char *bitcode;
    int process; /* 0 unless it is being compiled */
};

struct plan {
    struct bytes text;
    struct settings settings;
    const char *entry;
    VEC(struct unit) units;
};

static bool read_plan(struct plan *plan, const char *path, struct error *error)
{
    if (!file_read_whole(path, SIZE_MAX / 2, &plan->text))
        return error_set_errno(error, "cannot read %s", path);
    struct unit unit = {0};
    bytes_string(&plan->text);
    for (struct slice rest = bytes_slice(&plan->text); rest.length > 0 && !error->failed;) {
        struct slice word = slice_take_until(&rest, '\0');
        if (slice_take_prefix(&word, "set=")) {
            settings_add(&plan->settings, word.data, error);
        } else if (slice_take_prefix(&word, "entry=")) {
            plan->entry = word.data;
        } else if (slice_take_prefix(&word, "flag=")) {
            vec_push(&unit.flags, word.data);
        } else if (slice_take_prefix(&word, "folder=")) {
            unit.folder = word.data;
        } else if (slice_take_prefix(&word, "file=")) {
            unit.file = word.data;
            vec_push(&plan->units, unit);
            unit = (struct unit){0};
        } else {
            error_set(error, "%s is not a plan of this version of catscope", path);
        }
    }
    vec_free(&unit.flags);
    return !error->failed && (plan->units.count > 0 || error_set(error, "%s names no file", path));
}

static void start_compiler(struct unit *unit, const char *scratch, struct error *error)
{
    const enum ir_language language = ir_language_of(unit->file);
    const char *compiler = ir_compiler(language, error);
    if (!compiler)
        return;
    ir_words words = {0};
    vec_push(&words, compiler);
    /* Fortran .mod files would otherwise be left among the user's files. */
    const char *const for_fortran[] = {"-module-dir", scratch};
    for (size_t at = 0; language == IR_FORTRAN && at < COUNT_OF(for_fortran); at++)
        vec_push(&words, for_fortran[at]);
    vec_each (const char *, flag, &unit->flags)
        vec_push(&words, *flag);
    ir_add_bitcode_flags(&words, language);
    const char *const last[] = {"-w", "-o", unit->bitcode, unit->file};
    for (size_t at = 0; at < COUNT_OF(last); at++)
        vec_push(&words, last[at]);
    unit->process = MAX(ir_start(&words, unit->folder, error), 0);
    vec_free(&words);
}

static void finish_compiler(struct unit *unit, struct error *error)
{
    if (unit->process && ir_wait(unit->process) != 0)
        error_set(error, "%s does not compile; give the flags that it needs after --", unit->file);
    unit->process = 0;
}

static size_t count_compilers(void)
{
    cpu_set_t processors;
    if (sched_getaffinity(0, sizeof processors, &processors) != 0)
        return 1;
    return (size_t)MIN(CPU_COUNT(&processors), MOST_COMPILERS);
}

static bool compile_all(struct plan *plan, const char *scratch, struct error *error)
{
    const size_t at_once = count_compilers();
    for (size_t at = 0; at < plan->units.count && !error->failed; at++) {
        struct unit *unit = &plan->units.items[at];
        const enum ir_language language = ir_language_of(unit->file);
        if (at >= at_once)
            finish_compiler(unit - at_once, error);
        if (language == IR_NO_SOURCE || error->failed)
            continue;
        struct bytes path = {0};
        bytes_printf(&path, "%s/%zu.bc", scratch, at);
        unit->bitcode = bytes_release(&path);
        start_compiler(unit, scratch, error);
        /* The next file may use this one's modules. */
        if (language == IR_FORTRAN)
            finish_compiler(unit, error);
    }
    vec_each (struct unit, unit, &plan->units)
        finish_compiler(unit, error);
    return !error->failed;
}

static bool link_all(const struct plan *plan, struct ir_module *module, struct error *error)
{
    vec_each (const struct unit, unit, &plan->units) {
        if (ir_module_load(module, unit->bitcode ? unit->bitcode : unit->file, error))
            continue;
        if (module->diagnostic.failed) {
            *error = (struct error){0};
            error_set(
                error,
                "%s cannot be linked to the files before it (%s); name the files of one program",
                unit->file, module->diagnostic.message);
        }
        return false;
    }
    return true;
}

static bool write_trace(const struct trace *trace, const char *path, struct error *error)
{
    FILE *out = fopen(path, "w");
    if (out)
        trace_write(trace, out);
    const bool failed = !out || ferror(out);
    return (out && fclose(out) == 0 && !failed) || error_set_errno(error, "cannot write %s", path);
}

static bool extract(struct plan *plan, const char *scratch, const char *output, struct error *error)
{
    struct ir_module module = {0};
    struct trace trace = {0};
    bool done = compile_all(plan, scratch, error) && link_all(plan, &module, error);
    if (done)
        settings_apply(&plan->settings, &module, plan->entry);
    done = done && ir_module_prepare(&module, IR_INLINE_LIBRARY | IR_INLINE_ACCESSORS, error) &&
           interpret_program(&module, &plan->settings, plan->entry, &trace, error) &&
           settings_check_used(&plan->settings, error);
    if (done)
        trace_resolve_lifetimes(&trace);
    done = done && write_trace(&trace, output, error);
    trace_free(&trace);
    ir_module_free(&module);
    return done;
}

int main(int argc, char **argv)
{
    if (argc != 3) {
        fputs("catscope-extract is started by `catscope extract`; see catscope-extract(1)\n",
              stderr);
        return EXIT_USAGE;
    }
    struct error error = {0};
    struct plan plan = {0};
    char *scratch = path_parent(argv[1]);
    if (!read_plan(&plan, argv[1], &error) || !extract(&plan, scratch, argv[2], &error)) {
        FILE *out = fopen(argv[2], "w");
        fputs(error.message, out ? out : stderr);
        if (out)
            fclose(out);
    }
    vec_each (struct unit, unit, &plan.units) {
        vec_free(&unit->flags);
        free(unit->bitcode);
    }
    vec_free(&plan.units);
    settings_free(&plan.settings);
    bytes_free(&plan.text);
    free(scratch);
    return error.failed ? EXIT_FAILURE : EXIT_SUCCESS;
}
