# make            builds build/catscope
# make deps       installs the libraries that are missing, or says which
# make install    copies the program and its manual under PREFIX (~/.local, which needs no root)
# make demo       opens a bundled trace
# make check      runs the tests, under AddressSanitizer and UBSan (SANITIZE= to do without)
# make lint       checks layout, clang-tidy's rules and warnings; `make format` mends the layout
#
# CC, CPPFLAGS, CFLAGS, LDFLAGS and PKG_CONFIG_PATH are honoured. WITHOUT="libdw otf2" leaves
# optional libraries out.

BUILD ?= build
PREFIX ?= $(HOME)/.local
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all

.PHONY: all install deps lint-deps demo check lint format clean FORCE
.DELETE_ON_ERROR:

# Libraries, by their pkg-config names, each with its Debian and its Fedora package.
REQUIRED := ncursesw lmdb libzstd zlib
OPTIONAL := libdw otf2 sqlite3 minizip
FOR_TESTS := check yajl
TEST_PROGRAMS := valgrind gzip zstd mpicc gfortran clang
packages.ncursesw := libncurses-dev ncurses-devel
packages.lmdb := liblmdb-dev lmdb-devel
packages.libzstd := libzstd-dev libzstd-devel
packages.zlib := zlib1g-dev zlib-devel
packages.libdw := libdw-dev elfutils-devel
packages.otf2 := libotf2-trace-dev otf2-devel
packages.sqlite3 := libsqlite3-dev sqlite-devel
packages.minizip := libminizip-dev minizip-compat-devel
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
packages.gzip := gzip gzip
packages.zstd := zstd zstd
packages.mpicc := libopenmpi-dev openmpi-devel
packages.gfortran := gfortran gcc-gfortran
packages.clang := clang clang
packages.openmp := libomp-dev libomp-devel
packages.unwinder := libunwind8 libunwind
packages.jemalloc := libjemalloc2 jemalloc

has_program = $(shell command -v $(1) 2>/dev/null)
has_library = $(shell $(PKG_CONFIG) --exists $(1) 2>/dev/null && echo yes)
links_with = $(shell echo 'int main(void) { return 0; }' | \
	$(CC) -x c - $(LDFLAGS) $(1) -o /dev/null 2>/dev/null && echo yes)
missing_libraries = $(foreach name,$(1),$(if $(call has_library,$(name)),,$(name)))
missing_programs = $(foreach name,$(1),$(if $(call has_program,$(name)),,$(name)))

ifneq ($(filter deps lint-deps,$(MAKECMDGOALS)),)

# What is installed is found out as this file is read, so the other goals need a second reading.
MISSING := $(call missing_libraries,$(REQUIRED) $(filter-out $(WITHOUT),$(OPTIONAL)) $(FOR_TESTS)) \
	$(if $(call has_program,$(PKG_CONFIG)),,pkg-config) \
	$(call missing_programs,$(TEST_PROGRAMS)) \
	$(if $(call links_with,),,compiler libc) \
	$(if $(call links_with,-lstdc++),,demangler) \
	$(if $(call links_with,$(SANITIZE)),,sanitizers) \
	$(if $(call links_with,-l:libunwind.so.8),,unwinder) \
	$(if $(call links_with,-l:libjemalloc.so.2),,jemalloc) \
	$(shell echo | clang -fopenmp -include omp.h -E -x c - >/dev/null 2>&1 || echo openmp) \
	$(if $(filter lint-deps,$(MAKECMDGOALS)), \
		$(call missing_programs,clang-format clang-tidy mandoc))
DEBIAN := $(sort $(foreach name,$(MISSING),$(firstword $(packages.$(name)))))
FEDORA := $(sort $(foreach name,$(MISSING),$(wordlist 2,9,$(packages.$(name)))))
AS_ROOT := $(if $(filter 0,$(shell id -u)),env,$(if $(call has_program,sudo),sudo))
INSTALL := $(if $(call has_program,apt-get), \
	{ $(AS_ROOT) apt-get update -qq; \
	  $(AS_ROOT) DEBIAN_FRONTEND=noninteractive apt-get install -y -qq $(DEBIAN); }, \
	$(if $(call has_program,dnf),$(AS_ROOT) dnf install -y --setopt=strict=0 $(FEDORA),false))

deps:
ifneq ($(strip $(MISSING)),)
	@$(if $(AS_ROOT),$(INSTALL),false) || { \
		echo "Missing: $(strip $(MISSING)). Install them, or add their folder to PKG_CONFIG_PATH:"; \
		echo "  apt-get install $(DEBIAN)"; \
		echo "  dnf install $(FEDORA)"; \
		test -z "$(filter $(REQUIRED) compiler pkg-config,$(MISSING))"; }
endif
	@$(if $(OTHER_GOALS),$(MAKE) --no-print-directory $(OTHER_GOALS),:)

OTHER_GOALS := $(filter-out deps lint-deps,$(MAKECMDGOALS))
lint-deps $(OTHER_GOALS): deps
	@:

