#include "base/symbols/paths.h"

#include <ctype.h>

bool path_is_system(struct slice path)
{
    /* Compilers and their libraries may be installed, or have been built, under any prefix. */
    static const char *const folders[] = {
        "/include/c++/", "/lib/clang/",   "/lib/gcc/", "/libstdc++-v3/",
        "/libgomp/",     "/libgfortran/", NULL};
    /* Before version 2.34, glibc's files have names such as libc-2.28.so. */
    static const char *const libraries[] = {"libc.so",  "libm.so",       "libstdc++", "libgfortran",
                                            "libgomp",  "libgcc_s",      "libomp.so", "libmpi",
                                            "ld-linux", "vgpreload_",    "libc-2.",   "libm-2.",
                                            "libdl-2.", "libpthread-2.", "ld-2.",     NULL};
    if (slice_starts_with_any(
            path, WORDS("/usr/include/", "/usr/lib", "/usr/bin/../", "/lib/", "/lib64/")))
        return true;
    for (const char *const *folder = folders; *folder; folder++)
        if (slice_find(path, *folder))
            return true;
    const struct slice name = slice_after_last(path, '/');
    if (slice_starts_with_any(name, libraries) && slice_find(name, ".so"))
        return true;
    /* cats-llvm shortens the paths of standard headers to "c++/12/vector". */
    return slice_take_prefix(&path, "c++/") && path.length && isdigit((unsigned char)*path.data);
}

struct slice path_without_dots(struct slice path)
{
    while (slice_take_prefix(&path, "./"))
        continue;
    return path;
}
