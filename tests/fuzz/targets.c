#include "tests/fuzz/targets.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/file.h"
#include "import/formats/format.h"
#include "tests/fuzz/parts.h"

static const char *project_folder;

void fuzz_require(bool holds, const char *otherwise)
{
    if (holds)
        return;
    fprintf(stderr, "broken promise: %s\n", otherwise);
    abort();
}

const char *fuzz_save(const char *name, struct slice data)
{
    const int descriptor = open(name, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    fuzz_require(descriptor >= 0 && file_write_all(descriptor, data), "the input cannot be saved");
    close(descriptor);
    return name;
}

char *fuzz_project_file(const char *name)
{
    return path_join(project_folder, name);
}

static void fuzz_recognition(struct slice data)
{
    fuzz_import(NULL, data);
}

static const struct {
    const char *name;
    void (*run)(struct slice data);
} others[] = {
    {"any", fuzz_recognition},
    {"json", fuzz_json},
    {"keymap", fuzz_keymap},
    {"io-map", fuzz_io_map},
    {"compile-commands", fuzz_compile_commands},
    {"command-line", fuzz_command_line},
    {"source", fuzz_source},
    {"words", fuzz_words},
    {"manifest", fuzz_manifest},
    {"marks", fuzz_marks},
    {"program", fuzz_program},
    {"store", fuzz_store},
};

const char *fuzz_target_at(size_t index)
{
    size_t formats = 0;
    while (format_at(formats))
        formats++;
    if (index < formats)
        return format_at(index)->name;
    return index - formats < COUNT_OF(others) ? others[index - formats].name : NULL;
}

void fuzz_run(const char *target, struct slice data, const char *project)
{
    project_folder = project;
    for (size_t at = 0; at < COUNT_OF(others); at++) {
        if (strcmp(others[at].name, target) == 0) {
            others[at].run(data);
            return;
        }
    }
    fuzz_require(format_named(target) != NULL, "there is no such target");
    fuzz_import(target, data);
}
