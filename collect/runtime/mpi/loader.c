#include "collect/runtime/mpi/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "base/alloc.h"
#include "base/launcher.h"
#include "collect/runtime/next.h"
#include "collect/runtime/runtime.h"

typedef int (*version_function)(char *text, int *length);

/* The libraries of one family have the same handles and constants. */
static const struct {
    const char *mark; /* in the library's description of itself */
    const char *family;
} families[] = {
    {"Open MPI", "openmpi"}, {"IBM Spectrum MPI", "openmpi"}, {"MPICH", "mpich"},
    {"MVAPICH", "mpich"},    {"Intel(R) MPI", "mpich"},
};

static const char *family_of(const char *description)
{
    for (size_t at = 0; at < COUNT_OF(families); at++)
        if (strstr(description, families[at].mark))
            return families[at].family;
    return NULL;
}

static const char *path_of_code(any_function function)
{
    void *address;
    memcpy(&address, &function, sizeof address);
    Dl_info place;
    return dladdr(address, &place) ? place.dli_fname : "";
}

/* A layer is linked to no MPI, so that it can only ever call the one that is running. */
static const struct mpi_layer *open_layer(const char *family, any_function of_mpi)
{
    dlopen(path_of_code(of_mpi), RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
    const char *own = path_of_code((any_function)open_layer);
    const char *slash = strrchr(own, '/');
    static char path[PATH_MAX];
    snprintf(path, sizeof path, "%.*slibcatscope-%s.so", slash ? (int)(slash + 1 - own) : 0, own,
             family);
    void *library = dlopen(path, RTLD_NOW | RTLD_LOCAL);
    const struct mpi_layer *layer = library ? dlsym(library, MPI_LAYER_SYMBOL) : NULL;
    dlerror();
    return layer;
}

const struct mpi_layer *mpi_load_layer(void)
{
    static char description[16384]; /* MPICH may fill 8192 */
    const any_function describe = next_function_named("PMPI_Get_library_version");
    int length = 0;
    if (describe)
        ((version_function)describe)(description, &length);
    const char *family = family_of(description);
    const struct mpi_layer *layer = family ? open_layer(family, describe) : NULL;
    if (layer)
        return layer;

    struct launch launch;
    launcher_describe(&launch);
    description[strcspn(description, ",\n")] = '\0';
    for (char *tab = strchr(description, '\t'); tab; tab = strchr(tab, '\t'))
        *tab = ' ';
    runtime_warn(launch.rank == 0,
                 "catscope was not built for this MPI (%.60s), so its calls are timed, but without "
                 "peers and sizes; build catscope with MPICC= set to this MPI's mpicc",
                 description[0] ? description : "which does not name itself");
    return NULL;
}
