#include "collect/llvm/analysis/compiler.h"

#include <errno.h>
#include <llvm/Config/llvm-config.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/alloc.h"
#include "base/slice.h"

enum {
    CANNOT_START = 127,
    KILLED_BY = 128,
};

enum ir_language ir_language_of(const char *path)
{
    static const struct {
        enum ir_language language;
        const char *endings[12];
    } languages[] = {
        {IR_C, {".c", ".i"}},
        {IR_CXX, {".cc", ".cpp", ".cxx", ".c++", ".cp", ".C", ".CPP", ".ii"}},
        {IR_FORTRAN,
         {".f", ".F", ".for", ".f90", ".F90", ".f95", ".F95", ".f03", ".F03", ".f08", ".F08"}},
    };
    for (size_t at = 0; at < COUNT_OF(languages); at++)
        for (const char *const *ending = languages[at].endings; *ending; ending++)
            if (slice_ends_with(slice_of(path), *ending))
                return languages[at].language;
    return IR_NO_SOURCE;
}

const char *ir_compiler(enum ir_language language, struct error *error)
{
    const char *path = language == IR_CXX ? LLVM_PROGRAMS "/clang++" : LLVM_PROGRAMS "/clang";
    if (language == IR_FORTRAN)
        path = LLVM_VERSION_MAJOR >= 20 ? LLVM_PROGRAMS "/flang" : LLVM_PROGRAMS "/flang-new";
    if (access(path, X_OK) == 0)
        return path;
    if (language == IR_FORTRAN && LLVM_VERSION_MAJOR < 19)
        error_set(error,
                  "Fortran needs flang 19 or later; this catscope was built with LLVM %d "
                  "(make LLVM_CONFIG=llvm-config-19)",
                  LLVM_VERSION_MAJOR);
    else
        error_set(error, "%s is missing; install %s %d", path,
                  language == IR_FORTRAN ? "flang" : "clang", LLVM_VERSION_MAJOR);
    return NULL;
}

void ir_add_bitcode_flags(ir_words *words, enum ir_language language)
{
    /*
     * Only -O1 and above describe which types may alias. Lifetime markers would send each `break`
     * through a switch. Without -fstandalone-debug, a class is described in one file only.
     */
    static const char *const for_clang[] = {
        "-c",      "-emit-llvm",           "-g",      "-fstandalone-debug",        "-O2",
        "-Xclang", "-disable-llvm-passes", "-Xclang", "-disable-lifetime-markers", NULL};
    static const char *const for_flang[] = {"-c", "-emit-llvm", "-g", "-O0", NULL};
    for (const char *const *flag = language == IR_FORTRAN ? for_flang : for_clang; *flag; flag++)
        vec_push(words, *flag);
}

int ir_start(const ir_words *words, const char *folder, struct error *error)
{
    fflush(NULL);
    const pid_t process = fork();
    if (process < 0)
        error_set_errno(error, "cannot start %s", words->items[0]);
    if (process != 0)
        return process;
    char **arguments = NEW_ARRAY(char *, words->count + 1);
    memcpy(arguments, words->items, words->count * sizeof *arguments);
    const bool arrived = !folder || chdir(folder) == 0;
    if (arrived)
        execvp(arguments[0], arguments);
    perror(arrived ? arguments[0] : folder);
    _exit(CANNOT_START);
}

int ir_wait(int process)
{
    int status;
    while (waitpid(process, &status, 0) < 0)
        if (errno != EINTR)
            return CANNOT_START;
    return WIFEXITED(status) ? WEXITSTATUS(status) : KILLED_BY + WTERMSIG(status);
}