else

FOUND := $(filter-out $(WITHOUT) $(call missing_libraries,$(OPTIONAL)),$(OPTIONAL))
DEMANGLER := $(if $(call links_with,-lstdc++),-lstdc++)
library_flags = $(patsubst -I%,-isystem %,$(filter-out -D_XOPEN_SOURCE=% -D_DEFAULT_SOURCE, \
	$(shell $(PKG_CONFIG) --cflags $(1) 2>/dev/null)))
FEATURES := $(addprefix -DHAVE_,$(shell echo $(FOUND) $(if $(DEMANGLER),demangler) | tr a-z A-Z))
LANGUAGE := -std=c11 -D_GNU_SOURCE -D_FILE_OFFSET_BITS=64 -I. $(FEATURES) \
	$(call library_flags,$(REQUIRED) $(FOUND)) $(CPPFLAGS)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wvla
LIBRARIES := $(shell $(PKG_CONFIG) --libs $(REQUIRED) $(FOUND) 2>/dev/null) \
	$(if $(filter libdw,$(FOUND)),-lelf) $(DEMANGLER) -lm -pthread

PRODUCT_FOLDERS := base store import views keymaps tui collect/log
LEFT_OUT := $(if $(filter libdw,$(FOUND)),import/input/no_symbols.c,import/input/symbols%)
SOURCES := $(filter-out $(LEFT_OUT),$(sort $(shell find $(PRODUCT_FOLDERS) -name '*.c')))
NOT_SUITES := tests/data/% tests/bench/% tests/fuzz/driver/% tests/faults/injector/%
TEST_SOURCES := $(filter-out $(NOT_SUITES),$(sort $(shell find tests -name '*.c')))
ALL_CODE := $(sort $(shell find $(PRODUCT_FOLDERS) collect tests examples -name '*.[ch]' -not -path 'tests/data/*' -not -path 'examples/demo/*'))

OBJECTS := $(SOURCES:%.c=$(BUILD)/objects/%.o) $(BUILD)/shipped_keymaps.o
CHECKED_OBJECTS := $(SOURCES:%.c=$(BUILD)/checked/%.o) $(BUILD)/shipped_keymaps.o
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/checked/%.o)
TEST_FLAGS = $(call library_flags,$(FOR_TESTS))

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

$(BUILD)/checked/catscope: $(CHECKED_OBJECTS)
	@echo "LD $@"
	@$(CC) $(SANITIZE) $(LDFLAGS) $^ $(LIBRARIES) -o $@

$(BUILD)/checked/run-tests: $(TEST_OBJECTS) $(filter-out %/main.o,$(CHECKED_OBJECTS))
	@echo "LD $@"
	@$(CC) $(SANITIZE) $(LDFLAGS) $^ $(LIBRARIES) $$($(PKG_CONFIG) --libs $(FOR_TESTS)) -lutil -o $@

install: $(BUILD)/catscope
	install -D $< "$(DESTDIR)$(PREFIX)/bin/catscope"
	for page in man/*; do \
		install -D -m 644 $$page "$(DESTDIR)$(PREFIX)/share/man/man$${page##*.}/$${page#man/}" || exit; \
	done

# CK_RUN_SUITE=import/chrome runs one file's tests. Tests of real traces that are too large or not
# ours to ship run where CATSCOPE_CORPUS has them.
export CATSCOPE_CORPUS ?= ../shared/traces
check: $(BUILD)/checked/catscope $(BUILD)/checked/run-tests
	$(BUILD)/checked/run-tests

DEMO := examples/demo/stencil.lackey.zst --exe examples/demo/stencil.elf --source-dir examples/demo
demo: export CATSCOPE_CACHE = $(BUILD)/cache
demo: $(BUILD)/catscope
	@if test -t 1; then $< $(DEMO); else \
		for view in summary "profile --top 12" findings buffers dataflow access; do \
			printf '\n$$ catscope report %s\n' "$$view"; \
			$< report $$view $(wordlist 1,3,$(DEMO)) || exit; \
		done; fi

lint: $(addprefix tidy/,$(SOURCES) $(OTHER_SOURCES) $(filter tests/%.c,$(ALL_CODE)))
	@echo "FORMAT, MANUAL, WARNINGS"
	@clang-format --dry-run -Werror $(ALL_CODE)
	@mandoc -T lint -W warning man/*
	@$(CC) $(LANGUAGE) $(OTHER_FLAGS) $(WARNINGS) -Werror -fsyntax-only \
		$(sort $(SOURCES) $(OTHER_SOURCES) import/input/no_symbols.c)

tidy/%: FORCE
	@echo "TIDY $*"
	@clang-tidy --quiet $* -- $(LANGUAGE) $(OTHER_FLAGS) $(TEST_FLAGS) 2>/dev/null

format:
	@clang-format -i $(ALL_CODE)

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d) $(CHECKED_OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d)

endif
