#include "base/symbols/frames.h"

#include "base/symbols/paths.h"

/* A demangled function template starts with its return type: "int* std::copy<int*>(...)". */
static struct slice without_return_type(struct slice name)
{
    size_t start = 0;
    int depth = 0;
    for (size_t at = 0; at < name.length; at++) {
        const struct slice rest = slice_after(name, at);
        if (depth == 0 && slice_starts_with_any(rest, WORDS("(", "operator", " [")))
            break;
        depth += (*rest.data == '<') - (*rest.data == '>');
        if (depth == 0 && *rest.data == ' ')
            start = at + 1;
    }
    return slice_after(name, start);
}

bool function_is_runtime(struct slice name)
{
    if (slice_starts_with(name, "_Z"))
        return slice_starts_with_any(name, WORDS("_ZSt", "_ZNS", "_ZNKS", "_ZN9__gnu_cxx",
                                                 "_ZNK9__gnu_cxx", "_ZN7Fortran7runtime"));
    return slice_is_any(name, WORDS("_start", "_init", "_fini", "__libc_csu_init", "frame_dummy",
                                    "register_tm_clones", "deregister_tm_clones",
                                    "__do_global_dtors_aux")) ||
           slice_starts_with_any(without_return_type(name),
                                 WORDS("std::", "__gnu_cxx::", "operator new",
                                       "Fortran::runtime::", "_FortranA", "_gfortran_"));
}

bool module_is_runtime(struct slice module)
{
    /* Labels name the kernel and its modules, except for those of generated or unknown code. */
    if (slice_starts_with(module, "["))
        return !slice_starts_with_any(module, WORDS("[JIT", "[anon", "[heap", "[unknown"));
    return path_is_system(module);
}

bool frame_is_runtime(struct slice function, struct slice file, struct slice module)
{
    return module_is_runtime(module) || path_is_system(file) || function_is_runtime(function);
}

const char *function_outlined_suffix(const char *name)
{
    /* GCC, clang and flang. Clang 14 puts no function name before its suffix. */
    for (const char *const *suffix = WORDS("._omp_fn.", ".omp_outlined", "..omp_par"); *suffix;
         suffix++)
        if (strstr(name, *suffix))
            return strstr(name, *suffix);
    return NULL;
}
