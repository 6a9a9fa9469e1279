#include "collect/runtime/mpi/loader.h"

#include <dlfcn.h>
#include <limits.h>
#include <stdio.h>

#include "base/launcher.h"
#include "collect/runtime/next.h"
#include "collect/runtime/runtime.h"

typedef int (*version_function)(char *text, int *length);
typedef int (*abi_function)(int *major, int *minor);

/*
 * The libraries of one family have the same handles and constants. What a library calls itself is
 * no guide: MPICH's for the standard ABI, and those that translate one ABI to another, say "MPICH".
 */
static const char *family_of(void *library)
{
    const abi_function get_abi = (abi_function)next_function_in(library, "PMPI_Abi_get_version");
    int major = 0;
    int minor = 0;
    if (get_abi && get_abi(&major, &minor) == 0 && major > 0)
        return major == 1 ? "mpi-abi" : NULL;
    /* Each of these is a part of its family's ABI. */
    if (next_function_in(library, "ompi_mpi_comm_world"))
        return "openmpi";
    return next_function_in(library, "MPIR_Dup_fn") ? "mpich" : NULL;
}

static const char *path_of_code(any_function function)
{
    void *address;
    memcpy(&address, &function, sizeof address);
    Dl_info place;
    return dladdr(address, &place) ? place.dli_fname : "";
}

/* A layer is linked to no MPI, so that it can only ever call the one that is running. */
static const struct mpi_layer *open_layer(const char *mpi_path)
{
    const char *family = family_of(dlopen(mpi_path, RTLD_LAZY | RTLD_NOLOAD));
    if (!family)
        return NULL;
    dlopen(mpi_path, RTLD_LAZY | RTLD_NOLOAD | RTLD_GLOBAL);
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

const struct mpi_layer *mpi_load_layer(any_function init)
{
    static char description[16384]; /* MPICH may fill 8192 */
    const any_function describe = next_function_near(init, "PMPI_Get_library_version");
    const struct mpi_layer *layer = describe ? open_layer(path_of_code(describe)) : NULL;
    if (layer)
        return layer;

    int length = 0;
    if (describe)
        ((version_function)describe)(description, &length);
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
