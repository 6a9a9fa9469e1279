# make            builds build/catscope, and beside it whichever collectors can be built
# make deps       installs the libraries that are missing: as root from the system's packages, and
#                 otherwise from conda-forge
# make install    copies it all under PREFIX (~/.local, which needs no root), and DESTDIR
# make static     builds build/static/catscope, one file that needs no library
# make dist       packs the source into a tarball
# make demo       opens a bundled trace
# make check      runs the tests, under AddressSanitizer and UBSan (SANITIZE= to do without)
# make lint       checks layout, clang-tidy's rules and warnings; `make format` mends the layout
#
# CC, CPPFLAGS, CFLAGS, LDFLAGS and PKG_CONFIG_PATH are honoured. WITHOUT="libdw otf2" leaves
# optional parts out, and WITHOUT=all every one. docs/install.md has more.

BUILD ?= build
PREFIX ?= $(HOME)/.local
DEPS_PREFIX ?= $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/catscope/deps
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: all install static dist deps lint-deps demo check lint format clean FORCE
.DELETE_ON_ERROR:
.SUFFIXES:

# Libraries, by their pkg-config names, each with its Debian and its Fedora package.
REQUIRED := ncursesw lmdb libzstd zlib
OPTIONAL := libdw otf2 sqlite3 minizip
FOR_TESTS := check yajl
TEST_PROGRAMS := valgrind gzip zstd mpicc gfortran clang llvm-config
packages.ncursesw := libncurses-dev ncurses-devel
packages.lmdb := liblmdb-dev lmdb-devel
packages.libzstd := libzstd-dev libzstd-devel
packages.zlib := zlib1g-dev zlib-devel
packages.libdw := libdw-dev elfutils-devel
packages.otf2 := libotf2-trace-dev otf2-devel
packages.sqlite3 := libsqlite3-dev sqlite-devel
packages.minizip := libminizip-dev minizip-compat-devel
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
library.otf2 := otf2/otf2.h -lotf2
library.sqlite3 := sqlite3.h -lsqlite3 libsqlite
library.minizip := minizip/unzip.h -lminizip minizip
library.zydis := Zydis/Encoder.h -lZydis
library.check := check.h -lcheck check
library.yajl := yajl/yajl_tree.h -lyajl yajl

ifeq ($(WITHOUT),all)
override WITHOUT := $(OPTIONAL) demangler valgrind mpi llvm zydis
endif

# What `make deps` has fetched without root comes after the user's own choices.
ifneq ($(wildcard $(DEPS_PREFIX)/conda-meta),)
override PKG_CONFIG := env PKG_CONFIG_PATH="$(PKG_CONFIG_PATH):$(DEPS_PREFIX)/lib/pkgconfig" $(PKG_CONFIG)
DEPS_INCLUDES := -isystem $(DEPS_PREFIX)/include
DEPS_LIBRARIES := -L$(DEPS_PREFIX)/lib
endif

comma := ,
has_program = $(firstword $(wildcard $(if $(findstring /,$(1)),$(1),$(addsuffix /$(1),$(subst :, ,$(PATH))))))
links_with = $(shell echo 'int main(void) { return 0; }' | \
	$(CC) -x c - $(LDFLAGS) $(1) -o /dev/null 2>/dev/null && echo yes)
is_configured = $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo yes)
# One question settles the usual case, in which pkg-config knows them all.
CONFIGURED := $(if $(call is_configured,$(REQUIRED) $(OPTIONAL)),$(REQUIRED) $(OPTIONAL))
configured = $(strip $(foreach name,$(1), \
	$(if $(or $(filter $(name),$(CONFIGURED)),$(call is_configured,$(name))),$(name))))
has_library = $(or $(call configured,$(1)),$(if $(library.$(1)),$(call links_with, \
	$(CPPFLAGS) $(DEPS_INCLUDES) $(DEPS_LIBRARIES) -include $(wordlist 1,2,$(library.$(1))))))
