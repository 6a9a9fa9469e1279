#!/usr/bin/env bash
# Usage: run.sh BUILD PLATFORM...
# Each platform has a tree like BUILD in BUILD/platforms/. Only the part under test is built there,
# and the rest is linked in.
set -euo pipefail
source tests/platforms/install.sh

build=$(realpath "$1")
shift
launcher=()
export CATSCOPE_MAY_LACK=

# LLVM 22 is the newest that Debian 12 has, and flang 19 the oldest that catscope can use.
declare -A debian_packages=(
    [slurm]="slurmctld slurmd slurm-client slurm-wlm-basic-plugins"
    [glibc]=""
    [mpich]=""
    [aarch64]="gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user"
    [llvm]="llvm-22-dev clang-22 flang-22"
    [flang]="llvm-19-dev clang-19 flang-19"
)

# Usage: make_in_tree SETTING... TARGET...
make_in_tree() {
    "$MAKE" --no-print-directory BUILD="$tree" CC="$CC" CFLAGS="-O1 -g" "$@" >/dev/null
}

# Usage: borrow FILE...
# Links files of the main build into the tree. Programs look for their parts beside their real
# paths, so symbolic links would not do.
borrow() {
    (cd "$build" && cp -lf --parents "$@" "$tree")
}

# Usage: wrap NAME COMMAND...
# Puts a program on the tests' PATH that runs COMMAND with its own arguments appended.
wrap() {
    printf '#!/usr/bin/env bash\nexec %s"$@"\n' "$(printf '%q ' "${@:2}")" >"$tree/bin/$1"
    chmod +x "$tree/bin/$1"
}

# Usage: run_suites PREFIX...
run_suites() {
    borrow checked/{catscope,run-tests}
    PATH=$tree/bin:$PATH CK_RUN_SUITE="$*" "${launcher[@]}" "$tree/checked/run-tests"
}

check_slurm() {
    borrow lib/catscope/libcatscope{,-openmpi}.so
    launcher=(bash tests/platforms/slurm.sh)
    run_suites platforms/slurm
}

# The runtime and the tests' programs are built against RHEL 8's C library, and loaded by its loader.
check_glibc() {
    install_conda glibc sysroot_linux-64=2.28 {gcc,gxx,gfortran}_impl_linux-64=12 jemalloc 'openmpi>=5'
    local tools=$prefix/bin/x86_64-conda-linux-gnu libc=$prefix/x86_64-conda-linux-gnu/sysroot/lib64
    local linking=-Wl,--build-id,--dynamic-linker=$libc/ld-2.28.so,--disable-new-dtags,-rpath,$libc:$prefix/lib
    PATH=$PATH:$prefix/bin make_in_tree CC="$tools-gcc" MPICC="$prefix/bin/mpicc" "$tree"/lib/catscope/libcatscope{,-openmpi}.so
    borrow lib/catscope/libcatscope-marks.so
    # Before 2.34, threads and dlopen() have libraries of their own.
    for compiler in cc gcc c++ g++ gfortran; do
        wrap "$compiler" "$tools-$compiler" "$linking" -pthread -Wl,--push-state,--no-as-needed,-ldl,-lrt,--pop-state
    done
    wrap mpicc env OMPI_CC=cc "$prefix/bin/mpicc"
    wrap mpifort env OMPI_FC=gfortran "$prefix/bin/mpifort"
    wrap mpirun "$prefix/bin/mpirun"
    run_suites platforms/glibc record/{bounded,bypasses,calls,command,failures,guest,harmless,heap} \
        record/{lookups,mpi,openmp,samples,sanitizers,variants,waits}
}

# Debian's MPICH would replace Open MPI as the system's mpicc.
check_mpich() {
    install_conda mpich 'mpich>=5' 'mpi4py>=4' 'python>=3.12' gfortran_impl_linux-64
    # Fortran keeps conda-forge's compiler, which alone can read MPICH's modules.
    export PATH=$prefix/bin:$PATH LD_RUN_PATH=$prefix/lib MPICH_CC=gcc MPICH_CXX=g++
    make_in_tree "$tree/lib/catscope/libcatscope-mpich.so"
    make_in_tree MPICC=mpicc_abi "$tree/lib/catscope/libcatscope-mpi-abi.so"
    borrow lib/catscope/libcatscope.so
    run_suites platforms/mpich platforms/python record/mpi
}

check_aarch64() {
    make_in_tree CC=aarch64-linux-gnu-gcc WITHOUT=all "$tree/lib/catscope/libcatscope.so"
    run_suites platforms/aarch64
}

# Usage: check_collectors LLVM_VERSION PREFIX...
check_collectors() {
    make_in_tree CFLAGS=-O0 LLVM_CONFIG="llvm-config-$1" llvm
    borrow lib/catscope/{catscope-x86,libcatscope{,-marks,-openmpi}.so}
    # Debian installs one version of libomp at a time, so every clang takes that of the default one.
    mkdir -p "$tree/openmp"
    ln -sf "$(clang -print-resource-dir)/include/omp.h" "$(llvm-config --libdir)/libomp.so" "$tree/openmp"
    export C_INCLUDE_PATH=$tree/openmp CPLUS_INCLUDE_PATH=$tree/openmp LIBRARY_PATH=$tree/openmp
    run_suites "${@:2}"
}

check_llvm() { check_collectors 22 collect/llvm/; }
check_flang() { check_collectors 19 collect/llvm/{edges,extract,trace_memory}; }

packages=
for platform; do
    [[ -v debian_packages[$platform] ]] ||
        { echo "check-platforms: $platform is not one of: ${!debian_packages[*]}" >&2; exit 2; }
    packages+=" ${debian_packages[$platform]}"
done
install_debian $packages

# A platform ends at its first failed command, and the next one still runs.
failed=()
set +e
for platform; do
    echo "== $platform"
    start=$SECONDS
    (
        set -e
        tree=$build/platforms/$platform
        mkdir -p "$tree/bin"
        "check_$platform"
    )
    (($? == 0)) || failed+=("$platform")
    echo "== $platform took $((SECONDS - start)) s"
done
((${#failed[@]} == 0)) || { echo "check-platforms: failed on ${failed[*]}" >&2; exit 1; }
