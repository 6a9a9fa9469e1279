# catscope-x86, which records skeletons, and the runtime's part in that.

X86_HOST := $(filter x86_64%,$(shell $(CC) -dumpmachine))
X86_RUNTIME_SOURCES := $(if $(X86_HOST),$(wildcard collect/x86/runtime/*.c),collect/x86/runtime/mode.c)
X86_RUNTIME_OBJECTS := $(X86_RUNTIME_SOURCES:%.c=$(BUILD)/preloaded/%.o)
OTHER_SOURCES += $(X86_RUNTIME_SOURCES)

$(HELPERS)/libcatscope.so: $(X86_RUNTIME_OBJECTS)
$(patsubst %,$(BUILD)/preloaded/collect/x86/runtime/%.o,streams bursts): \
	private LANGUAGE += -mgeneral-regs-only -fno-builtin

ifneq ($(and $(X86_HOST),$(if $(filter zydis,$(WITHOUT)),,$(call has_library,zydis)),$(call has_library,libelf)),)
X86_SOURCES := $(wildcard collect/x86/*.c)
X86_OBJECTS := $(patsubst %.c,$(BUILD)/objects/%.o,$(X86_SOURCES))
OTHER_SOURCES += $(X86_SOURCES)
X86_FLAGS := $(call library_flags,zydis libelf)
OTHER_FLAGS += $(X86_FLAGS)
$(X86_OBJECTS): private LANGUAGE += $(X86_FLAGS)

$(HELPERS)/catscope-x86: $(X86_OBJECTS) $(BASE_OBJECTS) $(BUILD)/objects/collect/unwind/eh_frame.o \
		$(patsubst %,$(BUILD)/objects/collect/formats/%.o,skeleton log bounded_file free_space)
	@mkdir -p $(@D)
	@echo "LD $@"
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(call with_run_paths,$(call link_flags,zydis libelf libzstd)) -lm -pthread -o $@

all test-tools: $(HELPERS)/catscope-x86
install: install-x86
.PHONY: install-x86
install-x86: $(HELPERS)/catscope-x86
	install -D -t "$(DESTDIR)$(PREFIX)/lib/catscope" $^
endif

-include $(X86_OBJECTS:.o=.d) $(X86_RUNTIME_OBJECTS:.o=.d)
