# `make deps` and `make lint-deps` install what the other goals on the command line would miss.

.PHONY: deps lint-deps

# Libraries are detected as the Makefile is read, so the other goals run in a second make.
OTHER_GOALS := $(filter-out deps lint-deps,$(MAKECMDGOALS))
MISSING := $(call missing_libraries,$(REQUIRED) $(filter-out $(WITHOUT),$(OPTIONAL) zydis)) \
	$(if $(filter zydis,$(WITHOUT)),,$(call missing_libraries,libelf)) \
	$(if $(or $(filter libprotobuf-c,$(WITHOUT)),$(PROTOC_C)),,libprotobuf-c protoc-c) \
	$(if $(call has_program,$(lastword $(PKG_CONFIG))),,pkg-config) \
	$(if $(call links_with,),,compiler libc) \
	$(if $(call links_with,-lstdc++),,demangler)
ifneq ($(filter check check-quick check-platforms lint-deps,$(MAKECMDGOALS)),)
MISSING += $(call missing_libraries,$(FOR_TESTS)) \
	$(call missing_programs,$(TEST_PROGRAMS)) \
	$(if $(filter llvm,$(WITHOUT)),,$(shell test -e "$$($(or $(LLVM_CONFIG),llvm-config) \
		--includedir 2>/dev/null)/llvm-c/Core.h" || echo llvm)) \
	$(if $(call links_with,$(SANITIZE)),,sanitizers) \
	$(if $(call links_with,-l:libunwind.so.8),,unwinder) \
	$(if $(call links_with,-l:libjemalloc.so.2),,jemalloc) \
	$(shell echo | clang -fopenmp -include omp.h -E -x c - >/dev/null 2>&1 || echo openmp)
endif
ifneq ($(filter check-install,$(MAKECMDGOALS)),)
MISSING += $(call missing_programs,git clang)
endif
ifneq ($(filter lint-deps,$(MAKECMDGOALS)),)
MISSING += $(call missing_programs,clang-format clang-tidy mandoc)
endif
MISSING := $(sort $(MISSING))

DEBIAN := $(sort $(foreach name,$(MISSING),$(firstword $(packages.$(name)))))
FEDORA := $(sort $(foreach name,$(MISSING),$(wordlist 2,9,$(packages.$(name)))))
CONDA_FORGE := $(sort $(foreach name,$(MISSING),$(word 3,$(library.$(name)))))
CONDA ?= $(firstword $(foreach name,micromamba mamba conda,$(call has_program,$(name))) \
	$(MAMBA_EXE) $(CONDA_EXE))

# A cluster reports those who try sudo, so we ask it only for members of an administrators' group.
IS_ADMINISTRATOR := $(filter sudo wheel admin,$(shell id -Gn 2>/dev/null))
AS_ROOT := $(if $(filter 0,$(shell id -u)),env,$(if $(IS_ADMINISTRATOR),$(call has_program,sudo)))
DEPS_FROM ?= $(if $(and $(AS_ROOT),$(call has_program,apt-get)),apt-get, \
	$(if $(and $(AS_ROOT),$(call has_program,dnf)),dnf,conda))
install_from.apt-get = { $(or $(AS_ROOT),sudo) apt-get update -qq; \
	$(or $(AS_ROOT),sudo) DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $(DEBIAN); }
install_from.dnf = $(or $(AS_ROOT),sudo) dnf install -y --setopt=strict=0 $(FEDORA)
install_from.conda = $(if $(and $(CONDA),$(CONDA_FORGE)), \
	$(CONDA) $(if $(DEPS_LIBRARIES),install,create) -y -q -p "$(DEPS_PREFIX)" \
		--override-channels -c conda-forge $(CONDA_FORGE) && \
	echo "Installed $(CONDA_FORGE) in $(DEPS_PREFIX)$(comma) where catscope will need them.",false)

deps:
ifneq ($(MISSING),)
	@$(or $(install_from.$(strip $(DEPS_FROM))),false) || { \
		echo "Missing: $(MISSING). Load their modules, set PKG_CONFIG_PATH, or install them:"; \
		echo "  apt-get install $(DEBIAN)"; \
		echo "  dnf install $(FEDORA)"; \
		$(if $(CONDA_FORGE),echo "  make deps   # without root$(comma) with micromamba$(comma) mamba or conda";) \
		test -z "$(filter $(REQUIRED) compiler,$(MISSING))"; }
endif
	@$(if $(OTHER_GOALS),$(MAKE) --no-print-directory $(OTHER_GOALS),:)

lint-deps $(OTHER_GOALS): deps
	@:
