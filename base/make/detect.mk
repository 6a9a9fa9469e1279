# Functions that ask what this machine has.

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

# The generator of protobuf-c, which its newer versions have only as a plugin of protoc.
PROTOC_PLUGIN := $(or $(wildcard $(DEPS_PREFIX)/bin/protoc-gen-c),$(call has_program,protoc-gen-c))
PROTOC := $(or $(wildcard $(DEPS_PREFIX)/bin/protoc),$(call has_program,protoc))
PROTOC_C ?= $(or $(and $(PROTOC),$(PROTOC_PLUGIN),$(PROTOC) --plugin=$(PROTOC_PLUGIN)),$(call has_program,protoc-c))
