"""The recipe for Spack 1.0 and later. docs/install.md says how to use it."""

import os
from typing import List

from spack_repo.builtin.build_systems.makefile import MakefilePackage

from spack.package import *


class Catscope(MakefilePackage):
    """A trace explorer for the terminal: where a program's time and memory go."""

    # `make dist` makes this tarball. Run Spack in its folder, or put it in a mirror.
    url = f"file://{os.getcwd()}/catscope-0.3.0.tar.gz"
    manual_download = True

    license("BSD-3-Clause")
    version("0.3.0")

    variant("libdw", default=True, description="Names and lines for addresses")
    variant("otf2", default=True, description="Read OTF2 archives")
    variant("sqlite3", default=True, description="Read traces that are SQLite databases")
    variant("minizip", default=False, description="Read zipped drmemtrace files")
    variant("libprotobuf-c", default=True, description="Read Perfetto traces")
    variant("libisal", default=True, description="Read gzip faster")
    variant("mpi", default=False, description="Record MPI calls")
    variant("llvm", default=False, description="The collectors that work in the compiler")
    variant("zydis", default=False, description="Record skeletons of x86-64 programs")
    variant("valgrind", default=False, description="Allocation marks in Lackey's logs")

    depends_on("c", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("ncurses")
    depends_on("lmdb")
    depends_on("zstd")
    depends_on("zlib-api")
    depends_on("elfutils", when="+libdw")
    depends_on("otf2", when="+otf2")
    depends_on("sqlite", when="+sqlite3")
    depends_on("minizip", when="+minizip")
    depends_on("protobuf-c", when="+libprotobuf-c")
    depends_on("isa-l", when="+libisal")
    depends_on("mpi", when="+mpi")
    depends_on("llvm@14:+clang", when="+llvm")
    depends_on("zydis@4:", when="+zydis")
    depends_on("valgrind", when="+valgrind")

    def settings(self) -> List[str]:
        """The variants have the names that the Makefile's WITHOUT takes."""
        optional = ("libdw", "otf2", "sqlite3", "minizip", "libprotobuf-c", "libisal")
        optional += ("mpi", "llvm", "zydis", "valgrind")
        without = " ".join(name for name in optional if self.spec.satisfies(f"~{name}"))
        # An empty DEPS_PREFIX keeps out what `make deps` may have put in the user's home.
        return [f"PREFIX={self.prefix}", f"WITHOUT={without}", "DEPS_PREFIX="]

    @property
    def build_targets(self) -> List[str]:
        return ["all", *self.settings()]

    @property
    def install_targets(self) -> List[str]:
        return ["install", *self.settings()]
