# make              builds build/catscope, and beside it whichever collectors can be built
# make deps         installs the libraries that are missing: as root from the system's packages,
#                   and otherwise from conda-forge
# make install      copies it all under PREFIX (~/.local, which needs no root), and DESTDIR
# make static       builds build/static/catscope, one file that needs no library
# make dist         packs the source into a tarball
# make demo         opens a bundled trace
# make check        runs the tests, under AddressSanitizer and UBSan (SANITIZE= to do without)
# make check-quick  runs a sample of them, from import to screen, in under half a minute
# make check-platforms  runs some under Slurm, an older glibc, MPICH, qemu and newer LLVMs
# make lint         checks layout, clang-tidy's rules and warnings; `make format` fixes the layout
#
# It uses all cores unless -j says otherwise. CC, CPPFLAGS, CFLAGS, LDFLAGS and PKG_CONFIG_PATH are
# honoured. WITHOUT="libdw otf2" leaves optional parts out, and WITHOUT=all every one.
# docs/install.md has more.

BUILD ?= build
PREFIX ?= $(HOME)/.local
DEPS_PREFIX ?= $(or $(XDG_DATA_HOME),$(HOME)/.local/share)/catscope/deps
CFLAGS ?= -O2 -g
PKG_CONFIG ?= pkg-config
SANITIZE ?= -fsanitize=address,undefined -fno-sanitize-recover=all

PRODUCT_FOLDERS := base store import views keymaps tui collect/formats collect/unwind

.PHONY: all demo clean FORCE
.DELETE_ON_ERROR:
.SUFFIXES:

ifeq ($(MAKELEVEL)$(filter -j%,$(shell echo $$MAKEFLAGS))$(filter clean,$(MAKECMDGOALS)),0)
MAKEFLAGS += -j$(shell nproc)
endif

include base/make/packages.mk base/make/detect.mk

ifneq ($(filter deps lint-deps,$(MAKECMDGOALS)),)
include base/make/deps.mk
else

all: $(BUILD)/catscope

include base/make/flags.mk

LEFT_OUT := $(if $(filter libdw,$(FOUND)),import/frames/no_symbols.c,import/frames/symbols%) \
	$(if $(filter sqlite3,$(FOUND)),views/sql/no_sqlite.c,views/sql/sqlite/%) \
	import/input/gzip_$(if $(filter libisal,$(FOUND)),zlib,isal).c
SOURCES := $(filter-out $(LEFT_OUT) tui/mpi/%,$(sort $(shell find $(PRODUCT_FOLDERS) -name '*.c')))
OBJECTS := $(SOURCES:%.c=$(BUILD)/objects/%.o) $(BUILD)/shipped_keymaps.o
BASE_OBJECTS := $(filter $(BUILD)/objects/base/%,$(OBJECTS))

$(BUILD)/catscope: $(OBJECTS)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBRARIES) -o $@
	@$(if $(filter-out $(FOUND),$(OPTIONAL)),echo "Built without $(filter-out $(FOUND),$(OPTIONAL)); \
		\`catscope --version\` says what that leaves out.")

$(BUILD)/objects/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "CC $<"
	@$(CC) $(LANGUAGE) $(WARNINGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/shipped_keymaps.o: $(wildcard keymaps/*.keymap) $(BUILD)/flags
	@echo "CC keymaps/*.keymap"
	@{ echo 'const struct shipped_keymap shipped_keymaps[] = {'; \
	   for file in $(filter %.keymap,$^); do \
		echo "{\"$$(basename $$file .keymap)\","; sed 's/[\\"]/\\&/g; s/.*/"&\\n"/' $$file; echo '},'; \
	   done; echo '{0}};'; } | $(CC) $(CFLAGS) -include keymaps/shipped.h -x c -c - -o $@

# Everything is rebuilt when the flags change, as they do when a library appears.
$(BUILD)/flags: FORCE
	@missing='$(strip $(call missing_libraries,$(REQUIRED)))'; test -z "$$missing" || \
		{ echo "Missing: $$missing. Run \`make deps\`." >&2; exit 1; }
	@mkdir -p $(@D)
	@flags='$(CC) $(LANGUAGE) $(CFLAGS) $(SANITIZE)'; \
		test "$$flags" = "$$(cat $@ 2>/dev/null)" || echo "$$flags" >$@

include base/make/install.mk

# Each other program or library has its rules beside its source. They add it to `all` and `install`,
# and for the lint their sources to OTHER_SOURCES and their headers to OTHER_FLAGS.
include $(sort $(shell find import collect tui examples tests -name build.mk))
include base/make/lint.mk

DEMO := examples/demo/ocean.catsdb
demo: $(BUILD)/catscope
	@if test -t 1; then $< $(DEMO); else \
		for view in summary "profile --top 12" findings "buffers --top 12" "dataflow --top 12" \
			"access --top 12"; do \
			printf '\n$$ catscope report %s\n' "$$view"; \
			$< report $$view $(DEMO) || exit; \
		done; fi

clean:
	rm -rf $(BUILD)

-include $(OBJECTS:.o=.d)

endif
