#include "base/symbols/paths.h"

#include <ctype.h>

static bool is_under(struct slice path, const char *const *folders)
{
    while (*folders && !slice_find(path, *folders))
        folders++;
    return *folders != NULL;
}

/* The libraries that programs are built on, by their names without "lib" and a version. */
static bool is_system_library(struct slice path)
{
    static const char *const names[] = {
        /* The C library and the languages' runtimes. */
        "c", "m", "mvec", "dl", "rt", "pthread", "resolv", "anl", "nsl", "atomic", "gcc_s",
        "stdc++", "c++", "c++abi", "gfortran", "quadmath", "flang", "flangrti", "pgmath", "ifcore",
        "ifcoremt", "ifport", "imf", "svml", "intlc", "irc", "irng", "gomp", "omp", "iomp5", "asan",
        "tsan", "lsan", "ubsan", "ffi", "ltdl",
        /* The services of the system, and what MPI runs on. */
        "numa", "hwloc", "udev", "systemd", "selinux", "cap", "pciaccess", "munge", "crypto", "ssl",
        "xml2", "fabric", "ucp", "uct", "ucs", "ucm", "ucc", "ibverbs", "rdmacm", "efa", "cxi",
        "xpmem", "hcoll", "pals", "cuda", "cudart", "nccl", "rccl", "amdhip64", "OpenCL", "X11",
        "Xext", "Xau", "Xdmcp", "xcb", "bsd", "uuid", "curl", "gnutls", "infinipath", "XNVCtrl",
        /* Compression, file formats and numerics. */
        "z", "zstd", "lzma", "lz4", "bz2", "sz", "aec", "pnetcdf", "blas", "cblas", "blis", NULL};
    static const char *const families[] = {
        "mpi.",     "mpi_",   "mpi-",      "mpich",  "mpifort", "mpicxx",   "open-pal",  "open-rte",
        "ompi",     "mca_",   "pmi",       "psm",    "mlx",     "uct_",     "ucx",       "event_",
        "event-",   "nl-",    "nss_",      "slurm",  "icu",     "jemalloc", "tcmalloc",  "mimalloc",
        "tbb",      "unwind", "omptarget", "nvidia", "hsa-",    "cublas",   "cufft",     "cusparse",
        "cusolver", "cudnn",  "hdf5",      "netcdf", "fftw3",   "lapack",   "scalapack", "openblas",
        "mkl_",     "sci_",   NULL};
    struct slice name = slice_after_last(path, '/');
    if (slice_starts_with_any(name, WORDS("ld-", "ld64.", "linux-vdso", "vgpreload_", "mca_")))
        return true;
    /* The plug-ins of such libraries. */
    if (is_under(path, WORDS("/gconv/", "/hwloc/", "/ucx/", "/libfabric/", "/libibverbs/")))
        return true;
    if (!slice_take_prefix(&name, "lib"))
        return false;
    if (slice_starts_with_any(name, families))
        return true;
    /* Before version 2.34, glibc's files have names such as libc-2.28.so. */
    name = slice_take_until(&name, '.');
    return slice_is_any(slice_take_until(&name, '-'), names);
}

/* The interpreter, its standard library, and the packages that stand for BLAS and MPI. */
static bool is_part_of_python(struct slice path, struct slice name)
{
    slice_take_prefix(&name, "lib");
    if (slice_take_prefix(&name, "python3"))
        return !name.length ||
               (name.length > 1 && *name.data == '.' && isdigit((unsigned char)name.data[1]));
    if (slice_find(path, "-packages/"))
        return is_under(path, WORDS("-packages/numpy/", "-packages/scipy/", "-packages/mpi4py/",
                                    "-packages/h5py/"));
    return is_under(path, WORDS("/lib/python3", "/lib64/python3")) ||
           slice_starts_with_any(path, WORDS("<frozen ", "<__array_function__", "<shim>"));
}

bool path_is_system(struct slice path)
{
    const struct slice name = slice_after_last(path, '/');
    if (is_part_of_python(path, name))
        return true;
    if (slice_ends_with(name, ".so") || slice_find(name, ".so.") || slice_find(name, ".so "))
        return is_system_library(path);
    /* Applications are installed under /usr/lib too. Only the headers and kernels there count. */
    if (slice_starts_with_any(path, WORDS("/usr/include/", "/usr/bin/../")) ||
        (slice_starts_with_any(path, WORDS("/usr/lib", "/lib/", "/lib64/")) &&
         (is_under(path, WORDS("/include/", "/lib/modules/")) ||
          slice_starts_with(name, "vmlinux"))))
        return true;
    /* Compilers and their libraries may be installed, or have been built, under any prefix. */
    if (is_under(path, WORDS("/include/c++/", "/lib/clang/", "/lib/gcc/", "/libstdc++-v3/",
                             "/libgomp/", "/libgfortran/")))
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
