# `make check-platforms` installs other C libraries, MPIs, processors and compilers, and runs tests
# on them. PLATFORMS="slurm aarch64" chooses some.

PLATFORMS ?= slurm glibc mpich aarch64 llvm flang

.PHONY: check-platforms
check-platforms: test-tools
	+@MAKE="$(MAKE)" CC="$(CC)" bash tests/platforms/run.sh "$(BUILD)" $(PLATFORMS)