missing_libraries = $(foreach name,$(1),$(if $(call has_library,$(name)),,$(name)))
missing_programs = $(foreach name,$(1),$(if $(call has_program,$(name)),,$(name)))

ifneq ($(filter deps lint-deps,$(MAKECMDGOALS)),)

# What is installed is found out as this file is read, so the other goals need a second reading.
OTHER_GOALS := $(filter-out deps lint-deps,$(MAKECMDGOALS))
MISSING := $(call missing_libraries,$(REQUIRED) $(filter-out $(WITHOUT),$(OPTIONAL) zydis)) \
	$(if $(call has_program,$(lastword $(PKG_CONFIG))),,pkg-config) \
	$(if $(call links_with,),,compiler libc) \
	$(if $(call links_with,-lstdc++),,demangler)
ifneq ($(filter check lint-deps,$(MAKECMDGOALS)),)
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

else

FOUND := $(filter-out $(WITHOUT) $(call missing_libraries,$(OPTIONAL)),$(OPTIONAL))
DEMANGLER := $(if $(filter demangler,$(WITHOUT)),,$(if $(call links_with,-lstdc++),-lstdc++))
library_flags = $(patsubst -I%,-isystem %,$(filter-out -D_XOPEN_SOURCE=% -D_DEFAULT_SOURCE, \
	$(shell $(PKG_CONFIG) --cflags $(call configured,$(1)) 2>/dev/null)))
# The second argument goes to pkg-config.
link_flags = $(shell $(PKG_CONFIG) --libs $(2) $(call configured,$(1)) 2>/dev/null) \
	$(foreach name,$(filter-out $(call configured,$(1)),$(1)),$(word 2,$(library.$(name)))) \
	$(if $(filter libdw,$(1)),-lelf) $(DEPS_LIBRARIES)
# A program finds its libraries where they were found now, with no module loaded.
with_run_paths = $(1) $(patsubst -L%,-Wl$(comma)-rpath$(comma)%,$(filter -L/%,$(LDFLAGS) $(1)))
FEATURES := $(addprefix -DHAVE_,$(shell echo $(FOUND) $(if $(DEMANGLER),demangler) | tr a-z A-Z))
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. $(FEATURES) \
	$(call library_flags,$(REQUIRED) $(FOUND)) $(CPPFLAGS) $(DEPS_INCLUDES)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
# Before gcc 10, these two also fire on explicit casts and on designated initialisers.
ifneq ($(filter 8 9,$(firstword $(subst ., ,$(shell $(CC) -dumpversion 2>/dev/null)))),)
WARNINGS += -Wno-conversion -Wno-missing-field-initializers
endif
# ncurses may keep its terminal functions in a second library, which only pkg-config would name.
TERMINFO_LIBRARY := $(if $(call configured,ncursesw),, \
	$(firstword $(foreach name,-ltinfow -ltinfo,$(if $(call links_with,$(DEPS_LIBRARIES) $(name)),$(name)))))
LIBRARIES := $(call with_run_paths,$(call link_flags,$(REQUIRED) $(FOUND))) $(TERMINFO_LIBRARY) \
	$(DEMANGLER) -lm -pthread
VERSION := $(shell sed -n 's/^.define VERSION "\(.*\)"/\1/p' tui/commands/version.c)

PRODUCT_FOLDERS := base store import views keymaps tui collect/flow collect/log collect/replay
LEFT_OUT := $(if $(filter libdw,$(FOUND)),import/input/no_symbols.c,import/input/symbols%)
SOURCES := $(filter-out $(LEFT_OUT) tui/mpi/%,$(sort $(shell find $(PRODUCT_FOLDERS) -name '*.c')))
NOT_SUITES := tests/data/% tests/bench/% tests/fuzz/driver/% tests/faults/injector/%
TEST_SOURCES := $(filter-out $(NOT_SUITES),$(sort $(shell find tests -name '*.c')))
ALL_CODE := $(sort $(shell find $(PRODUCT_FOLDERS) collect tests examples -type f -name '*.[ch]' -not -path 'tests/data/*' -not -path 'examples/demo/*'))

