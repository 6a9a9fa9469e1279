#include "base/symbols/paths.h"

#include "base/alloc.h"

bool path_is_system(struct slice path)
{
    static const char *const parts[] = {"/include/c++/", "/libstdc++", "/libgfortran", "/libgomp",
                                        "/libc.so",      "/libm.so",   "/libgcc_s",    "/libomp.so",
                                        "/libmpi",       "/ld-linux",  "/vgpreload_"};
    if (slice_starts_with_any(path, WORDS("/usr/include/", "/usr/lib", "/usr/bin/../", "/lib/",
                                          "/lib64/", "c++/", "/usr/local/lib/gcc/")))
        return true;
    for (size_t at = 0; at < COUNT_OF(parts); at++)
        if (slice_find(path, parts[at]))
            return true;
    return false;
}

struct slice path_without_dots(struct slice path)
{
    while (slice_take_prefix(&path, "./"))
        continue;
    return path;
}
