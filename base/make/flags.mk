# The flags for compiling and linking, given the libraries that were found.

FOUND := $(filter-out $(WITHOUT) $(if $(PROTOC_C),,libprotobuf-c) $(call missing_libraries,$(OPTIONAL)),$(OPTIONAL))
DEMANGLER := $(if $(filter demangler,$(WITHOUT)),,$(if $(call links_with,-lstdc++),-lstdc++))
library_flags = $(patsubst -I%,-isystem %,$(filter-out -D_XOPEN_SOURCE=% -D_DEFAULT_SOURCE, \
	$(shell $(PKG_CONFIG) --cflags $(call configured,$(1)) 2>/dev/null)))
# The second argument goes to pkg-config.
link_flags = $(shell $(PKG_CONFIG) --libs $(2) $(call configured,$(1)) 2>/dev/null) \
	$(foreach name,$(filter-out $(call configured,$(1)),$(1)),$(word 2,$(library.$(name)))) \
	$(if $(filter libdw,$(1)),-lelf) $(DEPS_LIBRARIES)
# A program finds its libraries where they were found now, with no module loaded.
with_run_paths = $(1) $(patsubst -L%,-Wl$(comma)-rpath$(comma)%,$(filter -L/%,$(LDFLAGS) $(1)))
FEATURES := $(addprefix -DHAVE_,$(shell echo $(FOUND) $(if $(DEMANGLER),demangler) | tr a-z- A-Z_))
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