OBJECTS := $(SOURCES:%.c=$(BUILD)/objects/%.o) $(BUILD)/shipped_keymaps.o
CHECKED_OBJECTS := $(SOURCES:%.c=$(BUILD)/checked/%.o) $(BUILD)/shipped_keymaps.o
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/checked/%.o)
# Asked for once, when it is first used.
TEST_FLAGS = $(eval TEST_FLAGS := $(call library_flags,$(FOR_TESTS)))$(TEST_FLAGS)

all: $(BUILD)/catscope

# Each other program or library has its rules beside its source. They add it to `all`, `check` and
# `install`, and for the lint their sources to OTHER_SOURCES and their headers to OTHER_FLAGS.
include $(sort $(shell find collect tui tests examples -name build.mk))

# Everything is rebuilt when the flags change, as they do when a library appears.
$(BUILD)/flags: FORCE
	@missing='$(strip $(call missing_libraries,$(REQUIRED)))'; test -z "$$missing" || \
		{ echo "Missing: $$missing. Run \`make deps\`." >&2; exit 1; }
	@mkdir -p $(@D)
	@flags='$(CC) $(LANGUAGE) $(CFLAGS) $(SANITIZE)'; \
		test "$$flags" = "$$(cat $@ 2>/dev/null)" || echo "$$flags" >$@

$(BUILD)/objects/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/checked/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "CC $< (checked)"
	@$(CC) $(LANGUAGE) $(if $(filter tests/%,$<),$(TEST_FLAGS) -Wall,$(WARNINGS)) -Og -g $(SANITIZE) \
		-MMD -MP -c $< -o $@

