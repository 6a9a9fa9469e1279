# `make install`, `make static` and `make dist`.

.PHONY: install static dist

VERSION := $(shell sed -n 's/^.define VERSION "\(.*\)"/\1/p' tui/commands/version.c)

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
DISTRIBUTED := Makefile README.md CHANGELOG.md LICENSE .ci .clang-format .clang-tidy .gitignore base collect docs \
	examples import keymaps man store tests tui views
dist:
	@mkdir -p $(BUILD)
	@{ test -e .git && git ls-files -z -- $(DISTRIBUTED) || \
	   find $(DISTRIBUTED) -not -type d -print0; } | sort -z | \
		tar --null -T - --owner=0 --group=0 --numeric-owner --transform 's|^|catscope-$(VERSION)/|S' \
			-czf $(BUILD)/catscope-$(VERSION).tar.gz
	@echo $(BUILD)/catscope-$(VERSION).tar.gz
