# What the build and the tests need, and where it comes from.

# Libraries, by their pkg-config names, each with its Debian and its Fedora package.
REQUIRED := ncursesw lmdb libzstd zlib
OPTIONAL := libdw otf2 sqlite3 minizip libprotobuf-c
FOR_TESTS := check yajl libelf
TEST_PROGRAMS := valgrind gzip zstd mpicc gfortran clang llvm-config protoc python3
packages.ncursesw := libncurses-dev ncurses-devel
packages.lmdb := liblmdb-dev lmdb-devel
packages.libzstd := libzstd-dev libzstd-devel
packages.zlib := zlib1g-dev zlib-devel
packages.libdw := libdw-dev elfutils-devel
packages.libelf := libelf-dev elfutils-libelf-devel
packages.otf2 := libotf2-trace-dev otf2-devel
packages.sqlite3 := libsqlite3-dev sqlite-devel
packages.minizip := libminizip-dev minizip-compat-devel
packages.libprotobuf-c := libprotobuf-c-dev protobuf-c-devel
packages.protoc-c := protobuf-c-compiler protobuf-c-compiler
packages.protoc := protobuf-compiler protobuf-compiler
packages.zydis := libzydis-dev zydis-devel
packages.check := check check-devel
packages.yajl := libyajl-dev yajl-devel
packages.compiler := gcc gcc
packages.libc := libc6-dev glibc-devel
packages.demangler := g++ gcc-c++
packages.sanitizers := gcc libasan libubsan
packages.pkg-config := pkg-config pkgconf-pkg-config
packages.clang-format := clang-format clang-tools-extra
packages.clang-tidy := clang-tidy clang-tools-extra
packages.mandoc := mandoc mandoc
packages.valgrind := valgrind valgrind valgrind-devel
packages.llvm := llvm-dev llvm-devel
packages.git := git git
packages.gzip := gzip gzip
packages.python3 := python3 python3
packages.zstd := zstd zstd
packages.mpicc := libopenmpi-dev openmpi-devel
packages.gfortran := gfortran gcc-gfortran
packages.clang := clang clang
packages.llvm-config := llvm-dev llvm-devel
packages.openmp := libomp-dev libomp-devel
packages.unwinder := libunwind8 libunwind
packages.jemalloc := libjemalloc2 jemalloc

# A library's header, how to link it where pkg-config does not know it, and its conda-forge package.
library.ncursesw := curses.h -lncursesw ncurses
library.lmdb := lmdb.h -llmdb lmdb
library.libzstd := zstd.h -lzstd zstd
library.zlib := zlib.h -lz zlib
library.libdw := elfutils/libdwfl.h -ldw elfutils
library.libelf := gelf.h -lelf elfutils
library.otf2 := otf2/otf2.h -lotf2
library.sqlite3 := sqlite3.h -lsqlite3 libsqlite
library.minizip := minizip/unzip.h -lminizip minizip
library.libprotobuf-c := protobuf-c/protobuf-c.h -lprotobuf-c protobuf-c
library.zydis := Zydis/Encoder.h -lZydis
library.check := check.h -lcheck check
library.yajl := yajl/yajl_tree.h -lyajl yajl