$(BUILD)/shipped_keymaps.o: $(wildcard keymaps/*.keymap) $(BUILD)/flags
	@echo "CC keymaps/*.keymap"
	@{ echo 'const struct shipped_keymap shipped_keymaps[] = {'; \
	   for file in $(filter %.keymap,$^); do \
		echo "{\"$$(basename $$file .keymap)\","; sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $$file; echo '},'; \
	   done; echo '{0}};'; } | $(CC) $(CFLAGS) -include keymaps/shipped.h -x c -c - -o $@

$(BUILD)/catscope: $(OBJECTS)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@
	@$(if $(filter-out $(FOUND),$(OPTIONAL)),echo "Built without $(filter-out $(FOUND),$(OPTIONAL)); \
		\`catscope --version\` says what that leaves out.")

$(BUILD)/checked/catscope: $(CHECKED_OBJECTS)
	@echo "LD $@"
	@$(CC) $(SANITIZE) $(LDFLAGS) $^ $(LIBRARIES) -o $@

$(BUILD)/checked/run-tests: $(TEST_OBJECTS) $(filter-out %/main.o,$(CHECKED_OBJECTS))
	@echo "LD $@"
	@$(CC) $(SANITIZE) $(LDFLAGS) $^ $(LIBRARIES) $(call with_run_paths,$(call link_flags,$(FOR_TESTS))) \
		-lutil -o $@

# Nothing that is installed names PREFIX, so the tree can be moved.
SHARE = $(DESTDIR)$(PREFIX)/share
install: $(BUILD)/catscope
	install -D $< "$(DESTDIR)$(PREFIX)/bin/catscope"
	for page in man/*; do \
		install -D -m 644 $$page "$(SHARE)/man/man$${page##*.}/$${page#man/}" || exit; \
	done
	install -D -m 644 -t "$(SHARE)/catscope/keymaps" keymaps/*.keymap
	install -D -m 644 tui/completions/catscope.bash "$(SHARE)/bash-completion/completions/catscope"
	install -D -m 644 tui/completions/catscope.zsh "$(SHARE)/zsh/site-functions/_catscope"
	install -D -m 644 examples/packaging/modulefile "$(SHARE)/modulefiles/catscope/$(VERSION)"

# An optional library that has no archive is left out, which takes objects of their own.
static_flags = -static -Wl,--start-group $(call link_flags,$(1),--static) $(TERMINFO_LIBRARY) \
	-Wl,--end-group
NOT_STATIC = $(strip $(foreach name,$(REQUIRED) $(FOUND), \
	$(if $(call links_with,$(call static_flags,$(name))),,$(name))) \
	$(if $(DEMANGLER),$(if $(call links_with,-static $(DEMANGLER)),,demangler)))
static:
	@missing='$(filter $(REQUIRED),$(NOT_STATIC))'; test -z "$$missing" || \
		{ echo "There is no static archive (.a) of the C library, or of: $$missing." >&2; exit 1; }
	@$(MAKE) --no-print-directory STATIC=$(BUILD)/static $(BUILD)/static/catscope \
		$(if $(NOT_STATIC),BUILD=$(BUILD)/static/build WITHOUT="$(WITHOUT) $(NOT_STATIC)")

STATIC ?= $(BUILD)/static
$(STATIC)/catscope: $(OBJECTS)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) -s $^ $(call static_flags,$(REQUIRED) $(FOUND)) $(DEMANGLER) \
		-lm -pthread -o $@

# In a clone it takes only what git tracks, so that no trace that lies about goes into the tarball.
DISTRIBUTED := Makefile README.md LICENSE .ci .clang-format .clang-tidy .gitignore base collect docs \
	examples import keymaps man store tests tui views
dist:
	@mkdir -p $(BUILD)
	@{ test -e .git && git ls-files -z -- $(DISTRIBUTED) || \
	   find $(DISTRIBUTED) -not -type d -print0; } | sort -z | \
		tar --null -T - --owner=0 --group=0 --numeric-owner --transform 's|^|catscope-$(VERSION)/|S' \
			-czf $(BUILD)/catscope-$(VERSION).tar.gz
	@echo $(BUILD)/catscope-$(VERSION).tar.gz

# CK_RUN_SUITE=import/chrome runs one file's tests. Tests of real traces that are too large or not
# ours to ship run where CATSCOPE_CORPUS has them.
export CATSCOPE_CORPUS ?= ../shared/traces
check: $(BUILD)/checked/catscope $(BUILD)/checked/run-tests
	$(BUILD)/checked/run-tests

DEMO := examples/demo/hydro.catsdb
demo: $(BUILD)/catscope
	@if test -t 1; then $< $(DEMO); else \
		for view in summary "profile --top 12" findings "buffers --top 12" "dataflow --top 12" \
			"access --top 12"; do \
			printf '\n$$ catscope report %s\n' "$$view"; \
			$< report $$view $(DEMO) || exit; \
		done; fi

lint: $(addprefix tidy/,$(SOURCES) $(OTHER_SOURCES) $(filter tests/%.c,$(ALL_CODE)))
	@echo "FORMAT, MANUAL, WARNINGS"
	@clang-format --dry-run -Werror $(ALL_CODE)
	@mandoc -T lint -W warning man/*
	@for compiler in "$(CC)" clang; do \
		$$compiler $(LANGUAGE) $(OTHER_FLAGS) $(WARNINGS) -Werror -fsyntax-only \
			$(sort $(SOURCES) $(OTHER_SOURCES) import/input/no_symbols.c) || exit; \
	done

tidy/%: FORCE
	@echo "TIDY $*"
	@clang-tidy --quiet $* -- $(LANGUAGE) $(OTHER_FLAGS) $(TEST_FLAGS) 2>/dev/null

format:
	@clang-format -i $(ALL_CODE)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(CHECKED_OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d)

endif
